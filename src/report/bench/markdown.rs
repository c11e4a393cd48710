//! A benchmark as Markdown.

use std::collections::BTreeMap;

use super::words::{mark, number, times};
use super::{Section, provenance, sections, title, verdict};
use crate::access::{AccessMap, Benchmark, Test};
use crate::report::grid::Grid;
use crate::report::markup;

/// The verdict and the summary tables; for the map, also every cell.
pub fn markdown(benchmark: &Benchmark) -> String {
    let bullets = |lines: Vec<String>| {
        lines.iter().map(|line| format!("- {}\n", markup::markdown(line))).collect()
    };
    let mut tables = sections(benchmark);
    if let Benchmark::Map(map) = benchmark {
        tables.extend(Test::ALL.map(|test| every_cell(map, test)));
    }
    let mut parts =
        vec![format!("# {}\n", markup::markdown(&title(benchmark))), bullets(verdict(benchmark))];
    parts.extend(tables.iter().map(|table| {
        format!("## {}\n\n{}", markup::markdown(&table.heading), table.grid.markdown())
    }));
    parts.extend(["## Notes\n".to_owned(), bullets(provenance(benchmark))]);
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

fn every_cell(map: &AccessMap, test: Test) -> Section {
    let widths = map.widths();
    let mut by_offset = BTreeMap::new();
    for (column, width) in widths.iter().enumerate() {
        for cell in map.row(test, *width) {
            by_offset.entry(cell.offset).or_insert_with(|| vec![String::new(); widths.len()])
                [column] =
                format!("{}{} ({})", mark(cell.quality), number(cell.cycles), times(cell.ratio));
        }
    }
    let headings =
        std::iter::once("offset".to_owned()).chain(widths.iter().map(|width| format!("{width} B")));
    let mut grid = Grid::new(headings).numeric(0..=widths.len());
    by_offset
        .into_iter()
        .for_each(|(offset, cells)| grid.push([vec![offset.to_string()], cells].concat()));
    Section { heading: format!("Cycles at every offset: {}", test.title()), grid }
}
