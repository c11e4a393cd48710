//! Times thousands of very short jobs on a machine that may be busy.
//!
//! Every sample of a job is taken right beside one of its baseline, so that whatever disturbs one
//! disturbs both, and noise cannot pass for a penalty.

use super::gate::{Bracket, Core, Gate};
use super::results::Quality;
use super::stats::{self, Estimate};
use crate::config::{Event, Observer};

/// The undisturbed samples that must agree.
const AGREEING: usize = 8;
/// How closely they must.
const TOLERANCE: f64 = 0.015;
/// The quiet samples after which a job is taken to have no single cost.
const HOPELESS: usize = 64;
/// The seconds spent waiting for quiet moments.
const QUIET_SECONDS: f64 = 2.5;
/// The seconds after which noisy samples are taken only of jobs that show a doubtful penalty.
const NOISY_SECONDS: f64 = 3.2;
/// The seconds after which those stop too.
const ALL_SECONDS: f64 = 3.6;
/// The most noisy samples of one job.
const MOST_NOISY: usize = 400;

/// What one job costs.
#[derive(Debug, Clone, Copy)]
pub(super) struct Figure {
    pub cycles: f64,
    /// Against its baseline.
    pub ratio: f64,
    pub quality: Quality,
}

/// Times every job. `baselines[job]` is the job that it is held against, and `time` gives the
/// nanoseconds of one operation in a new sample of a job.
pub(super) fn sample<C: Core>(
    gate: &mut Gate<C>,
    baselines: &[usize],
    time: impl FnMut(&mut C, usize) -> f64,
    observer: &Observer,
) -> Vec<Figure> {
    let began = gate.core.seconds();
    let pairs = vec![Vec::new(); baselines.len()];
    let mut sampler =
        Sampler { gate, baselines, time, observer, pairs, random: fastrand::Rng::with_seed(1) };
    let settled = sampler.sample_in_quiet(began + QUIET_SECONDS);
    sampler.sample_in_noise(
        (0..baselines.len()).filter(|job| settled[*job].is_none()).collect(),
        began,
    );
    let baseline_cycles = sampler.baseline_cycles();
    let figure = |job: usize| {
        let ratio = match settled[job] {
            _ if baselines[job] == job => 1.0,
            Some(ratio) => ratio,
            None => stats::median(&mut sampler.ratios(job)),
        };
        let quality = if settled[job].is_some() { Quality::Precise } else { Quality::Approximate };
        Figure { cycles: ratio * baseline_cycles[baselines[job]], ratio, quality }
    };
    (0..baselines.len()).map(figure).collect()
}

/// The cycles of a job and of its baseline.
#[derive(Debug, Clone, Copy)]
struct Pair {
    own: f64,
    baseline: f64,
    bracket: Bracket,
}

struct Sampler<'a, C, F> {
    gate: &'a mut Gate<C>,
    baselines: &'a [usize],
    time: F,
    observer: &'a Observer,
    /// By job.
    pairs: Vec<Vec<Pair>>,
    random: fastrand::Rng,
}

