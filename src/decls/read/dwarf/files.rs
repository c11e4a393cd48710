//! The source files that a unit's entries refer to by number.

use std::path::{Component, Path, PathBuf};

use gimli::{LineProgramHeader, UnitRef};

use crate::objfile::Reader;

/// A path in three pieces: the unit's folder, the file's folder and its name.
pub(super) type Pieces<'a> = [&'a [u8]; 3];

pub(super) struct Table<'s, 'a> {
    pub unit: UnitRef<'s, Reader<'a>>,
    pub header: Option<&'s LineProgramHeader<Reader<'a>>>,
    pub folder: &'a [u8],
}

impl<'s, 'a> Table<'s, 'a> {
    pub fn of(unit: UnitRef<'s, Reader<'a>>) -> Table<'s, 'a> {
        let header = unit.unit.line_program.as_ref().map(|program| program.header());
        Table { unit, header, folder: unit.comp_dir.map_or(&[], |folder| folder.slice()) }
    }

    pub fn len(&self) -> usize {
        self.header.map_or(0, |header| header.file_names().len() + 1)
    }

    pub fn get(&self, index: usize) -> Option<Pieces<'a>> {
        let header = self.header?;
        let file = header.file(index as u64)?;
        let text = |value| Some(self.unit.attr_string(value).ok()?.slice());
        let folder = file.directory(header).and_then(text).unwrap_or_default();
        // The first folder is the unit's own, which need not be absolute.
        let is_own = file.directory_index() == 0 && !folder.is_empty();
        let name = text(file.path_name())?;
        // `-ffile-prefix-map=ROOT=.` makes paths that count from ROOT, and not from the unit.
        let is_mapped = |path: &[u8]| path.starts_with(b"./") && !path.starts_with(b"./.");
        let is_whole =
            is_own && folder == self.folder || is_mapped(self.folder) && is_mapped(folder);
        Some([if is_whole { &[] } else { self.folder }, folder, name])
    }

    pub fn all(&self) -> Vec<PathBuf> {
        (0..self.len()).map(|index| self.get(index).map(joined).unwrap_or_default()).collect()
    }
}

pub(super) fn joined(pieces: Pieces<'_>) -> PathBuf {
    // A binary for Windows may be read elsewhere.
    let has_drive = |piece: &&[u8]| matches!(piece, [_, b':', b'/' | b'\\', ..]);
    let rest = pieces[pieces.iter().rposition(has_drive).unwrap_or(0)..].iter();
    rest.map(|piece| String::from_utf8_lossy(piece).into_owned()).collect()
}

/// Units in different folders reach one header by different paths. The files need not be on this
/// machine, so only the text is looked at.
pub(super) fn normal(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if result.file_name().is_some() => drop(result.pop()),
            part => result.push(part),
        }
    }
    result
}
