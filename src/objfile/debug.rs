//! The DWARF sections of a file, ready to read.

use std::borrow::Cow;

use gimli::{Dwarf, DwarfPackage, EndianSlice, RunTimeEndian, SectionId};
use object::{
    BinaryFormat, CompressedData, CompressionFormat, Object, ObjectKind, ObjectSection,
    ObjectSymbol, RelocationTarget, SectionIndex,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::bytes::{number, store};
use crate::limits;

pub(crate) type Reader<'a> = EndianSlice<'a, RunTimeEndian>;

/// Those that describe types, and `.debug_addr`, without which gimli opens no unit of clang's.
const NEEDED: [SectionId; 15] = [
    SectionId::DebugInfo,
    SectionId::DebugStr,
    SectionId::DebugLine,
    SectionId::DebugTypes,
    SectionId::DebugAbbrev,
    SectionId::DebugAddr,
    SectionId::DebugLineStr,
    SectionId::DebugStrOffsets,
    SectionId::DebugCuIndex,
    SectionId::DebugTuIndex,
    SectionId::DebugLoc,
    SectionId::DebugLocLists,
    SectionId::DebugRngLists,
    SectionId::DebugMacinfo,
    SectionId::DebugMacro,
];
/// The rest are needed only because gimli cuts each unit's share out of them in a package.
const NEEDED_UNSPLIT: usize = 8;

/// Before this, gcc keeps the debug info of an object file that has no code yet.
const LTO_PREFIX: &str = ".gnu.debuglto_";

/// Uncompressed, and with the references between them filled in.
pub(crate) struct DebugSections<'a> {
    data: Vec<Cow<'a, [u8]>>,
    endian: RunTimeEndian,
    is_split: bool,
}

/// Whether a file has DWARF of its own, or with `is_split` that of a `.dwo` or `.dwp` file.
pub(crate) fn has_dwarf(file: &object::File<'_>, is_split: bool) -> bool {
    let is_stored = |index: &SectionIndex| {
        file.section_by_index(*index).is_ok_and(|own| own.file_range().is_some_and(|at| at.1 > 0))
    };
    find(file, is_split)[0].iter().any(is_stored)
}

/// The sections of each needed kind. An object file has one for each of its type units.
fn find(file: &object::File<'_>, is_split: bool) -> [Vec<SectionIndex>; NEEDED.len()] {
    let mut found: [[Vec<SectionIndex>; NEEDED.len()]; 2] = Default::default();
    for section in file.sections() {
        let Ok(whole) = section.name() else { continue };
        let early = whole.strip_prefix(LTO_PREFIX);
        let name = early.unwrap_or(whole).trim_start_matches(['.', '_']);
        let name = name.strip_prefix('z').unwrap_or(name);
        if !name.starts_with('d') {
            continue;
        }
        let is_it = |id: &SectionId| {
            let own = match file.format() {
                _ if is_split => id.dwo_name(),
                BinaryFormat::Xcoff => id.xcoff_name(),
                _ => Some(id.name()),
            };
            // Mach-O cuts a name off after 16 bytes.
            let is_cut = file.format() == BinaryFormat::MachO && whole.len() == 16;
            own.is_some_and(|own| own[1..] == *name || is_cut && own[1..].starts_with(name))
        };
        if let Some(kind) =
            NEEDED.iter().position(is_it).filter(|at| is_split || *at < NEEDED_UNSPLIT)
        {
            found[usize::from(early.is_some())][kind].push(section.index());
        }
    }
    let [plain, early] = found;
    if plain[0].is_empty() && !early[0].is_empty() { early } else { plain }
}

