//! What a comparison finds.

use serde::Serialize;

use crate::model::{ByteOrder, ChangeKind, Compiler, Failure, Layout, TypeKind};

/// Targets side by side: the types that differ, and why.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The version of this format.
    pub schema: u32,
    /// The targets, in the order given.
    pub targets: Vec<ComparedTarget>,
    /// The number of types that two targets or more have.
    pub compared: usize,
    /// Each set of two or more targets that agree on every type.
    pub identical_targets: Vec<Vec<String>>,
    /// What differs between the targets although it is no part of a layout, such as their byte
    /// order.
    pub notes: Vec<String>,
    /// The root causes, the one with the most types first.
    pub causes: Vec<Cause>,
    /// The types that differ, in the order of the source.
    pub differences: Vec<Difference>,
    /// The types that some targets lack, or could not measure.
    pub missing: Vec<Missing>,
    /// The targets that could not be measured.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Failure>,
}

/// Where one side of a comparison came from.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ComparedTarget {
    /// Its name, which no other target of the comparison has.
    pub target: String,
    /// The triple that its probe was built for.
    pub triple: String,
    /// The saved report that it was read from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<String>,
    /// Whether it was read from a binary's debug info.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub binary: bool,
    /// The compiler of its first source.
    pub compiler: Compiler,
    /// What ran the probe, or `none`.
    pub runner: crate::model::Runner,
    /// Its byte order.
    pub byte_order: ByteOrder,
    /// What to know about all of its figures.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// One type whose layout is not the same everywhere.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// The type's name.
    #[serde(rename = "type")]
    pub name: String,
    /// What sort of type it is, on the first target that has it.
    pub kind: TypeKind,
    /// All of its reasons in one line.
    pub cause: String,
    /// Whether the measured facts account for every part of the difference.
    pub settled: bool,
    /// Why it differs, in the order of its members.
    pub reasons: Vec<Reason>,
    /// One column for each distinct layout.
    pub columns: Vec<Column>,
    /// The facts that differ.
    pub rows: Vec<Row>,
}

/// The targets on which a type has one and the same layout.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Column {
    /// Their names.
    pub targets: Vec<String>,
    /// The evidence for the size on each of them: `run`, `object`, `debug-info` or `model`.
    pub evidence: Vec<&'static str>,
    /// The layout, as the first of them measured it. JSON leaves it to `measure`.
    #[serde(skip)]
    pub layout: Layout,
}

/// One fact that differs.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// The member's path as [`Layout::member_paths`] gives it, or none for the type itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,
    /// Which fact.
    pub fact: ChangeKind,
    /// Its value in each column, or none where that column has no such fact.
    pub values: Vec<Option<String>>,
}

impl Row {
    /// The fact in words, such as `bit offset`.
    pub fn fact_name(&self) -> &'static str {
        match self.fact {
            ChangeKind::Size => "size",
            ChangeKind::Align => "alignment",
            ChangeKind::Kind => "kind",
            ChangeKind::Presence => "place",
            ChangeKind::Offset => "offset",
            ChangeKind::BitOffset => "bit offset",
            ChangeKind::BitSize => "bits",
            ChangeKind::Mask => "mask",
            ChangeKind::ByteOrder => "byte order",
            ChangeKind::Type => "type",
            ChangeKind::Slots => "vtable",
            ChangeKind::ElementSize => "element size",
            ChangeKind::Dimensions => "dimensions",
            ChangeKind::Format => "format",
            ChangeKind::Enumerator => "value",
        }
    }
}

/// One reason why one type differs.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Reason {
    /// The reason in words, with code between backticks.
    pub text: String,
    /// The types of the members or bases that bring it in. Empty when the type's own members have
    /// it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inherited_from: Vec<String>,
    /// Its index in [`Comparison::causes`].
    pub root: usize,
}

impl Reason {
    /// The text, after the types that it is inherited from.
    pub fn sentence(&self) -> String {
        if self.inherited_from.is_empty() {
            return self.text.clone();
        }
        let types: Vec<String> =
            self.inherited_from.iter().map(|name| format!("`{name}`")).collect();
        format!("inherited from {}: {}", crate::words::some_of(&types, 3), self.text)
    }
}

/// One root cause, with every type that it makes differ.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Cause {
    /// What sort of cause it is.
    pub kind: CauseKind,
    /// The cause in words, with code between backticks.
    pub cause: String,
    /// The types. One with several causes stands under each.
    pub types: Vec<String>,
}

/// The sorts of root cause.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CauseKind {
    /// The size of a fundamental type or a pointer.
    ScalarSize,
    /// The alignment of a fundamental type or a pointer.
    ScalarAlign,
    /// A typedef stands for different types.
    Typedef,
    /// The size of an enum.
    EnumSize,
    /// An enum has other enumerators, or other values for them.
    Enumerators,
    /// A floating-point type of one size has different formats.
    FloatFormat,
    /// The end of a byte from which bit-fields fill it.
    ByteOrder,
    /// The rule by which bit-fields share storage.
    BitFields,
    /// A rule of the C++ ABI: tail padding, empty bases, hidden pointers, vtables.
    CxxAbi,
    /// The C++ standard library.
    Library,
    /// The source declares other members, types or widths.
    Declaration,
    /// The length of an array.
    ArrayLength,
    /// Packing, or an alignment that the source asks for.
    Attribute,
    /// A member's type differs, and the reports do not hold its inside.
    Opaque,
    /// The measured facts do not settle it.
    Unsettled,
}

/// A type that some targets lack for one reason.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Missing {
    /// The type's name.
    #[serde(rename = "type")]
    pub name: String,
    /// The targets that lack it.
    pub targets: Vec<String>,
    /// Why they skipped it, or none when they have no type of this name.
    pub reason: Option<crate::model::Reason>,
}
