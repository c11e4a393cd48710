//! The benchmark of aligned against misaligned access.

mod results;

pub use results::*;
