//! Picks the compiler command for a target.

use std::path::PathBuf;

use super::platforms::Platform;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::model::{Language, Target};

/// A command that compiles, and one that links C.
pub(super) struct Commands {
    pub compile: Vec<String>,
    pub link: Vec<String>,
}

pub(super) fn is_installed(program: &str) -> bool {
    which::which(program).is_ok()
}

/// `program`, or else its newest `program-N`, as Debian names the LLVM tools.
pub(super) fn with_any_version(program: &str) -> Option<String> {
    let versioned = (11..=40).rev().map(|version| format!("{program}-{version}"));
    std::iter::once(program.to_owned()).chain(versioned).find(|name| is_installed(name))
}

/// The user's choice, else `CC` or `CXX` on the host, else the triple's gcc, else clang.
pub(super) fn commands(
    target: &Target,
    platform: Option<&Platform>,
    is_host: bool,
    language: Language,
    context: &Context,
) -> Result<Commands> {
    let variable = if language.is_cxx() { "CXX" } else { "CC" };
    let default = context.variable(variable).filter(|_| is_host);
    let (chosen, origin) = match default {
        Some(command) if target.compiler.is_empty() => {
            (Target::split_command(command)?, format!(" (from {variable})"))
        }
        _ => (target.compiler.clone(), String::new()),
    };
    if let Some(program) = chosen.first() {
        if !is_installed(program) {
            return Err(Error::Toolchain(format!(
                "the compiler `{program}`{origin} is not installed, or not on PATH"
            )));
        }
        return Ok(Commands { compile: chosen.clone(), link: chosen });
    }
    let pair = |c: String, cxx: String| -> Option<Commands> {
        let compile = if language.is_cxx() && is_installed(&cxx) { cxx } else { c.clone() };
        is_installed(&c).then(|| Commands { compile: vec![compile], link: vec![c] })
    };
    let prefix = match platform.and_then(|platform| platform.gcc) {
        _ if is_host => String::new(),
        Some((prefix, _)) => prefix.to_owned(),
        None => format!("{}-", target.triple),
    };
    let gcc = || pair(format!("{prefix}gcc"), format!("{prefix}g++"));
    let clang = || {
        with_any_version("clang")
            .and_then(|name| pair(name.clone(), name.replace("clang", "clang++")))
    };
    let found = if language.is_objc() { clang().or_else(gcc) } else { gcc().or_else(clang) };
    found.or_else(|| pair("cc".to_owned(), "c++".to_owned()).filter(|_| is_host)).ok_or_else(|| {
        Error::Toolchain(format!(
            "no compiler for {target} is installed: install {}",
            packages(platform, is_host)
        ))
    })
}

/// The Debian packages that give a compiler for a target.
pub(super) fn packages(platform: Option<&Platform>, is_host: bool) -> String {
    match platform.and_then(|platform| platform.gcc) {
        _ if is_host => "g++ or clang".to_owned(),
        Some((_, package)) => format!("{package} or clang"),
        None => "clang".to_owned(),
    }
}

/// Where `program` really lies, behind PATH and links.
pub(super) fn real_path(program: &str) -> Option<PathBuf> {
    which::which(program).ok()?.canonicalize().ok()
}
