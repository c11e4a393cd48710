//! The text report, from real measurements.

mod common;

use common::{Project, Ran, repo};

/// The report with each run of spaces made one, so that tests read rows and not column widths.
fn squeezed(project: &Project, arguments: &[&str]) -> String {
    let text = project.run(&[&["measure"], arguments].concat()).ok();
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect()
}

#[track_caller]
fn shows(text: &str, pieces: &[&str]) {
    pieces.iter().for_each(|piece| assert!(text.contains(piece), "no `{piece}` in:\n{text}"));
}

fn example(name: &str) -> Project {
    Project::with(name, std::fs::read(repo("examples").join(name)).unwrap())
}

#[test]
fn a_record_has_rows_for_members_bits_holes_and_tail() {
    let text = squeezed(&example("packet.h"), &["packet.h", "--", "-DSEEN=1"]);
    shows(
        &text,
        &[
            "struct packet size 88, align 8 packet.h:4\n",
            "0 1 kind uint8_t\n1 7 (hole)\n8 8 sent_at uint64_t\n",
            "16:1 6 bits hops unsigned int mask 7e\n16:7 1 bit (spare bits)\n17 3 (hole)\n",
            "24 16 (anonymous union) evidence: debug-info\n24 4 ├ v4 uint32_t\n24 16 └ v6 uint8_t[16] overlaps v4\n",
            "40 30 route char[30] spans cache lines 0-1\n",
            "82 6 (tail padding)\nwaste 18 of 88 bytes (20%): 12 in 3 holes, 6 in tail padding; 1 spare bit\n",
            "1 4 length uint32_t misaligned: its type aligns to 4\n",
            "requested 88, usable",
            "2 types, 1 with padding: 18 bytes wasted in all\n",
        ],
    );
    for once in ["-DSEEN=1", "printed by the probe", "compiler"] {
        assert_eq!(text.matches(once).count(), 1, "`{once}` in:\n{text}");
    }
}

#[test]
fn cache_lines_are_marked_once_however_large_a_member() {
    let project = Project::with(
        "a.h",
        "struct big { char a[64]; int b; char c[1 << 20]; int d[15]; int e; };",
    );
    let text = squeezed(&project, &["a.h"]);
    shows(
        &text,
        &[
            "cache line 1, from offset 64 ──\n64 4 b",
            "spans cache lines 1-16385",
            "cache line 16386, from",
        ],
    );
    assert_eq!(text.matches("cache line").count(), 3, "{text}");
    shows(
        &squeezed(&project, &["a.h", "--cache-line", "128"]),
        &["0 64 a char[64]\n64 4 b", "lines 0-8192"],
    );
    for size in ["0", "8", "100", "x"] {
        project.run(&["measure", "a.h", "--cache-line", size]).refused(&["power of two"]);
    }
}

#[test]
fn a_summary_sorts_by_size_waste_or_name() {
    let source = "struct b { char x; int y; }; struct C { char x[99]; }; struct a { char x; long long y; char z; };";
    let project = Project::with("a.h", source);
    for (key, expected) in [("size", "C a b"), ("waste", "a b C"), ("name", "a b C")] {
        let text = squeezed(&project, &["a.h", "--summary", "--sort", key]);
        let names: Vec<_> = text
            .lines()
            .filter_map(|line| line.split_once(" struct "))
            .map(|line| line.0)
            .collect();
        assert_eq!(names.join(" "), expected, "{text}");
        shows(&text, &["b struct 8 4 3 38% 1 "]);
    }
    let sorted = project.measure(&["a.h", "--sort", "size"]);
    assert_eq!(sorted.targets[0].types[0].name, "C");
}

#[test]
fn builtin_types_are_one_table_under_the_byte_order_and_the_sign_of_char() {
    let text = squeezed(&Project::new(), &["--builtin", "--", "-funsigned-char"]);
    shows(
        &text,
        &["little-endian", "char is unsigned", "\nint scalar 4 4 ", "\ndouble scalar 8 8 "],
    );
    assert!(!text.contains("waste"), "{text}");
}

#[test]
fn bases_are_nested_with_their_vtables() {
    let text = squeezed(&example("shapes.hpp"), &["shapes.hpp"]);
    shows(
        &text,
        &[
            "0 10 base app::Shape\n0 8 ├ vptr → vtable of app::Tile\n│ [0,1] app::Tile::~Tile() complete, deleting\n",
            "[0] app::Tile::click(int, int) thunk: this -= 16\n24 1 └ enabled bool\n",
            "25 1 layer char in the tail padding of app::Clickable\n",
            "virtual base app::Node\n",
            " pure\n",
        ],
    );
}

