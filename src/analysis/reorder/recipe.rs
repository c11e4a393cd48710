//! Works out the packing and alignment that a record must have been declared with, since debug info
//! omits them.

use super::problem::Side;
use crate::analysis::placement::{
    BitRule, Cursor, Space, bits, has_microsoft_classes, round_up, usual_bit_rule,
};
use crate::analysis::steps::{Record, is_empty_object, padded, space_of, type_align};
use crate::model::{Layout, Member, MemberKind, TargetReport, TypeClass};

/// How a record is packed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Packing {
    None,
    /// `#pragma pack(N)`.
    Pragma(u64),
    /// `__attribute__((packed))` on the record. With `realigned`, every declared alignment is taken
    /// to be the member's own, which outlasts packing, and not its type's, which does not.
    Whole {
        realigned: bool,
    },
    /// The same attribute on each member that lies misaligned.
    Members,
}

/// How to declare one record again, on one target.
#[derive(Clone)]
pub(super) struct Recipe<'a> {
    pub layout: &'a Layout,
    pub target: &'a TargetReport,
    /// The record's alignment.
    pub align: u64,
    pub packing: Packing,
    /// Whether the placement rules give the measured layout with this packing.
    pub fits: bool,
    /// The data members that may move.
    pub movable: Vec<&'a Member>,
    /// A last member that ends in a flexible array.
    pub pinned: Option<&'a Member>,
}

pub(super) fn is_data(member: &Member) -> bool {
    matches!(member.kind, MemberKind::Field | MemberKind::BitField)
}

fn ends_open(member: &Member) -> bool {
    let is_union = member.class == Some(TypeClass::Union);
    member.flexible
        || member.count == Some(0)
        || if is_union {
            member.members.iter().any(ends_open)
        } else {
            member.members.last().is_some_and(ends_open)
        }
}

