//! Holds fresh tables against stored ones.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::finding::{Check, Finding, FindingKind, Place, Subject};
use super::format::StoredType;
use super::rules;
use super::store::Store;
use super::table::Table;
use crate::config::Request;
use crate::config::manifest::Manifest;
use crate::error::{Error, Result};
use crate::model::{HeapBlock, Layout, Member, Value, diff, match_types};

/// Measures `request`, which comes from `manifest`, and holds the result against the stored tables
/// and the rules.
pub fn check(manifest: &Manifest, request: &Request) -> Result<Check> {
    let store = Store::of(manifest)?;
    let missing = |name: &str| {
        Error::Input(format!(
            "{} does not exist: `layoutprobe table update` writes it",
            store.path(name).display()
        ))
    };
    if let Some(name) =
        request.targets.iter().map(ToString::to_string).find(|name| !store.path(name).exists())
    {
        return Err(missing(&name));
    }
    let report = crate::measure(&Request { allow_missing: true, ..request.clone() })?;
    let fresh: Vec<Table> =
        report.targets.into_par_iter().map(|target| Table::new(target, &manifest.root)).collect();
    let mut check = Check {
        targets: fresh.iter().map(|table| table.target.clone()).collect(),
        types: fresh.iter().flat_map(Table::names).collect::<FxHashSet<&str>>().len(),
        errors: report.errors,
        ..Check::default()
    };
    // Most checks find the very bytes that an update would write, and then no table needs parsing.
    let stale: Vec<&Table> = fresh.par_iter().filter(|table| !store.holds(table)).collect();
    for new in stale {
        let old = store.read(&new.target)?.ok_or_else(|| missing(&new.target))?;
        check.findings.extend(old.changes(new, &Place { file: store.path(&new.target), line: 1 }));
        check.notes.extend(notes(&old, new));
    }
    rules::enforce(manifest, &store, fresh, &mut check)?;
    Ok(check)
}

fn notes(old: &Table, new: &Table) -> Vec<String> {
    let target = &new.target;
    let moved = (old.triple != new.triple).then(|| {
        format!(
            "the table of {target} was made for {}, and here that is {}",
            old.triple, new.triple
        )
    });
    let skipped = (new.skipped.iter())
        .filter(|(name, _)| !old.skipped.contains_key(*name) && old.named(name).is_empty())
        .map(|(name, reason)| {
            format!("{name} is new on {target}, and cannot be measured: {reason}")
        });
    moved.into_iter().chain(skipped).collect()
}

impl Table {
    /// How `new` differs from this table. Findings about types that have no declaration point to
    /// `fallback`.
    pub fn changes(&self, new: &Table, fallback: &Place) -> Vec<Finding> {
        let names: BTreeSet<&str> = self.names().chain(new.names()).collect();
        names.into_par_iter().flat_map_iter(|name| self.changes_of(name, new, fallback)).collect()
    }

    fn changes_of(&self, name: &str, new: &Table, fallback: &Place) -> Vec<Finding> {
        if self
            .named(name)
            .iter()
            .map(StoredType::of)
            .eq(new.named(name).iter().map(StoredType::of))
        {
            return Vec::new();
        }
        let subject = |layout: Option<&Layout>| -> Subject<'_> {
            Subject {
                target: &new.target,
                name,
                place: layout.and_then(Place::of).unwrap_or_else(|| fallback.clone()),
            }
        };
        let pair = |pair: Vec<Option<&Layout>>| -> Vec<Finding> {
            let subject = subject(pair[1]);
            let (kind, message) = match (pair[0], pair[1], new.skipped.get(name)) {
                (Some(old), Some(layout), _) => return compare(old, layout, &subject),
                (_, Some(layout), _) => {
                    (FindingKind::Added, format!("type added, with size {}", layout.size))
                }
                (_, None, Some(reason)) => {
                    (FindingKind::Unmeasured, format!("can no longer be measured: {reason}"))
                }
                (_, None, None) => (FindingKind::Gone, "type gone".to_owned()),
            };
            vec![subject.finding(kind, message)]
        };
        match_types(&[self.named(name), new.named(name)]).into_iter().flat_map(pair).collect()
    }
}

fn compare(old: &Layout, new: &Layout, subject: &Subject<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut lost = |what: &str| {
        findings.push(
            subject.finding(FindingKind::Unmeasured, format!("{what} can no longer be measured")),
        )
    };
    if old.align.is_some() && new.align.is_none() {
        lost("the alignment");
    }
    let now: FxHashMap<String, &Member> = new.member_paths().into_iter().collect();
    for (path, was) in old.member_paths() {
        let Some(is) = now.get(&path) else { continue };
        if !was.slots.is_empty() && is.slots.is_empty() {
            lost(&format!("{path}: the vtable slots"));
        }
    }
    findings.extend(diff(old, new).into_iter().map(|change| subject.changed(change)));
    findings.extend(heap_changes(old, new, subject));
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
