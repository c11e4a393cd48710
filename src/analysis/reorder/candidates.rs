//! Decides which orders of one type are worth compiling.

use rustc_hash::FxHashMap;

use super::fewest::fewest_moves;
use super::problem::{Problem, Side};
use super::recipe::Recipe;
use super::smallest::smallest;
use crate::analysis::matching::{Everywhere, Key, keyed};
use crate::analysis::placement::bits;
use crate::analysis::steps::{Record, space_of};
use crate::model::{Layout, Member, TargetReport, TypeKind};

/// One type with the orders to compile. Members count by their place in the declarations of all
/// targets merged.
pub(super) struct Candidates<'a> {
    pub versions: Vec<Version<'a>>,
    /// The declared order first.
    pub orders: Vec<Order>,
}

/// The type on one target.
pub(super) struct Version<'a> {
    /// The target's index.
    pub target: usize,
    pub recipe: Recipe<'a>,
    /// Each member that may move, or none where only other targets have it.
    pub members: Vec<Option<&'a Member>>,
}

pub(super) struct Order {
    pub members: Vec<usize>,
    /// The size in bytes that each version should have, if the search ruled out anything smaller.
    pub least_sizes: Option<Vec<u64>>,
}

impl<'a> Version<'a> {
    /// The data members in `order`, each with its number. A pinned member comes last.
    pub fn arranged(&self, order: &[usize]) -> Vec<(usize, &'a Member)> {
        let movable = order.iter().filter_map(|number| Some((*number, self.members[*number]?)));
        movable.chain(self.recipe.pinned.map(|last| (self.members.len(), last))).collect()
    }
}

/// Whether its members have an order.
pub(super) fn is_ordered(layout: &Layout) -> bool {
    layout.kind.is_record() && layout.kind != TypeKind::Union
}

/// Whether the room between its members adds up to a step in size.
fn has_room(layout: &Layout) -> bool {
    let used =
        layout.members.iter().map(|member| space_of(member, 1).bits).fold(0, u64::saturating_add);
    bits(layout.size).saturating_sub(used) >= bits(Record::of(layout).align)
}

/// The candidates for a type, or none when no order can be smaller.
pub(super) fn find<'a>(
    everywhere: &Everywhere<'a>,
    targets: &'a [TargetReport],
) -> Option<Candidates<'a>> {
    let layouts =
        || everywhere.iter().enumerate().filter_map(|(target, layout)| Some((target, (*layout)?)));
    // The search adds sizes up, so it leaves alone what no machine could hold.
    let is_sane = |layout: &Layout| is_ordered(layout) && layout.size < 1 << 50;
    if !layouts().all(|(_, layout)| is_sane(layout))
        || !layouts().any(|(_, layout)| has_room(layout))
    {
        return None;
    }
    let recipes: Vec<(usize, Recipe)> = layouts()
        .map(|(target, layout)| (target, Recipe::find(layout, &targets[target])))
        .collect();
    let versions = merge(recipes);
    let count = versions[0].members.len();
    let mut orders = vec![Order { members: (0..count).collect(), least_sizes: None }];
    if count < 2 {
        return None;
    }
    let all_fit = versions.iter().all(|version| version.recipe.fits);
    let is_unsure = versions.iter().any(|version| version.recipe.start_is_unsure());
    for reuses_padding in [true, false].into_iter().take(1 + usize::from(is_unsure)) {
        let sides: Vec<Side> = versions
            .iter()
            .map(|version| version.recipe.side(&version.members, reuses_padding))
            .collect();
        let problem = Problem::new(&sides);
        let (best, is_settled) = smallest(&problem);
        if best != orders[0].members {
            let members = fewest_moves(&problem, best);
            let sizes = sides.iter().map(|side| side.size(members.iter().copied()) / 8);
            orders.push(Order {
                least_sizes: (is_settled && all_fit).then(|| sizes.collect()),
                members,
            });
        }
    }
    // Where the rules do not fit, the compiler can at least say how the rebuilt type differs.
    (orders.len() > 1 || !all_fit).then_some(Candidates { versions, orders })
}

/// Numbers the members of all targets. One that the first target lacks follows the member that it
/// follows elsewhere.
fn merge(recipes: Vec<(usize, Recipe)>) -> Vec<Version> {
    let lists: Vec<Vec<(Key, &Member)>> =
        recipes.iter().map(|(_, recipe)| keyed(recipe.movable.iter().copied())).collect();
    let mut places = FxHashMap::default();
    for list in &lists {
        let mut anchor: usize = 0;
        for (key, _) in list {
            let is_first_list = std::ptr::eq(list, &lists[0]);
            let arrival = places.len() + 1;
            anchor = places
                .entry(*key)
                .or_insert((if is_first_list { arrival } else { anchor }, arrival))
                .0;
        }
    }
    let mut merged: Vec<(Key, (usize, usize))> = places.into_iter().collect();
    merged.sort_unstable_by_key(|(_, place)| *place);
    let version = |((target, recipe), list): ((usize, _), Vec<(Key, _)>)| {
        let own: FxHashMap<Key, &Member> = list.into_iter().collect();
        Version {
            target,
            recipe,
            members: merged.iter().map(|(key, _)| own.get(key).copied()).collect(),
        }
    };
    recipes.into_iter().zip(lists).map(version).collect()
}
