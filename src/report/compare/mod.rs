//! Renders a comparison of targets.

mod csv;
mod document;
mod html;

pub use csv::csv;
pub use document::{Detail, markdown, text};
pub use html::html;
