//! What a comparison of Rust with C found.

use serde::Serialize;

use crate::model::{Compiler, Evidence, Failure};
use crate::tables::Place;

/// The comparison on every target.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Mirror {
    /// The targets that were compared.
    pub targets: Vec<TargetMirror>,
    /// The targets that could not be.
    pub errors: Vec<Failure>,
}

impl Mirror {
    /// Whether any Rust type differs from its C type.
    pub fn differs(&self) -> bool {
        self.targets.iter().flat_map(|target| &target.pairs).any(|pair| !pair.mismatches.is_empty())
    }
}

/// The comparison on one target.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct TargetMirror {
    /// The target's name.
    pub target: String,
    /// The compiler of the C side.
    pub compiler: Compiler,
    /// rustc's name for the target.
    pub rust_target: String,
    /// rustc's version. The Rust figures are read from an object file that it wrote.
    pub rustc: String,
    /// The types that were compared.
    pub pairs: Vec<Pair>,
    /// The C types for which no Rust type was found.
    pub only_in_c: Vec<String>,
    /// The `repr(C)` types for which no C type was found.
    pub only_in_rust: Vec<String>,
    /// The types that have a counterpart and could not be compared with it.
    pub skipped: Vec<Unpaired>,
    /// What to know about the whole comparison.
    pub notes: Vec<String>,
}

/// A type that could not be compared.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Unpaired {
    /// Its name.
    pub name: String,
    /// Why not.
    pub reason: String,
}

/// A C type and its Rust declaration.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Pair {
    /// The C type's name.
    #[serde(rename = "type")]
    pub c_name: String,
    /// The Rust type's name.
    pub rust_name: String,
    /// The Rust declaration; for generated bindings, the C one.
    #[serde(flatten)]
    pub place: Place,
    /// The evidence for the C figures.
    pub evidence: Evidence,
    /// Where the two disagree.
    pub mismatches: Vec<Mismatch>,
    /// What differs without changing the layout, and what could not be compared.
    pub notes: Vec<String>,
}

/// One fact on which Rust and C disagree.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Mismatch {
    /// Which fact.
    pub kind: MismatchKind,
    /// The member, by its C name if it has one; none for the type itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,
    /// Its value in C.
    pub c: String,
    /// Its value in Rust.
    pub rust: String,
}

/// Which fact Rust and C disagree on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MismatchKind {
    /// The size of the type or of a member.
    Size,
    /// The type's alignment.
    Align,
    /// A member's offset.
    Offset,
    /// One side has a floating-point member where the other has none.
    Type,
    /// Only C has the member. The Rust value is `absent`.
    #[serde(rename = "presence")]
    OnlyInC,
    /// Only Rust has the member. The C value is `absent`.
    #[serde(rename = "presence")]
    OnlyInRust,
    /// The Rust type has no `repr` that fixes its layout.
    Repr,
}
