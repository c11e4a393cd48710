//! The map: every test and width at every offset.

use super::boundaries;
use super::gate::Gate;
use super::kernel::{Kernels, Pages};
use super::results::{AccessMap, Cell, Penalty, Quality, Test};
use super::sampler::{self, Figure};
use super::stats::rounded;
use super::stopwatch::Stopwatch;
use crate::config::Observer;

/// Times loads and stores of every width that this CPU has, at every offset in a cache line and
/// across a page. It takes under a second on a quiet machine, and gives up on precision after about
/// three.
pub fn map(observer: &Observer) -> AccessMap {
    let mut gate = Stopwatch::start();
    let cells = time_cells(&mut gate, Kernels::available(), observer);
    let quality = quality(&cells);
    let rough = cells.iter().filter(|cell| cell.quality == Quality::Approximate).count();
    let note = format!(
        "{rough} of {} cells found too few undisturbed samples that agree. Each of those is the \
         median of its ratios to an aligned access timed beside it.",
        cells.len()
    );
    let penalties = boundaries::penalties(&cells);
    AccessMap {
        conditions: gate.conditions(quality, Vec::from_iter((rough > 0).then_some(note))),
        word_crossing_costs: penalties.iter().any(Penalty::is_for_a_word),
        penalties,
        cells,
    }
}

/// Precise if 99% of the cells are: a few accesses may have no single cost even on a quiet core.
pub(super) fn quality(cells: &[Cell]) -> Quality {
    let rough = cells.iter().filter(|cell| cell.quality == Quality::Approximate).count();
    if 100 * rough <= cells.len() { Quality::Precise } else { Quality::Approximate }
}

/// The cells of these widths, by test, width and offset.
pub(super) fn time_cells<'a>(
    gate: &mut Gate<Stopwatch>,
    widths: impl Iterator<Item = &'a Kernels>,
    observer: &Observer,
) -> Vec<Cell> {
    struct Job<'a> {
        kernels: &'a Kernels,
        test: Test,
        offset: u64,
        /// The least nanoseconds that a round has taken.
        fastest: f64,
    }
    let widths: Vec<&Kernels> = widths.collect();
    let mut pages = Pages::new();
    let (mut jobs, mut baselines) = (Vec::new(), Vec::new());
    for test in Test::ALL {
        for &kernels in &widths {
            let (aligned, page) = (jobs.len(), pages.page_size());
            for offset in offsets(kernels.width(), gate.core.line_size(), page) {
                jobs.push(Job { kernels, test, offset, fastest: f64::INFINITY });
                baselines.push(aligned);
            }
        }
    }
    let time = |watch: &mut Stopwatch, job: usize| {
        let Job { kernels, test, offset, fastest } = jobs[job];
        let mut round = |rounds: u64| {
            watch.time(|| kernels.run(test, &mut pages, offset, rounds)) / rounds as f64
        };
        round(1);
        let fastest = if fastest.is_finite() { fastest } else { round(8) };
        // What costs about the same as its baseline runs exactly as long, so that the ends of the
        // loop count alike.
        let baseline = jobs[baselines[job]].fastest;
        let pace = if (0.5..1.5).contains(&(fastest / baseline)) { baseline } else { fastest };
        let nanoseconds = round((watch.unit() / pace).ceil() as u64);
        jobs[job].fastest = fastest.min(nanoseconds);
        nanoseconds / Kernels::accesses_per_round() as f64
    };
    let figures = sampler::sample(gate, &baselines, time, observer);
    let cell = |(job, figure): (&Job<'_>, Figure)| Cell {
        test: job.test,
        width: job.kernels.width(),
        offset: job.offset,
        cycles: rounded(figure.cycles),
        ratio: rounded(figure.ratio),
        quality: figure.quality,
    };
    jobs.iter().zip(figures).map(cell).collect()
}

/// Every offset in the first line, one across each larger power of two, and those at the end of the
/// page.
pub(super) fn offsets(width: u64, line: u64, page: u64) -> impl Iterator<Item = u64> {
    let line = line.max(64);
    let between =
        (line.ilog2() + 1..page.ilog2()).filter(move |_| width > 1).map(|bit| (1 << bit) - 1);
    (0..line).chain(between).chain(page - width..page)
}
