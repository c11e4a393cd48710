//! The list of files that a compiler read.

use std::path::{Path, PathBuf};

/// Where discovery has its compiler write the list, in the scratch folder.
pub(super) const FILE_NAME: &str = "discover.d";

pub(super) fn read(file: &Path) -> Option<Vec<PathBuf>> {
    parse(&std::fs::read_to_string(file).ok()?)
}

/// The files after the colon of a make rule, in which spaces, `#` and `$` are escaped.
pub(super) fn parse(rule: &str) -> Option<Vec<PathBuf>> {
    let list = rule
        .split_once(": ")?
        .1
        .replace("\\\n", " ")
        .replace("\\ ", "\0")
        .replace("\\#", "#")
        .replace("$$", "$");
    let mut names: Vec<&str> = list.split_ascii_whitespace().collect();
    names.sort_unstable();
    names.dedup();
    Some(names.into_iter().map(|name| name.replace('\0', " ").into()).collect())
}
