//! One command of a build, cut down to what decides a layout. It is split into words here, and no
//! shell sees it.

use std::path::{Path, PathBuf};

use super::paths;
use crate::config::command::{is_driver, program_name};
use crate::config::compiled_modules;
use crate::config::flags::{self, Flag, Role};
use crate::config::source::Source;
use crate::error::{Error, Result};
use crate::model::Language;

/// Programs that only pass a command on to the compiler.
const LAUNCHERS: &[&str] = &["ccache", "sccache", "distcc", "icecc", "buildcache"];

/// What ends the compiler's part of a shell's command.
const OPERATORS: &[&str] = &["&&", "||", ";", "|", ">", ">>", "2>", "2>&1"];

pub struct Invocation {
    pub compiler: Vec<String>,
    pub language: Language,
    /// Whether `-x` states the language.
    pub is_stated: bool,
    pub flags: Vec<String>,
    pub response_files: Vec<PathBuf>,
}

impl Invocation {
    /// From the `words` that build `file` in `folder`.
    pub fn of(words: &[String], folder: &Path, file: &Path) -> Result<Invocation> {
        let start = words.iter().take_while(|word| LAUNCHERS.contains(&program_name(word))).count();
        let length = driver_words(&words[start..])?;
        let (mut compiler, arguments) =
            (words[start..start + length].to_vec(), &words[start + length..]);
        let is_cxx_driver = compiler.iter().any(|word| program_name(word).contains("++"));
        compiler[0] = paths::program(&compiler[0], folder);
        let end = arguments.iter().take_while(|word| !OPERATORS.contains(&word.as_str())).count();
        let mut flags = flags::parse(&flags::expand(&arguments[..end], folder)?);
        compiled_modules::resolve(&mut flags, folder);
        let stated = flags.iter().rev().find_map(Flag::language).transpose()?;
        let language = match (stated, Source::file(file).known_language()) {
            (Some(stated), _) => stated,
            (None, Some(Language::C) | None) if is_cxx_driver => Language::Cxx,
            (None, Some(by_name)) => by_name,
            (None, None) => {
                return Err(Error::Input("it builds no C, C++ or Objective-C".to_owned()));
            }
        };
        let flags = flags::words(&flags, |flag| {
            !matches!(flag.role, Role::Output | Role::Language) && !is_input(flag, folder, file)
        });
        let response_files = arguments
            .iter()
            .filter_map(|word| Some(folder.join(word.strip_prefix('@')?)))
            .collect();
        let (flags, is_stated) = (paths::absolute_flags(&flags, folder), stated.is_some());
        Ok(Invocation { compiler, language, is_stated, flags, response_files })
    }
}

/// How many words name the compiler. Any other program is refused, since it could be a shell.
fn driver_words(words: &[String]) -> Result<usize> {
    let name = words.first().map_or("", |word| program_name(word));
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

/// Whether a word is a file to compile or link, and not the value of an option that we do not know.
fn is_input(flag: &Flag, folder: &Path, file: &Path) -> bool {
    let path = Path::new(&flag.value);
    flag.name.is_empty()
        && !folder.join(path).is_dir()
        && (flag.role == Role::Library
            || path.file_name() == file.file_name()
            || Source::file(path).known_language().is_some())
}
