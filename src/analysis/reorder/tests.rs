//! The search by itself, on records too large to try every order of.

use super::fewest::{fewest_moves, moved};
use super::problem::{Problem, Side};
use super::smallest::smallest;
use crate::analysis::placement::{BitRule, Space};

fn side(members: impl IntoIterator<Item = (u64, u64)>) -> Side {
    let spaces: Vec<_> = members
        .into_iter()
        .map(|(size, align)| Some(Space { bits: size * 8, align: align * 8, unit: 0 }))
        .collect();
    let align = spaces.iter().flatten().map(|space| space.align).max().unwrap();
    Side {
        spaces,
        rule: BitRule::WithinUnit,
        start: 0,
        ending: vec![Space { bits: 0, align, unit: 0 }],
    }
}

fn solve(sides: &[Side]) -> (Vec<usize>, bool) {
    let problem = Problem::new(sides);
    let (best, is_settled) = smallest(&problem);
    let order = fewest_moves(&problem, best);
    let mut sorted = order.clone();
    sorted.sort_unstable();
    assert!(sorted.into_iter().eq(0..sides[0].spaces.len()), "the order is no permutation");
    (order, is_settled)
}

#[test]
fn ten_thousand_members_lose_every_hole() {
    let mut random = fastrand::Rng::with_seed(8);
    let members: Vec<(u64, u64)> = (0..10_000)
        .map(|_| (1 << random.u64(0..4), random.u64(1..4)))
        .map(|(align, count)| (align * count, align))
        .collect();
    let sides = [
        side(members.iter().copied()),
        side(members.iter().map(|(size, align)| (*size, *align.min(&4)))),
    ];
    let (order, is_settled) = solve(&sides);
    let used: u64 = members.iter().map(|(size, _)| size).sum();
    assert!(is_settled);
    assert_eq!(sides[0].size(order.iter().copied()) / 8, used.next_multiple_of(8));
    assert_eq!(sides[1].size(order.iter().copied()) / 8, used.next_multiple_of(4));
    assert!(moved(&order).len() < 4_000, "{} moved", moved(&order).len());
}

#[test]
fn one_stray_member_in_a_long_record_is_all_that_moves() {
    let sides = [side([(1, 1)].into_iter().chain([(8, 8); 3_000]).chain([(2, 2)]))];
    assert_eq!(moved(&solve(&sides).0).len(), 1);
}

#[test]
fn the_search_owns_up_when_it_cannot_settle() {
    let mut random = fastrand::Rng::with_seed(3);
    let sides = [side(
        (0..1_000).map(|index| if index % 2 == 0 { (random.u64(1..9), 64) } else { (1, 1) }),
    )];
    let (order, is_settled) = solve(&sides);
    assert!(!is_settled && sides[0].size(order.into_iter()) <= sides[0].size(0..1_000));
}
