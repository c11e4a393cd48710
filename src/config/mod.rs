//! What to measure: the request, its source files, `layoutprobe.toml` and `compile_commands.json`.

mod cancel;
pub(crate) mod command;
pub mod compile_commands;
pub(crate) mod compiled_modules;
pub(crate) mod flags;
mod folders;
pub mod manifest;
mod request;
mod source;
mod text;

pub use cancel::Cancel;
pub use request::{Event, ExtraType, Live, Observer, Request};
pub use source::Source;
pub(crate) use text::read_bytes;
pub use text::read_text;
