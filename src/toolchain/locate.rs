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

/// `program` and then each `program-N` from the newest, as Debian names the LLVM tools.
fn versions(program: &str) -> impl Iterator<Item = String> {
    let versioned = (11..=40).rev().map(move |version| format!("{program}-{version}"));
    std::iter::once(program.to_owned()).chain(versioned)
}

pub(super) fn with_any_version(program: &str) -> Option<String> {
    versions(program).find(|name| is_installed(name))
}

/// The commands to try: the user's choice, else `CC` or `CXX` on the host, else the target's gcc
/// and each clang. `gcc_prefix` is empty on the host.
pub(super) fn commands(
    target: &Target,
    gcc_prefix: &str,
    language: Language,
    context: &Context,
) -> Result<Box<dyn Iterator<Item = Commands>>> {
    let is_host = gcc_prefix.is_empty();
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
        return Ok(Box::new([Commands { compile: chosen.clone(), link: chosen }].into_iter()));
    }
    let mut names: Vec<(String, String)> =
        versions("clang").map(|name| (name.clone(), name.replace("clang", "clang++"))).collect();
    let gcc = (format!("{gcc_prefix}gcc"), format!("{gcc_prefix}g++"));
    names.insert(if language.is_objc() { names.len() } else { 0 }, gcc);
    names.extend(is_host.then(|| ("cc".to_owned(), "c++".to_owned())));
    Ok(Box::new(names.into_iter().filter(|(c, _)| is_installed(c)).map(move |(c, cxx)| {
        let compile = if language.is_cxx() && is_installed(&cxx) { cxx } else { c.clone() };
        Commands { compile: vec![compile], link: vec![c] }
    })))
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
