//! Flattens a layout into the rows that every format shows: members and gaps, in order, with
//! remarks.

use std::collections::VecDeque;
use std::ops::Range;

use super::Options;
use crate::analysis::explain::reasons;
use crate::model::{Evidence, Gap, Layout, Member, MemberKind, Slot, TypeClass, TypeKind};
use crate::report::words;
use crate::words::joined;

#[derive(Clone, Copy)]
pub(super) enum Item<'a> {
    Member(&'a Member),
    Gap(Gap),
}

pub(super) struct Row<'a> {
    pub item: Item<'a>,
    /// How many bases, anonymous members and expanded fields it lies in.
    pub depth: usize,
    /// Whether it lies in an expanded field, whose gaps are not the type's own padding.
    pub is_inner: bool,
    /// The lines of the tree to its left.
    pub guide: String,
    /// The cache line that it is the first to lie in.
    pub opens_line: Option<u64>,
    pub remarks: Vec<String>,
}

impl<'a> Row<'a> {
    pub fn member(&self) -> Option<&'a Member> {
        match self.item {
            Item::Member(member) => Some(member),
            Item::Gap(_) => None,
        }
    }

    pub fn bits(&self) -> Range<u64> {
        match self.item {
            Item::Member(member) => member.declared_bits(),
            Item::Gap(gap) => gap.bit_offset..gap.bit_offset.saturating_add(gap.bit_size),
        }
    }

    /// Whether it is measured in bits.
    pub fn is_bits(&self) -> bool {
        match self.item {
            Item::Member(member) => member.kind == MemberKind::BitField,
            Item::Gap(gap) => gap.size() == 0,
        }
    }

    /// Whether the rows inside it account for all of its bytes, which those of an array's first
    /// element do not.
    pub fn is_opened(&self) -> bool {
        self.member().is_some_and(is_opened)
    }

    pub fn is_misaligned(&self) -> bool {
        self.member().is_some_and(|member| member.size > 0 && member.is_misaligned())
    }

    /// `16`, or `16:3` for the fourth bit of that byte.
    pub fn offset(&self) -> String {
        match self.item {
            _ if self.is_bits() => format!("{}:{}", self.bits().start / 8, self.bits().start % 8),
            Item::Member(member) => member.offset.to_string(),
            Item::Gap(gap) => gap.offset().to_string(),
        }
    }

    /// `4`, or `3 bits`.
    pub fn size(&self) -> String {
        match self.item {
            _ if self.is_bits() => words::count(self.bits().end - self.bits().start, "bit"),
            Item::Member(member) => member.size.to_string(),
            Item::Gap(gap) => gap.size().to_string(),
        }
    }

    pub fn name(&self) -> String {
        match self.item {
            Item::Gap(gap) => format!("({})", gap_name(gap)),
            Item::Member(member) => match member.kind {
                MemberKind::Base => format!("base {}", member.label()),
                MemberKind::VirtualBase => format!("virtual base {}", member.label()),
                _ => member.label().to_owned(),
            },
        }
    }

    /// A field's type, or what a hidden pointer is for.
    pub fn type_name(&self) -> String {
        let Some(member) = self.member() else { return String::new() };
        match (member.kind, &member.vtable) {
            (MemberKind::Vptr, Some(class)) if member.helper_vtable => {
                format!("→ vtable of a helper class derived from {class}")
            }
            (MemberKind::Vptr, Some(class)) => format!("→ vtable of {class}"),
            (MemberKind::Vptr, None) => "→ vtable".to_owned(),
            (MemberKind::Vbptr, _) => "→ offsets of the virtual bases".to_owned(),
            (MemberKind::Vtordisp, _) => "displacement of the virtual base".to_owned(),
            _ if member.is_transparent() => String::new(),
            _ => member.type_name.clone().unwrap_or_default(),
        }
    }

    /// The remarks, for a format that draws no rule between cache lines.
    pub fn remarks_with_line(&self) -> String {
        let line = self.opens_line.map(|line| format!("first in cache line {line}"));
        joined(self.remarks.iter().chain(&line), "; ")
    }

    /// The entries of its vtable, if it is a vptr.
    pub fn slots(&self) -> Vec<SlotLine> {
        slot_lines(self.member().map_or(&[], |member| &member.slots))
    }
}

pub(super) fn gap_name(gap: Gap) -> &'static str {
    match gap {
        _ if gap.size() == 0 => "spare bits",
        Gap { is_tail: true, .. } => "tail padding",
        _ => "hole",
    }
}

fn is_opened(member: &Member) -> bool {
    member.kind.is_base() || (!member.members.is_empty() && member.count.is_none())
}

