//! One compiler, set up for one target and language, and proved to build for that target.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::clang::Clang;
use super::driver::{Abilities, Driver};
use super::flags::{self, Sorted};
use super::gcc::Gcc;
use super::identity::{self, Identity, Question, System};
use super::locate;
use super::platforms::{PLATFORMS, Platform, normalise};
use crate::config::command;
use crate::context::{Context, Output, Workspace};
use crate::error::{Error, Result, did_you_mean};
use crate::model::{Compiler, Family, Language, Target};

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
    /// The words that start the compiler, and those that start one for our own C.
    command: Vec<String>,
    link_command: Vec<String>,
    /// The flags inside the compiler command, and those after it, as the user gave them.
    own_flags: Vec<String>,
    given_flags: Vec<String>,
    pub(super) sorted: Sorted,
    /// The flags that bear on layout, and those that the target and the source need.
    flags: Vec<String>,
}

impl Toolchain {
    /// Finds the compiler for `target` and checks that, under `flags`, it builds for that target.
    pub fn find(
        target: &Target,
        language: Language,
        flags: &[String],
        context: &Context,
    ) -> Result<Toolchain> {
        let key = format!("{:?}", (target, language, flags));
        Ok(Toolchain::clone(
            &*context.once(key, || Toolchain::set_up(target, language, flags, context))?,
        ))
    }

