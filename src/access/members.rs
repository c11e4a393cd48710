//! Where the accesses to a type's members fall, in an array of that type.

use std::collections::BTreeMap;

use crate::analysis::is_atomic;
use crate::model::{Layout, Member, MemberKind, TypeClass};

/// The widest single accesses, in bytes. Anything wider is taken in pieces.
#[derive(Debug, Clone, Copy)]
pub(super) struct Widest {
    pub integer: u64,
    pub float: u64,
    pub vector: u64,
}

/// A member that one instruction loads, or an array of such.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Scalar {
    pub name: String,
    pub offset: u64,
    /// Its offset once the type is padded until every member is aligned.
    pub aligned_offset: u64,
    pub width: u64,
    pub is_atomic: bool,
    /// The count and stride of each array that it lies in, within one object.
    pub repeats: Vec<(u64, u64)>,
}

/// A type as the scalars that it holds.
#[derive(Debug, Clone, Default)]
pub(super) struct Flattened {
    /// Those wider than a byte.
    pub scalars: Vec<Scalar>,
    pub aligned_size: u64,
    alignment: u64,
    /// Bit-fields, flexible arrays and members of unknown kinds, whose accesses a layout does not
    /// tell.
    pub left_out: Vec<String>,
}

/// `layout` must have been measured with its members expanded.
pub(super) fn flatten(layout: &Layout, widest: Widest) -> Flattened {
    record(&layout.members, 0, layout.size, widest)
}

fn record(members: &[Member], start: u64, size: u64, widest: Widest) -> Flattened {
    let mut whole = Flattened { alignment: 1, ..Flattened::default() };
    // Members that overlap, as in a union, all start from the same floor.
    let (mut old_end, mut new_end, mut floor): (u64, u64, u64) = (0, 0, 0);
    for member in members {
        let mut part = part(member, widest);
        let offset = member.offset.saturating_sub(start);
        if offset >= old_end {
            floor = new_end;
        }
        let moved = offset.max(floor).next_multiple_of(part.alignment);
        old_end = old_end.max(offset + member.size);
        new_end = new_end.max(moved + part.aligned_size);
        part.scalars.iter_mut().for_each(|scalar| scalar.aligned_offset += moved);
        whole.alignment = whole.alignment.max(part.alignment);
        whole.scalars.append(&mut part.scalars);
        whole.left_out.append(&mut part.left_out);
    }
    whole.aligned_size = new_end.max(size).next_multiple_of(whole.alignment);
    whole
}

fn part(member: &Member, widest: Widest) -> Flattened {
    let name = format!("{}{}", member.label(), if member.count.is_some() { "[]" } else { "" });
    let count = member.count.unwrap_or(1);
    let element = member.size / count.max(1);
    let bytes = Flattened { aligned_size: member.size, alignment: 1, ..Flattened::default() };
    let is_record =
        member.kind.is_base() || matches!(member.class, Some(TypeClass::Struct | TypeClass::Union));
    let is_opaque = member.class == Some(TypeClass::Other)
        || (is_record && (member.members.is_empty() || is_atomic(member)) && element > 1);
    if member.flexible || member.kind == MemberKind::BitField || is_opaque {
        return Flattened {
            left_out: Vec::from_iter(member.name.is_some().then_some(name)),
            ..bytes
        };
    }
    if !member.members.is_empty() && element > 0 {
        let mut inner = record(&member.members, member.offset, element, widest);
        if !member.is_transparent() {
            let names =
                inner.scalars.iter_mut().map(|scalar| &mut scalar.name).chain(&mut inner.left_out);
            names.for_each(|inner| *inner = format!("{name}.{inner}"));
        }
        inner
            .scalars
            .iter_mut()
            .for_each(|scalar| scalar.repeats.extend((count > 1).then_some((count, element))));
        return Flattened { aligned_size: inner.aligned_size * count, ..inner };
    }
    let spelled = |word: &str| {
        [&member.type_name, &member.resolved_type]
            .into_iter()
            .flatten()
            .any(|name| name.to_lowercase().contains(word))
    };
    let most: u64 = match member.class {
        _ if is_record || element == 0 => 1,
        Some(TypeClass::Vector) => widest.vector,
        Some(TypeClass::Float) if spelled("complex") => widest.float.min(element / 2),
        Some(TypeClass::Float) => widest.float,
        _ => widest.integer,
    };
    let width: u64 = 1 << element.trailing_zeros().min(most.max(1).ilog2());
    if width == 1 {
        return bytes;
    }
    let repeats = Vec::from_iter((member.size > width).then_some((member.size / width, width)));
    let is_atomic = spelled("atomic") && !spelled("sig_atomic_t");
    let scalar =
        Scalar { name, offset: member.offset, aligned_offset: 0, width, is_atomic, repeats };
    Flattened { scalars: vec![scalar], alignment: width, ..bytes }
}

