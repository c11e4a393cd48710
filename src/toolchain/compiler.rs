//! One compiler, set up for one target and language, and proved to build for that target.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::clang::Clang;
use super::driver::{Abilities, Driver};
use super::flags::{self, Sorted};
use super::gcc::Gcc;
use super::identity::{self, Identity, Question, System};
use super::locate;
use super::platforms::{PLATFORMS, Platform};
use super::recipe::Recipe;
use super::triples::{architecture, essentials};
use crate::config::command;
use crate::context::{Context, Output, Workspace, quote};
use crate::error::{Error, Result, did_you_mean};
use crate::model::{Compiler, Family, Language, Note, Target};

const HOST_HEADERS: [&str; 2] = ["/usr/include", "/usr/local/include"];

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
    /// Whether this machine has neither the target's C library nor its headers.
    pub(super) lacks_library: bool,
    recipe: Recipe,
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
        let triple = platform.map_or(&*target.triple, |platform| platform.triple);
        let recipe = Recipe::of(triple);
        let condition = match platform {
            Some(platform) => platform.condition.to_owned(),
            None if is_host => "1".to_owned(),
            None => {
                identity::clang_condition(&recipe.triple).ok_or_else(|| unknown_target(target))?
            }
        };
        let gcc_prefix = match platform.and_then(|platform| platform.gcc) {
            _ if is_host => String::new(),
            Some((prefix, _)) => prefix.to_owned(),
            None => recipe.gcc_prefix.map_or_else(|| format!("{triple}-"), str::to_owned),
        };
        let sysroot = target.sysroot.iter().map(|folder| format!("--sysroot={}", folder.display()));
        if let Some(folder) = target.sysroot.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(Error::Input(format!("the sysroot {} is not a folder", folder.display())));
        }
        let given_flags: Vec<String> = sysroot.chain(flags.iter().cloned()).collect();
        let mut refusal = None;
        for commands in locate::commands(target, &gcc_prefix, language, context)? {
            let (compile, own_flags) = command::split(&commands.compile);
            let sorted = Sorted::new(own_flags, &given_flags, language, &context.folder)?;
            let mut toolchain = Toolchain {
                label: String::new(),
                triple: triple.to_owned(),
                platform,
                is_host,
                language,
                identity: Identity::default(),
                condition: condition.clone(),
                lacks_library: false,
                recipe: recipe.clone(),
                command: compile.to_vec(),
                link_command: command::split(&commands.link).0.to_vec(),
                own_flags: own_flags.to_vec(),
                given_flags: given_flags.clone(),
                flags: sorted.source.clone(),
                sorted,
            };
            toolchain.aim(target, context)?;
            if let Some(outdated) = toolchain.outdated() {
                refusal.get_or_insert(outdated);
                continue;
            }
            toolchain.prove(target)?;
            toolchain.keep_signs_of_instrumentation(context)?;
            toolchain.label =
                Target { triple: toolchain.triple.clone(), ..target.clone() }.to_string();
            return Ok(toolchain);
        }
        Err(refusal.unwrap_or_else(|| {
            if platform.is_none() && !is_host && !near_names(target).is_empty() {
                return unknown_target(target);
            }
            let packages = locate::packages(platform, is_host);
            Error::Toolchain(format!("no compiler for {target} is installed: install {packages}"))
        }))
    }

    /// Identifies the compiler, and points it at the target.
    fn aim(&mut self, target: &Target, context: &Context) -> Result<()> {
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

    fn outdated(&self) -> Option<Error> {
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

    /// The source is compiled without instrumentation, but with all that tells it of any.
    fn keep_signs_of_instrumentation(&mut self, context: &Context) -> Result<()> {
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
            folder.iter().any(|part| essentials(&part.to_string_lossy()) == wanted)
        };
        !self.is_host
            && !self.flags.iter().any(is_given)
            && folders
                .iter()
                .any(|folder| HOST_HEADERS.iter().any(|host| folder == Path::new(host)))
            && !folders.iter().any(has_its_own)
    }

    fn prove(&mut self, target: &Target) -> Result<()> {
        let (found, built_for) = (self.identity.platform(), self.identity.triple());
        let found_triple = found.map_or(&*built_for, |platform| platform.triple).to_owned();
        let takes_any = target.triple.is_empty() || (self.is_host && self.platform.is_none());
        let is_musl_host = target.triple == "host"
            && found.zip(self.platform).is_some_and(|(a, b)| a.condition == b.condition);
        if takes_any || is_musl_host {
            self.is_host = found == self.platform || is_musl_host;
            (self.platform, self.triple) = (found, found_triple);
            self.condition = found.map_or("1", |platform| platform.condition).to_owned();
            return Ok(());
        }
        let is_named = |triple: &str| essentials(triple) == essentials(&built_for);
        let is_right = match (self.platform, self.family()) {
            (Some(platform), _) => self.identity.builds_for(platform),
            (None, Family::Clang) if self.identity.defines("LAYOUTPROBE_IS_WANTED") => {
                is_named(&self.triple)
                    || is_named(&self.recipe.triple)
                    || (self.system() != System::Linux
                        && architecture(&built_for) == architecture(&self.recipe.triple))
            }
            // clang repeats the words that it does not know.
            (None, Family::Clang) if !self.identity.is_zig() => {
                let is_repeated = |word| self.identity.machine.split('-').any(|part| part == word);
                if self.recipe.triple.split('-').skip(1).all(is_repeated) {
                    return Err(unknown_target(target));
                }
                false
            }
            (None, _) => {
                self.condition = "1".to_owned();
                is_named(&self.triple) || is_named(&self.recipe.triple)
            }
        };
        if is_right { Ok(()) } else { Err(self.wrong_target(target, &found_triple)) }
    }

    fn wrong_target(&self, target: &Target, found: &str) -> Error {
        let (wanted, picking) = (&self.triple, flags::for_abi(&self.given_flags));
        let words = [self.shown_command(), picking.clone()].concat().join(" ");
        if found == wanted {
            return Error::Toolchain(format!(
                "`{words}` lacks the macros that prove {wanted}: leave out any flag that undefines \
                 them"
            ));
        }
        let other = Target { name: None, triple: found.to_owned(), ..target.clone() };
        let mut advice = format!("pass --target {}", quote(other.to_string()));
        if self.is_host && target.compiler.is_empty() {
            advice += ", or --target @COMPILER for whatever a compiler builds for";
        } else if picking.is_empty() {
            let packages = locate::packages(self.platform, self.is_host);
            advice += &format!(", or use a compiler for {wanted}, from {packages}");
        }
        Error::Toolchain(format!("`{words}` builds for {found}, not for {wanted}: {advice}"))
    }

    /// What to know of every layout that it gives.
    pub fn notes(&self) -> Vec<Note> {
        let is_stand_in = !self.is_host && essentials(&self.identity.machine).len() == 1;
        let stand_in =
            self.recipe.foreign_system.filter(|_| is_stand_in).map(|system| {
                Note::StandInTriple(system.to_owned(), self.identity.machine.clone())
            });
        stand_in.into_iter().chain(self.driver().note(&self.identity)).collect()
    }

    fn family(&self) -> Family {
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
