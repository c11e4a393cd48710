//! CodeView lists the members of an anonymous struct or union among those of its holder. Members
//! that overlap must have been in a union, and they get one again. It reaches as far as they do.

use std::ops::Range;

use crate::decls::types::{Declarations, Field, Record, Shape, Type, TypeId};
use crate::model::TypeKind;

/// A field and its bits.
type Placed = (Field, Range<u64>);

/// Deeper than any source nests, where each member becomes an arm of its own.
const DEEPEST: usize = 32;

pub(super) fn unflatten(all: &mut Declarations, id: TypeId, pointer_size: u64) {
    let Shape::Record(record) = &all[id].shape else { return };
    let place = |field: &Field| {
        let bytes = || all.size(field.of, pointer_size).unwrap_or(0).saturating_mul(8);
        let (first, width) = field.bits.unwrap_or_else(|| (field.offset * 8, bytes()));
        (field.clone(), first..first.saturating_add(width))
    };
    let (placed, kind) = (Vec::from_iter(record.fields.iter().map(place)), record.kind);
    let fields = members(all, &placed, kind, 0, 0);
    if let Shape::Record(record) = &mut all.types[id.0 as usize].shape {
        record.fields = fields;
    }
}

/// The members of a struct or union that starts `origin` bytes into the outermost record.
fn members(
    all: &mut Declarations,
    placed: &[Placed],
    kind: TypeKind,
    origin: u64,
    depth: usize,
) -> Vec<Field> {
    let (groups, inner) = match kind {
        TypeKind::Union if depth > DEEPEST => (placed.chunks(1).collect(), TypeKind::Struct),
        TypeKind::Union => (arms(placed), TypeKind::Struct),
        _ => (runs(placed), TypeKind::Union),
    };
    let member = |group: &[Placed]| {
        if let [(field, _)] = group {
            let bits = field.bits.map(|(first, width)| (first - origin * 8, width));
            return Field { offset: field.offset - origin, bits, ..field.clone() };
        }
        let start = group.iter().map(|(_, bits)| bits.start / 8).min().unwrap_or(origin);
        let end = group.iter().map(|(_, bits)| bits.end.div_ceil(8)).max().unwrap_or(start);
        let fields = members(all, group, inner, start, depth + 1);
        let shape = Shape::Record(Box::new(Record { kind: inner, fields, ..Record::default() }));
        all.types.push(Type { size: Some(end - start), shape, ..Type::default() });
        Field { of: TypeId(all.types.len() as u32 - 1), offset: start - origin, ..Field::default() }
    };
    groups.into_iter().map(member).collect()
}

/// Cuts wherever all that comes before ends ahead of all that follows.
fn runs(placed: &[Placed]) -> Vec<&[Placed]> {
    let mut next_start = vec![u64::MAX; placed.len() + 1];
    for (at, (_, bits)) in placed.iter().enumerate().rev() {
        next_start[at] = next_start[at + 1].min(bits.start);
    }
    let (mut found, mut first, mut reached) = (Vec::new(), 0, 0);
    for (at, (_, bits)) in placed.iter().enumerate() {
        reached = reached.max(bits.end);
        // A union takes whole bytes.
        let end = if at > first { reached.div_ceil(8).saturating_mul(8) } else { reached };
        if end <= next_start[at + 1] {
            found.push(&placed[first..=at]);
            first = at + 1;
        }
    }
    found
}

/// Each arm starts where the union does, unless an unnamed bit-field comes first in it.
fn arms(placed: &[Placed]) -> Vec<&[Placed]> {
    let start = placed.iter().map(|(_, bits)| bits.start).min();
    let found = Vec::from_iter(placed.chunk_by(|_, (_, next)| Some(next.start) != start));
    if found.len() > 1 { found } else { placed.chunk_by(|a, b| a.1.end <= b.1.start).collect() }
}
