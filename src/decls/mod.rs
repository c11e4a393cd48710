//! Turns the debug info of a compiled source into declarations: which types exist, their members
//! and their names.

mod catalogue;
mod circles;
mod contents;
mod digest;
mod hierarchy;
mod names;
pub(crate) mod read;
mod tidy;
mod tokens;
mod types;

pub(crate) use catalogue::{Catalogue, Listing};
pub(crate) use contents::{Embedding, Filling};
pub(crate) use digest::Digests;
pub(crate) use hierarchy::{Ancestry, Hierarchy};
pub(crate) use names::Spelling;
pub(crate) use read::dwarf::read;
pub(crate) use tidy::tidy;
pub(crate) use tokens::{Token, literal_length, tokens};
pub(crate) use types::{Declarations, Field, Record, Shape, Type, TypeId, VirtualFunction};