/// The rows with their indices, less those of an array's first element.
pub(super) fn outside_arrays<'r, 'a>(
    rows: &'r [Row<'a>],
) -> impl Iterator<Item = (usize, &'r Row<'a>)> {
    let mut deepest: usize = 0;
    rows.iter().enumerate().filter(move |(_, row)| {
        let is_outside = row.depth <= deepest;
        if is_outside {
            deepest = row.depth + usize::from(row.is_opened());
        }
        is_outside
    })
}

/// One slot of a vtable, or the two that a destructor takes.
pub(super) struct SlotLine {
    /// `[2]`, or `[0,1]`.
    pub index: String,
    pub function: String,
    pub remark: String,
}

fn slot_lines(slots: &[Slot]) -> Vec<SlotLine> {
    let is_one_destructor = |a: &Slot, b: &Slot| {
        a.destructor.is_some()
            && b.destructor.is_some()
            && (&a.function, &a.thunk, a.pure) == (&b.function, &b.thunk, b.pure)
    };
    let mut next: usize = 0;
    let line = |run: &[Slot]| {
        let index = format!("[{}]", joined(next..next + run.len(), ","));
        next += run.len();
        let destructors = joined(run.iter().flat_map(|slot| &slot.destructor), ", ");
        let addresses = joined(run.iter().flat_map(|slot| &slot.address), ", ");
        let remarks = [
            run[0].pure.then(|| "pure".to_owned()),
            (!destructors.is_empty()).then_some(destructors),
            run[0].thunk.as_ref().map(|thunk| format!("thunk: {thunk}")),
            (!addresses.is_empty()).then(|| format!("at {addresses}")),
        ];
        let remark = joined(remarks.iter().flatten(), "; ");
        SlotLine { index, function: run[0].function.clone(), remark }
    };
    slots.chunk_by(is_one_destructor).map(line).collect()
}

/// The gaps that still wait for their row, each with its reason.
type Pending = VecDeque<(Gap, Option<String>)>;

pub(super) fn rows<'a>(layout: &'a Layout, options: &Options) -> Vec<Row<'a>> {
    let mut gaps = match options.explain {
        true => {
            reasons(layout, true).into_iter().map(|(gap, reason)| (gap, Some(reason))).collect()
        }
        false => unexplained(layout.gaps()),
    };
    let mut walk = Walk {
        layout,
        rows: Vec::new(),
        cache_line: options.cache_line.get(),
        line_reached: 0,
        has_virtual_bases: layout
            .members
            .iter()
            .any(|member| member.kind == MemberKind::VirtualBase),
    };
    let scope = Scope {
        depth: 0,
        is_inner: false,
        takes_room: true,
        is_union: layout.kind == TypeKind::Union,
    };
    walk.members(&layout.members, &mut gaps, scope);
    walk.gaps_while(&mut gaps, scope, |_| true);
    draw_guides(&mut walk.rows);
    walk.rows
}

fn unexplained(gaps: Vec<Gap>) -> Pending {
    gaps.into_iter().map(|gap| (gap, None)).collect()
}

#[derive(Clone, Copy)]
struct Scope {
    depth: usize,
    is_inner: bool,
    is_union: bool,
    /// False in an array with no elements, whose rows lie in no cache line.
    takes_room: bool,
}

struct Walk<'a> {
    layout: &'a Layout,
    rows: Vec<Row<'a>>,
    cache_line: u64,
    /// The last cache line that a row has named.
    line_reached: u64,
    has_virtual_bases: bool,
}

impl<'a> Walk<'a> {
    fn push(
        &mut self,
        item: Item<'a>,
        scope: Scope,
        opens_line: Option<u64>,
        remarks: Vec<String>,
    ) {
        let Scope { depth, is_inner, .. } = scope;
        self.rows.push(Row { item, depth, is_inner, guide: String::new(), opens_line, remarks });
    }

    fn gaps_while(&mut self, gaps: &mut Pending, scope: Scope, is_due: impl Fn(&Gap) -> bool) {
        while let Some((gap, reason)) = gaps.pop_front_if(|(gap, _)| is_due(gap)) {
            let opens_line = self.reach(gap.offset(), scope);
            self.push(Item::Gap(gap), scope, opens_line, reason.into_iter().collect());
        }
    }

    /// The cache line of this byte, if no row has named it yet.
    fn reach(&mut self, offset: u64, scope: Scope) -> Option<u64> {
        let line = offset / self.cache_line;
        (scope.takes_room && line > self.line_reached).then(|| {
            self.line_reached = line;
            line
        })
    }

