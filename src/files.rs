//! Writes files.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

/// Writes a file and any missing folder above it.
pub(crate) fn write(path: &Path, contents: &[u8]) -> Result<()> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| std::fs::write(path, contents))
        .map_err(Error::io("write", path.display()))
}

/// New contents for a file, lying whole beside it. Readers see the old file or the new one, and a
/// full disk loses nothing.
pub struct Staged {
    new: NamedTempFile,
    path: PathBuf,
}

impl Staged {
    /// The file keeps its permissions, and a link to it stays a link.
    pub fn new(path: &Path, contents: &[u8]) -> io::Result<Staged> {
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        // Made as any file is, since a temporary file's own mode would hide it from other users.
        let mut new = tempfile::Builder::new()
            .make_in(path.parent().unwrap_or(&path), |path| File::create_new(path))?;
        if let Ok(old) = path.metadata() {
            new.as_file().set_permissions(old.permissions())?;
        }
        new.write_all(contents)?;
        Ok(Staged { new, path })
    }

    /// The new file, for syncing it or setting its permissions.
    pub fn file(&self) -> &File {
        self.new.as_file()
    }

    /// Puts the new file in the old one's place, in one step.
    pub fn commit(self) -> io::Result<()> {
        self.new.persist(&self.path).map(drop).map_err(|failure| failure.error)
    }
}
