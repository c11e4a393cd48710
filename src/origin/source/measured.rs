//! What one job found.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::config::Request;
use crate::error::{Error, Result};
use crate::model::TargetReport;
use crate::words::some_of;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Measured {
    pub report: TargetReport,
    pub unmatched: Unmatched,
    /// Where units share their types: all that this one has, in order, and those that it probed.
    pub listed: Vec<Digest>,
    pub probed: Vec<Probed>,
    /// The files that it read whose types are listed, behind any links.
    pub own_files: Vec<PathBuf>,
}

/// Tells one type from another across units: by its name, its place and its debug info.
pub(crate) type Digest = u64;

/// A type, and the names under which the report may have it.
pub(crate) type Probed = (Digest, String, Option<String>);

/// Each `--type` that a source lacks.
pub(crate) type Unmatched = BTreeMap<String, Advice>;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Advice {
    /// Whether the source has a type of a similar name.
    pub is_near: bool,
    pub text: String,
}

/// An error if no source has a type that was asked for, or if there `is_nothing` to report.
pub(crate) fn require_types(
    request: &Request,
    sources: &[&Unmatched],
    is_nothing: bool,
) -> Result<()> {
    for name in request.types.iter().filter(|_| !request.allow_missing) {
        let all: Option<Vec<&Advice>> = sources.iter().map(|source| source.get(name)).collect();
        if let Some(advice) = all.into_iter().flatten().max_by_key(|advice| advice.is_near) {
            return Err(Error::Input(format!("no type matches `{name}`{}", advice.text)));
        }
    }
    if !is_nothing || request.allow_missing {
        return Ok(());
    }
    let sources =
        request.sources.iter().map(|source| &source.path).filter(|_| request.listed.is_empty());
    let names: Vec<String> =
        request.listed.iter().chain(sources).map(|path| path.display().to_string()).collect();
    let place = some_of(if names.is_empty() { &request.includes } else { &names }, 5);
    if !request.contains.is_empty() {
        return Err(Error::Input(format!(
            "no type in {place} contains {}",
            request.contains.join(" or ")
        )));
    }
    let advice = if request.all {
        " or in what is included:"
    } else {
        ": --all adds those of included headers, and"
    };
    Err(Error::Input(format!(
        "no struct, class, union or enum is declared in {place}{advice} --type takes any other type"
    )))
}
