//! Sections, symbols and relocations of ELF, COFF, Mach-O and wasm object files.

mod bytes;
mod data;
mod debug;
mod mapped;
mod pdb;
mod seal;
mod symbols;

pub(crate) use bytes::{number, parse, read};
pub(crate) use data::{Data, Datum, Place};
pub(crate) use debug::{DebugSections, Reader, has_dwarf};
pub(crate) use mapped::Bytes;
pub(crate) use pdb::{PDB_MAGIC, Pdb};
pub(crate) use seal::{Sealing, has_resolvers, is_inert, seal, seal_library};
pub(crate) use symbols::{Symbols, Word};
