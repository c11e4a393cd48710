//! `compile_commands.json`.

use std::path::Path;

use super::Request;
use crate::error::{Error, Result};

/// Gives each source of `request` the compiler, language and flags that the database at `path` has for it.
pub fn apply(path: &Path, _request: &mut Request) -> Result<()> {
    Err(Error::Input(format!("cannot read {} yet", path.display())))
}
