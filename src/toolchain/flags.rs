//! Sorts the user's compiler flags by where they go.

use std::path::{Path, PathBuf};

use super::platforms::PLATFORMS;
use crate::config::compiled_modules;
use crate::config::flags::{self, Flag, Role, Stage};
use crate::error::Result;
use crate::model::Language;

/// The flags of a compiler command and those given after it.
#[derive(Debug, Clone, Default)]
pub(super) struct Sorted {
    /// For the user's source.
    pub source: Vec<String>,
    /// What the compiler command needs for our own C and to link, besides [`for_abi`] of `source`.
    pub support: Vec<String>,
    /// What the source does without, unless it could tell.
    pub instrumenting: Vec<String>,
    pub profiling: Vec<String>,
    /// Each module that gcc has compiled, and its file.
    pub modules: Vec<(String, PathBuf)>,
    pub includes: Vec<String>,
    pub libraries: Vec<String>,
}

impl Sorted {
    /// `own` are the flags inside the compiler command. Paths count from `folder`.
    pub fn new(
        own: &[String],
        given: &[String],
        language: Language,
        folder: &Path,
    ) -> Result<Sorted> {
        let own = flags::expand(own, folder)?;
        let mut all = flags::parse(&[own.clone(), flags::expand(given, folder)?].concat());
        compiled_modules::resolve(&mut all, folder);
        let includes = take_includes(&mut all, folder);
        let is_for_source = |flag: &Flag| match flag.role {
            Role::Output | Role::Language | Role::Library | Role::Linker => false,
            Role::Instrument | Role::Profile => false,
            Role::Modules => compiled_modules::of_gcc(flag).is_none(),
            _ => flag.is_cxx_standard().is_none_or(|is_cxx| is_cxx == language.is_cxx()),
        };
        let libraries = all.iter().filter(|flag| flag.role == Role::Library).map(|flag| {
            let path = || folder.join(&flag.value).display().to_string();
            match flag.name.as_str() {
                "" => path(),
                "-l" => format!("-l{}", flag.value),
                _ => format!("-L{}", path()),
            }
        });
        Ok(Sorted {
            source: flags::words(&all, is_for_source),
            support: flags::words(&flags::parse(&own), |flag| {
                matches!(flag.role, Role::Linker | Role::Search)
                    || (flag.role == Role::Library && !flag.name.is_empty())
            }),
            instrumenting: flags::words(&all, |flag| flag.role == Role::Instrument),
            profiling: flags::words(&all, |flag| flag.role == Role::Profile),
            modules: (all.iter().filter_map(compiled_modules::of_gcc))
                .map(|(name, file)| (name.to_owned(), folder.join(file)))
                .collect(),
            includes,
            libraries: libraries.collect(),
        })
    }
}

/// Takes out the headers that flags include, since a compiler would load a stale precompiled copy
/// of one. A precompiled header whose source we cannot find stays, for clang to check.
fn take_includes(flags: &mut Vec<Flag>, folder: &Path) -> Vec<String> {
    let here = |name: &str| Some(folder.join(name)).filter(|path| path.is_file());
    let text = |path: PathBuf| path.components().collect::<PathBuf>().display().to_string();
    let mut headers: Vec<String> = (flags.extract_if(.., |flag| flag.role == Role::Include))
        .map(|flag| here(&flag.value).map_or(flag.value, text))
        .collect();
    flags.retain(|flag| {
        if flag.role != Role::Precompiled {
            return true;
        }
        let header = folder.join(&flag.value).with_extension("");
        if headers.iter().any(|known| Path::new(known).file_name() == header.file_name()) {
            return false;
        }
        let is_beside = header.is_file();
        headers.splice(0..0, is_beside.then(|| text(header)));
        !is_beside
    });
    headers
}

/// Those of the `implied` flags whose choice the `given` ones do not make.
pub(super) fn left_open(implied: &[String], given: &[String]) -> Vec<String> {
    let choice = |flag: &Flag| flag.name.replace("-march=", "-mcpu=");
    let made: Vec<String> = flags::parse(given).iter().map(choice).collect();
    flags::words(&flags::parse(implied), |flag| !made.contains(&choice(flag)))
}

/// Whether a flag undefines a macro by which we know a compiler or a target.
fn hides_identity(flag: &Flag) -> bool {
    let tested = format!("defined({})", flag.value);
    let is_telling = ["__GNUC__", "__clang__"].contains(&flag.value.as_str())
        || PLATFORMS.iter().any(|platform| platform.condition.contains(&tested));
    flag.name == "-undef" || (flag.name == "-U" && is_telling)
}

pub(super) fn hiding(words: &[String]) -> Vec<String> {
    flags::words(&flags::parse(words), hides_identity)
}

/// The flags without those, and without `-imacros`, whose file may lie in a folder that is added
/// later.
pub(super) fn for_identity(words: &[String]) -> Vec<String> {
    flags::words(&flags::parse(words), |flag| {
        !flag.name.contains("-imacros") && !hides_identity(flag)
    })
}

pub(super) fn for_tools(words: &[String]) -> Vec<String> {
    flags::words(&flags::parse(words), |flag| flag.role == Role::Tools)
}

/// The flags that pick the machine, its ABI and its libraries.
pub(super) fn for_abi(words: &[String]) -> Vec<String> {
    flags::words(&flags::parse(words), |flag| {
        matches!(flag.role, Role::Machine | Role::Tools) && flag.stage == Stage::Driver
    })
}

/// The flags that name nothing on this machine, and those of them that pick the ABI.
pub(crate) fn portable_flags(words: &[String]) -> (Vec<String>, Vec<String>) {
    let portable = flags::words(&flags::parse(words), |flag| {
        !matches!(flag.role, Role::Tools | Role::Search | Role::Include | Role::Precompiled)
    });
    let abi = for_abi(&portable);
    (portable, abi)
}

/// The language that `-x` sets, or that a C++ `-std` implies.
pub(crate) fn language_in_flags(words: &[String]) -> Option<Language> {
    let flags = flags::parse(words);
    let is_cxx = flags.iter().any(|flag| flag.is_cxx_standard() == Some(true));
    flags.iter().rev().find_map(|flag| flag.language()?.ok()).or(is_cxx.then_some(Language::Cxx))
}
