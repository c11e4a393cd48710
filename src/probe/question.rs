//! What a probe asks, as data. `probes/` has the C for each question.

use askama::Template;
use rustc_hash::FxHashSet;

use super::blame::Owner;
use crate::decls::{Spelling, TypeId};
use crate::toolchain::Abilities;

/// How one probe has to ask.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Style {
    pub is_cxx: bool,
    /// Whether this is C++11 or later.
    pub is_modern: bool,
    pub is_msvc: bool,
    pub abilities: Abilities,
    /// Whether it will run, so that bit-fields can be found by reading them.
    pub runs: bool,
    /// Whether the optimiser is to answer through constructors.
    pub folds: bool,
    /// Whether access control keeps no member from it.
    pub sees_all: bool,
    pub asks_heap: bool,
    pub pointer_size: u64,
}

/// A group of questions about one type, which stand or fall together when the compiler refuses one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Topic {
    Name,
    Members,
    BitFields,
    BitFieldTypes,
    Bases,
    VirtualBases,
    Vtable,
}

/// A type, by way of the subject of this number.
#[derive(Debug, Clone, Template)]
#[template(path = "type_of.c", escape = "none")]
pub(super) enum TypeOf {
    Subject(usize),
    /// A member, or with no name the subject itself, and then an element of so many dimensions.
    Inside(usize, Option<String>, usize),
    /// The room that a reference takes.
    Reference(usize, String),
    /// A member's declared type, in C++.
    Declared(usize, String),
    Named(String),
}

/// Declares `layoutprobe_type_N`.
#[derive(Debug, Template)]
#[template(path = "typedef.c", escape = "none")]
pub(crate) struct Typedef {
    pub(super) number: usize,
    pub(super) of: TypeOf,
    /// For a type in an anonymous namespace, the namespaces in which `of` is to be read.
    pub(super) namespaces: Vec<Option<String>>,
}

impl Typedef {
    pub fn new(number: usize, spelling: &Spelling) -> Typedef {
        let (namespaces, text) =
            spelling.reopened.clone().unwrap_or_else(|| (Vec::new(), spelling.text.clone()));
        Typedef { number, of: TypeOf::Named(text), namespaces }
    }
}

/// One word of the table.
#[derive(Debug)]
pub(super) enum Word {
    Number(u64),
    PointerSize,
    IsCharSigned,
    Size(TypeOf),
    Alignof(TypeOf),
    /// The alignment at which the type is placed, where `_Alignof` stops at this ceiling.
    Placement(TypeOf, u64),
    Offset(usize, String),
    /// The distance from a derived subject to its base, by these casts, and whether it is virtual.
    Base(usize, Vec<usize>, bool),
}

/// How a bit-field is found.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Method {
    Read,
    Image,
    /// By the optimiser, among so many bytes.
    Fold(u64),
}

#[derive(Debug)]
pub(super) struct BitField {
    pub owner: Owner,
    pub number: usize,
    pub subject: usize,
    pub name: String,
    /// The first byte of the window in which to look.
    pub first: u64,
    pub method: Method,
}

/// One of the places where the optimiser looks for a vbptr.
#[derive(Debug)]
pub(super) struct Vbptr {
    pub owner: Owner,
    pub value: usize,
    pub subject: usize,
    pub base: usize,
    pub first: u64,
    pub phase: u64,
}

/// A class derived from a subject, which makes the compiler emit vtables.
#[derive(Debug)]
pub(super) struct Helper {
    pub owner: Owner,
    pub subject: usize,
    pub is_internal: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Questions {
    /// What the number of each [`Owner`] stands for.
    pub owners: Vec<(TypeId, Topic)>,
    /// The user's names that they use.
    pub(super) names: FxHashSet<String>,
    pub(super) typedefs: Vec<(Owner, Typedef)>,
    /// The size and alignment of each subject.
    pub(super) subjects: Vec<(Owner, Word)>,
    pub(super) values: Vec<(Owner, Word)>,
    pub(super) bit_fields: Vec<BitField>,
    pub(super) vbptrs: Vec<Vbptr>,
    pub(super) helpers: Vec<Helper>,
}

impl Questions {
    pub fn mention(&self, name: &str) -> bool {
        self.names.contains(name)
    }
}
