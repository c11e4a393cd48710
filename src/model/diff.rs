//! The one comparison of two layouts, behind both `compare` and `table check`.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::{ByteOrder, Layout, Member, MemberKind};

/// Which fact differs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    /// The size of the type or of a member.
    Size,
    /// The type's alignment.
    Align,
    /// Whether the type is a union, an enum and so on, or a member a field, a bit-field or a base.
    Kind,
    /// A member exists on one side only. The other side's value is `absent`.
    Presence,
    /// A member's offset.
    Offset,
    /// A bit-field's first bit.
    BitOffset,
    /// A bit-field's width.
    BitSize,
    /// The bits that a bit-field occupies in memory, although its position and width are the same.
    Mask,
    /// A member's byte order, as `scalar_storage_order` sets it.
    ByteOrder,
    /// A member's declared type.
    Type,
    /// The functions in a vtable, or their order.
    Slots,
}

/// One fact that differs between two layouts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Change {
    /// Which fact.
    pub kind: ChangeKind,
    /// The member's path as [`Layout::member_paths`] gives it, or none for the type itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,
    /// Its value in the first layout.
    pub before: String,
    /// Its value in the second.
    pub after: String,
}

impl Layout {
    /// Each member under a path that is the same on every target: `id`, `Base`, `Base::id`,
    /// `when.tv_sec`. Anonymous structs and unions are looked through, and hidden pointers count by
    /// offset: `vptr`, `vptr#2`.
    pub fn member_paths(&self) -> Vec<(String, &Member)> {
        let mut paths = Vec::with_capacity(self.members.len());
        collect_paths(&self.members, "", "", &mut paths);
        let mut seen = FxHashMap::default();
        for (path, _) in paths.iter_mut().filter(|(_, member)| member.name.is_none()) {
            let count: &mut u32 = seen.entry(path.clone()).or_default();
            *count += 1;
            if *count > 1 {
                path.push_str(&format!("#{count}"));
            }
        }
        paths
    }
}

/// ABIs disagree on which base owns a hidden pointer, so its path has only `object`, the enclosing
/// named field.
fn collect_paths<'a>(
    members: &'a [Member],
    prefix: &str,
    object: &str,
    paths: &mut Vec<(String, &'a Member)>,
) {
    for member in members {
        match &member.name {
            None if member.is_transparent() => {
                collect_paths(&member.members, prefix, object, paths)
            }
            None => paths.push((format!("{object}{}", member.label()), member)),
            Some(name) => {
                let marker = if member.kind == MemberKind::VirtualBase { "virtual " } else { "" };
                paths.push((format!("{prefix}{marker}{name}"), member));
                if member.kind.is_base() {
                    collect_paths(
                        &member.members,
                        &format!("{prefix}{marker}{name}::"),
                        object,
                        paths,
                    );
                } else if !member.members.is_empty() {
                    let inside = format!("{prefix}{name}.");
                    collect_paths(&member.members, &inside, &inside, paths);
                }
            }
        }
    }
}

/// Every fact that differs between two layouts of one type. Places in the source, evidence,
/// addresses and heap figures are no part of a layout, and a fact that only one side has, such as
/// the inside of an expanded member, is no difference.
pub fn diff(before: &Layout, after: &Layout) -> Vec<Change> {
    let mut changes: Changes = Changes::default();
    changes.note(ChangeKind::Size, None, Some(before.size), Some(after.size));
    changes.note(ChangeKind::Align, None, before.align, after.align);
    let kind = |layout: &Layout| -> String { layout.kind.name().replace("class", "struct") };
    changes.note(ChangeKind::Kind, None, Some(kind(before)), Some(kind(after)));
    let (old, new) = (before.member_paths(), after.member_paths());
    let mut unmatched: FxHashMap<&str, &Member> =
        new.iter().map(|(path, member)| (path.as_str(), *member)).collect();
    let mut open_on_one_side: FxHashSet<&str> = FxHashSet::default();
    for (path, member) in &old {
        match unmatched.remove(path.as_str()) {
            Some(other) => {
                if !member.is_transparent() && member.members.is_empty() != other.members.is_empty()
                {
                    open_on_one_side.insert(path);
                }
                changes.compare_members(path, member, other);
            }
            None if lies_in(&open_on_one_side, path) => {}
            None => changes.note(
                ChangeKind::Presence,
                Some(path),
                Some(place(member)),
                Some("absent".to_owned()),
            ),
        }
    }
    for (path, member) in new.iter().filter(|(path, _)| unmatched.contains_key(path.as_str())) {
        if !lies_in(&open_on_one_side, path) {
            changes.note(
                ChangeKind::Presence,
                Some(path),
                Some("absent".to_owned()),
                Some(place(member)),
            );
        }
    }
    changes.0
}

fn lies_in(fields: &FxHashSet<&str>, path: &str) -> bool {
    path.match_indices('.').any(|(dot, _)| fields.contains(&path[..dot]))
}

fn place(member: &Member) -> String {
    member.bit_offset.map_or_else(|| format!("at {}", member.offset), |bit| format!("at bit {bit}"))
}

#[derive(Default)]
struct Changes(Vec<Change>);

impl Changes {
    fn note<T: PartialEq + ToString>(
        &mut self,
        kind: ChangeKind,
        path: Option<&str>,
        a: Option<T>,
        b: Option<T>,
    ) {
        if let (Some(before), Some(after)) = (a, b)
            && before != after
        {
            let member = path.map(str::to_owned);
            self.0.push(Change {
                kind,
                member,
                before: before.to_string(),
                after: after.to_string(),
            });
        }
    }

    fn compare_members(&mut self, path: &str, a: &Member, b: &Member) {
        let path = Some(path);
        self.note(ChangeKind::Kind, path, Some(a.kind.name()), Some(b.kind.name()));
        if a.kind == MemberKind::BitField && b.kind == MemberKind::BitField {
            self.note(ChangeKind::BitOffset, path, a.bit_offset, b.bit_offset);
            self.note(ChangeKind::BitSize, path, a.bit_size, b.bit_size);
            if a.bits() == b.bits() {
                self.note(ChangeKind::Mask, path, a.mask.as_deref(), b.mask.as_deref());
            }
        } else {
            self.note(ChangeKind::Offset, path, Some(a.offset), Some(b.offset));
            if !a.kind.is_base() {
                self.note(ChangeKind::Size, path, Some(a.size), Some(b.size));
            }
        }
        let order = |member: &Member| Some(member.byte_order.map_or("native", ByteOrder::name));
        self.note(ChangeKind::ByteOrder, path, order(a), order(b));
        self.note(ChangeKind::Type, path, a.type_name.as_deref(), b.type_name.as_deref());
        self.note(ChangeKind::Slots, path, slot_list(a), slot_list(b));
    }
}

fn slot_list(member: &Member) -> Option<String> {
    let functions: Vec<&str> = member.slots.iter().map(|slot| slot.function.as_str()).collect();
    (!functions.is_empty()).then(|| functions.join("; "))
}
