//! Holds fresh tables against stored ones.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::finding::{Check, Place};
use super::rules;
use super::store::Store;
use super::table::{TABLE_VERSION, Table};
use crate::config::Request;
use crate::config::manifest::Manifest;
use crate::error::{Error, Result};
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
    let fresh: Vec<Table> =
        report.targets.into_par_iter().map(|target| Table::new(target, manifest)).collect();
    let mut check = Check {
        manifest: manifest.path.clone(),
        targets: fresh.iter().map(|table| table.target.clone()).collect(),
        types: fresh.iter().flat_map(Table::names).collect::<FxHashSet<&str>>().len(),
        errors: report.errors,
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
