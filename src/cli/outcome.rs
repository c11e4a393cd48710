//! The exit status.

/// How a command that ran to its end turned out.
#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Done = 0,
    /// A check found a difference.
    Different = 1,
    /// Some of the work failed, and the command has said which.
    Failed = 2,
}
