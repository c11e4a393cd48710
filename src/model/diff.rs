//! The one comparison of two layouts, behind both `compare` and `table check`.

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::evidence::Evidence;
use super::layout::{ByteOrder, Enumerator, Layout, Member, MemberKind, TypeClass, TypeKind};
use super::library::{is_library, unknown_bytes};
use super::note::Note;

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
    /// The size of the elements of a flexible or zero-length array.
    ElementSize,
    /// An array's lengths, although its size is the same.
    Dimensions,
    /// How a member of the same size encodes its value: as an integer, or in which floating-point
    /// format.
    Format,
    /// The value or the presence of an enumerator, whose name ends the change's `member`.
    Enumerator,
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
    /// Bytes, bits or an enumerator's value.
    Number(i128),
    /// The byte at which a member lies that the other side lacks.
    AtByte(u64),
    /// The same for a bit-field.
    AtBit(u64),
    /// A member's own byte order, or none for that of its target.
    Order(Option<ByteOrder>),
    /// The functions of a vtable.
    Slots(Vec<String>),
    /// An array's lengths, or none for what is no array.
    Dimensions(Vec<u64>),
    /// A type, a kind, a mask or a format.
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
            Value::Dimensions(lengths) if lengths.is_empty() => out.write_str("none"),
            Value::Dimensions(lengths) => lengths.iter().try_for_each(|n| write!(out, "[{n}]")),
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

    /// The same with the `value` of a type that has no members, under the path `[]`.
    pub(crate) fn all_paths(&self) -> Vec<(String, &Member)> {
        let Some(value) = &self.value else { return self.member_paths() };
        let mut paths = vec![(VALUE.to_owned(), &**value)];
        collect_paths(&value.members, "[].", "[].", &mut paths);
        paths
    }
}

const VALUE: &str = "[]";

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
    let is_declared_only = [before, after].iter().any(|side| side.evidence == Evidence::DebugInfo);
    let mut changes = Changes { is_declared_only, ..Changes::default() };
    let mut own = changes.of(None, [before, after]);
    own.fact(ChangeKind::Size, |layout| Some(layout.size));
    // Version 1 holds what `_Alignof` says, even where the compiler places the type otherwise.
    let holds_alignof = |old: &Layout, new: &Layout| {
        old.is_version_1 && old.align.is_some_and(|align| new.notes.contains(&Note::Alignof(align)))
    };
    if !holds_alignof(before, after) && !holds_alignof(after, before) {
        own.fact(ChangeKind::Align, |layout| layout.align);
    }
    own.fact(ChangeKind::Kind, |layout| match layout.kind {
        TypeKind::Class => Some(TypeKind::Struct.name()),
        kind => Some(kind.name()),
    });
    // The parts of a library type have no types, so only its name tells what a typedef of it holds.
    own.fact(ChangeKind::Type, |layout| layout.type_key.as_deref().filter(|key| is_library(key)));
    own.enumerators(|layout| layout.enumerators.as_deref());
    if before.value.is_some() == after.value.is_some() {
        changes.members(&before.all_paths(), &after.all_paths());
    }
    changes.found
}

/// The changes that alter what lies in memory, between targets of these byte orders. Another name
/// for a member's type alters nothing, and nor do a dimension of 1 and stating the byte order that
/// the other side has anyway.
pub(crate) fn memory_changes(sides: [&Layout; 2], orders: [Option<ByteOrder>; 2]) -> Vec<Change> {
    let mut changes = diff(sides[0], sides[1]);
    changes.retain(|change| match (&change.before, &change.after) {
        (Value::Order(a), Value::Order(b)) => a.or(orders[0]) != b.or(orders[1]),
        (Value::Dimensions(a), Value::Dimensions(b)) => {
            a.iter().filter(|length| **length != 1).ne(b.iter().filter(|length| **length != 1))
        }
        _ => change.kind != ChangeKind::Type,
    });
    changes
}

/// What differs in what two members hold, wherever they lie and apart from their own members.
pub(crate) fn content_changes(pair: [&Member; 2]) -> Vec<Change> {
    let mut changes = Changes::default();
    changes.of(None, pair).contents();
    changes.found
}

type Paths<'a> = [(String, &'a Member)];

fn by_path<'a>(paths: &'a Paths<'a>) -> FxHashMap<&'a str, &'a Member> {
    paths.iter().map(|(path, member)| (path.as_str(), *member)).collect()
}

/// The parts of library types that only `own` has.
fn lone_parts<'a>(own: &Paths<'a>, other: &FxHashMap<&str, &Member>) -> Vec<&'a Member> {
    let is_lone = |path: &str| {
        // Where the other side has not opened the holder, nothing inside it is compared.
        let holder = path.rsplit_once('.').and_then(|(holder, _)| other.get(holder));
        !other.contains_key(path) && holder.is_none_or(|holder| !holder.members.is_empty())
    };
    own.iter().filter(|(path, own)| own.is_part() && is_lone(path)).map(|(_, own)| *own).collect()
}

fn lies_in(fields: &FxHashSet<&str>, path: &str) -> bool {
    path.match_indices('.').any(|(dot, _)| fields.contains(&path[..dot]))
}

fn place(member: &Member) -> Value {
    member.bit_offset.map_or(Value::AtByte(member.offset), Value::AtBit)
}

