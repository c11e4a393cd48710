//! Finds and identifies compilers, builds their flags, links programs and runs them. Targets are
//! rows of data, and what differs between families of compilers is behind [`driver::Driver`].

mod aim;
mod clang;
mod compiler;
mod driver;
mod find;
mod fingerprint;
mod flags;
mod gcc;
mod identity;
mod link;
mod locate;
mod modules;
pub(crate) mod platforms;
mod proof;
mod recipe;
mod runner;
mod survey;
mod triples;
mod zig;

pub(crate) use compiler::Toolchain;
pub(crate) use driver::{Abilities, DumpedClass, DumpedField};
pub(crate) use flags::{language_in_flags, portable_flags};
pub(crate) use identity::{System, read_macros};
pub(crate) use link::Linking;
pub use platforms::is_same_machine;
pub(crate) use runner::{Execution, Machine};
pub use survey::{Availability, survey};
