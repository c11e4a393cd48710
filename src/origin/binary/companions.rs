//! Finds the files in which a binary's debug info is kept, on this machine only, and checks that
//! each belongs to it.

use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use derive_more::Display;
use object::read::macho::{MachHeader, MachOFile, Nlist};
use object::{BinaryFormat, Object, ObjectSection};

use super::input::file_of;
use super::members::{self, Member, Shelf};
use crate::error::{Error, Result};
use crate::objfile::{self, Bytes, has_dwarf};

/// Why a file adds no types to a binary's.
#[derive(Debug, Clone, Copy, PartialEq, Display)]
pub(super) enum Unread {
    /// It cannot be found.
    #[display("missing")]
    Missing,
    /// It has changed since the binary was linked.
    #[display("from another build")]
    OtherBuild,
    /// It is a member of an archive, and was compiled without `-g` or stripped.
    #[display("without debug info")]
    NoDebugInfo,
}

pub(super) struct Finder<'a> {
    pub shelf: &'a Shelf,
    /// Folders to look in, beside each `usr/lib/debug` above the binary.
    pub folders: Vec<PathBuf>,
}

fn path_of(bytes: &[u8]) -> PathBuf {
    PathBuf::from(String::from_utf8_lossy(bytes).into_owned())
}

pub(super) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// `/usr/lib/x` as `usr/lib/x`.
fn rootless(path: &Path) -> PathBuf {
    path.components().filter(|part| matches!(part, std::path::Component::Normal(_))).collect()
}

impl<'a> Finder<'a> {
    /// Each folder of debug files, with the place that it has for those of `binary`. A sysroot or
    /// an unpacked package has its own.
    fn stores(&self, binary: &Path) -> Vec<(PathBuf, PathBuf)> {
        let folder = real(binary).with_file_name("");
        let given = self.folders.iter().map(|store| (store.clone(), store.join(rootless(&folder))));
        let above = folder.ancestors().map(|root| {
            let store = root.join("usr/lib/debug");
            (store.clone(), store.join(folder.strip_prefix(root).unwrap_or(&folder)))
        });
        given.chain(above).collect()
    }

    fn by_build_id(&self, binary: &Path, id: &[u8]) -> Vec<PathBuf> {
        let Some((first, rest)) = id.split_first() else { return Vec::new() };
        let name = format!(".build-id/{first:02x}/{}.debug", hex::encode(rest));
        self.stores(binary).into_iter().map(|(store, _)| store.join(&name)).collect()
    }

    /// The first of `paths` that fits, or else the first that exists and does not.
    fn first(
        &self,
        paths: Vec<PathBuf>,
        fits: impl Fn(&Member<'a>) -> bool,
    ) -> Result<Result<Member<'a>, Option<PathBuf>>> {
        let mut misfit = None;
        for path in paths.into_iter().filter(|path| path.is_file()) {
            if let Some(found) = members::open(self.shelf, &path)?.into_iter().find(&fits) {
                return Ok(Ok(found));
            }
            misfit.get_or_insert(path);
        }
        Ok(Err(misfit))
    }

    /// The debug file of a binary that has no debug info of its own, if there is one.
    pub fn debug_file(&self, binary: &Member<'a>) -> Result<Option<Member<'a>>> {
        let Member { file, path, name, .. } = binary;
        let (id, uuid) = (file.build_id().ok().flatten(), file.mach_uuid().ok().flatten());
        let link = file.gnu_debuglink().ok().flatten();
        let mut paths = self.by_build_id(path, id.unwrap_or_default());
        if let Some(own) = link.map(|(name, _)| path_of(name)) {
            let beside = [path.with_file_name(""), real(path).with_file_name("")];
            let hidden = beside.clone().map(|folder| folder.join(".debug"));
            let stores = self.stores(path).into_iter().flat_map(|(store, own)| [own, store]);
            paths.extend(beside.into_iter().chain(hidden).chain(stores).map(|at| at.join(&own)));
        }
        if file.format() == BinaryFormat::MachO {
            // That of `X.app/Contents/MacOS/X` is `X.app.dSYM`.
            let bundles =
                Vec::from_iter(real(path).ancestors().take(5).map(|own| with_suffix(own, ".dSYM")));
            paths.extend([with_suffix(path, ".dSYM")].iter().chain(&bundles).map(|at| file_of(at)));
        }
        paths.retain(|other| real(other) != real(path));
        let fits = |other: &Member<'a>| {
            let is_same = match (uuid, id.zip(other.file.build_id().ok().flatten())) {
                (Some(uuid), _) => other.file.mach_uuid() == Ok(Some(uuid)),
                (_, Some((own, others))) => own == others,
                _ => link.is_some_and(|(_, sum)| checksum(&other.path) == Some(sum)),
            };
            is_same && has_dwarf(&other.file, false)
        };
        match self.first(paths, fits)? {
            Ok(found) => Ok(Some(found)),
            Err(None) => Ok(None),
            Err(Some(other)) => Err(Error::Input(format!(
                "{name} has no debug info of its own, and {} does not match it: it is from another \
                 build, or has no debug info either",
                other.display()
            ))),
        }
    }

