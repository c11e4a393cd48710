//! Enforces the rules of a manifest.

use super::finding::{Check, FindingKind, Place, Subject, fact};
use super::nesting::opened;
use super::store::Store;
use super::table::Table;
use crate::analysis::compare::spelling::comparable_name;
use crate::config::manifest::{Manifest, Rule};
use crate::error::{Result, did_you_mean};
use crate::model::{Change, ChangeKind, Layout, Listed, memory_changes};
use crate::words::{abridged, grouped, length, listed};

/// A table, with its types by key.
struct Side<'a> {
    table: &'a Table,
    listed: Listed<'a>,
}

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
    if manifest.rules.is_empty() {
        return Ok(());
    }
    let needs_all = manifest.rules.iter().any(Rule::compares_targets);
    let tables = if needs_all { store.complete(fresh)? } else { fresh };
    let with_version_1 = tables.iter().any(|table| table.version == 1);
    let tables: Vec<_> = tables.into_iter().map(|table| table.comparable(with_version_1)).collect();
    let sides: Vec<Side> =
        tables.iter().map(|table| Side { table, listed: Listed::new(&table.types) }).collect();
    for rule in &manifest.rules {
        let origin = Place { file: manifest.path.clone(), line: rule.line };
        let covered: Vec<&Side> =
            sides.iter().filter(|side| rule.covers(&side.table.target)).collect();
        let (measured, stored): (Vec<&Side>, Vec<&Side>) =
            covered.iter().partition(|side| check.targets.contains(&side.table.target));
        for (index, side) in measured.iter().enumerate() {
            // The first is held against those that are not measured now, and the others against it.
            let peers = if index == 0 { &stored[..] } else { &measured[..1] };
            let peers = if rule.compares_targets() { peers } else { &[] };
            for (name, layout, problem) in breaches(rule, side, peers) {
                let place = layout.and_then(Place::of).unwrap_or_else(|| origin.clone());
                let message =
                    format!("{problem} (rule at {}:{})", origin.file.display(), origin.line);
                let subject = Subject { target: &side.table.target, name, place };
                check.findings.push(subject.finding(FindingKind::Rule, message));
            }
        }
        if rule.compares_targets() {
            check.notes.extend(notes(rule, manifest, &covered));
        }
    }
    Ok(())
}

/// What a rule that compares targets does not promise.
fn notes(rule: &Rule, manifest: &Manifest, covered: &[&Side]) -> Vec<String> {
    let lead = format!("the rule at line {}", rule.line);
    let mut notes: Vec<String> = (manifest.targets.iter().map(ToString::to_string))
        .filter(|name| rule.covers(name) && !covered.iter().any(|side| side.table.target == *name))
        .map(|name| format!("{lead} leaves out {name}, which has no table yet"))
        .collect();
    let orders = covered.iter().filter_map(|it| Some((it.table.byte_order?, &it.table.target)));
    if let [(first, here), (second, there)] = &grouped(orders)[..]
        && rule.same_bytes
    {
        notes.push(format!(
            "{lead} compares where numbers lie, and they still need converting: they are {} on {}, \
             and {} on {}",
            first.name(),
            listed(here),
            second.name(),
            listed(there)
        ));
    }
    notes
}

