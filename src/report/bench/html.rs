//! A benchmark as one self-contained page.

use crate::access::Benchmark;

/// The page for any benchmark.
pub fn html(benchmark: &Benchmark) -> String {
    super::verdict(benchmark).join("\n")
}
