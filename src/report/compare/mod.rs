//! Renders a comparison of targets.

mod html;

pub use html::html;
