//! The image of BTF, in a file of its own or in an ELF section.

use std::path::{Path, PathBuf};

use object::{Object, ObjectSection};

use super::image::{Image, Part};
use super::input::Input;
use super::machine::Machine;
use super::producer;
use crate::config::{Event, Observer};
use crate::decls::read::Damage;
use crate::decls::read::btf::{Btf, read};
use crate::decls::{Declarations, Record, Shape, TypeId};
use crate::error::{Error, Result};
use crate::model::{ByteOrder, Language, Note, TypeClass, TypeKind};
use crate::objfile::Bytes;

/// Where the running kernel has its BTF and that of its modules.
const RUNNING: &str = "/sys/kernel/btf";

fn section<'a>(file: &object::File<'a>, name: &str) -> Option<&'a [u8]> {
    file.section_by_name(name)?.data().ok()
}

pub(super) fn of_raw(observer: &Observer, input: &Input) -> Result<Image> {
    let blob = Btf::parse(&input.bytes).map_err(damaged(input))?;
    let (part, notes) = part(observer, input, blob, None)?;
    let pointer_size = pointer_size(&part.declarations).ok_or_else(|| {
        let name = &input.name;
        Error::Input(format!("{name} does not tell the size of a pointer: name its ELF file"))
    })?;
    let is_running = input.path.canonicalize().is_ok_and(|path| path.starts_with(RUNNING));
    let cpu = match std::env::consts::ARCH {
        _ if !is_running => None,
        "x86" => Some("i686"),
        "powerpc64" if blob.byte_order() == ByteOrder::Little => Some("powerpc64le"),
        cpu => Some(cpu),
    };
    let triple = cpu.map_or("unknown".to_owned(), |cpu| format!("{cpu}-linux-gnu"));
    let machine = Machine::new(triple, blob.byte_order(), pointer_size);
    Ok(Image {
        machine,
        compilers: Vec::new(),
        units: Vec::new(),
        parts: vec![part],
        notes,
        failed: Vec::new(),
    })
}

/// Gives nothing for a file with no BTF.
pub(super) fn of_object(observer: &Observer, input: &Input) -> Option<Result<Image>> {
    let file = object::File::parse(&*input.bytes).ok()?;
    let blob = Btf::parse(section(&file, ".BTF")?).map_err(damaged(input));
    let comments = String::from_utf8_lossy(section(&file, ".comment").unwrap_or_default());
    // gcc writes `GCC: (Debian 12.2.0-14) 12.2.0`, and linkers add lines of their own.
    let compilers = comments.split('\0').filter_map(|line| match line.strip_prefix("GCC: ") {
        Some(rest) => Some(format!("GNU {}", rest.rsplit_once(") ")?.1)),
        None => line.contains("clang version").then(|| line.to_owned()),
    });
    let compilers = compilers.map(|line| producer::compiler(&line, Language::C)).collect();
    let read = blob.and_then(|blob| part(observer, input, blob, section(&file, ".BTF.base")));
    Some(read.map(|(part, notes)| {
        let (machine, units) = (Machine::of(&file), Vec::new());
        Image { machine, compilers, units, parts: vec![part], notes, failed: Vec::new() }
    }))
}

fn damaged(input: &Input) -> impl Fn(Damage) -> Error {
    |cause| Error::format(format!("the BTF of {} is damaged", input.name), cause)
}

/// `distilled` is the outline of the kernel's types that a module may bring along.
fn part(
    observer: &Observer,
    input: &Input,
    blob: Btf<'_>,
    distilled: Option<&[u8]>,
) -> Result<(Part, Vec<Note>)> {
    let mut notes = vec![Note::Btf];
    let (mut declarations, inherited) = match distilled {
        _ if !blob.is_split() => read(&[blob]).map_err(damaged(input))?,
        Some(base) => {
            Btf::parse(base).and_then(|base| read(&[base, blob])).map_err(damaged(input))?
        }
        None => {
            let (kernel, found) = with_kernel(observer, input, blob)?;
            notes.push(Note::BaseBtf(kernel.display().to_string()));
            found
        }
    };
    for outline in declarations.types.iter_mut().take(inherited).filter(|_| distilled.is_some()) {
        if let Shape::Record(record) = &mut outline.shape {
            record.lacks_members = true;
        }
    }
    Ok((Part { declarations, inherited, ..Part::default() }, notes))
}

