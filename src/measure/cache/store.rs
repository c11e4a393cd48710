//! The cache's files: private to the user, whole or not there, and bounded in size.

use std::fs::{self, DirEntry, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::error::{Error, Result};
use crate::{limits, os};

const RESULTS: &str = "layoutprobe-results";

fn folder() -> Option<PathBuf> {
    Some(os::cache_folder()?.join(RESULTS))
}

/// An entry's text, if it is ours and its checksum holds.
pub(super) fn read(key: &blake3::Hash) -> Option<String> {
    let file = File::open(folder()?.join(key.to_string())).ok()?;
    let length = file.metadata().ok().filter(os::is_private)?.len().min(limits::CACHE_BYTES);
    let mut text = String::with_capacity(length as usize);
    (&file).take(length).read_to_string(&mut text).ok()?;
    let checksum = text.split_off(text.rfind('\n')?);
    // The time of last use decides what goes first.
    let _ = file.set_modified(SystemTime::now());
    (checksum[1..] == *blake3::keyed_hash(key.as_bytes(), text.as_bytes()).to_hex()).then_some(text)
}

/// A new entry's file, which sums up what is written to it.
pub(super) struct Summed {
    file: tempfile::NamedTempFile,
    sum: blake3::Hasher,
}

impl Write for Summed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.sum.update(bytes);
        self.file.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Stores the text that `fill` writes. Readers see the old entry or the new one, never a part.
pub(super) fn write(
    key: &blake3::Hash,
    fill: impl FnOnce(&mut BufWriter<Summed>) -> io::Result<()>,
) -> io::Result<()> {
    let folder = folder().ok_or(io::ErrorKind::NotFound)?;
    os::create_private_folder(&folder)?;
    let summed = Summed {
        file: tempfile::NamedTempFile::new_in(&folder)?,
        sum: blake3::Hasher::new_keyed(key.as_bytes()),
    };
    let mut out = BufWriter::with_capacity(256 << 10, summed);
    fill(&mut out)?;
    let Summed { mut file, sum } = out.into_inner()?;
    write!(file, "\n{}", sum.finalize())?;
    file.persist(folder.join(key.to_string()))?;
    trim(&folder, limits::CACHE_BYTES, limits::CACHE_ENTRIES)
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
    for ours in [RESULTS, crate::toolchain::WINE_PREFIX]
        .map(|name| cache.join(name))
        .iter()
        .filter(|path| path.exists())
    {
        fs::remove_dir_all(ours).map_err(Error::io("remove", ours.display()))?;
    }
    Ok(cache)
}

#[cfg(test)]
mod tests {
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
