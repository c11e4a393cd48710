//! The result of a measurement: layouts by target, with their provenance.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::conflict::{Conflict, FailedUnit};
use super::{Abi, AllocatorInfo, ByteOrder, Compiler, Layout, Note, Origin, Reason, Runner};
use crate::error::{Error, Result};
use crate::limits;

/// The version of the JSON report that this release writes.
pub const SCHEMA_VERSION: u32 = 1;

/// Everything that one measurement found.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// The version of this format.
    pub schema: u32,
    /// The targets that were measured, in the order asked for.
    pub targets: Vec<TargetReport>,
    /// The targets that could not be.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Failure>,
}

/// A target that could not be measured.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Failure {
    /// The target, as it was asked for.
    pub target: String,
    /// Why it failed.
    pub message: String,
}

/// The layouts of one target.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TargetReport {
    /// Its name in a manifest, else its triple, with `@COMPILER` where one was asked for.
    pub target: String,
    /// The triple that the probe proved it was built for, in GNU spelling where the target is a
    /// built-in one.
    #[serde(default)]
    pub triple: String,
    /// The rules by which the target lays out classes and bit-fields.
    #[serde(default)]
    pub abi: Abi,
    /// What the layouts were taken from.
    #[serde(skip)]
    pub origin: Origin,
    /// Whether its sources were compiled for their debug info alone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub no_probe: bool,
    /// Whether its layouts were read from a binary, which has only the types that its code uses.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub binary: bool,
    /// Which facts its layouts hold.
    #[serde(default = "Revision::first")]
    pub revision: Revision,
    /// The files that were measured, as the user named them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<String>,
    /// The headers that were included before each of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub includes: Vec<String>,
    /// The compiler of the first source.
    pub compiler: Compiler,
    /// The compilers of further sources, where their language or flags differ.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_compilers: Vec<Compiler>,
    /// What ran the probe: `native`, an emulator's name, the user's runner, or `none`.
    pub runner: Runner,
    /// The target's byte order.
    #[serde(default)]
    pub byte_order: ByteOrder,
    /// Whether plain `char` is signed. Absent for a binary that does not tell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub char_signed: Option<bool>,
    /// `sizeof(void *)`.
    #[serde(default)]
    pub pointer_size: u64,
    /// The allocators that gave heap figures, the system's first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allocators: Vec<AllocatorInfo>,
    /// What to know about all of this target's figures, such as why the probe did not run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
    /// The layouts, in the order of the source or of `--type`.
    pub types: Vec<Layout>,
    /// The types that could not be measured.
    pub skipped: Vec<Skipped>,
    /// The declarations that have several layouts.
    #[serde(default)]
    pub conflicts: Vec<Conflict>,
    /// The sources that could not be measured.
    #[serde(default)]
    pub failed: Vec<FailedUnit>,
}

/// Counts the times that layouts gained facts within one version of the format. Revision 2 added
/// enumerators, dimensions, declared widths and precisions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Serialize, Deserialize, JsonSchema)]
pub struct Revision(u32);

impl Revision {
    fn first() -> Revision {
        Revision(1)
    }
}

/// The revision that this release measures.
impl Default for Revision {
    fn default() -> Revision {
        Revision(2)
    }
}

/// A type that could not be measured.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Skipped {
    /// Its name.
    pub name: String,
    /// Why not.
    pub reason: Reason,
}

impl TargetReport {
    /// The layout of this name.
    pub fn layout(&self, name: &str) -> Option<&Layout> {
        self.types.iter().find(|layout| layout.name == name)
    }
}

impl Report {
    /// Opens a saved JSON report. `origin` names it in errors.
    pub fn from_json(json: &str, origin: &str) -> Result<Report> {
        #[derive(Deserialize)]
        struct Versioned {
            schema: u64,
        }
        let invalid = |cause: serde_json::Error| {
            Error::format(format!("{origin} is not a layoutprobe report"), cause)
        };
        let Versioned { schema } = serde_json::from_str(json).map_err(invalid)?;
        if schema != u64::from(SCHEMA_VERSION) {
            return Err(Error::Input(format!(
                "{origin} has format version {schema}, and this layoutprobe reads version \
                 {SCHEMA_VERSION}: upgrade it"
            )));
        }
        let mut report: Report = parse_json(json).map_err(invalid)?;
        for target in &mut report.targets {
            target.origin = Origin::Saved(origin.to_owned());
            if target.revision == Revision::first() {
                super::version_1::upgrade(&mut target.types);
            }
            if target.abi == Abi::default() {
                target.abi = Abi::of_triple(&target.triple);
            }
        }
        Ok(report)
    }
}

/// Parses JSON that may hold layouts, whose members nest deeper than `serde_json` allows by
/// default.
pub(crate) fn parse_json<T: serde::de::DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    let (mut depth, mut is_in_string, mut is_escaped): (usize, bool, bool) = (0, false, false);
    for byte in json.bytes() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => is_in_string = !is_in_string,
            b'[' | b'{' if !is_in_string => depth += 1,
            b']' | b'}' if !is_in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > 2 * limits::NESTING + 16 {
            return Err(serde::de::Error::custom(format!(
                "it nests deeper than the limit of {}",
                limits::NESTING
            )));
        }
    }
    let mut parser = serde_json::Deserializer::from_str(json);
    parser.disable_recursion_limit();
    let value = T::deserialize(&mut parser)?;
    parser.end().map(|()| value)
}
