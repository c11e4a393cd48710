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
    /// Show at most so many types of each target. With no `sort`, those with the most waste.
    pub top: Option<usize>,
    /// Show only types that waste at least so many bytes: at any depth under [`Sort::DeepWaste`],
    /// and else of their own.
    pub min_waste: u64,
    /// Whether a text report of many types opens with those that waste most.
    pub ranking: bool,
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
        Options {
            summary: false,
            top: None,
            min_waste: 0,
            ranking: false,
            sort: None,
            explain: false,
            cache_line,
            color: false,
        }
    }
}

/// An order of types. Ties keep the order of the report.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    /// The largest first.
    Size,
    /// The most padding first.
    Waste,
    /// The most padding at any depth first.
    DeepWaste,
    /// By name, ignoring case.
    Name,
}

/// Where the padding inside members is not known, a type's own is the least that it wastes.
fn deep_waste(layout: &Layout) -> u64 {
    layout.deep_padding.unwrap_or(layout.padding)
}

impl Options {
    pub(super) fn ordered<'a>(&self, types: &'a [Layout]) -> Vec<&'a Layout> {
        let mut types: Vec<&Layout> = types.iter().collect();
        let is_deep = self.sort == Some(Sort::DeepWaste);
        types.retain(
            |layout| if is_deep { deep_waste(layout) } else { layout.padding } >= self.min_waste,
        );
        match self.sort.or(self.top.map(|_| Sort::Waste)) {
            Some(Sort::DeepWaste) => types.sort_by_key(|layout| Reverse(deep_waste(layout))),
            Some(Sort::Size) => types.sort_by_key(|layout| Reverse(layout.size)),
            Some(Sort::Waste) => {
                types.sort_by_key(|layout| Reverse((layout.padding, layout.padding_bits)))
            }
            Some(Sort::Name) => types.sort_by_cached_key(|layout| layout.name.to_lowercase()),
            None => {}
        }
        types.truncate(self.top.unwrap_or(usize::MAX));
        types
    }

    /// Whether it shows every type, in the order of the report.
    pub(super) fn shows_all(&self) -> bool {
        self.sort.is_none() && self.top.is_none() && self.min_waste == 0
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
