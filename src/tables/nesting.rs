//! Members that are themselves records. A table holds the inside of each once: under the record's
//! own name if the table lists it, and else in the member.

use crate::model::{Layout, Listed, Member};

/// Drops the members or enumerators inside each field whose type is in `types`.
pub fn close_listed_members(types: &mut [Layout]) {
    fn decide(member: &Member, listed: &Listed<'_>, closes: &mut Vec<bool>) {
        // Sources that are compiled apart may mean different types by one name.
        let is_closed = listed.type_of(member).is_some_and(|layout| {
            member.enumerators == layout.enumerators
                && are_same(&member.members, &layout.members, member.offset)
        });
        closes.push(is_closed);
        if !is_closed {
            member.members.iter().for_each(|inner| decide(inner, listed, closes));
        }
    }
    // Every member is held against a whole type, so none is closed until all are decided.
    let (listed, mut closes) = (Listed::new(types), Vec::new());
    for layout in types.iter() {
        let members = layout.members.iter().chain(layout.value.as_deref());
        members.for_each(|member| decide(member, &listed, &mut closes));
    }
    let mut closes = closes.into_iter();
    for layout in types {
        layout.visit(&mut |member| {
            if closes.next() == Some(true) {
                (member.members, member.enumerators) = (Vec::new(), None);
            }
        });
    }
}

/// A layout with what [`close_listed_members`] dropped.
pub fn opened(layout: &Layout, listed: &Listed<'_>) -> Layout {
    let mut layout = listed.opened(layout);
    layout.hide_library_members();
    layout
}

/// Whether `inside` is `own`, moved by `distance` bytes.
fn are_same(inside: &[Member], own: &[Member], distance: u64) -> bool {
    fn facts(it: &Member) -> impl PartialEq {
        let names = (&it.name, &it.type_name, &it.resolved_type, &it.slots, &it.enumerators);
        let sizes = (it.size, it.bit_size, it.declared_bit_size, it.type_size, &it.dimensions);
        (it.kind, names, sizes, &it.mask, it.byte_order, it.precision)
    }
    inside.len() == own.len()
        && inside.iter().zip(own).all(|(inner, own)| {
            facts(inner) == facts(own)
                && inner.offset == own.offset.saturating_add(distance)
                && are_same(&inner.members, &own.members, distance)
        })
}
