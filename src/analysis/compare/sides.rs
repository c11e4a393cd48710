//! Turns reports into the sides of a comparison.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::result::ComparedTarget;
use super::spelling::{comparable_name, respell};
use crate::model::{
    Conflict, Layout, Listed, Member, Note, Origin, Report, Revision, TargetReport, TypeClass,
    memory_changes,
};
use crate::words::some_of;

/// Every target of the inputs, under a name of its own.
pub(super) fn sides(inputs: Vec<Report>) -> (Vec<ComparedTarget>, Vec<TargetReport>) {
    let mut reports: Vec<_> = inputs.into_iter().flat_map(|input| input.targets).collect();
    let mut described: Vec<_> = reports.iter_mut().map(prepare).collect();
    narrow_binaries(&mut reports);
    let mut taken = FxHashMap::default();
    for side in &mut described {
        let is_shared = reports.iter().filter(|other| other.target == side.target).count() > 1;
        if let Some(origin) = side.report.as_ref().filter(|_| is_shared) {
            side.target = format!("{} ({origin})", side.target);
        }
        let count: &mut usize = taken.entry(side.target.clone()).or_default();
        *count += 1;
        if *count > 1 {
            side.target = format!("{} #{count}", side.target);
        }
    }
    (described, reports)
}

/// Beside a source, a binary keeps the types that the source has. Where its units give one of them
/// several layouts, it keeps one that differs.
fn narrow_binaries(reports: &mut [TargetReport]) {
    let (binaries, others): (Vec<_>, Vec<_>) = reports.iter_mut().partition(|own| own.binary);
    let declared = others.iter().flat_map(|other| &other.types);
    let declared: FxHashMap<&str, &Layout> = declared.map(|own| (&*own.name, own)).collect();
    for binary in binaries.into_iter().filter(|_| !others.is_empty()) {
        binary.skipped.retain(|skipped| declared.contains_key(&*skipped.name));
        binary.types.retain(|layout| declared.contains_key(&*layout.name));
        for Conflict { type_name, file, .. } in &binary.conflicts {
            let is_variant = |own: &Layout| (&own.name, &own.file) == (type_name, file);
            let differs = |own: &Layout| {
                is_variant(own)
                    && !memory_changes([own, declared[&*own.name]], [None; 2]).is_empty()
            };
            if let Some(kept) = binary.types.iter().find(|own| differs(own)).cloned() {
                binary.types.retain(|own| !is_variant(own) || *own == kept);
            }
        }
    }
}

/// Describes a target. In a saved one, each field gets the inside of its type if that is listed.
fn prepare(target: &mut TargetReport) -> ComparedTarget {
    respell(&mut target.types);
    target.skipped.iter_mut().for_each(|skipped| skipped.name = comparable_name(&skipped.name));
    // What one side cannot tell is not compared, so it needs no word here.
    let notes = target.notes.iter().filter(|note| **note != Note::DebugInfoOnly);
    let mut notes: Vec<String> = notes.map(ToString::to_string).collect();
    let mut report = None;
    if let Origin::Saved(file) = &target.origin {
        report = Some(file.clone());
        let listed = Listed::new(&target.types);
        let types: Vec<_> = target.types.par_iter().map(|layout| listed.opened(layout)).collect();
        notes.extend(blind_spots(&types, &listed, target.revision));
        target.types = types;
    }
    ComparedTarget {
        target: target.target.clone(),
        triple: target.triple.clone(),
        report,
        binary: target.binary,
        compiler: target.compiler.clone(),
        runner: target.runner.clone(),
        byte_order: target.byte_order,
        notes,
    }
}

/// What a saved report cannot be compared on.
fn blind_spots(types: &[Layout], listed: &Listed<'_>, revision: Revision) -> Option<String> {
    if revision < Revision::default() {
        return Some(
            "the report is from an earlier release and holds no enumerators, dimensions or \
             declared widths: an update, saved with `measure --expand`, would guard more"
                .to_owned(),
        );
    }
    let is_closed = |member: &&Member| match member.class {
        Some(TypeClass::Enum) => member.enumerators.is_none(),
        // An empty class has one byte.
        _ if member.is_record() && member.element_size() > Some(1) => member.members.is_empty(),
        _ => false,
    };
    let members = types.iter().flat_map(Layout::all_paths).map(|(_, member)| member);
    let closed = members.filter(is_closed).filter(|member| listed.type_of(member).is_none());
    let names: BTreeSet<&str> =
        closed.filter_map(|member| member.type_key.as_deref().or(member.name.as_deref())).collect();
    (!names.is_empty()).then(|| {
        format!(
            "the report does not hold the inside of {}, so that is not compared: \
             `measure --expand` saves it",
            some_of(&Vec::from_iter(names), 3)
        )
    })
}
