//! The benchmark of aligned against misaligned access.
//!
//! [`map()`] times every width at every offset, [`arrays()`] packed against natural arrays,
//! [`types()`] the members of your own types and [`sharing()`] false sharing. Each keeps the
//! calling thread on one core at a time while it runs. [`traps()`] times nothing: it tells which
//! misaligned accesses fault on other targets.

mod results;
mod stats;

mod gate;
mod kernel;

mod sampler;
mod stopwatch;

mod boundaries;
mod map;
mod members;
mod walks;

mod arrays;
mod sharing;
mod traps;
mod types;

pub use arrays::arrays;
pub use kernel::{Kernels, Pages};
pub use map::map;
pub use results::*;
pub use sharing::sharing;
pub use traps::traps;
pub use types::types;
