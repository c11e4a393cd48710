//! A benchmark as text and Markdown.

use super::heat_map::heat_maps;
use super::tables::{every_cell, sections};
use super::verdict::{provenance, title, verdict};
use crate::access::{Benchmark, Test};
use crate::report::document::{Block, Format};
use crate::report::line::{DIM, Line};

/// The verdict, then a heat map or tables, with ANSI styles.
pub fn text(benchmark: &Benchmark) -> String {
    render(benchmark, Format::STYLED)
}

/// The verdict and the summary tables; for the map, also every cell.
pub fn markdown(benchmark: &Benchmark) -> String {
    render(benchmark, Format::Markdown)
}

fn render(benchmark: &Benchmark, format: Format) -> String {
    let mut document =
        vec![Block::heading(1, &title(benchmark)), Block::Break, Block::list(verdict(benchmark))];
    let mut tables = sections(benchmark);
    match benchmark {
        Benchmark::Map(map) if format.is_text() => {
            tables.clear();
            document.extend(heat_maps(map));
        }
        Benchmark::Map(map) => tables.extend(Test::ALL.map(|test| every_cell(map, test))),
        _ => {}
    }
    for (heading, grid) in tables {
        document.extend([Block::heading(2, &heading), Block::Table(grid)]);
    }
    let notes = provenance(benchmark).into_iter().map(|line| Line::new(DIM, line));
    format.render(document.into_iter().chain([Block::Caption(2, "Notes"), Block::list(notes)]))
}
