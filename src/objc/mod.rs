//! Objective-C classes, on GNUstep's runtime and on Apple's.

mod apple;
mod classes;
mod environment;
mod layouts;
mod running;
mod scan;

pub(crate) use apple::read_object;
pub(crate) use classes::{Classes, Described};
pub(crate) use environment::{hint, prepare};
pub(crate) use layouts::{Facts, layouts};
pub(crate) use running::{START_UP, libraries, questions, read_output};
