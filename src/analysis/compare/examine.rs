//! Compares one type on all targets.

use super::finding::{Finding, Statement, Statements};
use super::result::{Column, Difference};
use super::trace::trace;
use super::{rows, rules, scalars};
use crate::analysis::matching::Everywhere;
use crate::analysis::placement::{has_microsoft_bit_fields, has_microsoft_classes};
use crate::model::{Layout, TargetReport, memory_changes};

/// Sorts targets into classes, each of those that are the `same` as its first.
pub(super) fn classes(
    targets: impl Iterator<Item = usize>,
    same: impl Fn(&usize, &usize) -> bool,
) -> Vec<Vec<usize>> {
    let mut classes: Vec<Vec<usize>> = Vec::new();
    for target in targets {
        match classes.iter_mut().find(|class| same(&class[0], &target)) {
            Some(class) => class.push(target),
            None => classes.push(vec![target]),
        }
    }
    classes
}

pub(super) fn named(targets: &[usize], names: &[String]) -> Vec<String> {
    targets.iter().map(|target| names[*target].clone()).collect()
}

/// A type that differs, before its causes are grouped with those of other types.
pub(super) struct Differing {
    pub difference: Difference,
    /// The targets of each column.
    pub columns: Vec<Vec<usize>>,
    /// Each reason, with the types that it is inherited from.
    pub reasons: Vec<(Statement, Vec<String>)>,
}

fn are_twins(a: &Layout, b: &Layout) -> bool {
    (a.size, a.align, a.kind) == (b.size, b.align, b.kind)
        && (&a.members, &a.value, &a.enumerators) == (&b.members, &b.value, &b.enumerators)
}

/// Versions of one C++ library may rename what is private to it. Two libraries may also put the
/// same scalars in another order, which only the names tell.
fn lie_alike(layouts: [&Layout; 2], reports: [&TargetReport; 2]) -> bool {
    let orders = reports.map(|report| Some(report.byte_order));
    let without_private_names = || {
        // Version 1 does not say what type a typedef names.
        let type_key = layouts.iter().find_map(|layout| layout.type_key.clone());
        let mut layouts = layouts.map(|own| Layout { type_key: type_key.clone(), ..own.clone() });
        layouts.iter_mut().for_each(Layout::hide_library);
        memory_changes(layouts.each_ref(), orders).is_empty()
    };
    let changes = memory_changes(layouts, orders);
    let may_be_names = changes.iter().all(|change| change.member.is_some());
    changes.is_empty()
        || may_be_names && rules::other_libraries(reports).is_none() && without_private_names()
}

/// How a type differs, if it does.
pub(super) fn examine(
    everywhere: &Everywhere,
    reports: &[TargetReport],
    names: &[String],
    expand: bool,
) -> Option<Differing> {
    let absent = Layout::default();
    let layouts: Vec<&Layout> = everywhere.iter().map(|layout| layout.unwrap_or(&absent)).collect();
    let present = (0..reports.len()).filter(|target| everywhere[*target].is_some());
    let columns = classes(present, |a, b| {
        are_twins(layouts[*a], layouts[*b])
            || lie_alike([layouts[*a], layouts[*b]], [&reports[*a], &reports[*b]])
    });
    if columns.len() < 2 {
        return None;
    }
    let column = |targets: &Vec<usize>| Column {
        targets: named(targets, names),
        evidence: targets.iter().map(|target| layouts[*target].evidence.name()).collect(),
        layout: layouts[targets[0]].clone(),
    };
    let mut shown: Vec<Column> = columns.iter().map(column).collect();
    let rows = rows::rows_to_show(&mut shown, expand);
    let Layout { name, kind, .. } = layouts[columns[0][0]];
    let difference = Difference {
        name: name.clone(),
        kind: *kind,
        columns: shown,
        rows,
        ..Difference::default()
    };
    Some(Differing { difference, reasons: reasons(&columns, &layouts, reports), columns })
}

fn reasons(
    columns: &[Vec<usize>],
    layouts: &[&Layout],
    reports: &[TargetReport],
) -> Vec<(Statement, Vec<String>)> {
    // Targets of one column can still differ in what a cause says of them, such as the type behind
    // a typedef.
    let abi = |target: &usize| {
        let report = &reports[*target];
        (
            report.byte_order,
            has_microsoft_bit_fields(report),
            has_microsoft_classes(report),
            &report.compiler.cxx_library,
        )
    };
    let is_alike = |a: &usize, b: &usize| abi(a) == abi(b) && are_twins(layouts[*a], layouts[*b]);
    let variants: Vec<Vec<Vec<usize>>> =
        columns.iter().map(|column| classes(column.iter().copied(), is_alike)).collect();
    let mut findings = Vec::new();
    for (index, column) in variants.iter().enumerate() {
        for (a, b) in
            column.iter().flat_map(|a| variants[index + 1..].iter().flatten().map(move |b| (a, b)))
        {
            let traced = trace([&reports[a[0]], &reports[b[0]]], [layouts[a[0]], layouts[b[0]]]);
            let admission = traced.is_empty().then(|| Finding::unsettled("why it differs"));
            findings.extend(
                traced.into_iter().chain(admission).map(|finding| (finding, [&a[..], &b[..]])),
            );
        }
    }
    scalars::unite_wide_integers(&mut findings);
    let mut statements = Statements::default();
    let mut sources = Vec::new();
    for (finding, targets) in findings {
        let place = statements.add(Statement::of(&finding, targets));
        sources.resize(statements.all.len(), Vec::new());
        sources[place].push(finding.via);
    }
    statements.all.into_iter().zip(sources.into_iter().map(inherited_from)).collect()
}

/// The distinct types that bring a cause in, or none if the type's own members have it too.
fn inherited_from(sources: Vec<Option<String>>) -> Vec<String> {
    let mut types: Vec<String> = sources.into_iter().collect::<Option<_>>().unwrap_or_default();
    types.sort_unstable();
    types.dedup();
    types
}
