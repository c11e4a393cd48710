//! Members that are themselves records. A table holds the inside of each once: under the record's
//! own name if the table lists it, and else in the member.

use crate::model::{Layout, Listed, Member};

/// Drops the inside of each field whose type is in `types`, or in the C++ standard library.
pub fn close_listed_members(types: &mut [Layout]) {
    fn decide(members: &[Member], listed: &Listed<'_>, closes: &mut Vec<bool>) {
        for member in members {
            let is_closed = member.type_key.as_ref().is_some_and(|key| key.starts_with("std::"))
                || listed.type_of(member).is_some_and(|layout| is_inside_of(member, layout));
            closes.push(is_closed);
            if !is_closed {
                decide(&member.members, listed, closes);
            }
        }
    }
    // Every member is held against a whole type, so none is closed until all are decided.
    let (listed, mut closes) = (Listed::new(types), Vec::new());
    types.iter().for_each(|layout| decide(&layout.members, &listed, &mut closes));
    let mut closes = closes.into_iter();
    for layout in types {
        layout.visit(&mut |member| {
            if closes.next() == Some(true) {
                member.members = Vec::new();
            }
        });
    }
}

/// Sources that are compiled apart may mean different types by one name.
fn is_inside_of(member: &Member, layout: &Layout) -> bool {
    member.members.len() == layout.members.len()
        && member.members.iter().zip(&layout.members).all(|(inner, own)| {
            (&inner.name, &inner.type_name, inner.size, inner.bit_size)
                == (&own.name, &own.type_name, own.size, own.bit_size)
                && inner.offset == own.offset.saturating_add(member.offset)
        })
}
