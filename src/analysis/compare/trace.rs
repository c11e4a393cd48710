//! Traces the difference between two layouts of one type to its roots.
//!
//! Two records with the same members, member sizes and gaps are the same. So each gap that differs
//! is examined. If one rule gives both places, and would with the other side's alignment too, the
//! gap only follows from an earlier difference. Otherwise the alignment or the rule is a cause, and
//! where no rule fits the trace says so.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::finding::Finding;
use super::result::CauseKind;
use super::rules;
use super::scalars::{self, Scalar};
use crate::analysis::matching::keyed;
use crate::analysis::steps::{Record, Rule, Step, declared_names, type_align, wanted_align};
use crate::model::{ChangeKind, Layout, Member, MemberKind, TargetReport, TypeKind, diff};
use crate::words::counted;

/// The causes for which two layouts of one type differ, each once.
pub(super) fn trace(targets: [&TargetReport; 2], layouts: [&Layout; 2]) -> Vec<Finding> {
    let [a, b] = layouts;
    let name = format!("`{}`", a.name);
    let mut found = Found::default();
    if a.kind.is_record() != b.kind.is_record()
        || (a.kind == TypeKind::Union) != (b.kind == TypeKind::Union)
    {
        let kinds = layouts.map(|layout| format!("`{}`", layout.kind.name()));
        found.shape.push(Finding::fact(
            CauseKind::Declaration,
            format!("{name} is of kind"),
            kinds,
        ));
    } else if a.kind.is_record() {
        let records = layouts.map(Record::of);
        found = Trace { targets, records, name: &name, scope: &Scope::new(records) }.run();
    } else {
        if diff(a, b).iter().any(|it| it.kind == ChangeKind::Enumerator) && a.value.is_none() {
            found.shape.push(rules::other_values(&name));
        }
        if let [Some(a), Some(b)] = layouts.map(|layout| layout.value.as_deref()) {
            found.shape.extend(rules::other_contents(targets, [a, b], || name.clone()));
            if a.element_size() == b.element_size() && a.is_record() && b.is_record() {
                let records = [0, 1].map(|side| Record::of(layouts[side]).inside([a, b][side]));
                let scope = &Scope::new(records);
                found.shape.extend(Trace { targets, records, name: &name, scope }.run().shape);
            }
        }
        let sides = layouts.map(Scalar::whole);
        found.shape.extend((a.size != b.size).then(|| scalars::size_cause(&sides, &name)));
        found.align.extend((a.align != b.align).then(|| scalars::align_cause(&sides, &name)));
    }
    found.shape.append(&mut found.align);
    distinct(found.shape)
}

fn distinct(mut findings: Vec<Finding>) -> Vec<Finding> {
    let mut seen = FxHashSet::default();
    findings.retain(|finding| seen.insert(finding.clone()));
    findings
}

/// The causes in one record. They are kept apart since packing can hide an alignment from the
/// enclosing record.
#[derive(Default)]
struct Found {
    /// Those that change its size or its inside.
    shape: Vec<Finding>,
    /// Those that change its alignment.
    align: Vec<Finding>,
}

