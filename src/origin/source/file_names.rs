//! What reports call the files that declare types.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::compilation::Compilation;
use crate::probe;

pub(super) struct FileNames<'a> {
    compilation: &'a Compilation,
    /// The source's name, as the user gave it.
    name: &'a str,
    here: &'a Path,
    /// What each folder with `..` in its path comes to. A cross compiler has hundreds of headers in
    /// a few of them.
    tidied: FxHashMap<PathBuf, PathBuf>,
}

impl<'a> FileNames<'a> {
    pub fn new(compilation: &'a Compilation, name: &'a str, here: &'a Path) -> FileNames<'a> {
        FileNames { compilation, name, here, tidied: FxHashMap::default() }
    }

    /// Whether `file` is the source itself. A preprocessor writes other characters than ASCII as
    /// octal escapes.
    pub fn is_own(&self, file: &Path) -> bool {
        let Some(own) = &self.compilation.path else { return false };
        let bytes = own.as_os_str().as_encoded_bytes();
        let escape = |byte: &u8| {
            if byte.is_ascii() { char::from(*byte).to_string() } else { format!("\\{byte:03o}") }
        };
        file == own
            || (file.file_name() == own.file_name()
                && file.canonicalize().ok() == own.canonicalize().ok())
            || (!bytes.is_ascii()
                && file == Path::new(&bytes.iter().map(escape).collect::<String>()))
    }

    /// Our own files have no name.
    pub fn of(&mut self, file: &Path) -> Option<String> {
        if self.is_own(file) {
            return Some(self.name.to_owned());
        }
        if file.starts_with(self.compilation.workspace.folder()) || file.ends_with(probe::MARKER) {
            return None;
        }
        let tidy = self.tidy(file);
        let file = tidy.as_deref().unwrap_or(file);
        let short = file.strip_prefix(self.here).ok().filter(|_| self.here.parent().is_some());
        Some(short.unwrap_or(file).display().to_string())
    }

    fn tidy(&mut self, file: &Path) -> Option<PathBuf> {
        let folder = file.parent().filter(|folder| folder.iter().any(|part| part == ".."))?;
        let resolve = || folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        Some(self.tidied.entry(folder.to_owned()).or_insert_with(resolve).join(file.file_name()?))
    }
}
