//! The C++ library's types, without the private names that change from one version to the next.
//!
//! The inside of such a type becomes a flat list of parts: its scalars, and the user's types that
//! it holds. Each part is named after its place, as in `(at 8)`. Libraries order the
//! elements of a tuple in their own ways, so those also tell which they are: `<1>(at 8)`.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::layout::{Layout, Member, MemberKind, TypeClass};

pub(super) fn is_library(name: &str) -> bool {
    name.starts_with("std::") || name.starts_with("__") && name.contains("::")
}

/// The type that one of libstdc++'s raw buffers holds, and is opened as.
pub(super) fn held_by_buffer(key: &str) -> Option<&str> {
    let buffers = ["__gnu_cxx::__aligned_membuf<", "__gnu_cxx::__aligned_buffer<"];
    let held = buffers.iter().find_map(|buffer| key.strip_prefix(buffer))?.strip_suffix('>')?;
    Some(held.trim_start_matches("const "))
}

impl Layout {
    /// Turns the inside of each member and base of a library type into parts.
    pub(crate) fn hide_library_members(&mut self) {
        self.visit(&mut |member| {
            if member.is_of_library() {
                member.enumerators = None;
                into_parts(&mut member.members, member.offset, member.kind.is_base());
            }
        });
    }

    /// The same, also where it is a library type itself.
    pub(crate) fn hide_library(&mut self) {
        if is_library(self.key()) {
            self.enumerators = None;
            into_parts(&mut self.members, 0, false);
        }
        self.hide_library_members();
    }
}

impl Member {
    fn is_of_library(&self) -> bool {
        let name = if self.kind.is_base() { &self.name } else { &self.type_key };
        name.as_deref().is_some_and(is_library)
    }

    /// Whether it holds a struct or union, or an array of them.
    pub(crate) fn is_record(&self) -> bool {
        matches!(self.class, Some(TypeClass::Struct | TypeClass::Union))
    }

    /// Whether it is a part of a library type. Those are the fields that have a name and no type.
    pub(super) fn is_part(&self) -> bool {
        !self.kind.is_base() && self.name.is_some() && self.type_name.is_none()
    }

    /// Whether it is a part that could hold anything: a buffer, or a record that was not opened.
    pub(crate) fn is_opaque(&self) -> bool {
        self.is_part()
            && self.members.is_empty()
            && self.type_key.is_none()
            && (self.is_record() || self.count == Some(self.size))
    }
}

/// Only the vtables of a base hold functions of the user's.
fn into_parts(members: &mut Vec<Member>, origin: u64, keeps_slots: bool) {
    let mut parts = Vec::new();
    collect(std::mem::take(members), keeps_slots, &mut parts);
    // A library's union has a spare byte to stand in while it holds nothing.
    let is_spare = |part: &Member| {
        part.is_part()
            && part.size == 1
            && part.type_key.is_none()
            && part.bit_size.is_none()
            && part.members.is_empty()
            && part.enumerators.is_none()
    };
    parts.sort_by_key(|part| {
        (part.bits().start, is_spare(part), is_spare(part) && part.is_record())
    });
    parts.dedup_by(|part, kept| is_spare(part) && kept.offset == part.offset && kept.size > 0);
    let mut seen: FxHashMap<String, usize> = FxHashMap::default();
    for part in parts.iter_mut().filter(|part| part.is_part()) {
        let offset = part.offset.saturating_sub(origin);
        let element = element_of(part);
        let end = offset.saturating_add(part.size);
        let place = match (part.is_opaque(), part.is_record()) {
            (true, true) => format!("{element}(record {offset}..{end})"),
            (true, false) => format!("{element}(bytes {offset}..{end})"),
            (false, _) => format!("{element}(at {offset})"),
        };
        let count = seen.entry(place.clone()).or_default();
        *count += 1;
        part.name = Some(if *count > 1 { format!("{place}#{count}") } else { place });
    }
    *members = parts;
}

/// `<1>` for the base that holds element 1 of a tuple.
fn tuple_element(member: &Member) -> String {
    let holders = ["std::_Head_base<", "std::__tuple_leaf<"];
    let arguments = holders.iter().find_map(|holder| member.label().strip_prefix(holder));
    match arguments.and_then(|all| all.split_once(',')) {
        Some((index, _)) => format!("<{index}>"),
        None => String::new(),
    }
}

/// What a part's name has before its place.
fn element_of(part: &Member) -> &str {
    part.label().split_once('(').filter(|_| part.is_part()).map_or("", |(element, _)| element)
}

fn collect(members: Vec<Member>, keeps_slots: bool, parts: &mut Vec<Member>) {
    for mut member in members {
        if let Some(held) = member.type_key.as_deref().and_then(held_by_buffer) {
            member.type_key = Some(held.to_owned());
        }
        let is_private = member.is_of_library() || member.is_record() && member.type_key.is_none();
        let is_open = member.is_transparent() || !member.members.is_empty();
        if member.data_size == Some(0) || member.kind.is_base() && member.size == 0 {
            continue;
        }
        if is_private && is_open && member.count.is_none() {
            let keeps_slots = keeps_slots && member.kind.is_base();
            let (element, first) = (tuple_element(&member), parts.len());
            collect(member.members, keeps_slots, parts);
            for part in parts[first..].iter_mut().filter(|part| part.is_part()) {
                part.name = Some(format!("{element}{}(", element_of(part)));
            }
            continue;
        }
        if is_private {
            (member.type_key, member.enumerators) = (None, None);
            into_parts(&mut member.members, member.offset, false);
        }
        if member.kind == MemberKind::Vptr && !keeps_slots {
            member.slots.clear();
        }
        parts.push(Member { type_name: None, resolved_type: None, ..member });
    }
}

/// The bytes in which parts cannot be compared, given those that each side has alone. One side has
/// an opaque part there, where the other knows more. Two buffers in one place just differ.
pub(super) fn unknown_bytes(alone: [&[&Member]; 2]) -> Vec<Range<u64>> {
    let mut found = Vec::new();
    for (own, others) in [(alone[0], alone[1]), (alone[1], alone[0])] {
        let is_buffer = |part: &Member| part.is_opaque() && !part.is_record();
        let is_resized = |part: &Member| {
            is_buffer(part) && others.iter().any(|it| is_buffer(it) && it.offset == part.offset)
        };
        let unknown = own.iter().filter(|part| part.is_opaque() && !is_resized(part));
        found.extend(unknown.map(|part| part.offset..part.offset.saturating_add(part.size)));
    }
    found
}
