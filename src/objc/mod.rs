//! Objective-C.
use crate::{error::Result, process::Workspace, toolchain::Toolchain};
pub(crate) fn hint(_: &Toolchain, _: &str) -> Option<&'static str> {
    None
}
pub(crate) fn prepare(_: &mut Toolchain, _: &Workspace, _: &[u8], preamble: Vec<String>) -> Result<Vec<String>> {
    Ok(preamble)
}