/// The largest power of two that divides `stride`, up to the power of two `most`.
fn common_power(stride: u64, most: u64) -> u64 {
    1 << stride.trailing_zeros().min(most.ilog2())
}

/// The share of the elements of a long array in which `width` bytes at `offset` lie across a
/// multiple of `boundary`. The boundary is a power of two, and the array starts on one.
pub(super) fn share_across(size: u64, offset: u64, width: u64, boundary: u64) -> f64 {
    // Modulo the boundary, the elements start at every multiple of `step` equally often.
    let step = common_power(size, boundary);
    let crossing = (boundary.saturating_sub(width - 1)..boundary)
        .filter(|at| at % step == offset % step)
        .count();
    crossing as f64 / (boundary / step) as f64
}

impl Scalar {
    /// Its offsets in one object modulo the power of two `period`, each with its share of the
    /// accesses.
    pub fn positions(&self, period: u64) -> BTreeMap<u64, f64> {
        let mut positions = BTreeMap::from([(self.offset % period, 1.0)]);
        for &(count, stride) in &self.repeats {
            let cycle = period / common_power(stride, period);
            let mut spread = BTreeMap::new();
            for index in 0..count.min(cycle) {
                let weight = (count - index).div_ceil(cycle) as f64 / count as f64;
                for (position, share) in &positions {
                    *spread.entry((position + index * (stride % period)) % period).or_default() +=
                        share * weight;
                }
            }
            positions = spread;
        }
        positions
    }

    /// The share of its accesses that cross `boundary`, in a long array of objects of `size` bytes.
    /// Crossing its own width is being misaligned.
    pub fn share_across(&self, size: u64, boundary: u64) -> f64 {
        let positions = self.positions(common_power(size, boundary));
        positions
            .iter()
            .map(|(offset, share)| share * share_across(size, *offset, self.width, boundary))
            .sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_equal_a_count_over_every_element() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..300 {
            let width = 2 << random.u64(0..4);
            let boundary = width << random.u64(0..4);
            let (inner, outer) =
                ((random.u64(1..40), width), (random.u64(1..6), random.u64(1..200)));
            let (offset, size) = (random.u64(0..100), random.u64(1..40) << random.u64(0..8));
            let repeats = vec![inner, outer];
            let scalar = Scalar {
                name: String::new(),
                offset,
                aligned_offset: 0,
                width,
                is_atomic: false,
                repeats,
            };
            let starts = (0..boundary)
                .flat_map(|element| (0..outer.0).map(move |row| element * size + row * outer.1));
            let starts: Vec<u64> = starts
                .flat_map(|row| (0..inner.0).map(move |n| offset + row + n * width))
                .collect();
            let crossing = starts
                .iter()
                .filter(|start| *start / boundary != (*start + width - 1) / boundary)
                .count();
            let counted = crossing as f64 / starts.len() as f64;
            assert!(
                (scalar.share_across(size, boundary) - counted).abs() < 1e-9,
                "{scalar:?} {size} {boundary}"
            );
        }
    }
}
