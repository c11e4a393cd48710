//! Finds the same type, and the same member, on several targets.

use rustc_hash::FxHashMap;

use super::steps::identity;
use crate::model::{Layout, Member, MemberKind, TargetReport};

/// One type's layout on each target that has it.
pub(super) type Everywhere<'a> = Vec<Option<&'a Layout>>;

/// Matches types by name. Where sources share a name, the first is matched with the first, and so on.
pub(super) fn match_types(reports: &[TargetReport]) -> Vec<Everywhere<'_>> {
    let mut types: Vec<Everywhere> = Vec::new();
    let mut places: FxHashMap<(&str, usize), usize> = FxHashMap::default();
    for (target, report) in reports.iter().enumerate() {
        let mut seen: FxHashMap<&str, usize> = FxHashMap::default();
        for layout in &report.types {
            let count: &mut usize = seen.entry(&layout.name).or_default();
            *count += 1;
            let place: usize = *places.entry((&layout.name, *count)).or_insert_with(|| {
                types.push(vec![None; reports.len()]);
                types.len() - 1
            });
            types[place][target] = Some(layout);
        }
    }
    types
}

/// What pairs a member with its counterpart: a name, a role, and a count that tells apart two vptrs.
pub(super) type Key<'a> = (&'a str, u8, usize);

/// Each member with its key.
pub(super) fn keyed<'a>(members: impl IntoIterator<Item = &'a Member>) -> Vec<(Key<'a>, &'a Member)> {
    let mut seen: FxHashMap<(&str, u8), usize> = FxHashMap::default();
    let key = |member: &'a Member| {
        let role: u8 = match member.kind {
            MemberKind::Base => 2,
            MemberKind::VirtualBase => 3,
            _ => u8::from(member.name.is_none()),
        };
        let count: &mut usize = seen.entry((identity(member), role)).or_default();
        *count += 1;
        ((identity(member), role, *count), member)
    };
    members.into_iter().map(key).collect()
}
