//! `compile_commands.json`.

mod includes;
mod invocation;
pub(crate) mod paths;

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use serde::Deserialize;

use self::includes::IncludeGraph;
use self::invocation::Invocation;
use super::{Request, Source, read_text};
use crate::error::{Error, Result};
use crate::limits;

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
    /// Worked out only for the entries that are looked at.
    #[serde(skip)]
    parsed: OnceCell<Result<Invocation, String>>,
}

impl Entry {
    fn invocation(&self) -> Result<&Invocation, &String> {
        self.parsed.get_or_init(|| self.parse().map_err(|cause| cause.to_string())).as_ref()
    }

    /// Whether it builds C, C++ or Objective-C.
    fn is_ours(&self) -> bool {
        Source::file(&self.file).known_language().is_some()
            || self.invocation().is_ok_and(|built| built.is_stated)
    }

    /// `source`, as this entry would build it.
    fn source(&self, source: Source) -> Source {
        match self.invocation() {
            Ok(Invocation { compiler, language, flags, .. }) => Source {
                language: source.language.or(Some(*language)),
                flags: [&flags[..], &source.flags].concat(),
                compiler: compiler.clone(),
                ..source
            },
            Err(cause) => Source { problem: Some(cause.clone()), ..source },
        }
    }

    fn parse(&self) -> Result<Invocation> {
        let words = match (&self.arguments, &self.command) {
            (Some(arguments), _) => Ok(arguments.clone()),
            (None, Some(command)) => shlex::split(command).ok_or("its command has an open quote"),
            (None, None) => Err("it has neither `arguments` nor `command`"),
        };
        let words = words.map_err(|cause| Error::Input(cause.to_owned()))?;
        Invocation::of(&words, &self.directory, &self.file)
    }
}

/// Makes the sources of `request` the units of the build whose database is at `path`, each with its
/// compiler, language and flags. With no source, those are all units. A header is seen through
/// every unit that includes it. `path` may also be the folder that holds the database.
pub fn apply(path: &Path, request: &mut Request) -> Result<()> {
    let path = if path.is_dir() { path.join("compile_commands.json") } else { path.to_owned() };
    let (mut entries, here) = (read(&path)?, paths::folder_of(Path::new("."))?);
    request.settings.push(path.clone());
    // Generators list entries in any order, and the report must not depend on it.
    entries.sort_by(|a, b| a.file.cmp(&b.file));
    let unit = |entry: &Entry| entry.source(Source::file(paths::relative(&entry.file, &here)));
    if request.sources.is_empty() {
        request.sources = entries.iter().filter(|entry| entry.is_ours()).map(unit).collect();
        request.project = true;
        if request.sources.is_empty() {
            return Err(Error::Input(format!(
                "{} builds no C, C++ or Objective-C",
                path.display()
            )));
        }
    } else {
        request.list_sources();
        request.open_folders()?;
        let (named, mut units) = (std::mem::take(&mut request.sources), Vec::new());
        let Matches { builders, includers } = Matches::find(&entries, &named)?;
        for (source, (builders, includers)) in
            named.into_iter().zip(builders.into_iter().zip(includers))
        {
            let is_picked = request.listed.contains(&source.path);
            // The files of a folder need not all be in the build.
            if is_picked && builders.is_empty() && includers.is_empty() {
                return Err(not_built(&path, &source, &entries));
            }
            units.extend(includers.iter().map(|entry| unit(entry)));
            // An `#include` under a condition may come to nothing, and then the header stands
            // alone.
            let ways =
                if builders.is_empty() { &includers[..includers.len().min(1)] } else { &builders };
            request.sources.extend(ways.iter().map(|entry| entry.source(source.clone())));
        }
        request.sources.extend(units);
        if request.sources.is_empty() {
            return Err(Error::Input(format!("{} builds none of those files", path.display())));
        }
    }
    let mut seen = FxHashSet::default();
    let identity = |source: &Source| {
        (
            here.join(&source.path).canonicalize().ok().or(Some(source.path.clone())),
            source.flags.clone(),
            source.compiler.clone(),
            source.language,
        )
    };
    request.sources.retain(|source| seen.insert(identity(source)));
    let used = entries.iter().filter_map(|entry| entry.parsed.get()?.as_ref().ok());
    request.settings.extend(used.flat_map(|invocation| invocation.response_files.clone()));
    Ok(())
}

/// For each named file, the entries that build it, and else those that include it, nearest first.
struct Matches<'a> {
    builders: Vec<Vec<&'a Entry>>,
    includers: Vec<Vec<&'a Entry>>,
}

impl<'a> Matches<'a> {
    fn find(entries: &'a [Entry], named: &[Source]) -> Result<Matches<'a>> {
        let real = |source: &Source| match source.contents {
            Some(_) => Err(Error::Input(format!(
                "{} is not a file, so no build has flags for it",
                source.path.display()
            ))),
            None => source.path.canonicalize().map_err(Error::io("read", source.path.display())),
        };
        let files: Vec<PathBuf> = named.iter().map(real).collect::<Result<_>>()?;
        let built = |file: &PathBuf| {
            let rest = &entries[entries.partition_point(|entry| entry.file < *file)..];
            rest.iter().take_while(|entry| entry.file == *file).collect()
        };
        let builders: Vec<Vec<&Entry>> = files.iter().map(built).collect();
        let wanted: Vec<usize> = (0..files.len()).filter(|at| builders[*at].is_empty()).collect();
        let (mut includers, mut graph) = (vec![Vec::new(); files.len()], IncludeGraph::default());
        for entry in entries.iter().filter(|_| !wanted.is_empty()) {
            let Ok(invocation) = entry.invocation() else { continue };
            let reached = graph.reached(&entry.file, &invocation.flags);
            wanted
                .iter()
                .filter(|at| reached.contains(&files[**at]))
                .for_each(|at| includers[*at].push(entry));
        }
        for (header, includers) in files.iter().zip(&mut includers) {
            includers.sort_by_cached_key(|entry: &&Entry| {
                let shared = entry.file.iter().zip(header).take_while(|(a, b)| a == b).count();
                (entry.file.file_stem() != header.file_stem(), Reverse(shared))
            });
        }
        Ok(Matches { builders, includers })
    }
}

fn not_built(database: &Path, source: &Source, entries: &[Entry]) -> Error {
    let (database, name) = (database.display(), source.path.display());
    let cause =
        entries.iter().filter(|entry| entry.is_ours()).find_map(|entry| entry.invocation().err());
    let cause = cause
        .map(|cause| format!("; some of its entries cannot be used: {cause}"))
        .unwrap_or_default();
    Error::Input(format!("{database} neither builds {name} nor a source that includes it{cause}"))
}

fn read(path: &Path) -> Result<Vec<Entry>> {
    let mut entries: Vec<Entry> = serde_json::from_str(&read_text(path, limits::SOURCE_BYTES)?)
        .map_err(|cause| {
            Error::format(format!("{} is not a compilation database", path.display()), cause)
        })?;
    let folder: PathBuf = paths::folder_of(path)?;
    for entry in &mut entries {
        entry.directory = folder.join(&entry.directory);
        let file = entry.directory.join(&entry.file);
        entry.file = file.canonicalize().unwrap_or(file);
    }
    Ok(entries)
}
