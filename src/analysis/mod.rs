//! What follows from measured layouts: differences between targets, their causes, and smaller
//! member orders.

pub mod compare;
pub mod explain;
pub mod reorder;

mod matching;
mod placement;
mod steps;

pub(crate) use steps::is_atomic;
