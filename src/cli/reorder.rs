//! `layoutprobe reorder`.

use layoutprobe::analysis::reorder::reorder;
use layoutprobe::{Request, Result, report};

use super::inputs::{Allocators, Inputs};
use super::output::Destination;
use super::{Outcome, output, progress};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    allocators: Allocators,
    #[command(flatten)]
    inputs: Inputs,
    /// The output format
    #[arg(long, value_enum, default_value = "text", help_heading = "Output")]
    format: Format,
    #[command(flatten, next_help_heading = "Output")]
    destination: Destination,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
    Markdown,
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    let request = Request { allocators: arguments.allocators.names, ..arguments.inputs.request()? };
    let reordering = progress::watch(request, &arguments.inputs.execution, reorder)?;
    if !reordering.targets.is_empty() {
        arguments.destination.write(&match arguments.format {
            Format::Text => report::reorder::text(&reordering),
            Format::Json => report::json(&reordering),
            Format::Csv => report::reorder::csv(&reordering),
            Format::Markdown => report::reorder::markdown(&reordering),
        })?;
    }
    Ok(output::failures(&reordering.errors))
}
