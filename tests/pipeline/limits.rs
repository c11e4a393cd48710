//! Large and hostile input, under a cap on memory.

use std::process::Command;

use crate::common::{Project, Ran};
use crate::{layout, map, script};

/// Runs the command under a shell's `ulimit`, which its compilers and probes inherit.
fn capped(project: &Project, limit: &str, arguments: &[&str]) -> Ran {
    let line = format!(
        "trap '' XFSZ; ulimit {limit}; exec \"$0\" measure --no-cache --format json \"$@\""
    );
    Ran::of(
        Command::new("sh")
            .args(["-c", &line, env!("CARGO_BIN_EXE_layoutprobe")])
            .args(arguments)
            .current_dir(project.path("")),
    )
}

const MEMORY: &str = "-d 1500000";

#[test]
fn a_bit_field_at_the_end_of_2_gib_needs_no_such_memory() {
    let project = Project::with("a.h", "struct s { char c[1ULL << 31]; unsigned last : 3; };");
    for mode in ["--all", "--no-run"] {
        assert_eq!(
            map(layout(&capped(&project, MEMORY, &["a.h", mode]).report(), "s")),
            "c@0:2147483648 last@17179869184+3"
        );
    }
}

#[test]
fn ten_thousand_members() {
    let members: String = (0..5000).map(|n| format!("short s{n}; char b{n} : 3;\n")).collect();
    let project = Project::with("a.h", format!("struct s {{ {members} }};"));
    for mode in ["--all", "--no-run"] {
        let report = capped(&project, MEMORY, &["a.h", mode]).report();
        assert!(map(layout(&report, "s")).ends_with("s4999@19996:2 b4999@159984+3"));
    }
}

#[test]
fn nesting_works_to_the_limit_and_is_refused_past_it() {
    // Unoptimised, serde needs more stack for this depth than a test thread has.
    std::thread::Builder::new().stack_size(64 << 20).spawn(nesting).unwrap().join().unwrap();
}

fn nesting() {
    let chain = |depth: usize, link: &dyn Fn(usize) -> String| {
        "struct n0 { char c; };\n".to_owned() + &(1..=depth).map(link).collect::<String>()
    };
    let project = Project::with(
        "members.h",
        chain(300, &|n| format!("struct n{n} {{ char c; struct n{} in; }};\n", n - 1)),
    );
    project
        .write("bases.hpp", chain(300, &|n| format!("struct n{n} : n{} {{ char c; }};\n", n - 1)));
    for name in ["members.h", "bases.hpp"] {
        let report =
            capped(&project, MEMORY, &[name, "--expand", "--type", "n300", "--type", "n200"])
                .report();
        assert_eq!(layout(&report, "n200").size, 201);
        assert!(
            report.targets[0].skipped[0].reason.to_string().contains("limit of 256"),
            "{:?}",
            report.targets[0].skipped
        );
    }
    project.write(
        "anonymous.h",
        format!("struct s {{ {} int deep; {} }};", "struct { ".repeat(200), "}; ".repeat(200)),
    );
    assert_eq!(map(layout(&capped(&project, MEMORY, &["anonymous.h"]).report(), "s")), "deep@0:4");
}

#[test]
fn a_lattice_with_exponentially_many_paths() {
    let lattice = |keyword: &str, depth: usize| -> String {
        let level = |n: usize| {
            format!(
                "struct L{n} : {keyword} D{0} {{}}; struct R{n} : {keyword} D{0} {{}}; struct D{n} : L{n}, R{n} {{}};\n",
                n - 1
            )
        };
        "struct D0 { int i; };\n".to_owned() + &(1..=depth).map(level).collect::<String>()
    };
    let project = Project::with("virtual.hpp", lattice("virtual", 14));
    let report = capped(&project, MEMORY, &["virtual.hpp", "--type", "D14"]).report();
    assert_eq!(
        layout(&report, "D14").leaves().iter().filter(|leaf| leaf.label() == "i").count(),
        1
    );
    project.write("repeated.hpp", lattice("", 15));
    let report =
        capped(&project, MEMORY, &["repeated.hpp", "--type", "D15", "--type", "D3"]).report();
    assert!(
        layout(&report, "D3").size == 32
            && report.targets[0].skipped[0].reason.to_string().contains("rows")
    );
}

#[test]
fn endless_input_and_programs_are_stopped() {
    let project = Project::with("loop.h", "#include \"loop.h\"\n");
    assert!(capped(&project, MEMORY, &["loop.h"]).refused(&["nested"]).lines().count() < 50);
    project.write("a.h", "struct s { int i; };");
    let hangs = format!("host@{}", script(&project, "cc", "sleep 600"));
    capped(&project, MEMORY, &["a.h", "--timeout", "1", "--target", &hangs]).refused(&["deadline"]);
    std::fs::File::create(project.path("huge.h")).unwrap().set_len(1 << 33).unwrap();
    capped(&project, MEMORY, &["huge.h"]).refused(&["limit of 256 MiB"]);
    capped(&project, MEMORY, &["a.h", "--runner", "yes {}"]).refused(&["limit of 512 MiB"]);
}

#[test]
fn a_disk_that_fills_gives_an_error_and_keeps_the_old_output() {
    let project = Project::with("a.h", crate::random_records::records(1, 200));
    project.write("report.json", "old");
    for blocks in [1, 16, 64, 256] {
        capped(&project, &format!("-f {blocks}"), &["a.h", "-o", "report.json"])
            .refused(&["error"]);
        assert_eq!(project.read("report.json"), "old");
    }
}
