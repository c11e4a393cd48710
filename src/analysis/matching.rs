//! Finds the same type, and the same member, on several targets.

use rustc_hash::{FxHashMap, FxHashSet};

use super::steps::identity;
use crate::model::{Layout, Member, MemberKind, TargetReport, TypeClass};

/// One type's layout on each target that has it.
pub(super) type Everywhere<'a> = Vec<Option<&'a Layout>>;

/// Matches types by name. Where several sources use one name, the name of the declaring file counts
/// too.
pub(super) fn match_types(reports: &[TargetReport]) -> Vec<Everywhere<'_>> {
    let mut shared = FxHashSet::default();
    for report in reports {
        let mut seen: FxHashSet<&str> = FxHashSet::default();
        shared.extend(
            report
                .types
                .iter()
                .map(|layout| layout.name.as_str())
                .filter(|name| !seen.insert(name)),
        );
    }
    let mut types = Vec::new();
    let mut places = FxHashMap::default();
    for (target, report) in reports.iter().enumerate() {
        let mut seen = FxHashMap::default();
        for layout in &report.types {
            let path = layout.file.as_deref().filter(|_| shared.contains(layout.name.as_str()));
            let key =
                [&layout.name, path.and_then(|path| path.rsplit(['/', '\\']).next()).unwrap_or("")];
            let count: &mut usize = seen.entry(key).or_default();
            *count += 1;
            let place = *places.entry((key, *count)).or_insert_with(|| {
                types.push(vec![None; reports.len()]);
                types.len() - 1
            });
            types[place][target] = Some(layout);
        }
    }
    types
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
