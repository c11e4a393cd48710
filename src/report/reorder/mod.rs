//! Renders smaller member orders.

mod csv;
mod markdown;
mod text;
mod wording;

pub use csv::csv;
pub use markdown::markdown;
pub use text::text;
