//! Where layouts come from. Each origin gives the same reports.

mod imported;
mod saved;
pub(crate) mod source;

pub use imported::import_output;
pub use saved::open_report;
