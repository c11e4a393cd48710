//! Reads CodeView, the debug info of PDBs and of Microsoft's object files.

mod fields;
mod names;
mod primitive;
mod stream;
mod symbols;
mod tags;
mod types;
mod unflatten;

pub(crate) use stream::{Elsewhere, Stream};
pub(crate) use symbols::Symbols;
pub(crate) use types::{Sources, VirtualBases, read};
