//! Layouts as JSON.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::Serialize;

use super::Options;
use crate::analysis::explain::explain;
use crate::model::{Layout, Report, TargetReport};
use crate::report::markup;

/// What `layoutprobe measure --format json` prints.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "Report")]
struct Explained<'a> {
    #[serde(flatten)]
    report: &'a Report,
    /// With `--explain`, every gap with its reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    gaps: Option<Vec<ExplainedGap<'a>>>,
}

/// Bits of a type that no member uses.
#[derive(Serialize, JsonSchema)]
struct ExplainedGap<'a> {
    target: &'a str,
    #[serde(rename = "type")]
    type_name: &'a str,
    /// The byte in which it starts.
    offset: u64,
    /// Its whole bytes.
    size: u64,
    bit_offset: u64,
    bit_size: u64,
    /// Whether it follows the last member.
    tail: bool,
    reason: String,
}

/// The JSON Schema of what [`json`] gives.
pub fn json_schema() -> String {
    format!("{:#}\n", schemars::schema_for!(Explained).as_value())
}

/// The report as JSON. With [`Options::explain`] it gains `gaps`, a list of every gap with its
/// reason.
pub fn json(report: &Report, options: &Options) -> String {
    let mut report = Cow::Borrowed(report);
    if !options.shows_all() {
        for target in &mut report.to_mut().targets {
            target.types = options.ordered(&target.types).into_iter().cloned().collect();
        }
    }
    let types = report
        .targets
        .iter()
        .flat_map(|target| target.types.iter().map(move |layout| (target, layout)));
    markup::json(&Explained {
        report: &report,
        gaps: options
            .explain
            .then(|| types.flat_map(|(target, layout)| gaps(target, layout)).collect()),
    })
}

fn gaps<'a>(
    target: &'a TargetReport,
    layout: &'a Layout,
) -> impl Iterator<Item = ExplainedGap<'a>> {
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
