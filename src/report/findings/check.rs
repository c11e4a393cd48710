//! The account of a table check.

use std::collections::BTreeMap;

use super::annotation::{Annotated, Annotation, Annotations, Category, on_targets};
use super::fold;
use crate::model::{ChangeKind, Value};
use crate::report::words::count;
use crate::tables::{Check, Finding, FindingKind};

const CHANGED: Category = Category {
    id: "layout-changed",
    description: "The layout of a type differs from its ground-truth table",
};
const BROKEN: Category =
    Category { id: "rule-broken", description: "A type breaks a rule of layoutprobe.toml" };

/// Each change under its type, with targets that changed alike taken together.
pub fn check_text(check: &Check) -> String {
    check.annotations().text()
}

impl Annotated for Check {
    fn annotations(&self) -> Annotations<'_> {
        let mut by_type: BTreeMap<(bool, &str), Vec<&Finding>> = BTreeMap::new();
        for finding in &self.findings {
            by_type
                .entry((finding.kind == FindingKind::Rule, &finding.type_name))
                .or_default()
                .push(finding);
        }
        let mut list = Vec::new();
        for (&(is_rule, name), findings) in &by_type {
            let on = |target: &str| -> Vec<&Finding> {
                findings.iter().copied().filter(|f| f.target == target).collect()
            };
            let accounts =
                self.targets.iter().map(|target| (target.as_str(), account(&on(target))));
            for (targets, lines) in fold(accounts.filter(|(_, lines)| !lines.is_empty())) {
                let verb = if is_rule { "breaks a rule" } else { "changed" };
                let title = format!("{name} {verb} {}", on_targets(&targets, self.targets.len()));
                let rule = if is_rule { &BROKEN } else { &CHANGED };
                list.push(Annotation {
                    rule,
                    place: on(targets[0])[0].place.clone(),
                    title,
                    lines,
                });
            }
        }
        let broken = by_type.keys().filter(|(is_rule, _)| *is_rule).count();
        let summary = summary(self, by_type.len() - broken, broken);
        Annotations { list, notes: self.notes.clone(), errors: &self.errors, summary }
    }
}

fn summary(check: &Check, changed: usize, broken: usize) -> String {
    let mut sentences = Vec::new();
    if changed > 0 {
        sentences.push(format!(
            "{} changed. If that is meant, run `layoutprobe table update`.",
            count(changed as u64, "type")
        ));
    }
    if broken > 0 {
        sentences.push(format!("{} broke a rule.", count(broken as u64, "type")));
    }
    if sentences.is_empty() && !check.targets.is_empty() {
        sentences.push(format!(
            "No change: {} on {}.",
            count(check.types as u64, "type"),
            count(check.targets.len() as u64, "target")
        ));
    }
    if !check.errors.is_empty() {
        sentences
            .push(format!("{} could not be checked.", count(check.errors.len() as u64, "target")));
    }
    sentences.join(" ")
}

/// One line for each finding, except that members which moved together share one. Those come last,
/// after their cause.
fn account(findings: &[&Finding]) -> Vec<String> {
    let (moves, others): (Vec<&Finding>, Vec<&Finding>) =
        findings.iter().partition(|finding| distance(finding).is_some());
    let mut lines: Vec<String> = others.iter().map(|finding| finding.message.clone()).collect();
    for run in moves.chunk_by(|a, b| distance(a) == distance(b)) {
        let ([first, _, _, .., last], Some(bits)) = (run, distance(run[0])) else {
            lines.extend(run.iter().map(|finding| finding.message.clone()));
            continue;
        };
        let (amount, unit) = if bits % 8 == 0 { (bits / 8, "byte") } else { (bits, "bit") };
        let plural = if amount.abs() == 1 { "" } else { "s" };
        let [first, last] =
            [first, last].map(|finding| finding.member.as_deref().unwrap_or_default());
        lines.push(format!(
            "{first} to {last}: the offsets of {} members moved by {amount:+} {unit}{plural}",
            run.len()
        ));
    }
    lines
}

/// How many bits a member moved, if that is what was found.
fn distance(finding: &Finding) -> Option<i128> {
    let unit: i128 = match finding.kind {
        FindingKind::Changed(ChangeKind::Offset) => 8,
        FindingKind::Changed(ChangeKind::BitOffset) => 1,
        _ => return None,
    };
    match (&finding.before, &finding.after) {
        (Some(Value::Number(before)), Some(Value::Number(after))) => Some((after - before) * unit),
        _ => None,
    }
}
