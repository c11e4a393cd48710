//! What a benchmark found and how, in plain sentences.

use std::collections::BTreeSet;

use super::words::{self, number, outcome, times};
use crate::access::{
    AccessMap, ArrayReport, ArrayRow, Benchmark, Comparison, Conditions, Operation, SharingReport,
    SharingRow, TargetTraps, Test, TrapAccess, TypeCost, TypeReport,
};
use crate::report::grid::row;
use crate::words::{distinct, listed};

pub(super) fn title(benchmark: &Benchmark) -> String {
    let subject = match benchmark {
        Benchmark::Map(_) => "Misaligned access",
        Benchmark::Arrays(_) => "Packed against natural arrays",
        Benchmark::Types(_) => "Misaligned members",
        Benchmark::Sharing(_) => "False sharing",
        Benchmark::Traps(_) => "Misaligned accesses that fault",
    };
    match benchmark.conditions() {
        Some(Conditions { cpu, quality, .. }) => format!("{subject} on {cpu}: {}", quality.name()),
        None => subject.to_owned(),
    }
}

pub(super) fn verdict(benchmark: &Benchmark) -> Vec<String> {
    match benchmark {
        Benchmark::Map(map) => of_map(map),
        Benchmark::Arrays(report) => of_arrays(report),
        Benchmark::Types(report) => of_types(report),
        Benchmark::Sharing(report) => {
            [false, true].into_iter().filter_map(|atomic| of_sharing(report, atomic)).collect()
        }
        Benchmark::Traps(report) => report.targets.iter().map(of_traps).collect(),
    }
}

/// How to read the figures, how they were had, and what was left out.
pub(super) fn provenance(benchmark: &Benchmark) -> Vec<String> {
    const MARKS: &str = "\"same\" means that the samples show no difference over 3%, and ~ marks \
        an approximate figure.";
    let mut lines = match benchmark {
        Benchmark::Map(map) => vec![format!(
            "{} cells, with the data in L1. A vector's latency includes its move to an integer \
             register.",
            map.cells.len()
        )],
        Benchmark::Arrays(report) if !report.rows.is_empty() => row![
            "Each element is struct { uint8_t tag; uint64_t value; }: 16 bytes natural, 9 packed.",
            "Shifted is the natural array moved by one byte, so it differs in alignment alone.",
            MARKS,
        ],
        Benchmark::Types(report) if report.types.iter().any(|cost| !cost.members.is_empty()) => {
            row![
                format!("Layouts are those of {}, in arrays that start on a page.", report.target),
                "Ratios are against the same members padded into alignment.",
                "A small array stays in cache; a large one does not.",
                MARKS,
            ]
        }
        Benchmark::Sharing(SharingReport { samples: all @ 1.., samples_together, .. }) => row![
            format!(
                "Both threads ran throughout {samples_together} of {all} samples, and only those \
                 count."
            ),
            MARKS,
        ],
        Benchmark::Traps(_) => {
            row!["Each access was tried at every offset below its width. Nothing was timed."]
        }
        _ => Vec::new(),
    };
    match benchmark {
        Benchmark::Types(report) => lines.extend(type_notes(report)),
        Benchmark::Traps(report) if report.targets.iter().any(|it| it.emulated) => lines.push(
            "An emulator can forgive what hardware does not, and a real kernel may mend a fault, \
             slowly."
                .to_owned(),
        ),
        _ => {}
    }
    if let Some(Conditions { ghz, kernels, seconds, notes, .. }) = benchmark.conditions() {
        lines.push(format!(
            "Cycles are the core's, at a measured {ghz:.2} GHz; {kernels} kernels; {seconds:.1} s."
        ));
        lines.extend(notes.iter().cloned());
    }
    lines
}

