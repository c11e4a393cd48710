//! `layoutprobe measure`.

use std::path::PathBuf;

use layoutprobe::config::Live;
use layoutprobe::{Request, Result};

use super::inputs::{Allocators, Inputs};
use super::layouts::Presentation;
use super::{Outcome, output, progress};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    allocators: Allocators,
    /// Leave each probe in DIR, with the commands that built it
    #[arg(long, value_name = "DIR", help_heading = "Output")]
    keep: Option<PathBuf>,
    /// Take every figure from the debug info of one compile
    #[arg(long, conflicts_with_all = ["runner", "names", "live", "bytes", "set", "construct"], help_heading = "Targets")]
    no_probe: bool,
    /// Open members that are themselves records, such as std::vector
    #[arg(long, help_heading = "Output")]
    expand: bool,
    #[command(flatten)]
    presentation: Presentation,
    #[command(flatten)]
    live: LiveOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Live objects")]
struct LiveOptions {
    /// Capture the vptrs of a real object: the addresses that they and their slots hold
    #[arg(long)]
    live: bool,
    /// Show the bytes of a real object
    #[arg(long)]
    bytes: bool,
    /// Write a scalar member before showing the bytes; may be repeated
    #[arg(long, value_name = "MEMBER=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// Make the object with your own default constructor, under a deadline
    #[arg(long)]
    construct: bool,
}

fn assignment(text: &str) -> Result<(String, String), String> {
    let (member, value) = text.split_once('=').ok_or("write it as MEMBER=VALUE, such as tag=97")?;
    Ok((member.trim().to_owned(), value.trim().to_owned()))
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    let LiveOptions { live, bytes, set, construct } = arguments.live;
    let bytes = bytes || !set.is_empty();
    let request = Request {
        allocators: arguments.allocators.names,
        expand: arguments.expand
            || (arguments.presentation.is_json() && !arguments.inputs.types.is_empty()),
        keep: arguments.keep,
        no_probe: arguments.no_probe,
        live: (live || bytes || construct).then_some(Live { bytes, set, construct }),
        ..arguments.inputs.request()?
    };
    let report = progress::watch(request, &arguments.inputs.execution, layoutprobe::measure)?;
    if !report.targets.is_empty() {
        arguments.presentation.show(&report)?;
    }
    let outcome = output::failures(&report.errors);
    // The process is about to end, which frees it faster.
    std::mem::forget(report);
    Ok(outcome)
}
