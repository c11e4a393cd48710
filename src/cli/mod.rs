//! Arguments, progress and exit status: the only place that prints or writes results.

mod at;
mod bench;
mod compare;
mod decode;
mod heap;
mod housekeeping;
mod inputs;
mod layouts;
mod measure;
mod mirror;
mod opened;
mod outcome;
mod output;
mod portable;
mod progress;
mod reorder;
mod saved;
mod table;
mod targets;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::outcome::Outcome;

/// Measures how C, C++ and Objective-C types really lie in memory, with your own compilers.
#[derive(Parser)]
#[command(name = "layoutprobe", version, max_term_width = 110)]
#[command(after_help = "Exit status: 0 done, 1 a check found a difference, 2 an error.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Show sizes, offsets, holes, bit-fields, vtables and heap cost
    Measure(measure::Arguments),
    /// Show only what differs between targets, and why
    Compare(compare::Arguments),
    /// Find smaller member orders, and prove them by compiling
    Reorder(reorder::Arguments),
    /// Name the member that lies at an offset
    At(at::Arguments),
    /// Show bytes as the values of a type
    Decode(decode::Arguments),
    /// Show the size classes of allocators
    Heap(heap::Arguments),
    /// Time aligned against misaligned access on this CPU
    Bench(bench::Arguments),
    /// Keep ground-truth tables of layouts, and check them
    Table(table::Arguments),
    /// Hold Rust declarations against the measured C
    Mirror(mirror::Arguments),
    /// Show what this machine can compile for and run
    Targets(targets::Arguments),
    /// Write a probe to build and run on another machine
    Probe(portable::ProbeArguments),
    /// Turn what such a probe printed into a report
    Import(portable::ImportArguments),
    /// Manage the cache of results
    #[command(subcommand)]
    Cache(housekeeping::Cache),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man {
        /// Write a page for each command to DIR
        #[arg(long, short, value_name = "DIR")]
        output: Option<std::path::PathBuf>,
    },
    /// Print the JSON Schema of `measure --format json`
    Schema,
}

/// The status by which shells know that Ctrl-C ended a program.
const INTERRUPTED: u8 = 130;

pub fn run() -> ExitCode {
    let cli = Cli::parse();
    // Without a handler the command still works; an interrupt then leaves scratch files.
    let _ = ctrlc::set_handler(|| {
        progress::CANCEL.cancel();
        std::process::exit(INTERRUPTED.into());
    });
    let outcome = match cli.command {
        Command::Measure(arguments) => measure::run(arguments),
        Command::Compare(arguments) => compare::run(arguments),
        Command::Reorder(arguments) => reorder::run(arguments),
        Command::At(arguments) => at::run(arguments),
        Command::Decode(arguments) => decode::run(arguments),
        Command::Heap(arguments) => heap::run(arguments),
        Command::Bench(arguments) => bench::run(arguments),
        Command::Table(arguments) => table::run(arguments),
        Command::Mirror(arguments) => mirror::run(arguments),
        Command::Targets(arguments) => targets::run(arguments),
        Command::Probe(arguments) => portable::probe(arguments),
        Command::Import(arguments) => portable::import(arguments),
        Command::Cache(action) => housekeeping::cache(action),
        Command::Completions { shell } => housekeeping::completions(shell, Cli::command()),
        Command::Man { output } => housekeeping::man(output, Cli::command()),
        Command::Schema => housekeeping::schema(),
    };
    if progress::CANCEL.is_cancelled() {
        return ExitCode::from(INTERRUPTED);
    }
    let outcome =
        if progress::report_failed_sources() { outcome.and(Ok(Outcome::Failed)) } else { outcome };
    let outcome = outcome.unwrap_or_else(|error| {
        output::error(&error.to_string());
        Outcome::Failed
    });
    ExitCode::from(outcome as u8)
}
