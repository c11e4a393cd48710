//! `layoutprobe bench`.

use layoutprobe::access::{self, Benchmark};
use layoutprobe::report::{self, bench};
use layoutprobe::{Error, Request, Result, Target};

use super::inputs::Inputs;
use super::output::{self, Destination, Format};
use super::{Outcome, progress};

#[derive(clap::Args)]
#[command(
    after_help = "With no arguments, maps the cost of every width of access at every offset.\n\
    With FILE or --type, times the members that are misaligned in an array of each type.\n\
    With --target alone, shows which misaligned accesses fault there, and times nothing."
)]
pub struct Arguments {
    /// Time packed against natural arrays, in each cache and in DRAM
    #[arg(long, group = "kind")]
    arrays: bool,
    /// Time false sharing between two threads
    #[arg(long, group = "kind")]
    sharing: bool,
    /// Show which misaligned accesses fault, also for the host
    #[arg(long, group = "kind", conflicts_with = "no_run")]
    traps: bool,
    /// The format of the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    inputs: Inputs,
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    let request = arguments.inputs.request()?;
    let benchmark = progress::watch(request, &arguments.inputs.execution, |request| {
        benchmark(&arguments, request)
    })?;
    let text = match arguments.format {
        Format::Text => bench::text(&benchmark),
        Format::Json => report::json(&benchmark),
        Format::Csv => bench::csv(&benchmark),
        Format::Markdown => bench::markdown(&benchmark),
        Format::Html => bench::html(&benchmark),
    };
    arguments.destination.write(&text)?;
    if let (Format::Csv, Some(conditions)) = (arguments.format, benchmark.conditions()) {
        // A table has no place for what was left out.
        conditions.notes.iter().for_each(|note| output::say(&format!("note: {note}")));
    }
    Ok(if let Benchmark::Traps(report) = &benchmark {
        output::failures(&report.errors)
    } else {
        Outcome::Done
    })
}

fn benchmark(arguments: &Arguments, request: &Request) -> Result<Benchmark> {
    let refuse = |message: &str| Err(Error::Input(message.to_owned()));
    let names_types =
        !request.sources.is_empty() || !request.types.is_empty() || request.builtin || request.all;
    let is_elsewhere = request.runner.is_some() || request.targets_or_host() != [Target::host()];
    if names_types {
        if arguments.arrays || arguments.sharing || arguments.traps {
            return refuse(
                "--arrays, --sharing and --traps take no file or type: leave them out to time your \
                 own types",
            );
        }
        return access::types(request).map(Benchmark::Types);
    }
    if is_elsewhere && (arguments.arrays || arguments.sharing) {
        return refuse(
            "--arrays and --sharing time this machine, so they take no --target or --runner",
        );
    }
    if is_elsewhere || arguments.traps {
        return access::traps(request).map(Benchmark::Traps);
    }
    if !request.flags.is_empty() || !request.includes.is_empty() || request.no_run {
        return refuse(
            "compiler flags, --include and --no-run need a file or a type: the kernels are already \
             compiled",
        );
    }
    Ok(match arguments {
        Arguments { arrays: true, .. } => Benchmark::Arrays(access::arrays(&request.observer)),
        Arguments { sharing: true, .. } => Benchmark::Sharing(access::sharing(&request.observer)),
        _ => Benchmark::Map(access::map(&request.observer)),
    })
}
