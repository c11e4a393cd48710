//! The one comparison of two layouts, behind both `compare` and `table check`.

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::layout::{ByteOrder, Layout, Member, MemberKind, TypeKind};

/// Which fact differs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ChangeKind {
    /// The size of the type or of a member.
    Size,
    /// The type's alignment.
    Align,
    /// Whether the type is a union, an enum and so on, or a member a field, a bit-field or a base.
    Kind,
    /// A member exists on one side only. The other side's value is [`Value::Absent`].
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
#[non_exhaustive]
pub struct Change {
    /// Which fact.
    pub kind: ChangeKind,
    /// The member's path as [`Layout::member_paths`] gives it, or none for the type itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,
    /// Its value in the first layout.
    pub before: Value,
    /// Its value in the second.
    pub after: Value,
}

/// What one side of a [`Change`] has. JSON holds the text that `Display` gives.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Value {
    /// Only the other side has it.
    Absent,
    /// Bytes or bits.
    Number(i128),
    /// The byte at which a member lies that the other side lacks.
    AtByte(u64),
    /// The same for a bit-field.
    AtBit(u64),
    /// A member's own byte order, or none for that of its target.
    Order(Option<ByteOrder>),
    /// The functions of a vtable.
    Slots(Vec<String>),
    /// A type, a kind or a mask.
    Text(String),
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Absent => out.write_str("absent"),
            Value::Number(number) => write!(out, "{number}"),
            Value::AtByte(byte) => write!(out, "at {byte}"),
            Value::AtBit(bit) => write!(out, "at bit {bit}"),
            Value::Order(order) => out.write_str(order.map_or("native", ByteOrder::name)),
            Value::Slots(functions) => out.write_str(&functions.join("; ")),
            Value::Text(text) => out.write_str(text),
        }
    }
}

impl Serialize for Value {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

impl From<u64> for Value {
    fn from(number: u64) -> Value {
        Value::Number(number.into())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::Text(text.to_owned())
    }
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
    let mut changes = Changes::default();
    let mut own = changes.of(None, [before, after]);
    own.fact(ChangeKind::Size, |layout| Some(layout.size));
    own.fact(ChangeKind::Align, |layout| layout.align);
    own.fact(ChangeKind::Kind, |layout| match layout.kind {
        TypeKind::Class => Some(TypeKind::Struct.name()),
        kind => Some(kind.name()),
    });
    let (old, new) = (before.member_paths(), after.member_paths());
    let mut unmatched: FxHashMap<&str, &Member> =
        new.iter().map(|(path, member)| (path.as_str(), *member)).collect();
    // The fields whose inside only one side has.
    let mut one_sided = FxHashSet::default();
    for (path, member) in &old {
        let other = unmatched.remove(path.as_str());
        if other.is_none_or(|other| member.members.is_empty() != other.members.is_empty()) {
            one_sided.insert(path.as_str());
        }
        match other {
            Some(other) => changes.of(Some(path), [*member, other]).members(),
            None if lies_in(&one_sided, path) => {}
            None => changes.push(ChangeKind::Presence, Some(path), [place(member), Value::Absent]),
        }
    }
    for (path, member) in new.iter().filter(|(path, _)| unmatched.contains_key(path.as_str())) {
        if !lies_in(&one_sided, path) {
            changes.push(ChangeKind::Presence, Some(path), [Value::Absent, place(member)]);
            one_sided.insert(path);
        }
    }
    changes.0
}

fn lies_in(fields: &FxHashSet<&str>, path: &str) -> bool {
    path.match_indices('.').any(|(dot, _)| fields.contains(&path[..dot]))
}

fn place(member: &Member) -> Value {
    member.bit_offset.map_or(Value::AtByte(member.offset), Value::AtBit)
}

#[derive(Default)]
struct Changes(Vec<Change>);

impl Changes {
    fn push(&mut self, kind: ChangeKind, path: Option<&str>, [before, after]: [Value; 2]) {
        self.0.push(Change { kind, member: path.map(str::to_owned), before, after });
    }

    fn of<'a, T>(&'a mut self, path: Option<&'a str>, sides: [&'a T; 2]) -> Pair<'a, T> {
        Pair { changes: self, path, sides }
    }
}

/// One type or member on both sides.
struct Pair<'a, T> {
    changes: &'a mut Changes,
    path: Option<&'a str>,
    sides: [&'a T; 2],
}

impl<'a, T> Pair<'a, T> {
    /// Notes a fact that both sides know, if it differs.
    fn fact<V: PartialEq + Into<Value>>(&mut self, kind: ChangeKind, of: fn(&'a T) -> Option<V>) {
        if let [Some(before), Some(after)] = self.sides.map(of)
            && before != after
        {
            self.changes.push(kind, self.path, [before.into(), after.into()]);
        }
    }
}

impl Pair<'_, Member> {
    fn members(&mut self) {
        let [a, b] = self.sides;
        self.fact(ChangeKind::Kind, |member| Some(member.kind.name()));
        if a.kind == MemberKind::BitField && b.kind == MemberKind::BitField {
            self.fact(ChangeKind::BitOffset, |member| member.bit_offset);
            self.fact(ChangeKind::BitSize, |member| member.bit_size);
            if a.bits() == b.bits() {
                self.fact(ChangeKind::Mask, |member| member.mask.as_deref());
            }
        } else {
            self.fact(ChangeKind::Offset, |member| Some(member.offset));
            if !a.kind.is_base() {
                self.fact(ChangeKind::Size, |member| Some(member.size));
            }
        }
        self.fact(ChangeKind::ByteOrder, |member| Some(Value::Order(member.byte_order)));
        self.fact(ChangeKind::Type, |member| member.type_name.as_deref());
        // A typedef can come to mean another type while the member reads the same.
        if a.type_name == b.type_name && a.resolved_type != b.resolved_type {
            self.fact(ChangeKind::Type, |member| {
                let declared = member.type_name.as_deref()?;
                let resolved = member.resolved_type.as_deref().unwrap_or(declared);
                Some(Value::Text(format!("{declared} ({resolved})")))
            });
        }
        self.fact(ChangeKind::Slots, |member| {
            let functions = member.slots.iter().map(|slot| slot.function.clone());
            (!member.slots.is_empty()).then(|| Value::Slots(functions.collect()))
        });
    }
}
