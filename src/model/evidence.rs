//! The evidence that every number carries.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a number was obtained.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    /// Printed by the probe, on the runner that the report names.
    #[default]
    Run,
    /// Computed by the compiler for the probe, and read from the object file.
    Object,
    /// Read from the compiler's debug info, because no probe can ask.
    DebugInfo,
    /// A published rule applied to measured input. Only for Apple's runtime and heap, off a Mac.
    Model,
}

impl Evidence {
    /// The word that reports use.
    pub fn name(self) -> &'static str {
        match self {
            Evidence::Run => "run",
            Evidence::Object => "object",
            Evidence::DebugInfo => "debug-info",
            Evidence::Model => "model",
        }
    }
}
