//! Targets, layouts and their evidence as plain data, with the padding and the differences that
//! follow from them.

mod diff;
mod heap;
mod layout;
mod names;
mod padding;
mod report;
mod target;

pub use diff::{Change, ChangeKind, diff};
pub use heap::{AllocatorInfo, AllocatorSweep, HeapBlock, HeapReport, SizeClass, TargetSweep};
pub use layout::{ByteOrder, Evidence, Layout, Member, MemberKind, Slot, TypeClass, TypeKind};
pub use names::without_keyword;
pub(crate) use names::{own_name, unqualified};
pub use padding::Gap;
pub(crate) use report::parse_json;
pub use report::{Compiler, Failure, Report, SCHEMA_VERSION, Skipped, TargetReport};
pub use target::{Language, Target};
