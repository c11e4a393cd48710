//! A benchmark as one flat table.

use crate::access::{Benchmark, Cell, Comparison, MemberCost, TargetTraps, TrapAccess};
use crate::report::grid::{Grid, after, row};

const COMPARISON: &str = "cycles,ratio,ratio_low,ratio_high,quality";

/// One row for each figure. Every timed row names the CPU.
pub fn csv(benchmark: &Benchmark) -> String {
    let cpu = benchmark.conditions().map_or("", |conditions| &conditions.cpu);
    let mut rows = Vec::new();
    let headings = match benchmark {
        Benchmark::Map(map) => {
            for Cell { test, width, offset, cycles, ratio, quality } in &map.cells {
                rows.push(row![cpu, test.name(), width, offset, cycles, ratio, quality.name()]);
            }
            "cpu,test,width,offset,cycles,ratio,quality".to_owned()
        }
        Benchmark::Arrays(report) => {
            for row in &report.rows {
                let first =
                    row![cpu, row.level, row.bytes, row.operation.name(), row.natural_cycles];
                let costs =
                    [with(row!["packed"], &row.packed), with(row!["shifted"], &row.shifted)];
                rows.extend(after(first, costs));
            }
            format!("cpu,level,bytes,operation,natural_cycles,layout,{COMPARISON}")
        }
        Benchmark::Types(report) => {
            // A member with no timing, and a type with no misaligned member, still have a row.
            for cost in &report.types {
                let first = row![cpu, cost.name, cost.size, cost.aligned_size];
                rows.extend(after(first, cost.members.iter().flat_map(of_member)));
            }
            format!(
                "cpu,type,size,aligned_size,member,offset,width,misaligned,crossings,\
                 array,operation,aligned_cycles,{COMPARISON}"
            )
        }
        Benchmark::Sharing(report) => {
            for row in &report.rows {
                rows.push(with(row![cpu, row.atomic, row.distance, row.samples], &row.cost));
            }
            format!("cpu,atomic,distance,samples,{COMPARISON}")
        }
        Benchmark::Traps(report) => {
            for TargetTraps { target, runner, emulated, accesses } in &report.targets {
                for each @ TrapAccess { access, width, .. } in accesses {
                    rows.extend((1..*width).map(|at| {
                        row![target, runner, emulated, access, width, at, outcome(each, at)]
                    }));
                }
            }
            "target,runner,emulated,access,width,offset,outcome".to_owned()
        }
    };
    let mut grid = Grid::new(headings.split(','));
    rows.into_iter().for_each(|row| grid.push(row));
    grid.csv()
}

fn with(first: Vec<String>, cost: &Comparison) -> Vec<String> {
    [first, row![cost.cycles, cost.ratio, cost.ratio_low, cost.ratio_high, cost.quality.name()]]
        .concat()
}

fn of_member(member: &MemberCost) -> Vec<Vec<String>> {
    let crossings = member.crossings.iter().map(|each| format!("{}={}", each.boundary, each.share));
    let crossings = Vec::from_iter(crossings).join(" ");
    let timings = member.timings.iter().map(|each| {
        with(row![each.array, each.operation.name(), each.aligned_cycles], &each.actual)
    });
    after(row![member.name, member.offset, member.width, member.misaligned, crossings], timings)
}

fn outcome(access: &TrapAccess, offset: u64) -> &str {
    match &access.signal {
        Some(signal) if access.faults.contains(&offset) => signal,
        _ if access.wrong.contains(&offset) => "wrong",
        _ => "ok",
    }
}
