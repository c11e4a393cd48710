//! Everything that depends on the host's operating system.

pub mod cpu;
mod process;

pub use process::*;
