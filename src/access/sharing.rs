//! False sharing: two threads count in variables of their own, at several distances.
//!
//! Both threads follow one timetable of short slots, so they need not talk. Each logs how it fared
//! in each slot, and a slot counts only if neither was ever away.

use std::time::{Duration, Instant};

use super::gate::Core;
use super::kernel;
use super::results::{Quality, SharingReport, SharingRow};
use super::stats::Estimate;
use super::stopwatch::Stopwatch;
use crate::config::{Event, Observer};
use crate::os::cpu::{self, Machine};

const SLOT: Duration = Duration::from_micros(500);
/// A thread that did not look at the clock for this long was away.
const ABSENCE: Duration = Duration::from_micros(50);
/// A thread looks at the clock about this often: seldom enough to hide its cost, and far sooner
/// than an absence even when the other thread begins to starve it.
const BRIEF: Duration = Duration::from_nanos(800);
const FEWEST_INCREMENTS: usize = 256;
/// The slots of each case in one batch.
const SLOTS_IN_BATCH: usize = 10;
/// The slots of each case that must count.
const ENOUGH: usize = 60;
const SECONDS: f64 = 3.0;
const WORD: usize = size_of::<usize>();

#[derive(Debug, Clone, Copy, PartialEq)]
struct Case {
    atomic: bool,
    distance: usize,
}

/// How one thread fared in one slot.
#[derive(Debug, Clone, Copy, Default)]
struct Log {
    increments: usize,
    busy: Duration,
    /// The longest time between two looks at the clock, counting from the start of the slot.
    longest_gap: Duration,
}

/// Times two threads whose counters lie from a word to a page apart. With one core there is nothing
/// to time, and the report says so.
pub fn sharing(observer: &Observer) -> SharingReport {
    let mut gate = Stopwatch::start();
    let mut notes = Vec::new();
    let Machine { cores, allowed, .. } = &gate.core.machine;
    let cpus = match (&cores[..], &allowed[..]) {
        ([first, second, ..], _) => [*first, *second],
        (_, [first, second, ..]) => {
            notes.push(
                "The two CPUs are threads of one core, or cores of different kinds.".to_owned(),
            );
            [*first, *second]
        }
        _ => {
            notes.push(
                "Nothing was timed: false sharing needs two CPUs, and this process may use one."
                    .to_owned(),
            );
            return SharingReport {
                conditions: gate.conditions(Quality::Approximate, notes),
                ..Default::default()
            };
        }
    };
    let (line, page) = (gate.core.line_size() as usize, cpu::page_size() as usize);
    let distances = [WORD, line - WORD, line, 2 * line, 4 * line, page];
    let cases: Vec<Case> = [false, true]
        .into_iter()
        .flat_map(|atomic| distances.map(|distance| Case { atomic, distance }))
        .collect();

    let mut random = fastrand::Rng::with_seed(1);
    let mut timetable = cases.repeat(SLOTS_IN_BATCH);
    let (mut taken, mut counted): (u64, Vec<(Case, f64)>) = (0, Vec::new());
    let (ghz, mut rows) = (gate.ghz(), Vec::new());
    loop {
        random.shuffle(&mut timetable);
        let Ok([first, second]) = run_batch(&timetable, cpus, page) else {
            notes.push("The system refused a second thread.".to_owned());
            break;
        };
        taken += timetable.len() as u64;
        let slots = timetable.iter().zip(first.iter().zip(&second));
        counted.extend(slots.filter_map(|(case, (first, second))| {
            Some((*case, nanoseconds_together(first, second)?))
        }));
        rows = summarise(&cases, &counted, page, ghz);
        let done = rows.iter().filter(|row| row.cost.quality == Quality::Precise).count();
        if done == cases.len() || gate.core.seconds() > SECONDS {
            break;
        }
        observer.tell(Event::Progress { done, total: cases.len(), what: "timing two threads" });
    }
    let mut quality = Quality::worst(rows.iter().map(|row| row.cost.quality));
    if rows.len() < cases.len() {
        quality = Quality::Approximate;
        notes.push(format!(
            "{} of {} cases are left out: the two threads too seldom ran together.",
            cases.len() - rows.len(),
            cases.len()
        ));
    }
    SharingReport {
        conditions: gate.conditions(quality, notes),
        samples: taken,
        samples_together: counted.len() as u64,
        rows,
    }
}

