//! What the search for smaller orders finds.

use serde::Serialize;

use crate::model::{Evidence, Failure};

/// Smaller member orders, each proved by compiling it.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Reordering {
    /// The version of this format.
    pub schema: u32,
    /// The targets on which the orders were proved.
    pub targets: Vec<String>,
    /// The number of structs and classes that were examined.
    pub examined: usize,
    /// One for each type that can shrink and each target that has it. The type that saves most
    /// comes first.
    pub suggestions: Vec<Suggestion>,
    /// The types for which nothing could be proved.
    pub declined: Vec<Declined>,
    /// The targets that could not be measured.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Failure>,
}

impl Reordering {
    /// The suggestions of each type together. They share one order.
    pub fn by_type(&self) -> impl Iterator<Item = &[Suggestion]> {
        self.suggestions.chunk_by(|a, b| a.rank == b.rank)
    }
}

/// A new order for one type, as it measured on one target.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Suggestion {
    /// The type's name.
    #[serde(rename = "type")]
    pub name: String,
    /// The target.
    pub target: String,
    /// The type's place when types are ranked by the bytes that they save on all targets together,
    /// from 1.
    pub rank: usize,
    /// The file that declares it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line that declares it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    /// Its size as it is declared.
    pub size: u64,
    /// Its size in the new order. It equals `size` where only other targets gain.
    pub best_size: u64,
    /// The evidence for `best_size`.
    pub evidence: Evidence,
    /// Whether the search ruled out any smaller order. It gives up on some records with many
    /// awkward members.
    pub smallest: bool,
    /// The data members in their new order.
    pub order: Vec<String>,
    /// Those that have to move. The others keep their order.
    pub moved: Vec<String>,
    /// The new declaration.
    pub declaration: String,
    /// The lines of `declaration` that hold the members that moved, counted from 0.
    #[serde(skip)]
    pub(crate) moved_lines: Vec<usize>,
    /// What one object takes from each allocator, before and after.
    pub heap: Vec<HeapSaving>,
    /// What to check before taking this order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// The room that one object takes from one allocator: its footprint, or its usable size where that
/// is all there is.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct HeapSaving {
    /// The allocator's name.
    pub allocator: String,
    /// The bytes in the declared order.
    pub before: u64,
    /// The bytes in the new order.
    pub after: u64,
    /// How the figures were obtained.
    pub evidence: Evidence,
}

/// A type for which no order is suggested, although it may have a smaller one.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Declined {
    /// The type's name.
    #[serde(rename = "type")]
    pub name: String,
    /// The first target on which the proof failed.
    pub target: String,
    /// Why.
    pub reason: String,
}
