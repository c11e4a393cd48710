//! A source, read and checked, as a compiler can be given it.

use std::path::{Path, PathBuf};

use encoding_rs::Encoding;

use super::traps;
use crate::config::{self, Request, Source};
use crate::context::Workspace;
use crate::error::{Error, Result};
use crate::limits;
use crate::model::{Language, Target};
use crate::toolchain::language_in_flags;

pub(super) struct Unit<'a> {
    /// None when only library and fundamental types are asked for.
    pub source: Option<&'a Source>,
    /// Its name in messages and reports.
    pub name: String,
    /// Its bytes: UTF-8 if an encoding is known, else as they were saved.
    pub text: Vec<u8>,
    /// The file itself, if compilers can take it as it lies. If not, they get a copy of `text`.
    pub in_place: Option<PathBuf>,
    /// The folder in which its own `#include "..."` lines look first.
    pub folder: PathBuf,
    /// The `#include` lines for the request's headers.
    includes: Vec<String>,
}

/// A unit as one job's compilers see it.
pub(super) struct Placed {
    pub path: Option<PathBuf>,
    /// The lines that include it.
    pub preamble: Vec<String>,
    pub flags: Vec<String>,
}

impl<'a> Unit<'a> {
    /// With no source, only library and fundamental types are asked for.
    pub fn new(source: Option<&'a Source>, request: &Request) -> Result<Unit<'a>> {
        let includes: Vec<String> =
            request.includes.iter().map(|header| include_header(header)).collect::<Result<_>>()?;
        if let Some(source) = source {
            return Unit::read(source, request, includes);
        }
        if request.types.is_empty()
            && request.extra_types.is_empty()
            && !request.builtin
            && includes.is_empty()
        {
            return Err(Error::Input(
                "nothing to measure: name a file, or give --type or --builtin".to_owned(),
            ));
        }
        let name = if includes.is_empty() {
            "the request".to_owned()
        } else {
            request.includes.join(", ")
        };
        Ok(Unit {
            source: None,
            name,
            text: Vec::new(),
            in_place: None,
            folder: ".".into(),
            includes,
        })
    }

    fn read(source: &'a Source, request: &Request, includes: Vec<String>) -> Result<Unit<'a>> {
        let name = source.path.display().to_string();
        if let Some(problem) = &source.problem {
            return Err(Error::Input(format!("the entry for {name} cannot be used: {problem}")));
        }
        let saved = source
            .contents
            .clone()
            .map_or_else(|| config::read_bytes(&source.path, limits::SOURCE_BYTES), Ok)?;
        let given = request
            .encoding
            .as_ref()
            .map(|label| {
                Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
                    Error::Input(format!(
                        "unknown encoding `{label}`: try gbk, latin1, shift_jis or utf-16le"
                    ))
                })
            })
            .transpose()?;
        let (decoded, encoding, is_malformed) = given.unwrap_or(encoding_rs::UTF_8).decode(&saved);
        // Compilers pass over other bytes in comments, so a file in an unknown encoding stays as it
        // is.
        let is_decoded = encoding != encoding_rs::UTF_8 && decoded.as_bytes() != saved;
        if is_decoded && is_malformed {
            return Err(Error::Input(format!("{name} is not valid {}", encoding.name())));
        }
        let text = if is_decoded { decoded.into_owned().into_bytes() } else { saved };
        if text.contains(&0) {
            return Err(Error::Input(format!(
                "{name} holds NUL bytes: it is no source file, or it needs --encoding utf-16le"
            )));
        }
        traps::check(&name, &text, "pass --encoding, such as --encoding gbk")?;
        let path = std::path::absolute(&source.path).map_err(Error::io("find", &name))?;
        let is_usable = source.contents.is_none()
            && !is_decoded
            && path.is_file()
            && include_file(&path).is_some();
        let folder = path.parent().map_or_else(|| ".".into(), Path::to_owned);
        Ok(Unit {
            source: Some(source),
            name,
            text,
            in_place: is_usable.then_some(path),
            folder,
            includes,
        })
    }

