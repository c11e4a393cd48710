//! Turns reports into the sides of a comparison.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ComparedTarget;
use super::scalars::Scalar;
use crate::analysis::steps::element_size;
use crate::model::{Layout, Member, Report, TargetReport, TypeClass, without_keyword};

/// The members that opening one target's fields may add. Past it, fields stay closed.
const OPENED_MEMBERS: usize = 250_000;
/// How deep they are opened.
const OPENED_DEPTH: usize = 32;

/// A report to compare.
#[derive(Debug, Clone)]
pub struct Input {
    /// Its layouts. Causes reach into members where [`Request::expand`](crate::Request::expand) was
    /// set, or where the report also has the member's type.
    pub report: Report,
    /// The file that it was saved in, which tells apart targets of one name.
    pub origin: Option<String>,
}

impl From<Report> for Input {
    fn from(report: Report) -> Input {
        Input { report, origin: None }
    }
}

/// Every target of the inputs, under a name of its own.
pub(super) fn sides(inputs: Vec<Input>) -> (Vec<ComparedTarget>, Vec<TargetReport>) {
    let (mut described, mut reports): (Vec<ComparedTarget>, Vec<TargetReport>) = Default::default();
    for Input { report, origin } in inputs {
        for mut target in report.targets {
            described.push(ComparedTarget {
                target: target.target.clone(),
                triple: target.triple.clone(),
                report: origin.clone(),
                compiler: target.compiler.clone(),
                runner: target.runner.clone(),
                byte_order: target.byte_order,
                notes: target.notes.iter().map(ToString::to_string).collect(),
            });
            open_fields(&mut target.types);
            reports.push(target);
        }
    }
    let mut taken = FxHashMap::default();
    for side in &mut described {
        let is_shared = reports.iter().filter(|other| other.target == side.target).count() > 1;
        if let Some(origin) = side.report.as_ref().filter(|_| is_shared) {
            side.target = format!("{} ({origin})", side.target);
        }
        let count: &mut usize = taken.entry(side.target.clone()).or_default();
        *count += 1;
        if *count > 1 {
            side.target = format!("{} #{count}", side.target);
        }
    }
    (described, reports)
}

/// The size and members of a type, by name. A name that two sources use for their own types tells
/// nothing.
type Insides = FxHashMap<String, Option<(u64, Vec<Member>)>>;

/// Gives each closed field the inside of its type, where the report has that type. Even an expanded
/// measurement leaves flexible arrays closed.
fn open_fields(types: &mut [Layout]) {
    let mut wanted = FxHashSet::default();
    let mut pending: Vec<&Member> = types.iter().flat_map(|layout| &layout.members).collect();
    while let Some(member) = pending.pop() {
        wanted.extend(closed_type_names(member));
        pending.extend(&member.members);
    }
    let mut known = Insides::default();
    for layout in types.iter().filter(|layout| wanted.contains(layout.name.as_str())) {
        let inside = || Some((layout.size, layout.members.clone()));
        known.entry(layout.name.clone()).and_modify(|clash| *clash = None).or_insert_with(inside);
    }
    let mut budget = OPENED_MEMBERS;
    types.iter_mut().for_each(|layout| open(&mut layout.members, &known, 0, &mut budget));
}

/// The names under which a report may list the type of a closed field that is a record.
fn closed_type_names(member: &Member) -> Vec<&str> {
    if !member.members.is_empty()
        || !matches!(member.class, Some(TypeClass::Struct | TypeClass::Union))
    {
        return Vec::new();
    }
    let Scalar { declared, resolved, .. } = Scalar::of(member);
    vec![resolved, without_keyword(resolved), declared]
}

fn open(members: &mut [Member], known: &Insides, depth: usize, budget: &mut usize) {
    for member in members {
        if let Some(Some((size, inside))) =
            closed_type_names(member).into_iter().find_map(|name| known.get(name))
            && element_size(member).is_none_or(|own| own == *size)
            && depth < OPENED_DEPTH
            && let Some(left) = budget.checked_sub(count(inside))
        {
            *budget = left;
            member.members.clone_from(inside);
            member.members.iter_mut().for_each(|inner| inner.shift(member.offset));
        }
        open(&mut member.members, known, depth + 1, budget);
    }
}

fn count(members: &[Member]) -> usize {
    members.iter().map(|member| 1 + count(&member.members)).sum()
}
