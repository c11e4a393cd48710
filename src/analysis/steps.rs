//! Reads a measured record as a series of steps, one for each member and one for its end, and tells
//! which placement rules each step agrees with.

use super::placement::{BitRule, Cursor, Space, bits, round_up};
use crate::model::{Layout, Member, MemberKind, TypeClass, TypeKind};

/// A type, a base, or the inside of a member.
#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub members: &'a [Member],
    /// Where it starts in the outermost object.
    pub offset: u64,
    /// None where the end is not its own (a base) or is unknown (the element of a flexible array).
    pub size: Option<u64>,
    pub align: u64,
    pub is_union: bool,
}

/// The size of a member, or of one element of an array. A flexible array has none.
pub(super) fn element_size(member: &Member) -> Option<u64> {
    member.type_size.or_else(|| member.size.checked_div(member.count.unwrap_or(1)))
}

/// The largest power of two that divides `size`, which bounds the alignment of a type of that size.
fn widest_divisor(size: u64) -> u64 {
    1 << size.trailing_zeros().min(32)
}

fn widest_align(members: &[Member]) -> u64 {
    members.iter().map(wanted_align).max().unwrap_or(1)
}

/// The alignment of a member's type. Where no probe could name the type, the most that its contents
/// suggest.
pub(super) fn type_align(member: &Member) -> u64 {
    let align: u64 = match member.align {
        // The alignment of a base's type counts its virtual bases, which lie elsewhere.
        Some(align)
            if member.kind.is_base()
                && member.type_size > Some(round_up(member.size.max(1), align)) =>
        {
            widest_align(&member.members).min(align)
        }
        Some(align) => align,
        None if member.kind.is_base() => widest_align(&member.members),
        None if member.members.is_empty() => {
            element_size(member).filter(|size| *size > 0).map_or(1, widest_divisor)
        }
        None => {
            widest_align(&member.members).min(widest_divisor(element_size(member).unwrap_or(0)))
        }
    };
    align.max(1)
}

/// The alignment that a member has unless packing lowers it.
pub(super) fn wanted_align(member: &Member) -> u64 {
    type_align(member).max(member.declared_align.unwrap_or(1))
}

/// A member's space when it aligns to `align` bytes.
pub(super) fn space_of(member: &Member, align: u64) -> Space {
    let taken = member.declared_bits();
    let unit = if member.kind == MemberKind::BitField {
        member.type_size.unwrap_or(member.size)
    } else {
        0
    };
    Space { bits: taken.end - taken.start, align: bits(align), unit: bits(unit) }
}

/// Whether it is a base or a `[[no_unique_address]]` field that takes no room.
pub(super) fn is_empty_object(member: &Member) -> bool {
    (member.kind.is_base() && member.size == 0) || member.data_size == Some(0)
}

/// Whether it has an `_Atomic` type, whose members no code can reach.
pub(crate) fn is_atomic(member: &Member) -> bool {
    let plain = member.resolved_type.as_ref().or(member.type_name.as_ref());
    plain.is_some_and(|name| name.starts_with("_Atomic"))
}

/// What stands for a member on every target: its name, or for an anonymous one the first name
/// inside it.
pub(super) fn identity(member: &Member) -> &str {
    match member.members.first() {
        Some(first) if member.name.is_none() => identity(first),
        _ => member.label(),
    }
}

/// The names that a member brings into its record: its own, or those inside an anonymous struct or
/// union.
pub(super) fn declared_names(member: &Member) -> Vec<&str> {
    member
        .name
        .as_deref()
        .map_or_else(|| member.members.iter().flat_map(declared_names).collect(), |name| vec![name])
}

impl<'a> Record<'a> {
    pub fn of(layout: &'a Layout) -> Record<'a> {
        let inferred = || widest_align(&layout.members).min(widest_divisor(layout.size));
        Record {
            members: &layout.members,
            offset: 0,
            size: Some(layout.size),
            align: layout.align.unwrap_or_else(inferred).max(1),
            is_union: layout.kind == TypeKind::Union,
        }
    }

    /// The inside of one of its members.
    pub fn inside(&self, member: &'a Member) -> Record<'a> {
        Record {
            members: &member.members,
            offset: member.offset,
            size: element_size(member)
                .filter(|_| !member.kind.is_base() && member.data_size.is_none()),
            align: if member.align.is_some() { type_align(member) } else { self.align_of(member) },
            is_union: member.class == Some(TypeClass::Union),
        }
    }

    /// The alignment that a member has here: packing shows in that the record aligns to less than
    /// the member.
    pub fn align_of(&self, member: &Member) -> u64 {
        wanted_align(member).min(self.align)
    }

    /// A step for each member that is not an empty object, then one for the end if the record has
    /// its own.
    pub fn steps(&self) -> Vec<Step<'a>> {
        let end = Space { bits: 0, align: bits(self.align), unit: 0 };
        let mut next = Step {
            member: None,
            previous: None,
            empty: None,
            cursor: Cursor::default(),
            start: 0,
            shape: end,
            origin: bits(self.offset),
            record_align: bits(self.align),
            widest: 8,
        };
        let mut steps = Vec::new();
        for member in self.members {
            if is_empty_object(member) {
                next.empty = Some(member);
                continue;
            }
            let space = space_of(member, self.align_of(member));
            let start = member.declared_bits().start.saturating_sub(next.origin);
            // The room in front of a base's first member can hold a virtual base, which is listed
            // elsewhere.
            let opens_a_base = self.size.is_none() && steps.is_empty() && next.empty.is_none();
            let cursor =
                if self.is_union || opens_a_base { Cursor::at(start) } else { next.cursor };
            steps.push(Step { member: Some(member), cursor, start, shape: space, ..next });
            let behind = cursor.after(space, start, BitRule::Microsoft);
            next.cursor = if self.is_union { next.cursor.beside(behind) } else { behind };
            next.widest = next.widest.max(space.align);
            next.previous = Some(member).filter(|_| !self.is_union);
        }
        steps.extend(self.size.map(|size| Step { start: bits(size), ..next }));
        steps
    }
}

/// A way to find the place of a member. Each gives the same as `Aligned` where its occasion does
/// not arise.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Rule {
    /// At the next multiple of its alignment; a bit-field as System V places it.
    Aligned,
    /// Behind the tail padding of the base before it.
    AfterBase,
    /// Behind the whole storage unit of the bit-field before it.
    AfterUnit,
    /// No earlier than the last empty base.
    AtEmpty,
    /// Behind the one byte of the last empty base, or of a class that is itself empty.
    AfterEmpty,
    /// Behind a hidden pointer that is padded to the alignment of the class.
    AfterPointer,
    /// A virtual base or vtordisp, behind the rest of the class with its tail padding.
    VirtualPart,
    /// At the next free byte, or for a bit-field the next free bit.
    Packed,
}

