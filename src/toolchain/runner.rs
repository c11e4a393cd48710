//! Decides what runs a target's programs, and runs them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::compiler::Toolchain;
use super::identity::System;
use super::link::{self, Linking};
use super::locate;
use super::platforms::Platform;
use crate::config::Request;
use crate::context::{Context, Output, Running, WINE_PREFIX, Workspace, quote};
use crate::error::{Error, Result};
use crate::model::{NotRun, Runner, Target};
use crate::{files, limits, os};

/// Copies a program from standard input, runs it and removes it, whatever the remote login shell
/// is.
const REMOTE_SCRIPT: &str = concat!(
    r#"sh -c 'd=$(mktemp -d) || exit; trap "rm -rf \"$d\"" EXIT; "#,
    r#"trap "exit 1" HUP INT TERM PIPE; "#,
    r#"cat > "$d/probe" && chmod +x "$d/probe" && "$d/probe"'"#
);

/// What runs a target's programs.
#[derive(Debug, Clone)]
pub(crate) struct Machine {
    pub runner: Runner,
    /// The qemu or wine program.
    emulator: Option<String>,
    cache_folder: Option<PathBuf>,
}

/// Whether probes run.
#[derive(Debug, Clone)]
pub(crate) enum Execution {
    Run(Machine),
    /// They are read from the object file.
    Read(NotRun),
}

impl Execution {
    pub fn choose(
        toolchain: &Toolchain,
        target: &Target,
        request: &Request,
        context: &Context,
    ) -> Result<Execution> {
        let chosen =
            match target.runner.as_ref().or(request.runner.as_ref()).map(|text| text.trim()) {
                _ if request.no_run => Err(NotRun::Asked),
                // clang would link this machine's glibc, whose heap would pass for musl's.
                _ if toolchain.lacks_library && toolchain.is_musl() => Err(no_library(toolchain)),
                None => on_this_machine(toolchain),
                Some("") => {
                    let advice = "the runner is empty: write it as 'COMMAND {}' or ssh://HOST";
                    return Err(Error::Input(advice.to_owned()));
                }
                Some(address) if address.starts_with("ssh://") => {
                    Ok((Runner::Ssh(address.into()), None))
                }
                Some(command) => Ok((Runner::Command(command.into()), None)),
            };
        let cache_folder = context.cache.as_ref().map(|cache| cache.folder.clone());
        Ok(match chosen {
            Ok((runner, emulator)) => Execution::Run(Machine { runner, emulator, cache_folder }),
            Err(reason) => Execution::Read(reason),
        })
    }

    pub fn machine(&self) -> Option<&Machine> {
        match self {
            Execution::Run(machine) => Some(machine),
            Execution::Read(_) => None,
        }
    }

    pub fn why_not_run(&self) -> Option<&NotRun> {
        if let Execution::Read(reason) = self { Some(reason) } else { None }
    }

    pub fn runner(&self) -> Runner {
        self.machine().map_or(Runner::None, |machine| machine.runner.clone())
    }
}

fn no_library(toolchain: &Toolchain) -> NotRun {
    match toolchain.platform.and_then(|platform| platform.gcc) {
        Some((_, package)) => {
            NotRun::Missing { program: "its C library".to_owned(), package: package.to_owned() }
        }
        None => NotRun::NoLinker(toolchain.triple.clone()),
    }
}

/// The loader that Debian's cross compilers bring.
fn cross_loader(toolchain: &Toolchain) -> Option<PathBuf> {
    let folders = ["lib", "lib64"].map(|name| Path::new("/usr").join(&toolchain.triple).join(name));
    let files = folders.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
    let is_loader = |name: &str| name.starts_with("ld") && name.contains(".so.");
    files
        .map(|file| file.path())
        .find(|path| path.file_name().and_then(OsStr::to_str).is_some_and(is_loader))
}

/// The runner, and its emulator.
fn on_this_machine(toolchain: &Toolchain) -> Result<(Runner, Option<String>), NotRun> {
    let missing = |program: &str, package: &str| NotRun::Missing {
        program: program.to_owned(),
        package: package.to_owned(),
    };
    let is_x86 = |platform: &Platform| {
        platform.qemu.is_some_and(|qemu| ["qemu-x86_64", "qemu-i386"].contains(&qemu))
    };
    let host_runs_x86 = cfg!(all(target_os = "linux", target_arch = "x86_64"));
    let is_windows_x64 = matches!(toolchain.system(), System::MinGw | System::Msvc)
        && toolchain.identity.defines("__x86_64__");
    if toolchain.system() == System::Msvc && is_windows_x64 && link::msvc_linker().is_none() {
        return Err(missing("lld-link", "lld"));
    }
    let lacks_loader = !toolchain.links_statically() && cross_loader(toolchain).is_none();
    let is_emulated = toolchain.platform.is_some_and(|platform| platform.qemu.is_some());
    if is_emulated && !toolchain.is_host && (toolchain.lacks_library || lacks_loader) {
        return Err(no_library(toolchain));
    }
    if toolchain.is_host || (host_runs_x86 && toolchain.platform.is_some_and(is_x86)) {
        return Ok((Runner::Native, None));
    }
    let installed = |names: [&str; 2]| {
        names.into_iter().find(|name| locate::is_installed(name)).map(str::to_owned)
    };
    match toolchain.platform.and_then(|platform| platform.qemu) {
        Some(qemu) => installed([qemu, &format!("{qemu}-static")])
            .map(|qemu| (Runner::Qemu(qemu.clone()), Some(qemu)))
            .ok_or_else(|| missing(qemu, "qemu-user")),
        None if is_windows_x64 => installed(["wine64", "wine"])
            .map(|wine| (Runner::Wine, Some(wine)))
            .ok_or_else(|| missing("wine", "wine and wine64")),
        None => Err(NotRun::NoRunner),
    }
}

