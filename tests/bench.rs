//! `layoutprobe bench` as a user runs it. Nothing here depends on how fast anything is.

mod common;

use common::{Project, Ran};
use layoutprobe::access::Kernels;
use serde_json::Value;

fn json(project: &Project, arguments: &[&str]) -> Value {
    serde_json::from_str(&project.run(&[&["bench", "--format", "json"], arguments].concat()).ok()).unwrap()
}

fn list<'a>(value: &'a Value, key: &str) -> &'a [Value] {
    value[key].as_array().unwrap_or_else(|| panic!("no list `{key}` in {value}"))
}

fn named<'a>(value: &'a Value, key: &str, name: &str) -> &'a Value {
    list(value, key).iter().find(|each| each["name"] == name).unwrap_or_else(|| panic!("no `{name}` in {value}"))
}

/// Runs the command through a shell, after `limit`.
#[cfg(target_os = "linux")]
fn limited(limit: &str, arguments: &str) -> Value {
    let line = format!("{limit} \"$0\" bench --format json {arguments}");
    let ran = Ran::of(std::process::Command::new("sh").args(["-c", &line, env!("CARGO_BIN_EXE_layoutprobe")]));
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
            let row: Vec<&Value> =
                list(&map, "cells").iter().filter(|cell| cell["test"] == test && cell["width"] == width).collect();
            let offsets: Vec<u64> = row.iter().map(|cell| cell["offset"].as_u64().unwrap()).collect();
            assert!((0..line).chain(page - width..page).all(|offset| offsets.contains(&offset)), "{test} {width}");
            assert!(offsets.is_sorted_by(|a, b| a < b) && row[0]["ratio"] == 1.0);
            for cell in &row {
                let [cycles, ratio, aligned] =
                    [&cell["cycles"], &cell["ratio"], &row[0]["cycles"]].map(|n| n.as_f64().unwrap());
                assert!((cycles / aligned / ratio - 1.0).abs() < 0.01, "{cell}");
            }
        }
    }
}

#[test]
fn the_default_opens_with_a_verdict_and_draws_a_heat_map() {
    let text = Project::new().run(&["bench", "--target", "host"]).ok();
    assert!(text.lines().nth(2).unwrap().starts_with("\"Two fetches across a word\""), "{text}");
    assert_eq!(text.lines().filter(|line| line.contains("  ·")).count(), 4 * Kernels::available().count(), "{text}");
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
        assert!(["ratio_low", "ratio", "ratio_high"].map(|key| cost[key].as_f64().unwrap()).is_sorted(), "{cost}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn with_little_memory_the_largest_array_is_left_out() {
    let report = limited("ulimit -d 100000; exec", "--arrays");
    assert!(
        list(&report, "rows")[0]["level"] == "L1" && list(&report, "rows").iter().all(|row| row["level"] != "DRAM")
    );
    assert!(report["notes"].to_string().contains("DRAM is left out: too little memory"), "{report}");
}

#[test]
fn sharing_counts_only_samples_in_which_both_threads_ran() {
    let report = json(&Project::new(), &["--sharing"]);
    let counted: u64 = list(&report, "rows").iter().map(|row| row["samples"].as_u64().unwrap()).sum();
    assert!([counted, report["samples_together"].as_u64().unwrap(), report["samples"].as_u64().unwrap()].is_sorted());
    assert!(list(&report, "rows").len() == 12 || !list(&report, "notes").is_empty(), "{report}");
}

#[test]
#[cfg(target_os = "linux")]
fn with_one_core_sharing_times_nothing_and_says_so() {
    let first_cpu = "$(sed -n 's/^Cpus_allowed_list:[^0-9]*\\([0-9]*\\).*/\\1/p' /proc/self/status)";
    let report = limited(&format!("exec taskset -c {first_cpu}"), "--sharing");
    assert!(list(&report, "rows").is_empty() && report["notes"].to_string().contains("needs two CPUs"), "{report}");
}

#[test]
fn options_that_contradict_each_other_are_refused() {
    let project = Project::with("a.h", "struct a { int b; };");
    project.run(&["bench", "--arrays", "--sharing"]).refused(&["--arrays", "--sharing"]);
    project.run(&["bench", "a.h", "--arrays"]).refused(&["no file or type"]);
    project.run(&["bench", "--sharing", "--target", "aarch64-linux-gnu"]).refused(&["time this machine"]);
    project.run(&["bench", "--", "-O3"]).refused(&["already compiled"]);
}
