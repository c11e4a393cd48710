//! Times passes over arrays of different layouts against each other.

use super::gate::{Bracket, Core, Gate};
use super::kernel::{Buffer, Kernels};
use super::results::{Comparison, Operation, Quality};
use super::stats::{Estimate, median, rounded};
use super::stopwatch::Stopwatch;
use crate::os;

/// The quiet rounds that a precise figure needs.
const ROUNDS: usize = 24;
/// The seconds that one comparison may take, once it has that many rounds of any kind.
const SECONDS: f64 = 0.3;
/// The bytes that one sample takes from an array too large for the caches.
const SLICE_BYTES: usize = 2 << 20;

/// Where one member lies in each element of an array.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Placement {
    pub stride: usize,
    pub offset: usize,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Extent {
    /// This many elements, passed over until they are in cache.
    Resident(usize),
    /// The whole buffer, a slice at a time, so that nothing is met again before all the rest has
    /// been.
    Streaming,
}

/// The bytes of an array that no cache holds much of.
pub(super) fn streaming_bytes(watch: &Stopwatch) -> u64 {
    watch.machine.caches.last().map_or(0, |last| 4 * last).max(128 << 20)
}

/// The cycles for each element of the first placement, and each of the others against it.
pub(super) fn compare(
    gate: &mut Gate<Stopwatch>,
    kernels: &Kernels,
    operation: Operation,
    buffer: &mut Buffer,
    extent: Extent,
    placements: &[Placement],
) -> (f64, Vec<Comparison>) {
    let bytes = buffer.bytes();
    let page = os::cpu::page_size() as usize;
    if matches!(extent, Extent::Streaming) {
        // Leaves the caches as they are in the middle of such a pass: after updates, full of lines
        // to write back.
        kernels.walk(operation, bytes, 64, bytes.len() / 64);
    }
    let slice = (SLICE_BYTES / placements[0].stride).max(128);
    let mut cursor: usize = 0;
    let mut time = |watch: &Stopwatch, Placement { stride, offset }: Placement| {
        let (start, count, passes): (usize, usize, usize) = match extent {
            Extent::Resident(count) => {
                (0..2).for_each(|_| kernels.walk(operation, &mut bytes[offset..], stride, count));
                (0, count, (8.0 * watch.unit() / count as f64).ceil() as usize)
            }
            Extent::Streaming => {
                let length =
                    (offset + slice * stride + kernels.width() as usize).next_multiple_of(page);
                let start = if cursor + length <= bytes.len() { cursor } else { 0 };
                cursor = start + length;
                (start, slice, 1)
            }
        };
        let array = &mut bytes[start + offset..];
        watch.time(|| (0..passes).for_each(|_| kernels.walk(operation, array, stride, count)))
            / (passes * count) as f64
    };

    let deadline = gate.core.seconds() + SECONDS;
    let mut random = fastrand::Rng::with_seed(1);
    let mut order: Vec<usize> = (0..placements.len()).collect();
    let mut rounds: Vec<(Vec<f64>, Bracket)> = Vec::new();
    loop {
        for _ in 0..ROUNDS {
            random.shuffle(&mut order);
            gate.wait(deadline.min(gate.core.seconds() + 0.003));
            let mut times: Vec<f64> = vec![0.0; placements.len()];
            let ((), bracket) = gate.bracket(|watch| {
                order.iter().for_each(|index| times[*index] = time(watch, placements[*index]))
            });
            rounds.push((times.iter().map(|time| time / bracket.cycle).collect(), bracket));
        }
        let cycles = |only_quiet: bool| -> Vec<&[f64]> {
            rounds
                .iter()
                .filter(|round| !only_quiet || gate.is_quiet(round.1))
                .map(|round| &round.0[..])
                .collect()
        };
        let quiet = cycles(true);
        let (baseline, comparisons) = if quiet.len() >= ROUNDS {
            summarise(&quiet, true)
        } else {
            summarise(&cycles(false), false)
        };
        if comparisons.iter().all(|each| each.quality == Quality::Precise)
            || gate.core.seconds() > deadline
        {
            return (baseline, comparisons);
        }
    }
}

/// Each round holds the cycles of every placement.
fn summarise(rounds: &[&[f64]], were_quiet: bool) -> (f64, Vec<Comparison>) {
    let baseline = median(&mut rounds.iter().map(|round| round[0]).collect::<Vec<f64>>());
    let ratios = (1..rounds[0].len()).filter_map(|index| {
        Estimate::of(&mut rounds.iter().map(|round| round[index] / round[0]).collect::<Vec<f64>>())
    });
    let comparisons =
        ratios.map(|ratio| ratio.comparison(baseline, were_quiet && ratio.is_within(0.02)));
    (rounded(baseline), comparisons.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairing_cancels_a_drift_that_is_larger_than_the_difference() {
        let rounds: Vec<[f64; 3]> =
            (0..40).map(|n| 1.0 + f64::from(n) / 10.0).map(|t| [t, 1.2 * t, t]).collect();
        let rounds: Vec<&[f64]> = rounds.iter().map(|round| &round[..]).collect();
        let (baseline, found) = summarise(&rounds, true);
        assert_eq!(
            (baseline, found[0].cycles, found[0].ratio, found[1].ratio),
            (2.95, 3.54, 1.2, 1.0)
        );
        assert!(found[0].differs() && !found[1].differs());
        assert_eq!(found[0].quality, Quality::Precise);
        assert_eq!(summarise(&rounds, false).1[0].quality, Quality::Approximate);
    }

    #[test]
    fn scattered_ratios_are_approximate_and_show_no_difference() {
        let mut random = fastrand::Rng::with_seed(3);
        let rounds: Vec<[f64; 2]> =
            (0..24).map(|_| [1.0 + random.f64(), 1.0 + random.f64()]).collect();
        let found =
            summarise(&rounds.iter().map(|round| &round[..]).collect::<Vec<_>>(), true).1[0];
        assert!(found.quality == Quality::Approximate && !found.differs(), "{found:?}");
    }
}
