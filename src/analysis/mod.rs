//! What follows from measured layouts: differences between targets, their causes, smaller
//! member orders, the member at an offset, and the values that bytes hold.

pub mod at;
pub mod compare;
pub mod decode;
pub mod explain;
pub mod reorder;

mod matching;
mod paths;
mod placement;
mod steps;

pub use paths::select;
pub(crate) use steps::is_atomic;
