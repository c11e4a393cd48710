//! Puts the facts about each class and its superclasses together as layouts.

use rustc_hash::FxHashMap;

use super::Described;
use crate::layout::{check, set_mask};
use crate::model::{
    Abi, ByteOrder, Evidence, Layout, Member, MemberKind, Note, Reason, Skipped, TypeKind,
};

/// What a runtime, or the object file, says of the classes.
#[derive(Default)]
pub(crate) struct Facts {
    /// By the class's place in the list.
    pub classes: FxHashMap<usize, ClassFacts>,
    /// By the ivar's number.
    pub(super) ivars: FxHashMap<usize, IvarFacts>,
}

pub(crate) struct ClassFacts {
    pub size: u64,
    pub evidence: Evidence,
    /// The bytes that `+alloc` asks for, and how many of them come before the object.
    pub request: Option<(u64, u64)>,
    /// What `malloc_size` said of an object, on a Mac.
    pub usable: Option<u64>,
}

pub(super) struct IvarFacts {
    pub offset: u64,
    pub size: u64,
    pub align: Option<u64>,
    /// A bit-field's first bit and width, where they were measured.
    pub bits: Option<(u64, u64)>,
    pub evidence: Evidence,
}

/// The layout of each reported class, with its place in the list. Files are left for the caller to
/// name.
pub(crate) fn layouts(
    classes: &[Described<'_>],
    facts: &Facts,
    order: ByteOrder,
) -> Vec<Result<(usize, Layout), Skipped>> {
    let layout = |(number, class): (usize, &Described<'_>)| -> Result<(usize, Layout), Skipped> {
        let skipped = || Skipped { name: class.name.to_owned(), reason: Reason::UnknownToRuntime };
        let known = facts.classes.get(&number).ok_or_else(skipped)?;
        let members = members(classes, number, facts, known.evidence, order).ok_or_else(skipped)?;
        let lineage = std::iter::successors(Some(class), |class| classes.get(class.superclass?));
        let declared: Vec<String> = lineage
            .filter(|class| class.is_only_declared)
            .map(|class| class.name.to_owned())
            .collect();
        let note = (!declared.is_empty()).then_some(Note::OnlyDeclared(declared));
        let mut layout = Layout {
            name: class.name.to_owned(),
            kind: TypeKind::Interface,
            line: Some(class.line),
            size: known.size,
            evidence: known.evidence,
            members,
            notes: note.into_iter().collect(),
            ..Layout::default()
        };
        layout.align = layout.leaves().iter().filter_map(|ivar| ivar.align).max();
        check(&layout, Abi::SystemV).map_err(|reason| Skipped { reason, ..skipped() })?;
        layout.count_padding();
        Ok((number, layout))
    };
    classes.iter().enumerate().filter(|(_, class)| class.is_reported).map(layout).collect()
}

fn members(
    classes: &[Described<'_>],
    number: usize,
    facts: &Facts,
    of_type: Evidence,
    order: ByteOrder,
) -> Option<Vec<Member>> {
    let class = &classes[number];
    let mut members = Vec::new();
    if let Some(superclass) = class.superclass {
        let inside = self::members(classes, superclass, facts, of_type, order)?;
        let size = inside.iter().map(|member| member.offset + member.size).max().unwrap_or(0);
        let evidence = inside
            .last()
            .and_then(|last| last.evidence)
            .filter(|evidence| *evidence != Evidence::DebugInfo);
        members.push(Member {
            kind: MemberKind::Base,
            name: Some(classes[superclass].name.to_owned()),
            size,
            evidence,
            members: inside,
            ..Member::default()
        });
    }
    for (number, expected) in &class.ivars {
        let IvarFacts { offset, size, align, bits, mut evidence } = *facts.ivars.get(number)?;
        let mut member = Member { offset, size, align, ..expected.clone() };
        if member.kind == MemberKind::BitField {
            // For Apple's runtime, the debug info has the bit within the byte that the ivar's
            // offset names.
            let from_debug_info: (u64, u64) =
                (offset * 8 + expected.bits().start % 8, expected.bit_size.unwrap_or(0));
            let (first, width) = bits.unwrap_or(from_debug_info);
            (member.bit_offset, member.bit_size) = (Some(first), Some(width));
            set_mask(&mut member, order);
            evidence = if bits.is_some() { evidence } else { evidence.max(Evidence::DebugInfo) };
        }
        member.evidence = Some(evidence).filter(|evidence| *evidence != of_type);
        members.push(member);
    }
    members.sort_by_key(|member| member.bits().start);
    Some(members)
}
