//! Smaller orders as text and Markdown.

use anstyle::AnsiColor;

use crate::analysis::reorder::{Reordering, Suggestion};
use crate::report::document::{Block, Format};
use crate::report::grid::{Grid, row};
use crate::report::line::{BOLD, Line, PLAIN};
use crate::report::words::{evidence_mark, place};
use crate::words::{counted, distinct, grouped, listed, some_of};

/// What to know before taking any order.
const CAUTION: [&str; 2] = [
    "Reordering changes the ABI, the order in which C++ initialises members, and what positional \
     initialisers mean.",
    "Each size is that of the declaration as shown. It comes from debug info, which omits any \
     unnamed bit-fields.",
];

/// Each type's savings and new declaration, with ANSI styles.
pub fn text(reordering: &Reordering) -> String {
    render(reordering, Format::STYLED)
}

/// Each type's savings and new declaration, as a Markdown document.
pub fn markdown(reordering: &Reordering) -> String {
    render(reordering, Format::Markdown)
}

fn render(reordering: &Reordering, format: Format) -> String {
    let mut body = Vec::new();
    for same_type in reordering.by_type() {
        let Suggestion { name, file, line, .. } = &same_type[0];
        body.push(Block::Heading(2, Line::new(BOLD, name), place(file, *line)));
        body.push(Block::Table(savings(same_type)));
        body.extend(declarations(same_type));
        let label = if format.is_text() { "note: " } else { "" };
        let note = |note| Block::list([format!("{label}{}", format.prose(note))]);
        body.extend(notes(same_type).into_iter().map(note));
    }
    if !reordering.declined.is_empty() {
        body.push(Block::heading(2, "No suggestion"));
        body.push(Block::list(declined(reordering).iter().map(|line| format.prose(line))));
    }
    let mut summary = vec![
        Block::Caption(1, "Smaller member orders"),
        Block::sentence(Line::new(BOLD, verdict(reordering))),
    ];
    if !reordering.suggestions.is_empty() {
        summary.push(Block::Paragraph(CAUTION.map(Line::from).into()));
    }
    format.render(format.ranked([summary, body]))
}

fn saving(before: u64, after: u64) -> String {
    match before.checked_sub(after) {
        Some(0) => format!("{before}, saves nothing"),
        Some(saved) => format!("{before} -> {after}, saves {saved}"),
        None => format!("{before} -> {after}, costs {}", after - before),
    }
}

/// The bytes that one type saves on each target, by itself and from each allocator.
fn savings(same_type: &[Suggestion]) -> Grid {
    let allocators = distinct(same_type.iter().flat_map(|on| &on.heap).map(|heap| &heap.allocator));
    let heaps = allocators.iter().map(|allocator| format!("heap bytes, {allocator}")).collect();
    let mut grid = Grid::new([row!["target", "bytes"], heaps, row!["evidence"]].concat());
    for on in same_type {
        let heap =
            |allocator: &&String| match on.heap.iter().find(|heap| heap.allocator == **allocator) {
                Some(it) => saving(it.before, it.after) + &evidence_mark(it.evidence, on.evidence),
                None => "-".to_owned(),
            };
        let own = row![on.target, saving(on.size, on.best_size)];
        grid.push([own, allocators.iter().map(heap).collect(), row![on.evidence.name()]].concat());
    }
    grid
}

/// The declaration, once for each way that it reads: targets may differ in members, types or
/// packing.
fn declarations(same_type: &[Suggestion]) -> Vec<Block> {
    // Compilers space type names differently.
    let keys: Vec<String> = same_type.iter().map(|on| on.declaration.replace(' ', "")).collect();
    let versions = grouped(keys.iter().zip(same_type));
    let code = |(_, alike): &(_, Vec<&Suggestion>)| {
        let label = format!("// on {}", listed(alike.iter().map(|on| &on.target)));
        let lines = alike[0].declaration.lines().enumerate().map(|(index, line)| {
            let is_moved = alike[0].moved_lines.binary_search(&index).is_ok();
            Line::new(if is_moved { AnsiColor::Green.on_default() } else { PLAIN }, line)
        });
        Block::Code((versions.len() > 1).then(|| label.into()).into_iter().chain(lines).collect())
    };
    versions.iter().map(code).collect()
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
fn declined(reordering: &Reordering) -> Vec<String> {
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
fn verdict(reordering: &Reordering) -> String {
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
