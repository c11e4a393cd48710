//! Renders results as text, with one module for each kind of result. Nothing here prints.

pub mod asserts;
pub mod at;
pub mod bench;
pub mod compare;
pub mod decode;
pub mod findings;
pub mod heap;
pub mod layouts;
pub mod reorder;
#[doc(hidden)]
pub mod targets;

mod document;
mod grid;
mod line;
mod markup;
mod page;
mod words;

pub use markup::{json, unstyled};
