//! Smaller orders for a spreadsheet.

use crate::analysis::reorder::Reordering;
use crate::report::grid::{Grid, after, row};

/// A row for each type, target and allocator, then one for each type that got no suggestion.
pub fn csv(reordering: &Reordering) -> String {
    let headings =
        "type,target,note,size,best_size,evidence,order,moved,allocator,heap_before,heap_after";
    let mut grid = Grid::new(headings.split(','));
    for on in &reordering.suggestions {
        let notes = super::document::notes(std::slice::from_ref(on)).join("; ");
        let (evidence, order, moved) =
            (on.evidence.name(), on.order.join(", "), on.moved.join(", "));
        let cells = row![on.name, on.target, notes, on.size, on.best_size, evidence, order, moved];
        let heaps = on.heap.iter().map(|heap| row![heap.allocator, heap.before, heap.after]);
        after(cells, heaps).into_iter().for_each(|row| grid.push(row));
    }
    for declined in &reordering.declined {
        grid.push(row![declined.name, declined.target, declined.reason]);
    }
    grid.csv()
}