impl Machine {
    /// Where the emulator's program lies.
    pub fn emulator(&self) -> Option<PathBuf> {
        locate::real_path(self.emulator.as_ref()?)
    }

    /// How programs for this machine are linked: only the host is sure to have its target's loader.
    pub fn linking(&self, toolchain: &Toolchain) -> Linking {
        let is_at_home = toolchain.is_host && matches!(self.runner, Runner::Native);
        if is_at_home || toolchain.links_statically() {
            return Linking { is_static: !is_at_home, ..Linking::default() };
        }
        let loader = cross_loader(toolchain).filter(|_| !self.runner.is_custom());
        let libraries = loader.iter().flat_map(|loader| {
            let folder = loader.parent().unwrap_or(loader).display();
            [format!("-Wl,--dynamic-linker,{}", loader.display()), format!("-Wl,-rpath,{folder}")]
        });
        Linking { is_static: false, libraries: libraries.collect() }
    }

    /// Runs `program` to its end.
    pub fn run(
        &self,
        workspace: &Workspace,
        program: &Path,
        preload: Option<&Path>,
    ) -> Result<Output> {
        self.start(workspace, program, preload)?.finish_by(limits::RUN_DEADLINE)
    }

    /// Starts `program`, with the library `preload` loaded first.
    pub fn start(
        &self,
        workspace: &Workspace,
        program: &Path,
        preload: Option<&Path>,
    ) -> Result<Running> {
        let mut input = Stdio::null();
        let mut command = match (&self.runner, &self.emulator) {
            (Runner::Wine, Some(wine)) => wine_command(wine, &self.wine_prefix(wine, workspace)?),
            (_, Some(qemu)) => Command::new(qemu),
            (Runner::Command(line), _) => {
                let line = if line.contains("{}") { line.clone() } else { format!("{line} {{}}") };
                command("sh", &["-c", &line.replace("{}", &quote(program))])
            }
            (Runner::Ssh(address), _) => {
                input = std::fs::File::open(program)
                    .map_err(Error::io("read", program.display()))?
                    .into();
                // A child in a process group of its own cannot ask for a password.
                command("ssh", &["-T", "-o", "BatchMode=yes", "--", address, REMOTE_SCRIPT])
            }
            _ => Command::new(program),
        };
        command.args(self.emulator.as_ref().map(|_| program));
        if !self.runner.is_custom() {
            // A crash leaves its core file in the scratch folder, and the user's own preload stays
            // out of the heap.
            command.current_dir(workspace.folder()).env_remove(os::PRELOAD_VARIABLE);
        }
        command.envs(preload.map(|library| (os::PRELOAD_VARIABLE, library)));
        workspace.start(&mut command, input)
    }

    /// A prefix of our own. It takes seconds to make, so it is kept in the cache folder where that
    /// can be written.
    fn wine_prefix(&self, wine: &str, workspace: &Workspace) -> Result<PathBuf> {
        let lock_in = |folder: &Path| -> std::io::Result<(PathBuf, std::fs::File)> {
            os::create_private_folder(folder)?;
            let lock = std::fs::File::create(folder.join(format!("{WINE_PREFIX}.lock")))?;
            lock.lock().map(|()| (folder.join(WINE_PREFIX), lock))
        };
        let (prefix, _lock) = match self.cache_folder.as_deref().map(lock_in) {
            Some(Ok(locked)) => locked,
            _ => lock_in(workspace.folder()).map_err(Error::io("make", "a wine prefix"))?,
        };
        let ready = prefix.join("layoutprobe-ready");
        if !ready.exists() {
            let output = workspace.run(wine_command(wine, &prefix).args(["wineboot", "--init"]))?;
            if !output.succeeded() {
                let (prefix, failure) = (prefix.display(), output.failure());
                return Err(Error::Toolchain(format!("wine cannot set up {prefix}: {failure}")));
            }
            files::write(&ready, b"")?;
        }
        Ok(prefix)
    }
}

fn command(program: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(arguments);
    command
}

fn wine_command(wine: &str, prefix: &Path) -> Command {
    let mut command = Command::new(wine);
    command.env("WINEPREFIX", prefix).env("WINEDEBUG", "-all").env_remove("WINEARCH");
    // No windows, no downloads, no debugger after a crash, and no entries in the user's menus.
    command.env("WINEDLLOVERRIDES", "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=d");
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
    command
}
