//! The files that discovery's compiler read.

use std::path::{Path, PathBuf};

use super::compilation::Compilation;
use super::stop::{Staged, Stop};
use super::traps;
use crate::config::Event;

/// Where discovery has its compiler write the list, in the scratch folder.
pub(super) const FILE_NAME: &str = "discover.d";

/// Each file with its contents, where those could be read.
pub(super) type Files = Vec<(PathBuf, Option<Vec<u8>>)>;

/// Reads the files, and stops if the compiler may have misread one.
pub(super) fn inspect(compilation: &Compilation) -> Staged<Files> {
    let rule = std::fs::read(compilation.workspace.path(FILE_NAME)).unwrap_or_default();
    let paths = parse(&String::from_utf8_lossy(&rule)).unwrap_or_default();
    if compilation.keeps_header_links.is_some() && paths.iter().any(|path| leads_elsewhere(path)) {
        return Err(Stop::HeaderLinksMatter);
    }
    let read = |path: PathBuf| -> Staged<_> {
        compilation.workspace.observer.tell(Event::Read(&path));
        let text = std::fs::read(&path).ok();
        traps::check(
            &path.display().to_string(),
            text.as_deref().unwrap_or_default(),
            "save it as UTF-8",
        )?;
        Ok((path, text))
    };
    paths.into_iter().map(read).collect()
}

/// Whether a file is a link to a shorter path in another folder. gcc would have taken that path,
/// and looked there for the file's own `#include "..."`.
fn leads_elsewhere(link: &Path) -> bool {
    let is_shorter = || -> Option<bool> {
        let (real, folder) = (link.canonicalize().ok()?, link.parent()?.canonicalize().ok()?);
        Some(real.as_os_str().len() < link.as_os_str().len() && real.parent() != Some(&folder))
    };
    link.is_symlink() && is_shorter() == Some(true)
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
