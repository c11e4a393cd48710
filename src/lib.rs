//! Measures how C, C++ and Objective-C types really lie in memory.

mod error;
pub mod limits;
pub mod model;
mod os;

pub mod config;
mod jobs;
mod process;

mod objfile;
mod toolchain;

mod discover;

mod probe;

mod heap;

mod objc;

mod measure;

pub mod access;
pub mod analysis;
pub mod mirror;
pub mod report;
pub mod tables;

pub use config::{Request, Source};
pub use error::{Error, Result};
pub use heap::sweep as sweep_heap;
pub use measure::{clear_cache, export_probe, import_output, measure};
pub use model::{Evidence, Language, Layout, Member, Report, Target};
pub use process::clean_up_and_exit;
pub use toolchain::{Availability, survey as survey_targets};
