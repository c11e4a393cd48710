//! What holds for every right layout, whatever its origin.

use std::ops::Range;

use crate::model::{Abi, Layout, Member, MemberKind, Reason, TypeClass, TypeKind, without_keyword};

/// Why `layout` cannot be right, if so.
pub(crate) fn check(layout: &Layout, abi: Abi) -> Result<(), Reason> {
    // A typedef can raise the alignment alone. MSVC does not always round a size up, and an
    // Objective-C runtime rounds to a word.
    let is_tag = layout.spelling.as_deref().is_some_and(|name| without_keyword(name) != name);
    let is_rounded = is_tag && abi != Abi::Msvc && layout.kind != TypeKind::Interface;
    if let Some(align) = layout.align.filter(|align| {
        !align.is_power_of_two() || (is_rounded && !layout.size.is_multiple_of(*align))
    }) {
        return Err(Reason::UnalignedSize(layout.size, align));
    }
    let room = 0..layout.size.saturating_mul(8);
    check_members(&layout.members, &room, layout.kind == TypeKind::Union, layout.language.is_cxx())
}

fn check_members(
    members: &[Member],
    room: &Range<u64>,
    is_union: bool,
    is_cxx: bool,
) -> Result<(), Reason> {
    let mut pieces = Vec::with_capacity(members.len());
    collect(members, &mut pieces);
    for piece in &pieces {
        let bits = piece.declared_bits();
        if bits.start < room.start || bits.end > room.end {
            return Err(Reason::MemberOutside(piece.label().to_owned()));
        }
        if !piece.members.is_empty() {
            let size = match piece.count {
                Some(0) => piece.type_size.unwrap_or(u64::MAX),
                count => piece.size / count.unwrap_or(1),
            };
            let element = bits.start..bits.start.saturating_add(size.saturating_mul(8));
            check_members(&piece.members, &element, piece.class == Some(TypeClass::Union), is_cxx)?;
        }
    }
    // With `[[no_unique_address]]`, others may lie in any part of a class that holds no data.
    let may_be_shared = |piece: &Member| {
        is_cxx
            && piece.count.is_none()
            && matches!(piece.class, Some(TypeClass::Struct | TypeClass::Union))
    };
    pieces.retain(|piece| !is_union && !piece.declared_bits().is_empty() && !may_be_shared(piece));
    pieces.sort_by_key(|piece| piece.declared_bits().start);
    match pieces.windows(2).find(|pair| pair[0].declared_bits().end > pair[1].declared_bits().start)
    {
        Some(pair) => Err(Reason::MembersOverlap(pair[0].label().into(), pair[1].label().into())),
        None => Ok(()),
    }
}

/// A base may lend its holes and its tail to others, so only its members count.
fn collect<'a>(members: &'a [Member], pieces: &mut Vec<&'a Member>) {
    for member in members {
        match member.kind {
            MemberKind::Base | MemberKind::VirtualBase => collect(&member.members, pieces),
            _ => pieces.push(member),
        }
    }
}
