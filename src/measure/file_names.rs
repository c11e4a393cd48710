//! What reports call the files that declare types.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::setup::Setup;
use crate::probe;

pub(super) fn is_same_file(file: &Path, own: Option<&Path>) -> bool {
    own.is_some_and(|own| {
        file == own
            || (file.file_name() == own.file_name()
                && file.canonicalize().ok() == own.canonicalize().ok())
    })
}

pub(super) struct FileNames<'a> {
    setup: &'a Setup<'a>,
    here: PathBuf,
    /// What each folder with `..` in its path comes to. A cross compiler has hundreds of headers in
    /// a few of them.
    tidied: FxHashMap<PathBuf, PathBuf>,
}

impl<'a> FileNames<'a> {
    pub fn new(setup: &'a Setup<'a>) -> FileNames<'a> {
        FileNames {
            setup,
            here: std::env::current_dir().unwrap_or_default(),
            tidied: FxHashMap::default(),
        }
    }

    /// Our own files have no name.
    pub fn of(&mut self, file: &Path, is_own: bool) -> Option<String> {
        if is_own {
            return Some(self.setup.job.unit.name.clone());
        }
        if file.starts_with(self.setup.workspace.folder())
            || file.to_string_lossy().contains(probe::MARKER)
        {
            return None;
        }
        let tidy = self.tidy(file);
        let file = tidy.as_deref().unwrap_or(file);
        let short = file
            .strip_prefix(&self.here)
            .ok()
            .filter(|_| self.here.parent().is_some())
            .unwrap_or(file);
        Some(short.display().to_string())
    }

    fn tidy(&mut self, file: &Path) -> Option<PathBuf> {
        let folder = file.parent().filter(|folder| folder.iter().any(|part| part == ".."))?;
        let resolve = || folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        Some(self.tidied.entry(folder.to_owned()).or_insert_with(resolve).join(file.file_name()?))
    }
}
