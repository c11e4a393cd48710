//! What `table check` and `mirror` found, and the tables across targets.

mod across;
mod annotation;
mod check;
mod github;
mod mirror;
mod sarif;

#[doc(hidden)]
pub use across::Overview;
pub use across::{csv, markdown};
pub use annotation::{Annotated, Annotations};
pub use check::check_text;
pub use github::github;
pub use mirror::mirror_text;
pub use sarif::sarif;

use super::words::fold;