#[test]
fn expanded_members_show_their_own_gaps_but_add_no_waste() {
    let project = Project::with(
        "a.h",
        "struct in { char a; int b; }; struct out { struct in one, many[3]; };",
    );
    shows(
        &squeezed(&project, &["a.h", "--type", "out", "--expand"]),
        &[
            "1 3 ├ (hole)\n4 4 └ b int\n",
            "first element shown\n8 1 ├ a char\n9 3 ├ (hole)\n",
            "waste none\n",
        ],
    );
}

#[test]
fn the_memory_window_marks_members_and_folds_what_repeats() {
    let project = Project::with(
        "a.h",
        "struct s { char tag; int id; int low : 3; char rest[4000]; float f; };",
    );
    let sets = ["--set", "tag=97", "--set", "id=98", "--set", "low=-2", "--set", "f=1.5"];
    let text = squeezed(&project, &[&["a.h"], &sets[..]].concat());
    shows(
        &text,
        &[
            "0 61 00 00 00 62 00 00 00 06 00",
            "└┘ ·· ·· ·· └─────────┘ └┘ └─",
            "tag = 97, id = 98, low = -2, rest",
        ],
    );
    shows(&text, &["⋮", "f = 1.5"]);
    assert!(text.lines().count() < 30, "{text}");
}

#[test]
#[ignore = "needs the s390x cross compiler and qemu-user"]
fn the_memory_window_reads_big_endian_values() {
    let project = Project::with("a.h", "struct s { int id; int low : 3; unsigned wide : 11; };");
    let sets = ["--set", "id=98", "--set", "low=-2", "--set", "wide=1029"];
    let text = squeezed(&project, &[&["a.h", "--target", "s390x-linux-gnu"], &sets[..]].concat());
    shows(&text, &["big-endian", "0 00 00 00 62 d0 14", "id = 98, low = -2, wide = 1029"]);
}

#[test]
fn live_addresses_stand_beside_their_vptr_and_slots() {
    let project = Project::with("a.hpp", "struct A { virtual void f() {} int x; };");
    let text = squeezed(&project, &["a.hpp", "--live"]);
    shows(&text, &["holds 0x", "[0] A::f() at 0x"]);
    let is_helper =
        project.measure(&["a.hpp", "--live"]).targets[0].types[0].members[0].helper_vtable;
    assert_eq!(text.contains("vtable of a helper class"), is_helper, "{text}");
}

#[test]
#[ignore = "needs clang"]
fn modelled_figures_are_labelled() {
    let project = Project::with("a.m", "@interface Point : NSObject { int x, y, z; }\n@end\n");
    let arguments = ["a.m", "--type", "Point", "--target", "arm64-apple-ios"];
    shows(
        &squeezed(&project, &arguments),
        &["instance size 24 (model)", "model, where marked", "(model): requested", "8 4 x int\n"],
    );
    shows(&squeezed(&project, &[&arguments[..], &["--summary"]].concat()), &["24 (model)"]);
}

#[test]
fn colour_is_only_for_those_who_want_it() {
    let project = example("packet.h");
    let with = |variables: &[&str], extra: &[&str]| {
        let mut command = project.command(&[&["measure", "packet.h"], extra].concat());
        command
            .env_remove("NO_COLOR")
            .env_remove("CLICOLOR_FORCE")
            .envs(variables.iter().map(|name| (name, "1")));
        Ran::of(&mut command).ok()
    };
    let plain = with(&[], &[]);
    assert!(!plain.contains('\x1b') && plain.lines().all(|line| line == line.trim_end()));
    let coloured = with(&["CLICOLOR_FORCE"], &[]);
    assert!(coloured.contains("\x1b[33m(hole)"));
    assert_eq!(anstream::adapter::strip_str(&coloured).to_string(), plain);
    assert_eq!(with(&["CLICOLOR_FORCE", "NO_COLOR"], &[]), plain);
    assert_eq!(with(&["CLICOLOR_FORCE"], &["-o", "out.txt"]), "");
    assert_eq!(project.read("out.txt"), plain);
}
