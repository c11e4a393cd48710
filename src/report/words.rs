//! Phrases that several reports share.

use std::hash::Hash;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::model::{AllocatorInfo, Evidence, Runner, TypeKind};
pub(crate) use crate::words::counted as count;
use crate::words::grouped;

/// A label and what it says, such as `compiler` and `gcc 12.2.0`.
pub(crate) type Fact = (&'static str, String);

/// `8`, or `8-23`.
pub(crate) fn span(first: u64, last: u64) -> String {
    if first == last { first.to_string() } else { format!("{first}-{last}") }
}

/// A number, or `?` where it could not be measured.
pub(crate) fn or_unknown(number: Option<u64>) -> String {
    number.map_or_else(|| "?".to_owned(), |number| number.to_string())
}

/// A value, or an empty cell.
pub(crate) fn or_empty(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// A share in whole percent, which is 0 or 100 only when it is exactly that.
pub(crate) fn percent(part: u64, whole: u64) -> String {
    match (part as f64 * 100.0 / whole.max(1) as f64).round() as u64 {
        0 if part > 0 => "<1%".to_owned(),
        100 if part < whole => ">99%".to_owned(),
        share => format!("{share}%"),
    }
}

/// `text`, cut to `room` columns with an ellipsis.
pub(crate) fn shorten(text: &str, room: usize) -> String {
    if text.width() <= room {
        return text.to_owned();
    }
    let mut used: usize = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(1);
        used < room
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// `pieces`, joined by `separator` into lines of at most `room` columns.
pub(crate) fn wrap<'a>(
    pieces: impl IntoIterator<Item = &'a str>,
    separator: &str,
    room: usize,
) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for piece in pieces {
        match lines.last_mut().filter(|line| line.width() + separator.len() + piece.width() <= room)
        {
            Some(line) => line.extend([separator, piece]),
            None => lines.push(shorten(piece, room)),
        }
    }
    lines
}

/// How figures with this evidence were obtained. `scope` says which figures those are.
pub(crate) fn evidence(evidence: Evidence, scope: &str, runner: &Runner) -> Fact {
    let meaning = match evidence {
        Evidence::Run => &format!("printed by the probe (runner: {runner})"),
        Evidence::Object => "computed by the compiler, and read from the probe's object file",
        Evidence::DebugInfo if scope.is_empty() => "read from the debug info; no probe was built",
        Evidence::DebugInfo => "read from the debug info, because no probe can ask",
        Evidence::Model => "a published rule applied to measured input, not a measurement",
    };
    ("evidence", format!("{}{scope}: {meaning}", evidence.name()))
}

/// The word in front of a type's name, with its space: `struct `, or nothing.
pub(crate) fn keyword(kind: TypeKind, name: &str) -> String {
    let keyword = format!("{} ", kind.name());
    let has_none = matches!(kind, TypeKind::Scalar | TypeKind::Array) || name.starts_with(&keyword);
    if has_none { String::new() } else { keyword }
}

/// ` (model)`, or nothing for the usual evidence.
pub(crate) fn evidence_mark(evidence: Evidence, usual: Evidence) -> String {
    if evidence == usual { String::new() } else { format!(" ({})", evidence.name()) }
}

/// An allocator's name, its library and what to know about it.
pub(crate) fn allocator(info: &AllocatorInfo) -> String {
    let library = info.library.as_ref().map(|library| format!(" ({library})")).unwrap_or_default();
    let note = info.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
    format!("{}{library}{note}", info.allocator)
}

/// [`grouped`], for names that stand before their values.
pub(crate) fn fold<N, V: Clone + Eq + Hash>(
    items: impl IntoIterator<Item = (N, V)>,
) -> Vec<(Vec<N>, V)> {
    let groups = grouped(items.into_iter().map(|(name, value)| (value, name)));
    groups.into_iter().map(|(value, names)| (names, value)).collect()
}

/// `packet.h:4`, or as much of it as is known.
pub(crate) fn place(file: &Option<String>, line: Option<u64>) -> String {
    match (file, line) {
        (Some(file), Some(line)) => format!("{file}:{line}"),
        _ => file.clone().unwrap_or_default(),
    }
}
