//! Runs a job for each source and target.

use super::binaries;
use super::merge::merge;
use crate::config::Request;
use crate::context::{Context, sort_out};
use crate::error::Result;
use crate::model::{Note, Report, SCHEMA_VERSION};
use crate::origin::is_binary;
use crate::origin::source::{Job, Unit};

/// Measures the layouts that `request` asks for. A target that fails while others succeed is listed
/// in [`Report::errors`].
pub fn measure(request: &Request) -> Result<Report> {
    measure_in(&Context::new(request)?, request)
}

pub(crate) fn measure_in(context: &Context, request: &Request) -> Result<Report> {
    if !request.sources.iter().any(is_binary) {
        return measure_sources(context, request);
    }
    let (built, sources): (Vec<_>, Vec<_>) = request.sources.iter().cloned().partition(is_binary);
    let targets = binaries::measure(context, &Request { sources: built, ..request.clone() })?;
    let mut report = match sources.is_empty() {
        true => Report { schema: SCHEMA_VERSION, ..Report::default() },
        false => measure_sources(context, &Request { sources, ..request.clone() })?,
    };
    report.targets.splice(0..0, targets);
    Ok(report)
}

fn measure_sources(context: &Context, request: &Request) -> Result<Report> {
    let (units, targets) = (Unit::all(request)?, request.targets_or_host());
    let pairs = targets.iter().flat_map(|target| units.iter().map(move |unit| (target, unit)));
    let jobs: Vec<Job<'_>> = pairs
        .enumerate()
        .map(|(number, (target, unit))| Job { context, request, unit, target, number })
        .collect();
    let mut results = context.run(&jobs, Job::run).into_iter();
    let by_target = targets.iter().map(|target| {
        let of_target: Vec<_> = results.by_ref().take(units.len()).collect();
        let mut report = merge(request, of_target.into_iter().collect::<Result<_>>()?)?;
        report
            .notes
            .extend(target.manifest.iter().map(|path| Note::Manifest(path.display().to_string())));
        Ok(report)
    });
    let (targets, errors) = sort_out(&targets, by_target.collect())?;
    Ok(Report { schema: SCHEMA_VERSION, targets, errors })
}
