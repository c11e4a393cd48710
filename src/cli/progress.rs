//! Shows commands under `-v`, and the progress of a long run on a terminal.

use std::io::IsTerminal;
use std::sync::mpsc::RecvTimeoutError;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use layoutprobe::Request;
use layoutprobe::config::{Cancel, Event, Observer};
use layoutprobe::model::FailedUnit;
use layoutprobe::words::abridged;

use super::inputs::Execution;
use super::output;

/// What Ctrl-C cancels.
pub static CANCEL: LazyLock<Cancel> = LazyLock::new(Cancel::default);

/// The sources that failed while the command went on with others.
static FAILED: Mutex<Vec<FailedUnit>> = Mutex::new(Vec::new());

/// Reports those sources, and tells whether there were any.
pub fn report_failed_sources() -> bool {
    let mut failed = FAILED.lock().unwrap_or_else(PoisonError::into_inner);
    failed.sort_by(|a, b| a.file.cmp(&b.file));
    failed.dedup();
    let lines = failed.iter().map(|unit| format!("{} is left out: {}", unit.file, unit.reason));
    abridged(lines, 10).iter().for_each(|line| output::error(line));
    !failed.is_empty()
}

/// Runs `work` on a request whose events are shown.
pub fn watch<T>(request: Request, execution: &Execution, work: impl FnOnce(&Request) -> T) -> T {
    observe(execution.verbose, |shown| {
        let observer = Observer::new(move |event| match event {
            Event::Read(file) => output::protect(file),
            Event::Failed(unit) => {
                FAILED.lock().unwrap_or_else(PoisonError::into_inner).push(unit.clone())
            }
            event => shown.tell(event),
        });
        work(&Request { observer, cancel: CANCEL.clone(), ..request })
    })
}

/// Runs `work` with an observer that shows its events.
pub fn observe<T>(verbose: bool, work: impl FnOnce(Observer) -> T) -> T {
    if verbose {
        return work(Observer::new(|event| {
            if let Event::Command(line) = event {
                output::say(&format!("+ {line}"));
            }
        }));
    }
    if !std::io::stderr().is_terminal() {
        return work(Observer::default());
    }
    let bar = ProgressBar::hidden();
    if let Ok(style) = ProgressStyle::with_template("{spinner} {pos}/{len} {wide_msg} {elapsed}") {
        bar.set_style(style);
    }
    let shown = bar.clone();
    let observer = Observer::new(move |event| {
        if let Event::Progress { done, total, what } = event {
            shown.set_length(total as u64);
            shown.set_position(done as u64);
            shown.set_message(what.to_owned());
        }
    });
    let (working, finished) = std::sync::mpsc::channel::<()>();
    std::thread::scope(|scope| {
        // A short run shows nothing.
        scope.spawn(move || {
            if finished.recv_timeout(Duration::from_millis(500)) == Err(RecvTimeoutError::Timeout) {
                bar.set_draw_target(ProgressDrawTarget::stderr());
                while finished.recv_timeout(Duration::from_millis(120))
                    == Err(RecvTimeoutError::Timeout)
                {
                    bar.tick();
                }
                bar.finish_and_clear();
            }
        });
        let result = work(observer);
        drop(working);
        result
    })
}
