//! Tells undisturbed moments from the rest, and waits for them.

use super::stats::QuietLevel;

/// What the two reference kernels took just now.
#[derive(Debug, Clone, Copy)]
pub(super) struct Reading {
    /// The nanoseconds of one core cycle.
    pub cycle: f64,
    /// The cycles of one round of the crowd probe.
    pub crowd: f64,
}

/// The core that samples run on. Tests simulate one.
pub(super) trait Core {
    fn read(&mut self) -> Reading;
    /// Moves to another core of the same kind, if there is one.
    fn move_on(&mut self);
    /// The time since the run began.
    fn seconds(&self) -> f64;
}

/// The readings on both sides of a sample.
#[derive(Debug, Clone, Copy)]
pub(super) struct Bracket {
    /// The nanoseconds of one core cycle.
    pub cycle: f64,
    /// The higher crowd reading, or infinity if the clock changed on the way.
    pub crowd: f64,
}

/// How far the clock may differ across a sample.
const CLOCK_TOLERANCE: f64 = 0.012;
/// How far from its quiet level the crowd probe may read.
const CROWD_TOLERANCE: f64 = 0.035;
/// The seconds to wait on a shared core before trying the next.
const PATIENCE: f64 = 0.001;

pub(super) struct Gate<C> {
    pub core: C,
    levels: QuietLevel,
    /// What the crowd probe reads on a quiet core, as far as is known.
    level: Option<f64>,
    last: Reading,
    readings: u64,
    /// Some of the clock's readings, for the report.
    cycles: Vec<f64>,
}

impl<C: Core> Gate<C> {
    /// Watches a few cores for a moment, to learn the quiet level. It goes on learning from every
    /// later reading.
    pub fn new(mut core: C) -> Gate<C> {
        let last = core.read();
        let mut gate = Gate {
            core,
            levels: QuietLevel::default(),
            level: None,
            last,
            readings: 0,
            cycles: vec![last.cycle],
        };
        for _ in 0..8 {
            gate.core.move_on();
            for _ in 0..512 {
                gate.bracket(|_| ());
            }
        }
        gate
    }

    /// Runs `work` between the last reading and a new one.
    pub fn bracket<T>(&mut self, work: impl FnOnce(&mut C) -> T) -> (T, Bracket) {
        let result = work(&mut self.core);
        let (before, after) = (self.last, self.core.read());
        self.last = after;
        let steady = (before.cycle / after.cycle - 1.0).abs() <= CLOCK_TOLERANCE;
        if steady {
            self.levels.add(after.crowd);
        }
        self.readings += 1;
        if self.readings.is_multiple_of(512) {
            self.level = self.levels.get();
            self.cycles.push(after.cycle);
        }
        let crowd = if steady { before.crowd.max(after.crowd) } else { f64::INFINITY };
        // An interrupt only ever makes the chain look slower.
        let cycle = if steady {
            f64::midpoint(before.cycle, after.cycle)
        } else {
            before.cycle.min(after.cycle)
        };
        (result, Bracket { cycle, crowd })
    }

    /// Judged by all that is known now, so a sample that once passed can fail later.
    pub fn is_quiet(&self, bracket: Bracket) -> bool {
        self.is_at_level(bracket.crowd)
    }

    /// A reading far below the level fails too, so that all samples that pass come from one state
    /// of the core.
    fn is_at_level(&self, crowd: f64) -> bool {
        self.level.is_some_and(|level| (crowd / level - 1.0).abs() <= CROWD_TOLERANCE)
    }

    /// Waits until the core is quiet, or until `deadline` seconds into the run. Tells whether there
    /// is time left.
    pub fn wait(&mut self, deadline: f64) -> bool {
        let mut arrived = self.core.seconds();
        if self.is_at_level(self.last.crowd) {
            return arrived < deadline;
        }
        loop {
            let ((), bracket) = self.bracket(|_| ());
            let now = self.core.seconds();
            if now >= deadline || self.is_quiet(bracket) {
                return now < deadline;
            }
            if now - arrived > PATIENCE {
                self.core.move_on();
                arrived = self.core.seconds();
            }
        }
    }

    /// The usual clock of the run.
    pub fn ghz(&mut self) -> f64 {
        1.0 / super::stats::median(&mut self.cycles)
    }
}
