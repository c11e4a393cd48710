//! Gathers what the reader of CodeView needs from each kind of file.

use std::path::Path;

use object::read::archive::ArchiveFile;
use object::{BinaryFormat, Object, ObjectSection, ObjectSymbol, SectionIndex};

use super::locate::{self, Identity};
use super::vbtables::{self, Tables};
use crate::config::Observer;
use crate::decls::read::Damage;
use crate::decls::read::codeview::{self, Elsewhere, Sources, Stream, Symbols};
use crate::error::{Error, Result};
use crate::model::{ByteOrder, Compiler, Language, Note};
use crate::objfile::Pdb;
use crate::origin::binary::image::{Image, Part};
use crate::origin::binary::input::Input;
use crate::origin::binary::machine::Machine;
use crate::origin::binary::producer;
use crate::words::grouped;

/// A module's compiler is named within so many bytes of its start.
const MODULE_HEAD: usize = 8192;

fn damaged<E: Into<Damage>>(path: &Path) -> impl Fn(E) -> Error {
    move |cause| Error::format(format!("{} is damaged or cut short", path.display()), cause.into())
}

pub(in crate::origin::binary) fn of_pdb(observer: &Observer, input: &Input) -> Result<Image> {
    let identity = Pdb::parse(&input.bytes).ok().as_ref().and_then(Identity::of);
    let program = identity.and_then(|identity| locate::program(observer, &input.path, identity));
    let program = program.as_ref().and_then(|bytes| object::File::parse(&**bytes).ok());
    linked(&input.path, &input.bytes, program.as_ref())
}

/// Gives nothing for a file that has no CodeView, or that has DWARF.
pub(in crate::origin::binary) fn of_object(
    observer: &Observer,
    input: &Input,
) -> Result<Option<Image>> {
    let is_ours = |file: &object::File<'_>| {
        matches!(file.format(), BinaryFormat::Pe | BinaryFormat::Coff)
            && file.section_by_name(".debug_info").is_none()
    };
    let mut objects = Vec::new();
    if let Ok(archive) = ArchiveFile::parse(&*input.bytes) {
        for member in archive.members().map_while(|member| member.ok()) {
            let file = member.data(&*input.bytes).and_then(object::File::parse).ok();
            let name = format!("{}({})", input.name, String::from_utf8_lossy(member.name()));
            objects.extend(file.filter(is_ours).map(|file| (name, file)));
        }
    } else if let Some(file) = object::File::parse(&*input.bytes).ok().filter(is_ours) {
        if let Some((identity, recorded)) = Identity::named_by(&file) {
            let (path, bytes) = locate::pdb(observer, &input.path, &recorded, identity)?;
            return linked(&path, &bytes, Some(&file)).map(Some);
        }
        objects.push((input.name.clone(), file));
    }
    objects.retain(|(_, file)| types_section(file).is_some());
    let Some(machine) = objects.first().map(|(_, file)| Machine::of(file)) else { return Ok(None) };
    let (mut parts, mut compilers, mut servers) = (Vec::new(), Vec::new(), Vec::new());
    let mut is_itanium = false;
    for (unit, (_, file)) in (0..).zip(&objects) {
        let mut symbols = Symbols::default();
        let read = unlinked(
            observer,
            &input.path,
            file,
            machine.pointer_size,
            &mut symbols,
            &mut servers,
        )?;
        compilers.append(&mut symbols.compilers);
        if let Some((mut part, has_itanium_names)) = read {
            let all = &part.declarations;
            part.units = all
                .ids()
                .filter(|id| all.keyword(*id).is_some())
                .map(|id| (id, vec![unit]))
                .collect();
            is_itanium |= has_itanium_names;
            parts.push(part);
        }
    }
    let units = objects.into_iter().map(|(name, _)| name).collect();
    Ok(Some(Image { units, ..image(machine, is_itanium, compilers, parts) }))
}

/// The object of a precompiled header has its types under another name.
fn types_section<'a>(file: &object::File<'a>) -> Option<object::Result<&'a [u8]>> {
    Some(file.section_by_name(".debug$T").or_else(|| file.section_by_name(".debug$P"))?.data())
}

