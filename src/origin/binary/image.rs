//! What every reader of binaries gives.

use rustc_hash::FxHashMap;

use super::machine::Machine;
use crate::decls::{Declarations, TypeId};
use crate::model::{Compiler, FailedUnit, Language, Note};

/// One architecture of one binary.
pub(super) struct Image {
    pub machine: Machine,
    /// Those that made it, the most used first.
    pub compilers: Vec<Compiler>,
    /// The names of its compile units, where the format has them.
    pub units: Vec<String>,
    pub parts: Vec<Part>,
    pub notes: Vec<Note>,
    /// The files that hold more of its debug info, and cannot be read.
    pub failed: Vec<FailedUnit>,
}

/// An image's declarations in one language.
#[derive(Default)]
pub(super) struct Part {
    pub language: Language,
    pub declarations: Declarations,
    /// How many of the first types belong to another file, as a kernel's do to its module.
    pub inherited: usize,
    /// The units that have each record and enum, as places in [`Image::units`].
    pub units: FxHashMap<TypeId, Vec<u32>>,
}
