//! What the files that compilers read hold. Each is read once, however many units include it.

use std::path::Path;
use std::sync::Arc;

use super::{mentions, traps};
use crate::context::Memo;
use crate::os;
use crate::probe::identifiers;

#[derive(Default)]
pub(super) struct Disk {
    facts: Memo<Option<Arc<Facts>>>,
    hashes: Memo<Option<[u8; 32]>>,
    stamps: Memo<Option<Arc<str>>>,
}

pub(super) struct Facts {
    pub hash: [u8; 32],
    /// The headers that it names, and whether in quotes. None if its meaning depends on more.
    pub mentions: Option<Vec<(String, bool)>>,
    /// Why a compiler would misread it.
    pub trap: Option<String>,
    /// Whether it has a `#pragma pack`.
    pub sets_packing: bool,
    /// If it packs anything, the names that its conditions test.
    pub packing_conditions: Vec<String>,
}

impl Disk {
    pub fn facts(&self, path: &Path) -> Option<Arc<Facts>> {
        self.facts.get(path, || Some(Arc::new(Facts::of(path, &std::fs::read(path).ok()?))))
    }

    pub fn hash(&self, path: &Path) -> Option<[u8; 32]> {
        self.hashes.get(path, || Some(blake3::hash(&std::fs::read(path).ok()?).into()))
    }

    /// Tells one state of a file from another, without reading it. None if there is no such file.
    pub fn stamp(&self, path: &Path) -> Option<Arc<str>> {
        self.stamps.get(path, || {
            let file = path.metadata().ok()?;
            let state =
                (file.len(), file.modified().ok(), os::changed_at(&file), os::file_number(&file));
            Some(if file.is_dir() { "folder".into() } else { format!("{state:?}").into() })
        })
    }
}

impl Facts {
    fn of(path: &Path, bytes: &[u8]) -> Facts {
        let has = |word: &str| memchr::memmem::find(bytes, word.as_bytes()).is_some();
        let is_own = !path.starts_with("/usr/include");
        let sets_packing = is_own && (has("pack(") || has("pack (")) && has("ragma");
        let text = String::from_utf8_lossy(if sets_packing || (is_own && has("packed")) {
            bytes
        } else {
            b""
        });
        let directives = text
            .lines()
            .filter_map(|line| line.trim_start().strip_prefix('#'))
            .map(str::trim_start);
        let conditions =
            directives.filter(|rest| rest.starts_with("if") || rest.starts_with("elif"));
        let owned = |found: Vec<(&str, bool)>| {
            found.into_iter().map(|(name, is_quoted)| (name.to_owned(), is_quoted)).collect()
        };
        Facts {
            hash: blake3::hash(bytes).into(),
            mentions: mentions::mentions(bytes).map(owned),
            trap: traps::check(&path.display().to_string(), bytes, "save it as UTF-8")
                .err()
                .map(|error| error.to_string()),
            sets_packing,
            packing_conditions: conditions.flat_map(identifiers).map(str::to_owned).collect(),
        }
    }
}
