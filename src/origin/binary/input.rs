//! Tells a binary from a source by its content, and holds its bytes.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::config::Source;
use crate::error::{Error, Result};
use crate::objfile::{Bytes, PDB_MAGIC};

/// Enough of a file's start to tell its format.
const HEAD: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Format {
    /// ELF, Mach-O, PE, COFF or wasm, or an archive or a universal file of them.
    Object,
    /// What `clang -flto -c` writes.
    Bitcode,
    Pdb,
    /// BTF outside an ELF file, as the kernel shows its own.
    Btf,
}

impl Format {
    fn of(head: &[u8]) -> Option<Format> {
        // Text has no NUL, and in UTF-16 never two in a row.
        let is_no_text = head.windows(3).any(|bytes| bytes == [0; 3]);
        Some(match head {
            [0x7f, b'E', b'L', b'F', ..]
            | [0, b'a', b's', b'm', ..]
            | [0xfe, 0xed, 0xfa, 0xce | 0xcf, ..]
            | [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..]
            | [0xca, 0xfe, 0xba, 0xbe | 0xbf, ..] => Format::Object,
            _ if head.starts_with(b"!<arch>\n") || head.starts_with(b"!<thin>\n") => Format::Object,
            [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => Format::Bitcode,
            _ if head.starts_with(&PDB_MAGIC[..27]) => Format::Pdb,
            [0x9f, 0xeb, 1, ..] | [0xeb, 0x9f, 1, ..] => Format::Btf,
            [b'M', b'Z', ..] if head.contains(&0) => Format::Object,
            // COFF starts with no more than the number of its machine.
            _ if is_no_text && object::FileKind::parse(head).is_ok() => Format::Object,
            _ => return None,
        })
    }
}

pub(super) struct Input {
    /// Its name in messages and reports.
    pub name: String,
    /// The file itself, which for a bundle lies inside it.
    pub path: PathBuf,
    pub format: Format,
    pub bytes: Bytes,
}

impl Input {
    pub fn open(source: &Source) -> Result<Input> {
        let (name, path) = (source.path.display().to_string(), file_of(&source.path));
        let bytes = match &source.contents {
            Some(contents) => Bytes::Held(contents.clone()),
            None => Bytes::open(&path)?,
        };
        let format = Format::of(&bytes[..bytes.len().min(HEAD)])
            .ok_or_else(|| Error::Input(format!("{name} is no binary of a known format")))?;
        Ok(Input { name, path, format, bytes })
    }
}

/// Whether `source` is an executable, a library, an object file or a file of debug info, which is
/// read and not compiled. Its content decides, and not its name.
pub fn is_binary(source: &Source) -> bool {
    let head = match &source.contents {
        Some(contents) => Some(contents[..contents.len().min(HEAD)].to_vec()),
        None => head(&file_of(&source.path)),
    };
    head.is_some_and(|head| Format::of(&head).is_some())
}

/// A pipe is left alone, since it can be read only once.
fn head(path: &Path) -> Option<Vec<u8>> {
    let mut head = Vec::with_capacity(HEAD);
    let file = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
    file.take(HEAD as u64).read_to_end(&mut head).ok().map(|_| head)
}

/// The file inside a dSYM bundle, or else `path` itself.
pub(super) fn file_of(path: &Path) -> PathBuf {
    let inside = std::fs::read_dir(path.join("Contents/Resources/DWARF")).into_iter().flatten();
    let files = inside.flatten().map(|entry| entry.path());
    let is_hidden = |file: &PathBuf| {
        file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    files.filter(|file| !is_hidden(file)).min().unwrap_or_else(|| path.to_owned())
}
