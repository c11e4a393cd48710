//! Ground-truth tables: layouts that a project commits, and the check that holds its headers to
//! them.

mod changes;
mod check;
mod finding;
mod format;
mod fresh;
mod lines;
mod nesting;
mod provenance;
mod rules;
mod store;
mod table;

pub use check::check;
pub use finding::{Check, Finding, FindingKind, Place};
// Public only so that the command can use it.
#[doc(hidden)]
pub use store::Store;
pub use table::{TABLE_VERSION, Table};
