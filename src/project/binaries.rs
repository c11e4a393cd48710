//! The binaries of a request, as one report for each architecture.

use std::fmt;

use super::conflicts::{self, Units};
use super::merge::absorb;
use crate::config::{Event, Request, Source};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::model::{FailedUnit, Target, TargetReport};
use crate::origin::binary::{self, Extracted};
use crate::origin::source::require_types;
use crate::toolchain::is_same_machine;

struct Job<'a>(&'a Source);

impl fmt::Display for Job<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.path.display().fmt(out)
    }
}

/// Every source of `request` is a binary. Its targets, if any, pick among the architectures.
pub(super) fn measure(context: &Context, request: &Request) -> Result<Vec<TargetReport>> {
    let jobs = Vec::from_iter(request.sources.iter().map(Job));
    let mut groups: Vec<Vec<Extracted>> = Vec::new();
    let results = context.run(&jobs, |job| binary::read(context, request, job.0));
    let goes_on = request.keep_going && results.iter().any(Result::is_ok);
    let mut failed = Vec::new();
    for (job, images) in jobs.iter().zip(results) {
        if let Some(Error::Input(reason)) = images.as_ref().err().filter(|_| goes_on) {
            failed.push(FailedUnit { file: job.to_string(), reason: reason.clone() });
            continue;
        }
        for image in images? {
            let triple = &image.measured.report.triple;
            match groups.iter_mut().find(|group| group[0].measured.report.triple == *triple) {
                Some(group) => group.push(image),
                None => groups.push(vec![image]),
            }
        }
    }
    if let Some(first) = groups.iter_mut().flatten().next() {
        first.measured.report.failed.append(&mut failed);
    }
    let reports: Vec<_> =
        groups.into_iter().map(|group| merge(request, group)).collect::<Result<_>>()?;
    match request.targets.is_empty() {
        true => Ok(reports),
        false => request.targets.iter().map(|target| pick(&reports, target)).collect(),
    }
}

/// One report from the images of one architecture, of which there is at least one.
fn merge(request: &Request, images: Vec<Extracted>) -> Result<TargetReport> {
    let reports = images.iter().map(|image| &image.measured.report);
    let is_nothing =
        reports.clone().all(|report| report.types.is_empty() && report.skipped.is_empty());
    require_types(
        request,
        &Vec::from_iter(images.iter().map(|it| &it.measured.unmatched)),
        is_nothing,
    )?;
    let (mut merged, mut names, mut layouts) = (None::<TargetReport>, Vec::new(), Vec::new());
    for Extracted { measured, units, users } in images {
        let (mut report, first) = (measured.report, names.len());
        // The binary itself stands for the units of a type, where its debug info names none.
        names.extend(report.sources.first().cloned().into_iter().chain(units));
        for (layout, users) in std::mem::take(&mut report.types).into_iter().zip(users) {
            let mut units = Units::default();
            users
                .iter()
                .map(|unit| *unit as usize + 1)
                .chain(users.is_empty().then_some(0))
                .for_each(|unit| units.insert(first + unit));
            layouts.push((layout, units));
        }
        match &mut merged {
            Some(merged) => {
                merged.failed.append(&mut report.failed);
                merged.sources.append(&mut report.sources);
                absorb(merged, report);
            }
            None => merged = Some(report),
        }
    }
    let mut report = merged.unwrap_or_default();
    conflicts::settle(&mut report, layouts.into_iter(), &|unit| names[unit].clone());
    if let Some(FailedUnit { file, reason }) = report.failed.first().filter(|_| !request.keep_going)
    {
        return Err(Error::Input(format!("{file} cannot be read: {reason}")));
    }
    report.failed.iter().for_each(|unit| request.observer.tell(Event::Failed(unit)));
    Ok(report)
}

fn pick(reports: &[TargetReport], target: &Target) -> Result<TargetReport> {
    let Some(report) = reports.iter().find(|own| is_same_machine(&target.triple, &own.triple))
    else {
        let built = reports.iter().map(|own| format!("{} is for {}", own.sources[0], own.triple));
        let built = Vec::from_iter(built).join(", and ");
        return Err(Error::Input(format!("no binary was built for {target}: {built}")));
    };
    let name = target.name.clone().unwrap_or_else(|| report.target.clone());
    Ok(TargetReport { target: name, ..report.clone() })
}
