//! Settles what depends on a whole object: which members overlap, how far bases reach, and the
//! order of the rows.

use crate::model::{Member, MemberKind, TypeClass};

pub(super) fn settle(members: &mut [Member], is_union: bool) {
    let mut pieces = Vec::new();
    collect(members, &mut pieces);
    if pieces.iter().any(|piece| piece.data_size.is_some()) {
        pieces.retain(|piece| piece.size > 0);
        pieces.sort_by_key(|piece| piece.offset);
        let mut reached: u64 = 0;
        for index in 0..pieces.len() {
            let end = pieces[index].offset.saturating_add(pieces[index].size);
            let is_overlapped = reached > pieces[index].offset
                || pieces.get(index + 1).is_some_and(|next| next.offset < end);
            // Only an empty member can lie within another's data, and it shortens nothing.
            let is_shortened = match pieces[index].data_size {
                Some(0) => is_overlapped,
                Some(used) => pieces[index + 1..]
                    .iter()
                    .take_while(|next| next.offset < end)
                    .any(|next| next.offset - pieces[index].offset >= used),
                None => false,
            };
            if is_union || !is_shortened {
                pieces[index].data_size = None;
            }
            reached = reached.max(end);
        }
    }
    arrange(members);
}

/// The members that must not overlap unless one has `[[no_unique_address]]`. An anonymous union
/// counts as one.
fn collect<'a>(members: &'a mut [Member], pieces: &mut Vec<&'a mut Member>) {
    for member in members {
        if member.is_transparent() && member.class != Some(TypeClass::Union) {
            collect(&mut member.members, pieces);
        } else {
            if member.is_transparent() {
                settle(&mut member.members, true);
            }
            pieces.push(member);
        }
    }
}

fn arrange(members: &mut [Member]) {
    for member in members.iter_mut().filter(|member| member.is_transparent()) {
        arrange(&mut member.members);
        if member.kind.is_base() {
            let used = member.members.iter().map(Member::bits).filter(|bits| !bits.is_empty());
            member.size = used
                .map(|bits| bits.end.div_ceil(8))
                .max()
                .unwrap_or(0)
                .saturating_sub(member.offset);
        }
    }
    // A virtual base at the offset of another member holds the vptr that they share.
    members.sort_by_key(|member| (member.bits().start, member.kind != MemberKind::VirtualBase));
}
