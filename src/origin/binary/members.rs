//! The object files inside archives and universal files.

use std::path::{Path, PathBuf};

use object::FileKind;
use object::read::archive::ArchiveFile;
use object::read::macho::{FatArch, MachOFatFile32, MachOFatFile64};
use typed_arena::Arena;

use crate::error::{Error, Result};
use crate::objfile::Bytes;

/// Keeps the files that a binary leads to for as long as it is read.
pub(super) type Shelf = Arena<Bytes>;

/// One object file, executable or library.
pub(super) struct Member<'a> {
    /// `libfoo.so`, or `libfoo.a(bar.o)`.
    pub name: String,
    /// The file that holds it.
    pub path: PathBuf,
    /// Its name and its time in an archive.
    pub entry: Option<(&'a [u8], Option<u64>)>,
    pub file: object::File<'a>,
}

pub(super) fn damaged(name: &str, cause: impl std::fmt::Display) -> Error {
    Error::Input(format!("{name} is cut short or damaged: {cause}"))
}

pub(super) fn open<'a>(shelf: &'a Shelf, path: &Path) -> Result<Vec<Member<'a>>> {
    members(shelf, shelf.alloc(Bytes::open(path)?), &path.display().to_string(), path)
}

pub(super) fn members<'a>(
    shelf: &'a Shelf,
    bytes: &'a [u8],
    name: &str,
    path: &Path,
) -> Result<Vec<Member<'a>>> {
    fn slices<'a>(all: &[impl FatArch], bytes: &'a [u8]) -> object::Result<Vec<&'a [u8]>> {
        all.iter().map(|arch| arch.data(bytes)).collect()
    }
    let slices = match FileKind::parse(bytes) {
        Ok(FileKind::MachOFat32) => {
            MachOFatFile32::parse(bytes).and_then(|fat| slices(fat.arches(), bytes))
        }
        Ok(FileKind::MachOFat64) => {
            MachOFatFile64::parse(bytes).and_then(|fat| slices(fat.arches(), bytes))
        }
        _ => Ok(vec![bytes]),
    };
    let mut found = Vec::new();
    for slice in slices.map_err(|cause| damaged(name, cause))? {
        if slice.starts_with(b"!<") {
            found.extend(of_archive(shelf, slice, name, path)?);
        } else {
            let file = object::File::parse(slice).map_err(|cause| damaged(name, cause))?;
            found.push(Member { name: name.to_owned(), path: path.to_owned(), entry: None, file });
        }
    }
    Ok(found)
}

fn of_archive<'a>(
    shelf: &'a Shelf,
    bytes: &'a [u8],
    name: &str,
    path: &Path,
) -> Result<Vec<Member<'a>>> {
    let mut found = Vec::new();
    for member in ArchiveFile::parse(bytes).map_err(|cause| damaged(name, cause))?.members() {
        let member = member.map_err(|cause| damaged(name, cause))?;
        let own = String::from_utf8_lossy(member.name());
        let name = format!("{name}({own})");
        let data = match member.is_thin() {
            true => shelf.alloc(Bytes::open(&path.with_file_name("").join(&*own))?),
            false => member.data(bytes).map_err(|cause| damaged(&name, cause))?,
        };
        // Archives also hold import stubs, bitcode and rustc's metadata.
        if FileKind::parse(data)
            .is_ok_and(|kind| ![FileKind::Archive, FileKind::CoffImport].contains(&kind))
        {
            let file = object::File::parse(data).map_err(|cause| damaged(&name, cause))?;
            let entry = Some((member.name(), member.date()));
            found.push(Member { name, path: path.to_owned(), entry, file });
        }
    }
    Ok(found)
}
