//! The name of one job's result.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::inputs::Inputs;
use crate::config::{Event, Observer};
use crate::context::Store;

use crate::origin::source::batch::Batch;
use crate::origin::source::compilation::Compilation;
use crate::origin::source::dependencies::Files;
use crate::origin::source::disk::Disk;
use crate::origin::source::measured::Measured;
use crate::origin::source::unit::Unit;
use crate::toolchain::{Execution, Machine};

/// The starts of the names of variables that compilers, loaders, emulators and allocators read.
const VARIABLES: &str = "CPATH C_INCLUDE CPLUS_ OBJC LIBRARY_PATH COMPILER_PATH GCC_ CCC_ CLANG_ \
    SDKROOT DEVELOPER_DIR MACOSX_ IPHONEOS_ INCLUDE EXTERNAL_INCLUDE REALGCC \
    ZIG_ NIX_ SOURCE_DATE_EPOCH PATH LD_ DYLD_ GLIBC_ MALLOC_ Malloc JE_ \
    MIMALLOC_ mimalloc_ TCMALLOC_ QEMU_ WINE GNUSTEP_ NS";

pub(in crate::origin::source) struct Key<'a> {
    store: &'a Store,
    disk: &'a Disk,
    hash: blake3::Hash,
    started: SystemTime,
}

impl<'a> Key<'a> {
    /// None when the job's result must not be kept: it depends on what we cannot fingerprint, holds
    /// addresses, or is wanted for its side effects.
    pub fn of(
        batch: &'a Batch<'_>,
        unit: &Unit<'_>,
        compilation: &Compilation,
        execution: &Execution,
    ) -> Option<Key<'a>> {
        let (Batch { context, request, disk, .. }, toolchain) = (batch, &compilation.toolchain);
        let of_flags = format!("{:?}", (toolchain.describe(), toolchain.words().0));
        let of_compiler = context.once(of_flags, || {
            let Some((text, watched)) = toolchain.fingerprint() else { return Ok(None) };
            watched.iter().for_each(|file| request.observer.tell(Event::Read(file)));
            Ok(Some((blake3::hash(text.as_bytes()), watched)))
        });
        let of_compiler = of_compiler.ok()?;
        let (of_compiler, watched) = Option::as_ref(&of_compiler)?;
        let is_repeatable =
            request.live.is_none() && request.keep.is_none() && !execution.runner().is_custom();
        let store = context.cache.as_ref().filter(|_| request.cache && is_repeatable)?;
        let mut hasher = blake3::Hasher::new();
        let mut add = |bytes: &[u8]| {
            hasher.update(&bytes.len().to_le_bytes()).update(bytes);
        };

        let source = unit.source.map(|source| {
            (&source.path, &source.flags, &source.compiler, source.contents.is_some())
        });
        let how =
            (toolchain.language, toolchain.words().1, execution.runner(), execution.why_not_run());
        let facts = serde_json::to_string(&(env!("CARGO_PKG_VERSION"), source, how)).ok()?;
        add(facts.replace(compilation.workspace.folder().to_str()?, "").as_bytes());
        add(batch.settings.as_bytes());
        add(&unit.text);
        add(of_compiler.as_bytes());
        add(context.folder.as_os_str().as_encoded_bytes());
        for (name, value) in &context.environment {
            if VARIABLES
                .split(' ')
                .any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
            {
                add(name.as_encoded_bytes());
                add(value.as_encoded_bytes());
            }
        }
        let folders = toolchain.identity.library_path.iter();
        let libraries =
            folders.flat_map(|folder| ["libc.a", "libc.so.6"].map(|name| folder.join(name)));
        let loader =
            ["/etc/ld.so.cache", "/etc/ld.so.preload", "/etc/malloc.conf"].map(PathBuf::from);
        let programs = execution
            .machine()
            .and_then(Machine::emulator)
            .into_iter()
            .chain(std::env::current_exe().ok());
        let files = watched
            .iter()
            .cloned()
            .chain(programs)
            .chain(request.allocators.iter().map(PathBuf::from));
        files
            .chain(libraries)
            .chain(loader)
            .for_each(|path| add(disk.stamp(&path).as_deref().unwrap_or_default().as_bytes()));
        Some(Key { store, disk, hash: hasher.finalize(), started: context.started })
    }

    /// The stored result, if its inputs are as they were. `observer` hears of them.
    pub fn load(&self, observer: &Observer) -> Option<Measured> {
        let bytes = self.store.read(&self.hash)?;
        let (length, rest) = bytes.split_first_chunk()?;
        let (inputs, measured) = rest.split_at_checked(usize::from_le_bytes(*length))?;
        let is_current = || {
            rmp_serde::from_slice::<Inputs>(inputs)
                .is_ok_and(|inputs| inputs.are_unchanged(observer, self.disk))
        };
        std::thread::scope(|scope| {
            let is_current = scope.spawn(is_current);
            rmp_serde::from_slice(measured).ok().filter(|_| is_current.join().unwrap_or(false))
        })
    }

    /// What a discovery that read `files` depended on. None if that cannot be told. `borrowed` are
    /// further folders of headers, and `home` is the source's own.
    pub fn inputs(
        &self,
        files: &Files,
        compilation: &Compilation,
        borrowed: &[PathBuf],
        home: &Path,
    ) -> Option<Inputs> {
        let identity = &compilation.toolchain.identity;
        // A flag may define a macro that tests for headers.
        if identity
            .macros
            .iter()
            .any(|(name, value)| !name.starts_with("__") && value.contains("__has_include"))
        {
            return None;
        }
        let searched = [&identity.include_path[..], borrowed].concat();
        Inputs::gather(files, &searched, home, compilation.workspace.folder(), self.disk)
    }

    /// Keeps nothing if an input has changed since the job began. `libraries` are those that the
    /// probe loaded.
    pub fn store(&self, mut inputs: Inputs, libraries: &[PathBuf], measured: &Measured) {
        inputs.watch(libraries, self.disk);
        let Some(inputs) =
            rmp_serde::to_vec(&inputs).ok().filter(|_| inputs.are_older_than(self.started))
        else {
            return;
        };
        let mut bytes = [&inputs.len().to_le_bytes(), &inputs[..]].concat();
        if rmp_serde::encode::write_named(&mut bytes, measured).is_ok() {
            let _ = self.store.write(&self.hash, bytes);
        }
    }
}
