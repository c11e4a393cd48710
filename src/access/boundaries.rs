//! Finds in the map's cells the boundaries that cost.

use std::collections::BTreeMap;

use super::results::{Cell, Penalty, Quality};
use super::stats::{median, rounded};

/// The boundaries that cost more to cross than every smaller one. `cells` are by test, width and
/// offset.
pub(super) fn penalties(cells: &[Cell]) -> Vec<Penalty> {
    cells
        .chunk_by(|a, b| (a.test, a.width) == (b.test, b.width))
        .flat_map(penalties_of_row)
        .collect()
}

fn penalties_of_row(row: &[Cell]) -> Vec<Penalty> {
    let mut by_boundary: BTreeMap<u64, Vec<&Cell>> = BTreeMap::new();
    for cell in row {
        if let Some(boundary) = cell.boundary() {
            by_boundary.entry(boundary).or_default().push(cell);
        }
    }
    // The cost may depend on where the access is split, so each cell is held against those that are
    // split alike.
    let split = |cell: &Cell| (cell.offset % cell.width) as usize;
    let mut worst_by_split = vec![1.0; row[0].width as usize];
    let mut found = Vec::new();
    for (boundary, cells) in by_boundary {
        let middle = |figure: &dyn Fn(&Cell) -> f64| {
            rounded(median(&mut cells.iter().map(|cell| figure(cell)).collect::<Vec<f64>>()))
        };
        let step = middle(&|cell| cell.ratio / worst_by_split[split(cell)]);
        // Noise changes the size of a real penalty far more than it moves a cell that has none.
        let least =
            match (cells.iter().all(|cell| cell.quality == Quality::Precise), found.is_empty()) {
                (true, true) => 1.05,
                (true, false) => 1.15,
                (false, true) => 1.08,
                (false, false) => 1.5,
            };
        if step > least {
            let (cycles, ratio) = (middle(&|cell| cell.cycles), middle(&|cell| cell.ratio));
            found.push(Penalty { test: row[0].test, width: row[0].width, boundary, cycles, ratio });
            // The larger boundaries are timed at one split, which has to stand for the others.
            worst_by_split.iter_mut().for_each(|worst| *worst *= step);
            cells.iter().for_each(|cell| worst_by_split[split(cell)] = cell.ratio.max(1.0));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::super::map::offsets;
    use super::super::results::Test;
    use super::*;

    /// The boundaries found on a CPU with 16 KiB pages and 128-byte lines, whose ratios are
    /// `cost(offset)`.
    fn found(width: u64, quality: Quality, mut cost: impl FnMut(u64) -> f64) -> Vec<(u64, f64)> {
        let cell = |offset| {
            let ratio = cost(offset);
            Cell { test: Test::LoadLatency, width, offset, cycles: 4.0 * ratio, ratio, quality }
        };
        let cells: Vec<Cell> = offsets(width, 128, 16384).map(cell).collect();
        penalties(&cells).iter().map(|penalty| (penalty.boundary, penalty.ratio)).collect()
    }

    fn crosses(offset: u64, width: u64, boundary: u64) -> bool {
        offset / boundary != (offset + width - 1) / boundary
    }

    #[test]
    fn any_set_of_costly_boundaries_is_recovered() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..300 {
            let width: u64 = 2 << random.u64(0..6);
            let costly: Vec<u64> =
                (width.ilog2()..=14).filter(|_| random.u8(..4) == 0).map(|bit| 1 << bit).collect();
            let cost = |offset| {
                let crossed =
                    costly.iter().filter(|boundary| crosses(offset, width, **boundary)).count();
                1.25_f64.powi(crossed as i32) * (0.99 + 0.02 * random.f64())
            };
            let boundaries: Vec<u64> =
                found(width, Quality::Precise, cost).into_iter().map(|each| each.0).collect();
            assert_eq!(boundaries, costly, "width {width}");
        }
    }

    #[test]
    fn a_cost_that_depends_on_the_split_is_one_boundary() {
        let cost = |offset| {
            if crosses(offset, 8, 32) { if offset % 8 == 7 { 9.0 } else { 4.0 } } else { 1.0 }
        };
        assert_eq!(found(8, Quality::Precise, cost), [(32, 4.0)]);
    }

    #[test]
    fn noise_and_one_stray_cell_are_no_boundary() {
        let mut random = fastrand::Rng::with_seed(3);
        assert_eq!(found(8, Quality::Approximate, |_| 0.93 + 0.14 * random.f64()), []);
        assert_eq!(found(8, Quality::Precise, |offset| if offset == 5 { 3.0 } else { 1.0 }), []);
    }

    #[test]
    fn a_lone_approximate_cell_must_stand_far_out() {
        let cost = |ratio| {
            move |offset| {
                if offset == 511 {
                    ratio
                } else if crosses(offset, 8, 64) {
                    2.0
                } else {
                    1.0
                }
            }
        };
        assert_eq!(found(8, Quality::Approximate, cost(2.3)), [(64, 2.0)]);
        assert_eq!(found(8, Quality::Precise, cost(2.6)), [(64, 2.0), (512, 2.6)]);
    }
}
