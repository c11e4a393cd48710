//! The room that no member uses.

use std::ops::Range;

use super::layout::{Layout, Member, leaves};

/// A run of unused bits: either whole bytes, or the spare bits of one byte that bit-fields share.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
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
        if self.kind.is_record() { gaps(&self.members, 0, self.size) } else { Vec::new() }
    }

    /// Sets `padding` and `padding_bits` from the members.
    pub(crate) fn count_padding(&mut self) {
        let gaps = self.gaps();
        self.padding = gaps.iter().map(Gap::size).sum();
        self.padding_bits = gaps.iter().map(|gap| gap.bit_size % 8).sum();
    }
}

impl Member {
    /// The gaps inside an expanded field, or inside the first element of an expanded array.
    pub fn inner_gaps(&self) -> Vec<Gap> {
        if self.is_transparent() || self.members.is_empty() {
            return Vec::new();
        }
        let element_size = self.data_size.unwrap_or(self.size) / self.count.unwrap_or(1).max(1);
        gaps(&self.members, self.offset, element_size)
    }
}

fn gaps(members: &[Member], offset: u64, size: u64) -> Vec<Gap> {
    let end = offset.saturating_add(size).saturating_mul(8);
    let mut used: Vec<Range<u64>> =
        leaves(members).into_iter().map(Member::bits).filter(|bits| !bits.is_empty()).collect();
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
