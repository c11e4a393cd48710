//! Enforces the rules of a manifest.

use rustc_hash::FxHashSet;

use super::finding::{Check, FindingKind, Place, Subject, fact};
use super::store::Store;
use super::table::Table;
use crate::config::manifest::{Manifest, Rule};
use crate::error::{Result, did_you_mean};
use crate::model::{Change, ChangeKind, Gap, Layout, Listed, diff};
use crate::words::abridged;

/// How many holes or differences one finding names.
const SHOWN: usize = 3;

/// Holds the `fresh` tables to the rules. Targets that were not measured take part through their
/// stored tables.
pub fn enforce(
    manifest: &Manifest,
    store: &Store,
    fresh: Vec<Table>,
    check: &mut Check,
) -> Result<()> {
    let needs_all = manifest.rules.iter().any(|rule| rule.same_layout);
    let tables = if needs_all { store.complete(fresh)? } else { fresh };
    for rule in &manifest.rules {
        let origin = Place { file: manifest.path.clone(), line: rule.line };
        let covered: Vec<&Table> =
            tables.iter().filter(|table| rule.covers(&table.target)).collect();
        for table in covered.iter().filter(|table| check.targets.contains(&table.target)) {
            // Each target is held against the first, and the first against those that are not
            // measured now.
            let peers = if table.target == covered[0].target {
                covered
                    .iter()
                    .copied()
                    .filter(|other| !check.targets.contains(&other.target))
                    .collect()
            } else {
                vec![covered[0]]
            };
            for (name, layout, problem) in breaches(rule, table, &peers) {
                let place = layout.and_then(Place::of).unwrap_or_else(|| origin.clone());
                let message =
                    format!("{problem} (rule at {}:{})", origin.file.display(), origin.line);
                check.findings.push(
                    Subject { target: &table.target, name, place }
                        .finding(FindingKind::Rule, message),
                );
            }
        }
        let names = manifest
            .targets
            .iter()
            .map(ToString::to_string)
            .filter(|name| rule.same_layout && rule.covers(name));
        for name in names.filter(|name| !covered.iter().any(|table| table.target == *name)) {
            check.notes.push(format!(
                "the rule at line {} leaves out {name}, which has no table yet",
                rule.line
            ));
        }
    }
    Ok(())
}

/// Each way in which `table` breaks `rule`, with the type's name and layout.
fn breaches<'a>(
    rule: &'a Rule,
    table: &'a Table,
    peers: &[&'a Table],
) -> Vec<(&'a str, Option<&'a Layout>, String)> {
    let mut found: Vec<(&str, Option<&Layout>, String)> = Vec::new();
    for pattern in &rule.types {
        let names: Vec<&str> =
            Rule::pick(pattern, table.names().chain(table.skipped.keys().map(String::as_str)));
        if names.is_empty() {
            found.push((
                pattern,
                None,
                format!("no type matches{}", did_you_mean(pattern, table.names())),
            ));
        }
        for name in &names {
            if table.named(name).is_empty() {
                found.push((name, None, format!("cannot be measured: {}", table.skipped[*name])));
            }
            for layout in table.named(name) {
                found.extend(
                    problems(rule, layout, table, peers)
                        .into_iter()
                        .map(|problem| (*name, Some(layout), problem)),
                );
            }
        }
        for peer in peers.iter().filter(|_| rule.same_layout && !names.is_empty()) {
            let absent =
                |name: &&str| table.named(name).is_empty() && !table.skipped.contains_key(*name);
            let only_there = Rule::pick(pattern, peer.names()).into_iter().filter(absent);
            found.extend(
                only_there
                    .map(|name| (name, None, format!("is absent, and {} has it", peer.target))),
            );
        }
    }
    found
}

fn problems(rule: &Rule, layout: &Layout, table: &Table, peers: &[&Table]) -> Vec<String> {
    let size = layout.size;
    let align = layout.align.map_or("unknown".to_owned(), |align| align.to_string());
    let mut problems = Vec::new();
    problems.extend(
        rule.size
            .filter(|exact| size != *exact)
            .map(|exact| format!("size is {size}, and must be {exact}")),
    );
    problems.extend(
        rule.max_size
            .filter(|most| size > *most)
            .map(|most| format!("size is {size}, and must be at most {most}")),
    );
    let wrong_align = rule.align.filter(|exact| layout.align != Some(*exact));
    problems.extend(wrong_align.map(|exact| format!("alignment is {align}, and must be {exact}")));
    if !rule.no_padding && !rule.same_layout {
        return problems;
    }
    let parts = with_nested(layout, table);
    let inside = |part: &Layout| {
        if part.name == layout.name { String::new() } else { format!(" in {}", part.name) }
    };
    if rule.no_padding {
        let holes =
            parts.iter().flat_map(|part| holes(part).into_iter().map(|hole| hole + &inside(part)));
        problems.extend(
            some_of(holes.collect())
                .map(|holes| format!("has padding, and must have none: {holes}")),
        );
    }
    for peer in peers.iter().filter(|_| rule.same_layout) {
        if peer.named(&layout.name).is_empty() {
            problems.push(format!("has no layout on {}", peer.target));
        }
        let all = parts
            .iter()
            .flat_map(|part| differences(part, peer).into_iter().map(|fact| fact + &inside(part)));
        problems.extend(
            some_of(all.collect())
                .map(|facts| format!("must be the same as on {}: {facts}", peer.target)),
        );
    }
    problems
}

/// A layout, and those of the table that lie inside it.
fn with_nested<'a>(layout: &'a Layout, table: &'a Table) -> Vec<&'a Layout> {
    let mut parts = vec![layout];
    let mut seen = FxHashSet::from_iter([layout.name.as_str()]);
    let (listed, mut next) = (Listed::new(&table.types), 0);
    while let Some(&part) = parts.get(next) {
        let closed =
            part.member_paths().into_iter().filter(|(_, member)| member.members.is_empty());
        let nested = closed.filter_map(|(_, member)| listed.type_of(member));
        parts.extend(nested.filter(|inner| seen.insert(&inner.name)));
        next += 1;
    }
    parts
}

fn holes(layout: &Layout) -> Vec<String> {
    let inner = layout.member_paths().into_iter().flat_map(|(_, member)| member.inner_gaps());
    let describe = |gap: Gap| match (gap.size(), gap.bit_size) {
        (0, 1) => format!("1 bit at {}", gap.offset()),
        (0, bits) => format!("{bits} bits at {}", gap.offset()),
        (1, _) => format!("1 byte at {}", gap.offset()),
        (bytes, _) => format!("{bytes} bytes at {}", gap.offset()),
    };
    layout.gaps().into_iter().chain(inner).map(describe).collect()
}

/// Where `layout` lies otherwise than its namesake on `peer`. Targets name types and functions in
/// their own ways.
fn differences(layout: &Layout, peer: &Table) -> Vec<String> {
    let against = |other: &Layout| -> Vec<Change> {
        let mut changes = diff(other, layout);
        changes.retain(|change| !matches!(change.kind, ChangeKind::Type | ChangeKind::Slots));
        changes
    };
    let describe = |Change { kind, member, before, after }| -> String {
        format!(
            "{}{} {after} (there {before})",
            member.map(|path| path + " ").unwrap_or_default(),
            fact(kind)
        )
    };
    let closest = peer.named(&layout.name).iter().map(against).min_by_key(Vec::len);
    closest.unwrap_or_default().into_iter().map(describe).collect()
}

fn some_of(items: Vec<String>) -> Option<String> {
    (!items.is_empty()).then(|| abridged(items, SHOWN).join(", "))
}
