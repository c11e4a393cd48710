//! Runs independent jobs side by side, and reports their progress.

use std::fmt::Display;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::shared::Context;
use crate::config::Event;
use crate::error::{Error, Result};
use crate::model::{Failure, Target};

impl Context {
    /// The result of `work` on each job, in order.
    pub fn run<J: Display + Sync, T: Send>(
        &self,
        jobs: &[J],
        work: impl Fn(&J) -> Result<T> + Sync,
    ) -> Vec<Result<T>> {
        let (observer, cancel) = (&self.workspace.observer, &self.workspace.cancel);
        let done = AtomicUsize::new(0);
        let one = |job: &J| -> Result<T> {
            let tell = |done: usize| {
                observer.tell(Event::Progress { done, total: jobs.len(), what: &job.to_string() })
            };
            tell(done.load(Ordering::Relaxed));
            let result = work(job);
            tell(done.fetch_add(1, Ordering::Relaxed) + 1);
            if cancel.is_cancelled() { Err(Error::Cancelled) } else { result }
        };
        self.pool.install(|| jobs.par_iter().with_max_len(1).map(one).collect())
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
