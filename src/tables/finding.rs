//! What a check found.

use std::path::PathBuf;

use serde::Serialize;

use crate::model::{Change, ChangeKind, Failure, Layout, Value};
use crate::words::abridged;

/// The result of holding fresh measurements against stored tables and rules.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// The manifest that named the sources, the tables and the rules.
    pub manifest: PathBuf,
    /// The targets that were checked.
    pub targets: Vec<String>,
    /// How many types they have between them.
    pub types: usize,
    /// Every difference and broken rule. The check passes if there are none, and no errors.
    pub findings: Vec<Finding>,
    /// What to know, though it fails nothing.
    pub notes: Vec<String>,
    /// The targets that could not be checked.
    pub errors: Vec<Failure>,
}

/// What sort of thing was found.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FindingKind {
    /// The table lacks the type.
    Added,
    /// Only the table has the type.
    Gone,
    /// The table has a type or a fact that can no longer be measured.
    Unmeasured,
    /// An allocator gives the type another block.
    Heap,
    /// One declaration has several layouts in the build.
    Conflict,
    /// A rule of the manifest is broken.
    Rule,
    /// A fact of the layout differs.
    #[serde(untagged)]
    Changed(ChangeKind),
}

/// A line in a file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Place {
    /// The file, counted from the current folder.
    pub file: PathBuf,
    /// The line, from 1.
    pub line: u64,
}

impl Place {
    /// Where a type is declared, if that is known.
    pub fn of(layout: &Layout) -> Option<Place> {
        Some(Place { file: layout.file.as_ref()?.into(), line: layout.line.unwrap_or(1).max(1) })
    }
}

/// One difference or broken rule, on one target.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The target's name.
    pub target: String,
    /// The type's name.
    #[serde(rename = "type")]
    pub type_name: String,
    /// What sort of finding it is.
    pub kind: FindingKind,
    /// The member's path, if it concerns one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,
    /// For a changed fact, its value in the table.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Value>,
    /// For a changed fact, its value now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Value>,
    /// What happened, in a few words that do not name the type.
    pub message: String,
    /// The type's declaration; without one, the table or the rule.
    #[serde(flatten)]
    pub place: Place,
}

/// The type that findings are about.
pub(super) struct Subject<'a> {
    pub target: &'a str,
    pub name: &'a str,
    pub place: Place,
}

impl Subject<'_> {
    pub fn finding(&self, kind: FindingKind, message: String) -> Finding {
        let (target, type_name, place) =
            (self.target.to_owned(), self.name.to_owned(), self.place.clone());
        Finding { target, type_name, kind, member: None, before: None, after: None, message, place }
    }

    pub fn changed(&self, change: Change) -> Finding {
        let finding = self.finding(FindingKind::Changed(change.kind), describe(&change));
        Finding {
            member: change.member,
            before: Some(change.before),
            after: Some(change.after),
            ..finding
        }
    }
}

/// The words for a fact.
pub(super) fn fact(kind: ChangeKind) -> &'static str {
    match kind {
        ChangeKind::Size => "size",
        ChangeKind::Align => "alignment",
        ChangeKind::Kind => "kind",
        ChangeKind::Presence => "member",
        ChangeKind::Offset => "offset",
        ChangeKind::BitOffset => "bit position",
        ChangeKind::BitSize => "bit width",
        ChangeKind::Mask => "bit mask",
        ChangeKind::ByteOrder => "byte order",
        ChangeKind::Type => "type",
        ChangeKind::Slots => "vtable slots",
        ChangeKind::ElementSize => "element size",
        ChangeKind::Dimensions => "dimensions",
        ChangeKind::Format => "format",
        ChangeKind::Enumerator => "value",
    }
}

fn describe(change: &Change) -> String {
    let Change { kind, member, before, after } = change;
    let what = match (kind, before, after) {
        (ChangeKind::Presence, Value::Absent, _) => format!("added {after}"),
        (ChangeKind::Presence, ..) => format!("gone, was {before}"),
        (ChangeKind::Enumerator, Value::Absent, _) => format!("added with the value {after}"),
        (ChangeKind::Enumerator, _, Value::Absent) => format!("gone, had the value {before}"),
        (_, Value::Slots(old), Value::Slots(new)) => describe_slots(old, new),
        _ => format!("{} {before} -> {after}", fact(*kind)),
    };
    member.as_ref().map(|member| format!("{member}: ")).unwrap_or_default() + &what
}

/// Names the first few slots that differ, since a vtable may have hundreds.
fn describe_slots(old: &[String], new: &[String]) -> String {
    let differing = (0..old.len().max(new.len())).filter(|at| old.get(*at) != new.get(*at));
    let slots = differing.map(|at| {
        let [old, new] = [old, new].map(|slots| slots.get(at).map_or("none", String::as_str));
        format!("slot {at} {old} -> {new}")
    });
    format!("vtable {}", abridged(slots, 3).join("; "))
}
