//! Writes results to standard output or a file, and diagnostics to standard error.

use std::collections::HashSet;
use std::io::{ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};

use anstream::{AutoStream, ColorChoice};
use anstyle::AnsiColor;
use layoutprobe::files::Staged;
use layoutprobe::model::Failure;
use layoutprobe::{Error, Result};

use super::Outcome;

/// The formats of results that have a table and a picture.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Csv,
    Markdown,
    Html,
}

#[derive(clap::Args, Default)]
pub struct Destination {
    /// Write to FILE, not to standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Destination {
    fn file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| *path != Path::new("-"))
    }

    pub fn is_terminal(&self) -> bool {
        self.file().is_none() && std::io::stdout().is_terminal()
    }

    /// Whether it is a terminal that wants colour.
    pub fn has_color(&self) -> bool {
        self.file().is_none() && AutoStream::choice(&std::io::stdout()) != ColorChoice::Never
    }

    /// Writes a result. Its ANSI styles stay only where colour is wanted.
    pub fn write(&self, text: &str) -> Result<()> {
        let text =
            &if self.has_color() { text.into() } else { layoutprobe::report::unstyled(text) };
        self.stream(|out| out.write_all(text.as_bytes()))
    }

    /// Writes a result piece by piece. A reader that has gone ends it, and is no error.
    pub fn stream(&self, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
        if let Some(path) = self.file() {
            if is_also_an_input(path) {
                return Err(Error::Input(format!(
                    "{} is both an input and the output: name another file",
                    path.display()
                )));
            }
            return replace_file(path, write).map_err(Error::io("write", path.display()));
        }
        match buffered(std::io::stdout().lock(), write) {
            Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
                Err(Error::io("write", "the output")(cause))
            }
            _ => Ok(()),
        }
    }
}

/// Every file that this command or its compilers have read.
static INPUTS: LazyLock<Mutex<HashSet<PathBuf>>> = LazyLock::new(Mutex::default);

/// Keeps `-o` from replacing a file.
pub fn protect(input: &Path) {
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner).insert(input.to_owned());
}

fn is_also_an_input(output: &Path) -> bool {
    let Some(output) = output.canonicalize().ok().filter(|path| path.is_file()) else {
        return false;
    };
    let inputs = INPUTS.lock().unwrap_or_else(PoisonError::into_inner);
    inputs.iter().any(|input| input.canonicalize().is_ok_and(|path| path == output))
}

/// A device or a pipe, such as /dev/stdout, is written to as it is.
fn replace_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
) -> std::io::Result<()> {
    if path.is_file() {
        let staged = Staged::new(path, &[])?;
        buffered(staged.file(), write)?;
        staged.commit()
    } else {
        buffered(std::fs::File::create(path)?, write)
    }
}

fn buffered(
    out: impl Write,
    write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
) -> std::io::Result<()> {
    let mut out = std::io::BufWriter::with_capacity(1 << 16, out);
    write(&mut out).and_then(|()| out.flush())
}

/// A line on standard error. A closed stream is no reason to stop.
pub fn say(line: &str) {
    let _ = writeln!(anstream::stderr(), "{line}");
}

pub fn error(message: &str) {
    let style = AnsiColor::Red.on_default().bold();
    say(&format!("{style}error:{style:#} {message}"));
}

/// Reports the targets that failed, and gives the outcome that follows.
pub fn failures(failures: &[Failure]) -> Outcome {
    failures.iter().for_each(|failure| error(&format!("{}: {}", failure.target, failure.message)));
    if failures.is_empty() { Outcome::Done } else { Outcome::Failed }
}
