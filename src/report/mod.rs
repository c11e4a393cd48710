//! Renders results as text, one module for each kind of result and one file for each format.
//! Nothing here prints.

pub mod asserts;
pub mod bench;
pub mod compare;
pub mod findings;
pub mod heap;
pub mod layouts;
pub mod reorder;
pub mod targets;

mod grid;
mod markup;
mod page;
mod words;

pub use markup::{json, unstyled};
