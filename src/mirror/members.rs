//! Compares one Rust type with one C type, member by member.
//!
//! Rust has no bases, anonymous members or bit-fields, so `model::diff`, which goes by paths, does
//! not serve.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::ItemKind;
use super::names::{is_filler, plain};
use super::result::{Mismatch, MismatchKind};
use super::rustc::{RustField, RustLayout};
use crate::analysis::is_atomic;
use crate::limits;
use crate::model::{Layout, Member, MemberKind, TypeClass};

/// The crate's types by their ids.
pub type OwnTypes<'a> = FxHashMap<usize, &'a RustLayout>;

#[derive(Default)]
struct Findings {
    mismatches: Vec<Mismatch>,
    notes: Vec<String>,
}

/// The mismatches, and notes on what differs harmlessly or cannot be compared.
pub fn compare(
    c: &Layout,
    rust: &RustLayout,
    own_types: &OwnTypes<'_>,
) -> (Vec<Mismatch>, Vec<String>) {
    let mut found = Findings::default();
    if !rust.is_for_c && rust.kind != ItemKind::Alias {
        found.differ(MismatchKind::Repr, None, "C", "Rust");
    }
    found.differ(MismatchKind::Size, None, c.size, rust.size);
    found.differ(MismatchKind::Align, None, c.align.unwrap_or(rust.align), rust.align);
    let hides_fields =
        rust.kind == ItemKind::Alias && rust.fields.iter().all(|field| field.own_type.is_none());
    if c.kind.is_record() && hides_fields {
        found.notes.push(
            "only size and alignment are compared, since it is an alias of a generic or foreign \
             type"
                .into(),
        );
    } else if c.kind.is_record() {
        let members: Vec<&Member> = c
            .leaves()
            .into_iter()
            .filter(|it| it.name.is_some() || it.kind != MemberKind::BitField)
            .collect();
        let names: FxHashSet<String> =
            members.iter().filter_map(|member| member.name.as_deref()).map(plain).collect();
        found.compare_members(c, members, flatten(&rust.fields, &names, own_types), own_types);
    }
    (found.mismatches, found.notes)
}

/// Opens each field that stands for a base, an anonymous member or a wrapped type: one whose name C
/// does not have.
fn flatten(
    fields: &[RustField],
    c_names: &FxHashSet<String>,
    own_types: &OwnTypes<'_>,
) -> Vec<RustField> {
    let mut pending: Vec<RustField> = fields.iter().rev().cloned().collect();
    let mut flat = Vec::new();
    while let Some(field) = pending.pop() {
        let inner = field
            .own_type
            .and_then(|id| own_types.get(&id))
            .filter(|inner| !inner.fields.is_empty());
        let is_wrapper = |inner: &&&RustLayout| {
            !field.is_array
                && !c_names.contains(&plain(&field.name))
                && flat.len() + pending.len() < limits::ROWS
                && (field.name.starts_with(['_', '0']) || holds_any(inner, c_names, own_types, 0))
        };
        match inner.filter(is_wrapper) {
            Some(inner) => pending.extend(
                inner
                    .fields
                    .iter()
                    .rev()
                    .map(|part| RustField { offset: field.offset + part.offset, ..part.clone() }),
            ),
            None => flat.push(field),
        }
    }
    flat
}

fn holds_any(
    layout: &RustLayout,
    names: &FxHashSet<String>,
    own_types: &OwnTypes<'_>,
    depth: usize,
) -> bool {
    layout.fields.iter().any(|field| {
        let inner = field.own_type.and_then(|id| own_types.get(&id)).filter(|_| depth < 4);
        names.contains(&plain(&field.name))
            || inner.is_some_and(|inner| holds_any(inner, names, own_types, depth + 1))
    })
}

fn bytes(offset: u64, size: u64) -> Range<u64> {
    offset..offset.saturating_add(size)
}

/// The union of some ranges, as sorted ranges that do not touch.
fn merged(mut ranges: Vec<Range<u64>>) -> Vec<Range<u64>> {
    ranges.retain(|range| !range.is_empty());
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, run| {
        let touches = next.start <= run.end;
        run.end = if touches { run.end.max(next.end) } else { run.end };
        touches
    });
    ranges
}

