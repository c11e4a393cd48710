//! gcc resolves the symbolic links in every path where it looks for a system header, which takes an
//! eighth of a parse of many headers. We skip that, and compile again in the rare case where it
//! could have changed what was read.

use std::path::{Path, PathBuf};

use super::dependencies;
use crate::toolchain::Toolchain;

pub(super) const SKIPPING_FLAG: &str = "-fno-canonical-system-headers";

pub(super) fn can_be_skipped(toolchain: &Toolchain) -> bool {
    toolchain.identity.family() == crate::model::Family::Gcc
        && toolchain.identity.number("__GNUC__") >= Some(5)
}

/// Whether any file that was read is a link to a shorter path in another folder. gcc would have
/// taken that path, and looked there for the file's own `#include "..."`.
pub(super) fn could_matter(dependency_file: &Path) -> bool {
    let leads_elsewhere = |link: &PathBuf| -> Option<bool> {
        let (real, folder) = (link.canonicalize().ok()?, link.parent()?.canonicalize().ok()?);
        Some(real.as_os_str().len() < link.as_os_str().len() && real.parent() != Some(&folder))
    };
    dependencies::read(dependency_file).is_none_or(|files| {
        files.iter().any(|file| file.is_symlink() && leads_elsewhere(file) == Some(true))
    })
}
