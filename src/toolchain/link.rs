//! Compiles our own C, and links programs.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::compiler::Toolchain;
use super::identity::System;
use super::locate;
use crate::context::{Output, Running, Workspace};
use crate::error::{Error, Result};

/// What a program on the MSVC ABI takes from the system. With this list it needs no SDK.
const UCRT_EXPORTS: &str = "LIBRARY ucrtbase.dll\nEXPORTS\n_write\n_exit\nmalloc\nfree\n_msize\n\
    _aligned_malloc\n_aligned_free\n_aligned_msize\nmemset\nmemcpy\nmemmove\n";

/// How to link one program.
#[derive(Debug, Clone, Default)]
pub(crate) struct Linking {
    /// Link the C library in, so that the program runs with no loader for its target.
    pub is_static: bool,
    /// Further flags, such as `-lstdc++`.
    pub libraries: Vec<String>,
}

impl Toolchain {
    /// Starts compiling one of our own C sources to `NAME.o`.
    pub fn start_support(
        &self,
        workspace: &Workspace,
        name: &str,
        source: &str,
        flags: &[&str],
    ) -> Result<Running> {
        let source = workspace.write(&format!("{name}.c"), source)?;
        let mut command = self.support_compiler(workspace);
        command.args(["-std=gnu11", "-fno-builtin", "-fno-stack-protector", "-pipe"]).args(flags);
        command
            .args(["-c", "-x", "c"])
            .arg(source)
            .arg("-o")
            .arg(workspace.path(&format!("{name}.o")));
        workspace.start(&mut command, Stdio::null())
    }

    /// Builds one of our own C programs.
    pub fn build_program(
        &self,
        workspace: &Workspace,
        name: &str,
        source: &str,
        flags: &[&str],
        linking: &Linking,
    ) -> Result<PathBuf> {
        let program = self.program_path(workspace, name);
        let mut output = self.start_support(workspace, name, source, flags)?.finish()?;
        if output.succeeded() {
            output =
                self.link(workspace, &[workspace.path(&format!("{name}.o"))], &program, linking)?;
        }
        if output.succeeded() {
            return Ok(program);
        }
        Err(Error::Toolchain(format!(
            "cannot build a program for {}: {}",
            self.triple,
            output.failure()
        )))
    }

    /// Whether it can link the target's C library into a program.
    pub fn links_statically(&self) -> bool {
        self.driver().links_statically(&self.identity)
    }

    pub fn program_path(&self, workspace: &Workspace, name: &str) -> PathBuf {
        let suffix =
            if matches!(self.system(), System::MinGw | System::Msvc) { ".exe" } else { "" };
        workspace.path(&format!("{name}{suffix}"))
    }

    /// Links `objects`, leaving out whatever `main` does not reach.
    pub fn link(
        &self,
        workspace: &Workspace,
        objects: &[PathBuf],
        program: &Path,
        linking: &Linking,
    ) -> Result<Output> {
        if self.system() == System::Msvc {
            return link_without_sdk(workspace, objects, program);
        }
        let mut command = self.support_compiler(workspace);
        command.args(objects).arg("-o").arg(program).args(&linking.libraries);
        match self.system() {
            System::Apple => command.arg("-Wl,-dead_strip"),
            System::MinGw => command.args(["-static", "-s"]),
            // The user's flags may have made code that is not position-independent.
            System::Linux if !linking.is_static => {
                command.args(["-no-pie", "-ldl", "-Wl,--gc-sections"])
            }
            _ => command.args(["-static", "-s", "-Wl,--gc-sections"]),
        };
        if self.system() == System::Apple {
            return workspace.run(&mut command);
        }
        // The symbols that it lacks must have the names that the object file gives them.
        if self.driver().passes_linker_options(&self.identity) {
            return workspace.run(command.arg("-Wl,--no-demangle"));
        }
        let mut output = workspace.run(command.arg("-v"))?;
        let line = output.stderr.lines().rfind(|line| line.starts_with("ld.lld -"));
        if let Some((line, driver)) = line.zip(self.identity.front_end.first())
            && !output.succeeded()
        {
            output =
                workspace.run(Command::new(driver).args(line.split(' ')).arg("--no-demangle"))?;
        }
        Ok(output)
    }
}

pub(super) fn msvc_linker() -> Option<String> {
    locate::with_any_version("lld-link")
}

fn link_without_sdk(workspace: &Workspace, objects: &[PathBuf], program: &Path) -> Result<Output> {
    let linker = msvc_linker()
        .ok_or_else(|| Error::Toolchain("lld-link is missing: install lld".to_owned()))?;
    let option = |name: &str, path: &Path| format!("-{name}:{}", path.display());
    let imports = workspace.path("ucrtbase.lib");
    if !imports.exists() {
        let exports = workspace.write("ucrtbase.def", UCRT_EXPORTS)?;
        let mut command = Command::new(&linker);
        let output = workspace.run(command.args([
            "-machine:x64",
            &option("def", &exports),
            &option("out", &imports),
        ]))?;
        if !output.succeeded() {
            return Ok(output);
        }
    }
    let mut command = Command::new(&linker);
    command.args([
        "-nodefaultlib",
        "-entry:main",
        "-subsystem:console",
        "-demangle:no",
        "-errorlimit:0",
        "-opt:noicf",
    ]);
    workspace.run(command.arg(option("out", program)).args(objects).arg(imports))
}
