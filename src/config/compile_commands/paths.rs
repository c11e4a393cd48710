//! The paths inside compiler flags, which count from a folder other than ours.

use std::path::{Component, Path, PathBuf};

use crate::config::flags::{self, Value};
use crate::error::{Error, Result};

/// The flags, with each relative path in them made to count from `folder`.
pub(in crate::config) fn absolute_flags(flags: &[String], folder: &Path) -> Vec<String> {
    map_flags(flags, folder, |path| text(&tidy(&folder.join(path))))
}

/// The flags, with `change` applied to each relative path that counts from `folder`.
pub(in crate::config) fn map_flags(
    flags: &[String],
    folder: &Path,
    change: impl Fn(&Path) -> String,
) -> Vec<String> {
    let mut flags = flags::parse(flags);
    for flag in flags.iter_mut().filter(|flag| flag.kind != Value::Text) {
        // Before the path there may be a module's name.
        let is_named = flag.name == "-fmodule-file=";
        let start = flag.value.find('=').filter(|_| is_named).map_or(0, |sign| sign + 1);
        let path = &flag.value[start..];
        // `-I-` splits the search path, and `=` and `$SYSROOT` stand for the sysroot.
        let is_path = path != "-" && !path.starts_with('=') && !path.starts_with("$SYSROOT");
        let is_here = flag.kind == Value::Path || folder.join(path).is_file();
        if is_path && is_here && Path::new(path).is_relative() {
            flag.value.replace_range(start.., &change(Path::new(path)));
        }
    }
    flags::words(&flags, |_| true)
}

/// A program or library: a bare name is left to the system's search, and a path counts from
/// `folder`.
pub(in crate::config) fn program(name: &str, folder: &Path) -> String {
    if name.contains(std::path::is_separator) {
        text(&tidy(&folder.join(name)))
    } else {
        name.to_owned()
    }
}

/// The file of this name in `folder`, or the name itself if there is none.
pub(in crate::config) fn existing(name: &str, folder: &Path) -> String {
    if folder.join(name).is_file() { text(&tidy(&folder.join(name))) } else { name.to_owned() }
}

/// The folder that holds `file`, as an absolute path without links.
pub(in crate::config) fn folder_of(file: &Path) -> Result<PathBuf> {
    let folder =
        file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    folder.canonicalize().map_err(Error::io("open the folder", folder.display()))
}

/// The way from `folder`, which has no links, to the absolute `path`, written with `/`.
pub fn relative(path: &Path, folder: &Path) -> String {
    let path = match (folder_of(path), path.file_name()) {
        (Ok(parent), Some(name)) => parent.join(name),
        _ => tidy(path),
    };
    let shared = path.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    // A path that shares only the file system's root is no part of the project.
    if shared <= 1 && folder.components().count() > 1 {
        return text(&path);
    }
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let parts: Vec<String> =
        up.chain(path.components().skip(shared)).map(|part| text(part.as_ref())).collect();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

/// Drops each `.`, and resolves `..` as the file system does.
fn tidy(path: &Path) -> PathBuf {
    let climbs = path.components().any(|part| part == Component::ParentDir);
    climbs
        .then(|| path.canonicalize().ok())
        .flatten()
        .unwrap_or_else(|| path.components().collect())
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
