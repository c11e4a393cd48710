//! Reads files as people save them.

use std::io::Read;
use std::path::Path;

use crate::error::{Error, Result};

/// Reads a file, or standard input for `-`, and refuses one of more than `limit` bytes.
pub(crate) fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let too_large = || {
        Error::Limit(format!("{} is larger than the limit of {} MiB", path.display(), limit >> 20))
    };
    let reader: Box<dyn Read> = if path == Path::new("-") {
        Box::new(std::io::stdin())
    } else if path.metadata().is_ok_and(|metadata| metadata.len() > limit) {
        return Err(too_large());
    } else {
        Box::new(std::fs::File::open(path).map_err(Error::io("read", path.display()))?)
    };
    let mut bytes = Vec::new();
    reader.take(limit + 1).read_to_end(&mut bytes).map_err(Error::io("read", path.display()))?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// Reads a text file, or standard input for `-`, as UTF-8 unless a byte-order mark says otherwise.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read_bytes(path, limit)?).0.into_owned())
}
