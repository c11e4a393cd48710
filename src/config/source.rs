//! A source file and its language.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::error::Result;
use crate::limits;
use crate::model::Language;

/// A header or a whole program. Each source is compiled on its own.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Source {
    /// Where it lies; for a source held in memory, the name that reports give it.
    pub path: PathBuf,
    /// Its bytes, when it is held in memory.
    pub contents: Option<Vec<u8>>,
    /// Its language, where the file name does not tell.
    pub language: Option<Language>,
    /// Compiler flags for this source only. They come before the target's and the request's.
    pub flags: Vec<String>,
    /// The compiler that the project's build uses for it. It serves the `host` target when that
    /// names no compiler, and the report then names the target that this compiler builds for.
    pub compiler: Vec<String>,
    /// Why the build's command for it cannot be used.
    pub problem: Option<String>,
}

impl Source {
    /// A file on disk.
    pub fn file(path: impl Into<PathBuf>) -> Source {
        Source { path: path.into(), ..Source::default() }
    }

    /// Source text. The extension of `name` gives its language.
    pub fn text(name: &str, text: impl Into<Vec<u8>>) -> Source {
        Source { contents: Some(text.into()), ..Source::file(name) }
    }

    /// A file named on a command line, where `-` is standard input.
    pub fn from_argument(path: &Path) -> Result<Source> {
        if path == Path::new("-") {
            Ok(Source::text("<stdin>", super::text::read_bytes(path, limits::SOURCE_BYTES)?))
        } else {
            Ok(Source::file(path))
        }
    }

    pub(crate) fn is_folder(&self) -> bool {
        // A dSYM bundle stands for the binary inside it.
        self.contents.is_none()
            && self.path.is_dir()
            && !self.path.join("Contents/Resources/DWARF").is_dir()
    }

    /// Whether it is meant to be included.
    pub fn is_header(&self) -> bool {
        let extension = self.path.extension().and_then(|extension| extension.to_str());
        let known = ["h", "H", "hh", "hp", "hpp", "HPP", "hxx", "h++", "ipp", "tcc"];
        extension.is_some_and(|extension| known.contains(&extension))
    }

    /// The language that was set or that the extension tells. A `.h` file has none: it is tried as
    /// C first.
    pub fn known_language(&self) -> Option<Language> {
        self.language.or_else(|| match self.path.extension()?.to_str()? {
            "c" | "i" => Some(Language::C),
            "C" | "cc" | "cp" | "cpp" | "CPP" | "cxx" | "c++" | "ii" => Some(Language::Cxx),
            "hh" | "hp" | "hpp" | "HPP" | "hxx" | "h++" | "ipp" | "tcc" => Some(Language::Cxx),
            "cppm" | "ccm" | "cxxm" | "c++m" | "ixx" | "mpp" => Some(Language::Cxx),
            "m" => Some(Language::ObjC),
            "M" | "mm" => Some(Language::ObjCxx),
            _ => None,
        })
    }
}
