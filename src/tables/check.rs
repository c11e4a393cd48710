//! Holds fresh tables against stored ones.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::finding::{Check, Finding, FindingKind, Place, Subject};
use super::rules;
use super::store::Store;
use super::table::{TABLE_VERSION, Table};
use crate::config::Request;
use crate::config::manifest::Manifest;
use crate::error::{Error, Result};
use crate::model::{TargetReport, Variant};
use crate::words::some_of;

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
    for target in &manifest.targets {
        request.observer.tell(crate::config::Event::Read(&store.path(&target.to_string())));
    }
    let report = crate::measure(&Request { allow_missing: true, ..request.clone() })?;
    let conflicts = Vec::from_iter(report.targets.iter().flat_map(conflicts));
    let is_partial = report.targets.iter().any(|target| !target.failed.is_empty());
    let fresh: Vec<Table> =
        report.targets.into_par_iter().map(|target| Table::new(target, manifest)).collect();
    let mut check = Check {
        manifest: manifest.path.clone(),
        targets: fresh.iter().map(|table| table.target.clone()).collect(),
        types: fresh.iter().flat_map(Table::names).collect::<FxHashSet<&str>>().len(),
        errors: report.errors,
        findings: conflicts,
        ..Check::default()
    };
    // Most checks find the very bytes that an update would write, and then no table needs parsing.
    let stale: Vec<&Table> = fresh.par_iter().filter(|table| !store.holds(table)).collect();
    let mut outdated = Vec::new();
    for new in stale {
        let old = store.read(&new.target)?.ok_or_else(|| missing(&new.target))?;
        check.findings.extend(old.changes(new, &Place { file: store.path(&new.target), line: 1 }));
        check.notes.extend(notes(&old, new));
        outdated.extend((old.version < TABLE_VERSION).then_some(old.target));
    }
    if !outdated.is_empty() {
        check.notes.push(format!(
            "format version 1 ({}) holds no enumerators, dimensions or insides of flexible arrays \
             and library types: `layoutprobe table update` would guard more",
            some_of(&outdated, 3)
        ));
    }
    // The types of a source that failed are not gone.
    check.findings.retain(|finding| !is_partial || finding.kind != FindingKind::Gone);
    rules::enforce(manifest, &store, fresh, &mut check)?;
    Ok(check)
}

/// A conflict is a fault whatever the table says.
fn conflicts(target: &TargetReport) -> impl Iterator<Item = Finding> {
    target.conflicts.iter().map(|conflict| {
        let variant = |it: &Variant| format!("{} bytes in {}", it.size, some_of(&it.units, 2));
        let members = some_of(&conflict.members, 4);
        let members =
            if members.is_empty() { members } else { format!("; they differ in {members}") };
        let variants = Vec::from_iter(conflict.variants.iter().map(variant));
        let message = format!(
            "has {} layouts in one build: {}{members}",
            variants.len(),
            variants.join("; ")
        );
        let place = Place {
            file: conflict.file.clone().unwrap_or_default().into(),
            line: conflict.line.unwrap_or(1),
        };
        Subject { target: &target.target, name: &conflict.type_name, place }
            .finding(FindingKind::Conflict, message)
    })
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
