//! One request for layouts.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

use super::{Cancel, Source};

use crate::model::{Language, Target};

/// What to measure, and how. Set the fields that you need and take the rest from
/// [`Request::default`].
#[derive(Debug, Clone, Serialize)]
pub struct Request {
    /// The headers or programs. With none, only `types` and `builtin` are measured.
    pub sources: Vec<Source>,
    /// Exact names, type expressions or globs. With none, every type that the sources declare.
    pub types: Vec<String>,
    /// Also measure the types of every included header.
    pub all: bool,
    /// Leave out a type that does not exist, and accept sources that declare nothing. Both are
    /// otherwise errors.
    pub allow_missing: bool,
    /// Measure the fundamental types.
    pub builtin: bool,
    /// The targets, which run in parallel. With none, the host.
    pub targets: Vec<Target>,
    /// Compiler flags for every source and target.
    pub flags: Vec<String>,
    /// Headers to include before each source.
    pub includes: Vec<String>,
    /// The language of every source, whatever its name.
    pub language: Option<Language>,
    /// The encoding of sources that have no byte-order mark, such as `gbk`.
    pub encoding: Option<String>,
    /// Give heap figures wherever the probe runs. On by default.
    pub heap: bool,
    /// Allocators besides the system's: `glibc`, `jemalloc`, `mimalloc`, `tcmalloc` or a library's
    /// path.
    pub allocators: Vec<String>,
    /// Read the answers from the object file, and run nothing.
    pub no_run: bool,
    /// How to run probes on targets that name no runner: `COMMAND {}` or `ssh://HOST`.
    pub runner: Option<String>,
    /// Open every member that is itself a record, to any depth.
    pub expand: bool,
    /// Capture a real object of each type.
    pub live: Option<Live>,
    /// Types to declare after each source and to measure in place of the source's own.
    pub extra_types: Vec<ExtraType>,
    /// A folder in which to leave each probe, with the commands that built it.
    pub keep: Option<PathBuf>,
    /// Reuse results while nothing that they depend on has changed. On by default.
    pub cache: bool,
    /// How long one compiler, linker or probe may take, in place of the defaults in
    /// [`limits`](crate::limits).
    #[serde(skip)]
    pub deadline: Option<Duration>,
    /// The files from which the request was made, such as a compilation database. The observer hears
    /// of them as read.
    #[serde(skip)]
    pub settings: Vec<PathBuf>,
    /// Hears of commands, files and progress.
    #[serde(skip)]
    pub observer: Observer,
    /// Stops the work.
    #[serde(skip)]
    pub cancel: Cancel,
}

impl Default for Request {
    fn default() -> Request {
        Request {
            sources: Vec::new(),
            types: Vec::new(),
            all: false,
            allow_missing: false,
            builtin: false,
            targets: Vec::new(),
            flags: Vec::new(),
            includes: Vec::new(),
            language: None,
            encoding: None,
            heap: true,
            allocators: Vec::new(),
            no_run: false,
            runner: None,
            expand: false,
            live: None,
            extra_types: Vec::new(),
            keep: None,
            cache: true,
            deadline: None,
            settings: Vec::new(),
            observer: Observer::default(),
            cancel: Cancel::default(),
        }
    }
}

impl Request {
    /// The types of one source, on the host.
    pub fn new(source: Source) -> Request {
        Request { sources: vec![source], ..Request::default() }
    }

    /// The targets asked for, or the host when there are none.
    pub fn targets_or_host(&self) -> Vec<Target> {
        if self.targets.is_empty() { vec![Target::host()] } else { self.targets.clone() }
    }
}

/// What to capture from a real object. Its vptrs are always captured.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Live {
    /// Keep the object's bytes.
    pub bytes: bool,
    /// Scalar members to write first, each with its value.
    pub set: Vec<(String, String)>,
    /// Run the user's default constructor, under a deadline.
    pub construct: bool,
}

/// A type of the caller's own making. One that does not compile is listed as skipped.
#[derive(Debug, Clone, Default, Serialize)]
pub struct ExtraType {
    /// Its name in the report.
    pub name: String,
    /// Code for file scope, compiled as it stands after the source, with the source's packing
    /// reset.
    pub declarations: String,
    /// A type expression that names it after those declarations.
    pub expression: String,
}

/// Something that happened during a measurement.
#[derive(Debug, Clone, Copy)]
pub enum Event<'a> {
    /// A program is about to run; this is its command line, quoted for a shell.
    Command(&'a str),
    /// A compiler or the request reads this file, so no result may be written over it.
    Read(&'a Path),
    /// Work has moved on.
    Progress {
        /// The steps that are finished.
        done: usize,
        /// All steps.
        total: usize,
        /// What is under way or has just finished.
        what: &'a str,
    },
}

type Listener = dyn Fn(Event<'_>) + Send + Sync;

/// A callback for [`Event`]s, called from any thread. The default one ignores them.
#[derive(Clone, Default)]
pub struct Observer(Option<Arc<Listener>>);

impl Observer {
    /// Calls `listener` for each event.
    pub fn new(listener: impl Fn(Event<'_>) + Send + Sync + 'static) -> Observer {
        Observer(Some(Arc::new(listener)))
    }

    /// Passes an event on.
    pub fn tell(&self, event: Event<'_>) {
        if let Some(listener) = &self.0 {
            listener(event);
        }
    }
}

impl fmt::Debug for Observer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Observer")
    }
}
