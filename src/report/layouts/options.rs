//! Which layouts to show in which order.

use std::cmp::Reverse;
use std::num::NonZeroU64;
use std::ptr::from_ref;

use rustc_hash::FxHashMap;

use crate::model::{Layout, Report, TargetReport, match_types};
use crate::words::grouped;

/// How to show layouts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Options {
    /// One line for each type, without its members. Applies to text, Markdown, CSV and HTML.
    pub summary: bool,
    /// The order of the types. None keeps the report's.
    pub sort: Option<Sort>,
    /// Whether each hole is given its reason.
    pub explain: bool,
    /// The bytes of a cache line. Lines are counted from the start of the object.
    pub cache_line: NonZeroU64,
    /// Whether text holds ANSI styles.
    pub color: bool,
}

impl Default for Options {
    fn default() -> Options {
        let cache_line = const { NonZeroU64::new(64).unwrap() };
        Options { summary: false, sort: None, explain: false, cache_line, color: false }
    }
}

/// An order of types. Ties keep the order of the report.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    /// The largest first.
    Size,
    /// The most padding first.
    Waste,
    /// By name, ignoring case.
    Name,
}

impl Options {
    pub(super) fn ordered<'a>(&self, types: &'a [Layout]) -> Vec<&'a Layout> {
        let mut types: Vec<&Layout> = types.iter().collect();
        match self.sort {
            Some(Sort::Size) => types.sort_by_key(|layout| Reverse(layout.size)),
            Some(Sort::Waste) => {
                types.sort_by_key(|layout| Reverse((layout.padding, layout.padding_bits)))
            }
            Some(Sort::Name) => types.sort_by_cached_key(|layout| layout.name.to_lowercase()),
            None => {}
        }
        types
    }

    /// The types that get a line in one table, and those that get a table of their own.
    pub(super) fn brief_and_full<'a>(
        &self,
        types: &'a [Layout],
    ) -> (Vec<&'a Layout>, Vec<&'a Layout>) {
        let is_plain = |layout: &Layout| {
            !layout.kind.is_record()
                && layout.members.is_empty()
                && layout.bytes.is_none()
                && layout.notes.is_empty()
        };
        self.ordered(types).into_iter().partition(|layout| self.summary || is_plain(layout))
    }
}

/// Each type with its layout on every target that has it. `types` picks and orders a target's
/// types.
pub(super) fn by_type<'a>(
    report: &'a Report,
    types: impl Fn(&'a TargetReport) -> Vec<&'a Layout>,
) -> Vec<Vec<(&'a TargetReport, &'a Layout)>> {
    let all = Vec::from_iter(report.targets.iter().map(|target| &target.types[..]));
    let mut numbers = FxHashMap::default();
    for (number, same) in match_types(&all).into_iter().enumerate() {
        numbers.extend(same.into_iter().flatten().map(|layout| (from_ref(layout), number)));
    }
    let picked = report.targets.iter().flat_map(|on| types(on).into_iter().map(move |it| (on, it)));
    let groups = grouped(picked.map(|pair| (numbers.get(&from_ref(pair.1)), pair)));
    groups.into_iter().map(|(_, same)| same).collect()
}
