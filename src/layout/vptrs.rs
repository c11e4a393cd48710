//! Gives the vptrs of a complete object their slots.

use std::collections::BTreeMap;

use super::demangle;
use super::outline::{Callee, Dynamic, Subject, Vtable};
use crate::model::{Member, MemberKind, Note, Reason, Slot, own_name};

/// The dynamic classes that start at each offset of an object, most derived first.
pub(super) type Sharers<'a> = BTreeMap<u64, Vec<&'a Dynamic>>;

/// Fills in the vptrs among `members`, adds MSVC's vtordisps, and tells what could not be had.
pub(super) fn complete(
    members: &mut Vec<Member>,
    class: &Subject,
    sharers: &Sharers<'_>,
    is_msvc: bool,
    is_named: bool,
) -> Option<Note> {
    let dynamic = class.dynamic.as_ref()?;
    remove_shared(members, &mut Vec::new());
    let mut vptrs = Vec::new();
    collect(members, &mut vptrs);
    vptrs.sort_by_key(|vptr| vptr.offset);
    vptrs.iter_mut().for_each(|vptr| vptr.vtable = Some(class.name.clone()));
    if !dynamic.has_virtual_functions {
        return None;
    }
    let problem = match &dynamic.vtable_problem {
        None if !is_named => Some(Reason::Unnameable),
        None => (vptrs.len() != dynamic.vtables.len()).then_some(Reason::OtherVptrs),
        known => known.clone(),
    };
    if let Some(problem) = problem {
        let may_have_vtordisp = is_msvc && !class.virtual_bases.is_empty();
        let note = if may_have_vtordisp { Note::NoSlotsOrVtordisps } else { Note::NoSlots };
        return Some(note(class.name.clone(), problem));
    }
    // An empty derived class can move virtual bases, though never reorder them.
    let has_moved =
        vptrs.iter().zip(&dynamic.vtables).any(|(vptr, table)| vptr.offset != table.offset);
    let mut displaced = Vec::new();
    for (vptr, table) in vptrs.into_iter().zip(&dynamic.vtables) {
        let sharers: &[&Dynamic] = sharers.get(&vptr.offset).map_or(&[], Vec::as_slice);
        vptr.slots = slots(table, class, sharers, is_msvc);
        vptr.slots.iter_mut().filter(|_| has_moved).for_each(|slot| slot.thunk = None);
        displaced.extend(table.has_vtordisp.then_some(vptr.offset));
    }
    let holds_displaced = |base: &&Member| {
        let mut base = vec![(*base).clone()];
        let mut own = Vec::new();
        collect(&mut base, &mut own);
        own.iter().any(|vptr| displaced.contains(&vptr.offset))
    };
    let bases = members
        .iter()
        .filter(|member| member.kind == MemberKind::VirtualBase && !displaced.is_empty());
    let vtordisp = |base: &Member| Member {
        kind: MemberKind::Vtordisp,
        offset: base.offset.saturating_sub(4),
        size: 4,
        ..Member::default()
    };
    let vtordisps: Vec<Member> = bases.filter(holds_displaced).map(vtordisp).collect();
    members.extend(vtordisps);
    has_moved.then(|| Note::NoThunks(class.name.clone()))
}

/// A class may share its vptr with a virtual base that has nothing else. It stays with that base,
/// which comes later.
fn remove_shared(members: &mut Vec<Member>, seen: &mut Vec<u64>) {
    for base in members.iter_mut().rev().filter(|member| member.kind.is_base()) {
        remove_shared(&mut base.members, seen);
    }
    members.retain(|member| member.kind != MemberKind::Vptr || !seen.contains(&member.offset));
    seen.extend(
        members.iter().filter(|member| member.kind == MemberKind::Vptr).map(|vptr| vptr.offset),
    );
}

fn collect<'a>(members: &'a mut [Member], vptrs: &mut Vec<&'a mut Member>) {
    for member in members {
        match member.kind {
            MemberKind::Vptr => vptrs.push(member),
            kind if kind.is_base() => collect(&mut member.members, vptrs),
            _ => {}
        }
    }
}

fn slots(table: &Vtable, class: &Subject, sharers: &[&Dynamic], is_msvc: bool) -> Vec<Slot> {
    // A base's table has as many slots here as in the base alone, where its end is marked.
    let own_count = |base: &&Dynamic| {
        if base.has_virtual_functions {
            base.vtables.first().map(|own| own.entries.len())
        } else {
            Some(0)
        }
    };
    let count: usize = match sharers.first().and_then(own_count) {
        _ if is_msvc || table.offset == 0 => table.entries.len(),
        Some(count) => count,
        None => table
            .entries
            .iter()
            .rposition(|entry| *entry != Callee::Null)
            .map_or(0, |last| last + 1),
    };
    let destructor = format!("{}::~{}()", class.name, own_name(&class.name));
    let is_destructor =
        |entry: &Callee| matches!(entry, Callee::Function(slot) if slot.destructor.is_some());
    // g++ leaves the destructors of an abstract class out of its tables.
    let lacks_destructors = sharers.iter().any(|base| base.has_virtual_destructor)
        && !table.entries.iter().any(is_destructor);
    let mut missing = ["complete", "deleting"].into_iter().filter(|_| lacks_destructors);
    let slot = |(index, entry): (usize, &Callee)| -> Slot {
        let named = |function: String| Slot { function, ..Slot::default() };
        match (entry, declared_in_slot(sharers, index as u64)) {
            (Callee::Function(slot), _) if slot.destructor.is_some() => {
                Slot { function: destructor.clone(), ..slot.clone() }
            }
            (Callee::Function(slot), _) => slot.clone(),
            (Callee::Pure, name) => {
                Slot { pure: true, ..named(name.unwrap_or_else(|| "(pure virtual)".to_owned())) }
            }
            (Callee::Deleted, name) => {
                named(format!("{} = delete", name.as_deref().unwrap_or("(function)")))
            }
            (Callee::Null, None) if let Some(kind) = missing.next() => {
                Slot { destructor: Some(kind.to_owned()), ..named(destructor.clone()) }
            }
            (Callee::Null, _) => named("(unused)".to_owned()),
        }
    };
    table.entries.iter().take(count).enumerate().map(slot).collect()
}

/// The function that the debug info puts in a slot. On the MSVC ABI the number may count in another
/// of the class's tables, so where names differ there is no answer.
fn declared_in_slot(sharers: &[&Dynamic], slot: u64) -> Option<String> {
    let mut candidates =
        sharers.iter().flat_map(|class| &class.functions).filter(|function| function.slot == slot);
    let first = candidates.next()?;
    candidates
        .all(|other| other.name == first.name)
        .then(|| first.symbol.as_deref().map_or_else(|| first.name.clone(), demangle::name))
}
