//! Which files' types a request lists, and what it calls those files.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::config::Request;
use crate::config::compile_commands::paths;
use crate::context::Memo;
use crate::error::{Error, Result};

/// All paths in it are absolute and have no links.
pub(crate) struct Scope {
    /// The files that the user named, each under that name.
    named: FxHashMap<PathBuf, String>,
    /// The last parts of their paths, by which most other files are told without asking the disk.
    last_parts: FxHashSet<OsString>,
    folders: Vec<PathBuf>,
    is_project: bool,
    under: Vec<PathBuf>,
    excluded: Gitignore,
    root: PathBuf,
    here: PathBuf,
    real_paths: Memo<PathBuf>,
    names: Memo<String>,
}

impl Scope {
    pub fn new(request: &Request, here: &Path) -> Result<Scope> {
        let real = |path: &PathBuf| path.canonicalize().map_err(Error::io("open", path.display()));
        let on_disk = request.sources.iter().filter(|source| source.contents.is_none());
        let sources = on_disk.map(|source| &source.path).filter(|_| request.listed.is_empty());
        let (mut named, mut last_parts, mut folders) =
            (FxHashMap::default(), FxHashSet::default(), Vec::new());
        for (path, real_path) in
            request.listed.iter().chain(sources).filter_map(|path| Some((path, real(path).ok()?)))
        {
            if real_path.is_dir() {
                folders.push(real_path);
            } else {
                last_parts.extend(
                    [path, &real_path]
                        .into_iter()
                        .filter_map(|path| Some(path.file_name()?.to_owned())),
                );
                named.entry(real_path).or_insert_with(|| path.display().to_string());
            }
        }
        let mut patterns = GitignoreBuilder::new("");
        let invalid = |cause| Error::format("an --exclude pattern is wrong".to_owned(), cause);
        for pattern in &request.exclude {
            // A pattern that starts with `./` is anchored, like one that starts with `/`.
            let pattern =
                pattern.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(pattern);
            patterns.add_line(None, pattern.trim_start_matches("../")).map_err(invalid)?;
        }
        let here = real(&here.to_owned())?;
        Ok(Scope {
            named,
            last_parts,
            folders,
            is_project: request.project,
            under: request.under.iter().map(real).collect::<Result<_>>()?,
            excluded: patterns.build().map_err(invalid)?,
            root: request.root.clone().unwrap_or_else(|| here.clone()),
            here,
            real_paths: Memo::default(),
            names: Memo::default(),
        })
    }

    pub fn real(&self, file: &Path) -> PathBuf {
        self.real_paths.get(file, || file.canonicalize().unwrap_or_else(|_| self.here.join(file)))
    }

    pub fn is_excluded(&self, file: &Path) -> bool {
        if self.excluded.is_empty() {
            return false;
        }
        let relative = PathBuf::from(paths::relative(&self.real(file), &self.root));
        let names = relative.components().filter(|part| matches!(part, Component::Normal(_)));
        self.excluded.matched_path_or_any_parents(PathBuf::from_iter(names), false).is_ignore()
    }

    /// Whether `--under` and `--exclude` leave the types of this file in.
    pub fn admits(&self, file: &Path) -> bool {
        let is_under = |folder: &PathBuf| self.real(file).starts_with(folder);
        (self.under.is_empty() || self.under.iter().any(is_under)) && !self.is_excluded(file)
    }

    /// The name of a file whose types are listed unasked.
    pub fn own_name(&self, file: &Path, is_system: impl FnOnce(&Path) -> bool) -> Option<String> {
        let is_wide = self.is_project || !self.folders.is_empty();
        if !is_wide && !self.last_parts.contains(file.file_name()?) {
            return None;
        }
        let real = self.real(file);
        if let Some(name) = self.named.get(&real) {
            return Some(name.clone());
        }
        let is_own = self.folders.iter().any(|folder| real.starts_with(folder))
            || (self.is_project && !is_system(&real));
        is_own.then(|| self.names.get(&real, || paths::relative(&real, &self.here)))
    }
}
