//! Keeps results for as long as nothing that they depend on has changed.
//!
//! A result's name is the hash of all that is known before compiling. Beside it stands what only
//! compiling shows: the files that were read, and the places where a new header would be found
//! first. Any failure here costs only time.

mod inputs;
mod key;

pub(super) use key::Key;
