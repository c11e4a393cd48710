//! Asks a compiler what it is and what it builds for.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use askama::Template;

use super::platforms::{PLATFORMS, Platform};
use crate::context::Output;
use crate::model::{Abi, Family};

/// What decides how a program is linked and run.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum System {
    Linux,
    MinGw,
    Msvc,
    Apple,
    Other,
}

/// The source whose macros tell the target.
#[derive(Template)]
#[template(path = "identity.c", escape = "none")]
pub(super) struct Question<'a> {
    pub conditions: Vec<&'static str>,
    pub wanted: &'a str,
}

impl<'a> Question<'a> {
    pub fn new(wanted: &'a str) -> Question<'a> {
        Question {
            conditions: PLATFORMS.iter().map(|platform| platform.condition).collect(),
            wanted,
        }
    }
}

/// What a compiler said under `-E -dM -v`.
#[derive(Debug, Clone, Default)]
pub(crate) struct Identity {
    pub macros: BTreeMap<String, String>,
    /// The folders that `#include` searches, in order.
    pub include_path: Vec<PathBuf>,
    /// The folders in which gcc has its linker look.
    pub library_path: Vec<PathBuf>,
    /// The gcc whose libraries a clang uses.
    pub gcc_folder: Option<PathBuf>,
    /// The triple that it calls its target.
    pub machine: String,
    /// The command that the driver runs, such as `cc1` and its flags.
    pub front_end: Vec<String>,
    /// The specs and configuration files that the driver read.
    pub settings: Vec<PathBuf>,
    /// All that the driver and the front end said of their work, without our scratch folder.
    pub account: String,
}

impl Identity {
    pub(super) fn read(output: &Output, scratch: &Path) -> Identity {
        let definition = |line: &str| -> Option<(String, String)> {
            let line = line.strip_prefix("#define ")?;
            let (name, value) = line.split_once(' ').unwrap_or((line, ""));
            Some((name.to_owned(), value.to_owned()))
        };
        let lines = || output.stderr.lines();
        let searched = lines()
            .skip_while(|line| !line.starts_with("#include "))
            .take_while(|line| !line.starts_with("End of search list"))
            .filter_map(|line| line.strip_prefix(' '));
        let front_end = lines().find(|line| line.starts_with(' ') && line.contains(" -E "));
        let tidy = |text: &str| text.replace(&*scratch.to_string_lossy(), "SCRATCH");
        Identity {
            macros: output.stdout.lines().filter_map(definition).collect(),
            include_path: searched
                .map(|line| line.trim_end_matches(" (framework directory)").into())
                .collect(),
            library_path: lines()
                .filter_map(|line| line.strip_prefix("LIBRARY_PATH="))
                .flat_map(std::env::split_paths)
                .collect(),
            gcc_folder: lines()
                .find_map(|line| line.strip_prefix("Selected GCC installation: "))
                .map(PathBuf::from),
            machine: lines()
                .find_map(|line| line.strip_prefix("Target: "))
                .unwrap_or_default()
                .to_owned(),
            front_end: front_end.and_then(|line| shlex::split(&tidy(line))).unwrap_or_default(),
            settings: lines()
                .filter_map(|line| {
                    let specs = line.strip_prefix("Reading specs from ");
                    specs.or(line.strip_prefix("Configuration file: ")).map(PathBuf::from)
                })
                .collect(),
            account: tidy(&output.stderr),
        }
    }

    pub fn defines(&self, name: &str) -> bool {
        self.macros.contains_key(name)
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        self.macros.get(name)?.trim_end_matches(['L', 'U']).parse().ok()
    }

    pub fn family(&self) -> Family {
        if self.defines("__clang__") { Family::Clang } else { Family::Gcc }
    }

    pub fn system(&self) -> System {
        [
            ("__linux__", System::Linux),
            ("__MINGW32__", System::MinGw),
            ("_MSC_VER", System::Msvc),
            ("__APPLE__", System::Apple),
        ]
        .into_iter()
        .find(|(name, _)| self.defines(name))
        .map_or(System::Other, |(_, system)| system)
    }

    pub fn abi(&self) -> Abi {
        match self.system() {
            System::Msvc => Abi::Msvc,
            System::MinGw => Abi::MinGw,
            _ if self.defines("__AVR__") || self.defines("__m68k__") => Abi::TightBitFields,
            _ => Abi::SystemV,
        }
    }

    /// Whether it builds for `platform`. With no C library in sight, glibc and musl are one target.
    pub(super) fn builds_for(&self, platform: &Platform) -> bool {
        let row = PLATFORMS.iter().position(|row| row == platform);
        let library_fits = !self.defines("LAYOUTPROBE_HAS_LIBC")
            || self.defines("__GLIBC__") != platform.is_musl();
        library_fits && row.is_some_and(|row| self.defines(&format!("LAYOUTPROBE_IS_{row}")))
    }

    pub(super) fn platform(&self) -> Option<&'static Platform> {
        PLATFORMS.iter().find(|platform| self.builds_for(platform))
    }
}

/// A condition that holds when clang knows every part of `triple` and builds for it.
/// clang itself takes a misspelt system for an unknown one, without a word.
pub(super) fn clang_condition(triple: &str) -> Option<String> {
    let is_word = |part: &&str| {
        part.starts_with(char::is_alphabetic)
            && part.chars().all(|c| c == '_' || c.is_ascii_alphanumeric())
    };
    let parts: Vec<&str> =
        triple.split('-').map(|part| part.split('.').next().unwrap_or(part)).collect();
    if !parts.iter().all(is_word) {
        return None;
    }
    let is = |what: &str, part: &str| {
        format!("(__is_target_{what}({part}) && !__is_target_{what}(unknown))")
    };
    let says_nothing =
        |part: &str| ["unknown", "none", "elf", "macho", "coff", "w64", "mingw32"].contains(&part);
    let mut tests = vec!["defined(__clang__)".to_owned()];
    for (position, part) in parts.iter().enumerate().skip(1).filter(|(_, part)| !says_nothing(part))
    {
        let mut readings: Vec<String> = ["os", "environment"].map(|what| is(what, part)).into();
        // Any word may be a vendor, if a system follows it.
        if let (1, Some(next)) = (position, parts.get(2)) {
            readings.push(if says_nothing(next) { "1".to_owned() } else { is("os", next) });
        }
        tests.push(format!("({})", readings.join(" || ")));
    }
    Some(tests.join(" && "))
}
