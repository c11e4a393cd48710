//! Cuts a layout into the rows of a byte grid. The work follows the number of members, never of
//! bytes.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

/// The members that can be drawn above one another.
const MOST_LANES: usize = 6;
/// A shorter run of uneventful rows is drawn in full.
const FEWEST_FOLDED: u64 = 3;
/// The rows of one picture.
const MOST_STRIPS: usize = 400;

/// One row of the grid, or a run of rows in which nothing starts or ends.
pub(super) struct Strip {
    pub rows: Range<u64>,
    pub segments: Vec<Segment>,
    /// The pieces that start here and found no lane.
    pub crowded_out: Vec<usize>,
}

/// The part of one piece that lies in a strip.
pub(super) struct Segment {
    /// The index of the piece.
    pub piece: usize,
    /// Its bits, counted from the start of the row.
    pub bits: Range<u64>,
    pub lane: usize,
    /// The lanes among which it and the pieces that it overlaps share the strip's height.
    pub lanes: usize,
}

impl Strip {
    pub fn is_folded(&self) -> bool {
        self.rows.end - self.rows.start > 1
    }

    pub fn lanes(&self) -> usize {
        self.segments.iter().map(|segment| segment.lanes).max().unwrap_or(1)
    }
}

/// The strips that show `pieces`, which are ranges of bits and not empty. A long picture is cut
/// short.
pub(super) fn strips(pieces: &[Range<u64>], row_bits: u64) -> Vec<Strip> {
    let eventful =
        pieces.iter().flat_map(|bits| [bits.start / row_bits, (bits.end - 1) / row_bits]);
    let mut edges: BTreeSet<u64> = eventful.flat_map(|row| [row, row + 1]).collect();
    let runs = edges.iter().zip(edges.iter().skip(1)).map(|(first, end)| *first..*end);
    let unfolded: Vec<u64> =
        runs.filter(|rows| rows.end - rows.start < FEWEST_FOLDED).flatten().collect();
    edges.extend(unfolded);
    let mut waiting: Vec<usize> = (0..pieces.len()).collect();
    waiting.sort_by_key(|piece| Reverse((pieces[*piece].start, *piece)));
    let mut present: Vec<usize> = Vec::new();
    let strip = |(&first, &end): (&u64, &u64)| -> Strip {
        let window: Range<u64> = first * row_bits..(first + 1).saturating_mul(row_bits);
        present.retain(|piece| pieces[*piece].end > window.start);
        present.extend(std::iter::from_fn(|| {
            waiting.pop_if(|piece| pieces[*piece].start < window.end)
        }));
        let mut strip = Strip { rows: first..end, segments: Vec::new(), crowded_out: Vec::new() };
        fill_lanes(&mut strip, pieces, &present, &window);
        strip
    };
    edges.iter().zip(edges.iter().skip(1)).take(MOST_STRIPS).map(strip).collect()
}

fn fill_lanes(strip: &mut Strip, pieces: &[Range<u64>], present: &[usize], window: &Range<u64>) {
    // Where each lane of the current run of overlapping pieces ends, and that run's first segment.
    let mut lane_ends = Vec::new();
    let mut run_start: usize = 0;
    for &piece in present {
        let Range { start, end } = pieces[piece];
        let bits = start.max(window.start) - window.start..end.min(window.end) - window.start;
        if lane_ends.iter().all(|lane_end| *lane_end <= bits.start) {
            lane_ends.clear();
            run_start = strip.segments.len();
        }
        let lane = lane_ends
            .iter()
            .position(|lane_end| *lane_end <= bits.start)
            .unwrap_or(lane_ends.len());
        if lane == MOST_LANES {
            strip.crowded_out.extend((start >= window.start).then_some(piece));
            continue;
        }
        lane_ends.resize(lane_ends.len().max(lane + 1), 0);
        lane_ends[lane] = bits.end;
        strip.segments.push(Segment { piece, bits, lane, lanes: 1 });
        strip.segments[run_start..].iter_mut().for_each(|segment| segment.lanes = lane_ends.len());
    }
}
