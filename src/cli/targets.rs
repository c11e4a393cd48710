//! `layoutprobe targets`.

use std::path::PathBuf;

use layoutprobe::config::manifest;
use layoutprobe::{Availability, Request, Result, report};

use super::Outcome;
use super::output::Destination;

#[derive(clap::Args)]
pub struct Arguments {
    /// Try these targets, and not the built-in ones; may be repeated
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
    let targets: Vec<Availability> = layoutprobe::survey_targets(&Request { targets, ..Request::default() });
    arguments.destination.write(&match arguments.format {
        Format::Text => report::targets::text(&targets),
        Format::Json => report::json(&serde_json::json!({ "targets": targets })),
    })?;
    Ok(Outcome::Done)
}
