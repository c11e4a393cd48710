//! Where a target's layouts come from: their origin, ABI, compiler and runner.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Language;
use super::wording::stored_as_text;

/// What a target's layouts were taken from.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// Sources, which were compiled for this report.
    #[default]
    Source,
    /// The saved report of this name.
    Saved(String),
    /// The debug info of the binary of this name.
    Binary(String),
}

/// The family of rules by which a target lays out classes and bit-fields.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Abi {
    /// Itanium's classes, and bit-fields that stay within an aligned object of their type.
    #[default]
    SystemV,
    /// Itanium's classes, and bit-fields that follow each other without gaps, as on AVR and m68k.
    TightBitFields,
    /// Itanium's classes and Microsoft's bit-fields.
    #[serde(rename = "mingw")]
    MinGw,
    /// Microsoft's classes and bit-fields.
    Msvc,
}

impl Abi {
    /// The ABI that a triple names, for a saved report that states none.
    pub(crate) fn of_triple(triple: &str) -> Abi {
        let has = |start: &str| triple.split('-').any(|part| part.starts_with(start));
        match () {
            () if has("msvc") => Abi::Msvc,
            () if has("windows") || has("mingw") => Abi::MinGw,
            () if has("avr") || has("m68k") => Abi::TightBitFields,
            () => Abi::SystemV,
        }
    }
}

/// Which compiler it is, and so which flags it takes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Family {
    /// GCC.
    #[default]
    Gcc,
    /// Clang, also Apple's and `zig cc`.
    Clang,
    /// Microsoft's cl.exe.
    Msvc,
    /// rustc.
    Rustc,
    /// Go's compiler.
    Go,
    /// Any other that a binary names, or none. Its version is all that the binary says of it.
    Other,
}

impl fmt::Display for Family {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Family::Gcc => "gcc",
            Family::Clang => "clang",
            Family::Msvc => "msvc",
            Family::Rustc => "rustc",
            Family::Go => "go",
            Family::Other => "",
        })
    }
}

/// The compiler that built a probe.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Compiler {
    /// The command, with the arguments that pick the target. A binary does not tell it.
    pub command: Vec<String>,
    /// `gcc` or `clang`, or for a binary whichever it names.
    #[serde(default)]
    pub family: Family,
    /// Its version.
    pub version: String,
    /// The language that it compiled.
    #[serde(default)]
    pub language: Language,
    /// The flags that the user gave.
    #[serde(default)]
    pub flags: Vec<String>,
    /// The C++ library that the source included.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cxx_library: Option<String>,
}

/// What ran a probe. `Display` gives the name that reports use.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(remote = "Self")]
#[non_exhaustive]
pub enum Runner {
    /// Nothing: the answers were read from the object file.
    #[default]
    None,
    /// This machine.
    Native,
    /// This qemu-user program.
    Qemu(String),
    /// wine.
    Wine,
    /// A shell command with `{}` for the program.
    Command(String),
    /// The machine at an `ssh://` address.
    Ssh(String),
    /// Another machine, whose output was imported.
    Imported,
}

stored_as_text!(Runner);

impl Runner {
    /// Whether a probe ran.
    pub fn runs(&self) -> bool {
        !matches!(self, Runner::None)
    }

    /// Whether the user chose it, so that we cannot tell what machine it is.
    pub fn is_custom(&self) -> bool {
        matches!(self, Runner::Command(_) | Runner::Ssh(_))
    }

    /// The name that reports use.
    pub fn name(&self) -> &str {
        match self {
            Runner::None => "none",
            Runner::Native => "native",
            Runner::Wine => "wine",
            Runner::Imported => "imported",
            Runner::Qemu(name) | Runner::Command(name) | Runner::Ssh(name) => name,
        }
    }
}

impl From<String> for Runner {
    fn from(name: String) -> Runner {
        let fixed = [Runner::None, Runner::Native, Runner::Wine, Runner::Imported];
        match fixed.into_iter().find(|runner| runner.name() == name) {
            Some(runner) => runner,
            None if name.starts_with("ssh://") => Runner::Ssh(name),
            None if name.starts_with("qemu-") && !name.contains(' ') => Runner::Qemu(name),
            None => Runner::Command(name),
        }
    }
}

impl fmt::Display for Runner {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}
