//! Rust declarations, held against measured C.
