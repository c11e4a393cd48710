//! What a report of many units adds: conflicts, and units that failed.

use crate::model::{Conflict, TargetReport};
use crate::report::grid::Grid;
use crate::report::words::or_unknown;
use crate::words::some_of;

/// A title and a table for each conflict, and for the failed units.
pub(super) fn tables(target: &TargetReport) -> Vec<(String, Grid)> {
    let mut tables: Vec<_> = target.conflicts.iter().map(conflict).collect();
    if !target.failed.is_empty() {
        let mut grid = Grid::new(["source", "first error"]);
        target
            .failed
            .iter()
            .for_each(|unit| grid.push(vec![unit.file.clone(), unit.reason.clone()]));
        tables.push(("failed".to_owned(), grid));
    }
    tables
}

fn conflict(conflict: &Conflict) -> (String, Grid) {
    let Conflict { type_name, members, variants, .. } = conflict;
    let place =
        conflict.file.iter().zip(conflict.line).map(|(file, line)| format!(" ({file}:{line})"));
    let differing = if members.is_empty() {
        String::new()
    } else {
        format!(", which differ in {}", some_of(members, 6))
    };
    let title = format!(
        "conflict: {type_name}{} has {} layouts{differing}",
        place.collect::<String>(),
        variants.len()
    );
    let (has_flags, has_macros) = (
        variants.iter().any(|it| !it.flags.is_empty()),
        variants.iter().any(|it| !it.macros.is_empty()),
    );
    let shown = [true, true, true, has_macros, has_flags];
    let only_shown = |cells: [String; 5]| {
        cells
            .into_iter()
            .zip(shown)
            .filter_map(|(cell, is_shown)| is_shown.then_some(cell))
            .collect::<Vec<_>>()
    };
    let headings = only_shown(["size", "align", "units", "macros", "flags"].map(str::to_owned));
    let mut grid = Grid::new(headings.iter().map(String::as_str)).numeric(0..2);
    for it in variants {
        grid.push(only_shown([
            it.size.to_string(),
            or_unknown(it.align),
            some_of(&it.units, 3),
            some_of(&it.macros, 4),
            some_of(&it.flags, 4),
        ]));
    }
    (title, grid)
}
