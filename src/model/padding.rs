//! The room that no member uses.

use std::ops::Range;

use super::layout::{ByteOrder, Layout, Member, MemberKind, TypeClass, TypeKind, leaves};

/// A run of unused bits: either whole bytes, or the spare bits of one byte that bit-fields share.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gap {
    /// The first unused bit, counted like a bit-field's offset.
    pub bit_offset: u64,
    /// The number of unused bits.
    pub bit_size: u64,
    /// Whether no member lies after it.
    pub is_tail: bool,
}

impl Gap {
    /// The byte in which it starts.
    pub fn offset(&self) -> u64 {
        self.bit_offset / 8
    }

    /// Its whole bytes: 0 for spare bits.
    pub fn size(&self) -> u64 {
        self.bit_size / 8
    }
}

impl Layout {
    /// Holes and tail padding, in order. Overlapping members are counted once.
    pub fn gaps(&self) -> Vec<Gap> {
        if self.kind.is_record() { gaps(leaves(&self.members), 0, self.size) } else { Vec::new() }
    }

    /// Every gap at any depth, also inside scalars, on a target of this byte order. One in a
    /// member of a named type comes with that type's key, and counts from that member's start.
    pub(crate) fn deep_gaps(&self, order: ByteOrder) -> Vec<(Gap, Option<&str>)> {
        let own = self.kind.is_record().then(|| gaps(filled(&self.members), 0, self.size));
        let mut found = own.into_iter().flatten().map(|gap| (gap, None)).collect();
        self.members.iter().for_each(|member| member.add_deep_gaps(None, order, &mut found));
        if let Some(value) = self.value.as_deref() {
            let own = (value.is_record() && (value.members.is_empty() || value.is_transparent()))
                .then(|| gaps(filled(&value.members), 0, value.own_bytes()));
            found.extend(own.into_iter().flatten().map(|gap| (gap, None)));
            value.add_deep_gaps(None, order, &mut found);
        }
        found
    }

    /// Sets `padding` and `padding_bits` from the members.
    pub(crate) fn count_padding(&mut self) {
        let gaps = self.gaps();
        self.padding = gaps.iter().map(Gap::size).sum();
        self.padding_bits = gaps.iter().map(|gap| gap.bit_size % 8).sum();
        let filled = match (self.kind, &self.value) {
            (_, Some(value)) => filled_size(std::slice::from_ref(value), false),
            (TypeKind::Array, None) => None,
            (TypeKind::Enum | TypeKind::Scalar, None) => Some(self.size),
            (kind, None) => filled_size(&self.members, kind == TypeKind::Union),
        };
        self.deep_padding = filled.map(|filled| self.size.saturating_sub(filled).max(self.padding));
    }
}

/// The bytes that hold data, at any depth.
fn filled_size(members: &[Member], is_union: bool) -> Option<u64> {
    let (mut total, mut bits_end) = (0_u64, 0);
    for member in members {
        let own = match member.kind {
            MemberKind::BitField => {
                // Neighbours may share a byte.
                let (bits, counted) = (member.declared_bits(), if is_union { 0 } else { bits_end });
                bits_end = bits.end.div_ceil(8);
                bits_end.saturating_sub((bits.start / 8).max(counted))
            }
            _ if member.kind.is_base() => filled_size(&member.members, false)?,
            _ if member.is_record() && member.size > 0 => member.filled_size?,
            _ => member.size,
        };
        total = if is_union { total.max(own) } else { total.saturating_add(own) };
    }
    Some(total)
}

impl Member {
    /// The gaps inside an expanded field, or inside the first element of an expanded array.
    pub fn inner_gaps(&self) -> Vec<Gap> {
        if self.is_transparent() || self.members.is_empty() {
            return Vec::new();
        }
        gaps(leaves(&self.members), self.offset, self.own_bytes())
    }

    /// The bytes of it, or of its first element, that no other member uses.
    fn own_bytes(&self) -> u64 {
        self.data_size.or(self.element_size()).unwrap_or(0)
    }

