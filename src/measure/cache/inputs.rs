//! The files that a compile read, and the places where it looked for one and found none.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::os;

#[derive(Default, Serialize, Deserialize)]
pub(in crate::measure) struct Inputs {
    /// Each file with the hash of its contents.
    files: Vec<(PathBuf, String)>,
    /// Paths that must go on not existing, and files that were only tested for and must go on
    /// existing.
    absent: Vec<PathBuf>,
    present: Vec<PathBuf>,
    pub(super) stamps: Vec<(PathBuf, String)>,
}

impl Inputs {
    /// From the files that the compiler `read`. Those in `scratch` are ours, or copies of a source
    /// from `home`.
    pub(super) fn gather(
        read: &[PathBuf],
        searched: &[PathBuf],
        home: &Path,
        scratch: &Path,
    ) -> Option<Inputs> {
        let mut inputs = Inputs::default();
        // Any name that is included, or tested for, could come to be found somewhere else.
        // The sets hold strings, which compare far faster than paths. A second spelling costs one
        // more look.
        let mut names: FxHashSet<OsString> = FxHashSet::default();
        let mut candidates: FxHashSet<OsString> = FxHashSet::default();
        // `-include` looks in the working folder first.
        let mut open_folders = FxHashSet::from_iter([Path::new("."), home]);
        for path in read {
            let text = std::fs::read(path).ok()?;
            let is_ours = path.starts_with(scratch);
            let folder: &Path = if is_ours { home } else { path.parent()? };
            for mention in mentions(&text) {
                match mention? {
                    Mention::Angled(name) => drop(names.insert(name.into())),
                    Mention::Quoted(name) => {
                        names.insert(name.into());
                        candidates.insert(folder.join(name).into());
                    }
                    Mention::Computed => drop(open_folders.insert(folder)),
                }
            }
            if !is_ours {
                inputs.files.push((path.clone(), blake3::hash(&text).to_hex().to_string()));
            }
        }
        // What no directive names came through a macro or a flag.
        for path in read {
            let spellings: Vec<&Path> =
                searched.iter().filter_map(|folder| path.strip_prefix(folder).ok()).collect();
            if !spellings.iter().any(|name| names.contains(name.as_os_str())) {
                for name in spellings {
                    candidates.extend(open_folders.iter().map(|folder| folder.join(name).into()));
                    names.insert(name.into());
                }
            }
        }
        candidates.extend(
            searched.iter().flat_map(|folder| names.iter().map(|name| folder.join(name).into())),
        );
        for path in read {
            candidates.remove(path.as_os_str());
        }
        // One missing folder stands for all that it would hold.
        let mut folders = FxHashMap::default();
        for path in candidates.iter().map(Path::new).filter(|path| !path.starts_with(scratch)) {
            let folder = path.parent()?;
            if *folders.entry(folder.as_os_str()).or_insert_with(|| folder.exists()) {
                if path.exists() { &mut inputs.present } else { &mut inputs.absent }
                    .push(path.to_owned());
            }
        }
        inputs.absent.extend(
            folders.into_iter().filter(|(_, exists)| !exists).map(|(folder, _)| folder.into()),
        );
        Some(inputs)
    }

    /// A file that changed during the job may have been read in either state.
    pub(super) fn are_older_than(&self, started: SystemTime) -> bool {
        let mut paths = self.files.iter().map(|(path, _)| path).chain(&self.present);
        paths.all(|path| {
            path.metadata()
                .ok()
                .and_then(|metadata| os::changed_at(&metadata))
                .is_some_and(|time| time < started)
        })
    }

    pub(super) fn are_unchanged(&self) -> bool {
        self.files.iter().all(|(path, hash)| {
            std::fs::read(path).is_ok_and(|text| blake3::hash(&text).to_hex().as_str() == hash)
        }) && self.absent.iter().all(|path| !path.exists())
            && self.present.iter().all(|path| path.exists())
            && self.stamps.iter().all(|(path, stamp)| super::stamp(path) == *stamp)
    }
}

enum Mention<'a> {
    Angled(&'a str),
    Quoted(&'a str),
    /// `#include MACRO`.
    Computed,
}

/// The headers that `text` includes or tests for, whether or not the preprocessor gets there. None
/// stands for a test of a name that a macro gives, which we cannot follow.
fn mentions(text: &[u8]) -> impl Iterator<Item = Option<Mention<'_>>> {
    let mention = |(at, word): (usize, &str)| -> Option<Option<Mention<'_>>> {
        let before = text[..at].trim_ascii_end();
        let is_test = text[..at].ends_with(b"__has_");
        let rest = &text[at + word.len()..];
        let rest = rest.strip_prefix(b"_next").unwrap_or(rest).trim_ascii_start();
        let rest = if is_test {
            rest.strip_prefix(b"(")?.trim_ascii_start()
        } else {
            before.ends_with(b"#").then_some(rest)?
        };
        let name = |close: u8| {
            std::str::from_utf8(&rest[1..][..memchr::memchr2(close, b'\n', &rest[1..])?]).ok()
        };
        let line_start: usize =
            memchr::memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1);
        // `#define __has_include(x) 0`, for old compilers, tests nothing.
        let is_fallback = text[line_start..at].trim_ascii_end().ends_with(b"define __has_");
        Some(match rest.first()? {
            b'<' => Some(Mention::Angled(name(b'>')?)),
            b'"' => Some(Mention::Quoted(name(b'"')?)),
            _ if is_test && !is_fallback && rest[0] != b')' => None,
            _ => Some(Mention::Computed),
        })
    };
    let words = ["include", "import"].into_iter();
    words
        .flat_map(move |word| memchr::memmem::find_iter(text, word).map(move |at| (at, word)))
        .filter_map(mention)
}
