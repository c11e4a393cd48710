//! The options that mean the same in every command.

use std::path::PathBuf;
use std::time::Duration;

use layoutprobe::config::{compile_commands, manifest};
use layoutprobe::{Language, Request, Result, Source};

/// Sources, types and targets.
#[derive(clap::Args)]
pub struct Inputs {
    /// Headers, programs, folders of them, or binaries; - is standard input
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// A type's name, a type expression ('int[3]') or a glob ('tcp_*'); may be repeated
    #[arg(long = "type", short = 't', value_name = "NAME")]
    pub types: Vec<String>,
    /// Also the types of every included header
    #[arg(long)]
    pub all: bool,
    /// Only types that are declared beneath DIR; may be repeated
    #[arg(long, value_name = "DIR")]
    pub under: Vec<PathBuf>,
    /// Leave out the files that match GLOB, written as in .gitignore; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
    /// Only types that embed TYPE, at any depth; may be repeated
    #[arg(long, value_name = "TYPE")]
    pub contains: Vec<String>,
    /// The fundamental types
    #[arg(long)]
    pub builtin: bool,
    /// Include a header before each source; may be repeated
    #[arg(long = "include", value_name = "HEADER")]
    pub includes: Vec<String>,
    /// The language: c, c++, objc or objc++ [default: by file name; .h is C unless it only compiles
    /// as another]
    #[arg(long, value_name = "LANGUAGE")]
    pub lang: Option<Language>,
    /// The encoding of sources without a byte-order mark, such as gbk or latin1
    #[arg(long)]
    pub encoding: Option<String>,
    /// Take each file's compiler and flags from a compile_commands.json; with no FILE, measure the
    /// whole build
    #[arg(long, value_name = "PATH")]
    pub compile_commands: Option<PathBuf>,
    /// Flags for the compiler, such as -DNDEBUG or -Iinclude
    #[arg(last = true, value_name = "COMPILER FLAGS")]
    pub flags: Vec<String>,
    #[command(flatten)]
    pub execution: Execution,
}

/// Targets, and how their probes are built and run.
#[derive(clap::Args)]
#[command(next_help_heading = "Targets")]
pub struct Execution {
    /// TRIPLE[@COMPILER], host, or a name from layoutprobe.toml; may be repeated
    #[arg(long = "target", value_name = "TARGET")]
    pub targets: Vec<String>,
    /// The manifest [default: the nearest layoutprobe.toml]
    #[arg(long, value_name = "PATH")]
    pub manifest: Option<PathBuf>,
    /// The folder with the target's headers and libraries
    #[arg(long, value_name = "DIR")]
    pub sysroot: Option<PathBuf>,
    /// Run probes with 'COMMAND {}', or on ssh://HOST
    #[arg(long, value_name = "COMMAND", conflicts_with = "no_run")]
    pub runner: Option<String>,
    /// Read the answers from the object file, and run nothing
    #[arg(long)]
    pub no_run: bool,
    /// Neither read nor write the cache
    #[arg(long)]
    pub no_cache: bool,
    /// How long one compiler or probe may take [default: 120 to build, 30 to run]
    #[arg(long, value_name = "SECONDS",  value_parser = clap::value_parser!(u64).range(1..))]
    pub timeout: Option<u64>,
    /// Show each command as it runs
    #[arg(long, short)]
    pub verbose: bool,
}

#[derive(clap::Args)]
pub struct Allocators {
    /// Also ask glibc, jemalloc, mimalloc, tcmalloc, or the library at a path; may be repeated
    #[arg(long = "allocator", value_name = "ALLOCATOR", help_heading = "Heap")]
    pub names: Vec<String>,
}

impl Inputs {
    pub fn request(&self) -> Result<Request> {
        self.request_for(&self.files)
    }

    /// The request for some of the files.
    pub fn request_for(&self, files: &[PathBuf]) -> Result<Request> {
        let mut request = Request {
            sources: files.iter().map(|path| Source::from_argument(path)).collect::<Result<_>>()?,
            types: self.types.clone(),
            all: self.all,
            under: self.under.clone(),
            exclude: self.exclude.clone(),
            contains: self.contains.clone(),
            keep_going: true,
            builtin: self.builtin,
            includes: self.includes.clone(),
            language: self.lang,
            encoding: self.encoding.clone(),
            flags: self.flags.clone(),
            ..self.execution.request()?
        };
        if let Some(path) = &self.compile_commands {
            // A binary needs no flags, and one alone does not ask for the whole build.
            let built =
                Vec::from_iter(request.sources.extract_if(.., |it| layoutprobe::is_binary(it)));
            if built.is_empty() || !request.sources.is_empty() {
                compile_commands::apply(path, &mut request)?;
            }
            request.sources.extend(built);
        }
        request.open_folders()?;
        Ok(request)
    }
}

impl Execution {
    /// A request with these options and no sources.
    pub fn request(&self) -> Result<Request> {
        let mut request = Request {
            targets: manifest::resolve_targets(&self.targets, self.manifest.as_deref())?,
            runner: self.runner.clone(),
            no_run: self.no_run,
            cache: !self.no_cache,
            deadline: self.timeout.map(Duration::from_secs),
            ..Request::default()
        };
        if self.sysroot.is_some() {
            request.targets = request.targets_or_host();
            request.targets.iter_mut().for_each(|target| target.sysroot.clone_from(&self.sysroot));
        }
        Ok(request)
    }
}