impl<'a> Recipe<'a> {
    /// The plainest recipe that fits, or else one with no packing.
    pub fn find(layout: &'a Layout, target: &'a TargetReport) -> Recipe<'a> {
        let mut movable: Vec<&Member> =
            layout.members.iter().filter(|member| is_data(member)).collect();
        let pinned = movable.pop_if(|last| ends_open(last));
        let mut recipe = Recipe {
            layout,
            target,
            align: Record::of(layout).align,
            packing: Packing::None,
            fits: true,
            movable,
            pinned,
        };
        let whole = [false, true].map(|realigned| Packing::Whole { realigned });
        // The loosest first: where two fit, the one that promises less cannot promise too much.
        let pragmas = [16, 8, 4, 2].map(Packing::Pragma);
        for packing in [Packing::None]
            .into_iter()
            .chain(pragmas)
            .chain(whole)
            .chain([Packing::Pragma(1), Packing::Members])
        {
            recipe.packing = packing;
            if recipe.gives_the_measured_layout() {
                return recipe;
            }
        }
        Recipe { packing: Packing::None, fits: false, ..recipe }
    }

    /// The alignment of a member's type, which for an unnamed type is inferred.
    pub fn type_align(&self, member: &Member) -> u64 {
        if member.align.is_some() { type_align(member) } else { type_align(member).min(self.align) }
    }

    /// Whether the member itself has to be declared `packed`.
    pub fn packs(&self, member: &Member) -> bool {
        let is_misplaced = !member.offset.is_multiple_of(self.type_align(member))
            || type_align(member) > self.align;
        self.packing == Packing::Members && member.kind == MemberKind::Field && is_misplaced
    }

    /// The alignment that the member has to be declared with.
    pub fn declared_align(&self, member: &Member) -> Option<u64> {
        let is_own = |align: &u64| {
            *align > self.type_align(member) || self.packing == Packing::Whole { realigned: true }
        };
        member.declared_align.filter(is_own)
    }

    fn align_of(&self, member: &Member) -> u64 {
        let declared = self.declared_align(member).unwrap_or(1);
        match self.packing {
            _ if member.kind == MemberKind::BitField
                && usual_bit_rule(self.target) == BitRule::Tight =>
            {
                declared
            }
            Packing::Pragma(most) if has_microsoft_classes(self.target) => {
                self.type_align(member).min(most).max(member.declared_align.unwrap_or(1))
            }
            Packing::Pragma(most) => self.type_align(member).max(declared).min(most),
            Packing::Whole { .. } if !member.kind.is_base() => declared,
            _ if self.packs(member) => declared,
            _ => self.type_align(member).max(declared),
        }
    }

    fn natural_align(&self) -> u64 {
        self.layout.members.iter().map(|member| self.align_of(member)).max().unwrap_or(1)
    }

    /// The alignment that the record has to be declared with.
    pub fn record_align(&self) -> Option<u64> {
        Some(self.align).filter(|align| *align > self.natural_align())
    }

    fn space(&self, member: &Member) -> Space {
        space_of(member, self.align_of(member))
    }

    fn bit_rule(&self) -> BitRule {
        match (usual_bit_rule(self.target), self.packing) {
            (BitRule::WithinUnit, Packing::Pragma(_) | Packing::Whole { .. }) => BitRule::Tight,
            (rule, _) => rule,
        }
    }

    /// The members that are no data: those in front of the first data member, and those behind it.
    fn non_data(&self) -> (Vec<&'a Member>, Vec<&'a Member>) {
        let first = self.first_data().map_or(u64::MAX, |member| member.offset);
        let non_data = self
            .layout
            .members
            .iter()
            .filter(|member| !is_data(member) && !is_empty_object(member));
        non_data.partition(|member| member.offset < first)
    }

    fn first_data(&self) -> Option<&'a Member> {
        self.movable.iter().copied().find(|member| !is_empty_object(member))
    }

    /// Where data members may start. With `reuses_padding`, in a base's tail padding unless the
    /// layout rules that out; without, only if the layout shows it.
    fn start(&self, reuses_padding: bool) -> u64 {
        let (in_front, _) = self.non_data();
        let is_microsoft = has_microsoft_classes(self.target);
        let padded_end = |member: &&Member| match member.kind {
            kind if kind.is_base() => member.bits().start + padded(member),
            _ if is_microsoft => round_up(member.bits().end, bits(self.align)),
            _ => member.bits().end,
        };
        let tight = in_front.iter().map(|member| member.bits().end).max().unwrap_or(0);
        let loose = in_front.iter().map(padded_end).max().unwrap_or(0);
        let Some(first) = self.first_data() else { return tight };
        let leads_to_first = |start: &u64| {
            Cursor::at(*start).start_of(self.space(first), self.bit_rule())
                == first.declared_bits().start
        };
        let guesses = if reuses_padding && !is_microsoft { [tight, loose] } else { [loose, tight] };
        let has_non_data = !self.layout.members.iter().all(is_data);
        guesses.into_iter().find(leads_to_first).unwrap_or(if has_non_data {
            first.declared_bits().start
        } else {
            0
        })
    }

    /// Whether the layout leaves open if a base's tail padding can be reused.
    pub fn start_is_unsure(&self) -> bool {
        self.start(true) != self.start(false)
    }

    /// The record for the search, with these members in place of its own.
    pub fn side(&self, members: &[Option<&Member>], reuses_padding: bool) -> Side {
        let padding_to = |align: u64| Space { bits: 0, align: bits(align), unit: 0 };
        let mut ending = Vec::from_iter(self.pinned.map(|member| self.space(member)));
        if has_microsoft_classes(self.target) {
            // MSVC pads the rest of the class before its virtual bases.
            let rest =
                self.layout.members.iter().filter(|member| member.kind != MemberKind::VirtualBase);
            ending.extend(rest.map(|member| self.align_of(member)).max().map(padding_to));
        }
        ending.extend(self.non_data().1.into_iter().map(|member| self.space(member)));
        ending.push(padding_to(self.align));
        Side {
            spaces: members.iter().map(|member| member.map(|member| self.space(member))).collect(),
            rule: self.bit_rule(),
            start: self.start(reuses_padding),
            ending,
        }
    }

    fn gives_the_measured_layout(&self) -> bool {
        let mut cursor = Cursor::at(self.start(true));
        let mut data =
            self.movable.iter().chain(&self.pinned).filter(|member| !is_empty_object(member));
        let is_in_place = |member: &&Member| {
            let start = cursor.start_of(self.space(member), self.bit_rule());
            cursor = cursor.after(self.space(member), start, self.bit_rule());
            start == member.declared_bits().start
        };
        // MSVC's virtual bases follow rules of their own, which are left to the compiler.
        let ends_right = || {
            let own: Vec<Option<&Member>> = self.movable.iter().copied().map(Some).collect();
            !self.non_data().1.is_empty()
                || self.side(&own, true).size(0..own.len()) == bits(self.layout.size)
        };
        self.natural_align() <= self.align && data.all(is_in_place) && ends_right()
    }
}
