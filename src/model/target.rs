//! What to measure for: a target and a language.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// A source language.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Language {
    /// C.
    #[default]
    #[serde(rename = "c")]
    C,
    /// C++.
    #[serde(rename = "c++")]
    Cxx,
    /// Objective-C.
    #[serde(rename = "objective-c")]
    ObjC,
    /// Objective-C++.
    #[serde(rename = "objective-c++")]
    ObjCxx,
    /// Rust, which only a binary can bring.
    #[serde(rename = "rust")]
    Rust,
    /// Go, likewise.
    #[serde(rename = "go")]
    Go,
    /// Any other language in a binary.
    #[serde(rename = "other")]
    Other,
}

impl Language {
    /// The name that a compiler takes after `-x`.
    pub fn name(self) -> &'static str {
        match self {
            Language::C => "c",
            Language::Cxx => "c++",
            Language::ObjC => "objective-c",
            Language::ObjCxx => "objective-c++",
            Language::Rust => "rust",
            Language::Go => "go",
            Language::Other => "other",
        }
    }

    /// The usual extension of its source files.
    pub fn extension(self) -> &'static str {
        match self {
            Language::C => "c",
            Language::Cxx => "cpp",
            Language::ObjC => "m",
            Language::ObjCxx => "mm",
            Language::Rust => "rs",
            Language::Go => "go",
            Language::Other => "",
        }
    }

    /// Whether this is C++ or Objective-C++.
    pub fn is_cxx(self) -> bool {
        matches!(self, Language::Cxx | Language::ObjCxx)
    }

    /// Whether this is Objective-C or Objective-C++.
    pub fn is_objc(self) -> bool {
        matches!(self, Language::ObjC | Language::ObjCxx)
    }
}

impl FromStr for Language {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_lowercase().as_str() {
            "c" => Ok(Language::C),
            "c++" | "cpp" | "cxx" => Ok(Language::Cxx),
            "objective-c" | "objc" => Ok(Language::ObjC),
            "objective-c++" | "objc++" | "objcxx" => Ok(Language::ObjCxx),
            _ => {
                Err(Error::Input(format!("unknown language `{name}`: use c, c++, objc or objc++")))
            }
        }
    }
}

/// A target as the user asks for it: `TRIPLE[@COMPILER]`, `host`, or a named target of a manifest.
///
/// ```
/// let target: layoutprobe::Target = "aarch64-linux-gnu@zig cc".parse()?;
/// assert_eq!(target.triple, "aarch64-linux-gnu");
/// assert_eq!(target.compiler, ["zig", "cc"]);
/// # Ok::<(), layoutprobe::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Target {
    /// The name that a manifest gave it, which reports then use in place of the triple.
    pub name: Option<String>,
    /// A triple in any common spelling, `host`, or empty for whatever `compiler` builds for.
    pub triple: String,
    /// The compiler command. Empty picks the triple's gcc if it is installed, else clang.
    pub compiler: Vec<String>,
    /// Compiler flags for this target only.
    pub flags: Vec<String>,
    /// The folder that holds the target's headers and libraries.
    pub sysroot: Option<PathBuf>,
    /// How to run probes: `COMMAND {}` or `ssh://HOST`.
    pub runner: Option<String>,
    /// The manifest that defines or lists it.
    #[serde(skip)]
    pub manifest: Option<PathBuf>,
}

impl Target {
    /// This machine, with its default compiler.
    pub fn host() -> Target {
        Target { triple: "host".to_owned(), ..Target::default() }
    }

    /// Splits a compiler command as a shell would, unless the whole of it is the path of a file.
    pub fn split_command(command: &str) -> Result<Vec<String>> {
        if std::path::Path::new(command).is_file() {
            return Ok(vec![command.to_owned()]);
        }
        shlex::split(command).filter(|words| !words.is_empty()).ok_or_else(|| {
            Error::Input(format!("`{command}` is not a command: it is empty or has an open quote"))
        })
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (triple, compiler) = match text.split_once('@') {
            Some((triple, command)) => (triple, Target::split_command(command)?),
            None if text.trim().is_empty() => {
                return Err(Error::Input("the target is empty".to_owned()));
            }
            None => (text, Vec::new()),
        };
        Ok(Target { triple: triple.trim().to_owned(), compiler, ..Target::default() })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => out.write_str(name),
            None if self.compiler.is_empty() => out.write_str(&self.triple),
            None => write!(out, "{}@{}", self.triple, self.compiler.join(" ")),
        }
    }
}
