//! Measures how C, C++ and Objective-C types really lie in memory, by compiling and running probes
//! with your own toolchains. Every number says how it was obtained: see [`Evidence`].
//!
//! ```
//! use layoutprobe::{Evidence, Request, Source};
//!
//! let source = Source::text("pair.h", "struct pair { char tag; int id; };");
//! let report = layoutprobe::measure(&Request::new(source))?;
//! let pair = report.targets[0].layout("pair").unwrap();
//! assert_eq!((pair.size, pair.padding, pair.evidence), (8, 3, Evidence::Run));
//! assert_eq!(pair.field("id").unwrap().offset, 4);
//! println!("{}", layoutprobe::report::layouts::markdown(&report, &Default::default()));
//! # Ok::<(), layoutprobe::Error>(())
//! ```
//!
//! A [`Request`] has a field for each option of the command:
//!
//! ```
//! use layoutprobe::Request;
//!
//! let request = Request {
//!     types: vec!["struct { char c; long l; }".into()],
//!     targets: vec!["host".parse()?],
//!     flags: vec!["-fpack-struct".into()],
//!     ..Request::default()
//! };
//! assert_eq!(layoutprobe::measure(&request)?.targets[0].types[0].padding, 0);
//! # Ok::<(), layoutprobe::Error>(())
//! ```
//!
//! | to | use |
//! | --- | --- |
//! | measure layouts | [`measure()`], with [`config`] for the request and [`model`] for the result |
//! | measure on a machine out of reach | [`export_probe`], [`import_output`] |
//! | see what this machine can do | [`survey_targets`] |
//! | see an allocator's size classes | [`sweep_heap`] |
//! | compare, explain and reorder | [`analysis`] |
//! | find the member at an offset; decode bytes | [`analysis::at`], [`analysis::decode`] |
//! | time misaligned access | [`access`] |
//! | guard layouts | [`tables`], [`mirror`] |
//! | render any result | [`report`] |

// Public only so that the command can use it.
#[doc(hidden)]
pub mod words;

mod error;
#[doc(hidden)]
pub mod files;
pub mod limits;
pub mod model;
mod os;

pub mod config;
mod context;

mod objfile;
mod toolchain;

mod decls;

mod layout;
mod probe;

mod heap;

mod objc;

mod origin;
mod project;

pub mod access;
pub mod analysis;
pub mod mirror;
pub mod report;
pub mod tables;

pub use config::{Request, Source};
pub use context::clear_cache;
pub use error::{Error, ErrorKind, Result};
pub use heap::sweep as sweep_heap;
pub use model::{Evidence, Language, Layout, Member, Report, Target};
pub use origin::source::export_probe;
pub use origin::{import_output, is_binary, open_report};
pub use project::measure;
pub use toolchain::{Availability, is_same_machine, survey as survey_targets};
