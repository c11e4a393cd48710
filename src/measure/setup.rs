//! One job's compiler and source, set up for one language.

use std::path::PathBuf;
use std::process::Command;

use super::job::Job;
use super::supplement::Supplements;
use super::symlinks;
use super::unit::Placed;
use crate::context::{self as process, Output, Workspace};
use crate::error::Result;
use crate::files;
use crate::model::{Language, Target, TargetReport};
use crate::toolchain::{Execution, System, Toolchain};
use crate::{objc, probe};

pub(super) struct Setup<'a> {
    pub job: &'a Job<'a>,
    pub workspace: Workspace,
    pub toolchain: Toolchain,
    pub execution: Execution,
    /// The source as the compiler is given it.
    pub path: Option<PathBuf>,
    /// The lines that include it.
    pub preamble: Vec<String>,
    pub supplements: Supplements,
    /// Whether gcc is told to leave the paths of system headers as they are.
    pub skips_symlinks: bool,
}

impl<'a> Setup<'a> {
    pub fn new(job: &'a Job<'a>, language: Language) -> Result<Setup<'a>> {
        let workspace = Workspace::new(job.request)?;
        let built_with =
            job.unit.source.map(|source| &source.compiler).filter(|words| !words.is_empty());
        let target = match built_with {
            Some(compiler) if job.target.triple == "host" && job.target.compiler.is_empty() => {
                Target { triple: String::new(), compiler: compiler.clone(), ..job.target.clone() }
            }
            _ => job.target.clone(),
        };
        let mut toolchain = Toolchain::find(&target, language, &job.flags(), job.context)?;
        if target != *job.target {
            toolchain.label = job.target.name.clone().unwrap_or_else(|| toolchain.triple.clone());
        }
        let execution = Execution::choose(&toolchain, &target, job.request, job.context)?;
        let Placed { path, mut preamble, flags } = job.unit.place(&workspace)?;
        toolchain.add_flags(flags);
        let forced = toolchain.forced_includes().iter();
        preamble.splice(0..0, forced.map(|header| format!("#include \"{header}\"")));
        if language.is_objc() {
            preamble.splice(0..0, objc::prepare(&mut toolchain, &workspace, &job.unit.text)?);
        }
        Ok(Setup {
            job,
            workspace,
            toolchain,
            execution,
            path,
            preamble,
            supplements: Supplements::default(),
            skips_symlinks: false,
        })
    }

    /// The compiler with the user's flags.
    pub fn compiler(&self) -> Command {
        let mut command = self.toolchain.compiler(&self.workspace);
        command.args(self.skips_symlinks.then_some(symlinks::SKIPPING_FLAG));
        command
    }

    /// The name of the file that [`Setup::add_files`] writes.
    pub fn source_name(&self, name: &str) -> String {
        format!("{name}.{}", self.toolchain.language.extension())
    }

    /// Writes `source`, and has `command` compile it to `NAME.o`.
    pub fn add_files<'c>(
        &self,
        command: &'c mut Command,
        name: &str,
        source: &str,
    ) -> Result<&'c mut Command> {
        let source = self.workspace.write(&self.source_name(name), source)?;
        command.args(["-fno-lto", "-c", "-x", self.toolchain.language.name()]).arg(source);
        Ok(command.arg("-o").arg(self.workspace.path(&format!("{name}.o"))))
    }

    /// Checks the source with nothing of ours after it.
    pub fn compile_alone(&self) -> Result<Output> {
        let source = match &self.path {
            Some(path) if self.preamble.len() == 1 => path.clone(),
            _ => self.workspace.write(
                &self.source_name("alone"),
                probe::opening(&self.toolchain, &self.preamble),
            )?,
        };
        self.workspace.run(
            self.compiler()
                .args(["-fsyntax-only", "-x", self.toolchain.language.name()])
                .arg(source),
        )
    }

    pub fn compiles_alone(&self) -> bool {
        self.compile_alone().is_ok_and(|output| output.succeeded())
    }

    /// A report with its provenance and no types. `files` are those that the source includes.
    pub fn empty_report(&self, files: &[PathBuf]) -> TargetReport {
        let toolchain = &self.toolchain;
        let is_borrowed = !self.supplements.borrowed.is_empty();
        let notes = [
            match &self.execution {
                Execution::Read(reason) => Some(format!("read from the object file: {reason}")),
                Execution::Run(_) => None,
            },
            (toolchain.system() == System::Msvc).then(|| {
                "these layouts are clang's implementation of the MSVC ABI, not \
                    cl.exe's"
                    .to_owned()
            }),
            is_borrowed.then(|| {
                "MinGW's headers stand in for Microsoft's; types that hold one of theirs are \
                 skipped"
                    .to_owned()
            }),
        ];
        let library = |file: &PathBuf| -> Option<String> {
            let version = file.to_str()?.split_once("/c++/")?.1.split('/').next()?;
            let is_version = version.starts_with(|c: char| c.is_ascii_digit());
            Some(match version {
                _ if is_borrowed => "libstdc++, as a stand-in".to_owned(),
                "v1" => "libc++".to_owned(),
                _ if is_version => format!("libstdc++ {version}"),
                _ => "libstdc++".to_owned(),
            })
        };
        let of_system =
            files.iter().filter(|file| is_borrowed || file.iter().any(|part| part == "include"));
        let source = self.job.unit.source.filter(|source| source.contents.is_none());
        TargetReport {
            target: toolchain.label.clone(),
            triple: toolchain.triple.clone(),
            abi: toolchain.identity.abi(),
            sources: source.map(|_| self.job.unit.name.clone()).into_iter().collect(),
            includes: self.job.request.includes.clone(),
            compiler: crate::model::Compiler {
                cxx_library: of_system.filter_map(library).next(),
                ..toolchain.describe()
            },
            runner: self.execution.runner(),
            notes: notes.into_iter().flatten().map(Into::into).collect(),
            ..TargetReport::default()
        }
    }

    /// Copies the scratch folder to the folder that `--keep` names, with the commands that ran in
    /// it.
    pub fn keep(&self) -> Result<()> {
        let Some(folder) = self.job.keep_folder() else { return Ok(()) };
        let folder =
            std::path::absolute(&folder).map_err(crate::Error::io("find", folder.display()))?;
        super::keep::copy(self.workspace.folder(), &folder)?;
        let (scratch, here) =
            (self.workspace.folder(), std::env::current_dir().unwrap_or_default());
        let commands = self
            .workspace
            .commands()
            .join("\n")
            .replace(&scratch.display().to_string(), "\"$KEPT\"");
        let script = format!(
            "#!/bin/sh\n# The commands that built and ran this probe.\n\
             # Each NAME-sealed.o is NAME.o with its start-up code disabled and the source's \
             global symbols renamed.\n\
             KEPT={}\ncd {}\n{commands}\n",
            process::quote(&folder),
            process::quote(here)
        );
        files::write(&folder.join("commands.sh"), script.as_bytes())
    }
}
