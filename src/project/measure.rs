//! Runs the jobs for every source and target, until each type that some unit has is measured.

use std::borrow::Cow;
use std::sync::{Mutex, PoisonError};

use super::merge::Merger;
use super::{binaries, causes};
use crate::config::{Event, Request, Source};
use crate::context::{Context, sort_out};
use crate::error::{Error, Result};
use crate::model::{Note, Report, SCHEMA_VERSION, TargetReport};
use crate::origin::source::{Batch, Job};
use crate::origin::{Scope, is_binary};

/// Measures the layouts that `request` asks for. A target that fails while others succeed is listed
/// in [`Report::errors`].
pub fn measure(request: &Request) -> Result<Report> {
    measure_in(&Context::new(request)?, request)
}

pub(crate) fn measure_in(context: &Context, request: &Request) -> Result<Report> {
    let mut request = Cow::Borrowed(request);
    if request.sources.iter().any(Source::is_folder) {
        request.to_mut().open_folders()?;
    }
    let (built, sources): (Vec<_>, Vec<_>) = request.sources.iter().cloned().partition(is_binary);
    if built.is_empty() {
        return measure_sources(context, &request);
    }
    let targets =
        binaries::measure(context, &Request { sources: built, ..Request::clone(&request) })?;
    let mut report = match sources.is_empty() {
        true => Report { schema: SCHEMA_VERSION, ..Report::default() },
        false => measure_sources(context, &Request { sources, ..request.into_owned() })?,
    };
    report.targets.splice(0..0, targets);
    Ok(report)
}

fn measure_sources(context: &Context, request: &Request) -> Result<Report> {
    let scope = &Scope::new(request, &context.folder)?;
    let mut sources: Vec<Option<&Source>> = request
        .sources
        .iter()
        .filter(|source| !scope.is_excluded(&source.path))
        .map(Some)
        .collect();
    match (sources.is_empty(), request.sources.is_empty()) {
        (true, true) => sources.push(None),
        (true, false) => return Err(Error::Input("--exclude leaves no source".to_owned())),
        (false, _) => {}
    }
    let targets = request.targets_or_host();
    let batches: Vec<Batch<'_>> = targets
        .iter()
        .map(|target| Batch::new(context, request, target, scope))
        .collect::<Result<_>>()?;
    let mergers: Vec<_> =
        batches.iter().map(|batch| Mutex::new(Merger::new(batch, &sources))).collect();
    let merger = |target: usize| mergers[target].lock().unwrap_or_else(PoisonError::into_inner);
    let job = |target: usize, unit: usize, is_repeat: bool| Job {
        batch: &batches[target],
        source: sources[unit],
        number: target * sources.len() + unit,
        is_repeat,
    };
    loop {
        let due = (0..targets.len()).flat_map(|target| {
            merger(target)
                .next_round()
                .into_iter()
                .map(move |(unit, is_repeat)| job(target, unit, is_repeat))
        });
        let jobs: Vec<Job<'_>> = due.collect();
        if jobs.is_empty() {
            break;
        }
        let run = |job: &Job<'_>| {
            let result = job.run();
            merger(job.number / sources.len()).add(job.number % sources.len(), result);
            Ok(())
        };
        context.run(&jobs, run).into_iter().collect::<Result<()>>()?;
    }
    let finish = |(number, merger): (usize, Mutex<Merger<'_>>)| -> Result<Vec<TargetReport>> {
        let merged = merger.into_inner().unwrap_or_else(PoisonError::into_inner).finish()?;
        let complete = |(mut report, units): (TargetReport, Vec<_>)| {
            causes::add(context, &mut report.conflicts, &units, |unit| job(number, unit, false));
            let manifest = targets[number].manifest.iter();
            report.notes.extend(manifest.map(|path| Note::Manifest(path.display().to_string())));
            report.failed.iter().for_each(|unit| request.observer.tell(Event::Failed(unit)));
            report
        };
        Ok(merged.into_iter().map(complete).collect())
    };
    let (reports, errors) =
        sort_out(&targets, mergers.into_iter().enumerate().map(finish).collect())?;
    Ok(Report { schema: SCHEMA_VERSION, targets: reports.into_iter().flatten().collect(), errors })
}