#[derive(Default)]
struct Changes {
    found: Vec<Change>,
    /// Whether a side knows only the bits that a bit-field was declared with.
    is_declared_only: bool,
}

impl Changes {
    fn push(&mut self, kind: ChangeKind, path: Option<&str>, [before, after]: [Value; 2]) {
        self.found.push(Change { kind, member: path.map(str::to_owned), before, after });
    }

    fn members(&mut self, old: &Paths<'_>, new: &Paths<'_>) {
        let (in_old, in_new) = (by_path(old), by_path(new));
        let unknown = unknown_bytes([&lone_parts(old, &in_new), &lone_parts(new, &in_old)]);
        let is_unknown = |member: &&Member| {
            let end = member.offset.saturating_add(member.size);
            member.is_part()
                && unknown.iter().any(|bytes| bytes.start <= member.offset && end <= bytes.end)
        };
        let kept = old.iter().map(|(path, own)| (path, [Some(*own), in_new.get(&**path).copied()]));
        let added = new.iter().filter(|(path, _)| !in_old.contains_key(path.as_str()));
        // The fields whose inside is not compared, since at most one side has it.
        let mut closed = FxHashSet::default();
        for (path, sides) in kept.chain(added.map(|(path, own)| (path, [None, Some(*own)]))) {
            let is_open = match sides {
                _ if lies_in(&closed, path) || sides.iter().flatten().any(is_unknown) => false,
                [Some(a), Some(b)] if path == VALUE => {
                    self.of(None, [a, b]).contents();
                    a.members.is_empty() == b.members.is_empty()
                }
                [Some(a), Some(b)] => {
                    let mut pair = self.of(Some(path), [a, b]);
                    pair.place();
                    pair.contents();
                    a.members.is_empty() == b.members.is_empty()
                }
                _ => {
                    let places = sides.map(|side| side.map_or(Value::Absent, place));
                    self.push(ChangeKind::Presence, Some(path), places);
                    false
                }
            };
            if !is_open {
                closed.insert(path.as_str());
            }
        }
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

    /// The order of enumerators decides nothing once their values are known.
    fn enumerators(&mut self, of: fn(&'a T) -> Option<&'a [Enumerator]>) {
        let [Some(old), Some(new)] = self.sides.map(of) else { return };
        if old == new {
            return;
        }
        let values: [FxHashMap<&str, i128>; 2] =
            [old, new].map(|all| all.iter().map(|one| (one.name.as_str(), one.value)).collect());
        let added = new.iter().filter(|one| !values[0].contains_key(one.name.as_str()));
        for Enumerator { name, .. } in old.iter().chain(added) {
            let sides = values.each_ref().map(|side| side.get(name.as_str()).copied());
            if sides[0] != sides[1] {
                let path = self.path.map_or_else(|| name.clone(), |path| format!("{path}.{name}"));
                let sides = sides.map(|value| value.map_or(Value::Absent, Value::Number));
                self.changes.push(ChangeKind::Enumerator, Some(&path), sides);
            }
        }
    }
}

impl Pair<'_, Member> {
    fn place(&mut self) {
        let [a, b] = self.sides;
        self.fact(ChangeKind::Kind, |member| Some(member.kind.name()));
        if a.kind == MemberKind::BitField && b.kind == MemberKind::BitField {
            if self.changes.is_declared_only
                && a.bits() != b.bits()
                && a.declared_bits() == b.declared_bits()
            {
                return;
            }
            self.fact(ChangeKind::BitOffset, |member| member.bit_offset);
            self.fact(ChangeKind::BitSize, |member| member.bit_size);
            if a.bit_size == b.bit_size {
                self.fact(ChangeKind::BitSize, |member| member.declared_bit_size);
            }
            if a.bits() == b.bits() {
                self.fact(ChangeKind::Mask, |member| member.mask.as_deref());
            }
        } else {
            self.fact(ChangeKind::Offset, |member| Some(member.offset));
            if !a.kind.is_base() {
                self.fact(ChangeKind::Size, |member| Some(member.size));
            }
        }
    }

    fn contents(&mut self) {
        let [a, b] = self.sides;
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
        self.enumerators(|member| member.enumerators.as_deref());
        self.fact(ChangeKind::ElementSize, |member| {
            member.type_size.filter(|_| member.count == Some(0))
        });
        // Where the sizes differ, they already tell that it holds something else.
        if a.size != b.size || a.count == Some(0) && a.element_size() != b.element_size() {
            return;
        }
        let both_know = a.dimensions.is_some() && b.dimensions.is_some();
        if both_know || a.count != b.count {
            // Version 1 knows only the number of elements.
            self.fact(ChangeKind::Dimensions, |member| {
                let lengths = member.dimensions.as_deref().unwrap_or(member.count.as_slice());
                Some(Value::Dimensions(lengths.to_vec()))
            });
        }
        self.fact(ChangeKind::Format, |member| match member.class? {
            TypeClass::Float => Some("floating-point"),
            TypeClass::Struct | TypeClass::Union => Some("record"),
            TypeClass::Vector => Some("vector"),
            TypeClass::Other => None,
            _ => Some("integer"),
        });
        self.fact(ChangeKind::Format, |member| {
            Some(Value::Text(format!("{}-bit precision", member.precision?)))
        });
    }
}
