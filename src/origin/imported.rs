//! What a portable probe printed on another machine.

use serde_json::{Value, json};

use super::source::{Envelope, Layouts};
use crate::error::{Error, Result};
use crate::heap::{Allocator, Heaps};
use crate::layout::assemble;
use crate::model::{Abi, Evidence, Note, Report, Runner, SCHEMA_VERSION, parse_json};
use crate::probe::Printed;

/// The report for what a portable probe printed. `origin` names that output in errors.
pub fn import_output(output: &str, origin: &str) -> Result<Report> {
    import(output).map_err(|error| Error::Input(format!("{origin}: {error}")))
}

fn import(output: &str) -> Result<Report> {
    let printed = Printed::parse(output)?;
    let text = String::from_utf8_lossy(&printed.blob("plan")?).into_owned();
    let foreign = "this is not the output of a probe that `layoutprobe probe` wrote";
    let (compiler, json) = text.split_once('\n').ok_or_else(|| Error::Input(foreign.to_owned()))?;
    let Envelope { mut report, plan, allocator, .. } = parse_json(json)
        .or_else(|cause| version_1(json).ok_or(cause))
        .map_err(|cause| Error::Input(format!("the probe's plan cannot be read: {cause}")))?;
    let answers = plan.decode(&printed.blob("table")?, 8, Evidence::Run)?;
    let mut heaps = Heaps::default();
    if answers.has_heap {
        heaps.add(&Allocator::of_name(allocator), &printed)?;
    }
    let layouts = Layouts::new(&plan.outline, assemble(&plan.outline, &answers), &heaps)?;
    layouts.add_to(&mut report, &answers, &heaps);
    let family = report.compiler.family;
    report.notes.push(Note::ListedBy(family, report.compiler.version.clone()));
    let version = compiler.split(' ').find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    (report.compiler.command, report.compiler.version) =
        (vec![family.to_string()], version.unwrap_or(compiler).to_owned());
    report.runner = Runner::Imported;
    Ok(Report { schema: SCHEMA_VERSION, targets: vec![report], ..Report::default() })
}

/// In version 1, the plan and its outline were one object, and a report named no ABI.
fn version_1(json: &str) -> Option<Envelope> {
    let mut envelope: Value = parse_json(json).ok()?;
    let old = envelope.get_mut("plan")?.take();
    let bit_fields = old.get("windows")?.as_array()?.len();
    envelope["plan"] =
        json!({"id": old["id"], "values": old["values"], "bit_fields": bit_fields, "outline": old});
    let mut envelope: Envelope = serde_json::from_value(envelope).ok()?;
    envelope.report.abi = Abi::of_triple(&envelope.report.triple);
    Some(envelope)
}
