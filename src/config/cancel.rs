//! Stops a request from another thread.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::error::{Error, Result};
use crate::os;

/// A handle that stops every request that holds a clone of it.
#[derive(Debug, Clone, Default)]
pub struct Cancel(Arc<Mutex<Underway>>);

/// What cancelling has to clean up.
#[derive(Debug, Default)]
pub(crate) struct Underway {
    is_cancelled: bool,
    pub groups: Vec<u32>,
    pub folders: Vec<PathBuf>,
}

impl Cancel {
    /// Kills the programs that those requests started, and removes their scratch folders. The
    /// requests then end with [`Error::Cancelled`]. Call it on Ctrl-C: the programs have process
    /// groups of their own, so the terminal's signal does not reach them.
    pub fn cancel(&self) {
        let mut underway = self.lock();
        underway.is_cancelled = true;
        underway.groups.iter().copied().for_each(os::kill_group);
        for folder in &underway.folders {
            // Another thread may still be writing a file into it.
            let _ = (0..10).find(|_| std::fs::remove_dir_all(folder).is_ok());
        }
    }

    /// Whether [`Cancel::cancel`] was called. If that call is under way, this waits for its end.
    pub fn is_cancelled(&self) -> bool {
        self.lock().is_cancelled
    }

    /// Holds cancelling off, so that what the caller starts is listed before it can be missed.
    pub(crate) fn hold(&self) -> Result<MutexGuard<'_, Underway>> {
        Some(self.lock()).filter(|underway| !underway.is_cancelled).ok_or(Error::Cancelled)
    }

    pub(crate) fn forget_group(&self, group: u32) {
        self.lock().groups.retain(|other| *other != group);
    }

    pub(crate) fn remove_folder(&self, folder: &Path) {
        let mut underway = self.lock();
        let _ = std::fs::remove_dir_all(folder);
        underway.folders.retain(|other| other != folder);
    }

    fn lock(&self) -> MutexGuard<'_, Underway> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
