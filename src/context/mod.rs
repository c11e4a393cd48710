//! What the jobs of one call share, and the programs, folders and cache files that they use.

mod jobs;
mod memo;
mod process;
mod shared;
mod store;
mod workspace;

pub(crate) use jobs::sort_out;
pub(crate) use memo::Memo;
pub(crate) use process::{Output, Running, quote};
pub(crate) use shared::Context;
pub use store::clear as clear_cache;
pub(crate) use store::{Store, WINE_PREFIX};
pub(crate) use workspace::Workspace;
