//! What a probe asks, and what the debug info expects. With the probe's table it is all that a
//! report needs.

use serde::{Deserialize, Serialize};

use super::vtables::Vtable;
use crate::model::{Layout, Member, TypeKind};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Plan {
    /// Ties a table to this plan.
    pub id: u64,
    /// The types to report. Root `n` is subject `n`.
    pub roots: Vec<Root>,
    /// The roots, then the types that they need: bases and expanded members.
    pub subjects: Vec<Subject>,
    /// For each bit-field, the first byte of the window in which the probe looks for it.
    pub windows: Vec<u64>,
    /// The number of other answers.
    pub values: usize,
    pub is_msvc: bool,
    pub is_cxx: bool,
    /// Whether the source was compiled in a way that can change a layout, so that any disagreement
    /// is suspect.
    pub is_bent: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Root {
    /// Its name and place in the source.
    pub heading: Layout,
    pub expands: bool,
    /// What the compiler said against asking about it.
    pub refusal: Option<String>,
}

/// A type whose own members the probe asks about.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Subject {
    pub name: String,
    pub kind: TypeKind,
    pub debug_size: Option<u64>,
    /// Whether the probe names it. If not, all that is known of it is from the debug info.
    pub is_named: bool,
    /// Why it cannot be reported.
    pub problem: Option<String>,
    pub fields: Vec<FieldPlan>,
    pub bases: Vec<BasePlan>,
    /// Direct and indirect ones.
    pub virtual_bases: Vec<BasePlan>,
    pub dynamic: Option<Box<Dynamic>>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct FieldPlan {
    /// The member as the debug info has it, within its subject.
    pub expected: Member,
    /// Whether the debug info gave a size.
    pub has_size: bool,
    pub offset: Option<usize>,
    /// The first of two answers: the size and alignment of its type.
    pub type_facts: Option<usize>,
    pub window: Option<usize>,
    /// For a bit-field, the size of its subject.
    pub room: u64,
    /// The subject that shows its inside, and whether that is shown unasked.
    pub inside: Option<(usize, bool)>,
    /// The fields of an anonymous struct or union.
    pub fields: Vec<FieldPlan>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct BasePlan {
    pub subject: usize,
    pub offset: Option<usize>,
    /// From the debug info, or for a virtual base from the compiler's dump.
    pub debug_offset: Option<u64>,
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
    pub vtable_problem: Option<String>,
}

/// A table does not name a pure function, but the debug info says which one has its slot.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct VirtualFunction {
    pub slot: u64,
    pub name: String,
    pub symbol: Option<String>,
}