impl Rule {
    /// The simplest first.
    pub const ALL: [Rule; 8] = [
        Rule::Aligned,
        Rule::AfterBase,
        Rule::AfterUnit,
        Rule::AtEmpty,
        Rule::AfterEmpty,
        Rule::AfterPointer,
        Rule::VirtualPart,
        Rule::Packed,
    ];
}

/// How one member, or the end, follows what lies before it. Positions count in bits from the
/// record's start.
#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    /// None for the end of the record.
    pub member: Option<&'a Member>,
    pub previous: Option<&'a Member>,
    /// The last empty base or field before it.
    pub empty: Option<&'a Member>,
    pub cursor: Cursor,
    pub start: u64,
    pub shape: Space,
    /// Where the record starts in the outermost object.
    pub origin: u64,
    pub record_align: u64,
    /// The largest alignment of the members before it.
    widest: u64,
}

impl Step<'_> {
    /// The step as it would be with the alignment of `other`.
    pub fn realigned(&self, other: &Step) -> Self {
        Step { shape: Space { bits: self.shape.bits, ..other.shape }, ..*self }
    }

    /// The unused bits in front of it.
    pub fn gap(&self) -> u64 {
        self.start.saturating_sub(self.cursor.end)
    }

    /// The simplest rule that gives its measured place.
    pub fn rule(&self) -> Option<Rule> {
        Rule::ALL.into_iter().find(|rule| self.follows(*rule))
    }

    /// Whether `rule` gives its measured place.
    pub fn follows(&self, rule: Rule) -> bool {
        let behind = |end: u64| {
            Cursor::at(end.max(self.cursor.end)).start_of(self.shape, BitRule::WithinUnit)
        };
        let local = |member: &Member| bits(member.offset).saturating_sub(self.origin);
        let previous = |is_wanted: fn(MemberKind) -> bool| {
            self.previous.filter(|member| is_wanted(member.kind))
        };
        let place: u64 = match rule {
            Rule::Aligned => behind(0),
            Rule::AfterBase => behind(
                previous(MemberKind::is_base)
                    .map_or(0, |base| local(base).saturating_add(padded(base))),
            ),
            Rule::AfterUnit => self.cursor.start_of(self.shape, BitRule::Microsoft),
            Rule::AtEmpty => behind(self.empty.map_or(0, local)),
            Rule::AfterEmpty if self.member.is_none() && self.empty.is_none() => behind(8),
            Rule::AfterEmpty => {
                behind(self.empty.map_or(0, |empty| local(empty).saturating_add(8)))
            }
            Rule::AfterPointer => {
                let pointer = previous(|kind| matches!(kind, MemberKind::Vptr | MemberKind::Vbptr));
                behind(pointer.map_or(0, |_| round_up(self.cursor.end, self.record_align)))
            }
            Rule::VirtualPart => {
                let first =
                    previous(|kind| matches!(kind, MemberKind::VirtualBase | MemberKind::Vtordisp))
                        .is_none();
                let padded_end = round_up(self.cursor.end, if first { self.widest } else { 8 });
                match self.member.map(|member| member.kind) {
                    Some(MemberKind::VirtualBase) => behind(padded_end),
                    Some(MemberKind::Vtordisp) => return self.ends_aligned_behind(padded_end),
                    _ => behind(0),
                }
            }
            Rule::Packed if self.member.is_none() => behind(0),
            Rule::Packed => self.cursor.start_of(Space { align: 8, ..self.shape }, BitRule::Tight),
        };
        place == self.start
    }

    /// Whether it is as close behind `end` as it can be, if what follows it has an alignment that
    /// the class allows.
    fn ends_aligned_behind(&self, end: u64) -> bool {
        let ends_at = |power: u32| round_up(end.saturating_add(self.shape.bits), 1 << power);
        (3..=self.record_align.ilog2())
            .any(|power| ends_at(power) == self.start.saturating_add(self.shape.bits))
    }
}

/// The bits of a base with its tail padding, and without its virtual bases.
pub(super) fn padded(base: &Member) -> u64 {
    bits(round_up(base.size, type_align(base)).min(base.type_size.unwrap_or(u64::MAX)))
}
