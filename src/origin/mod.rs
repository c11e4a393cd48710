//! Where layouts come from. Each origin gives the same reports.

pub(crate) mod binary;
mod imported;
mod saved;
mod scope;
pub(crate) mod source;

pub use binary::is_binary;
pub use imported::import_output;
pub use saved::open_report;
pub(crate) use scope::Scope;
