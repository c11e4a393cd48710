//! A benchmark as one flat table.

use crate::access::{Benchmark, Comparison, MemberCost, TrapAccess, TypeCost};
use crate::report::grid::Grid;

const COMPARISON: &str = "cycles,ratio,ratio_low,ratio_high,quality";

/// A row of anything that can be shown.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}

/// One row for each figure. Every timed row names the CPU.
pub fn csv(benchmark: &Benchmark) -> String {
    let cpu = benchmark.conditions().map_or("", |conditions| &conditions.cpu);
    let (headings, rows): (String, Vec<Vec<String>>) = match benchmark {
        Benchmark::Map(map) => (
            "cpu,test,width,offset,cycles,ratio,quality".to_owned(),
            (map.cells.iter())
                .map(|cell| {
                    row![
                        cpu,
                        cell.test.name(),
                        cell.width,
                        cell.offset,
                        cell.cycles,
                        cell.ratio,
                        cell.quality.name()
                    ]
                })
                .collect(),
        ),
        Benchmark::Arrays(report) => (
            format!("cpu,level,bytes,operation,natural_cycles,layout,{COMPARISON}"),
            (report.rows.iter())
                .flat_map(|row| [(row, "packed", &row.packed), (row, "shifted", &row.shifted)])
                .map(|(row, layout, cost)| {
                    with(
                        row![
                            cpu,
                            row.level,
                            row.bytes,
                            row.operation.name(),
                            row.natural_cycles,
                            layout
                        ],
                        cost,
                    )
                })
                .collect(),
        ),
        Benchmark::Types(report) => (
            format!(
                "cpu,type,size,aligned_size,member,offset,width,misaligned,crossings,\
                 array,operation,aligned_cycles,{COMPARISON}"
            ),
            report.types.iter().flat_map(|cost| of_type(cpu, cost)).collect(),
        ),
        Benchmark::Sharing(report) => (
            format!("cpu,atomic,distance,samples,{COMPARISON}"),
            report
                .rows
                .iter()
                .map(|row| with(row![cpu, row.atomic, row.distance, row.samples], &row.cost))
                .collect(),
        ),
        Benchmark::Traps(report) => (
            "target,runner,emulated,access,width,offset,outcome".to_owned(),
            (report.targets.iter())
                .flat_map(|target| target.accesses.iter().map(move |access| (target, access)))
                .flat_map(|(target, access)| {
                    (1..access.width).map(move |offset| {
                        row![
                            target.target,
                            target.runner,
                            target.emulated,
                            access.access,
                            access.width,
                            offset,
                            outcome(access, offset)
                        ]
                    })
                })
                .collect(),
        ),
    };
    let mut grid = Grid::new(headings.split(','));
    rows.into_iter().for_each(|row| grid.push(row));
    grid.csv()
}

fn with(first: Vec<String>, cost: &Comparison) -> Vec<String> {
    [first, row![cost.cycles, cost.ratio, cost.ratio_low, cost.ratio_high, cost.quality.name()]]
        .concat()
}

/// A row for each timing. A member with none, and a type with no misaligned member, still have one.
fn of_type(cpu: &str, cost: &TypeCost) -> Vec<Vec<String>> {
    let of_type = row![cpu, cost.name, cost.size, cost.aligned_size];
    let rows = |member: &MemberCost| -> Vec<Vec<String>> {
        let crossings: Vec<String> = member
            .crossings
            .iter()
            .map(|each| format!("{}={}", each.boundary, each.share))
            .collect();
        let of_member =
            row![member.name, member.offset, member.width, member.misaligned, crossings.join(" ")];
        let timings = member.timings.iter().map(|each| {
            with(row![each.array, each.operation.name(), each.aligned_cycles], &each.actual)
        });
        after(&of_member, timings.collect())
    };
    after(&of_type, cost.members.iter().flat_map(rows).collect())
}

/// Each row after `first`, or `first` alone if there are none.
fn after(first: &[String], rows: Vec<Vec<String>>) -> Vec<Vec<String>> {
    if rows.is_empty() {
        vec![first.to_vec()]
    } else {
        rows.iter().map(|row| [first, row].concat()).collect()
    }
}

fn outcome(access: &TrapAccess, offset: u64) -> &str {
    match &access.signal {
        Some(signal) if access.faults.contains(&offset) => signal,
        _ if access.wrong.contains(&offset) => "wrong",
        _ => "ok",
    }
}
