//! The library's one error type.

use std::fmt::Display;

/// Why a request could not be carried out. Each message names the cause and, where there is one,
/// the fix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request, or a file that it names, is wrong.
    #[error("{0}")]
    Input(String),
    /// The user's source does not compile.
    #[error("{source_name} does not compile:\n{diagnostics}{}", hint_line(hint))]
    Compile {
        /// The file, as the user named it.
        source_name: String,
        /// The compiler's own words.
        diagnostics: String,
        /// What to try, when the diagnostics show a known cause.
        hint: Option<String>,
    },
    /// A compiler, runner or allocator is missing, or is not the one asked for.
    #[error("{0}")]
    Toolchain(String),
    /// A probe failed to build, crashed, or gave output that cannot be trusted.
    #[error("{0}")]
    Probe(String),
    /// The input passes one of the stated limits, or a program passed its deadline.
    #[error("{0}")]
    Limit(String),
    /// A file is not in the format that it should have.
    #[error("{what}: {cause}")]
    Format {
        /// Which file, and which format.
        what: String,
        /// The parser's answer.
        #[source]
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
    /// The request was cancelled.
    #[error("cancelled")]
    Cancelled,
    /// The operating system refused something.
    #[error("cannot {action}: {cause}")]
    Io {
        /// What was tried, such as `read wire.h`.
        action: String,
        /// The system's answer.
        #[source]
        cause: std::io::Error,
    },
}

/// The result of most calls in this library.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Where the cause of an [`Error`] lies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request, or a file that it names.
    Input,
    /// The user's source.
    Compile,
    /// The installed compilers, runners and allocators.
    Toolchain,
    /// A probe.
    Probe,
    /// A stated limit or a deadline.
    Limit,
    /// The caller, who cancelled the request.
    Cancelled,
    /// The operating system.
    Io,
}

fn hint_line(hint: &Option<String>) -> String {
    hint.iter().map(|hint| format!("\nhint: {hint}")).collect()
}

impl Error {
    /// What sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Error::Input(_) | Error::Format { .. } => ErrorKind::Input,
            Error::Compile { .. } => ErrorKind::Compile,
            Error::Toolchain(_) => ErrorKind::Toolchain,
            Error::Probe(_) => ErrorKind::Probe,
            Error::Limit(_) => ErrorKind::Limit,
            Error::Cancelled => ErrorKind::Cancelled,
            Error::Io { .. } => ErrorKind::Io,
        }
    }

    pub(crate) fn format(
        what: String,
        cause: impl std::error::Error + Send + Sync + 'static,
    ) -> Error {
        Error::Format { what, cause: Box::new(cause) }
    }

    /// For `map_err`: `fs::read(path).map_err(Error::io("read", path.display()))`.
    pub fn io(verb: &str, object: impl Display) -> impl FnOnce(std::io::Error) -> Error {
        move |cause| Error::Io { action: format!("{verb} {object}"), cause }
    }
}

/// ` (did you mean ...?)` with the names closest to `wanted`, or nothing when none is close.
pub(crate) fn did_you_mean<'a>(wanted: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let wanted = wanted.to_lowercase();
    let closeness = |name: &str| -> f64 {
        let name = name.to_lowercase();
        let unqualified = name.rsplit("::").next().unwrap_or(&name);
        strsim::jaro_winkler(&wanted, &name).max(strsim::jaro_winkler(&wanted, unqualified))
    };
    let mut close: Vec<(f64, &str)> = known
        .into_iter()
        .map(|name| (closeness(name), name))
        .filter(|(score, _)| *score > 0.82)
        .collect();
    close.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    close.dedup_by_key(|(_, name)| *name);
    let names: Vec<String> = close.iter().take(3).map(|(_, name)| format!("`{name}`")).collect();
    if names.is_empty() { String::new() } else { format!(" (did you mean {}?)", names.join(", ")) }
}
