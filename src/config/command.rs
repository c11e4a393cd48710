//! A compiler command: the words that start the compiler, and then its flags.

use super::flags::{self, Role};

/// How the drivers that take gcc's options are named, between any triple and any version.
const DRIVERS: &[&str] = &[
    "cc", "c++", "gcc", "g++", "clang", "clang++", "c89", "c99", "emcc", "em++", "icx", "icpx",
    "armclang", "mpicc", "mpicxx", "mpic++",
];

pub(crate) fn program_name(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    name.strip_suffix(".exe").unwrap_or(name)
}

/// Whether a program is named like gcc or clang.
pub(crate) fn is_driver(word: &str) -> bool {
    let unversioned = |part| str::trim_end_matches(part, |c: char| c.is_ascii_digit() || c == '.');
    let is_known = |part| DRIVERS.contains(&part) || DRIVERS.contains(&unversioned(part));
    !word.contains('=') && program_name(word).split(['-', '_']).any(is_known)
}

/// Parts the words that start the compiler, with any launcher's options, from the compiler's flags.
pub(crate) fn split(words: &[String]) -> (&[String], &[String]) {
    let is_flag = |at: &usize| words[*at].starts_with(['-', '@']);
    let are_flags =
        |at: usize| flags::parse(&words[at..]).iter().all(|flag| flag.role != Role::Operand);
    let start =
        (1..words.len()).filter(is_flag).find(|&at| is_driver(&words[at - 1]) || are_flags(at));
    words.split_at(start.unwrap_or(words.len()))
}
