//! Asks a compiler what it is and what it builds for.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use askama::Template;

use super::platforms::{PLATFORMS, Platform};
use super::triples;
use crate::config::command::program_name;
use crate::context::Output;
use crate::model::{Abi, ByteOrder, Family};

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
        let lines = || output.stderr.lines();
        let searched = lines()
            .skip_while(|line| !line.starts_with("#include "))
            .take_while(|line| !line.starts_with("End of search list"))
            .filter_map(|line| line.strip_prefix(' '));
        let front_end = lines().find(|line| line.starts_with(' ') && line.contains(" -E "));
        // zig has each run write its dependencies to a new file.
        let passing = front_end.and_then(|line| line.split_once(" -dependency-file "));
        let passing = passing.and_then(|(_, rest)| rest.split(' ').next());
        let tidy = |text: &str| {
            let text = passing.map_or(text.to_owned(), |file| text.replace(file, "SCRATCH"));
            text.replace(&*scratch.to_string_lossy(), "SCRATCH")
        };
        Identity {
            macros: read_macros(&output.stdout),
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

    pub fn byte_order(&self) -> ByteOrder {
        let is_big =
            self.macros.get("__BYTE_ORDER__").is_some_and(|order| order == "__ORDER_BIG_ENDIAN__");
        if is_big { ByteOrder::Big } else { ByteOrder::Little }
    }

    pub fn abi(&self) -> Abi {
        match self.system() {
            System::Msvc => Abi::Msvc,
            System::MinGw => Abi::MinGw,
            _ if self.defines("__AVR__") || self.defines("__m68k__") => Abi::TightBitFields,
            _ => Abi::SystemV,
        }
    }

    /// Whether it is the clang inside `zig cc`, under whatever name it was called.
    pub(super) fn is_zig(&self) -> bool {
        self.front_end.first().is_some_and(|program| program_name(program).ends_with("zig"))
    }

    /// The triple that it builds for. A driver goes on naming its usual one under flags such as
    /// `-mx32`, and whichever C library's headers it is given.
    pub(super) fn triple(&self) -> String {
        let is_wide = self.number("__SIZEOF_POINTER__") == Some(8);
        let is_big = self.macros.get("__BYTE_ORDER__").is_some_and(|order| order.contains("BIG"));
        let pick = |is_so: bool, so: &'static str, not: &'static str| if is_so { so } else { not };
        let named = triples::architecture(&self.machine);
        let architecture = match named.as_str() {
            "x86_64" | "i686" => pick(self.defines("__i386__"), "i686", "x86_64").to_owned(),
            "aarch64" | "aarch64_be" => format!("aarch64{}", pick(is_big, "_be", "")),
            "arm" | "armeb" => format!("arm{}", pick(is_big, "eb", "")),
            "riscv32" | "riscv64" => format!("riscv{}", pick(is_wide, "64", "32")),
            "s390" | "s390x" => format!("s390{}", pick(is_wide, "x", "")),
            "sparc" | "sparc64" => format!("sparc{}", pick(is_wide, "64", "")),
            "mips" | "mipsel" | "mips64" | "mips64el" => {
                format!(
                    "mips{}{}",
                    pick(self.defines("__mips64"), "64", ""),
                    pick(is_big, "", "el")
                )
            }
            "powerpc" | "powerpcle" | "powerpc64" | "powerpc64le" => {
                format!("powerpc{}{}", pick(is_wide, "64", ""), pick(is_big, "", "le"))
            }
            _ => named.clone(),
        };
        let (first, rest) = self.machine.split_once('-').unwrap_or((&self.machine, ""));
        let first = if architecture == named { first } else { &architecture };
        let essentials = triples::essentials(&self.machine);
        let named_library = essentials.get(2).filter(|_| essentials[1] == "linux");
        let Some(library) = named_library.and_then(|word| {
            ["gnu", "musl", "uclibc"].into_iter().find(|library| word.starts_with(library))
        }) else {
            return [first, rest].join("-").trim_end_matches('-').to_owned();
        };
        let library = match (self.defines("LAYOUTPROBE_HAS_LIBC"), self.defines("__GLIBC__")) {
            _ if self.defines("__UCLIBC__") => "uclibc",
            (true, is_glibc) => pick(is_glibc, "gnu", "musl"),
            (false, _) => library,
        };
        let abi = match architecture.trim_end_matches("el") {
            "x86_64" if !is_wide => "x32",
            "aarch64" | "aarch64_be" if !is_wide => "_ilp32",
            "arm" | "armeb" => pick(self.defines("__ARM_PCS_VFP"), "eabihf", "eabi"),
            "mips64" => pick(is_wide, "abi64", "abin32"),
            _ => "",
        };
        format!("{first}-linux-{library}{abi}")
    }

    /// Whether it builds for `platform`. No macro tells Linux's C libraries apart, and with no
    /// headers in sight musl's gcc calls itself glibc's.
    pub(super) fn builds_for(&self, platform: &Platform) -> bool {
        let row = PLATFORMS.iter().position(|row| row == platform);
        let library = |triple: &str| triples::essentials(triple).pop();
        let may_be_musl = self.family() == Family::Gcc && !self.defines("LAYOUTPROBE_HAS_LIBC");
        let library_fits = self.system() != System::Linux
            || library(&self.triple()) == library(platform.triple)
            || (platform.is_musl() && may_be_musl);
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

/// The macros in what `-dM` prints, with their values.
pub(crate) fn read_macros(output: &str) -> BTreeMap<String, String> {
    let definition = |line: &str| -> Option<(String, String)> {
        let line = line.strip_prefix("#define ")?;
        let (name, value) = line.split_once(' ').unwrap_or((line, ""));
        Some((name.to_owned(), value.to_owned()))
    };
    output.lines().filter_map(definition).collect()
}
