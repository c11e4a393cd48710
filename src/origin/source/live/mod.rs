//! Captures real objects: their bytes, and the addresses in their vptrs and vtables.

mod capture;
mod libraries;
mod settings;

pub(super) use capture::{capture, check};
