//! The lists of a record's members and of an enum's values.

use ms_codeview::parser::Parser;
use ms_codeview::types::Leaf;
use ms_codeview::types::fields::Field as Entry;

use super::stream::{Stream, bounded};
use crate::decls::read::damage::Damage;
use crate::decls::types::{Base, Field, Record, TypeId, VirtualFunction};
use crate::limits;
use crate::model::{Enumerator, TypeKind};

/// Calls `take` on each entry of a list, which may go on in other records.
fn each<'a>(
    stream: &Stream<'a>,
    mut list: u32,
    mut take: impl FnMut(Entry<'a>) -> Result<(), Damage>,
) -> Result<(), Damage> {
    for _ in 0..limits::NESTING {
        if list == 0 {
            return Ok(());
        }
        let missing = Damage("a list of members is not there");
        let mut parser =
            stream.get(std::mem::take(&mut list), Leaf::LF_FIELDLIST).ok_or(missing)?;
        // The library's own iterator would end at a bad entry, and so lose members in silence.
        while let Some(padding) = parser.peek_rest().iter().position(|byte| *byte < 0xf0) {
            parser.skip(padding)?;
            match Entry::parse(&mut parser)? {
                Entry::Index(next) => list = next.0,
                entry => take(entry)?,
            }
        }
    }
    Err(Damage("a list of members has no end"))
}

/// Values are stored with any sign, so those of an enum of `bits` get that of its type.
pub(super) fn enumerators(
    stream: &Stream<'_>,
    list: u32,
    bits: u32,
    is_signed: bool,
) -> Result<Vec<Enumerator>, Damage> {
    let (mut values, spare) = (Vec::new(), 128 - bits.clamp(1, 128));
    each(stream, list, |entry| {
        if let Entry::Enumerate(own) = entry {
            let raw = i128::try_from(own.value).or(Err(Damage("an enumerator is no integer")))?;
            let value = if is_signed {
                raw << spare >> spare
            } else {
                ((raw as u128) << spare >> spare) as _
            };
            values.push(Enumerator { name: own.name.to_string(), value });
        }
        Ok(())
    })?;
    Ok(values)
}

/// A record with its members flat, and each of its virtual bases with its place in the vbtable.
pub(super) fn record(
    stream: &Stream<'_>,
    list: u32,
    kind: TypeKind,
) -> Result<(Record, Vec<(TypeId, u64)>), Damage> {
    let (mut record, mut slots) = (Record { kind, ..Record::default() }, Vec::new());
    each(stream, list, |entry| {
        let mut method = |name: String, attributes: u16| {
            record.has_behaviour = true;
            // Virtual or pure, and for each whether it is the first of its name.
            if matches!(attributes >> 2 & 7, 1 | 4..=6) {
                record.virtual_functions.push(VirtualFunction { name, symbol: None, slot: None });
            }
        };
        match entry {
            Entry::OneMethod(own) => method(own.name.to_string(), own.attr),
            Entry::Method(own) => {
                let overloads = stream.get(own.methods.0, Leaf::LF_METHODLIST);
                let mut overloads = overloads.unwrap_or(Parser::new(&[]));
                while let Ok(attributes) = overloads.u16() {
                    overloads.skip(if matches!(attributes >> 2 & 7, 4 | 6) { 10 } else { 6 })?;
                    method(own.name.to_string(), attributes);
                }
            }
            Entry::Member(own) => {
                const PUBLIC: u16 = 3;
                record.has_behaviour |= own.attr & 3 != PUBLIC;
                let name = (!own.name.is_empty()).then(|| own.name.to_string());
                let (of, offset) = (TypeId(own.ty.0), bounded(own.offset)?);
                let mut field = Field { name, of, offset, ..Field::default() };
                if let Some(mut bits) = stream.get(own.ty.0, Leaf::LF_BITFIELD) {
                    let (of, width, position) = (bits.u32()?, bits.u8()?, bits.u8()?);
                    let first = offset * 8 + u64::from(position);
                    (field.of, field.offset) = (TypeId(of), first / 8);
                    field.bits = Some((first, width.into()));
                }
                record.fields.push(field);
            }
            Entry::BaseClass(own) => {
                record
                    .bases
                    .push(Base { of: TypeId(own.ty.0), offset: Some(bounded(own.offset)?) });
            }
            Entry::DirectVirtualBaseClass(own) => {
                let of = TypeId(own.fixed.btype.get().0);
                record.bases.push(Base { of, offset: None });
                record.vbptr_offset = bounded(own.vbpoff).ok();
                slots.extend(bounded(own.vboff).map(|slot| (of, slot)));
            }
            Entry::IndirectVirtualBaseClass(own) => {
                record.vbptr_offset = bounded(own.vbpoff).ok();
                slots.extend(bounded(own.vboff).map(|at| (TypeId(own.fixed.btype.get().0), at)));
            }
            Entry::VFuncTable(_) => record.has_own_vptr = true,
            _ => {}
        }
        Ok(())
    })?;
    Ok((record, slots))
}
