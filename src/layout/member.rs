//! A member as the debug info has it, before any probe has answered.

use crate::decls::{Declarations, Field, Shape, TypeId};
use crate::model::{Lanes, Member, MemberKind};

pub(crate) fn expected_member(
    declarations: &Declarations,
    field: &Field,
    pointer_size: u64,
) -> Member {
    placed(of_type(declarations, field.of, pointer_size), field)
}

/// What all members of one type have in common.
pub(super) fn of_type(declarations: &Declarations, id: TypeId, pointer_size: u64) -> Member {
    let (element, dimensions) = declarations.element(id);
    let resolved = declarations.resolve(element);
    let (declared, plain) = (declarations.describe(id), declarations.describe(resolved));
    let plain = if declarations.is_atomic(element) { format!("_Atomic {plain}") } else { plain };
    let mut layers = declarations.layers(id).chain(declarations.layers(element));
    Member {
        resolved_type: (plain != declared).then_some(plain),
        type_name: Some(declared),
        class: Some(declarations.class(element)),
        count: (!dimensions.is_empty())
            .then(|| dimensions.iter().fold(1, |all, n| n.unwrap_or(0).saturating_mul(all))),
        dimensions: (!dimensions.is_empty() && !declarations.flattens_arrays)
            .then(|| dimensions.iter().map(|count| count.unwrap_or(0)).collect()),
        type_key: declarations.key(element),
        precision: declarations.precision(element),
        type_size: (dimensions.iter().any(|count| count.unwrap_or(0) == 0))
            .then(|| declarations.size(element, pointer_size))
            .flatten(),
        lanes: lanes(declarations, resolved, pointer_size).map(Box::new),
        flexible: dimensions.first() == Some(&None),
        size: declarations.size(id, pointer_size).unwrap_or(0),
        declared_align: layers.find_map(|layer| declarations[layer].declared_align),
        byte_order: if let Shape::Basic(_, order) = declarations[resolved].shape {
            order
        } else {
            None
        },
        ..Member::default()
    }
}

fn lanes(declarations: &Declarations, id: TypeId, pointer_size: u64) -> Option<Lanes> {
    let Shape::Array { of, dimensions, is_vector: true } = &declarations[id].shape else {
        return None;
    };
    let (count, size) = ((*dimensions.first()?)?, declarations.size(*of, pointer_size)?);
    // clang packs a vector of bool into bits.
    (count.checked_mul(size)? <= declarations.size(id, pointer_size)?).then(|| Lanes {
        type_name: declarations.describe(declarations.resolve(*of)),
        class: declarations.class(*of),
        count,
        size,
    })
}

pub(super) fn placed(of_type: Member, field: &Field) -> Member {
    Member {
        kind: if field.bits.is_some() { MemberKind::BitField } else { MemberKind::Field },
        name: field.name.clone(),
        offset: field.offset,
        declared_align: field.declared_align.or(of_type.declared_align),
        bit_offset: field.bits.map(|(first, _)| first),
        bit_size: field.bits.map(|(_, width)| width),
        declared_bit_size: field.bits.map(|(_, width)| width),
        ..of_type
    }
}
