//! Reports.

use crate::model::Report;

/// Static assertions for C and C++, guarded per target.
pub fn c(_report: &Report) -> crate::Result<String> {
    Ok(String::new())
}

/// Constant assertions for Rust, guarded per target.
pub fn rust(_report: &Report) -> crate::Result<String> {
    Ok(String::new())
}
