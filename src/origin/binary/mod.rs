//! A built binary as an origin. A reader turns the file into an image for each architecture, and an
//! image's declarations become layouts as a source's do, with no probe. Nothing in the file runs.

mod dwarf;
mod image;
mod input;
mod layouts;
mod machine;
mod producer;
mod read;
mod select;

pub use input::is_binary;
pub(crate) use layouts::Extracted;
pub(crate) use read::read;