impl<C: Core, F: FnMut(&mut C, usize) -> f64> Sampler<'_, C, F> {
    fn take(&mut self, job: usize) {
        // Either may come first, so that neither gains by its place.
        let step = usize::from(self.random.bool());
        let order = [job, self.baselines[job], job];
        let (times, bracket) =
            self.gate.bracket(|core| [0, 1].map(|turn| (self.time)(core, order[step + turn])));
        let (own, baseline) = (times[step] / bracket.cycle, times[1 - step] / bracket.cycle);
        self.pairs[job].push(Pair { own, baseline, bracket });
    }

    /// Samples in quiet moments until each job's samples agree. Gives the ratio of each job whose
    /// samples do.
    fn sample_in_quiet(&mut self, deadline: f64) -> Vec<Option<f64>> {
        let mut in_time = true;
        loop {
            // All are judged afresh, since the gate may have learnt that the core can be quieter
            // than it thought.
            let baseline_cycles = self.baseline_cycles();
            let mut pending = Vec::new();
            let mut settled = Vec::with_capacity(self.pairs.len());
            for (job, pairs) in self.pairs.iter().enumerate() {
                let usual = baseline_cycles[self.baselines[job]];
                let quiet = pairs.iter().filter(|pair| self.gate.is_quiet(pair.bracket));
                let undisturbed =
                    quiet.clone().filter(|pair| (pair.baseline / usual - 1.0).abs() <= TOLERANCE);
                let mut ratios: Vec<f64> = undisturbed.map(|pair| pair.own / usual).collect();
                settled.push(stats::consensus(&mut ratios, AGREEING, TOLERANCE));
                if settled[job].is_none() && quiet.count() < HOPELESS {
                    pending.extend(std::iter::repeat_n(
                        job,
                        AGREEING.saturating_sub(ratios.len()).max(3),
                    ));
                }
            }
            if pending.is_empty() || !in_time {
                return settled;
            }
            self.progress(settled.iter().flatten().count(), "timing accesses in quiet moments");
            // A spell of noise then spoils one sample of many jobs, not many samples of one.
            self.random.shuffle(&mut pending);
            for job in pending {
                in_time = self.gate.wait(deadline);
                if !in_time {
                    break;
                }
                self.take(job);
            }
        }
    }

    /// Samples without waiting, until the median of each job's ratios is well known.
    fn sample_in_noise(&mut self, mut pending: Vec<usize>, began: f64) {
        for round in 1..=MOST_NOISY {
            self.random.shuffle(&mut pending);
            pending.iter().for_each(|job| self.take(*job));
            let seconds = self.gate.core.seconds() - began;
            if round.is_multiple_of(Estimate::FEWEST)
                || (round > Estimate::FEWEST && seconds > NOISY_SECONDS)
            {
                pending.retain(|job| {
                    Estimate::of(&mut self.ratios(*job)).is_none_or(|ratio| {
                        // Among thousands of jobs, a few look slow by chance. More samples undo
                        // that.
                        let is_suspect = ratio.median > 1.04 && ratio.low < 1.1;
                        !ratio.is_within(0.03)
                            && (seconds < NOISY_SECONDS || (is_suspect && seconds < ALL_SECONDS))
                    })
                });
            }
            if pending.is_empty() {
                return;
            }
            self.progress(
                self.baselines.len() - pending.len(),
                "the machine is busy: timing accesses in noise",
            );
        }
    }

    fn ratios(&self, job: usize) -> Vec<f64> {
        self.pairs[job].iter().map(|pair| pair.own / pair.baseline).collect()
    }

    /// For each job that is a baseline, the median of its quiet samples, or of the least disturbed
    /// if those are few.
    fn baseline_cycles(&self) -> Vec<f64> {
        let mut samples = vec![Vec::new(); self.pairs.len()];
        self.pairs
            .iter()
            .zip(self.baselines)
            .for_each(|(pairs, baseline)| samples[*baseline].extend(pairs));
        let usual = |mut pairs: Vec<&Pair>| {
            let quiet = pairs.iter().filter(|pair| self.gate.is_quiet(pair.bracket));
            let mut cycles: Vec<f64> = quiet.map(|pair| pair.baseline).collect();
            if cycles.len() < AGREEING {
                pairs.sort_by(|a, b| a.bracket.crowd.total_cmp(&b.bracket.crowd));
                cycles = pairs.iter().take(4 * AGREEING).map(|pair| pair.baseline).collect();
            }
            stats::median(&mut cycles)
        };
        samples.into_iter().map(usual).collect()
    }

    fn progress(&self, done: usize, what: &str) {
        self.observer.tell(Event::Progress { done, total: self.baselines.len(), what });
    }
}

#[cfg(test)]
mod tests {
    use super::super::gate::Reading;
    use super::*;

    /// A core whose clock wanders, which takes interrupts, and whose sibling thread comes and goes.
    struct Simulated {
        random: fastrand::Rng,
        nanoseconds: f64,
        cycle: f64,
        is_shared: bool,
        /// The share of the time that the core is shared, by seconds into the run.
        shared_share: fn(f64) -> f64,
        /// What sharing does to the crowd probe: 0 for nothing, 1 for as much as to other work.
        probe_sensitivity: f64,
        /// How much the slowing varies from moment to moment.
        jitter: f64,
    }

