//! Renders the benchmarks of memory access.

mod html;

pub use html::html;

use crate::access::Benchmark;

/// What a benchmark found, in a few plain sentences.
fn verdict(_benchmark: &Benchmark) -> Vec<String> {
    Vec::new()
}
