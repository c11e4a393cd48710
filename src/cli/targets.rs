//! `layoutprobe targets`.

use std::path::PathBuf;

use layoutprobe::config::manifest::{self, Manifest};
use layoutprobe::{Request, Result, Target, report};

use super::Outcome;
use super::output::Destination;

#[derive(clap::Args)]
pub struct Arguments {
    /// Try these targets, and not the built-in ones and those of the manifest; may be repeated
    #[arg(long = "target", value_name = "TARGET")]
    targets: Vec<String>,
    /// The manifest [default: the nearest layoutprobe.toml]
    #[arg(long, value_name = "PATH")]
    manifest: Option<PathBuf>,
    /// The output format
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    destination: Destination,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    let targets = manifest::resolve_targets(&arguments.targets, arguments.manifest.as_deref())?;
    let survey = |targets: Vec<Target>| {
        layoutprobe::survey_targets(&Request {
            targets,
            cancel: super::progress::CANCEL.clone(),
            ..Request::default()
        })
    };
    let mut targets = survey(targets);
    if let (true, Ok(Manifest { targets: mut listed, .. })) =
        (arguments.targets.is_empty(), Manifest::find(arguments.manifest.as_deref()))
    {
        listed.retain(|target| {
            target.triple != "host"
                && targets.iter().all(|known| known.target != target.to_string())
        });
        targets.extend(if listed.is_empty() { Vec::new() } else { survey(listed) });
    }
    arguments.destination.write(&match arguments.format {
        Format::Text => report::targets::text(&targets),
        Format::Json => report::json(&serde_json::json!({ "targets": targets })),
    })?;
    Ok(Outcome::Done)
}
