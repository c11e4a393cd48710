//! What misalignment costs in arrays of the user's own types.

use std::collections::BTreeSet;

use super::gate::Gate;
use super::kernel::{Buffer, Kernels};
use super::members::{self, Flattened, Scalar, Widest};
use super::results::{
    Crossing, MemberCost, MemberTiming, Operation, Penalty, Quality, TypeCost, TypeReport,
};
use super::stopwatch::Stopwatch;
use super::walks::{self, Extent, Placement};
use super::{boundaries, map};
use crate::config::{Event, Observer, Request};
use crate::error::{Error, Result};
use crate::model::{Layout, Skipped, TargetReport, TypeKind};
use crate::os;

/// The members that one run times.
const MOST_TIMED: usize = 16;
/// The largest type that is timed.
const LARGEST_TIMED: u64 = 64 << 10;
/// The elements of a small array: enough to meet every offset in a cache line.
const FEWEST_ELEMENTS: usize = 128;

/// Measures the types of `request`, finds the members that cross a costly boundary in an array, and
/// times them against the same members aligned. The request may name one target, which must be for
/// this machine's CPU.
pub fn types(request: &Request) -> Result<TypeReport> {
    if request.targets.len() > 1 {
        return Err(Error::Input("types are timed for one target at a time".to_owned()));
    }
    let report = crate::measure(&Request { expand: true, heap: false, ..request.clone() })?;
    let Some(target) = report.targets.into_iter().next() else {
        return Err(Error::Probe(
            report.errors.into_iter().map(|failure| failure.message).collect(),
        ));
    };
    if family(&target.triple) != family(env!("LAYOUTPROBE_HOST")) {
        return Err(Error::Input(format!(
            "times on this CPU say nothing of {}: run this on such a machine, or leave out the \
             file and types to see which misaligned accesses fault there",
            target.target
        )));
    }
    Ok(time_types(target, &request.observer))
}

/// The kind of CPU that runs a triple's code.
fn family(triple: &str) -> &str {
    match triple.split('-').next().unwrap_or(triple) {
        "x86_64" | "i386" | "i486" | "i586" | "i686" => "x86",
        "arm64" | "arm64e" | "aarch64" => "aarch64",
        name if name.starts_with("arm") || name.starts_with("thumb") => "arm",
        name if name.starts_with("riscv64") => "riscv64",
        name => name,
    }
}

/// A member to time.
struct Candidate {
    /// The indexes of its type and of itself.
    place: (usize, usize),
    /// The sum of its shares across costly boundaries.
    exposure: f64,
    /// Aligned, then as it is.
    placements: [Placement; 2],
}

fn time_types(mut target: TargetReport, observer: &Observer) -> TypeReport {
    // The layout of an array does not show the members of its elements.
    let arrays = target.types.extract_if(.., |layout| layout.kind == TypeKind::Array);

    target.skipped.extend(
        arrays.map(|layout| Skipped { name: layout.name, reason: crate::model::Reason::IsArray }),
    );

    let widths = || Kernels::available().map(Kernels::width);
    let word = widths().filter(|width| *width <= 8).max().unwrap_or(1);
    let widest = Widest {
        integer: word.min(target.pointer_size),
        float: word,
        vector: widths().max().unwrap_or(1),
    };
    let misaligned = |layout: &Layout| {
        let mut flat = members::flatten(layout, widest);
        flat.scalars.retain(|scalar| scalar.share_across(layout.size, scalar.width) > 0.0);
        flat
    };
    let flattened: Vec<Flattened> = target.types.iter().map(misaligned).collect();

    let mut gate = Stopwatch::start();
    let used: BTreeSet<u64> =
        flattened.iter().flat_map(|flat| &flat.scalars).map(|scalar| scalar.width).collect();
    let cells =
        map::time_cells(&mut gate, used.into_iter().filter_map(Kernels::of_width), observer);
    let penalties = boundaries::penalties(&cells);

    let mut types = Vec::new();
    let mut candidates = Vec::new();
    for (layout, flat) in target.types.iter().zip(&flattened) {
        let cost = describe(layout, flat, &penalties, gate.core.line_size());
        if flat.aligned_size <= LARGEST_TIMED {
            candidates.extend(flat.scalars.iter().zip(&cost.members).enumerate().map(
                |(index, (scalar, member))| {
                    let aligned = Placement {
                        stride: flat.aligned_size as usize,
                        offset: scalar.aligned_offset as usize,
                    };
                    let actual = Placement {
                        stride: layout.size as usize,
                        offset: worst_offset(scalar, layout.size, member) as usize,
                    };
                    let exposure: f64 =
                        member.crossings.iter().map(|crossing| crossing.share).sum();
                    Candidate {
                        place: (types.len(), index),
                        exposure,
                        placements: [aligned, actual],
                    }
                },
            ));
        }
        types.push(cost);
    }
    let mut notes = Vec::new();
    if candidates.len() > MOST_TIMED {
        notes.push(format!(
            "Of {} members, the {MOST_TIMED} that cross costly boundaries most often were timed.",
            candidates.len()
        ));
        candidates.sort_by(|a, b| b.exposure.total_cmp(&a.exposure));
        candidates.truncate(MOST_TIMED);
    }
    time_members(&mut gate, &candidates, &mut types, &mut notes, observer);

    let timings = types.iter().flat_map(|cost| &cost.members).flat_map(|member| &member.timings);
    let quality =
        Quality::worst(timings.map(|timing| timing.actual.quality)).max(map::quality(&cells));
    TypeReport {
        conditions: gate.conditions(quality, notes),
        target: target.target,
        penalties,
        types,
        skipped: target.skipped,
    }
}

