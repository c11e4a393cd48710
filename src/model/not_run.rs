//! Why a target's answers were read from the object file.

use serde::{Deserialize, Serialize};

/// Why no probe ran. `Display` gives its sentence.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum NotRun {
    /// The request said so.
    #[error("--no-run was given")]
    Asked,
    /// The request asked for no probe at all.
    #[error("--no-probe was given")]
    NoProbe,
    /// A program is not installed.
    #[error("{program} is missing (install {package})")]
    Missing {
        /// The emulator or linker.
        program: String,
        /// The Debian package that has it.
        package: String,
    },
    /// No emulator is known for the target.
    #[error("nothing on this machine runs this target")]
    NoRunner,
    /// Not even an empty program links for this triple.
    #[error("this machine has no linker or C library for {0}")]
    NoLinker(String),
    /// The linker's first complaint.
    #[error("the probe does not link under these flags: {0}")]
    DoesNotLink(String),
    /// How the probe ended.
    #[error("the probe does not run under these flags: {0}")]
    Crashes(String),
}
