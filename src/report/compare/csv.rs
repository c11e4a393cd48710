//! A comparison for a spreadsheet.

use super::Detail;
use crate::analysis::compare::Comparison;
use crate::report::grid::{Grid, row};
use crate::report::words::or_empty;

/// A row for each fact that differs, with a column for each target; or a row for each cause and
/// type.
pub fn csv(comparison: &Comparison, detail: Detail) -> String {
    if detail == Detail::Causes {
        let mut grid = Grid::new(["cause", "type"]);
        for cause in &comparison.causes {
            cause.types.iter().for_each(|name| grid.push(row![cause.cause, name]));
        }
        return grid.csv();
    }
    let targets = || comparison.targets.iter().map(|side| &side.target);
    let mut grid = Grid::new(
        ["type", "member", "fact"]
            .into_iter()
            .chain(targets().map(String::as_str))
            .chain(["cause"]),
    );
    for difference in &comparison.differences {
        let columns: Vec<Option<usize>> = targets()
            .map(|target| {
                difference.columns.iter().position(|column| column.targets.contains(target))
            })
            .collect();
        for row in &difference.rows {
            let mut cells = row![difference.name, or_empty(row.member.as_ref()), row.fact_name()];
            cells.extend(columns.iter().map(|column| {
                column.and_then(|index| row.values[index].clone()).unwrap_or_default()
            }));
            cells.push(difference.cause.clone());
            grid.push(cells);
        }
    }
    grid.csv()
}
