//! What to know when reading a layout or a target's figures.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::wording::stored_as_text;

/// A remark on one layout, or on all layouts of a target. `Display` gives its sentence.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(remote = "Self")]
#[non_exhaustive]
pub enum Note {
    /// `_Alignof` gives this, which is less than the alignment at which the compiler places the type.
    Alignof(u64),
    /// A note from a saved report, of which only the words are known.
    Saved(String),
}

stored_as_text!(Note);

impl From<String> for Note {
    fn from(text: String) -> Note {
        Note::Saved(text)
    }
}

impl fmt::Display for Note {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Note::Alignof(less) => write!(
                out,
                "_Alignof gives {less}, though the compiler places it at a larger alignment"
            ),
            Note::Saved(text) => out.write_str(text),
        }
    }
}