    /// The file to which dwz moved what several binaries share.
    pub fn shared_file(&self, debug: &Member<'a>) -> Result<Option<Member<'a>>> {
        let gnu = debug.file.gnu_debugaltlink().ok().flatten();
        let Some((name, id)) =
            gnu.or_else(|| supplement(&debug.file).filter(|own| !own.0.is_empty()))
        else {
            return Ok(None);
        };
        let (named, folder) = (path_of(name), real(&debug.path).with_file_name(""));
        let mut paths = vec![folder.join(&named)];
        paths.extend(self.by_build_id(&debug.path, id));
        paths.extend(folder.ancestors().map(|root| root.join(rootless(&named))));
        let inside = named.strip_prefix("/usr/lib/debug").unwrap_or(&named);
        paths.extend(self.folders.iter().map(|store| store.join(inside)));
        paths.extend(named.file_name().map(|own| folder.join(own)));
        let fits = |other: &Member<'a>| {
            other.file.build_id() == Ok(Some(id)) || supplement(&other.file) == Some((&[], id))
        };
        self.first(paths, fits)?.map(Some).map_err(|misfit| {
            let problem = if misfit.is_some() { "is from another build" } else { "is missing" };
            Error::Input(format!(
                "part of the debug info of {} is in {}, which {problem}",
                debug.name,
                misfit.unwrap_or(named).display()
            ))
        })
    }

    /// Apple's linker leaves the debug info in the object files, and lists them with their times.
    pub fn mapped_objects(&self, binary: &Member<'a>) -> Vec<Result<Member<'a>, (String, Unread)>> {
        let listed = match &binary.file {
            object::File::MachO32(file) => debug_map(file),
            object::File::MachO64(file) => debug_map(file),
            _ => Vec::new(),
        };
        let object = |(name, time): (String, u64)| {
            let inside = name.strip_suffix(')').and_then(|name| name.rsplit_once('('));
            let path = binary.path.with_file_name("").join(inside.map_or(&*name, |(path, _)| path));
            let all = members::open(self.shelf, &path).unwrap_or_default();
            let found = all.into_iter().find(|member| {
                member.file.architecture() == binary.file.architecture()
                    && member.entry.map(|(own, _)| own) == inside.map(|(_, own)| own.as_bytes())
            });
            let found = found.ok_or_else(|| (name.clone(), Unread::Missing))?;
            let modified = |path: &Path| path.metadata().ok()?.modified().ok();
            let seconds = || Some(modified(&path)?.duration_since(UNIX_EPOCH).ok()?.as_secs());
            // A reproducible build records no times.
            let is_same = match time {
                0 => modified(&path) <= modified(&binary.path),
                _ => found.entry.map_or_else(seconds, |(_, own)| own) == Some(time),
            };
            if is_same { Ok(found) } else { Err((name, Unread::OtherBuild)) }
        };
        listed.into_iter().map(object).collect()
    }
}

fn checksum(path: &Path) -> Option<u32> {
    let mut sum = flate2::Crc::new();
    sum.update(&Bytes::open(path).ok()?);
    Some(sum.sum())
}

/// The name and the checksum in DWARF 5's `.debug_sup`. The shared file itself has no name there.
fn supplement<'a>(file: &object::File<'a>) -> Option<(&'a [u8], &'a [u8])> {
    // A version of two bytes and a flag come first.
    let data = file.section_by_name(".debug_sup")?.data().ok()?.get(3..)?;
    let (name, rest) = data.split_at(memchr::memchr(0, data)?);
    let length = objfile::number(rest.get(1..2)?, true) as usize;
    Some((name, rest.get(2..2 + length)?))
}

fn debug_map<Header: MachHeader>(file: &MachOFile<'_, Header>) -> Vec<(String, u64)> {
    let (table, endian) = (file.macho_symbol_table(), file.endian());
    let objects = table.iter().filter(|symbol| symbol.n_type().0 == object::macho::N_OSO.0);
    let entry = |symbol: &Header::Nlist| {
        let name = symbol.name(endian, table.strings()).ok().filter(|name| !name.is_empty())?;
        Some((String::from_utf8_lossy(name).into_owned(), symbol.n_value(endian).into()))
    };
    objects.filter_map(entry).collect()
}