fn run_batch(timetable: &[Case], cpus: [usize; 2], page: usize) -> std::io::Result<[Vec<Log>; 2]> {
    let mut memory: Vec<usize> = vec![0; 3 * page / WORD];
    let address = memory.as_ptr().addr();
    let (near, far) = memory[(address.next_multiple_of(page) - address) / WORD..].split_at_mut(1);
    cpu::run_on(&cpus[..1]);
    let start = Instant::now() + 2 * SLOT;
    std::thread::scope(|scope| {
        // A new thread starts on its maker's CPUs, and must not have to wait there.
        cpu::run_on(&cpus[1..]);
        let partner = std::thread::Builder::new().spawn_scoped(scope, || {
            follow(timetable, start, |case, times| {
                kernel::count(&mut far[case.distance / WORD - 1], case.atomic, times)
            })
        })?;
        cpu::run_on(&cpus[..1]);
        let own =
            follow(timetable, start, |case, times| kernel::count(&mut near[0], case.atomic, times));
        Ok([own, partner.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))])
    })
}

fn follow(timetable: &[Case], start: Instant, mut count: impl FnMut(Case, usize)) -> Vec<Log> {
    let mut logs = Vec::with_capacity(timetable.len());
    while Instant::now() < start {
        std::hint::spin_loop();
    }
    for (slot, case) in (0..).zip(timetable) {
        let mut times = FEWEST_INCREMENTS;
        let (opens, entered) = (start + slot * SLOT, Instant::now());
        let mut log = Log { longest_gap: entered - opens, ..Log::default() };
        while entered + log.busy < opens + SLOT {
            count(*case, times);
            let busy = entered.elapsed();
            let is_brief = busy - log.busy < BRIEF;
            log = Log {
                increments: log.increments + times,
                busy,
                longest_gap: log.longest_gap.max(busy - log.busy),
            };
            times = if is_brief { 2 * times } else { (times / 2).max(FEWEST_INCREMENTS) };
        }
        logs.push(log);
    }
    logs
}

/// The time of one increment over both threads, since one can starve the other. None unless both
/// ran throughout.
fn nanoseconds_together(first: &Log, second: &Log) -> Option<f64> {
    let together =
        [first, second].iter().all(|log| log.increments > 0 && log.longest_gap <= ABSENCE);
    together.then(|| {
        (first.busy + second.busy).as_nanos() as f64 / (first.increments + second.increments) as f64
    })
}

fn times_of(counted: &[(Case, f64)], wanted: Case) -> Vec<f64> {
    counted.iter().filter(|(case, _)| *case == wanted).map(|(_, time)| *time).collect()
}

/// A row for each case that has enough samples, against the case whose counters lie `farthest`
/// apart.
fn summarise(
    cases: &[Case],
    counted: &[(Case, f64)],
    farthest: usize,
    ghz: f64,
) -> Vec<SharingRow> {
    let row = |case: &Case| {
        let mut times = times_of(counted, *case);
        let own = Estimate::of(&mut times)?;
        let apart = Estimate::of(&mut times_of(counted, Case { distance: farthest, ..*case }))?;
        let ratio = Estimate {
            median: own.median / apart.median,
            low: own.low / apart.high,
            high: own.high / apart.low,
        };
        let cost =
            ratio.comparison(apart.median * ghz, times.len() >= ENOUGH && ratio.is_within(0.1));
        Some(SharingRow {
            atomic: case.atomic,
            distance: case.distance as u64,
            samples: times.len() as u64,
            cost,
        })
    };
    cases.iter().filter_map(row).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn log(increments: usize, longest_gap: u64) -> Log {
        Log { increments, busy: SLOT, longest_gap: Duration::from_micros(longest_gap) }
    }

    #[test]
    fn a_slot_counts_only_if_both_threads_ran_throughout() {
        assert_eq!(nanoseconds_together(&log(150_000, 3), &log(50_000, 20)), Some(5.0));
        assert_eq!(nanoseconds_together(&log(150_000, 3), &log(50_000, 200)), None);
        assert_eq!(nanoseconds_together(&log(150_000, 200), &log(50_000, 3)), None);
        assert_eq!(nanoseconds_together(&log(150_000, 3), &log(0, 0)), None);
    }

    #[test]
    fn a_thread_that_arrives_after_its_slots_logs_nothing_that_counts() {
        let timetable = [Case { atomic: false, distance: 8 }; 3];
        let logs =
            follow(&timetable, Instant::now() - 4 * SLOT, |_, _| panic!("its slots are over"));
        assert!(logs.len() == 3 && logs.iter().all(|log| nanoseconds_together(log, log).is_none()));
    }

    #[test]
    fn a_case_with_too_few_samples_is_left_out() {
        let [near, next, far] = [8, 64, 4096].map(|distance| Case { atomic: true, distance });
        let counted = [[(near, 20.0), (far, 2.0)].repeat(ENOUGH), vec![(next, 2.0); 7]].concat();
        let rows = summarise(&[near, next, far], &counted, 4096, 3.0);
        let found: Vec<_> =
            rows.iter().map(|row| (row.distance, row.cost.cycles, row.cost.ratio)).collect();
        assert_eq!(found, [(8, 60.0, 10.0), (4096, 6.0, 1.0)]);
        assert!(summarise(&[near], &vec![(near, 20.0); ENOUGH], 4096, 3.0).is_empty());
    }
}
