//! Runs programs under a deadline, in scratch folders, and leaves nothing behind.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::config::{Event, Observer, Request};
use crate::error::{Error, Result};
use crate::{limits, os};

/// What an interrupt has to clean up.
struct Leftovers {
    groups: Vec<u32>,
    folders: Vec<PathBuf>,
}

static LEFTOVERS: Mutex<Leftovers> =
    Mutex::new(Leftovers { groups: Vec::new(), folders: Vec::new() });

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Kills every program that this library started, removes its scratch folders, and ends the process
/// with `status`. Call it from the thread that handles Ctrl-C: children have process groups of
/// their own, so the terminal's signal does not reach them.
pub fn clean_up_and_exit(status: i32) -> ! {
    // The lock is never released, so that no other thread starts anything more.
    let leftovers = lock(&LEFTOVERS);
    leftovers.groups.iter().copied().for_each(os::kill_group);
    for folder in &leftovers.folders {
        // Another thread may still be writing a file into it.
        let _ = (0..10).find(|_| std::fs::remove_dir_all(folder).is_ok());
    }
    std::process::exit(status)
}

/// A scratch folder, and the programs that run in it. Dropping it removes the folder.
pub(crate) struct Workspace {
    folder: tempfile::TempDir,
    deadline: Option<Duration>,
    observer: Observer,
    commands: Mutex<Vec<String>>,
}

impl Workspace {
    /// A new folder, with the deadline and observer of `request`.
    pub fn new(request: &Request) -> Result<Workspace> {
        let mut leftovers = lock(&LEFTOVERS);
        let folder = os::private_temp_folder("layoutprobe-")
            .map_err(Error::io("make a scratch folder in", std::env::temp_dir().display()))?;
        leftovers.folders.push(folder.path().to_owned());
        let observer = request.observer.clone();
        Ok(Workspace { folder, deadline: request.deadline, observer, commands: Mutex::default() })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    /// Writes a file, and any folder in its name, and gives its path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.path(name);
        write_file(&path, contents.as_ref()).map(|()| path)
    }

    /// Copies all that the folder holds. A file of the user's that is in the way is an error.
    pub fn copy_to(&self, folder: &Path) -> Result<()> {
        let is_ours = std::fs::read_to_string(folder.join("commands.sh"))
            .is_ok_and(|script| script.contains("KEPT="));
        let mut pending = vec![PathBuf::new()];
        let mut files = Vec::new();
        while let Some(inner) = pending.pop() {
            for entry in self
                .folder()
                .join(&inner)
                .read_dir()
                .map_err(Error::io("read", "the scratch folder"))?
                .flatten()
            {
                if entry.path().is_dir() { &mut pending } else { &mut files }
                    .push(inner.join(entry.file_name()));
            }
        }
        let names = files.iter().map(PathBuf::as_path).chain([Path::new("commands.sh")]);
        if let Some(taken) =
            names.map(|name| folder.join(name)).find(|path| !is_ours && path.exists())
        {
            return Err(Error::Input(format!(
                "--keep would overwrite {}: name another folder",
                taken.display()
            )));
        }
        files.iter().try_for_each(|name| {
            let path = folder.join(name);
            write_file(&path, b"")?;
            std::fs::copy(self.folder().join(name), &path)
                .map(drop)
                .map_err(Error::io("write", path.display()))
        })
    }

    /// Every command line started so far.
    pub fn commands(&self) -> Vec<String> {
        lock(&self.commands).clone()
    }

    /// Runs a program to its end. A failing exit status is the caller's to judge.
    pub fn run(&self, command: &mut Command) -> Result<Output> {
        self.start(command, Stdio::null())?.finish()
    }

    /// Starts a program. With `Stdio::piped()`, [`Running::feed`] gives it its input.
    pub fn start(&self, command: &mut Command, input: Stdio) -> Result<Running> {
        let line = command_line(command);
        self.observer.tell(Event::Command(&line));
        lock(&self.commands).push(line);
        let program = command.get_program().to_string_lossy().into_owned();
        let mut leftovers = lock(&LEFTOVERS);
        let running = self.spawn(command, input, &program).map_err(Error::io("run", &program))?;
        leftovers.groups.push(running.group);
        Ok(running)
    }

    fn spawn(
        &self,
        command: &mut Command,
        input: Stdio,
        program: &str,
    ) -> std::io::Result<Running> {
        // Files, not pipes: wineserver and an ssh master inherit them and outlive the program.
        let (stdout, stderr) =
            (tempfile::tempfile_in(self.folder())?, tempfile::tempfile_in(self.folder())?);
        command.stdin(input).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        os::give_own_group(command);
        let mut child = command.spawn()?;
        let (group, stdin) = (child.id(), child.stdin.take());
        let (sender, exit) = std::sync::mpsc::channel();
        std::thread::Builder::new()
            .stack_size(64 << 10)
            .spawn(move || sender.send(child.wait()))?;
        let program = program.to_owned();
        Ok(Running {
            program,
            group,
            stdin,
            stdout,
            stderr,
            exit,
            ended: false,
            deadline: self.deadline,
        })
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        let mut leftovers = lock(&LEFTOVERS);
        let _ = std::fs::remove_dir_all(self.folder());
        leftovers.folders.retain(|folder| folder != self.folder());
    }
}

/// Writes a file and any missing folder above it.
pub(crate) fn write_file(path: &Path, contents: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)
        .and_then(|()| std::fs::write(path, contents))
        .map_err(Error::io("write", path.display()))
}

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
}

impl Running {
    /// Writes the program's whole input, without waiting for it to be read.
    pub fn feed(&mut self, input: Arc<String>) {
        if let Some(mut stdin) = self.stdin.take() {
            // A program that ends early closes the pipe, and its exit status tells why.
            std::thread::spawn(move || stdin.write_all(input.as_bytes()));
        }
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
        Ok(Output { status, stdout: read(&self.stdout)?, stderr: read(&self.stderr)? })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if !self.ended {
            os::kill_group(self.group);
            let _ = self.exit.recv_timeout(Duration::from_secs(5));
        }
        lock(&LEFTOVERS).groups.retain(|group| *group != self.group);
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

fn command_line(command: &Command) -> String {
    let settings = command
        .get_envs()
        .filter(|(name, _)| {
            !["TMPDIR", "LC_ALL", "CCACHE_DISABLE"].iter().any(|hidden| name == hidden)
        })
        .filter_map(|(name, value)| Some(format!("{}={}", name.display(), quote(value?))));
    let words = std::iter::once(command.get_program()).chain(command.get_args()).map(quote);
    settings.chain(words).collect::<Vec<String>>().join(" ")
}
