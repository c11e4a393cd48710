//! A comparison as one self-contained page.

use crate::analysis::compare::Comparison;

/// The page.
pub fn html(_comparison: &Comparison) -> String {
    String::new()
}
