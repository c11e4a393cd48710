//! The words and tables of `bench`, from made-up results.

use layoutprobe::access::{Benchmark, Test};
use layoutprobe::report::bench::{csv, markdown, text};
use serde_json::{Value, json};

/// A result as `--format json` would save it, from an example machine.
fn saved(mut result: Value) -> Benchmark {
    let conditions = json!({
        "cpu": "Example CPU", "kernels": "x86-64", "ghz": 3.0, "line_size": 64, "page_size": 4096,
        "quality": "precise", "seconds": 0.5, "notes": [],
    });
    result.as_object_mut().unwrap().extend(conditions.as_object().unwrap().clone());
    serde_json::from_value(result).unwrap()
}

fn plain(benchmark: &Benchmark) -> String {
    anstream::adapter::strip_str(&text(benchmark)).to_string()
}

/// A CPU on which every 8-byte access across `boundary` costs `ratio`.
fn map(boundary: u64, ratio: f64) -> Benchmark {
    let (mut penalties, mut cells) = (Vec::new(), Vec::new());
    for test in Test::ALL {
        penalties.push(json!({
            "test": test, "width": 8, "boundary": boundary, "cycles": 4.0 * ratio, "ratio": ratio,
        }));
        for offset in (0..64).chain(4088..4096) {
            let ratio = if offset % boundary + 8 > boundary { ratio } else { 1.0 };
            cells.push(json!({
                "test": test, "width": 8, "offset": offset, "cycles": 4.0 * ratio, "ratio": ratio,
                "quality": "precise",
            }));
        }
    }
    saved(json!({
        "benchmark": "map", "word_crossing_costs": false, "penalties": penalties, "cells": cells,
    }))
}

fn comparison(ratio: f64, spread: f64) -> Value {
    json!({
        "cycles": ratio, "ratio": ratio, "ratio_low": ratio - spread, "ratio_high": ratio + spread,
        "quality": if spread > 0.02 { "approximate" } else { "precise" },
    })
}

#[test]
fn the_verdict_on_two_fetches_follows_the_data() {
    assert!(plain(&map(64, 2.0)).contains("does not hold here"));
    assert!(plain(&map(8, 1.25)).contains("holds only in part here: such a load costs 1.25x"));
    assert!(plain(&map(8, 2.0)).contains("holds here: such a load costs 2.00x"));
    assert!(
        plain(&map(64, 2.0)).contains(
            "8-byte load latency: 4.00 cycles aligned, 8.00 across a 64-byte line (2.00x)."
        )
    );
}

#[test]
fn the_heat_map_shades_the_offsets_that_pay() {
    let half = format!("{}{}", "·".repeat(25), "▓".repeat(7));
    let row = format!("    8   4.00  {half}{half}  4.00x  ▓ 4.00x\n");
    assert_eq!(plain(&map(32, 4.0)).matches(&row).count(), 4, "{}", plain(&map(32, 4.0)));
}

#[test]
fn csv_and_markdown_carry_every_cell_and_the_cpu() {
    let (table, page) = (csv(&map(64, 2.0)), markdown(&map(64, 2.0)));
    assert!(table.starts_with(
        "cpu,test,width,offset,cycles,ratio,quality\nExample CPU,load_latency,8,0,4,1,precise\n"
    ));
    assert_eq!(table.lines().count(), 1 + 4 * 72);
    assert!(page.starts_with("# Misaligned access on Example CPU: precise\n"));
    assert_eq!(
        (page.matches("| 4.00 (1.00x) |").count(), page.matches("| 4095 | 8.00 (2.00x) |").count()),
        (4 * 58, 4)
    );
}

#[test]
fn a_difference_inside_the_noise_is_not_shown_as_one() {
    let row = json!({
        "level": "DRAM", "bytes": 128 << 20, "operation": "read", "natural_cycles": 1.0,
        "packed": comparison(0.6, 0.01), "shifted": comparison(1.2, 0.3),
    });
    let arrays = saved(json!({ "benchmark": "arrays", "rows": [row] }));
    let shown = plain(&arrays);
    assert!(shown.contains(
        "reading the packed array takes 40% less time; misalignment alone shows no difference \
         through"
    ));
    assert!(
        shown.contains("0.60x") && shown.contains("~same") && !shown.contains("1.20x"),
        "{shown}"
    );
    assert!(csv(&arrays).contains("DRAM,134217728,read,1,packed,0.6,0.6,0.59,0.61,precise\n"));
}

#[test]
fn sharing_names_the_distance_at_which_the_cost_ends() {
    let rows = [(8, 5.0), (64, 2.0), (128, 1.0), (4096, 1.0)].map(|(distance, ratio)| {
        let mut row = comparison(ratio, 0.01);
        (row["atomic"], row["distance"], row["samples"]) =
            (true.into(), distance.into(), 60.into());
        row
    });
    let shown = plain(&saved(json!({
        "benchmark": "sharing", "samples": 900, "samples_together": 240, "rows": rows,
    })));
    assert!(
        shown.contains("takes 5.00 times as long; from 128 bytes apart the cost is gone."),
        "{shown}"
    );
    assert!(shown.contains("240 of 900 samples"));
}

#[test]
fn a_types_name_stays_text_in_every_format() {
    let member = json!({
        "name": "a|b", "offset": 1, "width": 8, "misaligned": 0.875, "timings": [],
        "crossings": [{ "boundary": 64, "share": 7.0 / 64.0 }],
    });
    let cost = json!({
        "name": "=T<\x1b[2J>", "size": 9, "aligned_size": 16, "members": [member], "notes": [],
    });
    let types = saved(json!({
        "benchmark": "types", "target": "", "penalties": [], "types": [cost], "skipped": [],
    }));
    assert!(
        !text(&types).contains("\x1b[2J")
            && plain(&types).contains("10.9% of accesses to a|b lie across a 64-byte line.")
    );
    assert!(
        markdown(&types).contains("| a\\|b | 1 | 8 | 87.5% | 10.9% |")
            && !markdown(&types).contains('<')
    );
    assert!(csv(&types).contains(",'=T<") && csv(&types).contains(",64=0.109375,"));
}

#[test]
fn traps_are_labelled_as_emulated() {
    let access = json!({
        "access": "ldrd", "width": 8, "faults": [1, 2, 3, 5], "signal": "SIGBUS", "wrong": [7],
    });
    let target =
        json!({ "target": "armhf", "runner": "qemu-arm", "emulated": true, "accesses": [access] });
    let traps = saved(json!({ "benchmark": "traps", "targets": [target] }));
    for shown in [plain(&traps), markdown(&traps)] {
        assert!(shown.contains("armhf (emulated by qemu-arm)"), "{shown}");
        assert!(shown.contains("SIGBUS at offset 1-3, 5; wrong bytes at offset 7"), "{shown}");
    }
    assert!(
        csv(&traps)
            .contains("armhf,qemu-arm,true,ldrd,8,4,ok\narmhf,qemu-arm,true,ldrd,8,5,SIGBUS\n")
    );
}
