//! Why a type has no layout.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::wording::stored_as_text;

/// Why a type was skipped. `Display` gives its sentence.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(remote = "Self")]
#[non_exhaustive]
pub enum Reason {
    /// It is declared and not defined.
    Incomplete,
    /// The benchmark times members, and the layout of an array shows none.
    IsArray,
    /// A reason from a saved report, of which only the words are known.
    Saved(String),
}

stored_as_text!(Reason);

impl From<String> for Reason {
    fn from(text: String) -> Reason {
        Reason::Saved(text)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Reason::Incomplete => out.write_str("incomplete type"),
            Reason::IsArray => out.write_str("it is an array: name the type of its elements"),
            Reason::Saved(text) => out.write_str(text),
        }
    }
}
