//! Members that are themselves records. A table holds the inside of each once: under the record's
//! own name if the table lists it, and else in the member.

use super::table::named;
use crate::model::{Layout, Member, TypeClass, without_keyword};

/// Drops the inside of each field whose type is in `types`, which are sorted, or in the C++
/// standard library.
pub fn close_listed_members(types: &mut [Layout]) {
    for at in 0..types.len() {
        // A type never holds itself, so it is not missed while its members are out.
        let mut members = std::mem::take(&mut types[at].members);
        close(&mut members, types);
        types[at].members = members;
    }
}

fn close(members: &mut [Member], types: &[Layout]) {
    for member in members.iter_mut().filter(|member| !member.members.is_empty()) {
        let is_library = record_name(member).is_some_and(|name| name.starts_with("std::"));
        let is_listed =
            listed_type(member, types).is_some_and(|layout| is_inside_of(member, layout));
        if !member.is_transparent() && (is_library || is_listed) {
            member.members = Vec::new();
        }
        close(&mut member.members, types);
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

fn record_name(member: &Member) -> Option<&str> {
    matches!(member.class, Some(TypeClass::Struct | TypeClass::Union))
        .then(|| member.resolved_type.as_deref().or(member.type_name.as_deref()))?
}

/// The layout in `types` of the record that a field holds, or holds an array of.
pub fn listed_type<'a>(member: &Member, types: &'a [Layout]) -> Option<&'a Layout> {
    let spellings = [record_name(member)?].into_iter().chain(member.type_name.as_deref());
    spellings.flat_map(|spelling| [spelling, bare(spelling)]).find_map(|name| {
        match named(types, name) {
            [only] => Some(only),
            _ => None,
        }
    })
}

/// `point` for `const struct point[3]`.
fn bare(spelling: &str) -> &str {
    let element = if spelling.ends_with(']') {
        spelling.split('[').next().unwrap_or(spelling)
    } else {
        spelling
    };
    without_keyword(element.trim_end().trim_start_matches("const ").trim_start_matches("volatile "))
}
