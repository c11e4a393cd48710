//! The files beneath a folder.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use ignore::WalkBuilder;

use super::source::Source;
use crate::error::{Error, Result};

/// Every file that git would list, in order. The folder need not be in a repository.
fn files_in(folder: &Path, mut walk: WalkBuilder) -> Result<Vec<PathBuf>> {
    walk.hidden(false).ignore(false).require_git(false).sort_by_file_name(Ord::cmp);
    let mut files = Vec::new();
    for entry in walk.filter_entry(|entry| entry.file_name() != ".git").build() {
        let entry = entry
            .map_err(|cause| Error::format(format!("cannot list {}", folder.display()), cause))?;
        let path = entry.path().strip_prefix(".").unwrap_or(entry.path());
        files.extend(path.is_file().then(|| path.to_owned()));
    }
    Ok(files)
}

/// The sources and headers among them.
pub(super) fn sources_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = files_in(folder, WalkBuilder::new(folder))?;
    files.retain(|path| {
        Some(Source::file(path))
            .is_some_and(|file| file.is_header() || file.known_language().is_some())
    });
    if files.is_empty() {
        return Err(Error::Input(format!(
            "{} holds no C, C++ or Objective-C files that git would list",
            folder.display()
        )));
    }
    Ok(files)
}

/// The files that match `pattern`, which counts from `folder`. `*` and `?` stay within one name,
/// and `**` is any number of folders. Only `**` heeds `.gitignore`.
pub(super) fn matching(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    let fixed = pattern
        .find(['*', '?'])
        .and_then(|at| pattern[..at].rfind('/'))
        .map_or(0, |slash| slash + 1);
    let (base, rest) = (folder.join(&pattern[..fixed]), &pattern[fixed..]);
    let glob = GlobBuilder::new(rest).literal_separator(true).build();
    let glob = glob
        .map_err(|cause| Error::format(format!("`{pattern}` is no pattern"), cause))?
        .compile_matcher();
    let start = if base.as_os_str().is_empty() { Path::new(".") } else { &base };
    let mut walk = WalkBuilder::new(start);
    if !rest.contains("**") {
        walk.standard_filters(false).follow_links(true).max_depth(Some(rest.split('/').count()));
    }
    let mut files = files_in(start, walk)?;
    files.retain(|path| {
        let inner = path.strip_prefix(base.strip_prefix(".").unwrap_or(&base)).unwrap_or(path);
        glob.is_match(inner) && !inner.iter().any(|part| part.as_encoded_bytes().starts_with(b"."))
    });
    if files.is_empty() {
        Err(Error::Input(format!("no file matches `{pattern}`")))
    } else {
        Ok(files)
    }
}
