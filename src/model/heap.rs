//! What one object takes from an allocator.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Evidence;

/// What one request takes from one allocator.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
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
#[non_exhaustive]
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
