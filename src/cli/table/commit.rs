//! Replaces several files together.

use std::fs::File;

use std::path::{Path, PathBuf};

use layoutprobe::files::Staged;
use layoutprobe::{Error, Result};

pub struct Replacement {
    pub path: PathBuf,
    /// What the file holds now, if it exists.
    pub old: Option<String>,
    pub new: String,
}

/// Waits until no other update is writing to `folder`, where the system can lock one. Dropping the
/// result unlocks.
pub fn take_turn(folder: &Path, create: bool) -> Result<Option<File>> {
    if create {
        std::fs::create_dir_all(folder).map_err(Error::io("make the folder", folder.display()))?;
    }
    Ok(File::open(folder.join(".")).ok().filter(|handle| handle.lock().is_ok()))
}

/// No file is touched until every new one is whole on the disk, and each is then replaced in one
/// step.
pub fn replace_all(files: &[Replacement]) -> Result<()> {
    let failed =
        |file: &Replacement, cause: std::io::Error| Error::io("write", file.path.display())(cause);
    let staged: Vec<Staged> = (files
        .iter()
        .map(|file| stage(&file.path, &file.new).map_err(|cause| failed(file, cause))))
    .collect::<Result<_>>()?;
    for (done, (file, new)) in files.iter().zip(staged).enumerate() {
        if let Err(cause) = new.commit() {
            // The first failure is the one to report.
            files[..done].iter().for_each(|file| drop(put_back(file)));
            return Err(failed(file, cause));
        }
    }
    Ok(())
}

fn stage(path: &Path, text: &str) -> std::io::Result<Staged> {
    let staged = Staged::new(path, text.as_bytes())?;
    staged.file().sync_data().map(|()| staged)
}

fn put_back(file: &Replacement) -> std::io::Result<()> {
    match &file.old {
        Some(text) => stage(&file.path, text)?.commit(),
        None => std::fs::remove_file(&file.path),
    }
}