    impl Simulated {
        fn new(seed: u64, shared_share: fn(f64) -> f64) -> Simulated {
            let (random, is_shared) = (fastrand::Rng::with_seed(seed), shared_share(0.0) > 0.5);
            Simulated {
                random,
                nanoseconds: 0.0,
                cycle: 0.3,
                is_shared,
                shared_share,
                probe_sensitivity: 1.0,
                jitter: 0.4,
            }
        }

        /// The nanoseconds of something that takes `cycles` when undisturbed.
        fn spend(&mut self, cycles: f64, sensitivity: f64) -> f64 {
            // Time passes faster than on a real core, to keep the tests quick.
            self.nanoseconds += 15_000.0;
            if self.random.f64() < 0.02 {
                self.is_shared = self.random.f64() < (self.shared_share)(self.seconds());
            }
            if self.random.f64() < 0.002 {
                self.cycle = 0.25 + 0.1 * self.random.f64();
            }
            let sharing = if self.is_shared {
                sensitivity * (0.3 + self.jitter * self.random.f64())
            } else {
                0.0
            };
            let interrupt = if self.random.f64() < 0.01 { 5.0 * self.random.f64() } else { 0.0 };
            cycles * self.cycle * (0.997 + 0.006 * self.random.f64() + sharing + interrupt)
        }
    }

    impl Core for Simulated {
        fn read(&mut self) -> Reading {
            let cycle = self.spend(1.0, 0.03);
            Reading { cycle, crowd: self.spend(80.0, self.probe_sensitivity) / cycle }
        }

        fn move_on(&mut self) {}

        fn seconds(&self) -> f64 {
            self.nanoseconds / 1e9
        }
    }

    const JOBS: usize = 256;

    /// In rows of 64, the last offsets pay.
    fn true_ratio(job: usize) -> f64 {
        if job % 64 > 56 { [1.25, 2.0, 4.0, 60.0][job / 64] } else { 1.0 }
    }

    fn run(core: Simulated) -> (Vec<Figure>, f64) {
        let mut gate = Gate::new(core);
        let began = gate.core.seconds();
        let baselines: Vec<usize> = (0..JOBS).map(|job| job / 64 * 64).collect();
        let figures = sample(
            &mut gate,
            &baselines,
            |core, job| core.spend(4.0 * true_ratio(job), 1.0),
            &Observer::default(),
        );
        (figures, gate.core.seconds() - began)
    }

    fn worst_ratio_error(figures: &[Figure]) -> f64 {
        figures
            .iter()
            .enumerate()
            .map(|(job, figure)| (figure.ratio / true_ratio(job) - 1.0).abs())
            .fold(0.0, f64::max)
    }

    #[test]
    fn quiet_moments_give_the_true_cycles() {
        let machines = [|_| 0.0, |_| 0.6, |seconds| if seconds < 0.2 { 1.0 } else { 0.1 }];
        for (seed, shared_share) in (0..).zip(machines) {
            let (figures, _) = run(Simulated::new(seed, shared_share));
            for (job, figure) in figures.iter().enumerate() {
                assert_eq!(figure.quality, Quality::Precise, "machine {seed}, job {job}");
                assert!(
                    (figure.cycles / (4.0 * true_ratio(job)) - 1.0).abs() < 0.01,
                    "machine {seed}, job {job}: {figure:?}"
                );
            }
        }
    }

    #[test]
    fn a_core_that_is_never_quiet_is_approximate_and_ends_in_time_with_no_false_penalty() {
        for seed in 0..3 {
            let (figures, seconds) = run(Simulated::new(seed, |_| 1.0));
            assert!(
                figures.iter().filter(|figure| figure.quality == Quality::Approximate).count()
                    > JOBS * 9 / 10
            );
            assert!(worst_ratio_error(&figures) < 0.08, "{}", worst_ratio_error(&figures));
            assert!(seconds < ALL_SECONDS + 0.2, "{seconds}");
        }
    }

    #[test]
    fn a_steady_disturbance_that_the_probe_misses_is_no_penalty() {
        for seed in 0..3 {
            let (figures, _) = run(Simulated {
                probe_sensitivity: 0.0,
                jitter: 0.0,
                ..Simulated::new(seed, |_| 0.5)
            });
            assert!(worst_ratio_error(&figures) < 0.02, "{}", worst_ratio_error(&figures));
        }
    }
}
