//! The words and tables of `bench`, from made-up results.

use layoutprobe::access::*;
use layoutprobe::report::bench::{csv, markdown, text};

fn conditions() -> Conditions {
    let (cpu, kernels) = ("Example CPU".to_owned(), "x86-64".to_owned());
    Conditions {
        cpu,
        kernels,
        ghz: 3.0,
        line_size: 64,
        page_size: 4096,
        seconds: 0.5,
        ..Default::default()
    }
}

fn plain(benchmark: &Benchmark) -> String {
    anstream::adapter::strip_str(&text(benchmark)).to_string()
}

/// A CPU on which every 8-byte access across `boundary` costs `ratio`.
fn map(boundary: u64, ratio: f64) -> Benchmark {
    let mut map = AccessMap { conditions: conditions(), ..Default::default() };
    for test in Test::ALL {
        map.penalties.push(Penalty { test, width: 8, boundary, cycles: 4.0 * ratio, ratio });
        for offset in (0..64).chain(4088..4096) {
            let ratio = if offset % boundary + 8 > boundary { ratio } else { 1.0 };
            map.cells.push(Cell {
                test,
                width: 8,
                offset,
                cycles: 4.0 * ratio,
                ratio,
                quality: Quality::Precise,
            });
        }
    }
    Benchmark::Map(map)
}

fn comparison(ratio: f64, spread: f64) -> Comparison {
    let quality = if spread > 0.02 { Quality::Approximate } else { Quality::Precise };
    Comparison {
        cycles: ratio,
        ratio,
        ratio_low: ratio - spread,
        ratio_high: ratio + spread,
        quality,
    }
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
    let (packed, shifted) = (comparison(0.6, 0.01), comparison(1.2, 0.3));
    let row = ArrayRow {
        level: "DRAM".into(),
        bytes: 128 << 20,
        operation: Operation::Read,
        natural_cycles: 1.0,
        packed,
        shifted,
    };
    let arrays = Benchmark::Arrays(ArrayReport { conditions: conditions(), rows: vec![row] });
    let shown = plain(&arrays);
    assert!(
        shown.contains("reading the packed array takes 40% less time; misalignment alone shows no difference through")
    );
    assert!(
        shown.contains("0.60x") && shown.contains("~same") && !shown.contains("1.20x"),
        "{shown}"
    );
    assert!(csv(&arrays).contains("DRAM,134217728,read,1,packed,0.6,0.6,0.59,0.61,precise\n"));
}

#[test]
fn sharing_names_the_distance_at_which_the_cost_ends() {
    let rows = [(8, 5.0), (64, 2.0), (128, 1.0), (4096, 1.0)].map(|(distance, ratio)| SharingRow {
        atomic: true,
        distance,
        samples: 60,
        cost: comparison(ratio, 0.01),
    });
    let report = SharingReport {
        conditions: conditions(),
        samples: 900,
        samples_together: 240,
        rows: rows.to_vec(),
    };
    let shown = plain(&Benchmark::Sharing(report));
    assert!(
        shown.contains("takes 5.00 times as long; from 128 bytes apart the cost is gone."),
        "{shown}"
    );
    assert!(shown.contains("240 of 900 samples"));
}

#[test]
fn a_types_name_stays_text_in_every_format() {
    let crossings = vec![Crossing { boundary: 64, share: 7.0 / 64.0 }];
    let member = MemberCost {
        name: "a|b".into(),
        offset: 1,
        width: 8,
        misaligned: 0.875,
        crossings,
        timings: vec![],
    };
    let cost = TypeCost {
        name: "=T<\x1b[2J>".into(),
        size: 9,
        aligned_size: 16,
        members: vec![member],
        notes: vec![],
    };
    let types = Benchmark::Types(TypeReport {
        conditions: conditions(),
        types: vec![cost],
        ..Default::default()
    });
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
    let (access, signal) = ("ldrd".to_owned(), Some("SIGBUS".to_owned()));
    let accesses =
        vec![TrapAccess { access, width: 8, faults: vec![1, 2, 3, 5], signal, wrong: vec![7] }];
    let target =
        TargetTraps { target: "armhf".into(), runner: "qemu-arm".into(), emulated: true, accesses };
    let traps = Benchmark::Traps(TrapReport { targets: vec![target], errors: vec![] });
    for shown in [plain(&traps), markdown(&traps)] {
        assert!(shown.contains("armhf (emulated by qemu-arm)"), "{shown}");
        assert!(shown.contains("SIGBUS at offset 1-3, 5; wrong bytes at offset 7"), "{shown}");
    }
    assert!(
        csv(&traps)
            .contains("armhf,qemu-arm,true,ldrd,8,4,ok\narmhf,qemu-arm,true,ldrd,8,5,SIGBUS\n")
    );
}
