//! Smaller orders for a spreadsheet.

use crate::analysis::reorder::{HeapSaving, Reordering};
use crate::report::grid::Grid;

/// A row for each type, target and allocator, then one for each type that got no suggestion.
pub fn csv(reordering: &Reordering) -> String {
    let mut grid = Grid::new([
        "type",
        "target",
        "note",
        "size",
        "best_size",
        "evidence",
        "order",
        "moved",
        "allocator",
        "heap_before",
        "heap_after",
    ]);
    for on in &reordering.suggestions {
        let notes = super::wording::notes(std::slice::from_ref(on)).join("; ");
        let row = |heap: Option<&HeapSaving>| -> Vec<String> {
            let mut cells = vec![on.name.clone(), on.target.clone(), notes.clone()];
            cells.extend([
                on.size.to_string(),
                on.best_size.to_string(),
                on.evidence.name().to_owned(),
            ]);
            cells.extend([on.order.join(", "), on.moved.join(", ")]);
            cells.extend(heap.into_iter().flat_map(|heap| {
                [heap.allocator.clone(), heap.before.to_string(), heap.after.to_string()]
            }));
            cells
        };
        (0..on.heap.len().max(1)).for_each(|index| grid.push(row(on.heap.get(index))));
    }
    for declined in &reordering.declined {
        grid.push(vec![declined.name.clone(), declined.target.clone(), declined.reason.clone()]);
    }
    grid.csv()
}
