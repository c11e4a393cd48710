//! The keys of a manifest, as they are written.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

use crate::config::compile_commands::paths;
use crate::error::{Error, Result};
use crate::model::Target;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Document {
    pub files: Vec<Spanned<String>>,
    pub types: Vec<String>,
    pub all: bool,
    pub under: Vec<PathBuf>,
    pub exclude: Vec<String>,
    pub builtin: bool,
    pub includes: Vec<String>,
    pub language: Option<Spanned<String>>,
    pub encoding: Option<String>,
    pub flags: Vec<String>,
    pub compile_commands: Option<PathBuf>,
    pub targets: Option<Spanned<Vec<Spanned<String>>>>,
    pub allocators: Vec<String>,
    pub no_run: bool,
    pub directory: Option<PathBuf>,
    pub target: BTreeMap<Spanned<String>, TargetDefinition>,
    pub rule: Vec<Spanned<RuleDefinition>>,
}

/// A `[target.NAME]` section.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TargetDefinition {
    triple: Option<String>,
    compiler: Option<CommandLine>,
    flags: Vec<String>,
    sysroot: Option<PathBuf>,
    runner: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "a command is a string or a list of strings")]
enum CommandLine {
    Text(String),
    Words(Vec<String>),
}

/// A `[[rule]]` section.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RuleDefinition {
    pub types: Vec<String>,
    pub targets: Vec<Spanned<String>>,
    pub size: Option<u64>,
    pub max_size: Option<u64>,
    pub align: Option<u64>,
    pub no_padding: bool,
    pub same_layout: bool,
    pub same_bytes: bool,
}

impl TargetDefinition {
    /// The target, with paths counted from `root`.
    pub fn target(&self, root: &Path) -> Result<Target> {
        let mut target: Target =
            self.triple.as_deref().map(str::parse).transpose()?.unwrap_or_default();
        if self.compiler.is_some() && !target.compiler.is_empty() {
            return Err(Error::Input("both `triple` and `compiler` name a compiler".to_owned()));
        }
        match &self.compiler {
            Some(CommandLine::Text(text)) if root.join(text).is_file() => {
                target.compiler = vec![text.clone()]
            }
            Some(CommandLine::Text(text)) => target.compiler = Target::split_command(text)?,
            Some(CommandLine::Words(words)) => target.compiler.clone_from(words),
            None => {}
        }
        if target.triple.is_empty() && target.compiler.is_empty() {
            return Err(Error::Input(
                "this target needs a `triple` (`host` is one) or a `compiler`".to_owned(),
            ));
        }
        target.flags = paths::absolute_flags(&self.flags, root);
        target.sysroot = self.sysroot.as_ref().map(|sysroot| root.join(sysroot));
        target.runner = self.runner.as_deref().map(|runner| anchor_runner(runner, root));
        Ok(target)
    }
}

/// Makes a runner such as `tools/run {}` start the same script from any folder.
fn anchor_runner(runner: &str, root: &Path) -> String {
    let (program, rest) = runner.split_at(runner.find(' ').unwrap_or(runner.len()));
    if !root.join(program).is_file() {
        return runner.to_owned();
    }
    let program = paths::program(program, root);
    shlex::try_quote(&program)
        .map_or_else(|_| runner.to_owned(), |quoted| format!("{quoted}{rest}"))
}
