//! What the search solves: the space of each member, on one or more targets at once.

use rustc_hash::FxHashMap;

use crate::analysis::placement::{BitRule, Cursor, Space};

/// One record on one target. Everything counts in bits.
#[derive(Debug, Clone)]
pub(super) struct Side {
    /// The space of each member that may move, or none where this target lacks it.
    pub spaces: Vec<Option<Space>>,
    pub rule: BitRule,
    /// The end of the bases and hidden pointers in front of them.
    pub start: u64,
    /// What stays behind them: a flexible array, virtual bases, and last an empty space for the
    /// record's alignment.
    pub ending: Vec<Space>,
}

impl Side {
    fn finish(&self, cursor: Cursor) -> u64 {
        self.ending.iter().fold(cursor, |cursor, space| cursor.place(*space, self.rule)).end
    }

    pub fn size(&self, order: impl Iterator<Item = usize>) -> u64 {
        let spaces = order.filter_map(|member| self.spaces[member]);
        self.finish(
            spaces.fold(Cursor::at(self.start), |cursor, space| cursor.place(space, self.rule)),
        )
    }

    /// The largest alignment. Places that are this far apart are alike.
    fn period(&self) -> u64 {
        self.spaces.iter().flatten().chain(&self.ending).map(|space| space.align).max().unwrap_or(8)
    }
}

/// How far one side is filled.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Lane {
    pub cursor: Cursor,
    /// The bits of the members that have no place yet.
    pub left: u64,
}

/// Members that are alike on every side form a class, so the work grows with the classes and not
/// with the members. Whole periods are cut from each size, which makes more of them alike and
/// changes no hole.
pub(super) struct Problem {
    /// The sides, with the spaces of classes.
    sides: Vec<Side>,
    pub periods: Vec<u64>,
    /// The class of each member.
    pub class_of: Vec<usize>,
    pub classes: usize,
}

impl Problem {
    pub fn new(sides: &[Side]) -> Problem {
        let periods: Vec<u64> = sides.iter().map(Side::period).collect();
        let mut reduced: Vec<Side> = sides
            .iter()
            .map(|side| Side { spaces: Vec::new(), ending: side.ending.clone(), ..*side })
            .collect();
        let mut known: FxHashMap<Vec<Option<Space>>, usize> = FxHashMap::default();
        let mut class_of = Vec::new();
        for member in 0..sides[0].spaces.len() {
            let cut = |space: Space, period: u64| Space {
                bits: if space.unit == 0 { space.bits % period } else { space.bits },
                ..space
            };
            let spaces = sides
                .iter()
                .zip(&periods)
                .map(|(side, period)| Some(cut(side.spaces[member]?, *period)));
            let next = known.len();
            class_of.push(*known.entry(spaces.collect()).or_insert_with_key(|spaces| {
                reduced.iter_mut().zip(spaces).for_each(|(side, space)| side.spaces.push(*space));
                next
            }));
        }
        Problem { sides: reduced, periods, class_of, classes: known.len() }
    }

    /// The lanes before any member has a place.
    pub fn start(&self) -> Vec<Lane> {
        let left = |side: &Side| {
            self.class_of
                .iter()
                .filter_map(|class| side.spaces[*class])
                .map(|space| space.bits)
                .sum()
        };
        self.sides
            .iter()
            .map(|side| Lane { cursor: Cursor::at(side.start), left: left(side) })
            .collect()
    }

    /// Places a member of `class`.
    pub fn place(&self, lanes: &mut [Lane], class: usize) {
        for (lane, side) in lanes.iter_mut().zip(&self.sides) {
            if let Some(space) = side.spaces[class] {
                *lane = Lane {
                    cursor: lane.cursor.place(space, side.rule),
                    left: lane.left - space.bits,
                };
            }
        }
    }

    /// The lanes behind a member of `class`.
    pub fn after(&self, lanes: &[Lane], class: usize) -> Vec<Lane> {
        let mut next = lanes.to_vec();
        self.place(&mut next, class);
        next
    }

    /// The holes that a member of `class` would leave in front of it, on all sides together.
    pub fn waste(&self, lanes: &[Lane], class: usize) -> u64 {
        let hole = |lane: &Lane, side: &Side| {
            Some(lane.cursor.start_of(side.spaces[class]?, side.rule) - lane.cursor.end)
        };
        lanes.iter().zip(&self.sides).filter_map(|(lane, side)| hole(lane, side)).sum()
    }

    /// How hard a class is to find a place for: its alignment, then its size.
    pub fn bulk(&self, class: usize) -> (u64, u64) {
        let spaces = self.sides.iter().filter_map(|side| side.spaces[class]);
        spaces.fold((0, 0), |(align, bits), space| (align + space.align, bits + space.bits))
    }

    /// The size of each side if the members that are left leave no hole. With none left, the size
    /// itself.
    pub fn bounds<'a>(&'a self, lanes: &'a [Lane]) -> impl Iterator<Item = u64> + 'a {
        lanes.iter().zip(&self.sides).map(|(lane, side)| {
            side.finish(Cursor::at(lane.cursor.end + lane.left.max(lane.cursor.spare)))
        })
    }

    /// Whether every side can still stay within its limit.
    pub fn can_meet(&self, lanes: &[Lane], limits: &[u64]) -> bool {
        self.bounds(lanes).zip(limits).all(|(bound, limit)| bound <= *limit)
    }

    /// The size of each side, less the periods that were cut.
    pub fn sizes(&self, order: &[usize]) -> Vec<u64> {
        self.sides
            .iter()
            .map(|side| side.size(order.iter().map(|member| self.class_of[*member])))
            .collect()
    }

    /// These members by class, each class in reverse so that `pop` gives its first.
    pub fn pools(&self, members: impl DoubleEndedIterator<Item = usize>) -> Vec<Vec<usize>> {
        let mut pools = vec![Vec::new(); self.classes];
        members.rev().for_each(|member| pools[self.class_of[member]].push(member));
        pools
    }
}
