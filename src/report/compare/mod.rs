//! Renders a comparison of targets.

mod csv;
mod html;
mod markdown;
mod text;
mod wording;

pub use csv::csv;
pub use html::html;
pub use markdown::markdown;
pub use text::text;

/// How much of a comparison to show.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Each type that differs, then the causes.
    Types,
    /// Only the causes.
    Causes,
}
