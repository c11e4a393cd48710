//! The options that pick how layouts are shown, for `measure` and `import`.

use layoutprobe::{Report, Result, report};

use super::output::Destination;

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Presentation {
    /// The output format
    #[arg(long, default_value = "json")]
    format: String,
    #[command(flatten)]
    destination: Destination,
}

impl Presentation {
    pub fn show(&self, layouts: &Report) -> Result<()> {
        self.destination.write(&report::json(layouts))
    }
}
