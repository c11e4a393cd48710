//! The stored format: every version always opens, and no damage to a table causes a panic.

mod common;

use layoutprobe::report::findings;
use layoutprobe::tables::{Place, Table};

/// Written by the first release from the sources beside it. It must never be regenerated.
const VERSION_1: &str = include_str!("fixtures/table-v1/layouts/x86_64-linux-gnu.json");

/// Written from the sources of `fixtures/saved-v1`. It must never be regenerated either.
const VERSION_2: &str = include_str!("fixtures/table-v2/x86_64-linux-gnu.json");

#[test]
fn version_1_opens_whole() {
    let table = Table::from_json(VERSION_1, "the fixture").unwrap();
    let wire = &table.named("wire")[0];
    assert_eq!((wire.size, wire.align), (24, Some(8)));
    assert_eq!(wire.field("hops").unwrap().bits(), 8..14);
    let slots = &table.named("Circle")[0].leaves()[0].slots;
    assert_eq!(slots.last().unwrap().function, "Circle::area() const");
    assert_eq!(table.to_json(), VERSION_1);
}

#[test]
fn version_2_opens_whole() {
    let table = Table::from_json(VERSION_2, "the fixture").unwrap();
    let field = |name| table.named("kinds")[0].field(name).unwrap();
    assert_eq!(table.named("mode")[0].enumerators.as_ref().unwrap()[0].value, -1);
    assert_eq!(field("unit").enumerators.as_ref().unwrap()[1].name, "FOOT");
    assert_eq!(field("cells").dimensions, Some(vec![2, 3]));
    assert_eq!((field("weight").precision, field("path").type_size), (Some(64), Some(4)));
    assert_eq!(table.named("holders")[0].field("wide").unwrap().declared_bit_size, Some(3));
    assert_eq!(table.to_json(), VERSION_2);
}

#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]
fn version_1_still_passes_its_check() {
    for name in ["table-v1", "saved-v1"] {
        let text = copy_of(name).run(&["table", "check"]).ok();
        assert!(text.contains("would guard more"), "{text}");
    }
}

#[cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]
fn copy_of(fixture: &str) -> common::Project {
    let (project, folder) = (common::Project::new(), common::repo("tests/fixtures").join(fixture));
    for part in ["", "layouts"] {
        for file in folder.join(part).read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            if let Ok(bytes) = std::fs::read(&file) {
                project.write(file.strip_prefix(&folder).unwrap().to_str().unwrap(), bytes);
            }
        }
    }
    project
}

#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]
fn each_version_is_checked_on_the_facts_that_it_holds() {
    let project = copy_of("saved-v1");
    let compare = |report| project.run(&["compare", report, "kinds.h", "holders.hpp"]).ok();
    for text in ["report.json", "expanded.json"].map(compare) {
        assert!(text.contains("No differences in 9 types") && !text.contains("Absent"), "{text}");
        assert!(text.contains("would guard more"), "{text}");
    }
    let header = project.read("elsewhere.h");
    project.write("elsewhere.h", header.replace("x, y", "y, x"));
    // The first release stored what lies in a library base, and not in a library member.
    let text = project.run(&["table", "check"]).stdout;
    assert!(text.contains("derived changed") && text.contains("1 type changed"), "{text}");
    project.write("layouts/x86_64-linux-gnu.json", VERSION_2);
    assert!(project.run(&["table", "check"]).stdout.contains("3 types changed"));
    project.write("elsewhere.h", header);
    assert!(!project.run(&["table", "check"]).ok().contains("would guard more"));
    for project in [project, copy_of("saved-v1")] {
        let header = project.read("holders.hpp").replace("string, long>", "string, unsigned long>");
        project.write("holders.hpp", header);
        assert!(project.run(&["table", "check"]).stdout.contains("entry changed"));
    }
}

#[test]
fn damaged_tables_are_refused_or_read_without_a_panic() {
    damage(VERSION_1, "wire", 3000);
    damage(VERSION_2, "kinds", 600);
}

fn damage(json: &str, name: &str, rounds: usize) {
    let whole = Table::from_json(json, "the fixture").unwrap();
    let mut random = fastrand::Rng::with_seed(7);
    let numbers =
        ["0", "1", "2", "300", "18446744073709551615", "2305843009213693952", "-1", "1e99", "null"];
    let mut opened = 0;
    for _ in 0..rounds {
        let mut lines: Vec<String> = json.lines().map(str::to_owned).collect();
        for _ in 0..random.usize(1..4) {
            let (at, other) = (random.usize(..lines.len()), random.usize(..lines.len()));
            let column = random.usize(..=lines[at].len());
            match random.u8(..8) {
                0 => drop(lines.remove(at)),
                1 => lines.insert(other, lines[at].clone()),
                2 => lines[at].insert(column, random.char(' '..='~')),
                3 => lines[at].truncate(column),
                _ => {
                    let line = &mut lines[at];
                    let Some(start) =
                        line[column..].find(|c: char| c.is_ascii_digit()).map(|at| at + column)
                    else {
                        continue;
                    };
                    let length = line[start..].bytes().take_while(u8::is_ascii_digit).count();
                    line.replace_range(start..start + length, random.choice(numbers).unwrap());
                }
            }
        }
        let Ok(table) = Table::from_json(&lines.join("\n"), "a mutant") else { continue };
        opened += 1;
        assert_eq!(Table::from_json(&table.to_json(), "a rewritten mutant").unwrap(), table);
        let found =
            [table.changes(&whole, &Place::default()), whole.changes(&table, &Place::default())]
                .concat();
        let mut check = layoutprobe::tables::Check::default();
        (check.findings, check.targets) = (found, vec![whole.target.clone()]);
        findings::check_text(&check);
        let both = [table, whole.clone()];
        assert!(
            findings::markdown(&both).contains(&format!("## {name}"))
                && findings::csv(&both).contains(&format!("\n{name},"))
        );
    }
    assert!((rounds / 10..rounds * 9 / 10).contains(&opened), "{opened} mutants opened");
}
