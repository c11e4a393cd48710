//! The stored format: version 1 always opens, and no damage to a table causes a panic.

mod common;

use layoutprobe::report::findings;
use layoutprobe::tables::{Place, TABLE_VERSION, Table};

/// Written by the first release from the sources beside it. It must never be regenerated.
const VERSION_1: &str = include_str!("fixtures/table-v1/layouts/x86_64-linux-gnu.json");

#[test]
fn version_1_opens_whole() {
    let table = Table::from_json(VERSION_1, "the fixture").unwrap();
    let wire = &table.named("wire")[0];
    assert_eq!((wire.size, wire.align), (24, Some(8)));
    assert_eq!(wire.field("hops").unwrap().bits(), 8..14);
    let slots = &table.named("Circle")[0].leaves()[0].slots;
    assert_eq!(slots.last().unwrap().function, "Circle::area() const");
    assert_eq!(
        table.to_json(),
        VERSION_1.replace("\"schema\": 1", &format!("\"schema\": {TABLE_VERSION}"))
    );
}

#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]
fn version_1_still_passes_its_check() {
    let manifest = common::repo("tests/fixtures/table-v1");
    common::Project::new().run(&["table", "check", "--manifest", manifest.to_str().unwrap()]).ok();
}

#[test]
fn damaged_tables_are_refused_or_read_without_a_panic() {
    let whole = Table::from_json(VERSION_1, "the fixture").unwrap();
    let mut random = fastrand::Rng::with_seed(7);
    let numbers =
        ["0", "1", "2", "300", "18446744073709551615", "2305843009213693952", "-1", "1e99", "null"];
    let mut opened = 0;
    for _ in 0..3000 {
        let mut lines: Vec<String> = VERSION_1.lines().map(str::to_owned).collect();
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
            findings::markdown(&both).contains("## wire")
                && findings::csv(&both).contains("\nwire,")
        );
    }
    assert!((300..2700).contains(&opened), "{opened} mutants opened");
}
