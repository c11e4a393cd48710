//! One command of a build, cut down to what decides a layout. It is split into words here, and no
//! shell sees it.

use std::path::Path;

use super::{Entry, paths};
use crate::config::{Source, read_text};
use crate::error::{Error, Result};
use crate::limits;
use crate::model::Language;

/// Programs that only pass a command on to the compiler.
const LAUNCHERS: &[&str] = &["ccache", "sccache", "distcc", "icecc", "buildcache"];

/// How the drivers that take gcc's options are named, between any triple and any version.
const DRIVERS: &[&str] = &[
    "cc", "c++", "gcc", "g++", "clang", "clang++", "c89", "c99", "emcc", "em++", "icx", "icpx",
    "armclang", "mpicc", "mpicxx", "mpic++",
];

/// Options that name an output, a dependency file, a precompiled header or a program to run, with
/// their next word.
const DROPPED_WITH_VALUE: &[&str] = &[
    "-o",
    "--output",
    "-MF",
    "-MT",
    "-MQ",
    "-MJ",
    "-dependency-file",
    "--serialize-diagnostics",
    "-serialize-diagnostics",
    "-index-store-path",
    "-index-unit-output-path",
    "-gen-cdb-fragment-path",
    "-aux-info",
    "-dumpbase",
    "-dumpbase-ext",
    "-dumpdir",
    "-include-pch",
    "-wrapper",
    "-Xlinker",
];

const DROPPED: &[&str] = &[
    "-c",
    "-S",
    "-E",
    "-v",
    "-H",
    "-pg",
    "-pipe",
    "--",
    "-fsyntax-only",
    "--coverage",
    "-emit-llvm",
    "-emit-pch",
];

/// The starts of options that write files, or that only change diagnostics, which could refuse the
/// probe's own code.
const DROPPED_FAMILIES: &[&str] = &[
    "-o",
    "--output=",
    "-M",
    "-W",
    "-pedantic",
    "-save-temps",
    "--save-temps",
    "-fdeps-",
    "-fmodule-mapper=",
    "-fmodule-output",
    "-fdump-",
    "-fopt-info",
    "-fsave-optimization-record",
    "-fcallgraph-info",
    "-fstack-usage",
    "-ftime-",
    "-fprofile-",
    "-ftest-coverage",
    "-fcoverage-",
    "-fdiagnostics-",
    "-fcolor-diagnostics",
    "-fmax-errors",
    "-ferror-limit",
];

/// Response files may name others, and so themselves.
const RESPONSE_FILES: usize = 64;

pub struct Invocation {
    pub compiler: Vec<String>,
    pub language: Language,
    pub flags: Vec<String>,
}

impl Invocation {
    pub fn of(entry: &Entry) -> Result<Invocation> {
        let words = match (&entry.arguments, &entry.command) {
            (Some(arguments), _) => arguments.clone(),
            (None, Some(command)) => split(command)?,
            (None, None) => {
                return Err(Error::Input("it has neither `arguments` nor `command`".to_owned()));
            }
        };
        let start = words.iter().take_while(|word| LAUNCHERS.contains(&program_name(word))).count();
        let length = driver_words(&words[start..])?;
        let (mut compiler, arguments) =
            (words[start..start + length].to_vec(), &words[start + length..]);
        let is_cxx_driver = compiler.iter().any(|word| program_name(word).contains("++"));
        compiler[0] = paths::program(&compiler[0], &entry.directory);
        let (flags, language) = keep_layout_flags(expand(arguments, &entry.directory)?, entry)?;
        let language = match (language, Source::file(&entry.file).known_language()) {
            (Some(stated), _) => stated,
            (None, Some(Language::C) | None) if is_cxx_driver => Language::Cxx,
            (None, Some(by_name)) => by_name,
            (None, None) => {
                return Err(Error::Input("it builds no C, C++ or Objective-C".to_owned()));
            }
        };
        Ok(Invocation {
            compiler,
            language,
            flags: paths::absolute_flags(&flags, &entry.directory),
        })
    }
}

fn split(command: &str) -> Result<Vec<String>> {
    shlex::split(command).ok_or_else(|| Error::Input("its command has an open quote".to_owned()))
}

fn program_name(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    name.strip_suffix(".exe").unwrap_or(name)
}

