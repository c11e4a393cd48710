//! The DWARF sections of an object file, ready to read.

use std::borrow::Cow;

use object::{
    BinaryFormat, CompressedData, CompressionFormat, Object, ObjectSection, ObjectSymbol,
    RelocationTarget, SectionIndex,
};

use super::bytes::{number, store, unreadable};
use crate::error::Result;

/// What gcc puts before the names of the sections that it writes under `-flto`, without any code.
const BEFORE_CODE: &str = ".gnu.debuglto_";

/// The sections that describe types, with the references between them filled in.
pub(crate) fn debug_sections<'a>(
    file: &object::File<'a>,
) -> Result<gimli::DwarfSections<Cow<'a, [u8]>>> {
    use gimli::SectionId::{
        DebugAbbrev, DebugInfo, DebugLine, DebugLineStr, DebugStr, DebugStrOffsets,
    };
    let is_debug = |section: &object::Section<'_, '_>| {
        let prefixes = [".debug_", ".zdebug_", BEFORE_CODE];
        section.name().is_ok_and(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)))
    };
    let debug: Vec<SectionIndex> =
        file.sections().filter(is_debug).map(|section| section.index()).collect();
    gimli::DwarfSections::load(|id| {
        let is_needed =
            [DebugAbbrev, DebugInfo, DebugLine, DebugLineStr, DebugStr, DebugStrOffsets]
                .contains(&id);
        let name = id.xcoff_name().filter(|_| file.format() == BinaryFormat::Xcoff);
        let name = name.unwrap_or(id.name());
        let early = || file.section_by_name(&format!("{BEFORE_CODE}{name}"));
        let Some(section) = file.section_by_name(name).or_else(early).filter(|_| is_needed) else {
            return Ok(Cow::Borrowed(&[][..]));
        };
        let mut data = contents(&section).map_err(unreadable)?;
        if file.format() == BinaryFormat::Elf {
            relocate(file, &section, &debug, &mut data);
        }
        Ok(data)
    })
}

/// GNU's older compression renames a section, but not one whose name starts with [`BEFORE_CODE`].
fn contents<'a>(section: &object::Section<'a, '_>) -> object::Result<Cow<'a, [u8]>> {
    let mut stored = section.compressed_data()?;
    let header = stored.data.strip_prefix(b"ZLIB\0\0\0\0").and_then(<[u8]>::split_first_chunk);
    if let (CompressionFormat::None, Some((size, data))) = (stored.format, header) {
        let uncompressed_size = u32::from_be_bytes(*size).into();
        stored = CompressedData { format: CompressionFormat::Zlib, data, uncompressed_size };
    }
    stored.decompress()
}

/// Unrelocated ELF gives wrong names without an error. Other formats store section offsets in
/// place. `object`'s own relocation map refuses RISC-V and AVR, for relocations of code that we
/// never read.
fn relocate(
    file: &object::File<'_>,
    section: &object::Section<'_, '_>,
    debug: &[SectionIndex],
    data: &mut Cow<'_, [u8]>,
) {
    let is_little_endian = file.is_little_endian();
    for (offset, relocation) in section.relocations() {
        let RelocationTarget::Symbol(index) = relocation.target() else { continue };
        let Ok(symbol) = file.symbol_by_index(index) else { continue };
        if !symbol.section_index().is_some_and(|index| debug.contains(&index)) {
            continue;
        }
        let (start, width): (usize, usize) =
            (offset as usize, if relocation.size() == 64 { 8 } else { 4 });
        if let Some(place) = data.to_mut().get_mut(start..start.saturating_add(width)) {
            let stored: u64 =
                if relocation.has_implicit_addend() { number(place, is_little_endian) } else { 0 };
            store(
                place,
                symbol.address().wrapping_add(stored).wrapping_add_signed(relocation.addend()),
                is_little_endian,
            );
        }
    }
}