/// Each way in which a table breaks `rule`, with the type's name and layout.
fn breaches<'a>(
    rule: &'a Rule,
    side: &Side<'a>,
    peers: &[&Side<'a>],
) -> Vec<(&'a str, Option<&'a Layout>, String)> {
    let table = side.table;
    let mut found: Vec<(&str, Option<&Layout>, String)> = Vec::new();
    for written in &rule.types {
        let known = table.names().chain(table.skipped.keys().map(String::as_str));
        let respelled = comparable_name(written);
        let is_respelled = known.clone().any(|name| name == respelled);
        let pattern = if is_respelled { &respelled } else { written };
        let names = Rule::pick(pattern, known);
        if names.is_empty() {
            let advice = did_you_mean(written, table.names());
            found.push((written, None, format!("no type matches{advice}")));
        }
        for name in &names {
            if table.named(name).is_empty() {
                found.push((name, None, format!("cannot be measured: {}", table.skipped[*name])));
            }
            for layout in table.named(name) {
                let problems = problems(rule, layout, side, peers);
                found.extend(problems.into_iter().map(|problem| (*name, Some(layout), problem)));
            }
        }
        for peer in peers.iter().map(|peer| peer.table).filter(|_| !names.is_empty()) {
            let absent =
                |name: &&str| table.named(name).is_empty() && !table.skipped.contains_key(*name);
            let only_there = Rule::pick(pattern, peer.names()).into_iter().filter(absent);
            let problem = format!("is absent, and {} has it", peer.target);
            found.extend(only_there.map(|name| (name, None, problem.clone())));
        }
    }
    found
}

fn problems(rule: &Rule, layout: &Layout, side: &Side, peers: &[&Side]) -> Vec<String> {
    let size = layout.size;
    let mut problems = Vec::new();
    if let Some(exact) = rule.size.filter(|exact| size != *exact) {
        problems.push(format!("size is {size}, and must be {exact}"));
    }
    if let Some(most) = rule.max_size.filter(|most| size > *most) {
        problems.push(format!("size is {size}, and must be at most {most}"));
    }
    if let Some(exact) = rule.align.filter(|exact| layout.align != Some(*exact)) {
        let align = layout.align.map_or("unknown".to_owned(), |align| align.to_string());
        problems.push(format!("alignment is {align}, and must be {exact}"));
    }
    if !rule.no_padding && peers.is_empty() {
        return problems;
    }
    let layout = opened(layout, &side.listed);
    let listing = |lead: &str, items: Vec<String>| {
        (!items.is_empty()).then(|| format!("{lead}: {}", abridged(items, SHOWN).join(", ")))
    };
    if rule.no_padding {
        problems.extend(listing("has padding, and must have none", holes(&layout, side.table)));
    }
    for peer in peers {
        let target = &peer.table.target;
        match differences(rule, &layout, side.table, peer) {
            Some(facts) => {
                problems.extend(listing(&format!("must be the same as on {target}"), facts))
            }
            None => problems.push(format!("has no layout on {target}")),
        }
    }
    problems
}

fn holes(layout: &Layout, table: &Table) -> Vec<String> {
    let gaps = layout.deep_gaps(table.byte_order.unwrap_or_default());
    // A type that lies in several members is told of once.
    let distinct = grouped(gaps.iter().map(|(gap, key)| ((gap.bit_offset, gap.bit_size, key), ())));
    let describe = |((first, bits, key), _): ((u64, u64, &Option<&str>), _)| {
        let inside = key.map(|key| format!(" in {key}")).unwrap_or_default();
        format!("{} at {}{inside}", length(bits), first / 8)
    };
    distinct.into_iter().map(describe).collect()
}

/// Where `layout` lies otherwise than its namesake on `peer`, if it has one. Targets name functions
/// in their own ways.
fn differences(rule: &Rule, layout: &Layout, table: &Table, peer: &Side) -> Option<Vec<String>> {
    let against = |other: &Layout| {
        let orders = [peer.table.byte_order, table.byte_order];
        let mut changes = memory_changes([&opened(other, &peer.listed), layout], orders);
        changes.retain(|change| match change.kind {
            ChangeKind::Slots => false,
            ChangeKind::Align => rule.same_layout,
            _ => true,
        });
        changes
    };
    let describe = |Change { kind, member, before, after }| {
        let member = member.map(|path| path + " ").unwrap_or_default();
        format!("{member}{} {after} (there {before})", fact(kind))
    };
    let closest = peer.table.named(&layout.name).iter().map(against).min_by_key(Vec::len)?;
    Some(closest.into_iter().map(describe).collect())
}
