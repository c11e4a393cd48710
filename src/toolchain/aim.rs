//! Asks a compiler what it is, until it has the flags that its target needs.

use std::path::{Path, PathBuf};

use super::clang::Clang;
use super::compiler::{Toolchain, base_command};
use super::driver::Driver;
use super::gcc::Gcc;
use super::identity::{Identity, Question};
use super::proof::unknown_target;
use super::triples::essentials;
use super::{flags, locate};
use crate::config::command;
use crate::context::{Context, Output};
use crate::error::{Error, Result};
use crate::model::{Family, Language, Target};

impl Toolchain {
    /// Identifies the compiler, and points it at the target.
    pub(super) fn aim(&mut self, target: &Target, context: &Context) -> Result<()> {
        let picks_target = |word: &String| word.starts_with("--target") || word == "-target";
        let may_aim = !self.is_host && !self.own_flags.iter().any(picks_target);
        // Most compilers are what their name says, and so are asked only once.
        let name = self.command.last().map_or("", |word| command::program_name(word));
        let guess: &dyn Driver = if name.contains("clang") { &Clang } else { &Gcc };
        let (words, mut aimed) = ((self.command.len(), self.link_command.len()), Vec::new());
        let mut aim = |toolchain: &mut Toolchain, driver: &dyn Driver| {
            let implied = driver.aim_flags(&toolchain.identity, &toolchain.recipe);
            let (triple, implied): (Vec<_>, Vec<_>) = implied.into_iter().partition(picks_target);
            let flags = [triple, flags::left_open(&implied, &toolchain.sorted.source)].concat();
            let is_new = may_aim && flags != aimed;
            if is_new {
                toolchain.command.splice(words.0.., flags.clone());
                toolchain.link_command.splice(words.1.., flags.clone());
                aimed = flags;
            }
            is_new
        };
        aim(self, guess);
        let mut output = self.identify(context, &[])?;
        // Flags for the target may stop a compiler that is not pointed at it yet.
        if may_aim && self.identity.front_end.is_empty() && !output.stderr.contains("clang version")
        {
            let flags = std::mem::take(&mut self.flags);
            self.identify(context, &[])?;
            self.flags = flags;
        }
        let is_clang = output.stderr.contains("clang version") || self.family() == Family::Clang;
        if aim(self, if is_clang { &Clang } else { &Gcc }) {
            output = self.identify(context, &[])?;
        }
        if is_clang && !target.triple.is_empty() && self.borrows_host_headers() {
            self.flags.push("-nostdlibinc".to_owned());
            self.lacks_library = true;
            output = self.identify(context, &[])?;
        }
        // Headers for another machine, as under -m32 without multilib, must not hide which target
        // this is.
        if !output.succeeded() && output.stderr.contains("features") {
            output = self.identify(context, &["-DLAYOUTPROBE_BROKEN_LIBC".to_owned()])?;
        }
        let is_known = self.identity.defines("__GNUC__") || self.identity.defines("__clang__");
        if output.succeeded() && is_known { Ok(()) } else { Err(self.refusal(target, &output)) }
    }

    /// Why a compiler that gave `output` did not say what it is.
    fn refusal(&self, target: &Target, output: &Output) -> Error {
        let command = self.shown_command().join(" ");
        let is_complaint = |line: &&str| line.contains("error:") || line.contains("not found");
        let complaint = output.stderr.lines().filter(is_complaint).take(5).collect::<Vec<_>>();
        let complaint = complaint.join("\n");
        if complaint.contains("unknown target triple") || complaint.contains("in target triple") {
            return unknown_target(target);
        }
        let cannot_start =
            ["cannot execute", "trying to exec"].iter().any(|w| complaint.contains(w));
        Error::Toolchain(if cannot_start {
            let package = match self.language {
                Language::ObjC => "gobjc or clang".to_owned(),
                Language::ObjCxx => "gobjc++ or clang".to_owned(),
                _ => locate::packages(self.platform, self.is_host),
            };
            format!("`{command}` cannot compile {}: install {package}", self.language.name())
        } else if complaint.is_empty() {
            format!("`{command}` does not answer like gcc or clang: {}", output.failure())
        } else {
            format!("`{command}` refuses to start:\n{complaint}")
        })
    }

    pub(super) fn outdated(&self) -> Option<Error> {
        let oldest = self.driver().outdated_by(&self.identity)?;
        Some(Error::Toolchain(format!(
            "`{}` is version {}, which leaves unused types out of its debug info: use {oldest} or \
             later, or gcc",
            self.command[0],
            self.describe().version
        )))
    }

    fn identify(&mut self, context: &Context, more: &[String]) -> Result<Output> {
        let output = self.ask(context, more)?;
        self.identity = Identity::read(&output, context.workspace.folder());
        Ok(output)
    }

    fn ask(&self, context: &Context, more: &[String]) -> Result<Output> {
        let (workspace, question) =
            (&context.workspace, Question::new(&self.condition).to_string());
        let name = format!("identity-{:.8}.c", blake3::hash(question.as_bytes()).to_hex());
        let source = context.once(name.clone(), || workspace.write(&name, question))?;
        let mut command = base_command(&self.command, &flags::for_identity(&self.flags), workspace);
        command.args(more).args(["-w", "-E", "-dM", "-v", "-x", self.language.name()]);
        workspace.run(command.arg(&*source))
    }

    /// The identity has the macros that tell the target, even where flags such as `-undef` keep
    /// them from the source.
    pub(super) fn note_hidden_macros(&mut self, context: &Context) -> Result<()> {
        let hiding = flags::hiding(&self.flags);
        if !hiding.is_empty() {
            let seen = Identity::read(&self.ask(context, &hiding)?, context.workspace.folder());
            let all = self.identity.macros.keys();
            self.hidden_macros = all.filter(|name| !seen.defines(name)).cloned().collect();
            self.condition = "1".to_owned();
        }
        Ok(())
    }

    /// The source is compiled without instrumentation, but with all that tells it of any.
    pub(super) fn keep_signs_of_instrumentation(&mut self, context: &Context) -> Result<()> {
        let dropped = [&self.sorted.instrumenting[..], &self.sorted.profiling].concat();
        if dropped.is_empty() {
            return Ok(());
        }
        let output = self.ask(context, &dropped)?;
        let mut macros = Identity::read(&output, context.workspace.folder()).macros;
        if macros.remove("LAYOUTPROBE_SEES_INSTRUMENTATION").is_some() {
            self.flags.extend(self.sorted.instrumenting.clone());
        }
        macros.retain(|name, value| self.identity.macros.get(name) != Some(value));
        self.flags.extend(macros.iter().map(|(name, value)| format!("-D{name}={value}")));
        self.identity.macros.extend(macros);
        Ok(())
    }

    /// With no headers for a target, clang falls back on this machine's, whose types are another
    /// target's.
    fn borrows_host_headers(&self) -> bool {
        let folders = &self.identity.include_path;
        let is_given = |flag: &String| flag == "-nostdlibinc" || flag.ends_with("/usr/include");
        let wanted = essentials(&self.triple);
        let has_its_own = |folder: &PathBuf| {
            let folder = folder.canonicalize().unwrap_or_default();
            let mut parts = folder.iter().filter_map(|part| part.to_str());
            parts.any(|part| part.contains('-') && essentials(part) == wanted)
        };
        !self.is_host
            && !self.flags.iter().any(is_given)
            && folders.iter().any(|folder| folder == Path::new("/usr/include"))
            && !folders.iter().any(has_its_own)
    }
}