/// One record on two targets.
struct Trace<'a, 'b> {
    targets: [&'a TargetReport; 2],
    records: [Record<'a>; 2],
    /// The record as sentences name it.
    name: &'b str,
    scope: &'b Scope<'a>,
}

/// The named record around any anonymous ones.
struct Scope<'a> {
    records: [Record<'a>; 2],
    names: OnceCell<[FxHashSet<&'a str>; 2]>,
}

impl<'a> Scope<'a> {
    fn new(records: [Record<'a>; 2]) -> Scope<'a> {
        Scope { records, names: OnceCell::new() }
    }

    fn has(&self, side: usize, name: &str) -> bool {
        let names =
            || self.records.map(|record| record.members.iter().flat_map(declared_names).collect());
        self.names.get_or_init(names)[side].contains(name)
    }
}

impl<'a> Trace<'a, '_> {
    fn run(&self) -> Found {
        let [a, b] = &self.records;
        let steps = self.records.each_ref().map(Record::steps);
        let step_of: [FxHashMap<*const Member, &Step>; 2] = steps.each_ref().map(|steps| {
            steps
                .iter()
                .map(|step| (step.member.map_or(std::ptr::null(), std::ptr::from_ref), step))
                .collect()
        });
        let both_steps = |members: [*const Member; 2]| {
            Some([*step_of[0].get(&members[0])?, *step_of[1].get(&members[1])?])
        };
        let theirs = keyed(b.members);
        let mut unmatched: FxHashMap<_, usize> =
            theirs.iter().enumerate().map(|(index, (key, _))| (*key, index)).collect();
        let mut found = Found::default();
        let mut alone: [Vec<&Member>; 2] = Default::default();
        let mut furthest = None;
        for (key, member) in keyed(a.members) {
            let Some(index) = unmatched.remove(&key) else {
                alone[0].push(member);
                continue;
            };
            let pair = [member, theirs[index].1];
            let inner = self.member(pair);
            found.shape.extend(inner.shape);
            if let Some(cause) = rules::shared_virtual_base(&self.records, pair) {
                found.shape.push(cause);
            } else if let Some(steps) = both_steps(pair.map(std::ptr::from_ref)) {
                if !a.is_union && furthest > Some(index) {
                    found.shape.push(rules::other_order(self.targets, member, self.name));
                }
                furthest = furthest.max(Some(index));
                found.shape.extend(self.gap(steps, &inner.align));
            } else {
                found.shape.extend(rules::empty_object(&self.records, pair));
            }
            if self.wider_side().is_some_and(|side| self.sets_alignment(side, pair[side])) {
                found.align.extend(inner.align);
            }
        }
        alone[1] = theirs
            .iter()
            .filter(|(key, _)| unmatched.contains_key(key))
            .map(|(_, member)| *member)
            .collect();
        let presence = rules::presence(self.targets, &alone, self.name, |side, name| {
            self.scope.has(side, name)
        });
        if let Some(side) = self.wider_side() {
            if alone[side].iter().any(|member| self.sets_alignment(side, member)) {
                found.align.extend(presence.iter().cloned());
            }
            if found.align.is_empty() && a.size.is_some() {
                let lead = format!(
                    "{}, for a reason that is not in its named members, aligns to",
                    self.name
                );
                found.align.push(Finding::fact(CauseKind::Attribute, lead, [a.align, b.align]));
            }
        }
        found.shape.extend(presence);
        found.align = distinct(found.align);
        if let Some(steps) = both_steps([std::ptr::null(); 2]) {
            found.shape.extend(self.gap(steps, &found.align));
        }
        Found { shape: distinct(found.shape), align: found.align }
    }

    fn subject(&self, member: &Member) -> String {
        format!("`{}` in {}", member.label(), self.name)
    }

    fn wider_side(&self) -> Option<usize> {
        let [a, b] = &self.records;
        (a.align != b.align).then_some(usize::from(b.align > a.align))
    }

    fn sets_alignment(&self, side: usize, member: &Member) -> bool {
        self.records[side].align_of(member) == self.records[side].align
    }

    /// The causes of a gap that differs. `align` has those for which the alignment behind the gap
    /// differs.
    fn gap(&self, steps: [&Step; 2], align: &[Finding]) -> Vec<Finding> {
        let [a, b] = steps;
        if a.gap() == b.gap() {
            return Vec::new();
        }
        match Rule::ALL.into_iter().find(|rule| a.follows(*rule) && b.follows(*rule)) {
            Some(rule) if a.realigned(b).follows(rule) && b.realigned(a).follows(rule) => {
                Vec::new()
            }
            Some(_) => {
                let resized = a
                    .member
                    .zip(b.member)
                    .filter(|_| a.shape.unit != b.shape.unit && a.shape.unit != 0);
                let unit = resized
                    .map(|(a, b)| scalars::size_cause(&Scalar::pair([a, b]), &self.subject(a)));
                align.iter().cloned().chain(unit).collect()
            }
            None if !std::ptr::eq(self.records[0].members, self.scope.records[0].members) => {
                vec![rules::other_rule(
                    self.targets,
                    steps,
                    &format!("an anonymous member of {}", self.name),
                )]
            }
            None => vec![rules::other_rule(self.targets, steps, self.name)],
        }
    }

    /// What differs in one member by itself. Its `align` has the causes for its alignment in this
    /// record.
    fn member(&self, pair: [&'a Member; 2]) -> Found {
        let [a, b] = pair;
        let sides = Scalar::pair(pair);
        let subject = || self.subject(a);
        // `_Atomic` can widen and align a record, which nothing inside it explains.
        let is_widened = sides[0].is_atomic()
            && (sides[0].size, sides[0].align) != (sides[1].size, sides[1].align);
        let mut found = if a.members.is_empty() || b.members.is_empty() || is_widened {
            let is_resized = sides[0].size.zip(sides[1].size).is_some_and(|(a, b)| a != b);
            // A base's size and a bit-field's come from what they hold, not from their type.
            let is_cause = is_resized && a.kind != MemberKind::BitField && !a.kind.is_base();
            let cause = |own: fn(&[Scalar; 2], &str) -> Finding| {
                rules::other_library(self.targets, sides[0].resolved)
                    .unwrap_or_else(|| own(&sides, &subject()))
            };
            Found {
                shape: Vec::from_iter(is_cause.then(|| cause(scalars::size_cause))),
                align: Vec::from_iter(
                    (sides[0].align != sides[1].align).then(|| cause(scalars::align_cause)),
                ),
            }
        } else {
            self.inside(pair, &sides)
        };
        if a.count != b.count {
            let counts = pair.map(|member| counted(member.count.unwrap_or(1), "element"));
            found.shape.push(Finding::fact(
                CauseKind::ArrayLength,
                format!("{} has", subject()),
                counts,
            ));
        }
        found.shape.extend(rules::own_facts(self.targets, pair, subject));
        found.shape.extend(rules::other_contents(self.targets, pair, subject));
        let aligns: [u64; 2] = [self.records[0].align_of(a), self.records[1].align_of(b)];
        let lower: usize = usize::from(aligns[1] < aligns[0]);
        if aligns[0] == aligns[1] {
            found.align.clear();
        } else if aligns[lower] < wanted_align(pair[lower]) {
            found.align = vec![rules::packing(&self.records, pair[lower], lower, self.name)];
        } else if wanted_align(pair[1 - lower]) > type_align(pair[1 - lower]) {
            found.align = vec![Finding::fact(
                CauseKind::Attribute,
                format!("{} is declared to align to", subject()),
                aligns,
            )];
        }
        found
    }

    /// What differs inside a base, an anonymous member or an expanded field.
    fn inside(&self, pair: [&'a Member; 2], sides: &[Scalar; 2]) -> Found {
        let declared = sides[0].declared;
        let subject = self.subject(pair[0]);
        let has_type_name = pair[0].name.is_some() && !sides[0].is_unnamed();
        let name = match pair[0].name {
            None => self.name.to_owned(),
            Some(_) if has_type_name => format!("`{}`", scalars::abridged(declared)),
            Some(_) => subject.clone(),
        };
        let records = [self.records[0].inside(pair[0]), self.records[1].inside(pair[1])];
        let own = Scope::new(records);
        let scope = if pair[0].name.is_none() { self.scope } else { &own };
        let mut found = Trace { targets: self.targets, records, name: &name, scope }.run();
        if has_type_name {
            // Two different types differ inside in ways that are beside the point.
            let outer_cause = rules::other_library(self.targets, sides[0].resolved).or_else(|| {
                (declared != sides[1].declared).then(|| scalars::other_type(sides, &subject))
            });
            for findings in [&mut found.shape, &mut found.align] {
                match &outer_cause {
                    Some(cause) if !findings.is_empty() => *findings = vec![cause.clone()],
                    _ => findings
                        .iter_mut()
                        .for_each(|finding| finding.via = Some(scalars::abridged(declared))),
                }
            }
        }
        found
    }
}
