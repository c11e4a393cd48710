//! Targets side by side: what differs, and the root cause of each difference.

mod finding;
mod result;
mod rows;
mod rules;
mod scalars;
mod sides;
mod trace;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::matching::{Everywhere, match_types};
use super::placement::{has_microsoft_bit_fields, has_microsoft_classes};
use crate::model::{Failure, Layout, SCHEMA_VERSION, TargetReport};
use finding::{Finding, Statement, Statements, Value};
pub use result::{Cause, CauseKind, Column, ComparedTarget, Comparison, Difference, Missing, Reason, Row};
pub use sides::Input;

/// Compares every target of the inputs. With `expand`, the rows also list what differs inside named members.
///
/// ```no_run
/// use layoutprobe::analysis::compare::compare;
/// use layoutprobe::{Request, Source};
///
/// let targets = vec!["host".parse()?, "i686-linux-gnu".parse()?];
/// let request = Request { targets, expand: true, ..Request::new(Source::file("wire.h")) };
/// for difference in compare(vec![layoutprobe::measure(&request)?.into()], false).differences {
///     println!("{}: {}", difference.name, difference.cause);
/// }
/// # Ok::<(), layoutprobe::Error>(())
/// ```
pub fn compare(mut inputs: Vec<Input>, expand: bool) -> Comparison {
    let errors: Vec<Failure> = inputs.iter_mut().flat_map(|input| std::mem::take(&mut input.report.errors)).collect();
    let (targets, reports) = sides::sides(inputs);
    let names: Vec<String> = targets.iter().map(|side| side.target.clone()).collect();
    let types: Vec<Everywhere> = match_types(&reports);
    let differing: Vec<Differing> =
        types.par_iter().filter_map(|layouts| examine(layouts, &reports, &names, expand)).collect();
    let missing: Vec<Missing> = missing(&types, &reports, &names);
    let agree = |a: &usize, b: &usize| {
        let together = |column: &Vec<usize>| column.contains(a) == column.contains(b);
        differing.iter().all(|found| found.columns.iter().all(together))
            && types.iter().all(|layouts| layouts[*a].is_some() == layouts[*b].is_some())
    };
    let identical_targets: Vec<Vec<String>> =
        classes(0..names.len(), agree).iter().filter(|set| set.len() > 1).map(|set| named(set, &names)).collect();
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

/// Sorts targets into classes, each of those that are the `same` as its first.
fn classes(targets: impl Iterator<Item = usize>, same: impl Fn(&usize, &usize) -> bool) -> Vec<Vec<usize>> {
    let mut classes: Vec<Vec<usize>> = Vec::new();
    for target in targets {
        match classes.iter_mut().find(|class| same(&class[0], &target)) {
            Some(class) => class.push(target),
            None => classes.push(vec![target]),
        }
    }
    classes
}

fn named(targets: &[usize], names: &[String]) -> Vec<String> {
    targets.iter().map(|target| names[*target].clone()).collect()
}

/// A type that differs, before its causes are grouped with those of other types.
struct Differing {
    difference: Difference,
    columns: Vec<Vec<usize>>,
    /// Each reason, with the types that it is inherited from.
    reasons: Vec<(Statement, Vec<String>)>,
}

fn examine(everywhere: &Everywhere, reports: &[TargetReport], names: &[String], expand: bool) -> Option<Differing> {
    let absent: Layout = Layout::default();
    let layout = |target: &usize| everywhere[*target].unwrap_or(&absent);
    let is_twin = |a: &usize, b: &usize| {
        let [a, b] = [a, b].map(layout);
        (a.size, a.align, a.kind) == (b.size, b.align, b.kind) && a.members == b.members
    };
    let present = (0..reports.len()).filter(|target| everywhere[*target].is_some());
    let columns: Vec<Vec<usize>> =
        classes(present, |a, b| is_twin(a, b) || rows::layout_changes(layout(a), layout(b)).is_empty());
    if columns.len() < 2 {
        return None;
    }
    // Targets of one column can still differ in what a cause says of them, such as the type behind a typedef.
    let abi = |target: &usize| {
        let report: &TargetReport = &reports[*target];
        (
            report.byte_order,
            has_microsoft_bit_fields(report),
            has_microsoft_classes(report),
            &report.compiler.cxx_library,
        )
    };
    let variants: Vec<Vec<Vec<usize>>> = columns
        .iter()
        .map(|column| classes(column.iter().copied(), |a, b| abi(a) == abi(b) && is_twin(a, b)))
        .collect();
    let mut statements: Statements = Statements::default();
    let mut sources: Vec<Vec<Option<String>>> = Vec::new();
    for (index, column) in variants.iter().enumerate() {
        for (a, b) in column.iter().flat_map(|a| variants[index + 1..].iter().flatten().map(move |b| (a, b))) {
            let mut findings: Vec<Finding> = trace::trace([&reports[a[0]], &reports[b[0]]], [&a[0], &b[0]].map(layout));
            if findings.is_empty() {
                findings.push(Finding::unsettled("why it differs"));
            }
            for finding in findings {
                let place: usize = statements.add(Statement::of(&finding, [a, b]));
                sources.resize(statements.all.len(), Vec::new());
                sources[place].push(finding.via);
            }
        }
    }
    let mut shown: Vec<Column> = columns
        .iter()
        .map(|column| Column {
            targets: named(column, names),
            evidence: column.iter().map(|target| layout(target).evidence.name()).collect(),
            layout: layout(&column[0]).clone(),
        })
        .collect();
    let rows: Vec<Row> = rows::rows_to_show(&mut shown, expand);
    let Layout { name, kind, .. } = layout(&columns[0][0]);
    let difference: Difference =
        Difference { name: name.clone(), kind: *kind, columns: shown, rows, ..Difference::default() };
    let reasons = statements.all.into_iter().zip(sources.into_iter().map(inherited_from));
    Some(Differing { difference, columns, reasons: reasons.collect() })
}

/// The distinct types that bring a cause in, or none if the type's own members have it too.
fn inherited_from(sources: Vec<Option<String>>) -> Vec<String> {
    let mut types: Vec<String> = sources.into_iter().collect::<Option<_>>().unwrap_or_default();
    types.sort_unstable();
    types.dedup();
    types
}

fn group_by_cause(differing: Vec<Differing>, names: &[String]) -> (Vec<Cause>, Vec<Difference>) {
    let mut roots: Statements = Statements::default();
    let mut affected: Vec<Vec<usize>> = Vec::new();
    let mut differences: Vec<Difference> = Vec::with_capacity(differing.len());
    for (index, Differing { mut difference, reasons, .. }) in differing.into_iter().enumerate() {
        difference.settled = reasons.iter().all(|(statement, _)| statement.kind != CauseKind::Unsettled);
        for (statement, inherited_from) in reasons {
            let root: usize = roots.add(statement.root());
            affected.resize(roots.all.len(), Vec::new());
            if affected[root].last() != Some(&index) {
                affected[root].push(index);
            }
            difference.reasons.push(Reason { text: statement.text(names), inherited_from, root });
        }
        difference.cause = difference.reasons.iter().map(Reason::sentence).collect::<Vec<String>>().join("; ");
        differences.push(difference);
    }
    let mut ranking: Vec<usize> = (0..affected.len()).collect();
    ranking.sort_by_key(|root| std::cmp::Reverse(affected[*root].len()));
    let mut rank_of: Vec<usize> = vec![0; ranking.len()];
    ranking.iter().enumerate().for_each(|(rank, root)| rank_of[*root] = rank);
    differences.iter_mut().flat_map(|found| &mut found.reasons).for_each(|reason| reason.root = rank_of[reason.root]);
    let cause = |root: usize| Cause {
        kind: roots.all[root].kind,
        cause: roots.all[root].text(names),
        types: affected[root].iter().map(|index| differences[*index].name.clone()).collect(),
    };
    (ranking.into_iter().map(cause).collect(), differences)
}

fn missing(types: &[Everywhere], reports: &[TargetReport], names: &[String]) -> Vec<Missing> {
    let skipped: Vec<FxHashMap<&str, &String>> = reports
        .iter()
        .map(|report| report.skipped.iter().map(|skipped| (skipped.name.as_str(), &skipped.reason)).collect())
        .collect();
    let mut wanted: Vec<(&str, Vec<usize>)> = Vec::new();
    let mut seen: rustc_hash::FxHashSet<&str> = Default::default();
    for layouts in types {
        let name: &str = layouts.iter().flatten().next().map_or("", |layout| &layout.name);
        seen.insert(name);
        wanted.push((name, (0..reports.len()).filter(|target| layouts[*target].is_none()).collect()));
    }
    let never_measured = reports.iter().flat_map(|report| &report.skipped).filter(|skipped| seen.insert(&skipped.name));
    wanted.extend(never_measured.map(|skipped| (skipped.name.as_str(), (0..reports.len()).collect())));
    let mut missing: Vec<Missing> = Vec::new();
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
        let values = reports.iter().map(|report| Value::Words(value(report).to_owned())).enumerate().collect();
        let statement: Statement = Statement { kind: CauseKind::ByteOrder, lead: lead.to_owned(), values };
        reports.iter().any(|report| value(report) != value(&reports[0])).then(|| statement.text(names))
    };
    let byte_order = note("numbers are", |report| report.byte_order.name());
    let sign = note("plain `char` is", |report| if report.char_signed { "signed" } else { "unsigned" });
    byte_order.into_iter().chain(sign).collect()
}