/// All that follows from a layout and the costly boundaries, with no timing.
fn describe(layout: &Layout, flat: &Flattened, penalties: &[Penalty], line: u64) -> TypeCost {
    let member = |scalar: &Scalar| {
        let costly = penalties
            .iter()
            .filter(|penalty| penalty.width == scalar.width)
            .map(|penalty| penalty.boundary);
        let crossing = |boundary: u64| Crossing {
            boundary,
            share: scalar.share_across(layout.size, boundary),
        };
        MemberCost {
            name: scalar.name.clone(),
            offset: scalar.offset,
            width: scalar.width,
            misaligned: scalar.share_across(layout.size, scalar.width),
            crossings: costly.collect::<BTreeSet<u64>>().into_iter().map(crossing).collect(),
            timings: Vec::new(),
        }
    };
    let split = flat
        .scalars
        .iter()
        .filter(|scalar| scalar.is_atomic && scalar.share_across(layout.size, line) > 0.0);
    let mut notes: Vec<String> = split
        .map(|scalar| {
            format!(
                "{} has an atomic type and lies across a cache line in some elements, where an \
                 atomic operation faults or locks the bus. Only plain accesses were timed.",
                scalar.name
            )
        })
        .collect();
    if flat.scalars.iter().any(|scalar| !scalar.repeats.is_empty()) {
        notes.push(
            "For a member of several parts, such as an array, the shares are over all parts and \
             the times are those of the worst placed."
                .to_owned(),
        );
    }
    if flat.aligned_size > LARGEST_TIMED && !flat.scalars.is_empty() {
        notes.push(format!("Not timed: the type is larger than {} KiB.", LARGEST_TIMED >> 10));
    }
    if !flat.left_out.is_empty() {
        notes.push(format!(
            "Left out, since a layout does not tell how they are accessed: {}.",
            flat.left_out.join(", ")
        ));
    }
    let members: Vec<MemberCost> = flat.scalars.iter().map(member).collect();
    let aligned_size = if members.is_empty() { layout.size } else { flat.aligned_size };
    TypeCost { name: layout.name.clone(), size: layout.size, aligned_size, members, notes }
}

/// Of the parts of a member, the offset in a page of the one that crosses costly boundaries most
/// often.
fn worst_offset(scalar: &Scalar, size: u64, member: &MemberCost) -> u64 {
    let exposure = |offset: u64| -> f64 {
        let boundaries =
            member.crossings.iter().map(|crossing| crossing.boundary).chain([scalar.width]);
        boundaries.map(|boundary| members::share_across(size, offset, scalar.width, boundary)).sum()
    };
    let offsets = scalar
        .positions(os::cpu::page_size())
        .into_keys()
        .rev()
        .map(|offset| (exposure(offset), offset));
    offsets.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(scalar.offset, |(_, offset)| offset)
}

fn time_members(
    gate: &mut Gate<Stopwatch>,
    candidates: &[Candidate],
    types: &mut [TypeCost],
    notes: &mut Vec<String>,
    observer: &Observer,
) {
    let Some(longest) = candidates.iter().map(|candidate| candidate.placements[0].stride).max()
    else {
        return;
    };
    let half_of_l1 = gate.core.machine.caches.first().map_or(16 << 10, |size| *size as usize / 2);
    let small_bytes =
        (half_of_l1 + (FEWEST_ELEMENTS + 1) * longest) as u64 + 2 * os::cpu::page_size();
    let large_bytes = walks::streaming_bytes(&gate.core);
    for (step, (array, bytes)) in
        [("small", small_bytes), ("large", large_bytes)].into_iter().enumerate()
    {
        let Some(mut buffer) = Buffer::try_new(bytes) else {
            notes.push(format!(
                "The {array} array is left out: too little memory is free for {} KiB.",
                bytes >> 10
            ));
            continue;
        };
        for (index, Candidate { place, placements, .. }) in candidates.iter().enumerate() {
            let member = &mut types[place.0].members[place.1];
            let (done, total) = (step * candidates.len() + index, 2 * candidates.len());
            observer.tell(Event::Progress {
                done,
                total,
                what: &format!("timing a {array} array"),
            });
            let elements = (half_of_l1 / placements[0].stride).max(FEWEST_ELEMENTS);
            let extent = if step == 0 { Extent::Resident(elements) } else { Extent::Streaming };
            let Some(kernels) = Kernels::of_width(member.width) else { continue };
            for operation in Operation::ALL {
                let (aligned_cycles, others) =
                    walks::compare(gate, kernels, operation, &mut buffer, extent, placements);
                member.timings.push(MemberTiming {
                    array: array.to_owned(),
                    operation,
                    aligned_cycles,
                    actual: others[0],
                });
            }
        }
    }
}
