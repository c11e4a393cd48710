//! What an object file's symbols hold: their bytes, and the symbols that their pointers lead to.

use std::cell::RefCell;
use std::collections::BTreeMap;

use object::{
    Architecture, BinaryFormat, Object, ObjectSection, ObjectSymbol, Relocation, RelocationTarget,
    SectionIndex, SymbolKind,
};
use rustc_hash::FxHashMap;

use super::bytes::number;

/// One pointer-sized word of a symbol's data.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Word<'a> {
    Number(i64),
    /// The address of this symbol, or of an unnamed place when the name is empty.
    Address(&'a str),
}

#[derive(Clone, Copy)]
struct Place {
    section: SectionIndex,
    address: u64,
    size: u64,
}

/// The symbols of one file, under the names that the source gave them.
pub(crate) struct Symbols<'a> {
    file: object::File<'a>,
    places: FxHashMap<&'a str, Place>,
    by_address: BTreeMap<(usize, u64), &'a str>,
    /// Each section's relocations by offset, read once: in Mach-O one section holds every vtable.
    relocations: RefCell<FxHashMap<SectionIndex, FxHashMap<u64, Relocation>>>,
}

impl<'a> Symbols<'a> {
    pub fn new(file: object::File<'a>) -> Symbols<'a> {
        let mut places = FxHashMap::default();
        let mut by_address = BTreeMap::new();
        let thumb_bit = u64::from(file.architecture() == Architecture::Arm);
        for symbol in file.symbols().filter(|symbol| symbol.kind() != SymbolKind::Section) {
            let (Some(section), Ok(name)) = (symbol.section_index(), symbol.name()) else {
                continue;
            };
            if !name.starts_with(['$', '.']) && !name.starts_with("ltmp") {
                let (name, address) = (source_name(&file, name), symbol.address());
                let size: u64 = if file.format() == BinaryFormat::Coff { 0 } else { symbol.size() };
                places.insert(name, Place { section, address, size });
                by_address.entry((section.0, address & !thumb_bit)).or_insert(name);
            }
        }
        Symbols { file, places, by_address, relocations: RefCell::default() }
    }

    /// The names of all that the file defines, in no order.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.places.keys().copied()
    }

    pub fn is_little_endian(&self) -> bool {
        self.file.is_little_endian()
    }

    /// A symbol's bytes. Where the format has no sizes, they reach to the next symbol.
    pub fn bytes(&self, name: &str) -> Option<&'a [u8]> {
        let place = *self.places.get(name)?;
        let section = self.file.section_by_index(place.section).ok()?;
        let rest =
            section.data().ok()?.get(place.address.checked_sub(section.address())? as usize..)?;
        let next = self
            .by_address
            .range((place.section.0, place.address + 1)..(place.section.0 + 1, 0))
            .next();
        let size = if place.size > 0 {
            place.size
        } else {
            next.map_or(u64::MAX, |((_, at), _)| at - place.address)
        };
        Some(&rest[..rest.len().min(size.try_into().unwrap_or(usize::MAX))])
    }

    /// A symbol's data as words of `width` bytes.
    pub fn words(&self, name: &str, width: usize) -> Option<Vec<Word<'a>>> {
        let place = *self.places.get(name)?;
        let section = self.file.section_by_index(place.section).ok()?;
        let mut known = self.relocations.borrow_mut();
        let relocations =
            known.entry(place.section).or_insert_with(|| section.relocations().collect());
        let start = place.address.checked_sub(section.address())?;
        let unused_bits: usize = 64 - 8 * width.clamp(1, 8);
        let word = |(index, bytes): (usize, &[u8])| -> Word<'a> {
            let stored = number(bytes, self.is_little_endian());
            match relocations.get(&(start + (index * width) as u64)) {
                Some(relocation) => {
                    Word::Address(self.destination(relocation, stored).unwrap_or_default())
                }
                None => Word::Number((stored << unused_bits) as i64 >> unused_bits),
            }
        };
        Some(self.bytes(name)?.chunks_exact(width.clamp(1, 8)).enumerate().map(word).collect())
    }

    fn destination(&self, relocation: &Relocation, stored: u64) -> Option<&'a str> {
        let stored: u64 = if relocation.has_implicit_addend() { stored } else { 0 };
        let (section, address) = match relocation.target() {
            RelocationTarget::Symbol(index) => {
                let symbol = self.file.symbol_by_index(index).ok()?;
                let name = symbol.name().ok()?;
                if symbol.kind() != SymbolKind::Section && !name.starts_with('.') {
                    return Some(source_name(&self.file, name));
                }
                (symbol.section_index()?, symbol.address().wrapping_add(stored))
            }
            RelocationTarget::Section(section) => (section, stored),
            _ => return None,
        };
        self.by_address.get(&(section.0, address.wrapping_add_signed(relocation.addend()))).copied()
    }
}

/// Mach-O and 32-bit Windows put an underscore before each C name.
pub(super) fn source_name<'a>(file: &object::File<'_>, name: &'a str) -> &'a str {
    let has_prefix = file.format() == BinaryFormat::MachO
        || (file.format() == BinaryFormat::Coff && file.architecture() == Architecture::I386);
    name.strip_prefix('_').filter(|_| has_prefix).unwrap_or(name)
}