/// The first of the merged `runs` that ends after `at`.
fn run_from(runs: &[Range<u64>], at: u64) -> Option<&Range<u64>> {
    runs.get(runs.partition_point(|run| run.end <= at))
}

/// Takes out each C member and Rust field that have the same key, in order, and gives them.
fn match_by<'a, K: std::hash::Hash + Eq>(
    members: &mut Vec<&'a Member>,
    fields: &mut Vec<RustField>,
    c_key: impl Fn(&Member) -> Option<K>,
    rust_key: impl Fn(&RustField) -> K,
) -> Vec<(&'a Member, RustField)> {
    let mut waiting: FxHashMap<K, VecDeque<usize>> = FxHashMap::default();
    fields
        .iter()
        .enumerate()
        .for_each(|(at, field)| waiting.entry(rust_key(field)).or_default().push_back(at));
    let mut left: Vec<Option<RustField>> = fields.drain(..).map(Some).collect();
    let mut matched: Vec<(&Member, RustField)> = Vec::new();
    members.retain(|member| {
        let field = c_key(member).and_then(|key| left[waiting.get_mut(&key)?.pop_front()?].take());
        field.map(|field| matched.push((member, field))).is_none()
    });
    fields.extend(left.into_iter().flatten());
    matched
}

impl Findings {
    fn differ<T: PartialEq + ToString>(
        &mut self,
        kind: MismatchKind,
        member: Option<&str>,
        c: T,
        rust: T,
    ) {
        if c != rust {
            self.mismatches.push(Mismatch {
                kind,
                member: member.map(str::to_owned),
                c: c.to_string(),
                rust: rust.to_string(),
            });
        }
    }

    fn compare_members(
        &mut self,
        c: &Layout,
        mut members: Vec<&Member>,
        mut fields: Vec<RustField>,
        own_types: &OwnTypes<'_>,
    ) {
        let name =
            |member: &Member| member.name.clone().filter(|_| member.kind == MemberKind::Field);
        let mut matched = match_by(&mut members, &mut fields, name, |field| field.name.clone());
        matched.extend(match_by(
            &mut members,
            &mut fields,
            |member| Some(plain(&name(member)?)),
            |field| plain(&field.name),
        ));
        let is_blob = matched.is_empty()
            && fields
                .iter()
                .filter(|field| field.size > 0)
                .all(|field| field.is_array || field.name.starts_with('_'));
        let renamed = match_by(
            &mut members,
            &mut fields,
            |member| Some((member.offset, member.size, is_filler(&name(member)?))),
            |field| (field.offset, field.size, is_filler(&field.name)),
        );
        for (member, field) in renamed
            .iter()
            .filter(|(_, field)| field.name.parse::<u32>().is_err() && !is_filler(&field.name))
        {
            self.notes.push(format!("{} is named {} in Rust", member.label(), field.name));
        }
        matched.extend(renamed);
        matched.sort_by_key(|(member, _)| member.offset);
        matched.iter().for_each(|(member, field)| self.compare_field(member, field, own_types));
        self.account_for_rest(c, &members, &fields, is_blob);
    }

