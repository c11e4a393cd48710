//! A bit-field's position and its mask, each from the other.

use std::ops::Range;

use super::answers::Window;
use crate::model::{ByteOrder, Member};

/// The bytes in which a probe looks for a bit-field: enough for 128 bits at any bit offset, with a
/// margin.
pub(crate) const WINDOW_BYTES: usize = 24;

/// The bit of a byte that comes at `position` in allocation order.
fn bit(position: u64, order: ByteOrder) -> u8 {
    if order == ByteOrder::Little { 1 << (position % 8) } else { 0x80 >> (position % 8) }
}

/// The one run of bits in a window, unless it may go on beyond it.
pub(super) fn locate(Window { first, bytes }: &Window, order: ByteOrder) -> Option<Range<u64>> {
    let is_set = |position: &u64| bytes[*position as usize / 8] & bit(*position, order) != 0;
    let set: Vec<u64> = (0..bytes.len() as u64 * 8).filter(is_set).collect();
    let (start, end) = (*set.first()?, set.last()? + 1);
    let is_whole = end - start == set.len() as u64
        && end < WINDOW_BYTES as u64 * 8
        && (start > 0 || *first == 0);
    let origin = first.checked_mul(8).filter(|_| is_whole)?;
    Some(origin.checked_add(start)?..origin.checked_add(end)?)
}

/// Sets a bit-field's offset, size and mask from its position.
pub(crate) fn set_mask(member: &mut Member, target_order: ByteOrder) {
    let bits = member.bits();
    member.offset = bits.start / 8;
    member.size = bits.end.div_ceil(8) - member.offset;
    let mut mask: Vec<u8> = vec![0; member.size.min(1024) as usize];
    for position in bits.take(8 * 1023) {
        mask[(position / 8 - member.offset) as usize] |=
            bit(position, member.byte_order.unwrap_or(target_order));
    }
    member.mask = Some(hex::encode(mask));
}
