//! A built binary as an origin. A reader turns the file into an image for each architecture, and an
//! image's declarations become layouts as a source's do, with no probe. Nothing in the file runs.

mod btf;
mod companions;
mod dwarf;
mod image;
mod input;
mod layouts;
mod machine;
mod members;
mod producer;
mod read;
mod select;
mod unstated;
mod virtual_bases;
mod windows;

pub use input::is_binary;
pub(crate) use layouts::Extracted;
pub(crate) use read::read;
