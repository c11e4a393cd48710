//! The alignments that a type's debug info leaves room for. They are never reported: debug info
//! does not record packing, so they only tell when another figure needs a second look.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use crate::decls::{Declarations, Record, Shape, TypeId};
use crate::limits;

const ANY: RangeInclusive<u64> = 1..=u64::MAX;

/// What the target says of its scalars.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Scalars {
    pub pointer_size: u64,
    /// Up to here, a scalar is aligned to its size.
    pub greatest_align: u64,
}

pub(super) struct Alignments<'a> {
    declarations: &'a Declarations,
    scalars: Scalars,
    known: FxHashMap<TypeId, RangeInclusive<u64>>,
}

/// The greatest power of two that divides `number`.
fn evenness(number: u64) -> u64 {
    1_u64.checked_shl(number.trailing_zeros()).unwrap_or(u64::MAX)
}

impl<'a> Alignments<'a> {
    pub fn new(declarations: &'a Declarations, scalars: Scalars) -> Alignments<'a> {
        Alignments { declarations, scalars, known: FxHashMap::default() }
    }

    /// The alignment that the debug info states for a type. clang states what the source asked for,
    /// even where a member needs more, so it counts only if none can.
    pub fn stated(&mut self, id: TypeId) -> Option<u64> {
        let declarations = self.declarations;
        let align = declarations.layers(id).find_map(|layer| declarations[layer].declared_align)?;
        (align.is_power_of_two() && !declarations.is_atomic(id) && *self.of(id, 0).end() == align)
            .then_some(align)
    }

    pub fn of(&mut self, id: TypeId, depth: usize) -> RangeInclusive<u64> {
        if let Some(known) = self.known.get(&id) {
            return known.clone();
        }
        let (declared, Scalars { pointer_size, greatest_align }) =
            (&self.declarations[id], self.scalars);
        let exactly = |align: u64| align..=align;
        let size = self.declarations.size(id, pointer_size);
        let range = match (&declared.shape, declared.declared_align) {
            _ if depth > 4 * limits::NESTING || declared.is_incomplete => ANY,
            (Shape::Record(record), asked) => self.of_record(record, size, asked, depth),
            (_, Some(asked)) => exactly(asked),
            (Shape::Array { is_vector: true, .. }, _) => {
                size.map_or(ANY, |size| exactly(evenness(size)))
            }
            (
                Shape::Typedef(of)
                | Shape::Qualified(_, of)
                | Shape::Defined(of)
                | Shape::Array { of, .. },
                _,
            ) => self.of(*of, depth + 1),
            (Shape::MemberPointer { .. }, _) => {
                4.min(greatest_align)..=pointer_size.min(greatest_align)
            }
            _ => {
                let parts =
                    if declared.name.as_ref().is_some_and(|name| name.starts_with("complex")) {
                        2
                    } else {
                        1
                    };
                exactly(evenness(size.unwrap_or(pointer_size) / parts).min(greatest_align))
            }
        };
        self.known.insert(id, range.clone());
        range
    }

    fn of_record(
        &mut self,
        record: &Record,
        size: Option<u64>,
        asked: Option<u64>,
        depth: usize,
    ) -> RangeInclusive<u64> {
        let has_pointer =
            record.has_own_vptr || record.bases.iter().any(|base| base.offset.is_none());
        let own = if has_pointer {
            self.scalars.pointer_size.min(self.scalars.greatest_align)
        } else {
            1
        };
        let (mut least, mut most) = (own.max(asked.unwrap_or(1)), own.max(asked.unwrap_or(1)));
        let mut is_packed = false;
        let bases = record.bases.iter().map(|base| (base.of, base.offset, None));
        let fields = record.fields.iter().map(|field| {
            (field.of, field.bits.is_none().then_some(field.offset), field.declared_align)
        });
        for (of, offset, asked) in bases.chain(fields) {
            let (part, asked) = (self.of(of, depth + 1), asked.unwrap_or(1));
            is_packed |= offset.is_some_and(|offset| evenness(offset) < *part.start());
            (least, most) = (least.max(*part.start()).max(asked), most.max(*part.end()).max(asked));
        }
        let limit = size.map_or(u64::MAX, evenness);
        if is_packed || limit < least { 1..=most.min(limit) } else { least..=most }
    }
}
