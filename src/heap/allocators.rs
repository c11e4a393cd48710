//! The allocators that a probe is asked to use.

use std::path::{Path, PathBuf};

use crate::context::Workspace;
use crate::error::{Error, Result, did_you_mean};
use crate::model::Runner;
use crate::toolchain::{Execution, System, Toolchain};

/// Name, library and Debian package. The loader finds the library by that name.
const KNOWN: [(&str, &str, &str); 3] = [
    ("jemalloc", "libjemalloc.so.2", "libjemalloc2"),
    ("mimalloc", "libmimalloc.so.2", "libmimalloc2.0"),
    ("tcmalloc", "libtcmalloc_minimal.so.4", "libtcmalloc-minimal4"),
];

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Allocator {
    pub name: String,
    /// The library to load before all others. The system's allocator has none.
    pub preload: Option<PathBuf>,
    pub package: Option<&'static str>,
    pub note: Option<String>,
}

impl Allocator {
    /// The system's allocator, on a machine where it has this name.
    pub fn of_name(name: String) -> Allocator {
        Allocator { name, preload: None, package: None, note: None }
    }

    /// The system's allocator, then those of `names`.
    pub fn list(
        names: &[String],
        toolchain: &Toolchain,
        execution: &Execution,
        workspace: &Workspace,
    ) -> Result<Vec<Allocator>> {
        let mut list = vec![Allocator::of_system(toolchain, &execution.runner())];
        let can_preload = toolchain.is_host && execution.runner() == Runner::Native;
        for name in names {
            if name == "system" || list.iter().any(|known| known.name == *name) {
                continue;
            }
            let (triple, own) = (&toolchain.triple, &list[0].name);
            if ["glibc", "musl"].contains(&name.as_str()) {
                return Err(Error::Toolchain(format!(
                    "{name} comes with its own target: the allocator of {triple} is {own}"
                )));
            }
            let allocator = Allocator::named(name, list.len(), workspace)?;
            if !can_preload {
                return Err(Error::Toolchain(format!(
                    "{name} cannot be preloaded for {triple}: that needs a probe that runs \
                     natively on this machine's own target"
                )));
            }
            list.push(allocator);
        }
        Ok(list)
    }

    fn of_system(toolchain: &Toolchain, runner: &Runner) -> Allocator {
        let is_remote = runner.is_custom();
        let (name, note) = match toolchain.system() {
            System::Linux if toolchain.identity.defines("__GLIBC__") => (
                "glibc",
                is_remote
                    .then_some("the glibc that is linked into the probe, not that machine's own"),
            ),
            System::Linux if toolchain.is_musl() => (
                "musl",
                Some(
                    "musl gives the request as the usable size, so only the footprint shows its \
                     waste",
                ),
            ),
            System::MinGw | System::Msvc if matches!(runner, Runner::Wine) => (
                "wine",
                Some(
                    "wine's heap, not that of Windows; _msize gives the request as the usable size",
                ),
            ),
            System::MinGw | System::Msvc => {
                ("system", Some("_msize gives the request as the usable size"))
            }
            _ => ("system", None),
        };
        Allocator {
            name: name.to_owned(),
            preload: None,
            package: None,
            note: note.map(str::to_owned),
        }
    }

    fn named(name: &str, position: usize, workspace: &Workspace) -> Result<Allocator> {
        if let Some((_, library, package)) = KNOWN.iter().find(|(known, ..)| *known == name) {
            return Ok(Allocator {
                name: name.to_owned(),
                preload: Some(library.into()),
                package: Some(package),
                note: None,
            });
        }
        let path = Path::new(name);
        if !path.is_file() {
            let near =
                did_you_mean(name, KNOWN.map(|(known, ..)| known).into_iter().chain(["glibc"]));
            return Err(Error::Input(format!(
                "unknown allocator `{name}`{near}: it is none of glibc, jemalloc, mimalloc and \
                 tcmalloc, and no such file exists"
            )));
        }
        let file_name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut preload = std::path::absolute(path).map_err(Error::io("find", name))?;
        // The loader splits its list at these. Probes start in the scratch folder.
        if preload.to_string_lossy().contains([' ', ':']) {
            preload = format!("./allocator-{position}.so").into();
            std::fs::copy(path, workspace.folder().join(&preload))
                .map_err(Error::io("copy", name))?;
        }
        Ok(Allocator { name: file_name, preload: Some(preload), package: None, note: None })
    }
}
