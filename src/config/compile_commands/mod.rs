//! `compile_commands.json`.

mod includes;
mod invocation;
pub(crate) mod paths;

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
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

/// Gives each source of `request` the compiler, language and flags that the database at `path` has
/// for it. A header takes those of a source that includes it. `path` may also be the folder that
/// holds the database.
pub fn apply(path: &Path, request: &mut Request) -> Result<()> {
    let path = if path.is_dir() { path.join("compile_commands.json") } else { path.to_owned() };
    let entries = read(&path)?;
    request.settings.push(path.clone());
    if request.sources.is_empty() {
        return Err(Error::Input(format!(
            "{} gives flags for a file, and no file is named",
            path.display()
        )));
    }
    // A file that is built twice takes its first entry.
    let by_file: FxHashMap<&Path, &Entry> =
        entries.iter().rev().map(|entry| (entry.file.as_path(), entry)).collect();
    let mut graph = IncludeGraph::default();
    for source in &mut request.sources {
        let name = source.path.display();
        if source.contents.is_some() {
            return Err(Error::Input(format!(
                "{name} is not a file, so {} has no flags for it",
                path.display()
            )));
        }
        let file = source.path.canonicalize().map_err(Error::io("read", &name))?;
        let entry = (by_file
            .get(file.as_path())
            .copied()
            .or_else(|| includer(&entries, &file, &mut graph)))
        .ok_or_else(|| {
            let unusable = (entries.iter().find_map(|entry| entry.invocation().err()))
                .map(|cause| format!("; some of its entries cannot be used: {cause}"))
                .unwrap_or_default();
            Error::Input(format!(
                "{} neither builds {name} nor a source that includes it{unusable}",
                path.display()
            ))
        })?;
        let invocation = entry.invocation().map_err(|cause| {
            Error::Input(format!(
                "{}: the entry for {} cannot be used: {cause}",
                path.display(),
                entry.file.display()
            ))
        })?;
        *source = Source {
            language: source.language.or(Some(invocation.language)),
            flags: [invocation.flags.as_slice(), &source.flags].concat(),
            compiler: invocation.compiler.clone(),
            ..std::mem::take(source)
        };
    }
    Ok(())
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

/// The entry that includes `header`: one of the same name if there is one, else the nearest in the
/// tree.
fn includer<'a>(
    entries: &'a [Entry],
    header: &Path,
    graph: &mut IncludeGraph,
) -> Option<&'a Entry> {
    let mut nearest_first: Vec<&Entry> = entries.iter().collect();
    nearest_first.sort_by_cached_key(|entry| {
        let shared =
            entry.file.components().zip(header.components()).take_while(|(a, b)| a == b).count();
        // Generators list entries in any order, and the choice must not depend on it.
        (entry.file.file_stem() != header.file_stem(), Reverse(shared), entry.file.as_os_str())
    });
    let mut search = graph.search_for(header);
    nearest_first.into_iter().find(|entry| {
        entry.invocation().is_ok_and(|built| search.reaches(&entry.file, &built.flags))
    })
}
