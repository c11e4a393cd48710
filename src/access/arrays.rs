//! Packed against natural arrays, at each level of memory.

use super::kernel::{Buffer, Kernels};
use super::results::{ArrayReport, ArrayRow, Operation, Quality};
use super::stopwatch::Stopwatch;
use super::walks::{self, Extent, Placement};
use crate::config::{Event, Observer};

/// Where the value of `struct { uint8_t tag; uint64_t value; }` lies: natural, packed, and natural
/// but moved by a byte.
const PLACEMENTS: [Placement; 3] = [
    Placement { stride: 16, offset: 8 },
    Placement { stride: 9, offset: 1 },
    Placement { stride: 16, offset: 9 },
];

/// Times reading and updating arrays of `struct { uint8_t tag; uint64_t value; }` that fit each
/// cache, and one that fits none. A size that memory has no room for is left out, with a note.
pub fn arrays(observer: &Observer) -> ArrayReport {
    let mut gate = Stopwatch::start();
    let (mut rows, mut notes) = (Vec::new(), Vec::new());
    let Some(kernels) = Kernels::of_width(8) else {
        notes.push("Nothing was timed: this CPU has no kernel for 8-byte accesses.".to_owned());
        return ArrayReport { conditions: gate.conditions(Quality::Approximate, notes), rows };
    };
    let mut levels: Vec<(String, u64, Extent)> = (1..)
        .zip(resident_sizes(&gate.core.machine.caches))
        .map(|(level, bytes)| {
            (format!("L{level}"), bytes, Extent::Resident(bytes as usize / PLACEMENTS[0].stride))
        })
        .collect();
    if levels.is_empty() {
        notes.push(
            "L2 and L3 are left out: the system does not give the sizes of its caches.".to_owned(),
        );
        levels.push(("L1".to_owned(), 16 << 10, Extent::Resident(1024)));
    }
    levels.push(("DRAM".to_owned(), walks::streaming_bytes(&gate.core), Extent::Streaming));
    for (done, (level, bytes, extent)) in levels.iter().enumerate() {
        observer.tell(Event::Progress {
            done,
            total: levels.len(),
            what: &format!("timing arrays in {level}"),
        });
        let Some(mut buffer) = Buffer::try_new(bytes + 64) else {
            notes.push(format!(
                "{level} is left out: too little memory is free for an array of {} KiB.",
                bytes >> 10
            ));
            continue;
        };
        for operation in Operation::ALL {
            let (natural_cycles, others) =
                walks::compare(&mut gate, kernels, operation, &mut buffer, *extent, &PLACEMENTS);
            let (packed, shifted) = (others[0], others[1]);
            rows.push(ArrayRow {
                level: level.clone(),
                bytes: *bytes,
                operation,
                natural_cycles,
                packed,
                shifted,
            });
        }
    }
    let quality =
        Quality::worst(rows.iter().flat_map(|row| [row.packed.quality, row.shifted.quality]));
    ArrayReport { conditions: gate.conditions(quality, notes), rows }
}

/// For each cache, the bytes of a natural array that fits it well, while the packed one still
/// overflows the one below.
fn resident_sizes(caches: &[u64]) -> Vec<u64> {
    let below = std::iter::once(&0).chain(caches);
    // Other cores share the last cache.
    let share = |level: usize| if level > 0 && level + 1 == caches.len() { 4 } else { 2 };
    caches
        .iter()
        .zip(below)
        .enumerate()
        .map(|(level, (size, below))| (size / share(level)).max(4 * below).min(size * 3 / 4))
        .collect()
}

#[test]
fn each_array_fits_its_cache_and_not_the_one_below() {
    for caches in [
        vec![32 << 10, 1 << 20, 32 << 20],
        vec![48 << 10, 2 << 20, 12 << 20],
        vec![128 << 10, 12 << 20],
    ] {
        let sizes = resident_sizes(&caches);
        assert_eq!(sizes.len(), caches.len());
        for (level, natural) in sizes.iter().enumerate() {
            assert!(
                *natural < caches[level]
                    && (level == 0 || natural * 9 / 16 >= 2 * caches[level - 1]),
                "{sizes:?}"
            );
        }
    }
}
