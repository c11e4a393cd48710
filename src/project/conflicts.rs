//! Lists each type of many units once, and finds the declarations that have several layouts.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{
    Conflict, Layout, Note, Reason, TargetReport, Variant, memory_changes, own_name,
};
use crate::probe::identifiers;
use crate::words::grouped;

/// The numbers of some units.
#[derive(Clone, Default)]
pub(super) struct Units(Vec<u64>);

impl Units {
    pub fn insert(&mut self, unit: usize) {
        self.0.resize(self.0.len().max(unit / 64 + 1), 0);
        self.0[unit / 64] |= 1 << (unit % 64);
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        let words = (0..self.0.len()).filter(|word| self.0[*word] != 0);
        words
            .flat_map(|word| 64 * word..64 * (word + 1))
            .filter(|unit| self.0[unit / 64] >> (unit % 64) & 1 == 1)
    }
}

/// The units of each variant of one conflict.
pub(super) type Disputed = Vec<Units>;

/// Gives `report` its types and conflicts. `layouts` may hold one type many times.
pub(super) fn settle(
    report: &mut TargetReport,
    layouts: impl Iterator<Item = (Layout, Units)>,
    name: &impl Fn(usize) -> String,
) -> Vec<Disputed> {
    let mut distinct: Vec<(Layout, Units)> = Vec::new();
    let mut places: FxHashMap<(String, Option<String>), Vec<usize>> = FxHashMap::default();
    for (layout, units) in layouts {
        let namesakes = places.entry((layout.name.clone(), layout.file.clone())).or_default();
        match namesakes.iter().find(|place| distinct[**place].0.is_same_type(&layout)) {
            Some(place) => units.iter().for_each(|unit| distinct[*place].1.insert(unit)),
            None => {
                namesakes.push(distinct.len());
                distinct.push((layout, units));
            }
        }
    }
    // `Box<Fixture>` is another type wherever `Fixture` is.
    let declarations = grouped(places.keys().map(|(name, file)| (name.as_str(), file)));
    let ambiguous: FxHashSet<&str> = declarations
        .iter()
        .filter(|(_, files)| files.len() > 1)
        .map(|(name, _)| own_name(name))
        .collect();
    let is_private = |name: &str| {
        let arguments = name.split_once('<').map_or("", |(_, arguments)| arguments);
        ["(anonymous", "()::", "lambda", "(unnamed", "<unnamed"]
            .iter()
            .any(|mark| name.contains(mark))
            || identifiers(arguments).any(|word| ambiguous.contains(word))
    };
    let is_disputed = |((name, file), variants): &(&(String, Option<String>), &Vec<usize>)| {
        variants.len() > 1 && file.is_some() && !is_private(name)
    };
    let mut groups: Vec<&Vec<usize>> =
        places.iter().filter(is_disputed).map(|(_, variants)| variants).collect();
    groups.sort();
    let mut disputed = Vec::new();
    for group in groups {
        let conflict = conflict(&Vec::from_iter(group.iter().map(|place| &distinct[*place])), name);
        for (place, variant) in group.iter().zip(&conflict.variants) {
            distinct[*place].0.notes.push(Note::OneOfSeveral(variant.units.clone()));
        }
        disputed.push(group.iter().map(|place| distinct[*place].1.clone()).collect());
        report.conflicts.push(conflict);
    }
    let with_unit =
        |(layout, units): (Layout, Units)| Layout { unit: units.iter().next().map(name), ..layout };
    report.types.extend(distinct.into_iter().map(with_unit));
    // A type that one unit only declares, another may define.
    let defined: FxHashSet<&str> = report.types.iter().map(|layout| &*layout.name).collect();
    report
        .skipped
        .retain(|it| !matches!(it.reason, Reason::Incomplete) || !defined.contains(&*it.name));
    disputed
}

fn conflict(variants: &[&(Layout, Units)], name: &impl Fn(usize) -> String) -> Conflict {
    let first = &variants[0].0;
    let changes =
        variants[1..].iter().flat_map(|(other, _)| memory_changes([first, other], [None; 2]));
    let mut seen = FxHashSet::default();
    let variant = |(layout, units): &&(Layout, Units)| {
        let mut units: Vec<String> = units.iter().map(name).collect();
        units.dedup();
        Variant { size: layout.size, align: layout.align, units, ..Variant::default() }
    };
    Conflict {
        type_name: first.name.clone(),
        file: first.file.clone(),
        line: first.line,
        members: changes
            .filter_map(|change| change.member)
            .filter(|path| seen.insert(path.clone()))
            .collect(),
        variants: variants.iter().map(variant).collect(),
    }
}