fn of_map(map: &AccessMap) -> Vec<String> {
    let widths = map.widths();
    let Some(word) = widths.iter().copied().rfind(|width| *width <= 8) else { return Vec::new() };
    let mut lines = vec![two_fetches(map)];
    for test in Test::ALL {
        let Some(aligned) = map.row(test, word).next() else { continue };
        let costs: Vec<String> = (map.penalties.iter())
            .filter(|penalty| (penalty.test, penalty.width) == (test, word))
            .map(|penalty| {
                let place = if penalty.boundary == word {
                    "misaligned".to_owned()
                } else {
                    format!("across {}", words::boundary(penalty.boundary, &map.conditions))
                };
                format!("{} {place} ({})", number(penalty.cycles), times(penalty.ratio))
            })
            .collect();
        let costs = if costs.is_empty() {
            "and the same anywhere else".to_owned()
        } else {
            costs.join(", ")
        };
        lines.push(format!(
            "{word}-byte {}: {} cycles aligned, {costs}.",
            test.title(),
            number(aligned.cycles)
        ));
    }
    let vectors = || map.penalties.iter().filter(|penalty| penalty.width > 8);
    if let Some(worst) = vectors().max_by(|a, b| a.ratio.total_cmp(&b.ratio)) {
        let boundaries: BTreeSet<u64> = vectors().map(|penalty| penalty.boundary).collect();
        let places =
            listed(boundaries.into_iter().map(|bytes| words::boundary(bytes, &map.conditions)));
        lines.push(format!("Vectors pay across {places}, up to {}.", times(worst.ratio)));
    }
    lines
}

fn two_fetches(map: &AccessMap) -> String {
    let of_words = map.penalties.iter().filter(|penalty| penalty.is_for_a_word());
    let finding = match of_words.map(|penalty| penalty.ratio).max_by(f64::total_cmp) {
        None => "does not hold here: crossing an 8-byte word, by itself, costs a load nothing"
            .to_owned(),
        Some(ratio) if ratio < 1.8 => {
            format!("holds only in part here: such a load costs {}, not double", times(ratio))
        }
        Some(ratio) => format!("holds here: such a load costs {}", times(ratio)),
    };
    format!("\"Two fetches across a word\" {finding}.")
}

fn of_arrays(report: &ArrayReport) -> Vec<String> {
    let mut levels: Vec<&[ArrayRow]> = report.rows.chunk_by(|a, b| a.level == b.level).collect();
    if levels.len() > 2 {
        levels.drain(1..levels.len() - 1);
    }
    let sentence = |row: &ArrayRow| {
        let verb = if row.operation == Operation::Read { "reading" } else { "updating" };
        let (packed, shifted) = (outcome(&row.packed), outcome(&row.shifted));
        format!("In {}, {verb} the packed array {packed}; misalignment alone {shifted}.", row.level)
    };
    levels.into_iter().flatten().map(sentence).collect()
}

/// More types than this are counted, not named.
const FEW: usize = 5;

fn of_types(report: &TypeReport) -> Vec<String> {
    let (clean, costly): (Vec<&TypeCost>, Vec<&TypeCost>) =
        report.types.iter().partition(|cost| cost.members.is_empty());
    let is_told = |cost: &&&TypeCost| {
        costly.len() <= FEW || cost.members.iter().any(|each| !each.timings.is_empty())
    };
    let mut lines: Vec<String> =
        costly.iter().filter(is_told).map(|cost| of_type(cost, &report.conditions)).collect();
    if lines.len() < costly.len() {
        lines.push(format!("In all, {} types have misaligned members.", costly.len()));
    }
    let clean = match clean.len() {
        0 if costly.is_empty() => return vec!["There is no type to time.".to_owned()],
        0 => return lines,
        1..=FEW => listed(clean.iter().map(|cost| &cost.name)),
        count => format!("{count} types"),
    };
    lines.push(format!("No member is ever misaligned in arrays of {clean}."));
    lines
}

