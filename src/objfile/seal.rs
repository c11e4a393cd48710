//! Edits a probe's object file so that linking it cannot run any of the user's code.
//!
//! Start-up and exit lists are turned into plain data that nothing refers to. The user's global
//! symbols are renamed, so that a `main`, `malloc` or `write` of theirs never stands in for ours or
//! for the C library's. No compiler flag does either, and objcopy is not there for every target.

use object::{
    BinaryFormat, Object, ObjectSection, ObjectSymbol, RelocationTarget, SymbolFlags, SymbolIndex,
};

use super::bytes::{number, parse, store, unreadable};
use super::symbols::source_name;
use crate::error::Result;

const START_UP_SECTIONS: &[&str] = &[
    ".init",
    ".fini",
    ".preinit_array",
    ".ctors",
    ".dtors",
    ".CRT$",
    ".drectve",
    "__mod_init_func",
    "__mod_term_func",
    "__init_offsets",
    "__objc_nl",
    "__objc_catlist",
    ".deplibs",
    ".linker-options",
    ".interp",
];

/// What to leave in place.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Sealing<'a> {
    /// Leave undefined symbols for the linker. Otherwise COFF ones, which its linkers refuse even
    /// in dead code, are pointed at any address.
    pub keeps_undefined: bool,
    /// The start-up functions that must still run, on ELF. The others in their list become
    /// `layoutprobe_nothing`.
    pub start_up: &'a [&'a str],
}

/// Whether the object has no code that runs at start-up, and no global symbol but ours.
pub(crate) fn is_inert(bytes: &[u8]) -> Result<bool> {
    let file = parse(bytes)?;
    Ok(start_up_sections(&file).next().is_none() && user_symbols(&file).is_empty())
}

/// Whether the object has a function that the loader would call to choose another.
pub(crate) fn has_resolvers(bytes: &[u8]) -> Result<bool> {
    Ok(!indirect_functions(&parse(bytes)?).is_empty())
}

fn indirect_functions(file: &object::File<'_>) -> Vec<SymbolIndex> {
    let is_indirect = |symbol: &object::Symbol<'_, '_>| matches!(symbol.flags(), SymbolFlags::Elf { st_info, .. } if st_info.st_type() == object::elf::STT_GNU_IFUNC);
    file.symbols().filter(is_indirect).map(|symbol| symbol.index()).collect()
}

/// A copy of a shared ELF library whose initialisers the loader does not call. It has no name of
/// its own either, so a program finds it by its path. The tags are those of `Elf_Dyn`.
pub(crate) fn seal_library(bytes: &[u8]) -> Result<Vec<u8>> {
    const INIT: usize = 12;
    const SONAME: usize = 14;
    const INIT_ARRAYSZ: usize = 27;
    let file = parse(bytes)?;
    let mut image = Image { bytes: bytes.to_vec(), is_little_endian: file.is_little_endian() };
    let w = if file.is_64() { 8 } else { 4 };
    let mut edit = || -> Option<()> {
        let (start, size) = file.section_by_name(".dynamic")?.file_range()?;
        for at in (start as usize..).step_by(2 * w).take(size as usize / (2 * w)) {
            if [INIT, SONAME, INIT_ARRAYSZ].contains(&image.get(at, w)?) {
                image.set(at, w, INIT_ARRAYSZ)?;
                image.set(at + w, w, 0)?;
            }
        }
        Some(())
    };
    edit().map(|()| image.bytes).ok_or_else(|| unreadable("it is no shared ELF library"))
}

fn start_up_sections<'a, 'f>(
    file: &'f object::File<'a>,
) -> impl Iterator<Item = object::Section<'a, 'f>> {
    file.sections().filter(|section| {
        section.name().is_ok_and(|name| START_UP_SECTIONS.iter().any(|s| name.starts_with(s)))
    })
}

/// Mangled C++ names stay, as they clash with nothing in C and may be shared with the C++ library;
/// but a replaced `operator new` or `delete` would serve that library's start-up code.
fn user_symbols<'a>(file: &object::File<'a>) -> Vec<(SymbolIndex, &'a str)> {
    let is_kept = |name: &str| {
        let is_mangled =
            name.starts_with("_Z") && !name.starts_with("_Zn") && !name.starts_with("_Zd");
        is_mangled
            || name.starts_with(['.', '?'])
            || name.starts_with("layoutprobe_")
            || name == "__wrap___objc_exec_class"
    };
    file.symbols()
        .filter(|symbol| symbol.is_global() && !symbol.is_undefined())
        .filter_map(|symbol| Some((symbol.index(), symbol.name().ok()?)))
        .filter(|(_, name)| !is_kept(source_name(file, name)))
        .collect()
}

