//! One compiler, set up for one target and language, and proved to build for that target.

use std::path::PathBuf;
use std::process::Command;

use super::clang::Clang;
use super::driver::{Abilities, Driver};
use super::flags::{self, Sorted};
use super::gcc::Gcc;
use super::identity::{Identity, System};
use super::locate;
use super::platforms::Platform;
use super::recipe::Recipe;
use super::triples::essentials;
use crate::context::Workspace;
use crate::model::{Compiler, Family, Language, Note};

#[derive(Debug, Clone)]
pub(crate) struct Toolchain {
    /// The name that reports give the target.
    pub label: String,
    /// The triple that it builds for.
    pub triple: String,
    /// The built-in target that it builds for, if any.
    pub platform: Option<&'static Platform>,
    /// Whether it builds for this machine.
    pub is_host: bool,
    pub language: Language,
    pub identity: Identity,
    /// A preprocessor condition by which a probe proves its target.
    pub condition: String,
    /// Those macros of its identity that the flags keep from the source.
    pub(super) hidden_macros: Vec<String>,
    /// Whether this machine has neither the target's C library nor its headers.
    pub(super) lacks_library: bool,
    pub(super) recipe: Recipe,
    /// The words that start the compiler, and those that start one for our own C.
    pub(super) command: Vec<String>,
    pub(super) link_command: Vec<String>,
    /// The flags inside the compiler command, and those after it, as the user gave them.
    pub(super) own_flags: Vec<String>,
    pub(super) given_flags: Vec<String>,
    pub(super) sorted: Sorted,
    /// The flags that bear on layout, and those that the target and the source need.
    pub(super) flags: Vec<String>,
}

impl Toolchain {
    /// What to know of every layout that it gives.
    pub fn notes(&self) -> Vec<Note> {
        let is_stand_in = !self.is_host && essentials(&self.identity.machine).len() == 1;
        let stand_in =
            self.recipe.foreign_system.filter(|_| is_stand_in).map(|system| {
                Note::StandInTriple(system.to_owned(), self.identity.machine.clone())
            });
        stand_in.into_iter().chain(self.driver().note(&self.identity)).collect()
    }

    pub(super) fn family(&self) -> Family {
        self.identity.family()
    }

    pub fn driver(&self) -> &'static dyn Driver {
        match self.family() {
            Family::Clang => &Clang,
            _ => &Gcc,
        }
    }

    pub fn abilities(&self) -> Abilities {
        self.driver().abilities(&self.identity)
    }

    pub fn system(&self) -> System {
        self.identity.system()
    }

    /// musl defines no macro, so only the target's name tells it.
    pub fn is_musl(&self) -> bool {
        self.triple.split('-').any(|part| part.starts_with("musl"))
    }

    pub fn pointer_size(&self) -> u64 {
        self.identity.number("__SIZEOF_POINTER__").unwrap_or(8)
    }

    /// The value of a macro that the compiler and the flags define for the source.
    pub fn macro_in_source(&self, name: &str) -> Option<&String> {
        self.identity.macros.get(name).filter(|_| !self.hidden_macros.iter().any(|it| it == name))
    }

    /// The same compiler, without the flags that pick its processor or ABI.
    pub fn without_machine_flags(&self) -> Toolchain {
        Toolchain { flags: flags::for_tools(&self.flags), ..self.clone() }
    }

    /// Adds flags that the source needs, such as the folder of a stand-in header.
    pub fn add_flags(&mut self, flags: impl IntoIterator<Item = String>) {
        self.flags.extend(flags);
    }

    /// The compiler with the user's flags, quiet but for errors, of which it gives all.
    pub fn compiler(&self, workspace: &Workspace) -> Command {
        let mut command = base_command(&self.command, &self.flags, workspace);
        command.args(self.driver().quiet_flags());
        command
    }

    /// The compiler for our own C and for linking, with only those of the user's flags that pick
    /// the ABI.
    pub fn support_compiler(&self, workspace: &Workspace) -> Command {
        let mut command = base_command(&self.link_command, &flags::for_abi(&self.flags), workspace);
        command.args(&self.sorted.support).args(self.driver().support_flags(&self.identity));
        command.arg("-w");
        command
    }

    /// The words that start the compiler, and its flags.
    pub fn words(&self) -> (&[String], &[String]) {
        (&self.command, &self.flags)
    }

    /// Every flag of a compile of the source, also those in the compiler's command.
    pub fn source_flags(&self) -> Vec<String> {
        [&self.command[1..], &self.flags].concat()
    }

    /// The headers that flags include before the source, in order. No compile is given those flags.
    pub fn forced_includes(&self) -> &[String] {
        &self.sorted.includes
    }

    /// The user's `-L` and `-l` flags, objects and libraries, one word each.
    pub fn link_flags(&self) -> &[String] {
        &self.sorted.libraries
    }

    pub(super) fn shown_command(&self) -> Vec<String> {
        [&self.command[..], &self.own_flags].concat()
    }

    /// The programs that do the compiling.
    pub fn programs(&self) -> Vec<PathBuf> {
        let commands =
            self.command.iter().chain(&self.link_command).filter(|word| !word.starts_with('-'));
        commands
            .filter_map(|word| locate::real_path(word))
            .chain(self.identity.front_end.first().map(PathBuf::from))
            .collect()
    }

    /// How reports describe it.
    pub fn describe(&self) -> Compiler {
        Compiler {
            command: self.shown_command(),
            family: self.family(),
            version: self.driver().version(&self.identity).map(|part| part.to_string()).join("."),
            language: self.language,
            flags: self.given_flags.clone(),
            cxx_library: None,
        }
    }
}

pub(super) fn base_command(words: &[String], flags: &[String], workspace: &Workspace) -> Command {
    let mut command = Command::new(&words[0]);
    // The locale keeps diagnostics in English, and TMPDIR keeps a killed compiler's files in our
    // folder.
    command
        .args(&words[1..])
        .args(flags)
        .env("LC_ALL", "C.UTF-8")
        .env("TMPDIR", workspace.folder());
    // Probes are never the same twice, and a compiler cache would read their standard input twice.
    command.env("CCACHE_DISABLE", "1");
    command
}