/// How many words name the compiler. Any other program is refused, since it could be a shell.
fn driver_words(words: &[String]) -> Result<usize> {
    let name = words.first().map_or("", |word| program_name(word));
    let is_driver = |name: &str| -> bool {
        let unversioned =
            |part| str::trim_end_matches(part, |c: char| c.is_ascii_digit() || c == '.');
        !name.contains('=')
            && name
                .split(['-', '_'])
                .any(|part| DRIVERS.contains(&part) || DRIVERS.contains(&unversioned(part)))
    };
    if name == "cl" || name.contains("clang-cl") {
        Err(Error::Input(format!(
            "`{name}` takes Microsoft's options, and only those of gcc and clang are read"
        )))
    } else if ["zig", "xcrun"].contains(&name) && words.get(1).is_some_and(|word| is_driver(word)) {
        Ok(2)
    } else if is_driver(name) {
        Ok(1)
    } else {
        Err(Error::Input(format!(
            "its command starts with `{name}`, which is not named like gcc or clang"
        )))
    }
}

/// Replaces each `@FILE` by the words in it, and each `-Wp,A,B` by the options that it passes on.
fn expand(arguments: &[String], folder: &Path) -> Result<Vec<String>> {
    let mut pending: Vec<String> = arguments.iter().rev().cloned().collect();
    let mut words = Vec::new();
    let mut files: usize = 0;
    while let Some(word) = pending.pop() {
        if let Some(file) = word.strip_prefix('@') {
            files += 1;
            if files > RESPONSE_FILES {
                return Err(Error::Limit(format!(
                    "it reads more than {RESPONSE_FILES} response files"
                )));
            }
            let text = read_text(&folder.join(file), limits::SOURCE_BYTES)?;
            pending.extend(split(&text.replace('\r', ""))?.into_iter().rev());
        } else if let Some(options) = word.strip_prefix("-Wp,") {
            // There, and only there, these two take the name of the dependency file.
            words.extend(
                options
                    .split(',')
                    .map(|word| if ["-MD", "-MMD"].contains(&word) { "-MF" } else { word }.into()),
            );
        } else {
            words.push(word);
        }
    }
    Ok(words)
}

/// The flags to keep, and the language that `-x` states.
fn keep_layout_flags(words: Vec<String>, entry: &Entry) -> Result<(Vec<String>, Option<Language>)> {
    let mut flags = Vec::new();
    let mut language = None;
    let mut words = words.into_iter();
    while let Some(mut word) = words.next() {
        let forwarder = ["-Xclang", "-Xpreprocessor", "-Xassembler", "-mllvm"]
            .contains(&word.as_str())
            .then(|| std::mem::replace(&mut word, words.next().unwrap_or_default()));
        if DROPPED_WITH_VALUE.contains(&word.as_str()) {
            words.nth(usize::from(forwarder.is_some()));
        } else if let Some(joined) = word.strip_prefix("-x").filter(|_| forwarder.is_none()) {
            let name = if joined.is_empty() {
                words.next().unwrap_or_default()
            } else {
                joined.to_owned()
            };
            if name != "none" {
                language = Some(name.trim_end_matches("-header").parse()?);
            }
        } else if ["&&", "||", ";", "|", ">", ">>", "2>", "2>&1"].contains(&word.as_str()) {
            break;
        } else if ["-D", "-U", "-include", "-imacros"].contains(&word.as_str())
            && forwarder.is_none()
        {
            flags.extend([word].into_iter().chain(words.next()));
        } else if forwarder.is_some() && !word.starts_with('-')
            || !(is_dropped(&word) || is_input(&word, entry))
        {
            flags.extend(forwarder.into_iter().chain([word]));
        }
    }
    Ok((flags, language))
}

fn is_dropped(word: &str) -> bool {
    let is_kept = word.starts_with("-Wa,") || word.starts_with("-Wno-");
    !is_kept
        && (DROPPED.contains(&word)
            || DROPPED_FAMILIES.iter().any(|family| word.starts_with(family)))
}

/// Whether a word is a file to compile or link, and not the value of an option.
fn is_input(word: &str, entry: &Entry) -> bool {
    let path = Path::new(word);
    !word.starts_with('-')
        && !entry.directory.join(path).is_dir()
        && (path.file_name() == entry.file.file_name()
            || Source::file(path).known_language().is_some()
            || path.extension().is_some_and(|extension| {
                ["o", "obj", "a", "so"].iter().any(|known| extension == *known)
            }))
}
