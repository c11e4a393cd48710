//! How one table differs from another.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::finding::{Finding, FindingKind, Place, Subject};
use super::format::StoredType;
use super::nesting::opened;
use super::table::Table;
use crate::model::{ChangeKind, HeapBlock, Layout, Listed, Member, Value, diff, match_types};

impl Table {
    /// How `new` differs from this table. Findings about types that have no declaration point to
    /// `fallback`.
    pub fn changes(&self, new: &Table, fallback: &Place) -> Vec<Finding> {
        let with_version_1 = self.version == 1 || new.version == 1;
        let [old, new] = [self, new].map(|table| table.clone().comparable(with_version_1));
        let listed = [Listed::new(&old.types), Listed::new(&new.types)];
        let findings = |pair: Vec<Option<&Layout>>| {
            let name = pair[0].or(pair[1]).map_or("", |layout| &layout.name);
            let place = pair[1].and_then(Place::of).unwrap_or_else(|| fallback.clone());
            let subject = Subject { target: &new.target, name, place };
            let (kind, message) = match (pair[0], pair[1], new.skipped.get(name)) {
                (Some(was), Some(is), _) => return compare([was, is], &listed, &subject),
                (_, Some(is), _) => {
                    (FindingKind::Added, format!("type added, with size {}", is.size))
                }
                (_, None, Some(reason)) => {
                    (FindingKind::Unmeasured, format!("can no longer be measured: {reason}"))
                }
                (_, None, None) => (FindingKind::Gone, "type gone".to_owned()),
            };
            vec![subject.finding(kind, message)]
        };
        let pairs = match_types(&[&old.types, &new.types]);
        let mut all: Vec<Finding> = pairs.into_par_iter().flat_map_iter(findings).collect();
        all.sort_by(|a, b| a.type_name.cmp(&b.type_name));
        all
    }
}

fn compare(sides: [&Layout; 2], listed: &[Listed<'_>; 2], subject: &Subject<'_>) -> Vec<Finding> {
    if StoredType::of(sides[0]) == StoredType::of(sides[1]) {
        return Vec::new();
    }
    // A change to a listed type is told under its own name, unless only one table refers to it.
    let is_uneven = shared(sides).iter().any(|(_, [was, is])| has_inside(was) != has_inside(is));
    let whole = is_uneven.then(|| [0, 1].map(|side| opened(sides[side], &listed[side])));
    let [old, new] = whole.as_ref().map_or(sides, <[Layout; 2]>::each_ref);
    let mut findings = one_sided_facts([old, new], subject);
    findings.extend(diff(old, new).into_iter().map(|change| subject.changed(change)));
    findings.extend(heap_changes(old, new, subject));
    findings
}

/// The members that both sides have.
fn shared([old, new]: [&Layout; 2]) -> Vec<(String, [&Member; 2])> {
    let now = BTreeMap::from_iter(new.all_paths());
    let both = |(path, was)| now.get(&path).map(|is| (path, [was, *is]));
    old.all_paths().into_iter().filter_map(both).collect()
}

fn has_inside(member: &Member) -> bool {
    member.enumerators.is_some()
        || !member.kind.is_base() && member.members.iter().any(|inner| !inner.is_opaque())
}

/// A diff passes over what one side does not know. A check must not, or it would guard less than
/// the table promises.
fn one_sided_facts([old, new]: [&Layout; 2], subject: &Subject<'_>) -> Vec<Finding> {
    let lost = |what: &str| {
        subject.finding(FindingKind::Unmeasured, format!("{what} can no longer be measured"))
    };
    let mut findings = Vec::new();
    findings.extend((old.align.is_some() && new.align.is_none()).then(|| lost("the alignment")));
    let has_lost_values = old.enumerators.is_some() && new.enumerators.is_none();
    findings.extend((has_lost_values && old.kind == new.kind).then(|| lost("the enumerators")));
    for (path, [was, is]) in shared([old, new]) {
        if !was.slots.is_empty() && is.slots.is_empty() {
            findings.push(lost(&format!("{path}: the vtable slots")));
        }
        let was_empty = was.is_record() && was.element_size() <= Some(1) && !old.is_version_1;
        let what = match (has_inside(was), has_inside(is)) {
            _ if was.class != is.class => continue,
            (true, false) => "is now empty, or its inside can no longer be measured",
            (false, true) if was_empty => "was empty, and now has members",
            _ => continue,
        };
        let kind = FindingKind::Changed(ChangeKind::Presence);
        let finding = subject.finding(kind, format!("{path}: {what}"));
        findings.push(Finding { member: Some(path), ..finding });
    }
    findings
}

fn heap_changes(old: &Layout, new: &Layout, subject: &Subject<'_>) -> Vec<Finding> {
    let figures = |block: &HeapBlock| match block.footprint {
        Some(footprint) => format!("{} usable in {footprint}", block.usable),
        None => format!("{} usable", block.usable),
    };
    let change = |was: &HeapBlock| -> Option<Finding> {
        let allocator: &str = &was.allocator;
        let Some(is) = new.heap.iter().find(|block| block.allocator == allocator) else {
            return Some(subject.finding(
                FindingKind::Unmeasured,
                format!("its {allocator} block was not measured"),
            ));
        };
        let (before, after) = (figures(was), figures(is));
        // Another size explains another block.
        (before != after && old.size == new.size).then(|| {
            let finding = subject
                .finding(FindingKind::Heap, format!("{allocator} block {before} -> {after}"));
            Finding {
                before: Some(Value::Text(before)),
                after: Some(Value::Text(after)),
                ..finding
            }
        })
    };
    old.heap.iter().filter_map(change).collect()
}
