//! The bytes of one object, walked member by member.

use std::borrow::Cow;
use std::convert::Infallible;
use std::ops::Range;

use super::scalar::Scalar;
use super::value::{Padding, Remark, Value};
use crate::analysis::paths::Node;
use crate::model::TargetReport;

/// A member, with the way to read it or else with its inside.
pub(super) struct Part {
    node: Node,
    scalar: Option<Scalar>,
    inside: Vec<Part>,
}

impl Part {
    pub fn all(nodes: Vec<Node>, target: &TargetReport) -> Vec<Part> {
        let part = |mut node: Node| Part {
            scalar: node.inside.is_empty().then(|| Scalar::of(&node, target)),
            inside: Part::all(std::mem::take(&mut node.inside), target),
            node,
        };
        nodes.into_iter().map(part).collect()
    }

    /// The first flexible array: its offset, and the size of what its first index counts.
    pub fn tail(parts: &[Part]) -> Option<(u64, u64)> {
        parts.iter().find_map(|Part { node, inside, .. }| match node.dimensions.split_first() {
            Some((_, inner)) if node.is_tail => {
                let row = inner.iter().fold(node.stride, |all, n| all.saturating_mul(*n));
                Some((node.member.offset, row))
            }
            _ => Part::tail(inside),
        })
    }

    /// The columns that the longest path takes, in an object that ends at `end`.
    pub fn longest_path(parts: &[Part], end: u64) -> usize {
        let each = parts.iter().map(|Part { node, inside, .. }| {
            let mut step = String::new();
            node.push_step(&mut step, &node.dimensions, node.elements(end).saturating_sub(1));
            step.len() + usize::from(!inside.is_empty()) + Part::longest_path(inside, end)
        });
        each.max().unwrap_or(0)
    }
}

/// One object of the input.
pub struct Object<'a> {
    pub(super) parts: &'a [Part],
    pub(super) offset: u64,
    pub(super) bytes: Cow<'a, [u8]>,
    /// Where the elements of a flexible array end.
    pub(super) tail_end: u64,
}

/// A scalar or a string, at its place.
struct Place<'a> {
    node: &'a Node,
    scalar: &'a Scalar,
    bytes: Range<usize>,
    index: Option<u64>,
}

impl Object<'_> {
    /// Where it starts in the input.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// Its bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Its values, in the order of the layout. Each member of a union has one.
    pub fn values(&self) -> Vec<Value> {
        let mut values = Vec::new();
        let Ok(()) = self.each_value(|value| {
            values.push(value.clone());
            Ok::<(), Infallible>(())
        });
        values
    }

    /// The same values, one at a time, so that a large array takes no memory.
    pub fn each_value<E>(&self, mut take: impl FnMut(&Value) -> Result<(), E>) -> Result<(), E> {
        let mut value = Value::default();
        self.walk(self.parts, 0, &mut Some(String::new()), &mut |place, path| {
            let Place { node, scalar, bytes, index } = place;
            path.clone_into(&mut value.path);
            (value.offset, value.size) = (bytes.start as u64, bytes.len() as u64);
            value.index = index;
            let left = self.tail_end.saturating_sub(bytes.end as u64);
            scalar.read(&self.bytes[bytes], &mut value);
            if node.is_tail && (1..node.stride).contains(&left) {
                value.remark.get_or_insert(Remark::PartialElement(left));
            }
            take(&value)
        })
    }

    /// The padding that is not zero. A bit that any member of a union uses is no padding.
    pub fn padding(&self) -> Vec<Padding> {
        let mut used: Vec<u8> = vec![0; self.bytes.len()];
        let Ok(()) = self.walk(self.parts, 0, &mut None, &mut |place, _| {
            place.scalar.mark(&mut used[place.bytes]);
            Ok::<(), Infallible>(())
        });
        let (mut found, mut start) = (Vec::new(), 0);
        for run in used.chunk_by(|a, b| (*a == 0xff) == (*b == 0xff)) {
            let spare = || run.iter().zip(&self.bytes[start..]).map(|(used, byte)| byte & !used);
            if spare().any(|byte| byte != 0) {
                let bytes = hex::encode(Vec::from_iter(spare()));
                found.push(Padding { offset: start as u64, size: run.len() as u64, bytes });
            }
            start += run.len();
        }
        found
    }

    pub(crate) fn longest_path(&self) -> usize {
        Part::longest_path(self.parts, self.tail_end)
    }

    /// `parts` lie `shift` bytes after those of a first element. With no `path`, none is built.
    fn walk<E>(
        &self,
        parts: &[Part],
        shift: u64,
        path: &mut Option<String>,
        visit: &mut impl FnMut(Place<'_>, &str) -> Result<(), E>,
    ) -> Result<(), E> {
        let stem = path.as_ref().map_or(0, String::len);
        for Part { node, scalar, inside } in parts {
            let (mut count, mut stride) = (node.elements(self.tail_end), node.stride);
            let mut dimensions = &node.dimensions[..];
            let is_string = scalar.as_ref().is_some_and(Scalar::is_string);
            if let Some((last, outer)) = dimensions.split_last().filter(|_| is_string) {
                let length = if outer.is_empty() { count } else { *last };
                count = count.checked_div(length).unwrap_or(0);
                (stride, dimensions) = (stride.saturating_mul(length), outer);
            }
            for flat in 0..count {
                let shift = shift.saturating_add(flat * stride);
                let start = node.member.offset.saturating_add(shift);
                if let Some(path) = path {
                    path.truncate(stem);
                    node.push_step(path, dimensions, flat);
                }
                let (end, length) = (start.saturating_add(stride), self.bytes.len() as u64);
                match scalar {
                    None if start <= length => self.walk(inside, shift, path, visit)?,
                    Some(scalar) if stride > 0 && end <= length => {
                        let row = dimensions.last().filter(|_| !is_string);
                        let index = row.map(|row| flat.checked_rem(*row).unwrap_or(flat));
                        let place = Place { node, scalar, bytes: start as _..end as _, index };
                        visit(place, path.as_deref().unwrap_or_default())?;
                    }
                    _ => break,
                }
            }
        }
        Ok(())
    }
}
