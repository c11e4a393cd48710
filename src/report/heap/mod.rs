//! Shows the size classes of allocators.

mod html;
mod tables;

pub use html::html;
pub use tables::{csv, markdown, text};
