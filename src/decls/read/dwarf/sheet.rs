//! The sections that a run of units is read from, and one space of addresses for all of them.

use std::sync::OnceLock;

use gimli::{AttributeValue, Dwarf, SectionId, UnitHeader};
use rustc_hash::FxHashMap;

use super::graph::Link;
use crate::objfile::{DebugSections, Reader};

/// An address is a sheet's number, a bit for `.debug_types`, and an offset in the section.
const SHEET_SHIFT: u32 = 40;
const IN_TYPES: u64 = 1 << 39;

/// The address of the type that each signature stands for, file by file.
pub(super) type Signatures = FxHashMap<(usize, u64), u64>;

/// One file's debug info, or one unit's share of a package.
pub(crate) struct Sheet<'a> {
    pub dwarf: Dwarf<Reader<'a>>,
    /// The sheet that has what dwz moved out of this one.
    pub shared: Option<usize>,
    /// For split debug info, the place of the unit that stands for it in the binary.
    pub skeleton: Option<usize>,
    /// The unit that each table of lines belongs to, once a type unit has asked.
    pub(super) line_owners: OnceLock<FxHashMap<usize, usize>>,
}

impl<'a> Sheet<'a> {
    /// The sheets of one file.
    pub fn all(sections: &'a DebugSections<'a>) -> gimli::Result<Vec<Sheet<'a>>> {
        let sheet = |dwarf: Dwarf<Reader<'a>>| Sheet {
            dwarf,
            shared: None,
            skeleton: None,
            line_owners: OnceLock::new(),
        };
        let whole = sections.dwarf();
        let Some(package) = sections.package()? else { return Ok(vec![sheet(whole)]) };
        let units = (1..=package.cu_index.unit_count()).map(|row| package.cu_sections(row, &whole));
        let types = (1..=package.tu_index.unit_count()).map(|row| package.tu_sections(row, &whole));
        units.chain(types).map(|dwarf| dwarf.map(sheet)).collect()
    }

    /// The number that ties its split unit to a skeleton.
    pub fn split_id(&self) -> Option<u64> {
        let mut headers = self.dwarf.units();
        let mut headers = std::iter::from_fn(|| headers.next().ok()?);
        headers.find_map(|header| Some(self.dwarf.unit(header).ok()?.dwo_id?.0))
    }

    pub(super) fn headers(&self) -> gimli::Result<Vec<UnitHeader<Reader<'a>>>> {
        let (mut units, mut types) = (self.dwarf.units(), self.dwarf.type_units());
        let units = std::iter::from_fn(|| units.next().transpose());
        units.chain(std::iter::from_fn(|| types.next().transpose())).collect()
    }
}

/// Turns the references of one unit into addresses.
#[derive(Clone, Copy)]
pub(super) struct Addresses<'s> {
    /// Where the unit starts.
    pub start: u64,
    pub length: u64,
    sheet: usize,
    shared: Option<usize>,
    file: usize,
    signatures: &'s Signatures,
}

impl<'s> Addresses<'s> {
    pub fn new(
        header: &UnitHeader<Reader<'_>>,
        sheet: usize,
        shared: Option<usize>,
        file: usize,
        signatures: &'s Signatures,
    ) -> Addresses<'s> {
        let (start, length) = (start_of(header, sheet), header.length_including_self() as u64);
        Addresses { start, length, sheet, shared, file, signatures }
    }

    #[inline]
    pub fn link(&self, value: &AttributeValue<Reader<'_>>) -> Link {
        let within = |sheet: usize, offset: usize| {
            Some(offset as u64).filter(|at| *at < IN_TYPES).map(|at| base(sheet) + at)
        };
        let address = match *value {
            AttributeValue::UnitRef(offset) => {
                Some(offset.0 as u64).filter(|at| *at < self.length).map(|at| self.start + at)
            }
            AttributeValue::DebugInfoRef(offset) => within(self.sheet, offset.0),
            AttributeValue::DebugInfoRefSup(offset) => {
                self.shared.and_then(|sheet| within(sheet, offset.0))
            }
            AttributeValue::DebugTypesRef(signature) => {
                self.signatures.get(&(self.file, signature.0)).copied()
            }
            _ => None,
        };
        address.map_or(Link::BROKEN, Link::at)
    }

    /// The offset in this unit to which a link leads.
    pub fn local(&self, link: Link) -> Option<usize> {
        let offset = link.address()?.checked_sub(self.start)?;
        (offset < self.length).then_some(offset as usize)
    }
}

fn base(sheet: usize) -> u64 {
    (sheet as u64) << SHEET_SHIFT
}

pub(super) fn start_of(header: &UnitHeader<Reader<'_>>, sheet: usize) -> u64 {
    let section = if header.section() == SectionId::DebugTypes { IN_TYPES } else { 0 };
    base(sheet) + section + header.offset().0 as u64
}
