//! The list of files that a compiler read.

use std::collections::BTreeSet;
use std::path::PathBuf;

/// Where discovery has its compiler write the list, in the scratch folder.
pub(super) const FILE_NAME: &str = "discover.d";

/// The files after the colon of a make rule, in which spaces, `#` and `$` are escaped.
pub(super) fn parse(rule: &str) -> Option<BTreeSet<PathBuf>> {
    let list: String =
        rule.split_once(": ")?.1.replace("\\\n", " ").replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    Some(list.split_ascii_whitespace().map(|name| name.replace('\0', " ").into()).collect())
}
