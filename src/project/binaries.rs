//! The binaries of a request, as one report for each architecture.

use std::fmt;

use super::merge::merge;
use crate::config::{Request, Source};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::model::{Target, TargetReport};
use crate::origin::binary::{self, Extracted};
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
    for images in context.run(&jobs, |job| binary::read(context, request, job.0)) {
        for image in images? {
            let triple = &image.measured.report.triple;
            match groups.iter_mut().find(|group| group[0].measured.report.triple == *triple) {
                Some(group) => group.push(image),
                None => groups.push(vec![image]),
            }
        }
    }
    let merged = groups
        .into_iter()
        .map(|group| merge(request, group.into_iter().map(|image| image.measured).collect()));
    let reports = merged.collect::<Result<Vec<_>>>()?;
    match request.targets.is_empty() {
        true => Ok(reports),
        false => request.targets.iter().map(|target| pick(&reports, target)).collect(),
    }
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
