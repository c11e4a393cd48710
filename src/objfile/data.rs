//! The constant data of an object file or a linked binary, and where its pointers lead.

use std::cell::RefCell;

use object::{
    BinaryFormat, Object, ObjectKind, ObjectSection, ObjectSymbol, ObjectSymbolTable, Relocation,
    RelocationTarget, SectionIndex,
};
use rustc_hash::FxHashMap;

use super::bytes::number;
use super::symbols::source_name;

/// An address. In an object file it counts within a section.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    section: Option<usize>,
    pub address: u64,
}

impl Place {
    pub fn plus(self, distance: i64) -> Place {
        Place { address: self.address.wrapping_add_signed(distance), ..self }
    }
}

/// A symbol that the file defines.
pub(crate) struct Datum<'a> {
    pub name: &'a str,
    pub start: Place,
    pub end: Place,
}

pub(crate) struct Data<'f, 'a> {
    file: &'f object::File<'a>,
    width: u64,
    /// Those of each section of an object file, or under no section those that the loader applies.
    relocations: RefCell<FxHashMap<Option<usize>, FxHashMap<u64, Relocation>>>,
}

impl<'f, 'a> Data<'f, 'a> {
    pub fn new(file: &'f object::File<'a>, width: u64) -> Data<'f, 'a> {
        Data { file, width, relocations: RefCell::default() }
    }

    fn place(&self, section: Option<SectionIndex>, address: u64) -> Place {
        let is_object = self.file.kind() == ObjectKind::Relocatable;
        Place { section: section.filter(|_| is_object).map(|index| index.0), address }
    }

    /// The symbols of `named`, which is this file or its debug file, whose names start so. Where
    /// the format has no sizes, each reaches to the next symbol.
    pub fn symbols(&self, named: &object::File<'a>, prefix: &str) -> Vec<Datum<'a>> {
        let all = || named.symbols().chain(named.dynamic_symbols());
        let start = |symbol: &object::Symbol<'a, '_>| {
            Some(self.place(Some(symbol.section_index()?), symbol.address()))
        };
        let has_sizes = named.format() == BinaryFormat::Elf;
        let mut starts = Vec::from_iter(all().filter(|_| !has_sizes).filter_map(|own| start(&own)));
        starts.sort_unstable();
        let datum = |symbol: object::Symbol<'a, '_>| {
            let name = source_name(named, symbol.name().ok()?);
            let start = start(&symbol).filter(|_| name.starts_with(prefix))?;
            let end = if has_sizes {
                start.plus(symbol.size() as i64)
            } else {
                let section = named.section_by_index(symbol.section_index()?).ok()?;
                let last =
                    Place { address: section.address().checked_add(section.size())?, ..start };
                starts
                    .get(starts.partition_point(|other| *other <= start))
                    .map_or(last, |next| last.min(*next))
            };
            // The dynamic linker's versions follow an `@`, and LTO renames what it makes local.
            let marks =
                ["@", ".lto_priv.", ".llvm."].into_iter().filter_map(|mark| name.find(mark));
            Some(Datum { name: &name[..marks.min().unwrap_or(name.len())], start, end })
        };
        all().filter_map(datum).collect()
    }

    fn stored(&self, place: Place) -> Option<u64> {
        let read = |section: object::Section<'a, '_>| {
            section.data_range(place.address, self.width).ok()?
        };
        let bytes = match place.section {
            Some(index) => read(self.file.section_by_index(SectionIndex(index)).ok()?),
            None => self.file.sections().filter(|section| section.address() != 0).find_map(read),
        };
        Some(number(bytes?, self.file.is_little_endian()))
    }

    /// The signed number that is stored at `place`, in as many bytes as a pointer has.
    pub fn number(&self, place: Place) -> Option<i64> {
        let unused = 64 - 8 * self.width.clamp(1, 8);
        Some((self.stored(place)? << unused) as i64 >> unused)
    }

    /// Where the pointer at `place` leads, if that is in this file.
    pub fn pointer(&self, place: Place) -> Option<Place> {
        let stored = self.stored(place)?;
        let mut known = self.relocations.borrow_mut();
        let relocations = known.entry(place.section).or_insert_with(|| match place.section {
            Some(index) => self.relocations_of(SectionIndex(index)).unwrap_or_default(),
            None => self.file.dynamic_relocations().into_iter().flatten().collect(),
        });
        let Some(relocation) = relocations.get(&place.address) else {
            return place.section.is_none().then(|| self.place(None, self.unchained(stored)));
        };
        let target = match relocation.target() {
            RelocationTarget::Symbol(index) => {
                let symbol = match place.section {
                    Some(_) => self.file.symbol_by_index(index),
                    None => self.file.dynamic_symbol_table()?.symbol_by_index(index),
                };
                let symbol = symbol.ok()?;
                self.place(Some(symbol.section_index()?), symbol.address())
            }
            RelocationTarget::Section(section) => self.place(Some(section), 0),
            _ => self.place(None, 0),
        };
        let stored = if relocation.has_implicit_addend() { stored } else { 0 };
        Some(target.plus(relocation.addend().wrapping_add(stored as i64)))
    }

    fn relocations_of(&self, index: SectionIndex) -> Option<FxHashMap<u64, Relocation>> {
        let section = self.file.section_by_index(index).ok()?;
        let at = |offset: u64| section.address().wrapping_add(offset);
        Some(section.relocations().map(|(offset, own)| (at(offset), own)).collect())
    }

    /// Mach-O chains its pointers through their high bits, and may count from the image's start.
    fn unchained(&self, stored: u64) -> u64 {
        use object::ObjectSegment as _;
        if self.file.format() != BinaryFormat::MachO || self.width != 8 || stored >> 63 != 0 {
            return stored;
        }
        let text = self.file.segments().find(|segment| segment.name() == Ok(Some("__TEXT")));
        let (base, target) = (text.map_or(0, |text| text.address()), stored & ((1 << 36) - 1));
        if target < base { target.wrapping_add(base) } else { target }
    }
}
