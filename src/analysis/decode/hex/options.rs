//! What the text of a dump does not tell.

use crate::model::ByteOrder;

/// How to read groups of several bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct HexOptions {
    /// The byte order of the target, in which a debugger prints words.
    pub target_order: ByteOrder,
    /// The order of the bytes in every group: `Big` is as written.
    pub group_order: Option<ByteOrder>,
}

pub(super) const ORDER_ADVICE: &str = "give --hex-order big if the bytes of each group are in the \
    order of memory, or --hex-order little if they are reversed";