/// The notes of every type that the verdict or the tables name, and the types that were skipped.
fn type_notes(report: &TypeReport) -> Vec<String> {
    let clean = report.types.iter().filter(|cost| cost.members.is_empty()).count();
    let named = report.types.iter().filter(|cost| clean <= FEW || !cost.members.is_empty());
    let notes =
        named.flat_map(|cost| cost.notes.iter().map(|note| format!("{}: {note}", cost.name)));
    let unnamed = (clean > FEW).then(|| "Bit-fields and flexible arrays are left out.".to_owned());
    let skipped = report
        .skipped
        .iter()
        .map(|skipped| format!("{} was skipped: {}", skipped.name, skipped.reason));
    notes.chain(unnamed).chain(skipped).collect()
}

fn of_type(cost: &TypeCost, conditions: &Conditions) -> String {
    let crossings = cost
        .members
        .iter()
        .rev()
        .flat_map(|member| member.crossings.iter().rev().map(move |each| (member, each)));
    let often = match crossings
        .max_by(|a, b| a.1.share.total_cmp(&b.1.share))
        .filter(|(_, each)| each.share > 0.0)
    {
        Some((member, crossing)) => {
            let place = words::boundary(crossing.boundary, conditions);
            format!(
                "{} of accesses to {} lie across {place}",
                words::percent(crossing.share),
                member.name
            )
        }
        None => "no misaligned member ever crosses a boundary that costs here".to_owned(),
    };
    let worst = |array: &str| {
        let timings = cost.members.iter().flat_map(|member| &member.timings);
        let worst = timings.filter(|timing| timing.array == array).max_by(|a, b| {
            let shown =
                |comparison: &Comparison| if comparison.differs() { comparison.ratio } else { 1.0 };
            shown(&a.actual).total_cmp(&shown(&b.actual))
        })?;
        Some(format!("a {array} array {}", outcome(&worst.actual)))
    };
    let times: Vec<String> = ["small", "large"].into_iter().filter_map(worst).collect();
    let times = if times.is_empty() {
        String::new()
    } else {
        format!(" Against an aligned layout, at worst {}.", listed(times))
    };
    format!("{}: {often}.{times}", cost.name)
}

fn of_sharing(report: &SharingReport, atomic: bool) -> Option<String> {
    let rows: Vec<&SharingRow> = report.rows.iter().filter(|row| row.atomic == atomic).collect();
    let (nearest, kind) = (rows.first().filter(|_| rows.len() > 1)?, words::increments(atomic));
    let Some(last_slow) = rows.iter().rposition(|row| row.cost.differs() && row.cost.ratio > 1.0)
    else {
        return Some(format!(
            "With {kind} increments, no distance from {} bytes up shows a cost.",
            nearest.distance
        ));
    };
    let safe = rows
        .get(last_slow + 1)
        .map(|row| format!("; from {} bytes apart the cost is gone", row.distance))
        .unwrap_or_default();
    Some(format!(
        "With counters {} bytes apart, each {kind} increment {}{safe}.",
        nearest.distance,
        outcome(&nearest.cost)
    ))
}

fn of_traps(target: &TargetTraps) -> String {
    let names = |offsets: fn(&TrapAccess) -> &[u64]| {
        let (failing, working): (Vec<_>, Vec<_>) =
            target.accesses.iter().partition(|access| !offsets(access).is_empty());
        distinct(failing.iter().map(|TrapAccess { access, width, .. }| {
            let is_partial = working.iter().any(|other| other.access == *access);
            if is_partial { format!("{width}-byte {access}") } else { access.clone() }
        }))
    };
    let (faults, wrong) = (names(|access| &access.faults), names(|access| &access.wrong));
    let mut found = if faults.is_empty() {
        "no misaligned access faults".to_owned()
    } else {
        format!("misalignment can fault in {}", listed(faults))
    };
    if !wrong.is_empty() {
        found.push_str(&format!("; it silently takes the wrong bytes in {}", listed(wrong)));
    }
    format!("{}: {found}.", super::tables::trap_heading(target))
}
