//! Shows measured layouts.
//!
//! ```
//! use layoutprobe::report::layouts::{self, Options, Sort};
//!
//! let saved = r#"{"schema": 1, "targets": [{
//!     "target": "avr", "compiler": {"command": ["avr-gcc"], "version": "5.4.0"},
//!     "runner": "none", "skipped": [],
//!     "types": [{"name": "int", "kind": "scalar", "size": 2, "align": 1, "padding": 0,
//!                "evidence": "object", "members": []}]}]}"#;
//! let report = layoutprobe::Report::from_json(saved, "avr.json")?;
//! let options = Options { summary: true, sort: Some(Sort::Waste), ..Options::default() };
//! assert!(layouts::markdown(&report, &options).contains("| int | scalar | 2 | 1 |"));
//! # Ok::<(), layoutprobe::Error>(())
//! ```

mod build;
mod bytes;
mod csv;
mod document;
mod facts;
mod html;
mod json;
mod members;
mod options;
mod picture;
mod rows;
mod summary;
mod svg;

pub use self::csv::csv;
pub use document::{markdown, text};
pub use html::html;
pub(crate) use html::pictures;
pub use json::{json, json_schema};
pub use options::{Options, Sort};
pub use svg::svg;
