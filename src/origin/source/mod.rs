//! A source as an origin: prepare, discover, ask, answer, assemble. `job.rs` runs the stages.

mod alterations;
mod answer;
mod ask;
mod assemble;
mod batch;
mod borrowed_sizes;
mod cache;
mod compilation;
mod dependencies;
mod diagnostics;
mod discover;
mod disk;
mod dumped_bits;
mod file_names;
mod job;
mod keep;
mod live;
mod measured;
mod mentions;
mod module_unit;
mod objc_classes;
mod portable;
mod prepare;
mod select;
mod shorten;
mod stand_ins;
mod stop;
mod traps;
mod trust;
mod unit;

pub(super) use assemble::Layouts;
pub(crate) use batch::Batch;
pub(crate) use job::Job;
pub(crate) use measured::{Advice, Digest, Measured, Unmatched, require_types};
pub(super) use portable::Envelope;
pub use portable::export_probe;
