//! Runs independent jobs side by side, and reports their progress.

use std::fmt::Display;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use crate::config::{Event, Observer};
use crate::error::{Error, Result};
use crate::model::{Failure, Target};

/// Room for the recursion that the nesting limit allows, in an unoptimised build too.
const STACK_BYTES: usize = 32 << 20;

/// The result of `work` on each job, in order.
pub(crate) fn run<J: Display + Sync, T: Send>(
    jobs: &[J],
    observer: &Observer,
    work: impl Fn(&J) -> Result<T> + Sync,
) -> Vec<Result<T>> {
    let done = AtomicUsize::new(0);
    let one = |job: &J| -> Result<T> {
        let tell = |done: usize| {
            observer.tell(Event::Progress { done, total: jobs.len(), what: &job.to_string() })
        };
        tell(done.load(Ordering::Relaxed));
        let result = work(job);
        tell(done.fetch_add(1, Ordering::Relaxed) + 1);
        result
    };
    let threads: usize =
        std::thread::available_parallelism().map_or(1, usize::from).min(jobs.len()).max(1);
    match rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build() {
        Ok(pool) => pool.install(|| jobs.par_iter().with_max_len(1).map(one).collect()),
        Err(cause) => jobs
            .iter()
            .map(|_| Err(Error::Limit(format!("cannot start a thread: {cause}"))))
            .collect(),
    }
}

/// Keeps one target's failure from hiding the others' results. A failure that all share is the
/// error itself.
pub(crate) fn sort_out<T>(
    targets: &[Target],
    results: Vec<Result<T>>,
) -> Result<(Vec<T>, Vec<Failure>)> {
    let (mut values, mut failures, mut first) = (Vec::new(), Vec::new(), None);
    for (target, result) in targets.iter().zip(results) {
        match result {
            Ok(value) => values.push(value),
            Err(error) => {
                failures.push(Failure { target: target.to_string(), message: error.to_string() });
                first.get_or_insert(error);
            }
        }
    }
    match first {
        Some(error)
            if values.is_empty()
                && failures.iter().all(|failure| failure.message == failures[0].message) =>
        {
            Err(error)
        }
        _ => Ok((values, failures)),
    }
}
