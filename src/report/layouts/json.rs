//! Layouts as JSON.

use std::borrow::Cow;

use serde::Serialize;

use super::Options;
use crate::analysis::explain::explain;
use crate::model::{Layout, Report, TargetReport};
use crate::report::markup;

#[derive(Serialize)]
struct Explained<'a> {
    #[serde(flatten)]
    report: &'a Report,
    gaps: Vec<ExplainedGap<'a>>,
}

#[derive(Serialize)]
struct ExplainedGap<'a> {
    target: &'a str,
    #[serde(rename = "type")]
    type_name: &'a str,
    offset: u64,
    size: u64,
    bit_offset: u64,
    bit_size: u64,
    tail: bool,
    reason: String,
}

/// The report as JSON. With [`Options::explain`] it gains `gaps`, a list of every gap with its reason.
pub fn json(report: &Report, options: &Options) -> String {
    let mut report: Cow<Report> = Cow::Borrowed(report);
    if options.sort.is_some() {
        for target in &mut report.to_mut().targets {
            target.types = options.ordered(&target.types).into_iter().cloned().collect();
        }
    }
    if !options.explain {
        return markup::json(&report);
    }
    let types = report.targets.iter().flat_map(|target| target.types.iter().map(move |layout| (target, layout)));
    markup::json(&Explained {
        report: &report,
        gaps: types.flat_map(|(target, layout)| gaps(target, layout)).collect(),
    })
}

fn gaps<'a>(target: &'a TargetReport, layout: &'a Layout) -> impl Iterator<Item = ExplainedGap<'a>> {
    explain(layout).into_iter().map(|(gap, reason)| ExplainedGap {
        target: &target.target,
        type_name: &layout.name,
        offset: gap.offset(),
        size: gap.size(),
        bit_offset: gap.bit_offset,
        bit_size: gap.bit_size,
        tail: gap.is_tail,
        reason,
    })
}