/// Reads a module's BTF on top of the nearest `vmlinux` that it fits, or the running kernel's.
fn with_kernel(
    observer: &Observer,
    input: &Input,
    module: Btf<'_>,
) -> Result<(PathBuf, (Declarations, usize))> {
    let own = std::path::absolute(&input.path).unwrap_or_else(|_| input.path.clone());
    let folders = own.ancestors().skip(1).chain([Path::new(RUNNING)]);
    let kernels =
        folders.flat_map(|folder| ["vmlinux", "vmlinux.btf"].map(|name| folder.join(name)));
    let mut misfit = None;
    for kernel in kernels.filter(|kernel| kernel.is_file()) {
        let Ok(bytes) = Bytes::open(&kernel) else { continue };
        let inside = object::File::parse(&*bytes).ok().and_then(|file| section(&file, ".BTF"));
        match Btf::parse(inside.unwrap_or(&bytes)).and_then(|base| read(&[base, module])) {
            Ok(found) => {
                observer.tell(Event::Read(&kernel));
                return Ok((kernel, found));
            }
            Err(_) => drop(misfit.get_or_insert(kernel)),
        }
    }
    let misfit = misfit.map(|kernel| format!(", and does not fit {}", kernel.display()));
    Err(Error::Input(format!(
        "{} is damaged or continues the BTF of a kernel{}: put its own vmlinux beside it",
        input.name,
        misfit.unwrap_or_default()
    )))
}

/// BTF gives a pointer no size. On Linux it is that of `long`, and else the records may prove it.
/// With no pointer in any record, it is 0 for unknown.
fn pointer_size(all: &Declarations) -> Option<u64> {
    let longs = ["long", "long int", "unsigned long", "long unsigned int"];
    let is_long = |id: &TypeId| all[*id].name.as_deref().is_some_and(|name| longs.contains(&name));
    if let Some(size) = all.ids().filter(is_long).find_map(|id| all[id].size) {
        return Some(size);
    }
    let is_pointer = |id: TypeId| all.class(all.element(id).0) == TypeClass::Pointer;
    let records = all.ids().filter_map(|id| Some((all.record(id)?, all[id].size?)));
    let holds_one = |record: &Record| record.fields.iter().any(|field| is_pointer(field.of));
    let records = Vec::from_iter(records.filter(|(record, _)| holds_one(record)));
    // Whether each pointer has 8 bytes to itself, and whether nothing else explains that room.
    let mut rooms = Vec::new();
    for (record, size) in &records {
        let is_small = |id: TypeId| all.size(all.element(id).0, 4).is_some_and(|size| size <= 4);
        for (at, field) in record.fields.iter().enumerate().filter(|(_, own)| is_pointer(own.of)) {
            let next = record.fields.get(at + 1).filter(|_| record.kind != TypeKind::Union);
            let room = next.map_or(*size, |next| next.offset).saturating_sub(field.offset);
            let is_plain = record.fields.iter().all(|other| is_small(other.of));
            let is_unexplained = next.map_or(is_plain, |next| is_small(next.of));
            let needed = all.size(field.of, 8).unwrap_or(0);
            rooms.push((room >= needed, is_unexplained && room == needed && needed > 0));
        }
    }
    match () {
        () if rooms.is_empty() => Some(0),
        () if rooms.iter().any(|(fits, _)| !fits) => Some(4),
        () => rooms.iter().any(|(_, is_proof)| *is_proof).then_some(8),
    }
}
