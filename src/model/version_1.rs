//! Reads the layouts that the first release saved.

use rustc_hash::FxHashSet;

use super::layout::{Layout, Member, TypeClass};
use super::library::held_by_buffer;
use super::names::without_keyword;

/// Gives members the keys of their types, which version 1 has only as spellings.
pub(crate) fn upgrade(types: &mut [Layout]) {
    let names: FxHashSet<String> = types.iter().map(|layout| layout.name.clone()).collect();
    for layout in types {
        layout.is_version_1 = true;
        layout.visit(&mut |member| {
            member.type_key = key(member, &names);
            // It shows the bytes of a buffer, and not what they hold.
            if member.type_key.as_deref().and_then(held_by_buffer).is_some() {
                member.members.clear();
            }
        });
    }
}

fn key(member: &Member, names: &FxHashSet<String>) -> Option<String> {
    let spelling = member.resolved_type.as_deref().or(member.type_name.as_deref())?;
    let spelling = spelling.trim_start_matches("_Atomic ");
    let has_key = !spelling.ends_with("{...}")
        && matches!(member.class?, TypeClass::Struct | TypeClass::Union | TypeClass::Enum);
    let key = if names.contains(spelling) { spelling } else { without_keyword(spelling) };
    has_key.then(|| key.to_owned())
}
