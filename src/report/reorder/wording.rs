//! The lines and tables that text and Markdown share.

use crate::analysis::reorder::{HeapSaving, Reordering, Suggestion};
use crate::report::grid::Grid;
use crate::report::words::evidence_mark;
use crate::words::{counted, grouped, listed, some_of};

/// What to know before taking any order.
pub(super) const CAUTION: [&str; 2] = [
    "Reordering changes the ABI, the order in which C++ initialises members, and what positional \
     initialisers mean.",
    "Each size is that of the declaration as shown. It comes from debug info, which omits any \
     unnamed bit-fields.",
];

/// The type's place in the source, or nothing.
pub(super) fn place(suggestion: &Suggestion) -> String {
    suggestion
        .file
        .as_ref()
        .zip(suggestion.line)
        .map(|(file, line)| format!("{file}:{line}"))
        .unwrap_or_default()
}

fn saving(before: u64, after: u64) -> String {
    match before.checked_sub(after) {
        Some(0) => format!("{before}, saves nothing"),
        Some(saved) => format!("{before} -> {after}, saves {saved}"),
        None => format!("{before} -> {after}, costs {}", after - before),
    }
}

/// The bytes that one type saves on each target, by itself and from each allocator.
pub(super) fn savings(same_type: &[Suggestion]) -> Grid {
    let named = same_type.iter().flat_map(|on| &on.heap).map(|heap| (heap.allocator.as_str(), ()));
    let allocators: Vec<&str> =
        grouped(named).into_iter().map(|(allocator, _)| allocator).collect();
    let heaps = allocators.iter().map(|allocator| format!("heap bytes, {allocator}"));
    let mut grid = Grid::new(
        ["target", "bytes"]
            .map(str::to_owned)
            .into_iter()
            .chain(heaps)
            .chain(["evidence".to_owned()]),
    );
    for on in same_type {
        let figures = |heap: &HeapSaving| {
            saving(heap.before, heap.after) + &evidence_mark(heap.evidence, on.evidence)
        };
        let heap = |allocator: &&str| {
            on.heap.iter().find(|heap| heap.allocator == *allocator).map_or("-".to_owned(), figures)
        };
        let cells = [on.target.clone(), saving(on.size, on.best_size)]
            .into_iter()
            .chain(allocators.iter().map(heap));
        grid.push(cells.chain([on.evidence.name().to_owned()]).collect());
    }
    grid
}

/// The declaration, once for each way that it reads: targets may differ in members, types or
/// packing.
pub(super) fn declarations(same_type: &[Suggestion]) -> Vec<String> {
    // Compilers space type names differently.
    let keys: Vec<String> = same_type.iter().map(|on| on.declaration.replace(' ', "")).collect();
    let versions = grouped(keys.iter().zip(same_type));
    let label = |alike: &[&Suggestion]| {
        let targets: Vec<&str> = alike.iter().map(|on| on.target.as_str()).collect();
        if versions.len() > 1 { format!("// on {}\n", listed(&targets)) } else { String::new() }
    };
    versions.iter().map(|(_, alike)| label(alike) + &alike[0].declaration).collect()
}

/// What to check for one type.
pub(super) fn notes(same_type: &[Suggestion]) -> Vec<&str> {
    let mut notes: Vec<&str> =
        same_type.iter().flat_map(|on| &on.notes).map(String::as_str).collect();
    notes.sort_unstable();
    notes.dedup();
    notes.extend(
        same_type
            .iter()
            .any(|on| !on.smallest)
            .then_some("this is the smallest order found; a smaller one may exist"),
    );
    notes
}

/// A line for each reason for which types got no suggestion.
pub(super) fn declined(reordering: &Reordering) -> Vec<String> {
    let groups = grouped(
        reordering.declined.iter().map(|each| ((&each.target, &each.reason), each.name.clone())),
    );
    let on = |target: &str| {
        if reordering.targets.len() > 1 { format!(" on {target}") } else { String::new() }
    };
    groups
        .iter()
        .map(|((target, reason), types)| format!("{}{}: {reason}", some_of(types, 5), on(target)))
        .collect()
}

/// The outcome in one sentence.
pub(super) fn verdict(reordering: &Reordering) -> String {
    let (types, targets) =
        (counted(reordering.examined as u64, "type"), reordering.targets.join(", "));
    match reordering.by_type().count() {
        0 if reordering.targets.len() > 1 => {
            format!("No smaller order found for {types} that suits all of {targets}.")
        }
        0 => format!("No smaller order found for {types} on {targets}."),
        shrinking => {
            format!("{shrinking} of {types} can shrink. Each order was compiled for {targets}.")
        }
    }
}
