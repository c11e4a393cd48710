//! Targets side by side: what differs, and the root cause of each difference.

mod examine;
mod finding;
mod result;
mod rows;
mod rules;
mod scalars;
mod sides;
pub(crate) mod spelling;
mod trace;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::matching::{Everywhere, match_types};
use crate::model::{Failure, Report, SCHEMA_VERSION, TargetReport};
use examine::{Differing, classes, examine, named};
use finding::{Statement, Statements, Value};
pub use result::{
    Cause, CauseKind, Column, ComparedTarget, Comparison, Difference, Missing, Reason, Row,
};

/// Compares every target of the inputs. With `expand`, the rows also list what differs inside named
/// members. Causes reach into members that were measured with
/// [`Request::expand`](crate::Request::expand), or whose types a saved report lists.
///
/// ```no_run
/// use layoutprobe::analysis::compare::compare;
/// use layoutprobe::{Request, Source};
///
/// let targets = vec!["host".parse()?, "i686-linux-gnu".parse()?];
/// let request = Request { targets, expand: true, ..Request::new(Source::file("wire.h")) };
/// for difference in compare(vec![layoutprobe::measure(&request)?], false).differences {
///     println!("{}: {}", difference.name, difference.cause);
/// }
/// # Ok::<(), layoutprobe::Error>(())
/// ```
pub fn compare(mut inputs: Vec<Report>, expand: bool) -> Comparison {
    let errors: Vec<Failure> =
        inputs.iter_mut().flat_map(|input| std::mem::take(&mut input.errors)).collect();
    let (targets, reports) = sides::sides(inputs);
    let names: Vec<String> = targets.iter().map(|side| side.target.clone()).collect();
    let types = match_types(&reports);
    let differing: Vec<Differing> =
        types.par_iter().filter_map(|layouts| examine(layouts, &reports, &names, expand)).collect();
    let missing = missing(&types, &reports, &names);
    let agree = |a: &usize, b: &usize| {
        let together = |column: &Vec<usize>| column.contains(a) == column.contains(b);
        differing.iter().all(|found| found.columns.iter().all(together))
            && types.iter().all(|layouts| layouts[*a].is_some() == layouts[*b].is_some())
    };
    let identical_targets: Vec<Vec<String>> = classes(0..names.len(), agree)
        .iter()
        .filter(|set| set.len() > 1)
        .map(|set| named(set, &names))
        .collect();
    let (causes, differences) = group_by_cause(differing, &names);
    Comparison {
        schema: SCHEMA_VERSION,
        targets,
        compared: types.iter().filter(|layouts| layouts.iter().flatten().count() > 1).count(),
        identical_targets,
        notes: notes(&reports, &names),
        causes,
        differences,
        missing,
        errors,
    }
}

fn group_by_cause(differing: Vec<Differing>, names: &[String]) -> (Vec<Cause>, Vec<Difference>) {
    let mut roots = Statements::default();
    let mut affected = Vec::new();
    let mut differences = Vec::with_capacity(differing.len());
    for (index, Differing { mut difference, reasons, .. }) in differing.into_iter().enumerate() {
        difference.settled =
            reasons.iter().all(|(statement, _)| statement.kind != CauseKind::Unsettled);
        for (statement, inherited_from) in reasons {
            let root = roots.add(statement.root());
            affected.resize(roots.all.len(), Vec::new());
            if affected[root].last() != Some(&index) {
                affected[root].push(index);
            }
            difference.reasons.push(Reason { text: statement.text(names), inherited_from, root });
        }
        difference.cause =
            difference.reasons.iter().map(Reason::sentence).collect::<Vec<String>>().join("; ");
        differences.push(difference);
    }
    let mut ranking: Vec<usize> = (0..affected.len()).collect();
    ranking.sort_by_key(|root| std::cmp::Reverse(affected[*root].len()));
    let mut rank_of: Vec<usize> = vec![0; ranking.len()];
    ranking.iter().enumerate().for_each(|(rank, root)| rank_of[*root] = rank);
    differences
        .iter_mut()
        .flat_map(|found| &mut found.reasons)
        .for_each(|reason| reason.root = rank_of[reason.root]);
    let cause = |root: usize| Cause {
        kind: roots.all[root].kind,
        cause: roots.all[root].text(names),
        types: affected[root].iter().map(|index| differences[*index].name.clone()).collect(),
    };
    (ranking.into_iter().map(cause).collect(), differences)
}

fn missing(types: &[Everywhere], reports: &[TargetReport], names: &[String]) -> Vec<Missing> {
    let skipped: Vec<FxHashMap<&str, &crate::model::Reason>> = reports
        .iter()
        .map(|report| {
            report.skipped.iter().map(|skipped| (skipped.name.as_str(), &skipped.reason)).collect()
        })
        .collect();
    let mut wanted: Vec<(&str, Vec<usize>)> = Vec::new();
    let mut seen: rustc_hash::FxHashSet<&str> = Default::default();
    for layouts in types {
        let name: &str = layouts.iter().flatten().next().map_or("", |layout| &layout.name);
        seen.insert(name);
        wanted
            .push((name, (0..reports.len()).filter(|target| layouts[*target].is_none()).collect()));
    }
    let never_measured = reports
        .iter()
        .flat_map(|report| &report.skipped)
        .filter(|skipped| seen.insert(&skipped.name));
    wanted.extend(
        never_measured.map(|skipped| (skipped.name.as_str(), (0..reports.len()).collect())),
    );
    let mut missing = Vec::new();
    for (name, lacking) in wanted {
        let reason = |target: &usize| skipped[*target].get(name).copied();
        for alike in classes(lacking.into_iter(), |a, b| reason(a) == reason(b)) {
            missing.push(Missing {
                name: name.to_owned(),
                targets: named(&alike, names),
                reason: reason(&alike[0]).cloned(),
            });
        }
    }
    missing
}

/// What changes the meaning of bytes that lie in the same places.
fn notes(reports: &[TargetReport], names: &[String]) -> Vec<String> {
    let note = |lead: &str, value: fn(&TargetReport) -> &'static str| -> Option<String> {
        let values = reports
            .iter()
            .map(|report| Value::Words(value(report).to_owned()))
            .enumerate()
            .collect();
        let statement = Statement { kind: CauseKind::ByteOrder, lead: lead.to_owned(), values };
        reports
            .iter()
            .any(|report| value(report) != value(&reports[0]))
            .then(|| statement.text(names))
    };
    let byte_order = note("numbers are", |report| report.byte_order.name());
    let sign = |report: &TargetReport| match report.char_signed {
        Some(true) => "signed",
        _ => "unsigned",
    };
    let is_known = reports.iter().all(|report| report.char_signed.is_some());
    let sign = note("plain `char` is", sign).filter(|_| is_known);
    byte_order.into_iter().chain(sign).collect()
}
