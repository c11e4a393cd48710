//! Statistics that outliers do not move.

use super::results::{Comparison, Quality};

/// The middle of `values`, which it sorts. NaN if there are none.
pub(super) fn median(values: &mut [f64]) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    match values.len() {
        0 => f64::NAN,
        count => f64::midpoint(values[(count - 1) / 2], values[count / 2]),
    }
}

/// A figure as reports hold it: digits past these are noise.
pub(super) fn rounded(value: f64) -> f64 {
    (value * 1000.0).round() / 1000.0
}

/// A median, with its 99% confidence interval.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Estimate {
    pub median: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    /// With fewer values, even the least and the greatest do not make a 99% interval.
    pub const FEWEST: usize = 8;

    /// From order statistics, so that nothing is assumed of the distribution. Sorts `values`.
    pub fn of(values: &mut [f64]) -> Option<Estimate> {
        if values.len() < Estimate::FEWEST {
            return None;
        }
        let median = median(values);
        let count = values.len() as f64;
        // The number of values below the true median is binomial; this is its normal approximation.
        let outside = ((count - 1.0 - 2.576 * count.sqrt()) / 2.0) as usize;
        Some(Estimate { median, low: values[outside], high: values[values.len() - 1 - outside] })
    }

    /// Whether both ends lie within this share of the median.
    pub fn is_within(&self, share: f64) -> bool {
        self.low >= self.median * (1.0 - share) && self.high <= self.median * (1.0 + share)
    }

    /// This as the ratio to something that takes `baseline` cycles.
    pub fn comparison(&self, baseline: f64, is_precise: bool) -> Comparison {
        Comparison {
            cycles: rounded(self.median * baseline),
            ratio: rounded(self.median),
            ratio_low: rounded(self.low),
            ratio_high: rounded(self.high),
            quality: if is_precise { Quality::Precise } else { Quality::Approximate },
        }
    }
}

/// The value that at least `needed` of `values`, and over half of them, agree on within the share
/// `tolerance`. It is not the least value, because a shared core can also make a chain faster.
/// Sorts `values`.
pub(super) fn consensus(values: &mut [f64], needed: usize, tolerance: f64) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    let cluster = |start: usize| {
        start..values.partition_point(|value| *value <= values[start] * (1.0 + tolerance))
    };
    let largest = (0..values.len()).map(cluster).max_by_key(|cluster| cluster.len())?;
    (largest.len() >= needed && 2 * largest.len() > values.len())
        .then(|| median(&mut values[largest]))
}

/// Learns what a probe reads when it has the core to itself: the lowest value that comes up again
/// and again.
#[derive(Debug, Default)]
pub(super) struct QuietLevel {
    /// Counts by logarithm of the reading, in steps of `STEP`.
    bins: std::collections::BTreeMap<i32, u64>,
    total: u64,
}

impl QuietLevel {
    const STEP: f64 = 0.01;

    pub fn add(&mut self, reading: f64) {
        if reading.is_finite() && reading > 0.0 {
            *self.bins.entry((reading.ln() / QuietLevel::STEP).round() as i32).or_default() += 1;
            self.total += 1;
        }
    }

    pub fn get(&self) -> Option<f64> {
        let around =
            |bin: i32| -> u64 { self.bins.range(bin - 1..=bin + 1).map(|(_, count)| count).sum() };
        let foot =
            self.bins.keys().copied().find(|bin| around(*bin) >= (self.total / 2000).max(12))?;
        // Stray low readings lie just under the peak. The broad hump of a shared core lies far
        // above it.
        let peak = (foot..=foot + 10).rev().max_by_key(|bin| around(*bin))?;
        Some((f64::from(peak) * QuietLevel::STEP).exp())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_ignores_outliers() {
        assert_eq!(median(&mut [900.0, 4.0, 5.0]), 5.0);
        assert_eq!(median(&mut [900.0, 4.0, 0.0, 5.0]), 4.5);
        assert!(median(&mut []).is_nan());
    }

    #[test]
    fn intervals_are_the_order_statistics_of_the_exact_binomial() {
        for count in 0..300 {
            let mut values: Vec<f64> = (0..count).rev().map(f64::from).collect();
            // The most values that may be cut from each end while it misses the median at most 0.5%
            // of the time.
            let (mut exact, mut term, mut sum) = (-1.0, 0.5_f64.powi(count), 0.0);
            while sum + term <= 0.005 {
                (exact, sum) = (exact + 1.0, sum + term);
                term *= (f64::from(count) - exact) / (exact + 1.0);
            }
            let Some(found) = Estimate::of(&mut values) else {
                assert!(exact < 0.0, "{count}");
                continue;
            };
            assert!((exact - 1.0..=exact).contains(&found.low), "{count}: {found:?} {exact}");
            assert_eq!(found.high, f64::from(count - 1) - found.low);
        }
    }

    #[test]
    fn consensus_is_the_majority_and_neither_the_least_nor_the_mean() {
        let mut samples = [[6.2, 6.3, 40.0].as_slice(), &[6.9, 6.92, 6.94].repeat(3)].concat();
        assert_eq!(consensus(&mut samples, 8, 0.015), Some(6.92));
        assert_eq!(consensus(&mut samples, 10, 0.015), None);
        assert_eq!(consensus(&mut [1.0, 2.0].repeat(20), 8, 0.015), None);
        assert_eq!(consensus(&mut [], 8, 0.015), None);
    }

    #[test]
    fn the_quiet_level_is_found_under_a_far_larger_hump() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut levels = QuietLevel::default();
        assert_eq!(levels.get(), None);
        (0..20_000).for_each(|_| levels.add(130.0 + 10.0 * random.f64()));
        (0..200).for_each(|_| levels.add(80.0 + random.f64()));
        (0..30).for_each(|_| levels.add(20.0 + 60.0 * random.f64()));
        [0.0, -1.0, f64::NAN, f64::INFINITY].into_iter().for_each(|absurd| levels.add(absurd));
        assert!((79.5..81.5).contains(&levels.get().unwrap()), "{:?}", levels.get());
    }
}
