//! Keeps results for as long as nothing that they depend on has changed.
//!
//! An entry's name is the hash of all that is known before compiling. The entry lists what only
//! compiling shows: the files that were read, and the places where a new header would be found
//! first. Any failure here costs only time.

mod inputs;

use std::ffi::OsString;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use self::inputs::Inputs;
use super::dependencies;
use super::job::Measured;
use super::setup::Setup;
use crate::config::Request;
use crate::os;
use crate::toolchain::Execution;

/// The starts of the names of variables that compilers, loaders, emulators and allocators read.
const VARIABLES: &[&str] = &[
    "CPATH",
    "C_INCLUDE",
    "CPLUS_",
    "OBJC",
    "LIBRARY_PATH",
    "COMPILER_PATH",
    "GCC_",
    "CCC_",
    "CLANG_",
    "SDKROOT",
    "DEVELOPER_DIR",
    "MACOSX_",
    "IPHONEOS_",
    "INCLUDE",
    "EXTERNAL_INCLUDE",
    "REALGCC",
    "ZIG_",
    "NIX_",
    "SOURCE_DATE_EPOCH",
    "PATH",
    "LD_",
    "DYLD_",
    "GLIBC_",
    "MALLOC_",
    "Malloc",
    "JE_",
    "MIMALLOC_",
    "mimalloc_",
    "TCMALLOC_",
    "QEMU_",
    "WINE",
    "GNUSTEP_",
    "NS",
];

/// The place of one job's result.
pub(super) struct Entry {
    key: blake3::Hash,
    started: SystemTime,
}

impl Entry {
    /// None when the job's result must not be kept: it depends on a machine that we cannot
    /// fingerprint, holds addresses, or is wanted for its side effects.
    pub fn of(setup: &Setup<'_>) -> Option<Entry> {
        let (job, toolchain) = (setup.job, &setup.toolchain);
        let is_remote = setup.execution.machine().is_some_and(|machine| machine.runner.is_custom());
        if !job.request.cache
            || job.request.live.is_some()
            || job.request.keep.is_some()
            || is_remote
        {
            return None;
        }
        let started = SystemTime::now();
        let mut key = Key(blake3::Hasher::new());
        let request = Request { sources: Vec::new(), targets: Vec::new(), ..job.request.clone() };
        let source = job.unit.source.map(|source| {
            (&source.path, &source.flags, &source.compiler, source.contents.is_some())
        });
        key.add(
            serde_json::to_vec(&(
                env!("CARGO_PKG_VERSION"),
                request,
                job.target,
                source,
                toolchain.language,
            ))
            .ok()?,
        );
        key.add(&job.unit.text);
        // The compiler has just told its version, its target's macros and its include path.
        let reason =
            if let Execution::Read(reason) = &setup.execution { Some(reason) } else { None };
        let (command, flags) = toolchain.words();
        let facts = (
            command,
            flags,
            toolchain.fingerprint()?.0,
            &toolchain.identity.macros,
            &toolchain.identity.include_path,
            setup.execution.runner(),
            reason,
        );
        key.add(
            serde_json::to_string(&facts).ok()?.replace(setup.workspace.folder().to_str()?, ""),
        );
        key.add(job.context.folder.as_os_str().as_encoded_bytes());
        let mut variables: Vec<(OsString, OsString)> = std::env::vars_os().collect();
        variables.retain(|(name, _)| {
            VARIABLES.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
        });
        variables.sort();
        variables
            .iter()
            .flat_map(|(name, value)| [name, value])
            .for_each(|text| key.add(text.as_encoded_bytes()));
        // A flag may name a file of further flags, or of specs.
        let named = command
            .iter()
            .chain(flags)
            .map(|word| word.trim_start_matches('@').rsplit('=').next().unwrap_or(word));
        let named = named
            .chain(job.request.allocators.iter().map(String::as_str))
            .map(PathBuf::from)
            .filter(|path| path.is_file());
        let libraries = toolchain
            .identity
            .library_path
            .iter()
            .flat_map(|folder| ["libc.a", "libc.so.6"].map(|name| folder.join(name)));
        let loader =
            ["/etc/ld.so.cache", "/etc/ld.so.preload", "/etc/malloc.conf"].map(PathBuf::from);
        let emulator = setup.execution.machine().and_then(crate::toolchain::Machine::emulator);
        let programs =
            toolchain.programs().into_iter().chain(emulator).chain(std::env::current_exe().ok());
        programs.chain(named).chain(libraries).chain(loader).for_each(|path| key.add(stamp(&path)));
        Some(Entry { key: key.0.finalize(), started })
    }

    pub fn load(&self, store: &crate::context::Store) -> Option<Measured> {
        let bytes = store.read(&self.key)?;
        let (length, rest) = bytes.split_first_chunk()?;
        let (inputs, measured) = rest.split_at_checked(usize::from_le_bytes(*length))?;
        let is_current =
            || rmp_serde::from_slice::<Inputs>(inputs).is_ok_and(|inputs| inputs.are_unchanged());
        let (is_current, measured) =
            rayon::join(is_current, || rmp_serde::from_slice(measured).ok());
        measured.filter(|_| is_current)
    }

    /// What the discovery that has just run depended on. None if that cannot be told.
    pub fn inputs(setup: &Setup<'_>) -> Option<Inputs> {
        let read = dependencies::read(&setup.workspace.path(dependencies::FILE_NAME))?;
        let searched: Vec<PathBuf> = setup
            .toolchain
            .identity
            .include_path
            .iter()
            .chain(&setup.supplements.borrowed)
            .cloned()
            .collect();
        Inputs::gather(&read, &searched, &setup.job.unit.folder, setup.workspace.folder())
    }

    /// Keeps nothing if an input has changed since the job began. `libraries` are those that the
    /// probe loaded.
    pub fn store(
        &self,
        store: &crate::context::Store,
        mut inputs: Inputs,
        libraries: &[PathBuf],
        measured: &Measured,
    ) {
        inputs.stamps.extend(libraries.iter().map(|path| (path.clone(), stamp(path))));
        if inputs.are_older_than(self.started) {
            let Ok(inputs) = rmp_serde::to_vec(&inputs) else { return };
            let mut bytes = [&inputs.len().to_le_bytes(), &inputs[..]].concat();
            if rmp_serde::encode::write_named(&mut bytes, measured).is_ok() {
                let _ = store.write(&self.key, bytes);
            }
        }
    }
}

struct Key(blake3::Hasher);

impl Key {
    fn add(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.update(&bytes.as_ref().len().to_le_bytes()).update(bytes.as_ref());
    }
}

/// Tells one state of a program or library from another, without reading it.
fn stamp(path: &Path) -> String {
    path.metadata()
        .map(|metadata| {
            format!(
                "{} {:?} {:?}",
                metadata.len(),
                metadata.modified().ok(),
                os::changed_at(&metadata)
            )
        })
        .unwrap_or_default()
}
