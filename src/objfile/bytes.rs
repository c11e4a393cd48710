//! Opens object files, and reads and writes the numbers in them.

use std::path::Path;

use crate::error::{Error, Result};

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(Error::io("read the compiler's output", path.display()))
}

pub(crate) fn parse(bytes: &[u8]) -> Result<object::File<'_>> {
    object::File::parse(bytes).map_err(unreadable)
}

pub(super) fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::Probe(format!("cannot read the compiler's object file: {cause}"))
}

/// An unsigned number of up to 8 bytes.
pub(crate) fn number(bytes: &[u8], is_little_endian: bool) -> u64 {
    let add = |sum: u64, byte: &u8| sum << 8 | u64::from(*byte);
    if is_little_endian { bytes.iter().rev().fold(0, add) } else { bytes.iter().fold(0, add) }
}

/// Stores the low bytes of `value` in `place`, which has up to 8.
pub(super) fn store(place: &mut [u8], value: u64, is_little_endian: bool) {
    place.copy_from_slice(&value.to_le_bytes()[..place.len()]);
    if !is_little_endian {
        place.reverse();
    }
}
