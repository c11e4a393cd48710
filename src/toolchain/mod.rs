//! Finds and identifies compilers, builds their flags, links programs and runs them. Targets are
//! rows of data.

mod compiler;
mod flags;
mod identity;
mod link;
mod locate;
pub(crate) mod platforms;
mod runner;
mod survey;

pub(crate) use crate::model::Family;
pub(crate) use compiler::Toolchain;
pub(crate) use flags::{language_in_flags, portable_flags};
pub(crate) use identity::System;
pub(crate) use link::Linking;
pub(crate) use runner::{Execution, Runner, WINE_PREFIX};
pub use survey::{Availability, survey};
