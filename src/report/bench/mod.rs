//! Renders the benchmarks of memory access.

mod words;

mod tables;
mod verdict;

mod csv;
mod html;
mod markdown;
mod text;

pub use self::csv::csv;
pub use html::html;
pub use markdown::markdown;
pub use text::text;

use tables::{Section, sections};
use verdict::{provenance, title, verdict};
