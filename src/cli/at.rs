//! `layoutprobe at`.

use layoutprobe::analysis::at::{members_at, members_starting_at};
use layoutprobe::{Error, Result, report};

use super::inputs::Inputs;
use super::output::Destination;
use super::{Outcome, opened, output};

#[derive(clap::Args)]
#[command(after_help = "With --type, it names what holds that byte. Without, it lists the types \
    with a member that starts there. A FILE may be a source, a binary or a saved report.")]
pub struct Arguments {
    /// Bytes from the start of the type: 88 or 0x58
    #[arg(value_parser = opened::offset)]
    offset: u64,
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
    Markdown,
}

pub fn run(mut arguments: Arguments) -> Result<Outcome> {
    let report = opened::report(&mut arguments.inputs)?;
    let is_search = arguments.inputs.types.is_empty();
    let find = if is_search { members_starting_at } else { members_at };
    let found = find(&report, arguments.offset);
    let has_no_answer = !is_search && found.matches.is_empty() && found.past_end.is_empty();
    if let Some(skipped) = found.skipped.first().filter(|_| has_no_answer) {
        let (name, reason) = (&skipped.type_name, &skipped.reason);
        return Err(Error::Input(format!("{name} has no layout: {reason}")));
    }
    if !found.targets.is_empty() {
        arguments.destination.write(&match arguments.format {
            Format::Text => report::at::text(&found),
            Format::Json => report::json(&found),
            Format::Markdown => report::at::markdown(&found),
        })?;
    }
    Ok(output::failures(&found.errors))
}
