//! The files that discovery's compiler read.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::compilation::Compilation;
use super::disk::{Disk, Facts};
use super::stop::{Staged, Stop};
use crate::config::Event;
use crate::error::Error;

/// Where discovery has its compiler write the list, in the scratch folder.
pub(super) const FILE_NAME: &str = "discover.d";

/// Each file with what it holds, where it could be read.
pub(super) type Files = Vec<(PathBuf, Option<Arc<Facts>>)>;

/// Reads the files, and stops if the compiler may have misread one.
pub(super) fn inspect(compilation: &Compilation, disk: &Disk) -> Staged<Files> {
    let rule = std::fs::read(compilation.workspace.path(FILE_NAME)).unwrap_or_default();
    let paths = parse(&String::from_utf8_lossy(&rule)).unwrap_or_default();
    if compilation.keeps_header_links.is_some() && paths.iter().any(|path| leads_elsewhere(path)) {
        return Err(Stop::HeaderLinksMatter);
    }
    let read = |path: PathBuf| -> Staged<_> {
        compilation.workspace.observer.tell(Event::Read(&path));
        let facts = disk.facts(&path);
        match facts.as_ref().and_then(|facts| facts.trap.clone()) {
            Some(trap) => Err(Error::Input(trap).into()),
            None => Ok((path, facts)),
        }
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
        // With modules, gcc adds rules for their compiled forms, which are no sources.
        .lines()
        .next()?
        .replace("\\ ", "\0")
        .replace("\\#", "#")
        .replace("$$", "$");
    let mut names: Vec<&str> = list.split_ascii_whitespace().collect();
    names.retain(|name| !name.ends_with(".gcm") && !name.ends_with(".pcm"));
    names.sort_unstable();
    names.dedup();
    Some(names.into_iter().map(|name| name.replace('\0', " ").into()).collect())
}
