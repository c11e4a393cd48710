//! `layoutprobe bench` as a user runs it. Nothing here depends on how fast anything is.

mod common;

use common::{Project, Ran};
use layoutprobe::access::Kernels;
use serde_json::Value;

fn json(project: &Project, arguments: &[&str]) -> Value {
    serde_json::from_str(&project.run(&[&["bench", "--format", "json"], arguments].concat()).ok())
        .unwrap()
}

fn list<'a>(value: &'a Value, key: &str) -> &'a [Value] {
    value[key].as_array().unwrap_or_else(|| panic!("no list `{key}` in {value}"))
}

fn named<'a>(value: &'a Value, key: &str, name: &str) -> &'a Value {
    list(value, key)
        .iter()
        .find(|each| each["name"] == name)
        .unwrap_or_else(|| panic!("no `{name}` in {value}"))
}

/// Runs the command through a shell, after `limit`.
#[cfg(target_os = "linux")]
fn limited(limit: &str, arguments: &str) -> Value {
    let line = format!("{limit} \"$0\" bench --format json {arguments}");
    let ran = Ran::of(std::process::Command::new("sh").args([
        "-c",
        &line,
        env!("CARGO_BIN_EXE_layoutprobe"),
    ]));
    serde_json::from_str(&ran.ok()).unwrap()
}

#[test]
fn the_map_has_every_test_and_width_at_every_offset_of_a_line_and_across_a_page() {
    let map = json(&Project::new(), &[]);
    assert!(map["quality"] == "precise" || map["quality"] == "approximate");
    assert!(!map["cpu"].as_str().unwrap().is_empty());
    let (line, page) = (map["line_size"].as_u64().unwrap(), map["page_size"].as_u64().unwrap());
    for test in ["load_latency", "load_throughput", "store_throughput", "forwarding"] {
        for width in Kernels::available().map(Kernels::width) {
            let row: Vec<&Value> = list(&map, "cells")
                .iter()
                .filter(|cell| cell["test"] == test && cell["width"] == width)
                .collect();
            let offsets: Vec<u64> =
                row.iter().map(|cell| cell["offset"].as_u64().unwrap()).collect();
            assert!(
                (0..line).chain(page - width..page).all(|offset| offsets.contains(&offset)),
                "{test} {width}"
            );
            assert!(offsets.is_sorted_by(|a, b| a < b) && row[0]["ratio"] == 1.0);
            for cell in &row {
                let [cycles, ratio, aligned] = [&cell["cycles"], &cell["ratio"], &row[0]["cycles"]]
                    .map(|n| n.as_f64().unwrap());
                assert!((cycles / aligned / ratio - 1.0).abs() < 0.01, "{cell}");
            }
        }
    }
}

#[test]
fn the_default_opens_with_a_verdict_and_draws_a_heat_map() {
    let text = Project::new().run(&["bench", "--target", "host"]).ok();
    assert!(text.lines().nth(2).unwrap().starts_with("\"Two fetches across a word\""), "{text}");
    assert_eq!(
        text.lines().filter(|line| line.contains("  ·")).count(),
        4 * Kernels::available().count(),
        "{text}"
    );
}

