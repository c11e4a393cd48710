//! Small pieces of English that messages and reports share.

use std::borrow::Borrow;
use std::fmt::Display;
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

/// `1 byte`, `2 bytes`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A length in bytes where it is whole ones, else in bits.
pub(crate) fn length(bits: u64) -> String {
    if bits.is_multiple_of(8) { counted(bits / 8, "byte") } else { counted(bits, "bit") }
}

/// The items with `separator` between them.
pub fn joined(items: impl IntoIterator<Item: Display>, separator: &str) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(separator)
}

/// `a`, `a and b`, `a, b and c`.
pub fn listed(items: impl IntoIterator<Item: Display>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// `and 3 more`.
pub fn and_more(left_out: usize) -> String {
    format!("and {left_out} more")
}

/// The first `most` items, with `and 3 more` as a last item in place of any others.
pub fn abridged(items: impl IntoIterator<Item: Display>, most: usize) -> Vec<String> {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(most).map(|item| item.to_string()).collect();
    shown.extend(Some(items.count()).filter(|rest| *rest > 0).map(and_more));
    shown
}

/// `a, b and 3 more`, with `most` names. One more name is shown rather than counted.
pub fn some_of<S: Borrow<str>>(names: &[S], most: usize) -> String {
    if names.len() <= most + 1 {
        names.join(", ")
    } else {
        format!("{} {}", names[..most].join(", "), and_more(names.len() - most))
    }
}

/// The items in their order, each once.
pub(crate) fn distinct<T: Clone + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = FxHashSet::default();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

/// Names gathered under their keys, in the order in which each key first comes.
pub(crate) fn grouped<K: Clone + Eq + Hash, V>(
    entries: impl IntoIterator<Item = (K, V)>,
) -> Vec<(K, Vec<V>)> {
    let mut groups = Vec::new();
    let mut places = FxHashMap::default();
    for (key, name) in entries {
        let place = *places.entry(key.clone()).or_insert_with(|| {
            groups.push((key, Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(name);
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_read_as_english() {
        let names = ["a", "b", "c", "d"];
        let lists = [0, 1, 2, 3].map(|count| listed(&names[..count]));
        assert_eq!(lists, ["", "a", "a and b", "a, b and c"]);
        assert_eq!(abridged(names, 3), ["a", "b", "c", "and 1 more"]);
        assert_eq!(abridged(names, 4), names);
        assert_eq!(some_of(&names, 2), "a, b and 2 more");
        assert_eq!(some_of(&names, 3), "a, b, c, d");
    }
}
