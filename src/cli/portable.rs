//! `layoutprobe probe` and `layoutprobe import`.

use std::path::PathBuf;

use layoutprobe::config::read_text;
use layoutprobe::{Report, Request, Result, limits};

use super::inputs::Inputs;
use super::layouts::Presentation;
use super::{Outcome, output, progress};

#[derive(clap::Args)]
pub struct ProbeArguments {
    /// The folder to write
    #[arg(long, short, value_name = "DIR")]
    output: PathBuf,
    /// Open members that are themselves records
    #[arg(long)]
    expand: bool,
    #[command(flatten)]
    inputs: Inputs,
}

#[derive(clap::Args)]
pub struct ImportArguments {
    /// What the probes printed; - is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    presentation: Presentation,
}

pub fn probe(arguments: ProbeArguments) -> Result<Outcome> {
    let request = Request { expand: arguments.expand, ..arguments.inputs.request()? };
    progress::watch(request, &arguments.inputs.execution, |request| {
        layoutprobe::export_probe(request, &arguments.output)
    })?;
    output::say(&format!(
        "Wrote {}. Copy it to the other machine, and in it run\n    sh build.sh && ./probe > \
         probe.out\nThen, here:\n    layoutprobe import probe.out",
        arguments.output.display()
    ));
    Ok(Outcome::Done)
}

pub fn import(arguments: ImportArguments) -> Result<Outcome> {
    let mut report = Report::default();
    for path in &arguments.files {
        output::protect(path);
        let imported = layoutprobe::import_output(
            &read_text(path, limits::OUTPUT_BYTES)?,
            &path.display().to_string(),
        )?;
        report.schema = imported.schema;
        report.targets.extend(imported.targets);
    }
    arguments.presentation.show(&report)?;
    Ok(Outcome::Done)
}
