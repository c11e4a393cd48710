//! The cache's files: private to the user, whole or not there, and bounded in size.

use std::fs::{self, DirEntry, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use crate::error::{Error, Result};
use crate::files::Staged;
use crate::{limits, os};

const RESULTS: &str = "layoutprobe-results";

/// The name of our wine prefix in the cache folder.
pub(crate) const WINE_PREFIX: &str = "layoutprobe-wine";

pub(crate) struct Store {
    pub folder: PathBuf,
    has_grown: AtomicBool,
}

/// One call may write thousands of entries, so the cache is trimmed when it ends.
impl Drop for Store {
    fn drop(&mut self) {
        if *self.has_grown.get_mut() {
            let _ = trim(&self.folder.join(RESULTS), limits::CACHE_BYTES, limits::CACHE_ENTRIES);
        }
    }
}

impl Store {
    pub(super) fn in_folder(folder: PathBuf) -> Store {
        Store { folder, has_grown: AtomicBool::new(false) }
    }

    /// What was stored under `key`, if the file is ours and its checksum holds.
    pub fn read(&self, key: &blake3::Hash) -> Option<Vec<u8>> {
        let file = File::open(self.folder.join(RESULTS).join(key.to_string())).ok()?;
        let length = file.metadata().ok().filter(os::is_private)?.len().min(limits::CACHE_BYTES);
        let mut bytes = Vec::with_capacity(length as usize);
        (&file).take(length).read_to_end(&mut bytes).ok()?;
        let checksum = bytes.split_off(bytes.len().checked_sub(blake3::OUT_LEN)?);
        // The time of last use decides what goes first.
        let _ = file.set_modified(SystemTime::now());
        (blake3::keyed_hash(key.as_bytes(), &bytes) == *checksum).then_some(bytes)
    }

    pub fn write(&self, key: &blake3::Hash, mut bytes: Vec<u8>) -> io::Result<()> {
        let folder = self.folder.join(RESULTS);
        os::create_private_folder(&folder)?;
        bytes.extend(*blake3::keyed_hash(key.as_bytes(), &bytes).as_bytes());
        let staged = Staged::new(&folder.join(key.to_string()), &bytes)?;
        os::make_private(staged.file())?;
        self.has_grown.store(true, Ordering::Relaxed);
        staged.commit()
    }
}

/// Removes the entries that were used longest ago, and in time whatever a killed run left.
fn trim(folder: &Path, most_bytes: u64, most_entries: usize) -> io::Result<()> {
    let describe = |entry: DirEntry| {
        entry
            .metadata()
            .ok()
            .and_then(|metadata| Some((metadata.modified().ok()?, metadata.len(), entry.path())))
    };
    let mut entries: Vec<(SystemTime, u64, PathBuf)> =
        fs::read_dir(folder)?.flatten().filter_map(describe).collect();
    entries.sort();
    let mut total: u64 = 0;
    for (newer, (_, length, path)) in entries.iter().rev().enumerate() {
        total += length;
        if total > most_bytes || newer >= most_entries {
            // Another run may have removed it first.
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

/// Removes the cached results and the wine prefix, and nothing else in the cache folder. Gives that
/// folder.
pub fn clear() -> Result<PathBuf> {
    let cache = os::cache_folder()
        .ok_or_else(|| Error::Input("this user has no cache folder".to_owned()))?;
    for ours in
        [RESULTS, WINE_PREFIX].map(|name| cache.join(name)).iter().filter(|path| path.exists())
    {
        fs::remove_dir_all(ours).map_err(Error::io("remove", ours.display()))?;
    }
    Ok(cache)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn the_entries_used_longest_ago_go_first() {
        let folder = tempfile::tempdir().unwrap();
        for (name, age) in [("old", 30), ("new", 10), ("middle", 20)] {
            let mut file = File::create(folder.path().join(name)).unwrap();
            file.write_all(&[0; 100]).unwrap();
            file.set_modified(SystemTime::now() - std::time::Duration::from_secs(age)).unwrap();
        }
        let left = || ["new", "middle", "old"].map(|name| folder.path().join(name).exists());
        trim(folder.path(), 250, 10).unwrap();
        assert_eq!(left(), [true, true, false]);
        trim(folder.path(), 250, 1).unwrap();
        assert_eq!(left(), [true, false, false]);
    }
}
