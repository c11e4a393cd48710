//! `layoutprobe heap`.

use layoutprobe::{Error, Request, Result, report};

use super::inputs::{Allocators, Execution};
use super::output::{Destination, Format};
use super::{Outcome, output, progress};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    allocators: Allocators,
    /// The smallest request, in bytes
    #[arg(long, visible_alias = "min", value_name = "BYTES", default_value_t = 1)]
    from: u64,
    /// The largest request
    #[arg(long, visible_alias = "max", value_name = "BYTES", default_value_t = 1024)]
    to: u64,
    /// The distance between requests
    #[arg(long, value_name = "BYTES", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    step: u32,
    /// The output format
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    execution: Execution,
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    if arguments.from > arguments.to {
        return Err(Error::Input(format!(
            "--from {} is above --to {}",
            arguments.from, arguments.to
        )));
    }
    let sizes = (arguments.from..=arguments.to).step_by(arguments.step as usize);
    let request =
        Request { allocators: arguments.allocators.names, ..arguments.execution.request()? };
    let sweep = progress::watch(request, &arguments.execution, |request| {
        layoutprobe::sweep_heap(request, sizes)
    })?;
    if !sweep.targets.is_empty() {
        arguments.destination.write(&match arguments.format {
            Format::Text => report::heap::text(&sweep),
            Format::Json => report::json(&sweep),
            Format::Csv => report::heap::csv(&sweep),
            Format::Markdown => report::heap::markdown(&sweep),
            Format::Html => report::heap::html(&sweep),
        })?;
    }
    Ok(output::failures(&sweep.errors))
}
