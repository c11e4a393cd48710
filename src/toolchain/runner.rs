//! Decides what runs a target's programs, and runs them.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::platforms::Platform;
use super::{Linking, System, Toolchain, link, locate};
use crate::config::Request;
use crate::error::{Error, Result};
use crate::model::Target;
use crate::process::{self, Output, Running, Workspace};
use crate::{limits, os};

/// Copies a program from standard input, runs it and removes it, whatever the remote login shell
/// is.
const REMOTE_SCRIPT: &str = r#"sh -c 'd=$(mktemp -d) || exit; trap "rm -rf \"$d\"" EXIT; trap "exit 1" HUP INT TERM PIPE; cat > "$d/probe" && chmod +x "$d/probe" && "$d/probe"'"#;

/// The name of our wine prefix in the cache folder.
pub(crate) const WINE_PREFIX: &str = "layoutprobe-wine";

/// What runs a program.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Runner {
    Native,
    /// A qemu-user program.
    Qemu(String),
    Wine(String),
    /// A shell command with `{}` for the program.
    Command(String),
    /// An `ssh://` address.
    Ssh(String),
}

/// Whether probes run.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Execution {
    Run(Runner),
    /// They are read from the object file, for this reason.
    Read(String),
}

impl Execution {
    pub fn choose(toolchain: &Toolchain, target: &Target, request: &Request) -> Result<Execution> {
        if request.no_run {
            return Ok(Execution::Read("--no-run was given".to_owned()));
        }
        match target.runner.as_ref().or(request.runner.as_ref()).map(|runner| runner.trim()) {
            None => Ok(Execution::on_this_machine(toolchain)),
            Some("") => Err(Error::Input(
                "the runner is empty: write it as 'COMMAND {}' or ssh://HOST".to_owned(),
            )),
            Some(address) if address.starts_with("ssh://") => {
                Ok(Execution::Run(Runner::Ssh(address.to_owned())))
            }
            Some(command) => Ok(Execution::Run(Runner::Command(command.to_owned()))),
        }
    }

    fn on_this_machine(toolchain: &Toolchain) -> Execution {
        let missing = |program: &str, package: &str| {
            Execution::Read(format!("{program} is missing (install {package})"))
        };
        let is_x86 = |platform: &Platform| {
            platform.qemu.is_some_and(|qemu| ["qemu-x86_64", "qemu-i386"].contains(&qemu))
        };
        let host_runs_x86 = cfg!(all(target_os = "linux", target_arch = "x86_64"));
        let is_windows_x64 = matches!(toolchain.system(), System::MinGw | System::Msvc)
            && toolchain.identity.defines("__x86_64__");
        if toolchain.system() == System::Msvc && is_windows_x64 && link::msvc_linker().is_none() {
            return missing("lld-link", "lld");
        }
        if toolchain.is_host || (host_runs_x86 && toolchain.platform.is_some_and(is_x86)) {
            return Execution::Run(Runner::Native);
        }
        let installed = |names: &[&str]| {
            names.iter().find(|name| locate::is_installed(name)).map(|name| name.to_string())
        };
        match toolchain.platform.and_then(|platform| platform.qemu) {
            Some(qemu) => installed(&[qemu, &format!("{qemu}-static")]).map_or_else(
                || missing(qemu, "qemu-user"),
                |qemu| Execution::Run(Runner::Qemu(qemu)),
            ),
            None if is_windows_x64 => installed(&["wine64", "wine"]).map_or_else(
                || missing("wine", "wine and wine64"),
                |wine| Execution::Run(Runner::Wine(wine)),
            ),
            None => Execution::Read("nothing on this machine runs this target".to_owned()),
        }
    }

    pub fn runner(&self) -> Option<&Runner> {
        match self {
            Execution::Run(runner) => Some(runner),
            Execution::Read(_) => None,
        }
    }

    /// How reports name it.
    pub fn name(&self) -> &str {
        self.runner().map_or("none", Runner::name)
    }
}

impl Runner {
    /// How reports name it.
    pub fn name(&self) -> &str {
        match self {
            Runner::Native => "native",
            Runner::Wine(_) => "wine",
            Runner::Qemu(name) | Runner::Command(name) | Runner::Ssh(name) => name,
        }
    }

    /// Whether the user chose it, so that we cannot tell what machine it is.
    pub fn is_custom(&self) -> bool {
        matches!(self, Runner::Command(_) | Runner::Ssh(_))
    }

    /// The emulator's program.
    pub fn emulator(&self) -> Option<PathBuf> {
        match self {
            Runner::Qemu(program) | Runner::Wine(program) => locate::real_path(program),
            _ => None,
        }
    }

    /// How programs for this runner are linked: only the host is sure to have its target's loader.
    pub fn linking(&self, toolchain: &Toolchain) -> Linking {
        Linking { is_static: !(toolchain.is_host && *self == Runner::Native), ..Linking::default() }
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
        let mut command = match self {
            Runner::Native => Command::new(program),
            Runner::Qemu(qemu) => command(qemu, [program]),
            Runner::Wine(wine) => {
                let mut command = wine_command(wine, &wine_prefix(wine, workspace)?);
                command.arg(program);
                command
            }
            Runner::Command(line) => {
                let line = if line.contains("{}") { line.clone() } else { format!("{line} {{}}") };
                command("sh", ["-c", &line.replace("{}", &process::quote(program))])
            }
            Runner::Ssh(address) => {
                input = std::fs::File::open(program)
                    .map_err(Error::io("read", program.display()))?
                    .into();
                // A child in a process group of its own cannot ask for a password.
                command("ssh", ["-T", "-o", "BatchMode=yes", "--", address, REMOTE_SCRIPT])
            }
        };
        if !self.is_custom() {
            // A crash leaves its core file in the scratch folder, and the user's own preload stays
            // out of the heap.
            command.current_dir(workspace.folder()).env_remove(os::PRELOAD_VARIABLE);
        }
        if let Some(library) = preload {
            command.env(os::PRELOAD_VARIABLE, library);
        }
        workspace.start(&mut command, input)
    }
}

fn command(
    program: &str,
    arguments: impl IntoIterator<Item = impl AsRef<std::ffi::OsStr>>,
) -> Command {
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

/// A prefix of our own. It takes seconds to make, so it is kept in the cache folder where that can
/// be written.
fn wine_prefix(wine: &str, workspace: &Workspace) -> Result<PathBuf> {
    let lock_in = |folder: PathBuf| -> std::io::Result<(PathBuf, std::fs::File)> {
        os::create_private_folder(&folder)?;
        let lock = std::fs::File::create(folder.join(format!("{WINE_PREFIX}.lock")))?;
        lock.lock().map(|()| (folder.join(WINE_PREFIX), lock))
    };
    let (prefix, _lock) = match os::cache_folder().map(lock_in) {
        Some(Ok(locked)) => locked,
        _ => lock_in(workspace.folder().to_owned()).map_err(Error::io("make", "a wine prefix"))?,
    };
    let ready = prefix.join("layoutprobe-ready");
    if !ready.exists() {
        let output = workspace.run(wine_command(wine, &prefix).args(["wineboot", "--init"]))?;
        if !output.succeeded() {
            return Err(Error::Toolchain(format!(
                "wine cannot set up {}: {}",
                prefix.display(),
                output.failure()
            )));
        }
        process::write_file(&ready, b"")?;
    }
    Ok(prefix)
}
