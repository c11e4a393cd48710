//! Among orders of one size, finds one that moves few members.

use std::cmp::Reverse;
use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::problem::{Lane, Problem};
use super::smallest::fill;

/// The steps that the exact search tries before it gives up, besides a few for each member.
const BUDGET: usize = 30_000;
/// The members up to which moves are taken back one by one. Each try places them all.
const MOST_TO_RESTORE: usize = 1_000;
/// The ways to keep members that the approximate search follows at once, and those that it
/// completes.
const BEAM: (usize, usize) = (32, 8);

/// An order that is no larger than `smallest` on any side: with the fewest moves, unless that takes
/// too long to find.
pub(super) fn fewest_moves(problem: &Problem, smallest: Vec<usize>) -> Vec<usize> {
    let limits = problem.sizes(&smallest);
    exactly(problem, &limits).unwrap_or_else(|| {
        let fits = |order: &[usize]| {
            problem.sizes(order).iter().zip(&limits).all(|(size, limit)| size <= limit)
        };
        let others = keeping_most(problem).into_iter().filter(|order| fits(order));
        let best =
            others.chain([smallest]).min_by_key(|order| moved(order).len()).unwrap_or_default();
        if best.len() <= MOST_TO_RESTORE { restored(best, fits) } else { best }
    })
}

/// Puts each moved member back among those that stay, where the order still `fits`.
fn restored(mut order: Vec<usize>, fits: impl Fn(&[usize]) -> bool) -> Vec<usize> {
    let out_of_order = moved(&order);
    let mut away: FxHashSet<usize> = out_of_order.iter().copied().collect();
    for member in out_of_order {
        let mut trial: Vec<usize> =
            order.iter().copied().filter(|other| *other != member).collect();
        let behind = trial.iter().rposition(|other| *other < member && !away.contains(other));
        trial.insert(behind.map_or(0, |place| place + 1), member);
        if fits(&trial) {
            order = trial;
            away.remove(&member);
        }
    }
    order
}

/// The members that have to move: all but a longest run that is still in the declared order.
pub(super) fn moved(order: &[usize]) -> Vec<usize> {
    let mut run_ends = Vec::new();
    let mut before = Vec::new();
    for (place, member) in order.iter().enumerate() {
        let length = run_ends.partition_point(|end| order[*end] < *member);
        before.push(length.checked_sub(1).map(|shorter| run_ends[shorter]));
        if length == run_ends.len() { run_ends.push(place) } else { run_ends[length] = place }
    }
    let stays: FxHashSet<usize> =
        std::iter::successors(run_ends.last().copied(), |place| before[*place]).collect();
    order
        .iter()
        .enumerate()
        .filter(|(place, _)| !stays.contains(place))
        .map(|(_, member)| *member)
        .collect()
}

/// A point in a walk along the declared order.
#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    /// The members that were kept or taken out.
    passed: usize,
    lanes: Vec<Lane>,
    /// By class, the members taken out less those put in. Below zero, some are borrowed from
    /// further on.
    held: Vec<(usize, i32)>,
}

impl State {
    fn held(&self, class: usize) -> i32 {
        self.held.iter().find(|(other, _)| *other == class).map_or(0, |(_, count)| *count)
    }

    fn holding(&self, class: usize, count: i32) -> Vec<(usize, i32)> {
        let others = self.held.iter().copied().filter(|(other, _)| *other != class);
        let mut held: Vec<(usize, i32)> =
            others.chain((count != 0).then_some((class, count))).collect();
        held.sort_unstable();
        held
    }
}

#[derive(Clone, Copy)]
enum Action {
    Keep(usize),
    TakeOut(usize),
    PutIn { class: usize },
}

/// The last action of a path, and the index of the one before it.
type Trail = Vec<(Action, Option<usize>)>;

