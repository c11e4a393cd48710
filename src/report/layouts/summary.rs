//! A table with one line for each type.

use super::facts;
use crate::model::{Evidence, Layout, TargetReport};
use crate::report::grid::Grid;
use crate::report::words;

/// Names longer than this go last, where they push no number off the screen.
const LEADING_NAME_CHARS: usize = 48;

/// Columns that would be empty for all of `types` are left out.
pub(super) fn grid(types: &[&Layout], usual: Evidence) -> Grid {
    let name_leads = types.iter().all(|layout| layout.name.chars().count() <= LEADING_NAME_CHARS);
    let has_records = types.iter().any(|layout| layout.kind.is_record());
    let has_places = types.iter().any(|layout| layout.file.is_some());
    let allocators = facts::allocators(types.iter().copied());

    let mut headings = if name_leads { vec!["type", "kind"] } else { vec!["kind"] };
    let first_number = headings.len();
    headings.extend(["size", "align"]);
    if has_records {
        headings.extend(["waste", "share", "holes"]);
    }
    let has_deep = types.iter().any(|layout| layout.deep_padding > Some(layout.padding));
    headings.extend(has_deep.then_some("deep waste"));
    let numbers = first_number..headings.len();
    let mut grid = Grid::new(headings).numeric(numbers);
    for allocator in &allocators {
        let mut blocks = types.iter().filter_map(|layout| facts::block(layout, allocator));
        let mark = blocks
            .find(|block| block.evidence != usual)
            .map_or_else(String::new, |block| words::evidence_mark(block.evidence, usual));
        grid = grid.group(&format!("{allocator}{mark}"), &["usable", "footprint"]);
    }
    if !name_leads {
        grid = grid.column("type");
    } else if has_places {
        grid = grid.column("declared at");
    }

    for layout in types {
        let mut cells = if name_leads { vec![layout.name.clone()] } else { Vec::new() };
        let size = format!("{}{}", layout.size, words::evidence_mark(layout.evidence, usual));
        cells.extend([layout.kind.name().to_owned(), size, words::or_unknown(layout.align)]);
        if has_records {
            cells.extend(waste(layout));
        }
        cells.extend(has_deep.then(|| words::or_unknown(layout.deep_padding)));
        for allocator in &allocators {
            let block = facts::block(layout, allocator);
            let figures =
                block.map(|block| [block.usable.to_string(), words::or_unknown(block.footprint)]);
            cells.extend(figures.unwrap_or_default());
        }
        let place = facts::place(layout);
        let gap = if place.is_empty() { "" } else { "  " };
        cells.push(if name_leads { place } else { format!("{}{gap}{place}", layout.name) });
        grid.push(cells);
    }
    grid
}

fn waste(layout: &Layout) -> [String; 3] {
    if !layout.kind.is_record() {
        return Default::default();
    }
    let holes = facts::holes(&layout.gaps());
    [layout.padding.to_string(), words::percent(layout.padding, layout.size), holes.to_string()]
}

/// The types that could not be measured, with the reasons.
pub(super) fn skipped(target: &TargetReport) -> Grid {
    let mut grid = Grid::new(["type", "reason"]);
    target.skipped.iter().for_each(|entry| {
        grid.push(vec![entry.name.clone(), entry.reason.to_string().replace('\n', " ")])
    });
    grid
}
