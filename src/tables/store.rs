//! The folder of tables, and which files in it are ours to replace.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::table::Table;
use super::{format, provenance};
use crate::config::manifest::Manifest;
use crate::config::read_text;
use crate::error::{Error, Result};
use crate::limits;

/// The stored tables of a manifest.
#[derive(Debug)]
pub struct Store<'a> {
    /// The folder that holds them.
    pub folder: PathBuf,
    manifest: &'a Manifest,
    targets: Vec<String>,
}

impl Store<'_> {
    /// The tables of `manifest`, whether they exist yet or not.
    pub fn of(manifest: &Manifest) -> Result<Store<'_>> {
        let targets: Vec<String> = manifest.targets.iter().map(ToString::to_string).collect();
        for (at, target) in targets.iter().enumerate() {
            // Some file systems ignore case.
            let same_file = |other: &&String| {
                file_name(other).to_lowercase() == file_name(target).to_lowercase()
            };
            if let Some(other) = targets[..at].iter().find(same_file) {
                return Err(Error::Input(format!(
                    "the targets `{other}` and `{target}` would share the table {}: define one \
                     under another name",
                    file_name(target)
                )));
            }
        }
        Ok(Store { folder: manifest.table_folder(), manifest, targets })
    }

    /// Where the table of a target lies.
    pub fn path(&self, target: &str) -> PathBuf {
        self.folder.join(file_name(target))
    }

    /// The stored table of a target, if it has one.
    pub fn read(&self, target: &str) -> Result<Option<Table>> {
        let path = self.path(target);
        let Some(json) = read_if_present(&path)? else { return Ok(None) };
        let mut table = Table::from_json(&json, &path.display().to_string())?;
        if table.target != target {
            return Err(Error::Input(format!(
                "{} is the table of `{}`, not of `{target}`",
                path.display(),
                table.target
            )));
        }
        // Version 1 also holds the flags of a build, which must not reach the overviews.
        for compiler in table.compilers.iter_mut().filter(|_| table.version == 1) {
            let stated = provenance::portable(compiler.clone(), self.manifest, target).flags;
            compiler.flags.retain(|flag| stated.contains(flag));
        }
        Ok(Some(table))
    }

    /// Whether exactly this table is stored.
    pub(super) fn holds(&self, table: &Table) -> bool {
        let (path, json) = (self.path(&table.target), table.to_json());
        path.metadata().is_ok_and(|metadata| metadata.len() == json.len() as u64)
            && std::fs::read(&path).is_ok_and(|stored| stored == json.as_bytes())
    }

    /// The tables of the manifest's targets, in its order: those in `fresh`, and else the stored
    /// ones.
    pub fn complete(&self, mut fresh: Vec<Table>) -> Result<Vec<Table>> {
        let table = |target: &String| match fresh.iter().position(|table| table.target == *target) {
            Some(at) => Some(Ok(fresh.swap_remove(at))),
            None => self.read(target).transpose(),
        };
        self.targets.iter().filter_map(table).collect()
    }

    /// The text of a target's table, or an error if another file or a table in a newer format is in
    /// its place.
    pub fn may_replace_table(&self, target: &str) -> Result<Option<String>> {
        let path = self.path(target);
        // A table with a merge conflict no longer parses, and replacing it is the cure.
        let text = Store::may_replace(&path, is_table)?;
        text.map(|json| format::refuse_newer(&json, &path.display().to_string()).map(|()| json))
            .transpose()
    }

    /// What `path` holds, or an error if `is_ours` does not know that for something that we wrote.
    pub fn may_replace(path: &Path, is_ours: impl Fn(&str) -> bool) -> Result<Option<String>> {
        let is_other_kind = path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file());
        let text = if is_other_kind { None } else { read_if_present(path)? };
        if is_other_kind || text.as_deref().is_some_and(|text| !is_ours(text)) {
            return Err(Error::Input(format!(
                "{} was not written by layoutprobe, and stays as it is: move it, or set \
                 `directory` in the manifest",
                path.display()
            )));
        }
        Ok(text)
    }

    /// Tables in the folder that belong to none of the manifest's targets.
    pub fn strays(&self) -> Vec<PathBuf> {
        let entries =
            self.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let mut strays: Vec<PathBuf> = entries
            .filter(|path| {
                path.is_file() && path.extension().is_some_and(|extension| extension == "json")
            })
            .filter(|path| !self.targets.iter().any(|target| self.path(target) == *path))
            .filter(|path| read_text(path, limits::OUTPUT_BYTES).is_ok_and(|text| is_table(&text)))
            .collect();
        strays.sort();
        strays
    }
}

fn is_table(text: &str) -> bool {
    text.split_once(&format!("\"{}\"", format::MARKER))
        .is_some_and(|(before, _)| before.trim_end_matches([' ', ':']).ends_with("\"format\""))
}

fn read_if_present(path: &Path) -> Result<Option<String>> {
    match read_text(path, limits::OUTPUT_BYTES) {
        Err(Error::Io { cause, .. }) if cause.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

fn file_name(target: &str) -> String {
    let safe = target.replace(|c: char| !c.is_alphanumeric() && !"-_.+@".contains(c), "_");
    format!("{}.json", safe.trim_start_matches('.'))
}