#[test]
fn arrays_are_read_and_updated_at_each_level() {
    let report = json(&Project::new(), &["--arrays"]);
    let rows = list(&report, "rows");
    assert!(rows[0]["level"] == "L1" && rows[rows.len() - 1]["level"] == "DRAM", "{report}");
    for pair in rows.chunks(2) {
        assert!(pair[0]["operation"] == "read" && pair[1]["operation"] == "update");
    }
    for cost in rows.iter().flat_map(|row| [&row["packed"], &row["shifted"]]) {
        assert!(
            ["ratio_low", "ratio", "ratio_high"].map(|key| cost[key].as_f64().unwrap()).is_sorted(),
            "{cost}"
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn with_little_memory_the_largest_array_is_left_out() {
    let report = limited("ulimit -d 100000; exec", "--arrays");
    assert!(
        list(&report, "rows")[0]["level"] == "L1"
            && list(&report, "rows").iter().all(|row| row["level"] != "DRAM")
    );
    assert!(
        report["notes"].to_string().contains("DRAM is left out: too little memory"),
        "{report}"
    );
}

#[test]
fn sharing_counts_only_samples_in_which_both_threads_ran() {
    let report = json(&Project::new(), &["--sharing"]);
    let counted: u64 =
        list(&report, "rows").iter().map(|row| row["samples"].as_u64().unwrap()).sum();
    assert!(
        [
            counted,
            report["samples_together"].as_u64().unwrap(),
            report["samples"].as_u64().unwrap()
        ]
        .is_sorted()
    );
    assert!(list(&report, "rows").len() == 12 || !list(&report, "notes").is_empty(), "{report}");
}

#[test]
#[cfg(target_os = "linux")]
fn with_one_core_sharing_times_nothing_and_says_so() {
    let first_cpu =
        "$(sed -n 's/^Cpus_allowed_list:[^0-9]*\\([0-9]*\\).*/\\1/p' /proc/self/status)";
    let report = limited(&format!("exec taskset -c {first_cpu}"), "--sharing");
    assert!(
        list(&report, "rows").is_empty() && report["notes"].to_string().contains("needs two CPUs"),
        "{report}"
    );
}

#[test]
fn options_that_contradict_each_other_are_refused() {
    let project = Project::with("a.h", "struct a { int b; };");
    project.run(&["bench", "--arrays", "--sharing"]).refused(&["--arrays", "--sharing"]);
    project.run(&["bench", "a.h", "--arrays"]).refused(&["no file or type"]);
    project
        .run(&["bench", "--sharing", "--target", "aarch64-linux-gnu"])
        .refused(&["time this machine"]);
    project.run(&["bench", "--", "-O3"]).refused(&["already compiled"]);
}

const TYPES: &str = "#include <stdint.h>
    struct natural { uint8_t tag; uint64_t value; float _Complex z; };
    struct __attribute__((packed)) point { uint8_t flag; uint32_t x; };
    struct __attribute__((packed)) record {
        uint64_t id;
        uint8_t tag;
        struct point path[2];
        union __attribute__((packed)) { uint16_t narrow; uint64_t wide; };
        unsigned bits : 3;
    };
    struct __attribute__((packed)) line { char before[60]; _Atomic uint64_t count; char after[60]; };";

#[test]
fn misaligned_members_are_found_through_arrays_records_and_unions() {
    let report = json(
        &Project::with("types.h", TYPES),
        &["types.h", "--type", "record", "--type", "natural"],
    );
    assert!(list(named(&report, "types", "natural"), "members").is_empty());
    let record = named(&report, "types", "record");
    // Aligned, it is 8 + 1, 3 of padding, two points of 8, 4 of padding, 8 for the union, 1 and 7 of padding.
    assert_eq!((&record["size"], &record["aligned_size"]), (&28.into(), &48.into()));
    let members: Vec<_> = (list(record, "members").iter())
        .map(|m| {
            (
                m["name"].as_str().unwrap(),
                m["offset"].as_u64().unwrap(),
                m["misaligned"].as_f64().unwrap(),
            )
        })
        .collect();
    assert_eq!(
        members,
        [("id", 0, 0.5), ("path[].x", 10, 1.0), ("narrow", 19, 1.0), ("wide", 19, 1.0)]
    );
    assert!(
        list(record, "members").iter().all(|member| list(member, "timings").len() == 4),
        "{record}"
    );
    assert!(record["notes"].to_string().contains("bits"), "{record}");
    for crossing in list(named(record, "members", "wide"), "crossings") {
        let boundary = crossing["boundary"].as_u64().unwrap();
        let count =
            (0..boundary).filter(|element| (element * 28 + 19) % boundary + 8 > boundary).count();
        assert_eq!(crossing["share"], count as f64 / boundary as f64);
    }
}

#[test]
fn an_atomic_member_across_a_line_gets_a_warning() {
    let project = Project::with("types.h", TYPES.replace("[60]", "[124]"));
    let text = project.run(&["bench", "types.h", "--type", "line"]).ok();
    assert!(text.contains("count has an atomic type and lies across a cache line"), "{text}");
}

#[test]
fn an_array_type_is_skipped_and_not_called_aligned() {
    let report = json(&Project::with("types.h", TYPES), &["types.h", "--type", "struct point[4]"]);
    assert!(
        list(&report, "types").is_empty() && report["skipped"].to_string().contains("its elements"),
        "{report}"
    );
}

#[test]
fn an_unknown_type_is_refused() {
    Project::with("types.h", TYPES)
        .run(&["bench", "types.h", "--type", "recrod"])
        .refused(&["recrod"]);
}

#[test]
#[ignore = "needs the s390x cross compiler"]
fn another_cpus_types_are_not_timed_here() {
    let project = Project::with("types.h", TYPES);
    project
        .run(&["bench", "types.h", "--target", "s390x-linux-gnu"])
        .refused(&["say nothing of s390x-linux-gnu"]);
}

/// The accesses that fault, as `name/width`.
fn faulting(target: &Value) -> Vec<String> {
    let faulting =
        list(target, "accesses").iter().filter(|access| !list(access, "faults").is_empty());
    faulting
        .map(|access| format!("{}/{}", access["access"].as_str().unwrap(), access["width"]))
        .collect()
}

#[test]
#[cfg(target_arch = "x86_64")]
fn on_x86_only_an_aligned_vector_instruction_faults() {
    let report = json(&Project::new(), &["--traps"]);
    let host = &list(&report, "targets")[0];
    assert!(host["runner"] == "native" && host["emulated"] == false);
    let mut faulting = faulting(host);
    // The compiler may or may not choose an instruction that needs alignment.
    faulting.retain(|access| access != "vector load/16");
    assert_eq!(faulting, ["movaps/16"]);
}

#[test]
#[ignore = "needs cross compilers and qemu"]
fn sparc64_and_armhf_trap_under_qemu_and_nothing_is_timed() {
    let report = json(
        &Project::new(),
        &common::target_arguments(&["sparc64-linux-gnu", "arm-linux-gnueabihf"]),
    );
    let [sparc, arm] = list(&report, "targets") else { panic!("{report}") };
    assert!(
        sparc["emulated"] == true
            && arm["emulated"] == true
            && !report.to_string().contains("cycles")
    );
    let has = |target: &Value, access: &str| faulting(target).iter().any(|name| name == access);
    assert!(
        ["load/2", "load/4", "load/8", "store/2", "store/8"]
            .iter()
            .all(|access| has(sparc, access)),
        "{sparc}"
    );
    assert!(
        ["ldrd/8", "ldm/8", "vldr/8"].iter().all(|access| has(arm, access)) && !has(arm, "load/4"),
        "{arm}"
    );
    assert!(!has(sparc, "packed member load/8") && !has(arm, "packed member load/8"));
    assert_eq!(list(sparc, "accesses")[0]["signal"], "SIGBUS");
}

#[test]
#[ignore = "needs cross compilers, clang-19 and qemu"]
fn a_target_that_nothing_runs_is_an_error_that_loses_no_other() {
    let ran = Project::new().run(&[
        "bench",
        "--target",
        "thumbv7em-none-eabi",
        "--target",
        "riscv64-linux-gnu",
    ]);
    assert_eq!(ran.status, Some(2));
    assert!(ran.stdout.contains("riscv64-linux-gnu (emulated by qemu-riscv64"), "{ran:?}");
    assert!(ran.stderr.contains("only in a running probe"), "{ran:?}");
}
