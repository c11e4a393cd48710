//! The summary tables of each benchmark.

use std::collections::BTreeSet;

use super::words::{self, number, percent, ratio, times};
use crate::access::{
    AccessMap, ArrayReport, Benchmark, Conditions, Operation, SharingReport, TargetTraps, Test,
    TypeCost,
};
use crate::report::grid::Grid;

pub(super) struct Section {
    pub heading: String,
    pub grid: Grid,
}

pub(super) fn sections(benchmark: &Benchmark) -> Vec<Section> {
    match benchmark {
        Benchmark::Map(map) => vec![of_map(map)],
        Benchmark::Arrays(report) => {
            Vec::from_iter((!report.rows.is_empty()).then(|| of_arrays(report)))
        }
        Benchmark::Types(report) => {
            let costly = report.types.iter().filter(|cost| !cost.members.is_empty());
            costly.flat_map(|cost| of_type(cost, &report.conditions)).collect()
        }
        Benchmark::Sharing(report) => {
            Vec::from_iter((!report.rows.is_empty()).then(|| of_sharing(report)))
        }
        Benchmark::Traps(report) => report.targets.iter().map(of_traps).collect(),
    }
}

/// A table whose first `labels` columns are text, and whose others are figures.
fn grid(labels: usize, headings: impl IntoIterator<Item = impl Into<String>>) -> Grid {
    let headings: Vec<String> = headings.into_iter().map(Into::into).collect();
    let columns = headings.len();
    Grid::new(headings).numeric(labels..columns)
}

/// `first`, then a heading for each boundary.
fn with_boundaries(
    first: &[&str],
    boundaries: &BTreeSet<u64>,
    conditions: &Conditions,
) -> Vec<String> {
    let across =
        boundaries.iter().map(|bytes| format!("across {}", words::boundary(*bytes, conditions)));
    first.iter().map(ToString::to_string).chain(across).collect()
}

fn of_map(map: &AccessMap) -> Section {
    let boundaries: BTreeSet<u64> = map.penalties.iter().map(|penalty| penalty.boundary).collect();
    let mut grid =
        grid(1, with_boundaries(&["test", "bytes", "aligned"], &boundaries, &map.conditions));
    for test in Test::ALL {
        for width in map.widths() {
            let Some(aligned) = map.row(test, width).next() else { continue };
            let of_row = || {
                map.penalties
                    .iter()
                    .filter(|penalty| (penalty.test, penalty.width) == (test, width))
            };
            let costs = boundaries.iter().map(|boundary| {
                match of_row().rfind(|each| each.boundary <= *boundary) {
                    Some(each) if each.boundary == *boundary => {
                        format!("{} ({})", number(each.cycles), times(each.ratio))
                    }
                    Some(_) => "no more".to_owned(),
                    None => String::new(),
                }
            });
            grid.push(
                [test.title().to_owned(), width.to_string(), number(aligned.cycles)]
                    .into_iter()
                    .chain(costs)
                    .collect(),
            );
        }
    }
    Section {
        heading: "Cycles, at each boundary that costs more than the smaller ones".to_owned(),
        grid,
    }
}

fn of_arrays(report: &ArrayReport) -> Section {
    let mut grid = grid(2, ["level", "operation", "size"])
        .group("natural", &["cycles"])
        .group("packed", &["cycles", "ratio"])
        .group("shifted", &["cycles", "ratio"]);
    for row in &report.rows {
        grid.push(vec![
            row.level.clone(),
            row.operation.name().to_owned(),
            words::size(row.bytes),
            number(row.natural_cycles),
            number(row.packed.cycles),
            ratio(&row.packed),
            number(row.shifted.cycles),
            ratio(&row.shifted),
        ]);
    }
    Section { heading: "Each element".to_owned(), grid }
}

fn of_type(cost: &TypeCost, conditions: &Conditions) -> Vec<Section> {
    let boundaries: BTreeSet<u64> = cost
        .members
        .iter()
        .flat_map(|member| &member.crossings)
        .map(|crossing| crossing.boundary)
        .collect();
    let mut shares = grid(
        1,
        with_boundaries(&["member", "offset", "width", "misaligned"], &boundaries, conditions),
    );
    let mut timings =
        Operation::ALL.iter().fold(Grid::new(["member", "array"]), |grid, operation| {
            grid.group(operation.name(), &["aligned", "as it is", "ratio"])
        });
    for member in &cost.members {
        let across = boundaries.iter().map(|boundary| {
            let found = member.crossings.iter().find(|crossing| crossing.boundary == *boundary);
            found.map(|crossing| percent(crossing.share)).unwrap_or_default()
        });
        let first = [
            member.name.clone(),
            member.offset.to_string(),
            member.width.to_string(),
            percent(member.misaligned),
        ];
        shares.push(first.into_iter().chain(across).collect());
        for array in member.timings.chunk_by(|a, b| a.array == b.array) {
            let figures = Operation::ALL.into_iter().flat_map(|operation| {
                let timing = array.iter().find(|timing| timing.operation == operation);
                timing
                    .map(|each| {
                        [
                            number(each.aligned_cycles),
                            number(each.actual.cycles),
                            ratio(&each.actual),
                        ]
                    })
                    .unwrap_or_default()
            });
            timings.push(
                [member.name.clone(), array[0].array.clone()].into_iter().chain(figures).collect(),
            );
        }
    }
    let TypeCost { name, size, aligned_size, .. } = cost;
    let mut sections = vec![Section {
        heading: format!("{name}, {size} bytes: shares of accesses"),
        grid: shares,
    }];
    if cost.members.iter().any(|member| !member.timings.is_empty()) {
        let heading = format!(
            "{name} against an aligned layout of {aligned_size} bytes: cycles for each element"
        );
        sections.push(Section { heading, grid: timings });
    }
    sections
}

fn of_sharing(report: &SharingReport) -> Section {
    let mut grid = grid(1, ["increments", "bytes apart", "cycles", "ratio", "samples"]);
    for row in &report.rows {
        let kind = words::increments(row.atomic).to_owned();
        grid.push(vec![
            kind,
            row.distance.to_string(),
            number(row.cost.cycles),
            ratio(&row.cost),
            row.samples.to_string(),
        ]);
    }
    Section { heading: "Each increment, against counters a page apart".to_owned(), grid }
}

pub(super) fn trap_heading(target: &TargetTraps) -> String {
    format!(
        "{} ({}{})",
        target.target,
        if target.emulated { "emulated by " } else { "run: " },
        target.runner
    )
}

fn of_traps(target: &TargetTraps) -> Section {
    let mut grid = Grid::new(["access", "bytes", "when misaligned"]).numeric([1]);
    for access in &target.accesses {
        let found = [
            (access.signal.as_deref().unwrap_or("faults"), &access.faults),
            ("wrong bytes", &access.wrong),
        ];
        let found: Vec<String> = (found.into_iter().filter(|(_, offsets)| !offsets.is_empty()))
            .map(|(what, offsets)| format!("{what} at offset {}", words::offsets(offsets)))
            .collect();
        let found = if found.is_empty() { "works".to_owned() } else { found.join("; ") };
        grid.push(vec![access.access.clone(), access.width.to_string(), found]);
    }
    Section { heading: trap_heading(target), grid }
}
