//! Finds the smallest order that makes no side larger.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::problem::{Lane, Problem};

/// The work after which the exhaustive search gives up, counted in classes tried.
const BUDGET: usize = 200_000;
/// The members up to which it is tried. It recurses once for each.
const MOST_MEMBERS: usize = 400;

/// The best order found, and whether no better one exists.
pub(super) fn smallest(problem: &Problem) -> (Vec<usize>, bool) {
    let declared: Vec<usize> = (0..problem.class_of.len()).collect();
    let limits = problem.sizes(&declared);
    let start = problem.start();
    let mut search = Search {
        problem,
        pools: problem.pools(declared.iter().copied()),
        best_total: limits.iter().sum(),
        best: declared,
        limits,
        placed: Vec::new(),
        seen: FxHashSet::default(),
        budget: BUDGET,
    };
    let floor: u64 = problem.bounds(&start).sum();
    if search.best_total > floor {
        search.offer(fill(problem, start.clone(), search.pools.clone()));
    }
    let is_settled =
        search.best_total == floor || (search.best.len() <= MOST_MEMBERS && search.descend(&start));
    (search.best, is_settled)
}

fn preference(problem: &Problem, lanes: &[Lane], class: usize) -> (u64, Reverse<(u64, u64)>) {
    (problem.waste(lanes, class), Reverse(problem.bulk(class)))
}

/// Empties the pools greedily: always the member that leaves the least hole, and of those the
/// bulkiest.
pub(super) fn fill(
    problem: &Problem,
    mut lanes: Vec<Lane>,
    mut pools: Vec<Vec<usize>>,
) -> Vec<usize> {
    let mut open: Vec<usize> = (0..pools.len()).filter(|class| !pools[*class].is_empty()).collect();
    open.sort_by_cached_key(|class| Reverse(problem.bulk(*class)));
    let mut order = Vec::new();
    while !open.is_empty() {
        let waste = |index: &usize| problem.waste(&lanes, open[*index]);
        let index = (0..open.len()).min_by_key(waste).unwrap_or(0);
        let class = open[index];
        problem.place(&mut lanes, class);
        order.extend(pools[class].pop());
        if pools[class].is_empty() {
            open.remove(index);
        }
    }
    order
}

/// Branch and bound over sequences of classes.
struct Search<'a> {
    problem: &'a Problem,
    limits: Vec<u64>,
    best: Vec<usize>,
    best_total: u64,
    pools: Vec<Vec<usize>>,
    placed: Vec<usize>,
    seen: FxHashSet<(Vec<u16>, Vec<Lane>)>,
    budget: usize,
}

impl Search<'_> {
    fn offer(&mut self, order: Vec<usize>) {
        let sizes = self.problem.sizes(&order);
        let total: u64 = sizes.iter().sum();
        if total < self.best_total
            && sizes.iter().zip(&self.limits).all(|(size, limit)| size <= limit)
        {
            (self.best, self.best_total) = (order, total);
        }
    }

    /// Tries every way to go on that could beat the best. False when the budget ran out.
    fn descend(&mut self, lanes: &[Lane]) -> bool {
        let problem = self.problem;
        let bound: u64 = problem.bounds(lanes).sum();
        if bound >= self.best_total
            || !problem.can_meet(lanes, &self.limits)
            || !self
                .seen
                .insert((self.pools.iter().map(|pool| pool.len() as u16).collect(), lanes.to_vec()))
        {
            return true;
        }
        let Some(budget) = self.budget.checked_sub(problem.classes) else { return false };
        self.budget = budget;
        let mut classes: Vec<usize> =
            (0..problem.classes).filter(|class| !self.pools[*class].is_empty()).collect();
        if classes.is_empty() {
            self.offer(self.placed.clone());
        }
        classes.sort_by_cached_key(|class| preference(problem, lanes, *class));
        for class in classes {
            self.placed.extend(self.pools[class].pop());
            let is_complete = self.descend(&problem.after(lanes, class));
            self.pools[class].extend(self.placed.pop());
            if !is_complete || bound >= self.best_total {
                return is_complete;
            }
        }
        true
    }
}
