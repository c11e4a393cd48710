//! What allocators hand out.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Evidence, Failure, Runner};

/// What one request takes from one allocator.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HeapBlock {
    /// The allocator's name.
    pub allocator: String,
    /// The bytes asked for.
    pub requested: u64,
    /// What `malloc_usable_size`, `malloc_size` or `_msize` says of the block.
    pub usable: u64,
    /// The distance between blocks allocated in a row, overhead included. Null when they showed no
    /// steady one.
    pub footprint: Option<u64>,
    /// The alignment passed to the aligned allocation that an over-aligned type needs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub aligned_to: Option<u64>,
    /// Bytes of the request that an Objective-C runtime keeps in front of the object.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub header: Option<u64>,
    /// How the figures were obtained.
    pub evidence: Evidence,
}

/// An allocator that answered.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AllocatorInfo {
    /// The name that its blocks carry.
    pub allocator: String,
    /// The file name of the library in which the probe found `malloc`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub library: Option<String>,
    /// What to know when reading its figures.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// A sweep of request sizes on each target.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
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