    pub(super) fn place(&self, workspace: &Workspace) -> Result<Placed> {
        let (path, flags) = match &self.in_place {
            _ if self.source.is_none() => (None, Vec::new()),
            Some(path) => (Some(path.clone()), Vec::new()),
            None => (
                Some(workspace.write("copy/layoutprobe-input", &self.text)?),
                vec!["-iquote".to_owned(), self.folder.display().to_string()],
            ),
        };
        let own = if self.in_place.is_some() {
            path.as_deref().and_then(include_file)
        } else {
            path.as_ref().map(|_| "#include \"copy/layoutprobe-input\"".to_owned())
        };
        Ok(Placed { path, preamble: self.includes.iter().cloned().chain(own).collect(), flags })
    }

    fn mentions(&self, words: &[&str]) -> bool {
        words.iter().any(|word| memchr::memmem::find(&self.text, word.as_bytes()).is_some())
    }

    /// Whether its errors as C++ say more than its errors as C, when it compiles as neither.
    pub fn looks_like_cxx(&self, request: &Request) -> bool {
        let is_cxx_name = |text: &String| text.contains("::") || text.contains('<');
        self.mentions(&[
            "::",
            "template <",
            "template<",
            "namespace ",
            "public:",
            "private:",
            "virtual ",
            "\nclass ",
        ]) || request.types.iter().any(is_cxx_name)
            || request.includes.iter().any(|header| !header.ends_with(".h"))
    }

    /// The languages to try, in order.
    pub fn languages(&self, request: &Request, target: &Target, flags: &[String]) -> Vec<Language> {
        let named = self.source.and_then(Source::known_language);
        let is_objc = self.mentions(&["@interface", "@protocol", "@class", "#import <Foundation"]);
        let mut program = target.compiler.iter().take_while(|word| !word.starts_with('-'));
        let has_cxx_driver =
            program.any(|word| word.rsplit('/').next().is_some_and(|name| name.contains("++")));
        match (request.language.or(named), language_in_flags(flags)) {
            (Some(language), _) => vec![language],
            (None, Some(Language::Cxx)) if is_objc => vec![Language::Cxx, Language::ObjCxx],
            (None, Some(language)) => vec![language],
            (None, None) if is_objc => {
                vec![Language::C, Language::ObjC, Language::Cxx, Language::ObjCxx]
            }
            // A header that is valid C may be asked about in C++ terms, as in `--type std::size_t`.
            (None, None)
                if request
                    .types
                    .iter()
                    .any(|text| text.contains("::") && !text.contains("()::")) =>
            {
                vec![Language::Cxx, Language::C]
            }
            (None, None) if has_cxx_driver && self.source.is_some() => {
                vec![Language::Cxx, Language::C]
            }
            (None, None) => vec![Language::C, Language::Cxx],
        }
    }
}

/// `#include` has no escapes, so some paths cannot be written in it.
fn include_file(path: &Path) -> Option<String> {
    let path = path.to_str().filter(|path| {
        !path.contains(['\n', '\r']) && !path.contains("??") && !path.ends_with('\\')
    })?;
    let quoted = (!path.contains('"')).then(|| format!("#include \"{path}\""));
    quoted.or_else(|| (!path.contains('>')).then(|| format!("#include <{path}>")))
}

fn include_header(header: &str) -> Result<String> {
    let name = header.trim_matches(['<', '>', '"']);
    let line = match std::path::absolute(name) {
        Ok(path) if path.is_file() && path.extension().is_some() => include_file(&path),
        _ => (!name.is_empty() && !name.contains(['>', '\n', '\r']))
            .then(|| format!("#include <{name}>")),
    };
    line.ok_or_else(|| Error::Input(format!("{header:?} is not a header's name")))
}
