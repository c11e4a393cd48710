//! The files that a compile read, and the places where it looked for one and found none.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::config::{Event, Observer};
use crate::origin::source::dependencies::Files;
use crate::origin::source::disk::Disk;
use crate::os;

#[derive(Default, Serialize, Deserialize)]
pub(in crate::origin::source) struct Inputs {
    /// Each file with the hash of its contents.
    files: Vec<(PathBuf, [u8; 32])>,
    /// Paths that must go on not existing.
    absent: Vec<PathBuf>,
    /// Files that were not read under these names. One may have been tested for, or be a link to
    /// one that was read.
    stamps: Vec<(PathBuf, Option<String>)>,
}

impl Inputs {
    /// From the files that the compiler `read`. Those in `scratch` are ours, or copies of a source
    /// from `home`.
    pub(super) fn gather(
        read: &Files,
        searched: &[PathBuf],
        home: &Path,
        scratch: &Path,
        disk: &Disk,
    ) -> Option<Inputs> {
        let mut inputs = Inputs::default();
        // Any name that is included, or tested for, could come to be found somewhere else. The sets
        // hold strings, which compare far faster than paths. A second spelling costs one more look.
        let (mut names, mut candidates) =
            (FxHashSet::<OsString>::default(), FxHashSet::<OsString>::default());
        // `-include` looks in the working folder first.
        let mut folders = FxHashSet::from_iter([Path::new("."), home]);
        for (path, facts) in read {
            let (facts, is_ours) = (facts.as_ref()?, path.starts_with(scratch));
            let folder = if is_ours { home } else { path.parent()? };
            for (name, is_quoted) in facts.mentions.as_ref()? {
                names.insert(name.into());
                candidates.extend(is_quoted.then(|| folder.join(name).into()));
            }
            folders.insert(folder);
            inputs.files.extend((!is_ours).then(|| (path.clone(), facts.hash)));
        }
        // What no directive names came through a macro, from any of the files.
        for (path, _) in read.iter().filter(|(path, _)| !path.starts_with(scratch)) {
            let found: Vec<&Path> =
                searched.iter().filter_map(|folder| path.strip_prefix(folder).ok()).collect();
            if !candidates.contains(path.as_os_str())
                && !found.iter().any(|name| names.contains(name.as_os_str()))
            {
                for name in found.into_iter().chain(path.file_name().map(Path::new)) {
                    candidates.extend(folders.iter().map(|folder| folder.join(name).into()));
                    names.insert(name.into());
                }
            }
        }
        candidates.extend(
            searched.iter().flat_map(|folder| names.iter().map(|name| folder.join(name).into())),
        );
        for (path, _) in read {
            candidates.remove(path.as_os_str());
        }
        // One missing folder stands for all that it would hold.
        let mut exists = FxHashMap::<&OsStr, bool>::default();
        for path in candidates.iter().map(Path::new).filter(|path| !path.starts_with(scratch)) {
            let folder = path.parent()?;
            if *exists.entry(folder.as_os_str()).or_insert_with(|| disk.stamp(folder).is_some()) {
                match disk.stamp(path) {
                    None => inputs.absent.push(path.to_owned()),
                    Some(stamp) => inputs.stamps.push((path.to_owned(), Some(stamp.to_string()))),
                }
            }
        }
        inputs.absent.extend(
            exists.into_iter().filter(|(_, exists)| !exists).map(|(folder, _)| folder.into()),
        );
        (!read.is_empty()).then_some(inputs)
    }

    pub(super) fn watch(&mut self, files: &[PathBuf], disk: &Disk) {
        self.stamps.extend(
            files
                .iter()
                .map(|path| (path.clone(), disk.stamp(path).map(|stamp| stamp.to_string()))),
        );
    }

    /// A file that changed during the job may have been read in either state.
    pub(super) fn are_older_than(&self, started: SystemTime) -> bool {
        let stamped = self.stamps.iter().map(|(path, _)| path).filter(|path| path.is_file());
        let changed_at = |path: &PathBuf| os::changed_at(&path.metadata().ok()?);
        self.files
            .iter()
            .map(|(path, _)| path)
            .chain(stamped)
            .all(|path| changed_at(path).is_some_and(|time| time < started))
    }

    pub(super) fn are_unchanged(&self, observer: &Observer, disk: &Disk) -> bool {
        let is_unchanged = |(path, hash): &(PathBuf, [u8; 32])| {
            observer.tell(Event::Read(path));
            disk.hash(path) == Some(*hash)
        };
        self.files.iter().all(is_unchanged)
            && self.absent.iter().all(|path| disk.stamp(path).is_none())
            && self.stamps.iter().all(|(path, old)| disk.stamp(path).as_deref() == old.as_deref())
    }
}
