//! `layoutprobe compare`.

use std::path::{Path, PathBuf};

use layoutprobe::analysis::compare::compare;

use layoutprobe::model::{TargetReport, without_keyword};
use layoutprobe::report::compare::Detail;
use layoutprobe::{
    Error, Report, Request, Result, Source, Target, is_binary, is_same_machine, report,
};
use wildmatch::WildMatch;

use super::inputs::Inputs;
use super::output::{Destination, Format};
use super::{Outcome, output, progress, saved};

#[derive(clap::Args)]
#[command(
    after_help = "A FILE may also be a report that `measure --format json` saved, with a name \
        that ends in .json."
)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// The output format
    #[arg(long, value_enum, default_value = "text", help_heading = "Output")]
    format: Format,
    /// Exit with status 1 if a layout differs
    #[arg(long)]
    exit_code: bool,
    /// Show only the causes, each with its types
    #[arg(long, help_heading = "Output")]
    summary: bool,
    /// Also list what differs inside members that are themselves records
    #[arg(long, help_heading = "Output")]
    expand: bool,
    #[command(flatten, next_help_heading = "Output")]
    destination: Destination,
}

pub fn run(mut arguments: Arguments) -> Result<Outcome> {
    let reports = gather(&mut arguments.inputs)?;
    // Each program and binary has only the types that it uses.
    let is_partial = |target: &TargetReport| {
        target.binary
            || target
                .sources
                .iter()
                .any(|file| !Source::file(file).is_header() && arguments.inputs.files.len() > 1)
    };
    let lacks_count = !reports.iter().flat_map(|report| &report.targets).any(is_partial);
    let comparison = compare(reports, arguments.expand);
    let detail = if arguments.summary { Detail::Causes } else { Detail::Types };
    if !comparison.targets.is_empty() {
        arguments.destination.write(&match arguments.format {
            Format::Text => report::compare::text(&comparison, detail),
            Format::Json => report::json(&comparison),
            Format::Csv => report::compare::csv(&comparison, detail),
            Format::Markdown => report::compare::markdown(&comparison, detail),
            Format::Html => report::compare::html(&comparison),
        })?;
    }
    let differs = !comparison.differences.is_empty()
        || (lacks_count && comparison.missing.iter().any(|it| it.reason.is_none()));
    Ok(match output::failures(&comparison.errors) {
        // No answer must not pass for a yes.
        Outcome::Done if arguments.exit_code && !differs && comparison.compared == 0 => {
            Outcome::Failed
        }
        Outcome::Done if arguments.exit_code && differs => Outcome::Different,
        outcome => outcome,
    })
}

/// The saved reports, in the order given, then the measurement of the sources.
fn gather(inputs: &mut Inputs) -> Result<Vec<Report>> {
    let mut gathered = saved::take_named(inputs)?;
    if gathered.is_empty()
        && inputs.files.len() > 1
        && inputs.execution.targets.len() < 2
        && !inputs.files.contains(&"-".into())
    {
        return sides(inputs);
    }
    let mut request = Request { expand: true, heap: false, ..inputs.request()? };
    gathered.extend(saved::take_piped(&mut request)?);
    let measures = gathered.is_empty()
        || !request.sources.is_empty()
        || !request.includes.is_empty()
        || request.builtin;
    if !measures && !inputs.execution.targets.is_empty() {
        saved::keep_targets(&mut gathered, &inputs.execution.targets)?;
    }
    let saved_targets: usize =
        gathered.iter().map(|input| input.targets.len() + input.errors.len()).sum();
    if saved_targets + usize::from(measures) * request.targets_or_host().len() < 2 {
        let example = "such as `--target host --target i686-linux-gnu`, or name two files";
        return Err(Error::Input(format!(
            "compare needs two targets or more: give --target for each, {example}"
        )));
    }
    keep_types(&mut gathered, &request.types, measures)?;

    if measures {
        gathered.push(progress::watch(request, &inputs.execution, layoutprobe::measure)?);
    }
    Ok(gathered)
}

/// With one target, each file or folder is a side of its own. Sources are measured for the machine
/// of a binary among them.
fn sides(inputs: &Inputs) -> Result<Vec<Report>> {
    let is_built = |file: &&PathBuf| is_binary(&Source::file(file));
    // A header may be one that counts as the system's in the binary.
    let all = inputs.all || !inputs.files.iter().all(|file| is_built(&file));
    let request = |file: &PathBuf| inputs.request_for(std::slice::from_ref(file));
    let read = |file: &PathBuf| side(inputs, file, Request { all, ..request(file)? });
    let binaries: Vec<Report> =
        inputs.files.iter().filter(is_built).map(read).collect::<Result<_>>()?;
    let triples = binaries.iter().flat_map(|report| &report.targets).map(|target| &target.triple);
    let foreign =
        triples.clone().next().filter(|_| !triples.clone().any(|own| is_same_machine("host", own)));
    let foreign = foreign.map(|triple| triple.parse::<Target>()).transpose()?;
    let mut binaries = binaries.into_iter();
    let one = |file: &PathBuf| {
        if is_built(&file)
            && let Some(report) = binaries.next()
        {
            return Ok(report);
        }
        // A program brings the types of its headers too.
        let project = file.is_file() && !Source::file(file).is_header();
        let mut request = Request { project, ..request(file)? };
        if request.targets.is_empty() && inputs.compile_commands.is_none() {
            request.targets.extend(foreign.clone());
        }
        side(inputs, file, request)
    };
    inputs.files.iter().map(one).collect()
}

fn side(inputs: &Inputs, file: &Path, request: Request) -> Result<Report> {
    let request = Request { expand: true, heap: false, ..request };
    let mut report = progress::watch(request, &inputs.execution, layoutprobe::measure)?;
    let has_several = report.targets.len() > 1;
    for target in &mut report.targets {
        let triple = if has_several { format!(" ({})", target.triple) } else { String::new() };
        target.target = format!("{}{triple}", file.display());
    }
    Ok(report)
}

/// Applies `--type` to saved reports. A name that none has is an error, unless a measurement may
/// yet find it.
fn keep_types(saved: &mut [Report], wanted: &[String], measures: bool) -> Result<()> {
    let patterns: Vec<(&String, WildMatch)> =
        wanted.iter().map(|name| (name, WildMatch::new(without_keyword(name)))).collect();
    let mut is_found = vec![measures; patterns.len()];
    let mut is_wanted = |name: &str| -> bool {
        let matching = patterns
            .iter()
            .zip(&mut is_found)
            .filter(|((exact, glob), _)| *exact == name || glob.matches(name));
        matching.map(|(_, is_found)| *is_found = true).count() > 0 || patterns.is_empty()
    };
    for target in saved.iter_mut().flat_map(|input| &mut input.targets) {
        target.types.retain(|layout| is_wanted(&layout.name));
        target.skipped.retain(|skipped| is_wanted(&skipped.name));
    }
    match wanted.iter().zip(is_found).find(|(_, is_found)| !is_found) {
        Some((name, _)) => Err(Error::Input(format!("the saved reports have no type `{name}`"))),
        None => Ok(()),
    }
}
