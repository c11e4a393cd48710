//! The allocators that a probe is asked to use.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use crate::context::Workspace;
use crate::error::{Error, Result, did_you_mean};
use crate::model::Runner;
use crate::toolchain::{Execution, System, Toolchain};

/// Name, libraries and Debian package.
const KNOWN: [(&str, &[&str], &str); 3] = [
    ("jemalloc", &["libjemalloc.so"], "libjemalloc2"),
    ("mimalloc", &["libmimalloc.so"], "libmimalloc2.0 or libmimalloc3"),
    ("tcmalloc", &["libtcmalloc_minimal.so", "libtcmalloc.so"], "libtcmalloc-minimal4"),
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
        let is_remote = runner.is_custom() && toolchain.links_statically();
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
        if let Some((_, libraries, package)) = KNOWN.iter().find(|(known, ..)| *known == name) {
            let library = libraries.iter().find_map(|library| with_any_suffix(library));
            return Ok(Allocator {
                name: name.to_owned(),
                preload: Some(library.unwrap_or_else(|| libraries[0].into())),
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

/// The newest version of `library` in the first place where the loader would find one. A bare name
/// leaves the choice among architectures to the loader.
fn with_any_suffix(library: &str) -> Option<PathBuf> {
    let newest = |names: Vec<String>| {
        let versions = names.into_iter().filter_map(|name| {
            let mut parts = name.strip_prefix(library)?.split('.');
            parts.next().filter(|joined| joined.is_empty())?;
            let version: Vec<u32> = parts.map(|part| part.parse().ok()).collect::<Option<_>>()?;
            Some((version.first().copied(), Reverse(version.len()), name))
        });
        versions.max().map(|(.., name)| PathBuf::from(name))
    };
    let in_folder = |folder: PathBuf| {
        let files = folder.read_dir().ok()?.flatten();
        let name = newest(files.filter_map(|file| file.file_name().into_string().ok()).collect())?;
        std::path::absolute(folder.join(name)).ok()
    };
    let in_cache = || {
        let cache = std::fs::read("/etc/ld.so.cache").ok()?;
        let names = cache.split(|byte| b"\0/".contains(byte));
        let names = names.filter(|name| name.starts_with(library.as_bytes()));
        newest(names.map(|name| String::from_utf8_lossy(name).into_owned()).collect())
    };
    let chosen = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let usual = ["/usr/local/lib", "/usr/lib64", "/usr/lib"].map(PathBuf::from);
    (std::env::split_paths(&chosen).find_map(in_folder))
        .or_else(in_cache)
        .or_else(|| usual.into_iter().find_map(in_folder))
}
