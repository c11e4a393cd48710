//! What allocators give for a range of request sizes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AllocatorInfo, Evidence, Failure, Runner};

/// A sweep of request sizes on each target.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct HeapReport {
    /// The version of this format.
    pub schema: u32,
    /// The targets that were measured.
    pub targets: Vec<TargetSweep>,
    /// The targets that could not be.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Failure>,
}

/// A sweep on one target.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TargetSweep {
    /// The target's name.
    pub target: String,
    /// What ran the probe, or `none`.
    pub runner: Runner,
    /// One sweep for each allocator, the system's first.
    pub allocators: Vec<AllocatorSweep>,
}

/// The size classes of one allocator.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AllocatorSweep {
    /// Which allocator answered.
    #[serde(flatten)]
    pub info: AllocatorInfo,
    /// How the figures were obtained.
    pub evidence: Evidence,
    /// The classes, smallest first.
    pub classes: Vec<SizeClass>,
}

/// A run of request sizes that all take the same room.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SizeClass {
    /// The smallest request of the run.
    pub from: u64,
    /// The largest request of the run.
    pub to: u64,
    /// The usable size of each. Null when the allocator answers with the request itself, as musl
    /// does.
    pub usable: Option<u64>,
    /// The distance between blocks. Null when they showed no steady one.
    pub footprint: Option<u64>,
}

impl SizeClass {
    /// The bytes lost on the smallest request of the run.
    pub fn most_waste(&self) -> Option<u64> {
        self.footprint.or(self.usable).map(|taken| taken.saturating_sub(self.from))
    }
}
