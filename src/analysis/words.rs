//! Small pieces of English that reasons and reports share.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// `1 byte`, `2 bytes`.
pub(crate) fn counted(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A length in bytes where it is whole ones, else in bits.
pub(crate) fn length(bits: u64) -> String {
    if bits.is_multiple_of(8) { counted(bits / 8, "byte") } else { counted(bits, "bit") }
}

/// `a`, `a and b`, `a, b and c`.
pub(crate) fn listed(names: &[&str]) -> String {
    match names.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => names.concat(),
    }
}

/// The first `most` names, and how many more there are.
pub(crate) fn some_of(names: &[String], most: usize) -> String {
    if names.len() <= most + 1 {
        names.join(", ")
    } else {
        format!("{} and {} more", names[..most].join(", "), names.len() - most)
    }
}

/// Names gathered under their keys, in the order in which each key first comes.
pub(crate) fn grouped<K: Copy + Eq + Hash, V>(
    entries: impl IntoIterator<Item = (K, V)>,
) -> Vec<(K, Vec<V>)> {
    let mut groups = Vec::new();
    let mut places = FxHashMap::default();
    for (key, name) in entries {
        let place = *places.entry(key).or_insert_with(|| {
            groups.push((key, Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(name);
    }
    groups
}