    fn add_deep_gaps<'a>(
        &'a self,
        holder: Option<&'a Member>,
        order: ByteOrder,
        found: &mut Vec<(Gap, Option<&'a str>)>,
    ) {
        let holder = Some(self).filter(|own| own.type_key.is_some()).or(holder);
        // The record around it has counted the bytes of an anonymous or empty member.
        let is_counted = self.size > 0 && (self.members.is_empty() || self.is_transparent());
        let own = match self.is_record() {
            true if is_counted => Vec::new(),
            true => gaps(filled(&self.members), self.offset, self.own_bytes()),
            false => self.scalar_gaps(order),
        };
        let origin = holder.map_or(0, |holder| holder.offset.saturating_mul(8));
        found.extend(own.into_iter().map(|gap| {
            let gap = Gap { bit_offset: gap.bit_offset.saturating_sub(origin), ..gap };
            (gap, holder.and_then(|holder| holder.type_key.as_deref()))
        }));
        self.members.iter().for_each(|inner| inner.add_deep_gaps(holder, order, found));
    }

    /// The bits of an 80-bit `long double` or a `_BitInt` that hold no part of its value.
    fn scalar_gaps(&self, order: ByteOrder) -> Vec<Gap> {
        let (start, bits) = (self.offset.saturating_mul(8), self.own_bytes().saturating_mul(8));
        let is_big = self.byte_order.unwrap_or(order) == ByteOrder::Big;
        // A complex number is two numbers, and no real one has more than 128 bits.
        let is_float = self.class == Some(TypeClass::Float);
        let (parts, each) = if is_float && bits > 128 { (2, bits / 2) } else { (1, bits) };
        let unused = match self.precision.filter(|_| self.kind == MemberKind::Field) {
            // m68k has its spare bits between the exponent and the significand.
            Some(64) if is_float && is_big => 16..32,
            Some(64) if is_float => 80..each,
            Some(width) if !is_float && is_big => 0..each.saturating_sub(width),
            Some(width) if !is_float => width..each,
            _ => 0..0,
        };
        let mut found = Vec::new();
        for part in 0..parts {
            let at = |bit: u64| start.saturating_add(part * each).saturating_add(bit);
            push_split_at_bytes(&mut found, at(unused.start)..at(unused.end), false);
        }
        found
    }
}

/// The leaves of an expanded record that are known to hold data, which an empty class does not.
fn filled(members: &[Member]) -> Vec<&Member> {
    let mut found = leaves(members);
    found.retain(|leaf| !leaf.is_record() || !leaf.members.is_empty());
    found
}

fn gaps(leaves: Vec<&Member>, offset: u64, size: u64) -> Vec<Gap> {
    let end = offset.saturating_add(size).saturating_mul(8);
    let mut used: Vec<Range<u64>> =
        leaves.into_iter().map(Member::declared_bits).filter(|bits| !bits.is_empty()).collect();
    used.sort_by_key(|bits| bits.start);
    let mut found = Vec::new();
    let mut reached = offset.saturating_mul(8);
    for bits in used {
        push_split_at_bytes(&mut found, reached..bits.start.min(end), false);
        reached = reached.max(bits.end);
    }
    push_split_at_bytes(&mut found, reached..end, true);
    found
}

fn push_split_at_bytes(found: &mut Vec<Gap>, unused: Range<u64>, is_tail: bool) {
    if unused.is_empty() {
        return;
    }
    let first_whole =
        unused.start.checked_next_multiple_of(8).unwrap_or(unused.end).min(unused.end);
    let last_whole = (unused.end / 8 * 8).max(first_whole);
    for part in [unused.start..first_whole, first_whole..last_whole, last_whole..unused.end] {
        if !part.is_empty() {
            found.push(Gap { bit_offset: part.start, bit_size: part.end - part.start, is_tail });
        }
    }
}
