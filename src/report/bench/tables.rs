//! The summary tables of each benchmark.

use std::collections::{BTreeMap, BTreeSet};

use super::words::{self, number, percent, ratio, times};
use crate::access::{
    AccessMap, ArrayReport, Benchmark, Conditions, Operation, SharingReport, TargetTraps, Test,
    TypeCost,
};
use crate::report::grid::{Grid, row};
use crate::words::joined;

/// A heading and its table.
type Section = (String, Grid);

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

/// A column of labels, then figures: the rest of `first`, and one for each boundary.
fn by_boundary(first: &[&str], boundaries: &BTreeSet<u64>, conditions: &Conditions) -> Grid {
    let across = |bytes: &u64| format!("across {}", words::boundary(*bytes, conditions));
    let headings = first.iter().map(ToString::to_string).chain(boundaries.iter().map(across));
    Grid::new(headings).numbers_from(1)
}

fn of_map(map: &AccessMap) -> Section {
    let boundaries: BTreeSet<u64> = map.penalties.iter().map(|penalty| penalty.boundary).collect();
    let mut grid = by_boundary(&["test", "bytes", "aligned"], &boundaries, &map.conditions);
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
                [row![test.title(), width, number(aligned.cycles)], costs.collect()].concat(),
            );
        }
    }
    ("Cycles, at each boundary that costs more than the smaller ones".to_owned(), grid)
}

pub(super) fn every_cell(map: &AccessMap, test: Test) -> Section {
    let widths = map.widths();
    let mut by_offset = BTreeMap::new();
    for (column, width) in (1..).zip(&widths) {
        for cell in map.row(test, *width) {
            let cells = by_offset.entry(cell.offset).or_insert_with(|| row![cell.offset]);
            cells.resize(column, String::new());
            cells.push(format!("{} ({})", words::cycles(cell), times(cell.ratio)));
        }
    }
    let headings = widths.iter().map(|width| format!("{width} B"));
    let mut grid = Grid::new(row!["offset"].into_iter().chain(headings)).numbers_from(0);
    by_offset.into_values().for_each(|cells| grid.push(cells));
    (format!("Cycles at every offset: {}", test.title()), grid)
}

fn of_arrays(report: &ArrayReport) -> Section {
    let mut grid = Grid::new(["level", "operation", "size"])
        .numbers_from(2)
        .group("natural", &["cycles"])
        .group("packed", &["cycles", "ratio"])
        .group("shifted", &["cycles", "ratio"]);
    for row in &report.rows {
        grid.push(row![
            row.level,
            row.operation.name(),
            words::size(row.bytes),
            number(row.natural_cycles),
            number(row.packed.cycles),
            ratio(&row.packed),
            number(row.shifted.cycles),
            ratio(&row.shifted),
        ]);
    }
    ("Each element".to_owned(), grid)
}

fn of_type(cost: &TypeCost, conditions: &Conditions) -> Vec<Section> {
    let boundaries: BTreeSet<u64> = cost
        .members
        .iter()
        .flat_map(|member| &member.crossings)
        .map(|crossing| crossing.boundary)
        .collect();
    let mut shares =
        by_boundary(&["member", "offset", "width", "misaligned"], &boundaries, conditions);
    let mut timings =
        Operation::ALL.iter().fold(Grid::new(["member", "array"]), |grid, operation| {
            grid.group(operation.name(), &["aligned", "as it is", "ratio"])
        });
    for member in &cost.members {
        let across = boundaries.iter().map(|boundary| {
            let found = member.crossings.iter().find(|crossing| crossing.boundary == *boundary);
            found.map(|crossing| percent(crossing.share)).unwrap_or_default()
        });
        let first = row![member.name, member.offset, member.width, percent(member.misaligned)];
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
            timings.push(row![member.name, array[0].array].into_iter().chain(figures).collect());
        }
    }
    let TypeCost { name, size, aligned_size, .. } = cost;
    let mut sections = vec![(format!("{name}, {size} bytes: shares of accesses"), shares)];
    if cost.members.iter().any(|member| !member.timings.is_empty()) {
        let heading = format!(
            "{name} against an aligned layout of {aligned_size} bytes: cycles for each element"
        );
        sections.push((heading, timings));
    }
    sections
}

fn of_sharing(report: &SharingReport) -> Section {
    let mut grid =
        Grid::new(["increments", "bytes apart", "cycles", "ratio", "samples"]).numbers_from(1);
    for row in &report.rows {
        let kind = words::increments(row.atomic);
        grid.push(row![kind, row.distance, number(row.cost.cycles), ratio(&row.cost), row.samples]);
    }
    ("Each increment, against counters a page apart".to_owned(), grid)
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
        let signal = access.signal.as_deref().unwrap_or("faults");
        let found = [(signal, &access.faults), ("wrong bytes", &access.wrong)].into_iter();
        let found = (found.filter(|(_, offsets)| !offsets.is_empty()))
            .map(|(what, offsets)| format!("{what} at offset {}", words::offsets(offsets)));
        let found = joined(found, "; ");
        let found = if found.is_empty() { "works" } else { &found };
        grid.push(row![access.access, access.width, found]);
    }
    (trap_heading(target), grid)
}
