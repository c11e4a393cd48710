//! The saved reports among a command's inputs.

use std::path::{Path, PathBuf};

use layoutprobe::config::read_text;
use layoutprobe::{Error, Report, Request, Result, Source, limits};

use super::inputs::Inputs;
use super::output;

/// Takes the reports out of the named files, and opens them.
pub fn take_named(inputs: &mut Inputs) -> Result<Vec<Report>> {
    let is_json = |path: &mut PathBuf| {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
    };
    let open = |path: PathBuf| {
        output::protect(&path);
        parse(&read_text(&path, limits::OUTPUT_BYTES)?, &path)
    };
    inputs.files.extract_if(.., is_json).map(open).collect()
}

/// The same for standard input. No source starts with a brace, so what does is a report.
pub fn take_piped(request: &mut Request) -> Result<Vec<Report>> {
    let is_json = |source: &mut Source| {
        source.contents.as_ref().is_some_and(|bytes| bytes.trim_ascii_start().starts_with(b"{"))
    };
    let open = |piped: Source| {
        parse(&String::from_utf8_lossy(&piped.contents.unwrap_or_default()), &piped.path)
    };
    request.sources.extract_if(.., is_json).map(open).collect()
}

fn parse(json: &str, path: &Path) -> Result<Report> {
    let origin = path.display().to_string();
    let mut report = layoutprobe::open_report(json, &origin)?;
    report.errors.iter_mut().for_each(|failure| {
        failure.message = format!("when {origin} was saved: {}", failure.message)
    });
    Ok(report)
}

/// Applies `--target` to saved reports, when there is nothing to measure.
pub fn keep_targets(saved: &mut [Report], wanted: &[String]) -> Result<()> {
    let known: Vec<&str> =
        saved.iter().flat_map(|input| &input.targets).map(|side| side.target.as_str()).collect();
    if let Some(name) = wanted.iter().find(|name| !known.contains(&name.as_str())) {
        let known = known.join(", ");
        return Err(Error::Input(format!(
            "the saved reports have no target `{name}`, only {known}: name a source to measure it"
        )));
    }
    for report in saved {
        report.targets.retain(|side| wanted.contains(&side.target));
        report.errors.retain(|failure| wanted.contains(&failure.target));
    }
    Ok(())
}