    fn compare_field(&mut self, member: &Member, field: &RustField, own_types: &OwnTypes<'_>) {
        let name = Some(member.label());
        self.differ(MismatchKind::Offset, name, member.offset, field.offset);
        // bindgen writes a union's members as markers of no size when they cannot be copied.
        if field.size > 0 || field.is_array || field.class.is_some() || field.own_type.is_some() {
            self.differ(MismatchKind::Size, name, member.size, field.size);
        }
        let word = |class: Option<TypeClass>| match class? {
            TypeClass::Float => Some("floating-point"),
            TypeClass::Pointer => Some("pointer"),
            TypeClass::Signed | TypeClass::Unsigned | TypeClass::Bool | TypeClass::Enum => {
                Some("integer")
            }
            _ => None,
        };
        // Rust has no `long double`, and an array of bytes may stand for anything.
        let is_stand_in = (field.is_array && member.count.is_none())
            || member.size / member.count.unwrap_or(1).max(1) > 8;
        let is_sign = |class: Option<TypeClass>| {
            matches!(class, Some(TypeClass::Signed | TypeClass::Unsigned))
        };
        match (word(member.class), word(field.class)) {
            (Some(c), Some(rust)) if [c, rust].contains(&"floating-point") && !is_stand_in => {
                self.differ(MismatchKind::Type, name, c, rust)
            }
            _ if is_sign(member.class)
                && is_sign(field.class)
                && member.class != field.class
                && member.size > member.count.unwrap_or(1) =>
            {
                let signed = if member.class == Some(TypeClass::Signed) { "C" } else { "Rust" };
                self.notes.push(format!("{} is signed only in {signed}", member.label()));
            }
            _ => {}
        }
        // An inner type may have no name in C, or lie in another header, and is then compared
        // nowhere else.
        let inner = field
            .own_type
            .and_then(|id| own_types.get(&id))
            .filter(|inner| inner.kind == ItemKind::Record);
        if let Some(inner) = inner.filter(|_| !member.members.is_empty() && !is_atomic(member)) {
            let mut members = member.members.clone();
            members.iter_mut().for_each(|part| move_back(part, member.offset));
            let layout = Layout { members, size: inner.size, ..Layout::default() };
            let inside = |mismatch: Mismatch| Mismatch {
                member: Some(mismatch.member.map_or_else(
                    || member.label().to_owned(),
                    |part| format!("{}.{part}", member.label()),
                )),
                ..mismatch
            };
            self.mismatches.extend(compare(&layout, inner, own_types).0.into_iter().map(inside));
        }
    }

    /// Members and fields without a counterpart are sound only where Rust keeps plain storage for
    /// what it cannot say.
    fn account_for_rest(
        &mut self,
        c: &Layout,
        members: &[&Member],
        fields: &[RustField],
        is_blob: bool,
    ) {
        let storage = merged(fields.iter().map(|field| bytes(field.offset, field.size)).collect());
        let direct: FxHashSet<*const Member> = c.members.iter().map(std::ptr::from_ref).collect();
        let mut stored = Vec::new();
        for member in members.iter().filter(|member| member.size > 0) {
            let range = bytes(member.offset, member.size);
            let is_covered = run_from(&storage, range.start)
                .is_some_and(|run| run.start <= range.start && range.end <= run.end);
            let is_plain =
                member.kind == MemberKind::Field && direct.contains(&std::ptr::from_ref(*member));
            if is_covered && (is_blob || !is_plain || is_filler(member.label())) {
                stored.push(member);
            } else {
                self.differ(
                    MismatchKind::OnlyInC,
                    Some(member.label()),
                    place(range),
                    "absent".to_owned(),
                );
            }
        }
        let used = merged(stored.iter().map(|member| bytes(member.offset, member.size)).collect());
        for field in fields.iter().filter(|field| {
            field.size > 0 && !is_filler(&field.name) && !field.name.starts_with('_')
        }) {
            let range = bytes(field.offset, field.size);
            if run_from(&used, range.start).is_none_or(|run| run.start >= range.end) {
                self.differ(
                    MismatchKind::OnlyInRust,
                    Some(&field.name),
                    "absent".to_owned(),
                    place(range),
                );
            }
        }
        stored.retain(|member| member.name.as_deref().is_some_and(|name| !is_filler(name)));
        if !stored.is_empty() {
            let names: Vec<&str> = stored.iter().take(6).map(|member| member.label()).collect();
            let more = if stored.len() > names.len() { ", ..." } else { "" };
            self.notes.push(format!("Rust has only raw storage for {}{more}", names.join(", ")));
        }
    }
}

fn move_back(member: &mut Member, distance: u64) {
    member.offset = member.offset.saturating_sub(distance);
    member.members.iter_mut().for_each(|part| move_back(part, distance));
}

fn place(range: Range<u64>) -> String {
    format!("at {}, size {}", range.start, range.end - range.start)
}
