//! Renders the benchmarks of memory access.

mod csv;
mod document;
mod heat_map;
mod html;
mod tables;
mod verdict;
mod words;

pub use self::csv::csv;
pub use document::{markdown, text};
pub use html::html;
