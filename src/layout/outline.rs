//! The types to report, as the debug info has them. Where a probe can say better, it leaves the
//! number of its answer beside the debug info's figure.
//!
//! A portable probe prints its outline, so the names here are a stored format.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::decls::{Spelling, TypeId};
use crate::model::{Layout, Member, Reason, Slot, TypeKind};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Outline {
    /// The types to report. Root `n` is subject `n`.
    pub roots: Vec<Root>,
    /// The roots, then the types that they need: bases and opened members.
    pub subjects: Vec<Subject>,
    pub is_msvc: bool,
    pub is_cxx: bool,
    /// Whether the answers come from a source that was compiled in a way that can change a layout,
    /// so that each has to agree with the debug info.
    #[serde(alias = "is_bent")]
    pub is_altered: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Root {
    /// Its name and place in the source.
    pub heading: Layout,
    pub expands: bool,
    /// What the compiler said against asking about it.
    pub refusal: Option<String>,
    /// The answer for `_Alignof`, where that may be less than the alignment.
    pub alignof: Option<usize>,
}

/// How code reaches a subject's type.
#[derive(Debug, Default)]
pub(crate) enum Reach {
    #[default]
    Nowhere,
    Name(Spelling),
    /// A subject's member of this name, or with none the subject itself, and then an element of so
    /// many dimensions.
    Inside(usize, Option<String>, usize),
}

/// A type whose own members are listed.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Subject {
    #[serde(skip)]
    pub id: TypeId,
    #[serde(skip)]
    pub reach: Reach,
    pub name: String,
    pub kind: TypeKind,
    pub debug_size: Option<u64>,
    /// The alignments that the debug info leaves room for, where answers are held against it.
    pub possible_align: Option<RangeInclusive<u64>>,
    /// Why it cannot be reported.
    pub problem: Option<Reason>,
    /// For a type that is no record, the type itself as one field with no name.
    pub fields: Vec<Field>,
    pub bases: Vec<Base>,
    /// Direct and indirect ones.
    pub virtual_bases: Vec<Base>,
    pub dynamic: Option<Box<Dynamic>>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Field {
    #[serde(skip)]
    pub of: TypeId,
    /// The member as the debug info has it, within its subject.
    pub expected: Member,
    /// Whether the debug info gave a size.
    pub has_size: bool,
    pub possible_align: Option<RangeInclusive<u64>>,
    pub offset: Option<usize>,
    /// The first of two answers: the size and alignment of its type, or of an element if it has
    /// none.
    pub type_facts: Option<usize>,
    pub window: Option<usize>,
    /// The subject that shows its inside, and whether that is shown unasked.
    pub inside: Option<(usize, bool)>,
    /// The fields of an anonymous struct or union.
    pub fields: Vec<Field>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Base {
    pub subject: usize,
    pub offset: Option<usize>,
    /// From the debug info, or for a virtual base from the compiler's dump.
    pub debug_offset: Option<u64>,
    /// The subjects to cast through, from the derived class's side, so that no cast is ambiguous.
    #[serde(skip)]
    pub casts: Option<Vec<usize>>,
}

/// What a class with virtual functions or virtual bases adds.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Dynamic {
    pub has_own_vptr: bool,
    pub has_virtual_functions: bool,
    pub has_virtual_destructor: bool,
    /// On the MSVC ABI, for a class that has a vbptr of its own: the answers of which one is its
    /// offset.
    pub vbptr: Option<Vec<usize>>,
    pub dumped_vbptr: Option<u64>,
    pub functions: Vec<VirtualFunction>,
    /// The tables of its helper class, or why there are none.
    pub vtables: Vec<Vtable>,
    pub vtable_problem: Option<Reason>,
}

/// A table does not name a pure function, but the debug info says which one has its slot.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct VirtualFunction {
    pub slot: u64,
    pub name: String,
    pub symbol: Option<String>,
}

/// The table behind one vptr.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Vtable {
    /// Where the vptr lies in the helper class.
    pub offset: u64,
    /// On the Itanium ABI, zeros that belong to the next table may follow the last slot.
    pub entries: Vec<Callee>,
    /// Whether a vtordisp precedes the virtual base that holds the vptr.
    pub has_vtordisp: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Callee {
    Function(Slot),
    Pure,
    Deleted,
    Null,
}
