//! What every format says about a target and about a type, apart from its rows.

use std::collections::BTreeSet;

use crate::model::{
    Compiler, Evidence, Gap, HeapBlock, Language, Layout, Member, TargetReport, TypeKind,
};
use crate::report::words::{self, Fact};
use crate::words::{distinct, joined};

/// The evidence that a target's heading states, so that only figures with another need a mark.
pub(super) fn usual_evidence(target: &TargetReport) -> Evidence {
    match target.runner.runs() {
        true => Evidence::Run,
        false if target.binary || target.no_probe => Evidence::DebugInfo,
        false => Evidence::Object,
    }
}

/// `little-endian, 8-byte pointers, char is signed`. A report that lacks the pointer size lacks all
/// three.
pub(super) fn machine(target: &TargetReport) -> String {
    if target.pointer_size == 0 {
        return String::new();
    }
    let sign = match target.char_signed {
        Some(true) => ", char is signed",
        Some(false) => ", char is unsigned",
        None => "",
    };
    format!("{}, {}-byte pointers{sign}", target.byte_order.name(), target.pointer_size)
}

/// Where a target's figures come from.
pub(super) fn provenance(target: &TargetReport) -> Vec<Fact> {
    let mut facts = Vec::new();
    if !target.triple.is_empty() && !target.target.starts_with(&target.triple) {
        facts.push(("triple", target.triple.clone()));
    }
    facts.extend(target.binary.then(|| ("binary", target.sources.join(", "))));
    let compilers = std::iter::once(&target.compiler).chain(&target.other_compilers);
    facts.extend(
        crate::words::abridged(compilers.map(compiler), 4)
            .into_iter()
            .map(|line| ("compiler", line)),
    );
    let usual = usual_evidence(target);
    let others = evidence_used(target).into_iter().filter(|evidence| *evidence != usual);
    facts.push(words::evidence(usual, "", &target.runner));
    facts.extend(others.map(|other| words::evidence(other, ", where marked", &target.runner)));
    facts.extend(target.allocators.iter().map(|info| ("heap", words::allocator(info))));
    facts.extend(target.notes.iter().map(|note| ("note", note.to_string())));
    facts
}

/// The machine and the provenance, as one list.
pub(super) fn about(target: &TargetReport) -> Vec<Fact> {
    let machine = Some(("machine", machine(target))).filter(|(_, text)| !text.is_empty());
    machine.into_iter().chain(provenance(target)).collect()
}

fn compiler(compiler: &Compiler) -> String {
    let quoted = |word: &String| match word.is_empty() || word.contains(char::is_whitespace) {
        true => format!("'{word}'"),
        false => word.clone(),
    };
    let command = joined(compiler.command.iter().chain(&compiler.flags).map(quoted), " ");
    let library =
        compiler.cxx_library.as_ref().map(|name| format!(" with {name}")).unwrap_or_default();
    let release = format!("{} {}", compiler.family, compiler.version);
    let language = match compiler.language {
        Language::C => "C",
        Language::Cxx => "C++",
        Language::ObjC => "Objective-C",
        Language::ObjCxx => "Objective-C++",
        Language::Rust => "Rust",
        Language::Go => "Go",
        Language::Other => "another language",
    };
    if compiler.command.is_empty() {
        let release = Some(release.trim()).filter(|release| !release.is_empty());
        return format!("{}, {language}", release.unwrap_or("not named"));
    }
    format!("{}, {language}{library} (command: {command})", release.trim_start())
}

fn evidence_used(target: &TargetReport) -> BTreeSet<Evidence> {
    fn collect(members: &[Member], found: &mut BTreeSet<Evidence>) {
        for member in members {
            found.extend(member.evidence);
            collect(&member.members, found);
        }
    }
    let mut found = BTreeSet::new();
    for layout in &target.types {
        found.insert(layout.evidence);
        found.extend(layout.heap.iter().map(|block| block.evidence));
        collect(&layout.members, &mut found);
    }
    found
}

/// `struct `, `@interface `, or nothing.
pub(super) fn keyword(layout: &Layout) -> String {
    let at = if layout.kind == TypeKind::Interface { "@" } else { "" };
    at.to_owned() + &words::keyword(layout.kind, &layout.name)
}

/// `size 24, align 8`, and the evidence if it is not the usual one.
pub(super) fn measures(layout: &Layout, usual: Evidence) -> String {
    let align = layout.align.map_or_else(|| "unknown".to_owned(), |align| align.to_string());
    let size = if layout.kind == TypeKind::Interface { "instance size" } else { "size" };
    format!("{size} {}{}, align {align}", layout.size, words::evidence_mark(layout.evidence, usual))
}