    fn members(&mut self, members: &'a [Member], gaps: &mut Pending, scope: Scope) {
        // Of the members so far, the one whose type reaches furthest, and so the one that a later
        // member can lie in.
        let mut furthest = None;
        for member in members {
            let bits = member.declared_bits();
            self.gaps_while(gaps, scope, |gap| gap.bit_offset < bits.start);
            let opens_line = if member.size > 0 { self.reach(member.offset, scope) } else { None };
            let mut remarks = own_remarks(member);
            remarks.extend(furthest.and_then(|earlier| self.overlap(earlier, member, scope)));
            remarks.extend(self.crossing(member, scope));
            remarks.extend(
                marked_evidence(member, self.layout)
                    .map(|evidence| format!("evidence: {}", evidence.name())),
            );
            self.push(Item::Member(member), scope, opens_line, remarks);
            if !bits.is_empty()
                && furthest.is_none_or(|earlier| self.extent(member) > self.extent(earlier))
            {
                furthest = Some(member);
            }

            let is_union = member.class == Some(TypeClass::Union);
            let inside = Scope { depth: scope.depth + 1, is_union, ..scope };
            if member.is_transparent() {
                self.members(&member.members, gaps, inside);
                self.gaps_while(gaps, inside, |gap| {
                    gap.bit_offset.saturating_add(gap.bit_size) <= bits.end
                });
            } else if !member.members.is_empty() {
                let takes_room = scope.takes_room && member.size > 0;
                let inside = Scope { is_inner: true, takes_room, ..inside };
                let mut inner_gaps = unexplained(member.inner_gaps());
                self.members(&member.members, &mut inner_gaps, inside);
                self.gaps_while(&mut inner_gaps, inside, |_| true);
            }
        }
    }

    /// The bit at which a member ends, counting the tail padding of its type.
    fn extent(&self, member: &Member) -> u64 {
        let bytes = match member.kind {
            MemberKind::BitField => return member.declared_bits().end,
            // There `sizeof` a base may count virtual bases that lie elsewhere in this object.
            MemberKind::Base if !self.has_virtual_bases => member.type_size.unwrap_or(member.size),
            _ => member.size,
        };
        member.offset.saturating_add(bytes).saturating_mul(8)
    }

    fn overlap(&self, earlier: &Member, member: &Member, scope: Scope) -> Option<String> {
        let bits = member.declared_bits();
        if bits.is_empty() || bits.start >= self.extent(earlier) {
            None
        } else if scope.is_union || bits.start < earlier.declared_bits().end {
            Some(format!("overlaps {}", earlier.label()))
        } else {
            Some(format!("in the tail padding of {}", earlier.label()))
        }
    }

    /// The cache lines of a member that lies in several, unless the rows inside it will tell.
    fn crossing(&mut self, member: &Member, scope: Scope) -> Option<String> {
        let first = member.offset / self.cache_line;
        let last = member.declared_bits().end.checked_sub(1)? / 8 / self.cache_line;
        if is_opened(member) || last <= first || !scope.takes_room {
            return None;
        }
        if member.members.is_empty() {
            self.line_reached = self.line_reached.max(last);
        }
        Some(format!("spans cache lines {first}-{last}"))
    }
}

/// The evidence that a member's row must state. A modelled size says nothing of the members, which
/// are read from the object file as the target's heading says, so there it is the modelled ones
/// that stand out.
pub(super) fn marked_evidence(member: &Member, layout: &Layout) -> Option<Evidence> {
    match (layout.evidence, member.evidence) {
        (Evidence::Model, Some(Evidence::Object)) => None,
        (Evidence::Model, None) => Some(Evidence::Model),
        (_, own) => own,
    }
}

fn own_remarks(member: &Member) -> Vec<String> {
    let is_empty =
        member.declared_bits().is_empty() && (member.kind.is_base() || member.data_size == Some(0));
    let misaligned_for = member.align.filter(|_| member.size > 0 && member.is_misaligned());
    let remarks = [
        member.mask.as_ref().map(|mask| format!("mask {mask}")),
        (member.bit_size.zip(member.declared_bit_size).filter(|(used, all)| used < all))
            .map(|(used, all)| format!("uses {used} of its {all} bits")),
        member.address.as_ref().map(|address| format!("holds {address}")),
        member.flexible.then(|| "flexible array".to_owned()),
        is_empty.then(|| "empty, takes no room".to_owned()),
        member
            .data_size
            .filter(|used| *used > 0)
            .map(|used| format!("uses {}", words::count(used, "byte"))),
        misaligned_for.map(|align| format!("misaligned: its type aligns to {align}")),
        member.byte_order.map(|order| order.name().to_owned()),
        (member.count.is_some() && !member.members.is_empty())
            .then(|| "first element shown".to_owned()),
    ];
    remarks.into_iter().flatten().collect()
}

fn draw_guides(rows: &mut [Row]) {
    // Going upwards: whether a later row at each depth continues the branch.
    let mut continues = Vec::new();
    for row in rows.iter_mut().rev() {
        continues.resize(row.depth, false);
        if let Some((own, outer)) = continues.split_last_mut() {
            row.guide = outer.iter().map(|goes_on| if *goes_on { "│ " } else { "  " }).collect();
            row.guide.push_str(if *own { "├ " } else { "└ " });
            *own = true;
        }
    }
}
