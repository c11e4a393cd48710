//! A run of CodeView records, each with a length and a kind.

use ms_codeview::parser::{Parser, ParserError};
use ms_codeview::types::Leaf;

use crate::decls::read::damage::Damage;

/// The index of a stream's first record. Those below it are the primitive types.
pub(super) const FIRST: u32 = 0x1000;

#[derive(Default)]
pub(crate) struct Stream<'a>(pub(super) Vec<(Leaf, &'a [u8])>);

/// Where an object file has its types, if not in itself.
pub(crate) enum Elsewhere {
    /// In the PDB with this GUID and path, as after `/Zi`.
    Pdb([u8; 16], String),
    /// Partly in the object of a precompiled header.
    Precompiled,
}

impl<'a> Stream<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Stream<'a>, Damage> {
        let (mut parser, mut records) = (Parser::new(bytes), Vec::new());
        // An object file may fill its section up with zeros.
        while parser.len() > 3 {
            let length = parser.u16()?;
            let mut record = Parser::new(parser.bytes(length.into())?);
            records.push((Leaf(record.u16()?), record.into_rest()));
        }
        Ok(Stream(records))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether its classes have the mangled names of the Itanium ABI.
    pub fn has_itanium_names(&self) -> bool {
        let classes = [Leaf::LF_CLASS, Leaf::LF_STRUCTURE];
        let mut classes = self.0.iter().filter(|(kind, _)| classes.contains(kind));
        classes.any(|(_, bytes)| memchr::memmem::find(bytes, b"\0_ZTS").is_some())
    }

    pub fn elsewhere(&self) -> Result<Option<Elsewhere>, Damage> {
        Ok(match self.0.first() {
            Some((Leaf::LF_TYPESERVER2, bytes)) => {
                let mut parser = Parser::new(bytes);
                let (guid, _age) = (parser.array()?, parser.u32()?);
                Some(Elsewhere::Pdb(guid, parser.strz()?.to_string()))
            }
            Some((Leaf::LF_PRECOMP, _)) => Some(Elsewhere::Precompiled),
            _ => None,
        })
    }

    /// The record of this index, if it is of this kind.
    pub(super) fn get(&self, index: u32, kind: Leaf) -> Option<Parser<'a>> {
        let (own, bytes) = self.0.get(index.checked_sub(FIRST)? as usize)?;
        (*own == kind).then(|| Parser::new(bytes))
    }
}

/// An offset or a size.
pub(super) fn unsigned(parser: &mut Parser<'_>) -> Result<u64, ParserError> {
    bounded(parser.number()?)
}

pub(super) fn bounded(number: impl TryInto<u64>) -> Result<u64, ParserError> {
    let number = number.try_into().ok();
    number.filter(|number| *number < crate::decls::read::damage::MOST_BYTES).ok_or(ParserError)
}
