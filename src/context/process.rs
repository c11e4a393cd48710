//! Runs programs under a deadline.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{ErrorKind, Read, Seek, Write};
use std::path::Path;
use std::process::{ChildStdin, Command, ExitStatus};

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::config::Cancel;
use crate::error::{Error, Result};
use crate::{limits, os};

/// A started program. Dropping it kills the program and all that it started.
pub(crate) struct Running {
    program: String,
    group: u32,
    stdin: Option<ChildStdin>,
    stdout: File,
    stderr: File,
    exit: Receiver<std::io::Result<ExitStatus>>,
    ended: bool,
    /// The user's choice, which overrides every default.
    deadline: Option<Duration>,
    cancel: Cancel,
}

impl Running {
    pub(super) fn start(
        command: &mut Command,
        folder: &Path,
        deadline: Option<Duration>,
        cancel: &Cancel,
    ) -> Result<Running> {
        let program = command.get_program().to_string_lossy().into_owned();
        let mut underway = cancel.hold()?;
        let mut spawn = || -> std::io::Result<Running> {
            // Files, not pipes: wineserver and an ssh master inherit them and outlive the program.
            let (stdout, stderr) = (os::nameless_file(folder)?, os::nameless_file(folder)?);
            os::give_own_group(command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?));
            let mut child = command.spawn()?;
            let (group, stdin) = (child.id(), child.stdin.take());
            underway.groups.push(group);
            let (sender, exit) = std::sync::mpsc::channel();
            std::thread::Builder::new()
                .stack_size(64 << 10)
                .spawn(move || sender.send(child.wait()))?;
            let (program, cancel) = (program.clone(), cancel.clone());
            Ok(Running {
                program,
                group,
                stdin,
                stdout,
                stderr,
                exit,
                ended: false,
                deadline,
                cancel,
            })
        };
        spawn().map_err(Error::io("run", &program))
    }

    /// Writes the program's whole input, without waiting for it to be read.
    pub fn feed(mut self, input: String) -> Running {
        if let Some(mut stdin) = self.stdin.take() {
            // A program that ends early closes the pipe, and its exit status tells why.
            std::thread::spawn(move || stdin.write_all(input.as_bytes()));
        }
        self
    }

    /// Waits for the end of a compiler or linker. Passing the deadline is an error.
    pub fn finish(self) -> Result<Output> {
        self.finish_by(limits::BUILD_DEADLINE)
    }

    /// Waits for the end. Passing the deadline is an error.
    pub fn finish_by(self, default: Duration) -> Result<Output> {
        let (deadline, program) = (self.deadline.unwrap_or(default), self.program.clone());
        let output = self.finish_within(deadline)?;
        if output.status.is_some() {
            return Ok(output);
        }
        Err(Error::Limit(format!(
            "`{program}` passed its deadline of {deadline:?} and was stopped (see --timeout)"
        )))
    }

    /// Waits for the end, or for the deadline; then the output so far has no status.
    pub fn finish_within(mut self, default: Duration) -> Result<Output> {
        let deadline = self.deadline.unwrap_or(default);
        self.stdin = None;
        let start = Instant::now();
        let status = loop {
            let exit = self.exit.recv_timeout(Duration::from_millis(50));
            self.ended = !matches!(exit, Err(RecvTimeoutError::Timeout));
            let length = |file: &File| file.metadata().map_or(0, |metadata| metadata.len());
            if length(&self.stdout) + length(&self.stderr) > limits::OUTPUT_BYTES {
                let limit: u64 = limits::OUTPUT_BYTES >> 20;
                return Err(Error::Limit(format!(
                    "`{}` printed more than the limit of {limit} MiB",
                    self.program
                )));
            }
            match exit {
                Ok(status) => break Some(status.map_err(Error::io("wait for", &self.program))?),
                Err(_) if self.ended || start.elapsed() > deadline => break None,
                Err(_) => {}
            }
        };
        let read = |mut file: &File| -> Result<String> {
            let mut bytes = Vec::new();
            file.rewind()
                .and_then(|()| file.read_to_end(&mut bytes))
                .map_err(Error::io("read the output of", &self.program))?;
            Ok(String::from_utf8_lossy(&bytes).into_owned())
        };
        let output = Output { status, stdout: read(&self.stdout)?, stderr: read(&self.stderr)? };
        // A compiler words this as it does an error in the source.
        let is_full = ["No space left on device", "Disk quota exceeded"]
            .iter()
            .any(|words| output.stderr.contains(words));
        if is_full && !output.succeeded() {
            let cause =
                std::io::Error::new(ErrorKind::StorageFull, "the disk is full (see TMPDIR)");
            return Err(Error::io("run", &self.program)(cause));
        }
        Ok(output)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if !self.ended {
            os::kill_group(self.group);
            let _ = self.exit.recv_timeout(Duration::from_secs(5));
        }
        self.cancel.forget_group(self.group);
    }
}

/// What a program printed, and how it ended.
pub(crate) struct Output {
    /// None when it was stopped at its deadline.
    pub status: Option<ExitStatus>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    /// How it ended, with the start of what it complained about.
    pub fn failure(&self) -> String {
        let ending = self
            .status
            .map_or_else(|| "passed its deadline".to_owned(), |status| status.to_string());
        let lines: Vec<&str> = self.stderr.trim().lines().take(20).collect();
        if lines.is_empty() { ending } else { format!("{ending}\n{}", lines.join("\n")) }
    }
}

/// One word, quoted for a POSIX shell.
pub(crate) fn quote(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref().to_string_lossy().replace('\0', "");
    if !word.is_empty()
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+,-./:=@_".contains(&byte))
    {
        return word;
    }
    shlex::try_quote(&word).map(String::from).unwrap_or_default()
}

pub(super) fn command_line(command: &Command) -> String {
    let settings = command
        .get_envs()
        .filter(|(name, _)| {
            !["TMPDIR", "LC_ALL", "CCACHE_DISABLE"].iter().any(|hidden| name == hidden)
        })
        .filter_map(|(name, value)| Some(format!("{}={}", name.display(), quote(value?))));
    let words = std::iter::once(command.get_program()).chain(command.get_args()).map(quote);
    settings.chain(words).collect::<Vec<String>>().join(" ")
}
