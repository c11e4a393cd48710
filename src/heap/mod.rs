//! Allocators, what their probe says, and Apple's published size classes.

mod allocators;
mod apple;
mod figures;
mod sweep;

pub(crate) use allocators::Allocator;
pub(crate) use figures::Heaps;
pub use sweep::sweep;
