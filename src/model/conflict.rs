//! What goes wrong among the units of one build.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One declaration that has several layouts. The report's `types` lists each of them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Conflict {
    /// The type's name.
    #[serde(rename = "type")]
    pub type_name: String,
    /// The file that declares it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line of its first variant.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    /// The paths of the members that differ.
    pub members: Vec<String>,
    /// Its layouts, in the order of `types`.
    pub variants: Vec<Variant>,
}

/// One layout of a type that has several.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Variant {
    /// Its size.
    pub size: u64,
    /// Its alignment.
    pub align: Option<u64>,
    /// The sources that give it.
    pub units: Vec<String>,
    /// The compiler flags that its units have, and those of some other variant lack.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    /// The macros that the declaring file uses and that differ, as they stand at the end of its
    /// first unit: `NAME=VALUE`, or `!NAME` for one that is not defined.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub macros: Vec<String>,
}

/// A source that could not be measured, while others could.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FailedUnit {
    /// Its name.
    pub file: String,
    /// Its first error.
    pub reason: String,
}
