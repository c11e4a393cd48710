//! Targets, layouts and their evidence as plain data, with the padding and the differences that
//! follow from them.

mod conflict;
mod diff;
mod evidence;
mod heap;
mod identity;
mod layout;
mod library;
mod names;
mod not_run;
mod note;
mod padding;
mod provenance;
mod reason;
mod report;
mod sweep;
mod target;
pub(crate) mod version_1;
mod wording;

pub use conflict::{Conflict, FailedUnit, Variant};
pub use diff::{Change, ChangeKind, Value, diff};
pub(crate) use diff::{content_changes, memory_changes};
pub use evidence::Evidence;
pub use heap::{AllocatorInfo, HeapBlock};
pub(crate) use identity::{Listed, match_types};
pub use layout::{
    ByteOrder, Enumerator, Lanes, Layout, Member, MemberKind, Slot, TypeClass, TypeKind,
};
pub use names::without_keyword;
pub(crate) use names::{own_name, unqualified};
pub use not_run::NotRun;
pub use note::{Disagreement, Note};
pub use padding::Gap;
pub use provenance::{Abi, Compiler, Family, Origin, Runner};
pub use reason::Reason;
pub(crate) use report::parse_json;
pub use report::{Failure, Report, Revision, SCHEMA_VERSION, Skipped, TargetReport};
pub use sweep::{AllocatorSweep, HeapReport, SizeClass, TargetSweep};
pub use target::{Language, Target};
