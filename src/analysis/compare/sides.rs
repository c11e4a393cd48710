//! Turns reports into the sides of a comparison.

use rustc_hash::FxHashMap;

use super::ComparedTarget;
use crate::limits;
use crate::model::{Layout, Member, Report, TargetReport, TypeClass};

/// The members that opening one target's fields may add. Past it, fields stay closed.
const OPENED_MEMBERS: usize = 1_000_000;

/// A report to compare.
#[derive(Debug, Clone)]
pub struct Input {
    /// Its layouts. Causes reach into members where [`Request::expand`](crate::Request::expand) was set, or where
    /// the report also has the member's type.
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
                notes: target.notes.clone(),
            });
            if origin.is_some() {
                open_fields(&mut target.types);
            }
            reports.push(target);
        }
    }
    let mut taken: FxHashMap<String, usize> = FxHashMap::default();
    for side in &mut described {
        let is_shared: bool = reports.iter().filter(|other| other.target == side.target).count() > 1;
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

/// Gives each closed field the inside of its type, where the report has that type.
fn open_fields(types: &mut [Layout]) {
    let mut known: FxHashMap<String, Option<(u64, Vec<Member>)>> = FxHashMap::default();
    for layout in types.iter() {
        // A name that two sources use for their own types tells nothing.
        let inside = || Some((layout.size, layout.members.clone()));
        known.entry(layout.name.clone()).and_modify(|clash| *clash = None).or_insert_with(inside);
    }
    let mut budget: usize = OPENED_MEMBERS;
    types.iter_mut().for_each(|layout| open(&mut layout.members, &known, 0, &mut budget));
}

fn open(
    members: &mut [Member],
    known: &FxHashMap<String, Option<(u64, Vec<Member>)>>,
    depth: usize,
    budget: &mut usize,
) {
    for member in members {
        *budget = budget.saturating_sub(usize::from(depth > 0));
        let is_record: bool = matches!(member.class, Some(TypeClass::Struct | TypeClass::Union));
        if is_record && member.members.is_empty() && depth < limits::NESTING / 4 && *budget > 0 {
            let scalar = super::scalars::Scalar::of(member);
            let bare = |name: &str| {
                known.get(["struct ", "union ", "class "].iter().find_map(|word| name.strip_prefix(word))?)
            };
            let found = [scalar.resolved, scalar.declared].into_iter().find_map(|name| known.get(name).or(bare(name)));
            if let Some(Some((size, inside))) = found
                && scalar.size.is_none_or(|own| own == *size)
            {
                member.members.clone_from(inside);
                member.members.iter_mut().for_each(|inner| inner.shift(member.offset));
            }
        }
        open(&mut member.members, known, depth + 1, budget);
    }
}
