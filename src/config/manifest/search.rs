//! Finds the manifest when none is named. It names programs to run, so not every one will do.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// The name under which a manifest is looked for.
pub const FILE_NAME: &str = "layoutprobe.toml";

/// The nearest manifest at or above the current folder. One that another user owns is an error.
pub fn nearest() -> Result<Option<PathBuf>> {
    match climb() {
        Some(path) if belongs_to_another_user(&path) => Err(Error::Input(format!(
            "{0} belongs to another user, and a manifest names programs to run: if you trust it, \
             add --manifest {0}",
            path.display()
        ))),
        found => Ok(found),
    }
}

/// Never climbs out of a repository or into the temporary folder, where anyone may have left one.
fn climb() -> Option<PathBuf> {
    let shared = std::env::temp_dir().canonicalize().ok();
    let mut relative = PathBuf::new();
    for (level, folder) in std::env::current_dir().ok()?.ancestors().enumerate() {
        if level > 0 && shared.as_deref() == Some(folder) {
            break;
        }
        if folder.join(FILE_NAME).is_file() {
            return Some(relative.join(FILE_NAME));
        }
        if folder.join(".git").exists() {
            break;
        }
        relative.push("..");
    }
    None
}

/// Whoever owns a link picks the file, so both count. As in git, root also trusts the user who ran
/// `sudo`.
#[cfg(unix)]
fn belongs_to_another_user(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    // SAFETY: `geteuid` takes no arguments and cannot fail.
    let me = unsafe { libc::geteuid() };
    let caller = std::env::var("SUDO_UID").ok().filter(|_| me == 0).and_then(|id| id.parse().ok());
    let mut owners = [path.symlink_metadata(), path.metadata()].into_iter().flatten();
    owners.any(|file| file.uid() != me && Some(file.uid()) != caller)
}

#[cfg(not(unix))]
fn belongs_to_another_user(_: &Path) -> bool {
    false
}
