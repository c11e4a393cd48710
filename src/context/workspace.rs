//! Scratch folders, and the programs that are started in them.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::process::{self, Output, Running};
use crate::config::{Cancel, Event, Observer, Request};
use crate::error::{Error, Result};
use crate::{files, os};

/// A scratch folder. Dropping it removes the folder.
pub(crate) struct Workspace {
    folder: PathBuf,
    /// Whether the user gets a copy of it.
    pub is_kept: bool,
    deadline: Option<Duration>,
    pub observer: Observer,
    pub(super) cancel: Cancel,
    commands: Mutex<Vec<String>>,
}

impl Workspace {
    /// A new folder, whose programs run under the deadline of `request` and are told to its
    /// observer.
    pub fn new(request: &Request) -> Result<Workspace> {
        let mut underway = request.cancel.hold()?;
        let folder = os::private_temp_folder("layoutprobe-")
            .map_err(Error::io("make a scratch folder in", std::env::temp_dir().display()))?
            .keep();
        underway.folders.push(folder.clone());
        let (observer, cancel) = (request.observer.clone(), request.cancel.clone());
        Ok(Workspace {
            folder,
            is_kept: request.keep.is_some(),
            deadline: request.deadline,
            observer,
            cancel,
            commands: Mutex::default(),
        })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Writes a file, and any folder in its name, and gives its path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.path(name);
        files::write(&path, contents.as_ref()).map(|()| path)
    }

    /// Every command line started so far.
    pub fn commands(&self) -> Vec<String> {
        self.commands.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Runs a program to its end. A failing exit status is the caller's to judge.
    pub fn run(&self, command: &mut Command) -> Result<Output> {
        self.start(command, Stdio::null())?.finish()
    }

    /// Starts a program. With `Stdio::piped()`, [`Running::feed`] gives it its input.
    pub fn start(&self, command: &mut Command, input: Stdio) -> Result<Running> {
        let line = process::command_line(command);
        self.observer.tell(Event::Command(&line));
        self.commands.lock().unwrap_or_else(PoisonError::into_inner).push(line);
        Running::start(command.stdin(input), &self.folder, self.deadline, &self.cancel)
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        self.cancel.remove_folder(&self.folder);
    }
}
