//! Which layouts are of the same type: in two sources, on two targets, or as a member's type.

use std::slice;

use rustc_hash::FxHashMap;

use super::diff::{diff, memory_changes};
use super::layout::{Layout, Member};
use crate::limits;

impl Layout {
    /// Whether two sources of one target gave this same type, as when both include its header.
    pub fn is_same_type(&self, other: &Layout) -> bool {
        (&self.name, &self.file) == (&other.name, &other.file)
            && memory_changes([self, other], [None; 2]).is_empty()
    }

    fn file_name(&self) -> Option<&str> {
        self.file.as_deref()?.rsplit(['/', '\\']).next()
    }
}

/// Each type, with its layout on every side that has it. A name stands for one type, unless a side
/// uses it for several. Those are told apart by the names of their files where these are known,
/// then by their layouts, and last by their order.
pub(crate) fn match_types<'a>(sides: &[&'a [Layout]]) -> Vec<Vec<Option<&'a Layout>>> {
    let mut types: Vec<Vec<Option<&Layout>>> = Vec::new();
    let mut places: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for (side, layouts) in sides.iter().enumerate() {
        let mut uses: FxHashMap<&str, usize> = FxHashMap::default();
        layouts.iter().for_each(|layout| *uses.entry(&layout.name).or_default() += 1);
        let mut left: Vec<&Layout> = layouts.iter().collect();
        for must_be_equal in [true, false] {
            left.retain(|layout| {
                let Some(namesakes) = places.get(layout.name.as_str()) else { return true };
                let is_only = namesakes.len() == 1 && uses[layout.name.as_str()] == 1;
                let fits = |known: &&Layout| {
                    known.file_name().zip(layout.file_name()).is_none_or(|(a, b)| a == b)
                        && (!must_be_equal || diff(known, layout).is_empty())
                };
                let place = namesakes.iter().find(|place| {
                    let known = &types[**place];
                    is_only || known[side].is_none() && known.iter().flatten().any(fits)
                });
                place.map(|place| types[*place][side] = Some(layout)).is_none()
            });
        }
        for layout in left {
            places.entry(&layout.name).or_default().push(types.len());
            types.push((0..sides.len()).map(|own| (own == side).then_some(layout)).collect());
        }
    }
    types
}

/// The types of one target, by the key that members know them by.
pub(crate) struct Listed<'a>(FxHashMap<&'a str, Option<&'a Layout>>);

impl<'a> Listed<'a> {
    pub fn new(types: &'a [Layout]) -> Listed<'a> {
        let mut by_key = FxHashMap::default();
        for layout in types.iter().filter(|layout| layout.value.is_none()) {
            // A key that two sources use for their own types tells nothing.
            let settle = |known: &mut Option<&Layout>| {
                known.take_if(|known| known.name == layout.name || known.members != layout.members);
            };
            by_key.entry(layout.key()).and_modify(settle).or_insert(Some(layout));
        }
        Listed(by_key)
    }

    /// The layout of the record or enum that a field holds, or holds an array of.
    pub fn type_of(&self, member: &Member) -> Option<&'a Layout> {
        *self.0.get(member.type_key.as_deref()?)?
    }

    /// A copy of `layout` in which each closed field has the inside of its type, if that is listed.
    pub fn opened(&self, layout: &Layout) -> Layout {
        let mut layout = layout.clone();
        let mut rows = 2 * limits::ROWS;
        self.open(&mut layout.members, 0, &mut rows);
        self.open(layout.value.as_deref_mut().map_or(&mut [], slice::from_mut), 0, &mut rows);
        layout
    }

    /// `rows` bounds the work, since a damaged file can hold a type that contains itself.
    fn open(&self, members: &mut [Member], depth: usize, rows: &mut usize) {
        for member in members {
            *rows = rows.saturating_sub(1);
            let listed = self.type_of(member);
            if member.enumerators.is_none() {
                member.enumerators = listed.and_then(|layout| layout.enumerators.clone());
            }
            if member.members.is_empty()
                && depth < limits::NESTING
                && *rows > 0
                && let Some(layout) = listed
                && member.element_size().is_none_or(|size| size == layout.size)
            {
                member.members.clone_from(&layout.members);
                member.members.iter_mut().for_each(|inner| inner.shift(member.offset));
            }
            self.open(&mut member.members, depth + 1, rows);
        }
    }
}