/// The types of an object file, unless they are in one of the PDBs that were read before.
fn unlinked(
    observer: &Observer,
    path: &Path,
    file: &object::File<'_>,
    pointer_size: u64,
    symbols: &mut Symbols,
    servers: &mut Vec<[u8; 16]>,
) -> Result<Option<(Part, bool)>> {
    let cut = || damaged(path)(Damage("a section lies outside the file"));
    for section in file.sections().filter(|section| section.name() == Ok(".debug$S")) {
        symbols.add_section(section.data().map_err(|_| cut())?).map_err(damaged(path))?;
    }
    let tables = file.symbols().filter_map(|symbol| {
        let name = symbol.name().ok().filter(|name| name.starts_with("??_8"))?;
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        let start = symbol.address().checked_sub(section.address())?;
        Some((name.to_owned(), section.data().ok()?.get(start as usize..)?))
    });
    let tables = Tables::from_iter(tables);
    let bytes = types_section(file).and_then(|data| data.ok()?.get(4..)).ok_or_else(cut)?;
    let types = Stream::parse(bytes).map_err(damaged(path))?;
    match types.elsewhere().map_err(damaged(path))? {
        None => {
            let sources = Sources { types: &types, ids: &types, names: &[], symbols, pointer_size };
            part(&sources, &tables).map(Some).map_err(damaged(path))
        }
        Some(Elsewhere::Pdb(guid, _)) if servers.contains(&guid) => Ok(None),
        Some(Elsewhere::Pdb(guid, recorded)) => {
            servers.push(guid);
            let (path, bytes) =
                locate::pdb(observer, path, &recorded, Identity { guid, age: None })?;
            let pdb = Pdb::parse(&bytes).map_err(damaged(&path))?;
            stored(&path, &pdb, symbols, pointer_size, &tables).map(Some)
        }
        Some(Elsewhere::Precompiled) => Err(Error::Input(format!(
            "{} has some of its types in a precompiled header: name the linked program or its PDB",
            path.display()
        ))),
    }
}

fn linked(path: &Path, bytes: &[u8], program: Option<&object::File<'_>>) -> Result<Image> {
    let cut = |_| damaged(path)(Damage("its streams do not fit in it"));
    let pdb = Pdb::parse(bytes).map_err(cut)?;
    let Some(linked) = pdb.linked().map_err(cut)? else {
        return Err(Error::Input(format!(
            "{} is a compiler's PDB, which names no target: name an object file that uses it",
            path.display()
        )));
    };
    let (cpu, pointer_size) = match linked.machine {
        0x14c => ("i686", 4),
        0x8664 => ("x86_64", 8),
        0x1c0 | 0x1c2 | 0x1c4 => ("thumbv7a", 4),
        0xaa64 | 0xa641 | 0xa64e => ("aarch64", 8),
        _ => return Err(damaged(path)(Damage("it names no known processor"))),
    };
    let mut symbols = Symbols::default();
    for (stream, length) in linked.modules {
        let head = pdb.stream(stream, length.min(MODULE_HEAD)).map_err(cut)?;
        symbols.add_compiler(head.get(4..).unwrap_or_default());
    }
    symbols.add(&pdb.stream(linked.symbols, usize::MAX).map_err(cut)?).map_err(damaged(path))?;
    let tables = symbols.vbtables.iter().filter_map(|(name, section, offset)| {
        let section = program?.section_by_index(SectionIndex((*section).into())).ok()?;
        Some((name.clone(), section.data().ok()?.get(*offset as usize..)?))
    });
    let (part, is_itanium) = stored(path, &pdb, &symbols, pointer_size, &tables.collect())?;
    let machine = Machine::new(format!("{cpu}-pc-windows-msvc"), ByteOrder::Little, pointer_size);
    Ok(image(machine, is_itanium, symbols.compilers, vec![part]))
}

/// The types in a PDB.
fn stored(
    path: &Path,
    pdb: &Pdb<'_>,
    symbols: &Symbols,
    pointer_size: u64,
    tables: &Tables<'_>,
) -> Result<(Part, bool)> {
    let ([types, ids], names) =
        (pdb.records().map_err(damaged(path))?, pdb.names().map_err(damaged(path))?);
    let [types, ids] = [&types, &ids].map(|bytes| Stream::parse(bytes).map_err(damaged(path)));
    let (types, ids) = (&types?, &ids?);
    if types.is_empty() {
        return Err(Error::Input(format!(
            "{} has no types: compile with /Z7 or /Zi, link with /DEBUG:FULL, and keep the PDB \
             that was not stripped",
            path.display()
        )));
    }
    let sources = Sources { types, ids, names: &names, symbols, pointer_size };
    part(&sources, tables).map_err(damaged(path))
}

/// With it comes whether its classes follow the Itanium ABI, as clang's do for MinGW.
fn part(sources: &Sources<'_>, tables: &Tables<'_>) -> Result<(Part, bool), Damage> {
    let (mut declarations, classes) = codeview::read(sources)?;
    vbtables::place(&mut declarations, &classes, tables);
    let language = if declarations.is_cxx { Language::Cxx } else { Language::C };
    Ok((Part { language, declarations, ..Part::default() }, sources.types.has_itanium_names()))
}

fn image(
    mut machine: Machine,
    is_itanium: bool,
    producers: Vec<(String, Language)>,
    parts: Vec<Part>,
) -> Image {
    if is_itanium {
        let triple = machine.triple.replace("pc-windows-msvc", "w64-mingw32");
        machine = Machine::new(triple, machine.byte_order, machine.pointer_size);
    }
    let mut uses = grouped(producers.into_iter().map(|producer| (producer, ())));
    uses.sort_by_key(|(_, units)| std::cmp::Reverse(units.len()));
    let compilers: Vec<Compiler> =
        uses.iter().map(|((name, language), _)| producer::compiler(name, *language)).collect();
    Image {
        machine,
        compilers,
        units: Vec::new(),
        parts,
        notes: vec![Note::CodeView],
        failed: Vec::new(),
    }
}