/// A sealed copy of an ELF, COFF or 64-bit Mach-O object.
pub(crate) fn seal(bytes: &[u8], sealing: Sealing<'_>) -> Result<Vec<u8>> {
    let file = parse(bytes)?;
    let mut image = Image { bytes: bytes.to_vec(), is_little_endian: file.is_little_endian() };
    let sealed = match file.format() {
        BinaryFormat::Elf => seal_elf(&file, &mut image, sealing),
        BinaryFormat::Coff => seal_coff(&file, &mut image, sealing),
        BinaryFormat::MachO if file.is_64() => seal_mach_o(&file, &mut image),
        _ => None,
    };
    sealed
        .map(|()| image.bytes)
        .ok_or_else(|| unreadable("its format cannot be prepared for running; use --no-run"))
}

/// A file's bytes. Each access is none when it lies outside them.
struct Image {
    bytes: Vec<u8>,
    is_little_endian: bool,
}

impl Image {
    fn get(&self, at: usize, width: usize) -> Option<usize> {
        number(self.bytes.get(at..at.checked_add(width)?)?, self.is_little_endian).try_into().ok()
    }

    fn set(&mut self, at: usize, width: usize, value: usize) -> Option<()> {
        store(self.bytes.get_mut(at..at.checked_add(width)?)?, value as u64, self.is_little_endian);
        Some(())
    }

    fn overwrite(&mut self, at: usize, bytes: &[u8]) -> Option<()> {
        self.bytes.get_mut(at..at.checked_add(bytes.len())?)?.copy_from_slice(bytes);
        Some(())
    }

    /// Adds a new name for each of the user's symbols to the string table that starts at `table`
    /// and ends the file. `point` stores the name's offset in the symbol's entry.
    fn rename(
        &mut self,
        file: &object::File<'_>,
        table: usize,
        point: impl Fn(&mut Image, usize, usize) -> Option<()>,
    ) -> Option<()> {
        for (index, name) in user_symbols(file) {
            let offset = self.bytes.len().checked_sub(table)?;
            self.bytes.extend_from_slice(format!("_user_{name}\0").as_bytes());
            point(self, index.0, offset)?;
        }
        Some(())
    }

    /// Copies a string table to the end of the file, where it can grow, and gives its new start.
    fn move_to_end(&mut self, start: usize, size: usize) -> Option<usize> {
        let (new_start, end) =
            (self.bytes.len(), start.checked_add(size).filter(|end| *end <= self.bytes.len())?);
        self.bytes.extend_from_within(start..end);
        Some(new_start)
    }
}

