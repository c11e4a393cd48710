//! Targets side by side.
