//! Finds the same type, and the same member, on several targets.

use rustc_hash::FxHashMap;

use super::steps::identity;
use crate::model::{self, Layout, Member, MemberKind, TargetReport, TypeClass};

/// One type's layout on each target that has it.
pub(super) type Everywhere<'a> = Vec<Option<&'a Layout>>;

pub(super) fn match_types(reports: &[TargetReport]) -> Vec<Everywhere<'_>> {
    model::match_types(&Vec::from_iter(reports.iter().map(|report| report.types.as_slice())))
}

/// What pairs a member with its counterpart: a name, a role, and a count that tells apart two
/// vptrs.
pub(super) type Key<'a> = (&'a str, u8, usize);

/// Each member with its key.
pub(super) fn keyed<'a>(
    members: impl IntoIterator<Item = &'a Member>,
) -> Vec<(Key<'a>, &'a Member)> {
    let mut seen = FxHashMap::default();
    let key = |member: &'a Member| {
        let role: u8 = match member.kind {
            MemberKind::Base => 2,
            MemberKind::VirtualBase => 3,
            _ if member.name.is_some() => 0,
            _ if member.class == Some(TypeClass::Union) => 4,
            _ => 1,
        };
        let count = seen.entry((identity(member), role)).or_default();
        *count += 1;
        ((identity(member), role, *count), member)
    };
    members.into_iter().map(key).collect()
}
