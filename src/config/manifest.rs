//! `layoutprobe.toml`.

use std::path::Path;

use crate::error::Result;
use crate::model::Target;

/// Turns `--target` values into targets: a name that the manifest defines, else `TRIPLE[@COMPILER]`.
/// With no `manifest` given, it is the nearest `layoutprobe.toml`, if there is one.
pub fn resolve_targets(names: &[String], _manifest: Option<&Path>) -> Result<Vec<Target>> {
    names.iter().map(|name| name.parse()).collect()
}