/// A shortest path in which a move costs 1 when its first half is made, and all else nothing.
fn exactly(problem: &Problem, limits: &[u64]) -> Option<Vec<usize>> {
    let members = problem.class_of.len();
    let pools = problem.pools(0..members);
    let can_repay = |class: usize, held: i32, passed: usize| {
        held >= 0
            || pools[class]
                .get(held.unsigned_abs() as usize - 1)
                .is_some_and(|member| *member >= passed)
    };
    let mut trail = Vec::new();
    let mut seen = FxHashSet::default();
    let mut queue = VecDeque::new();
    queue.push_back((State { passed: 0, lanes: problem.start(), held: Vec::new() }, None));
    let mut budget = BUDGET + 32 * members;
    while let Some((state, last)) = queue.pop_front() {
        if state.passed == members && state.held.is_empty() {
            return Some(replay(problem, &trail, last));
        }
        if seen.contains(&state) {
            continue;
        }
        budget = budget.checked_sub(problem.classes + 2)?;
        let mut push = |action: Action, is_free: bool, next: State| {
            if problem.can_meet(&next.lanes, limits) && !seen.contains(&next) {
                trail.push((action, last));
                let entry = (next, Some(trail.len() - 1));
                if is_free { queue.push_front(entry) } else { queue.push_back(entry) }
            }
        };
        let passed = state.passed;
        for class in
            (0..problem.classes).filter(|class| can_repay(*class, state.held(*class) - 1, passed))
        {
            let held = state.held(class);
            let next = State {
                passed,
                lanes: problem.after(&state.lanes, class),
                held: state.holding(class, held - 1),
            };
            push(Action::PutIn { class }, held > 0, next);
        }
        if let Some(&class) = problem.class_of.get(passed) {
            let held = state.held(class);
            let next = State {
                passed: passed + 1,
                lanes: state.lanes.clone(),
                held: state.holding(class, held + 1),
            };
            push(Action::TakeOut(passed), held < 0, next);
            if can_repay(class, held, passed + 1) {
                let next = State {
                    passed: passed + 1,
                    lanes: problem.after(&state.lanes, class),
                    held: state.held.clone(),
                };
                push(Action::Keep(passed), true, next);
            }
        }
        seen.insert(state);
    }
    None
}

fn path(trail: &Trail, last: Option<usize>) -> Vec<Action> {
    let mut actions: Vec<Action> =
        std::iter::successors(last, |index| trail[*index].1).map(|index| trail[index].0).collect();
    actions.reverse();
    actions
}

fn replay(problem: &Problem, trail: &Trail, last: Option<usize>) -> Vec<usize> {
    let actions = path(trail, last);
    let taken_out = actions.iter().filter_map(|action| {
        if let Action::TakeOut(member) = action { Some(*member) } else { None }
    });
    let mut pools = problem.pools(taken_out);
    let placed = |action: &Action| match *action {
        Action::Keep(member) => Some(member),
        Action::TakeOut(_) => None,
        Action::PutIn { class } => pools[class].pop(),
    };
    actions.iter().filter_map(placed).collect()
}

/// Orders that keep as many members as can stay without a hole between them, and put the others
/// behind. The time grows with the number of members and no faster.
fn keeping_most(problem: &Problem) -> Vec<Vec<usize>> {
    let mut trail = Vec::new();
    let mut beam = vec![(0, problem.start(), None)];
    let phase = |lanes: &[Lane]| -> Vec<(u64, u64, u64)> {
        let lanes = lanes.iter().zip(&problem.periods);
        lanes
            .map(|(Lane { cursor, .. }, period)| (cursor.end % period, cursor.unit, cursor.spare))
            .collect()
    };
    for (member, &class) in problem.class_of.iter().enumerate() {
        for index in 0..beam.len() {
            let (kept, lanes, last) = &beam[index];
            if problem.waste(lanes, class) == 0 {
                trail.push((Action::Keep(member), *last));
                beam.push((kept + 1, problem.after(lanes, class), Some(trail.len() - 1)));
            }
        }
        beam.sort_by_key(|(kept, ..)| Reverse(*kept));
        let mut phases = FxHashSet::default();
        beam.retain(|(_, lanes, _)| phases.len() < BEAM.0 && phases.insert(phase(lanes)));
    }
    let complete = |(_, lanes, last): (usize, Vec<Lane>, Option<usize>)| {
        let mut order = replay(problem, &trail, last);
        let others =
            (0..problem.class_of.len()).filter(|member| order.binary_search(member).is_err());
        let pools = problem.pools(others);
        order.extend(fill(problem, lanes, pools));
        order
    };
    beam.into_iter().take(BEAM.1).map(complete).collect()
}
