//! Times short pieces of work on this machine's cores.

use std::time::Instant;

use super::gate::{Core, Gate, Reading};
use super::kernel::{self, Kernels, Pages};
use super::results::{Conditions, Quality, Test};
use super::stats::{median, rounded};
use crate::os::cpu::{self, Machine};

/// Pins the calling thread while it lives.
pub(super) struct Stopwatch {
    pub machine: Machine,
    began: Instant,
    /// The index in `machine.cores` of the core in use.
    in_use: usize,
    /// The nanoseconds that timing nothing takes.
    overhead: f64,
    unit: f64,
    chain_rounds: u64,
    probe_rounds: u64,
    pages: Pages,
}

impl Stopwatch {
    pub fn start() -> Gate<Stopwatch> {
        let mut watch = Stopwatch {
            began: Instant::now(),
            machine: Machine::detect(),
            in_use: 0,
            overhead: 0.0,
            unit: clock_unit(),
            chain_rounds: 1,
            probe_rounds: 1,
            pages: Pages::new(),
        };
        watch.move_on();
        // Twice one length less its double leaves what does not depend on the length.
        let chain = |rounds: u64| watch.time(|| kernel::clock_chain(rounds));
        let mut overheads: Vec<f64> = (0..501).map(|_| 2.0 * chain(4) - chain(8)).collect();
        watch.overhead = median(&mut overheads).max(0.0);
        watch.chain_rounds = watch.rounds_for(1.0, kernel::clock_chain);
        let mut pages = Pages::new();
        watch.probe_rounds = watch.rounds_for(0.5, |rounds| crowd_probe(&mut pages, rounds));
        Gate::new(watch)
    }

    /// The nanoseconds that `work` takes.
    pub fn time(&self, work: impl FnOnce()) -> f64 {
        time(self.overhead, work)
    }

    /// The rounds of `work` that take about `units` times [`Stopwatch::unit`].
    fn rounds_for(&self, units: f64, mut work: impl FnMut(u64)) -> u64 {
        let wanted = units * self.unit;
        let mut rounds: u64 = 1;
        loop {
            let taken = (0..20).map(|_| self.time(|| work(rounds))).fold(f64::INFINITY, f64::min);
            if taken >= wanted / 4.0 || rounds >= 1 << 20 {
                return (rounds as f64 * wanted / taken).ceil() as u64;
            }
            rounds *= 4;
        }
    }

    /// The shortest time, in nanoseconds, that the system's clock tells well. The clock chain lasts
    /// this long, so in a sample of this length any error in the overhead cancels.
    pub fn unit(&self) -> f64 {
        self.unit
    }

    /// The bytes of a cache line, taken to be 64 where the system does not give a sensible figure.
    pub fn line_size(&self) -> u64 {
        self.machine
            .line_size
            .filter(|size| size.is_power_of_two() && (32..=256).contains(size))
            .unwrap_or(64)
    }
}

fn time(overhead: f64, work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    let end = Instant::now();
    ((end - start).as_nanos() as f64 - overhead).max(1.0)
}

/// A busy sibling thread slows the first half. One that is stalled on memory hardly does, but slows
/// the stores.
fn crowd_probe(pages: &mut Pages, rounds: u64) {
    kernel::crowd_probe(rounds);
    if let Some(narrowest) = Kernels::available().next() {
        narrowest.run(Test::StoreThroughput, pages, 0, rounds);
    }
}

/// Nanoseconds in which neither the steps of the system's clock nor the cost of reading it matter.
fn clock_unit() -> f64 {
    let mut steps = Vec::new();
    let mut stood_still: usize = 0;
    while steps.len() < 101 {
        let (first, second) = (Instant::now(), Instant::now());
        if first == second {
            stood_still += 1
        } else {
            steps.push((second - first).as_nanos() as f64)
        }
    }
    // A constant cost is subtracted; a coarse step cannot be.
    (median(&mut steps) * if stood_still > 10 { 200.0 } else { 20.0 }).clamp(3000.0, 50_000.0)
}

impl Core for Stopwatch {
    fn read(&mut self) -> Reading {
        // Also waits for any stores that the last sample left queued.
        kernel::clock_chain(1);
        let cycles = self.chain_rounds * Kernels::accesses_per_round();
        let cycle = self.time(|| kernel::clock_chain(self.chain_rounds)) / cycles as f64;
        crowd_probe(&mut self.pages, 1);
        let probe = time(self.overhead, || crowd_probe(&mut self.pages, self.probe_rounds));
        Reading { cycle, crowd: probe / cycle / self.probe_rounds as f64 }
    }

    fn move_on(&mut self) {
        self.in_use = (self.in_use + 1) % self.machine.cores.len().max(1);
        if let Some(core) = self.machine.cores.get(self.in_use) {
            cpu::run_on(&[*core]);
        }
    }

    fn seconds(&self) -> f64 {
        self.began.elapsed().as_secs_f64()
    }
}

impl Drop for Stopwatch {
    fn drop(&mut self) {
        cpu::run_on(&self.machine.allowed);
    }
}

impl Gate<Stopwatch> {
    /// Where and how the run went, so far.
    pub fn conditions(&mut self, quality: Quality, mut notes: Vec<String>) -> Conditions {
        let kernels = kernel::name();
        if kernels == "portable" {
            notes.push(
                "The kernels are plain C: a misaligned access is what the compiler makes of a \
                 packed member, a latency may include an addition, and a cycle is the time of one \
                 dependent addition."
                    .to_owned(),
            );
        }
        Conditions {
            cpu: self
                .core
                .machine
                .name
                .clone()
                .unwrap_or_else(|| format!("unknown {}", std::env::consts::ARCH)),
            kernels,
            ghz: rounded(self.ghz()),
            line_size: self.core.line_size(),
            page_size: cpu::page_size(),
            quality,
            seconds: rounded(self.core.seconds()),
            notes,
        }
    }
}
