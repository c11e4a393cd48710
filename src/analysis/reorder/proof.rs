//! Judges the compiled orders of one type.

use rustc_hash::{FxHashMap, FxHashSet};

use super::candidates::{Candidates, Order, Version};
use super::code::{declaration, field_name};
use super::fewest::moved;
use super::result::{Declined, HeapSaving, Suggestion};
use crate::analysis::steps::{identity, is_empty_object};
use crate::model::{HeapBlock, Layout, Member, MemberKind, TypeClass};

/// The suggestions for a type: none if no order compiled to less. `compiled` gives an order, by
/// index, of a version.
pub(super) fn judge<'a>(
    candidates: &Candidates,
    compiled: impl Fn(&Version, usize) -> Result<&'a Layout, String>,
) -> Result<Vec<Suggestion>, Declined> {
    let on_every_target = |order: usize| -> Result<Vec<&Layout>, Declined> {
        candidates
            .versions
            .iter()
            .map(|version| compiled(version, order).map_err(|reason| decline(version, reason)))
            .collect()
    };
    let originals = on_every_target(0)?;
    for (version, rebuilt) in candidates.versions.iter().zip(&originals) {
        if let Some(mismatch) = mismatch(version, &candidates.orders[0], rebuilt) {
            let likely = "it may have unnamed bit-fields or attributes, which debug info omits";
            return Err(decline(
                version,
                format!("rebuilt in its own order, {mismatch}; {likely}"),
            ));
        }
    }
    let total = |layouts: &[&Layout]| layouts.iter().map(|layout| layout.size).sum::<u64>();
    let is_least = |order: &Order, layouts: &[&Layout]| {
        order
            .least_sizes
            .as_ref()
            .is_some_and(|sizes| sizes.iter().copied().eq(layouts.iter().map(|layout| layout.size)))
    };
    let mut proved = Vec::new();
    for (index, order) in candidates.orders.iter().enumerate().skip(1) {
        let layouts = on_every_target(index)?;
        if total(&layouts) < total(&originals)
            && layouts.iter().zip(&originals).all(|(new, old)| new.size <= old.size)
        {
            proved.push((order, layouts));
        }
    }
    let best = proved.iter().min_by_key(|(order, layouts)| {
        (total(layouts), !is_least(order, layouts), moved(&order.members).len())
    });
    let Some((order, layouts)) = best else { return Ok(Vec::new()) };
    let pairs = candidates.versions.iter().zip(originals.iter().zip(layouts));
    Ok(pairs
        .map(|(version, (old, new))| Suggestion {
            smallest: is_least(order, layouts),
            ..suggest(version, order, old, new)
        })
        .collect())
}

fn decline(version: &Version, reason: String) -> Declined {
    Declined {
        name: version.recipe.layout.name.clone(),
        target: version.recipe.target.target.clone(),
        reason,
    }
}

/// The first fact in which the rebuilt type is not the measured one.
fn mismatch(version: &Version, declared: &Order, rebuilt: &Layout) -> Option<String> {
    let measured = version.recipe.layout;
    let copies: FxHashMap<&str, &Member> =
        rebuilt.members.iter().map(|member| (member.label(), member)).collect();
    let data = version
        .arranged(&declared.members)
        .into_iter()
        .map(|(number, member)| (field_name(number), member));
    let bases = measured
        .members
        .iter()
        .filter(|member| member.kind.is_base())
        .map(|base| (base.label().to_owned(), base));
    for (name, member) in data.chain(bases) {
        let Some(copy) = copies.get(name.as_str()) else {
            return Some(format!("`{}` is missing", identity(member)));
        };
        let is_bit_field = member.kind == MemberKind::BitField;
        let place =
            |member: &Member| if is_bit_field { member.bits().start } else { member.offset };
        let (name, unit) = (identity(member), if is_bit_field { "bit" } else { "offset" });
        if place(copy) != place(member) {
            return Some(format!("`{name}` lies at {unit} {}, not {}", place(copy), place(member)));
        } else if copy.size != member.size && !is_empty_object(member) {
            return Some(format!("`{name}` has size {}, not {}", copy.size, member.size));
        }
    }
    let differs = |fact: &str, new: u64, old: u64| {
        (new != old).then(|| format!("its {fact} is {new}, not {old}"))
    };
    differs("size", rebuilt.size, measured.size)
        .or_else(|| differs("alignment", rebuilt.align?, measured.align?))
}

fn suggest(version: &Version, order: &Order, old: &Layout, new: &Layout) -> Suggestion {
    let layout = version.recipe.layout;
    let members = version.arranged(&order.members);
    let moved: FxHashSet<usize> = moved(&order.members).into_iter().collect();
    let saving = |(before, after): (&HeapBlock, &HeapBlock)| {
        let (was, is) =
            before.footprint.zip(after.footprint).unwrap_or((before.usable, after.usable));
        HeapSaving {
            allocator: before.allocator.clone(),
            before: was,
            after: is,
            evidence: after.evidence,
        }
    };
    let counterpart =
        |before: &HeapBlock| new.heap.iter().find(|after| after.allocator == before.allocator);
    let (declaration, moved_lines) = declaration(&version.recipe, &members, &moved);
    Suggestion {
        name: layout.name.clone(),
        target: version.recipe.target.target.clone(),
        file: layout.file.clone(),
        line: layout.line,
        size: layout.size,
        best_size: new.size,
        evidence: new.evidence,
        order: members.iter().map(|(_, member)| member_name(member)).collect(),
        moved: members
            .iter()
            .filter(|(number, _)| moved.contains(number))
            .map(|(_, member)| member_name(member))
            .collect(),
        declaration,
        moved_lines,
        heap: old
            .heap
            .iter()
            .filter_map(|before| Some(saving((before, counterpart(before)?))))
            .collect(),
        notes: notes(version, &members),
        ..Suggestion::default()
    }
}

fn member_name(member: &Member) -> String {
    member.name.clone().unwrap_or_else(|| {
        let kind = if member.class == Some(TypeClass::Union) { "union" } else { "struct" };
        format!("(anonymous {kind} with {})", identity(member))
    })
}

/// Idioms that depend on a member's place.
fn notes(version: &Version, members: &[(usize, &Member)]) -> Vec<String> {
    let markers = version.recipe.movable.iter().filter(|member| member.count == Some(0));
    let mut notes: Vec<String> = markers
        .map(|marker| {
            format!(
                "`{}` has no elements: check that it still marks the right place",
                marker.label()
            )
        })
        .collect();
    if let Some(last) = version
        .recipe
        .movable
        .last()
        .filter(|last| last.count == Some(1) && version.recipe.pinned.is_none())
        && members.last().is_some_and(|(_, now_last)| !std::ptr::eq(*now_last, *last))
    {
        notes.push(format!(
            "`{}` is no longer last: do not take this order if it serves as a flexible array",
            last.label()
        ));
    }
    notes
}
