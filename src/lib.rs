//! Measures how C, C++ and Objective-C types really lie in memory.

mod error;
pub mod limits;
pub mod model;
mod os;

pub mod config;
mod process;

mod measure;

pub mod access;
pub mod analysis;
pub mod mirror;
pub mod report;
pub mod tables;

pub use config::{Request, Source};
pub use error::{Error, Result};
pub use measure::measure;
pub use model::{Evidence, Language, Layout, Member, Report, Target};
pub use process::clean_up_and_exit;