/// `packet.h:4`.
pub(super) fn place(layout: &Layout) -> String {
    words::place(&layout.file, layout.line)
}

/// What follows a type's rows: its waste, its heap figures and its notes.
pub(super) fn closing(layout: &Layout, usual: Evidence) -> Vec<Fact> {
    let mut facts = Vec::new();
    if layout.kind.is_record() {
        facts.push(("waste", waste(layout)));
    }
    facts.extend(layout.heap.iter().map(|block| ("heap", heap(block, usual))));
    facts.extend(layout.notes.iter().map(|note| ("note", note.to_string())));
    facts
}

/// `13 of 48 bytes (27%): 7 in 2 holes, 6 of tail padding; 3 spare bits`.
pub(super) fn waste(layout: &Layout) -> String {
    let gaps = layout.gaps();
    let holes = holes(&gaps);
    let tail: u64 = gaps.iter().filter(|gap| gap.is_tail).map(Gap::size).sum();
    let spare = words::count(layout.padding_bits, "spare bit");
    let share = words::percent(layout.padding, layout.size);
    let bytes = format!("{} of {} ({share})", layout.padding, words::count(layout.size, "byte"));
    let places = match (holes, tail) {
        (0, 0) if layout.padding_bits == 0 => return "none".to_owned(),
        (0, 0) => return spare,
        (0, _) => " in tail padding".to_owned(),
        (_, 0) => format!(" in {}", words::count(holes, "hole")),
        _ => {
            format!(
                ": {} in {}, {tail} in tail padding",
                layout.padding.saturating_sub(tail),
                words::count(holes, "hole")
            )
        }
    };
    if layout.padding_bits == 0 { bytes + &places } else { format!("{bytes}{places}; {spare}") }
}

/// How many of the gaps are whole bytes between members.
pub(super) fn holes(gaps: &[Gap]) -> u64 {
    gaps.iter().filter(|gap| !gap.is_tail && gap.size() > 0).count() as u64
}

fn heap(block: &HeapBlock, usual: Evidence) -> String {
    let header =
        block.header.map(|bytes| format!(" with a {bytes}-byte header")).unwrap_or_default();
    let aligned = block.aligned_to.map(|align| format!(" aligned to {align}")).unwrap_or_default();
    let footprint = block.footprint.map(|bytes| format!(", footprint {bytes}")).unwrap_or_default();
    let HeapBlock { allocator, requested, usable, .. } = block;
    format!(
        "{allocator}{}: requested {requested}{header}{aligned}, usable {usable}{footprint}",
        words::evidence_mark(block.evidence, usual)
    )
}

/// `12 types, 5 with padding: 31 bytes wasted in all; 1 skipped`. Nothing for a lone type, or for
/// scalars alone.
pub(super) fn total(target: &TargetReport) -> Option<String> {
    if target.types.len() < 2 || !target.types.iter().any(|layout| layout.kind.is_record()) {
        return None;
    }
    let padded = target.types.iter().filter(|layout| layout.padding > 0).count();
    let bytes: u64 = target.types.iter().fold(0, |sum, layout| sum.saturating_add(layout.padding));
    let waste = match padded {
        0 => "none with a byte of padding".to_owned(),
        _ => format!("{padded} with padding: {} wasted in all", words::count(bytes, "byte")),
    };
    let skipped = match target.skipped.len() {
        0 => String::new(),
        count => format!("; {count} skipped"),
    };
    let troubles = [(target.conflicts.len(), "conflict"), (target.failed.len(), "failed source")];
    let troubles = troubles.into_iter().filter(|(count, _)| *count > 0);
    let troubles: String =
        troubles.map(|(count, noun)| format!("; {}", words::count(count as u64, noun))).collect();
    Some(format!("{} types, {waste}{skipped}{troubles}", target.types.len()))
}

/// The allocators that gave any of these types a block, in their order.
pub(super) fn allocators<'a>(types: impl IntoIterator<Item = &'a Layout>) -> Vec<&'a str> {
    distinct(types.into_iter().flat_map(|layout| &layout.heap).map(|block| &*block.allocator))
}

pub(super) fn block<'a>(layout: &'a Layout, allocator: &str) -> Option<&'a HeapBlock> {
    layout.heap.iter().find(|block| block.allocator == allocator)
}
