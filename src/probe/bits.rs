//! A bit-field's position and its mask, each from the other.

use crate::model::{ByteOrder, Member};

/// The bytes in which a probe looks for a bit-field: enough for 128 bits at any bit offset, with a
/// margin.
pub(super) const WINDOW_BYTES: usize = 24;

/// The bit of a byte that comes at `position` in allocation order.
fn bit(position: u64, order: ByteOrder) -> u8 {
    if order == ByteOrder::Little { 1 << (position % 8) } else { 0x80 >> (position % 8) }
}

/// The first bit and the width of the one run of bits in a window that starts at byte `first`.
pub(super) fn locate(first: u64, window: &[u8], order: ByteOrder) -> Option<(u64, u64)> {
    let end = window.len() as u64 * 8;
    let set: Vec<u64> = (0..end)
        .filter(|position| window[*position as usize / 8] & bit(*position, order) != 0)
        .collect();
    let (start, last) = (*set.first()?, *set.last()?);
    let is_whole = last + 1 - start == set.len() as u64
        && last + 1 < WINDOW_BYTES as u64 * 8
        && (start > 0 || first == 0);
    is_whole.then(|| (first.saturating_mul(8).saturating_add(start), set.len() as u64))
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