    fn set_up(
        target: &Target,
        language: Language,
        flags: &[String],
        context: &Context,
    ) -> Result<Toolchain> {
        let names_triple = !["host", "native", ""].contains(&target.triple.as_str());
        let platform =
            if names_triple { Platform::named(&target.triple) } else { Platform::host() };
        let is_host = !names_triple || (platform.is_some() && platform == Platform::host());
        let condition = match platform {
            Some(platform) => platform.condition.to_owned(),
            None if is_host => "1".to_owned(),
            None => {
                identity::clang_condition(&target.triple).ok_or_else(|| unknown_target(target))?
            }
        };
        let locate::Commands { compile, link } =
            locate::commands(target, platform, is_host, language, context).map_err(|error| {
                let is_misspelt = platform.is_none()
                    && target.compiler.is_empty()
                    && !near_names(target).is_empty();
                if is_misspelt && !is_host { unknown_target(target) } else { error }
            })?;
        let sysroot = target.sysroot.iter().map(|folder| format!("--sysroot={}", folder.display()));
        if let Some(folder) = target.sysroot.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(Error::Input(format!("the sysroot {} is not a folder", folder.display())));
        }
        let given_flags: Vec<String> = sysroot.chain(flags.iter().cloned()).collect();
        let (compile, own_flags) = command::split(&compile);
        let sorted = Sorted::new(own_flags, &given_flags, language, &context.folder)?;
        let mut toolchain = Toolchain {
            label: String::new(),
            triple: platform.map_or(&*target.triple, |platform| platform.triple).to_owned(),
            platform,
            is_host,
            language,
            identity: Identity::default(),
            condition,
            command: compile.to_vec(),
            link_command: command::split(&link).0.to_vec(),
            own_flags: own_flags.to_vec(),
            flags: sorted.source.clone(),
            sorted,
            given_flags,
        };
        toolchain.aim(target, context)?;
        toolchain.prove(target)?;
        let named = Target { triple: toolchain.triple.clone(), ..target.clone() };
        toolchain.label = named.to_string();
        Ok(toolchain)
    }

    /// Identifies the compiler and, if it is a clang, points it at the target.
    fn aim(&mut self, target: &Target, context: &Context) -> Result<()> {
        let picks_target = |word: &String| word.starts_with("--target") || word == "-target";
        let mut may_aim = !self.is_host && !self.own_flags.iter().any(picks_target);
        let mut is_clang = self.command.iter().any(|word| word.contains("clang"));
        let output = loop {
            if is_clang && std::mem::take(&mut may_aim) {
                let flag = format!("--target={}", self.triple);
                self.command.push(flag.clone());
                self.link_command.push(flag);
            }
            let output = self.identify(context, None)?;
            is_clang = output.stderr.contains("clang version");
            if is_clang && may_aim {
                continue;
            }
            if !(is_clang && !target.triple.is_empty() && self.borrows_host_headers()) {
                // Headers for another machine, as under -m32 without multilib, must not hide which
                // target this is.
                let has_broken_libc = !output.succeeded() && output.stderr.contains("features");
                break if has_broken_libc {
                    self.identify(context, Some("-DLAYOUTPROBE_BROKEN_LIBC"))?
                } else {
                    output
                };
            }
            self.flags.push("-nostdlibinc".to_owned());
        };
        if output.succeeded()
            && (self.identity.defines("__GNUC__") || self.identity.defines("__clang__"))
        {
            return Ok(());
        }
        let command = self.shown_command().join(" ");
        let is_complaint = |line: &&str| line.contains("error:") || line.contains("not found");
        let complaint =
            output.stderr.lines().filter(is_complaint).take(5).collect::<Vec<&str>>().join("\n");
        Err(
            if complaint.contains("unknown target triple") || complaint.contains("in target triple")
            {
                unknown_target(target)
            } else if complaint.contains("cc1") {
                let package = match self.language {
                    Language::ObjC => "gobjc or clang".to_owned(),
                    Language::ObjCxx => "gobjc++ or clang".to_owned(),
                    _ => locate::packages(self.platform, self.is_host),
                };
                Error::Toolchain(format!(
                    "`{command}` cannot compile {}: install {package}",
                    self.language.name()
                ))
            } else if complaint.is_empty() {
                Error::Toolchain(format!(
                    "`{command}` does not answer like gcc or clang: {}",
                    output.failure()
                ))
            } else {
                Error::Toolchain(format!("`{command}` refuses to start:\n{complaint}"))
            },
        )
    }

    fn identify(&mut self, context: &Context, flag: Option<&str>) -> Result<Output> {
        let (workspace, question) =
            (&context.workspace, Question::new(&self.condition).to_string());
        let name = format!("identity-{:.8}.c", blake3::hash(question.as_bytes()).to_hex());
        let source = context.once(name.clone(), || workspace.write(&name, question))?;
        // The file of `-imacros` may lie in a folder that is added later.
        let flags = crate::config::flags::parse(&self.flags);
        let flags = crate::config::flags::words(&flags, |flag| !flag.name.contains("-imacros"));
        let mut command = base_command(&self.command, &flags, workspace);
        command.args(flag).args(["-w", "-E", "-dM", "-v", "-x", self.language.name()]);
        let output = workspace.run(command.arg(&*source))?;
        self.identity = Identity::read(&output, workspace.folder());
        Ok(output)
    }

    /// With no headers for a target, clang falls back on this machine's, whose types are another
    /// target's.
    fn borrows_host_headers(&self) -> bool {
        let folders = &self.identity.include_path;
        let is_given = |flag: &String| flag == "-nostdlibinc" || flag.ends_with("/usr/include");
        let has_its_own = |folder: &PathBuf| folder.to_string_lossy().contains(&self.triple);
        !self.is_host
            && !self.flags.iter().any(is_given)
            && folders.iter().any(|folder| folder == Path::new("/usr/include"))
            && !folders.iter().any(has_its_own)
    }

    fn prove(&mut self, target: &Target) -> Result<()> {
        let found = self.identity.platform();
        let found_triple =
            found.map_or(&*self.identity.machine, |platform| platform.triple).to_owned();
        let takes_any = target.triple.is_empty() || (self.is_host && self.platform.is_none());
        let is_musl_host = target.triple == "host"
            && found.zip(self.platform).is_some_and(|(a, b)| a.condition == b.condition);
        if takes_any || is_musl_host {
            self.is_host = found == self.platform || is_musl_host;
            (self.platform, self.triple) = (found, found_triple);
            self.condition = found.map_or("1", |platform| platform.condition).to_owned();
            return Ok(());
        }
        let architecture = |triple: &str| normalise(triple).split('-').next().map(str::to_owned);
        let is_right = match (self.platform, self.family()) {
            (Some(platform), _) => self.identity.builds_for(platform),
            (None, Family::Clang) if !self.identity.defines("LAYOUTPROBE_IS_WANTED") => {
                return Err(unknown_target(target));
            }
            (None, Family::Clang) => {
                architecture(&self.identity.machine) == architecture(&self.triple)
            }
            (None, Family::Gcc) => {
                // A gcc has one target, but for flags that pick a sibling such as -m32.
                self.condition = "1".to_owned();
                normalise(&self.identity.machine) == normalise(&self.triple)
            }
        };
        if is_right {
            return Ok(());
        }
        let words = [self.shown_command(), flags::for_abi(&self.given_flags)].concat().join(" ");
        let advice = if target.triple == "host" {
            format!(
                "pass --target {found_triple}, or --target @COMPILER for whatever a compiler \
                 builds for"
            )
        } else {
            format!("use a compiler for it, from {}", locate::packages(self.platform, self.is_host))
        };
        Err(Error::Toolchain(format!(
            "`{words}` builds for {found_triple}, not for {}: {advice}",
            self.triple
        )))
    }

    fn family(&self) -> Family {
        self.identity.family()
    }

    pub fn driver(&self) -> &'static dyn Driver {
        match self.family() {
            Family::Gcc => &Gcc,
            Family::Clang => &Clang,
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
        command.args(&self.sorted.support).arg("-w");
        command
    }

    /// The words that start the compiler, and its flags.
    pub fn words(&self) -> (&[String], &[String]) {
        (&self.command, &self.flags)
    }

    /// The headers that flags include before the source, in order. No compile is given those flags.
    pub fn forced_includes(&self) -> &[String] {
        &self.sorted.includes
    }

    /// The user's `-L` and `-l` flags, objects and libraries, one word each.
    #[allow(dead_code)]
    pub fn link_flags(&self) -> &[String] {
        &self.sorted.libraries
    }

    fn shown_command(&self) -> Vec<String> {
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

fn base_command(words: &[String], flags: &[String], workspace: &Workspace) -> Command {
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

fn near_names(target: &Target) -> String {
    did_you_mean(&target.triple, PLATFORMS.iter().map(|platform| platform.triple).chain(["host"]))
}

fn unknown_target(target: &Target) -> Error {
    let (triple, near) = (&target.triple, near_names(target));
    Error::Input(format!(
        "unknown target `{triple}`{near}: `layoutprobe targets` lists the built-in ones"
    ))
}
