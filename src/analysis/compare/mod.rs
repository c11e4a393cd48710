//! Targets side by side.

mod result;

pub use result::{Cause, CauseKind, Column, ComparedTarget, Comparison, Difference, Missing, Reason, Row};
