//! Many sources and targets become one report.

mod binaries;
mod causes;
mod conflicts;
mod measure;
mod merge;

pub use measure::measure;
pub(crate) use measure::measure_in;
