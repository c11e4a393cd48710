//! The bytes of a file that may be large.

use std::fs::File;
use std::io::Read;
use std::ops::Deref;
use std::path::Path;

use memmap2::Mmap;

use crate::error::{Error, Result};
use crate::limits;

pub(crate) enum Bytes {
    Mapped(Mmap),
    Held(Vec<u8>),
}

impl Bytes {
    /// Maps a file, or reads one that cannot be mapped, such as those under `/sys`.
    pub fn open(path: &Path) -> Result<Bytes> {
        // A binary names other files, and opening a pipe would wait for ever.
        if path.exists() && !path.is_file() {
            return Err(Error::Input(format!("{} is no regular file", path.display())));
        }
        let file = File::open(path).map_err(Error::io("read", path.display()))?;
        // SAFETY: The map is only read, through parsers that check every bound. Like any program
        // that maps its input, we rely on nobody rewriting the file meanwhile.
        if let Some(map) = unsafe { Mmap::map(&file) }.ok().filter(|map| !map.is_empty()) {
            return Ok(Bytes::Mapped(map));
        }
        let mut bytes = Vec::new();
        let mut start = file.take(limits::OUTPUT_BYTES);
        start.read_to_end(&mut bytes).map_err(Error::io("read", path.display()))?;
        Ok(Bytes::Held(bytes))
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Bytes::Mapped(map) => map,
            Bytes::Held(bytes) => bytes,
        }
    }
}