/// Offsets are those of `Elf_Ehdr`, `Elf_Shdr`, `Elf_Sym` and `Elf_Rela` in the System V ABI, for
/// words of `w` bytes.
fn seal_elf(file: &object::File<'_>, image: &mut Image, sealing: Sealing<'_>) -> Option<()> {
    const PROGBITS: usize = 1;
    const FUNC: usize = 2;
    const SYMTAB: usize = 2;
    let w: usize = if file.is_64() { 8 } else { 4 };
    let (headers, header_size) = (image.get(24 + 2 * w, w)?, image.get(34 + 3 * w, 2)?);
    let header = |index: usize| headers + index * header_size;
    let (sh_type, sh_offset, sh_size, sh_link, sh_entsize) =
        (4, 8 + 2 * w, 8 + 3 * w, 8 + 4 * w, 16 + 5 * w);
    for section in start_up_sections(file) {
        let is_wanted = |(_, relocation): (u64, object::Relocation)| -> bool {
            let RelocationTarget::Symbol(index) = relocation.target() else { return false };
            let section =
                file.symbol_by_index(index).ok().and_then(|symbol| symbol.section_index());
            let name = section.and_then(|index| file.section_by_index(index).ok()?.name().ok());
            name.is_some_and(|name| {
                sealing.start_up.iter().any(|function| name.ends_with(function))
            })
        };
        let wanted: Vec<bool> = section.relocations().map(is_wanted).collect();
        if wanted.contains(&true) {
            let nothing = file.symbol_by_name("layoutprobe_nothing")?.index().0;
            let list =
                header(file.section_by_name(&format!(".rela{}", section.name().ok()?))?.index().0);
            for entry in (0..wanted.len()).filter(|entry| !wanted[*entry]) {
                let r_info = image.get(list + sh_offset, w)? + entry * 3 * w + w;
                let type_bits: usize = if file.is_64() { 32 } else { 8 };
                image.set(
                    r_info,
                    w,
                    nothing << type_bits | image.get(r_info, w)? & ((1 << type_bits) - 1),
                )?;
                image.set(r_info + w, w, 0)?;
            }
        } else {
            // Without its dot, the name means nothing to a linker.
            let at = header(section.index().0);
            image.set(at, 4, image.get(at, 4)? + 1)?;
            image.set(at + sh_type, 4, PROGBITS)?;
        }
    }
    let mut all_headers = file.sections().map(|section| header(section.index().0));
    let symbols = all_headers.find(|at| image.get(at + sh_type, 4) == Some(SYMTAB))?;
    let (first, entry_size) =
        (image.get(symbols + sh_offset, w)?, image.get(symbols + sh_entsize, w)?);
    // The loader would call the resolver of an indirect function, and leaves a plain one alone.
    for symbol in indirect_functions(file) {
        let st_info = first + symbol.0 * entry_size + if file.is_64() { 4 } else { 12 };
        image.set(st_info, 1, image.get(st_info, 1)? & 0xf0 | FUNC)?;
    }
    let strings = header(image.get(symbols + sh_link, 4)?);
    let table =
        image.move_to_end(image.get(strings + sh_offset, w)?, image.get(strings + sh_size, w)?)?;
    image
        .rename(file, table, |image, index, name| image.set(first + index * entry_size, 4, name))?;
    image.set(strings + sh_offset, w, table)?;
    image.set(strings + sh_size, w, image.bytes.len() - table)
}

/// Offsets are those of the PE format's file header, section table and symbol table, also in the
/// "bigobj" form.
fn seal_coff(file: &object::File<'_>, image: &mut Image, sealing: Sealing<'_>) -> Option<()> {
    const STATIC: usize = 3;
    let is_big = matches!(file, object::File::CoffBig(_));
    let (sections, pointer_at, number_width) =
        if is_big { (56, 48, 4) } else { (20 + image.get(16, 2)?, 8, 2) };
    let (first, entry_size) = (image.get(pointer_at, 4)?, 16 + number_width);
    let table: usize = first + image.get(pointer_at + 4, 4)? * entry_size;
    for section in start_up_sections(file) {
        image.overwrite(sections + (section.index().0 - 1) * 40, b".unused\0")?;
    }
    let code = file.section_by_name(".text")?.index().0;
    for symbol in file
        .symbols()
        .filter(|symbol| symbol.is_undefined() && !symbol.is_weak() && !sealing.keeps_undefined)
    {
        let entry = first + symbol.index().0 * entry_size;
        image.set(entry + 12, number_width, code)?;
        image.set(entry + 14 + number_width, 1, STATIC)?;
    }
    image.bytes.truncate(table + image.get(table, 4)?);
    image.rename(file, table, |image, index, name| {
        image.set(first + index * entry_size, 4, 0)?;
        image.set(first + index * entry_size + 4, 4, name)
    })?;
    image.set(table, 4, image.bytes.len() - table)
}

/// Offsets are those of `mach_header_64`, `segment_command_64`, `section_64`, `symtab_command` and
/// `nlist_64`.
fn seal_mach_o(file: &object::File<'_>, image: &mut Image) -> Option<()> {
    const SYMTAB: usize = 0x2;
    const SEGMENT: usize = 0x19;
    let commands = std::iter::successors(Some(32), |at| Some(at + image.get(at + 4, 4)?))
        .take(image.get(16, 4)?);
    let find = |kind: usize| commands.clone().find(|at| image.get(*at, 4) == Some(kind));
    let (segment, symbols) = (find(SEGMENT)?, find(SYMTAB)?);
    for section in start_up_sections(file) {
        let at = segment + 72 + (section.index().0 - 1) * 80;
        image.overwrite(at, b"__unused\0\0\0\0\0\0\0\0")?;
        image.set(at + 64, 4, 0)?;
    }
    let first = image.get(symbols + 8, 4)?;
    let table = image.move_to_end(image.get(symbols + 16, 4)?, image.get(symbols + 20, 4)?)?;
    image.rename(file, table, |image, index, name| image.set(first + index * 16, 4, name))?;
    image.set(symbols + 16, 4, table)?;
    image.set(symbols + 20, 4, image.bytes.len() - table)
}
