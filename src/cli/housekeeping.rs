//! `layoutprobe cache`, `completions`, `man` and `schema`.

use std::path::PathBuf;

use clap_complete::Shell;
use layoutprobe::{Error, Result};

use super::output::Destination;
use super::{Outcome, output};

#[derive(clap::Subcommand)]
pub enum Cache {
    /// Remove the cached results and the wine prefix
    Clear,
}

pub fn cache(Cache::Clear: Cache) -> Result<Outcome> {
    output::say(&format!("Cleared {}", layoutprobe::clear_cache()?.display()));
    Ok(Outcome::Done)
}

pub fn completions(shell: Shell, mut command: clap::Command) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "layoutprobe", &mut script);
    print(&script)
}

pub fn man(folder: Option<PathBuf>, command: clap::Command) -> Result<Outcome> {
    if let Some(folder) = folder {
        let written = std::fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(command, &folder));
        return written.map(|()| Outcome::Done).map_err(Error::io("write to", folder.display()));
    }
    let mut page = Vec::new();
    clap_mangen::Man::new(command).render(&mut page).map_err(Error::io("write", "the man page"))?;
    print(&page)
}

pub fn schema() -> Result<Outcome> {
    print(layoutprobe::report::layouts::json_schema().as_bytes())
}

fn print(text: &[u8]) -> Result<Outcome> {
    Destination::default().write(&String::from_utf8_lossy(text)).map(|()| Outcome::Done)
}
