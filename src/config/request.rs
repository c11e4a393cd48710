//! One request for layouts.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

use super::{Cancel, Source};

use super::folders;
use crate::error::Result;
use crate::model::{FailedUnit, Language, Target};

/// What to measure, and how. Set the fields that you need and take the rest from
/// [`Request::default`].
#[derive(Debug, Clone, Serialize)]
pub struct Request {
    /// The headers, programs or folders of them. With none, only `types` and `builtin` are
    /// measured.
    pub sources: Vec<Source>,
    /// The files and folders whose types to list, where `sources` are only the way to see them.
    pub listed: Vec<PathBuf>,
    /// List the types of every file that the sources include, but for system headers.
    pub project: bool,
    /// List only types that are declared beneath one of these folders.
    pub under: Vec<PathBuf>,
    /// Leave out the sources, and the types of the files, that match one of these patterns. They
    /// are written as in a `.gitignore` that lies in `root`.
    pub exclude: Vec<String>,
    /// The folder from which `exclude` counts, if not the current one.
    pub root: Option<PathBuf>,
    /// List only types that embed a type of one of these names or globs, at any depth.
    pub contains: Vec<String>,
    /// List a source that fails in [`TargetReport::failed`](crate::model::TargetReport::failed),
    /// and measure the others. Otherwise it fails its target.
    pub keep_going: bool,
    /// Take every figure from the debug info of one compile.
    pub no_probe: bool,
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
    /// The files from which the request was made, such as a compilation database. The observer
    /// hears of them as read.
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
            listed: Vec::new(),
            project: false,
            under: Vec::new(),
            exclude: Vec::new(),
            root: None,
            contains: Vec::new(),
            keep_going: false,
            no_probe: false,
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

    /// Puts the sources and headers beneath each folder of `sources` in its place, as git would
    /// list them, and the folder in `listed`.
    pub fn open_folders(&mut self) -> Result<()> {
        if !self.sources.iter().any(Source::is_folder) {
            return Ok(());
        }
        self.list_sources();
        for source in std::mem::take(&mut self.sources) {
            let files = if source.is_folder() {
                folders::sources_in(&source.path)?
            } else {
                vec![source.path.clone()]
            };
            self.sources.extend(files.into_iter().map(|path| Source { path, ..source.clone() }));
        }
        Ok(())
    }

    /// Keeps the present sources as what to list, before others take their place.
    pub(crate) fn list_sources(&mut self) {
        if self.listed.is_empty() {
            self.listed = self.sources.iter().map(|source| source.path.clone()).collect();
        }
    }

    /// Whether it is for whole folders or a whole build, and not for files that the user picked.
    pub(crate) fn is_wide(&self) -> bool {
        self.project || self.listed.iter().any(|path| path.is_dir())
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
    /// A source could not be measured, and the others go on.
    Failed(&'a FailedUnit),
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
