//! Renders smaller member orders.

mod csv;
mod document;

pub use csv::csv;
pub use document::{markdown, text};
