//! `layoutprobe compare`: its inputs and formats. Flags make the host differ from itself.

mod common;

use common::Project;
use serde_json::{Value, json};

const HEADER: &str = "enum mode { OFF, ON }; struct same { int a; };
    struct inner { enum mode m; char c; }; struct outer { struct inner first; char z; };";

/// A project with the reports `old.json` and `new.json`, the second with short enums.
fn saved() -> Project {
    let project = Project::with("a.h", HEADER);
    project.run(&["measure", "a.h", "--format", "json", "-o", "old.json"]).ok();
    project
        .run(&["measure", "a.h", "--format", "json", "-o", "new.json", "--", "-fshort-enums"])
        .ok();
    project
}

fn compare(project: &Project, arguments: &[&str]) -> Value {
    serde_json::from_str(&project.run(&[&["compare", "--format", "json"], arguments].concat()).ok())
        .unwrap()
}

fn differing(found: &Value) -> Vec<&str> {
    found["differences"]
        .as_array()
        .unwrap()
        .iter()
        .map(|difference| difference["type"].as_str().unwrap())
        .collect()
}

#[test]
fn saved_reports_of_one_target_are_told_apart_by_file() {
    let found = compare(&saved(), &["old.json", "new.json"]);
    assert_eq!(differing(&found), ["mode", "inner", "outer"]);
    assert!(found["targets"][1]["target"].as_str().unwrap().ends_with(" (new.json)"));
    let outer = &found["differences"][2];
    assert!(
        outer["cause"]
            .as_str()
            .unwrap()
            .starts_with("inherited from `struct inner`: `enum mode` is 4 bytes on"),
        "{outer:#}"
    );
    assert_eq!(outer["rows"][0], json!({"fact": "size", "values": ["12", "3"]}));
    assert_eq!(
        found["causes"],
        json!([{
            "kind": "enum_size",
            "cause": "an enum has another size or alignment",
            "types": ["mode", "inner", "outer"],
        }])
    );
}

#[test]
fn a_source_is_compared_with_a_saved_report() {
    let project = saved();
    assert_eq!(compare(&project, &["old.json", "a.h"])["differences"], json!([]));
    assert_eq!(differing(&compare(&project, &["new.json", "a.h", "--type", "outer"])), ["outer"]);
}

#[test]
fn identical_targets_share_a_column() {
    let project = saved();
    let found = compare(&project, &["old.json", "new.json", "old.json"]);
    let names: Vec<&Value> = (0..3).map(|index| &found["targets"][index]["target"]).collect();
    assert_eq!(found["identical_targets"], json!([[names[0], names[2]]]));
    assert_eq!(found["differences"][0]["columns"][0]["targets"], json!([names[0], names[2]]));
    assert_eq!(found["differences"][0]["columns"].as_array().unwrap().len(), 2);
    assert!(
        project
            .run(&["compare", "old.json", "old.json"])
            .ok()
            .contains("No differences in 4 types")
    );
}

#[test]
fn targets_are_picked_from_saved_reports() {
    let project = saved();
    project
        .run(&[
            "measure", "a.h", "--target", "host", "--target", "host@gcc", "--format", "json", "-o",
            "two.json",
        ])
        .ok();
    let name = layoutprobe::Report::from_json(&project.read("new.json"), "")
        .unwrap()
        .targets
        .remove(0)
        .target;
    let found = compare(&project, &["two.json", "new.json", "--target", &name]);
    assert_eq!(found["targets"].as_array().unwrap().len(), 2);
    project.run(&["compare", "two.json", "--target", "avr"]).refused(&["no target `avr`", &name]);
}

#[test]
fn a_type_that_one_side_lacks_is_listed_apart() {
    let project = saved();
    project.run(&["measure", "a.h", "--type", "same", "--format", "json", "-o", "one.json"]).ok();
    let found = compare(&project, &["old.json", "one.json"]);
    assert_eq!((&found["differences"], &found["compared"]), (&json!([]), &json!(1)));
    assert_eq!(found["missing"].as_array().unwrap().len(), 3);
}

#[test]
fn reports_come_from_standard_input_and_in_utf_16() {
    let project = saved();
    let utf16: Vec<u8> = format!("\u{feff}{}", project.read("new.json"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    project.write("windows.JSON", utf16);
    let mut command = project.command(&["compare", "-", "windows.JSON"]);
    let text =
        common::Ran::of(command.stdin(std::fs::File::open(project.path("old.json")).unwrap())).ok();
    assert!(text.contains("3 of 4 types differ"), "{text}");
}

#[test]
fn every_format_shows_the_difference() {
    let project = saved();
    let show = |options: &[&str]| {
        project.run(&[&["compare", "old.json", "new.json"], options].concat()).ok()
    };
    let text = show(&[]);
    assert!(
        text.contains("struct outer") && !text.contains("same") && !text.contains("first.c"),
        "{text}"
    );
    assert!(show(&["--expand"]).contains("first.c"));
    assert!(!show(&["--summary"]).contains("offset"));
    assert!(show(&["--format", "csv"]).contains("\nouter,z,offset,8,2,"));
    assert!(show(&["--format", "markdown"]).contains("| z | offset | 8 | 2 |"));
    assert!(show(&["--format", "html"]).contains("outer"));
}

#[test]
fn names_stay_text_and_absurd_numbers_do_no_harm() {
    let project = saved();
    for (file, number) in [("old.json", u64::MAX), ("new.json", 0)] {
        let mut report: Value = serde_json::from_str(&project.read(file)).unwrap();
        let outer = &mut report["targets"][0]["types"][3];
        outer["name"] = json!("=T<marquee>|\u{1b}[31m");
        let mut absurd = outer.clone();
        (absurd["name"], absurd["size"]) = (json!("absurd"), json!(number));
        for key in ["offset", "size", "align", "count", "type_size", "declared_align"] {
            absurd["members"][1][key] = json!(number);
        }
        absurd["align"] = json!(number);
        report["targets"][0]["types"].as_array_mut().unwrap().push(absurd);
        project.write(file, report.to_string());
    }
    let show = |format| project.run(&["compare", "old.json", "new.json", "--format", format]).ok();
    assert!(show("text").contains("\\u{1b}[31m"));
    assert!(
        show("text").lines().any(|line| line.starts_with("Skipped") && line.ends_with("absurd"))
    );
    assert!(show("csv").contains("\n'=T<marquee>"));
    assert!(!show("markdown").contains("<marquee>") && !show("html").contains("<marquee>"));
}

#[test]
fn bad_input_is_named() {
    let project = saved();
    project.write("cut.json", &project.read("old.json")[..200]);
    project.run(&["compare", "a.h"]).refused(&["two targets", "--target"]);
    project.run(&["compare", "old.json"]).refused(&["two targets"]);
    project
        .run(&["compare", "old.json", "cut.json"])
        .refused(&["cut.json", "not a layoutprobe report"]);
    project.run(&["compare", "old.json", "gone.json"]).refused(&["gone.json"]);
    project.run(&["compare", "old.json", "new.json", "--type", "nothing"]).refused(&["`nothing`"]);
}

#[test]
fn a_failed_target_does_not_hide_the_others() {
    let ran = saved().run(&[
        "compare",
        "new.json",
        "a.h",
        "--target",
        "host@no-such-compiler",
        "--target",
        "host",
    ]);
    assert_eq!(ran.status, Some(2));
    assert!(
        ran.stdout.contains("3 of 4 types differ") && ran.stderr.contains("no-such-compiler"),
        "{ran:?}"
    );
}
