//! Shows the size classes of allocators.

mod tables;

pub use tables::{csv, markdown, text};
