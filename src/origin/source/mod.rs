//! A source as an origin: prepare, discover, ask, answer, assemble. `job.rs` runs the stages.

mod alterations;
mod answer;
mod ask;
mod assemble;
mod borrowed_sizes;
mod cache;
mod compilation;
mod dependencies;
mod diagnostics;
mod discover;
mod dumped_bits;
mod file_names;
mod job;
mod keep;
mod live;
mod measured;
mod module_unit;
mod objc_classes;
mod portable;
mod prepare;
mod select;
mod stand_ins;
mod stop;
mod traps;
mod trust;
mod unit;

pub(super) use assemble::Layouts;
pub(crate) use job::Job;
pub(crate) use measured::{Advice, Measured, Unmatched, require_types};
pub(super) use portable::Envelope;
pub use portable::export_probe;
pub(crate) use unit::Unit;
