//! Which sources include a header, going by their `#include` lines. Conditions are not evaluated.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::config::flags::{self, Role};
use crate::config::read_text;
use crate::limits;

struct Include {
    name: PathBuf,
    is_quoted: bool,
}

/// The folders that a source's flags have the compiler search.
#[derive(Default, Clone, PartialEq, Eq, Hash)]
struct SearchPath {
    /// For `#include "name"` only.
    quoted: Vec<PathBuf>,
    angled: Vec<PathBuf>,
}

/// What has been read from the disk, so that no file is read twice.
#[derive(Default)]
pub struct IncludeGraph {
    lines: FxHashMap<PathBuf, Rc<[Include]>>,
    real_paths: FxHashMap<PathBuf, Option<PathBuf>>,
    /// Where the lines of each file lead, under each search path.
    resolved: FxHashMap<SearchPath, FxHashMap<PathBuf, Vec<PathBuf>>>,
}

impl IncludeGraph {
    fn includes(&mut self, file: &Path) -> Rc<[Include]> {
        let read = || {
            read_text(file, limits::SOURCE_BYTES)
                .unwrap_or_default()
                .lines()
                .filter_map(include)
                .collect()
        };
        self.lines.entry(file.to_owned()).or_insert_with(read).clone()
    }

    fn resolve(
        &mut self,
        include: &Include,
        beside: &Path,
        search: &SearchPath,
    ) -> Option<PathBuf> {
        let quoted = std::iter::once(beside).chain(search.quoted.iter().map(PathBuf::as_path));
        quoted
            .filter(|_| include.is_quoted)
            .chain(search.angled.iter().map(PathBuf::as_path))
            .find_map(|folder| {
                let real =
                    |path: &PathBuf| path.is_file().then(|| path.canonicalize().ok()).flatten();
                self.real_paths.entry(folder.join(&include.name)).or_insert_with_key(real).clone()
            })
    }

    /// The files that `source` includes, directly or not, as absolute paths with no links.
    pub fn reached(&mut self, source: &Path, flags: &[String]) -> FxHashSet<PathBuf> {
        let flags = flags::parse(flags);
        let with = |role| flags.iter().filter(move |flag| flag.role == role);
        let folders = |are_quoted: bool| {
            let flags = with(Role::Search).filter(|flag| (flag.name == "-iquote") == are_quoted);
            flags.map(|flag| PathBuf::from(&flag.value)).collect()
        };
        let search = SearchPath { quoted: folders(true), angled: folders(false) };
        let forced = with(Role::Include).filter_map(|flag| {
            let name = PathBuf::from(&flag.value);
            self.resolve(&Include { name, is_quoted: true }, source.parent()?, &search)
        });
        let mut pending: Vec<PathBuf> = forced.chain([source.to_owned()]).collect();
        let mut resolved = self.resolved.remove(&search).unwrap_or_default();
        let mut seen = FxHashSet::default();
        while let Some(file) = pending.pop() {
            if file.is_absolute() && seen.insert(file.clone()) {
                let included = resolved.entry(file).or_insert_with_key(|file: &PathBuf| {
                    let (beside, lines) = (file.parent().unwrap_or(file), self.includes(file));
                    lines
                        .iter()
                        .filter_map(|line| self.resolve(line, beside, &search))
                        .collect::<Vec<_>>()
                });
                pending.extend(included.iter().filter(|path| !seen.contains(*path)).cloned());
            }
        }
        self.resolved.insert(search, resolved);
        seen
    }
}

fn include(line: &str) -> Option<Include> {
    let directive = line.trim_start().strip_prefix('#')?.trim_start();
    let operand = ["include_next", "include", "import"]
        .iter()
        .find_map(|word| directive.strip_prefix(word))?;
    let operand = operand.trim_start();
    let (name, _) = operand.strip_prefix(['"', '<'])?.split_once(['"', '>'])?;
    Some(Include { name: PathBuf::from(name), is_quoted: operand.starts_with('"') })
}
