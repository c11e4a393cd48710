//! Why a stage gives no result.

use crate::error::Error;
use crate::model::NotRun;

/// All but the first make the job start again.
pub(super) enum Stop {
    Failed(Error),
    /// The source does not compile as it was prepared, with these diagnostics.
    Rejected(String),
    /// A system header is a link, so the compiler must resolve those after all.
    HeaderLinksMatter,
    /// The answers have to come from the object file.
    CannotRun(NotRun),
}

pub(super) type Staged<T> = Result<T, Stop>;

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::Failed(error)
    }
}
