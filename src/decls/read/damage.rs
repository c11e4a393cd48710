//! What is wrong with a file of BTF or CodeView, and the check that its types can be walked.

use crate::decls::types::{Declarations, Shape, TypeId};
use crate::limits;

/// Why a file cannot be read, in words that follow "it is damaged:".
#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Damage(pub &'static str);

impl From<ms_codeview::parser::ParserError> for Damage {
    fn from(_: ms_codeview::parser::ParserError) -> Damage {
        Damage("a record is cut short, or is of an unknown kind")
    }
}

/// No real type is spelled with more parts, and no real offset or size is larger.
const MOST_PARTS: u32 = 20_000;
pub(super) const MOST_BYTES: u64 = 1 << 56;

/// Refuses types that are made of themselves, or that would take for ever to spell.
pub(super) fn check(declarations: &Declarations) -> Result<(), Damage> {
    let mut known = vec![0; declarations.types.len()];
    declarations.ids().try_for_each(|id| parts(declarations, id, 0, &mut known).map(drop))
}

fn parts(all: &Declarations, id: TypeId, depth: usize, known: &mut [u32]) -> Result<u32, Damage> {
    match known.get(id.0 as usize) {
        None => return Err(Damage("a type refers to one that is not there")),
        Some(0) if depth > limits::NESTING => return Err(Damage("a type is made of itself")),
        Some(0) => {}
        Some(count) => return Ok(*count),
    }
    let (first, rest): (Option<TypeId>, &[TypeId]) = match &all[id].shape {
        Shape::Pointer(_, of)
        | Shape::Qualified(_, of)
        | Shape::Typedef(of)
        | Shape::Defined(of)
        | Shape::Array { of, .. } => (Some(*of), &[]),
        Shape::MemberPointer { class, to } => (Some(*class), std::slice::from_ref(to)),
        Shape::Function { returns, parameters, .. } => (Some(*returns), parameters),
        _ => (None, &[]),
    };
    let mut count = 1;
    for inner in first.iter().chain(rest) {
        count += parts(all, *inner, depth + 1, known)?;
        if count > MOST_PARTS {
            return Err(Damage("a type has too many parts"));
        }
    }
    // A typedef is spelled by its name.
    known[id.0 as usize] = if matches!(all[id].shape, Shape::Typedef(_)) { 1 } else { count };
    Ok(known[id.0 as usize])
}