impl<'a> DebugSections<'a> {
    /// The error is the cause, for a message that names the file.
    pub fn load(file: &object::File<'a>, is_split: bool) -> Result<DebugSections<'a>, String> {
        let kinds = find(file, is_split);
        // Where each section starts among those of its kind.
        let mut starts = FxHashMap::default();
        let mut stored = Vec::new();
        for indices in &kinds {
            let mut start: u64 = 0;
            for index in indices {
                let section = file.section_by_index(*index).map_err(|cause| cause.to_string())?;
                let data = packed(&section).map_err(|cause| cause.to_string())?;
                if data.uncompressed_size / limits::COMPRESSION > data.data.len() as u64 {
                    let limit = limits::COMPRESSION;
                    return Err(format!(
                        "a section claims to unpack to over {limit} times its size"
                    ));
                }
                starts.insert(*index, start);
                start = start.saturating_add(data.uncompressed_size);
                stored.push(data);
            }
        }
        // Handing work to another thread pays only where there is some.
        let is_packed = |data: &CompressedData<'_>| {
            data.format != CompressionFormat::None && data.data.len() > 1 << 16
        };
        let unpacked: object::Result<Vec<_>> = match stored.iter().any(is_packed) {
            true => stored.into_par_iter().with_max_len(1).map(|data| data.decompress()).collect(),
            false => stored.into_iter().map(|data| data.decompress()).collect(),
        };
        let mut unpacked = unpacked.map_err(|cause| cause.to_string())?.into_iter();
        let join = |indices: &Vec<SectionIndex>| {
            let mut whole = Cow::Borrowed(&[][..]);
            for (index, mut data) in indices.iter().zip(&mut unpacked) {
                if file.format() == BinaryFormat::Elf && file.kind() == ObjectKind::Relocatable {
                    relocate(file, *index, &starts, &mut data);
                }
                if whole.is_empty() { whole = data } else { whole.to_mut().extend(&*data) }
            }
            whole
        };
        let endian =
            if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
        Ok(DebugSections { data: kinds.iter().map(join).collect(), endian, is_split })
    }

    fn get(&self, id: SectionId) -> Reader<'_> {
        let kind = NEEDED.iter().position(|own| *own == id);
        EndianSlice::new(kind.map_or(&[], |kind| &self.data[kind]), self.endian)
    }

    pub fn dwarf(&self) -> Dwarf<Reader<'_>> {
        let Ok(mut dwarf) = Dwarf::load(|id| Ok::<_, std::convert::Infallible>(self.get(id)));
        if self.is_split {
            dwarf.file_type = gimli::DwarfFileType::Dwo;
        }
        dwarf
    }

    /// The index of a `.dwp` file.
    pub fn package(&self) -> gimli::Result<Option<DwarfPackage<Reader<'_>>>> {
        let load = || DwarfPackage::load(|id| Ok(self.get(id)), EndianSlice::new(&[], self.endian));
        (!self.get(SectionId::DebugCuIndex).is_empty()).then(load).transpose()
    }
}

/// GNU's older compression renames a section, but not one whose name starts with [`LTO_PREFIX`].
fn packed<'a>(section: &object::Section<'a, '_>) -> object::Result<CompressedData<'a>> {
    let stored = section.compressed_data()?;
    let header = stored.data.strip_prefix(b"ZLIB\0\0\0\0").and_then(<[u8]>::split_first_chunk);
    let (CompressionFormat::None, Some((size, data))) = (stored.format, header) else {
        return Ok(stored);
    };
    let uncompressed_size = u32::from_be_bytes(*size).into();
    Ok(CompressedData { format: CompressionFormat::Zlib, data, uncompressed_size })
}

/// Unrelocated ELF gives wrong names without an error. Other formats store section offsets in
/// place. `object`'s own relocation map refuses RISC-V and AVR, for relocations of code that we
/// never read.
fn relocate(
    file: &object::File<'_>,
    section: SectionIndex,
    starts: &FxHashMap<SectionIndex, u64>,
    data: &mut Cow<'_, [u8]>,
) {
    let is_little_endian = file.is_little_endian();
    let Ok(section) = file.section_by_index(section) else { return };
    for (offset, relocation) in section.relocations() {
        let RelocationTarget::Symbol(index) = relocation.target() else { continue };
        let Ok(symbol) = file.symbol_by_index(index) else { continue };
        let Some(base) = symbol.section_index().and_then(|index| starts.get(&index)) else {
            continue;
        };
        let (start, width) = (offset as usize, if relocation.size() == 64 { 8 } else { 4 });
        if let Some(place) = data.to_mut().get_mut(start..start.saturating_add(width)) {
            let stored =
                if relocation.has_implicit_addend() { number(place, is_little_endian) } else { 0 };
            let value = symbol.address().wrapping_add(*base).wrapping_add(stored);
            store(place, value.wrapping_add_signed(relocation.addend()), is_little_endian);
        }
    }
}
