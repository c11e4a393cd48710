//! The pipeline.

use crate::config::Request;
use crate::error::{Error, Result};
use crate::model::Report;

/// Measures the layouts that `request` asks for. A target that fails while others succeed is listed in
/// [`Report::errors`].
pub fn measure(_request: &Request) -> Result<Report> {
    Err(Error::Probe("the pipeline is not built yet".to_owned()))
}
