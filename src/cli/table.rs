//! `layoutprobe table`.

use layoutprobe::{Error, Result};

use super::Outcome;

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments) -> Result<Outcome> {
    Err(Error::Input("this command is not built yet".to_owned()))
}
