//! The options that pick how layouts are shown, for `measure` and `import`.

use std::num::NonZeroU64;

use clap::ValueEnum;
use layoutprobe::report::asserts;
use layoutprobe::report::layouts::{self, Options, Sort};
use layoutprobe::{Report, Result};

use super::output::Destination;

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Presentation {
    /// The output format
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    destination: Destination,
    /// One line for each type, without its members
    #[arg(long, conflicts_with = "explain")]
    summary: bool,
    /// Put the largest or the most padded types first, or order them by name
    #[arg(long, value_enum, value_name = "KEY")]
    sort: Option<SortKey>,
    /// Show only the first N types [default order: waste]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Show only types that waste at least so much; with --sort deep-waste, at any depth
    #[arg(long, value_name = "BYTES", default_value_t = 0, hide_default_value = true)]
    min_waste: u64,
    /// Give each hole its reason
    #[arg(long)]
    explain: bool,
    /// The size of the cache lines to mark
    #[arg(long, value_name = "BYTES", default_value_t = Options::default().cache_line)]
    #[arg(value_parser = cache_line)]
    cache_line: NonZeroU64,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
    Html,
    Svg,
    CAsserts,
    RustAsserts,
}

#[derive(Clone, Copy, ValueEnum)]
enum SortKey {
    Size,
    #[value(alias = "padding")]
    Waste,
    DeepWaste,
    Name,
}

fn cache_line(text: &str) -> Result<NonZeroU64, &'static str> {
    let bytes = text.parse::<NonZeroU64>().ok();
    bytes
        .filter(|bytes| bytes.is_power_of_two() && bytes.get() >= 16)
        .ok_or("use a power of two from 16 up, such as 128")
}

impl Presentation {
    pub fn is_json(&self) -> bool {
        matches!(self.format, Format::Json)
    }

    pub fn show(&self, report: &Report) -> Result<()> {
        let sort = self.sort.map(|key| match key {
            SortKey::Size => Sort::Size,
            SortKey::Waste => Sort::Waste,
            SortKey::DeepWaste => Sort::DeepWaste,
            SortKey::Name => Sort::Name,
        });
        let color = self.destination.has_color();
        let options = Options {
            summary: self.summary,
            top: self.top,
            min_waste: self.min_waste,
            ranking: self.destination.is_terminal(),
            sort,
            explain: self.explain,
            cache_line: self.cache_line,
            color,
        };
        self.destination.write(&match self.format {
            Format::Text => layouts::text(report, &options),
            Format::Json => layouts::json(report, &options),
            Format::Csv => layouts::csv(report, &options),
            Format::Markdown => layouts::markdown(report, &options),
            Format::Html => layouts::html(report, &options),
            Format::Svg => layouts::svg(report, &options)?,
            Format::CAsserts => asserts::c(report)?,
            Format::RustAsserts => asserts::rust(report)?,
        })
    }
}
