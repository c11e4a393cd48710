//! The options that pick how findings are shown, for `table check` and `mirror`.

use std::path::PathBuf;

use layoutprobe::model::Failure;
use layoutprobe::report::findings::{self, Annotated};
use layoutprobe::{Result, report};

use crate::cli::Outcome;
use crate::cli::output::{self, Destination};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Github,
    Sarif,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Verdict {
    /// The output format; github and sarif put each finding at its source line
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    destination: Destination,
}

impl Verdict {
    /// Writes a result, and gives its outcome. A failed target outweighs a difference.
    pub fn show<T>(
        &self,
        result: &T,
        text: fn(&T) -> String,
        differs: bool,
        errors: &[Failure],
    ) -> Result<Outcome>
    where
        T: Annotated + serde::Serialize,
    {
        self.destination.write(&match self.format {
            Format::Text => text(result),
            Format::Json => report::json(result),
            Format::Github => findings::github(result, &checkout()),
            Format::Sarif => findings::sarif(result, &checkout()),
        })?;
        Ok(match output::failures(errors) {
            Outcome::Done if differs => Outcome::Different,
            outcome => outcome,
        })
    }
}

/// The top of the repository that holds the current folder, or else that folder.
fn checkout() -> PathBuf {
    let here = PathBuf::from(".").canonicalize().unwrap_or_default();
    here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here).to_owned()
}
