//! A sweep as text, Markdown and CSV.

use std::collections::BTreeSet;

use crate::model::{AllocatorSweep, Evidence, HeapReport, SizeClass, TargetSweep};
use crate::report::document::{Block, Format};
use crate::report::grid::{Grid, row};
use crate::report::line::{BOLD, DIM, Line};
use crate::report::words::{self, Fact, or_empty};

pub(super) const TERMS: &str = "usable: what the allocator says a block holds. footprint: the \
    distance between blocks, overhead included.\nwaste: the footprint less the request; where no \
    steady footprint showed (?), usable less the request.";

/// The sweep for a terminal, with ANSI styles: each target's allocators side by side.
pub fn text(report: &HeapReport) -> String {
    render(report, Format::STYLED)
}

/// The sweep as Markdown.
pub fn markdown(report: &HeapReport) -> String {
    render(report, Format::Markdown)
}

fn render(report: &HeapReport, format: Format) -> String {
    let mut document = Vec::new();
    for target in &report.targets {
        let title = Line::new(BOLD.underline(), &target.target);
        document.extend([Block::Heading(2, title, String::new()), Block::Facts(facts(target))]);
        let tables = [overview(target), side_by_side(target, format.is_text().then_some("│"))];
        document.extend(format.ranked(tables.map(|grid| vec![Block::Table(grid)])));
    }
    let terms = TERMS.lines().map(|line| Line::new(DIM, line)).collect();
    format.render(document.into_iter().chain([Block::Break, Block::Paragraph(terms)]))
}

/// The sweep as CSV, with a line for each size class. An empty `usable` means the request itself.
pub fn csv(report: &HeapReport) -> String {
    let headings = "target,allocator,from,to,usable,footprint,least_waste,most_waste,evidence";
    let mut grid = Grid::new(headings.split(','));
    for target in &report.targets {
        for sweep in &target.allocators {
            for class in &sweep.classes {
                grid.push(row![
                    target.target,
                    sweep.info.allocator,
                    class.from,
                    class.to,
                    or_empty(class.usable),
                    or_empty(class.footprint),
                    or_empty(waste(class, class.to)),
                    or_empty(class.most_waste()),
                    sweep.evidence.name(),
                ]);
            }
        }
    }
    grid.csv()
}

pub(super) fn facts(target: &TargetSweep) -> Vec<Fact> {
    let used: BTreeSet<Evidence> = target.allocators.iter().map(|sweep| sweep.evidence).collect();
    let allocators = target.allocators.iter().map(|sweep| ("heap", words::allocator(&sweep.info)));
    used.into_iter()
        .map(|evidence| words::evidence(evidence, "", &target.runner))
        .chain(allocators)
        .collect()
}

/// An allocator's name, marked unless its figures come from a run.
pub(super) fn title(sweep: &AllocatorSweep) -> String {
    sweep.info.allocator.clone() + &words::evidence_mark(sweep.evidence, Evidence::Run)
}

/// The bytes lost on one request of a class.
pub(super) fn waste(class: &SizeClass, request: u64) -> Option<u64> {
    SizeClass { from: request, ..*class }.most_waste()
}

/// The distance between the requests that were tried, which shows where one class ends and the next
/// starts.
pub(super) fn step(target: &TargetSweep) -> u64 {
    let neighbours = target.allocators.iter().flat_map(|sweep| sweep.classes.windows(2));
    neighbours.map(|pair| pair[1].from.saturating_sub(pair[0].to)).min().unwrap_or(1).max(1)
}

/// A line for each run of requests that no allocator tells apart. `ditto` stands for a class that
/// goes on.
pub(super) fn side_by_side(target: &TargetSweep, ditto: Option<&str>) -> Grid {
    let mut grid = Grid::new(["request"]).numeric([0]);
    for sweep in &target.allocators {
        grid = grid.group(&title(sweep), &["usable", "footprint", "waste"]);
    }
    let classes = target.allocators.iter().flat_map(|sweep| &sweep.classes);
    let step = step(target);
    let edges: BTreeSet<u64> =
        classes.flat_map(|class| [class.from, class.to.saturating_add(step)]).collect();
    for (&from, next) in edges.iter().zip(edges.iter().skip(1)) {
        let to = next.saturating_sub(step).max(from);
        let mut cells = vec![words::span(from, to)];
        for sweep in &target.allocators {
            let class = sweep.classes.get(sweep.classes.partition_point(|class| class.to < from));
            let class = class.filter(|class| class.from <= from);
            cells
                .extend(class.map(|class| class_cells(class, from, to, ditto)).unwrap_or_default());
        }
        if cells[1..].iter().any(|cell| !cell.is_empty()) {
            grid.push(cells);
        }
    }
    grid
}

/// The usable size, footprint and waste of some of the requests of a class.
pub(super) fn class_cells(
    class: &SizeClass,
    from: u64,
    to: u64,
    ditto: Option<&str>,
) -> [String; 3] {
    let lost =
        waste(class, to).zip(waste(class, from)).map(|(least, most)| words::span(least, most));
    let lost = lost.unwrap_or_else(|| words::or_unknown(None));
    let usable = class.usable.map_or_else(|| words::span(from, to), |usable| usable.to_string());
    match ditto.filter(|_| class.from < from) {
        Some(ditto) if class.usable.is_some() => [ditto.to_owned(), ditto.to_owned(), lost],
        Some(ditto) => [usable, ditto.to_owned(), lost],
        None => [usable, words::or_unknown(class.footprint), lost],
    }
}

/// A line for each allocator. The mean counts each request that was tried once.
pub(super) fn overview(target: &TargetSweep) -> Grid {
    let mut grid =
        Grid::new(["allocator", "classes", "mean waste", "most waste", "at request"]).numeric(1..5);
    let step = step(target);
    for sweep in &target.allocators {
        let (mut requests, mut lost) = (0.0, 0.0);
        for class in &sweep.classes {
            if let Some((least, most)) = waste(class, class.to).zip(class.most_waste()) {
                let sizes = (class.to.saturating_sub(class.from) / step) as f64 + 1.0;
                requests += sizes;
                lost += sizes * (least as f64 + most as f64) / 2.0;
            }
        }
        let mut cells = vec![title(sweep), sweep.classes.len().to_string()];
        if let Some(worst) = sweep
            .classes
            .iter()
            .rev()
            .max_by_key(|class| class.most_waste())
            .filter(|_| requests > 0.0)
        {
            cells.extend([
                format!("{:.1}", lost / requests),
                words::or_unknown(worst.most_waste()),
                worst.from.to_string(),
            ]);
        }
        grid.push(cells);
    }
    grid
}
