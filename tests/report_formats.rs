//! CSV, Markdown, JSON, SVG and the heap's tables, from real measurements.

mod common;

use std::collections::HashMap;

use common::{Project, Ran, repo};

const PADDED: &str = "struct s { char tag; int count; unsigned flag : 1; };";

fn records(csv: &str) -> Vec<HashMap<String, String>> {
    csv::Reader::from_reader(csv.as_bytes()).deserialize().map(Result::unwrap).collect()
}

fn show(project: &Project, format: &str, arguments: &[&str]) -> String {
    project.run(&[&["measure", "--format", format], arguments].concat()).ok()
}

#[test]
fn csv_has_a_line_for_the_type_and_for_each_member_and_gap() {
    let project = Project::with("a.h", PADDED);
    let lines = records(&show(&project, "csv", &["a.h"]));
    let columns = ["kind", "member", "offset", "size", "bit_offset", "mask", "evidence"];
    let picked: Vec<_> =
        lines.iter().map(|line| columns.map(|column| line[column].as_str()).join(",")).collect();
    let expected = [
        "struct,,,12,,,run",
        "field,tag,0,1,,,run",
        "hole,,1,3,,,run",
        "field,count,4,4,,,run",
        "bit_field,flag,8,1,64,0x01,run",
        "spare_bits,,8,0,65,,run",
        "tail_padding,,9,3,,,run",
    ];
    assert_eq!(picked, expected);
    assert!(lines[0].iter().any(|(column, value)| column.ends_with(" requested") && value == "12"));
    assert_eq!(records(&show(&project, "csv", &["a.h", "--summary"])), lines[..1]);
}

#[test]
fn every_format_gives_the_reason_for_a_hole_when_asked() {
    let project = Project::with("a.h", PADDED);
    for format in ["text", "json", "csv", "markdown", "html", "svg"] {
        assert!(
            show(&project, format, &["a.h", "--explain"]).contains("(int) aligns to 4"),
            "{format}"
        );
        assert!(!show(&project, format, &["a.h"]).contains("aligns to 4"), "{format}");
    }
    let json = show(&project, "json", &["a.h", "--explain"]);
    let hole = &serde_json::from_str::<serde_json::Value>(&json).unwrap()["gaps"][0];
    assert_eq!(
        (&hole["type"], &hole["offset"], &hole["size"]),
        (&"s".into(), &1.into(), &3.into())
    );
    assert_eq!(
        layoutprobe::Report::from_json(&json, "the output").unwrap(),
        project.measure(&["a.h"])
    );
}

#[test]
#[cfg(unix)]
fn names_and_paths_stay_text() {
    let file = "=1+1|<img src=x>&*a*.hpp";
    let project = Project::with(
        file,
        "struct marquee {}; template <class> struct T { T<marquee> *_next_; };",
    );
    let arguments = [file, "--type", "T<marquee>", "--", "-DX=</style><script>\x1b[31m"];
    for format in ["html", "svg", "markdown"] {
        let document = show(&project, format, &arguments);
        for markup in ["<marquee", "<img", "</style><script", "\x1b"] {
            assert!(!document.contains(markup), "{markup} in {format}");
        }
        assert!(
            document.contains("T&lt;marquee&gt;") || document.contains("T&#60;marquee&#62;"),
            "{document}"
        );
    }
    let markdown = show(&project, "markdown", &arguments);
    assert!(
        markdown.contains(r"=1+1\|&lt;img src=x&gt;&amp;\*a\*.hpp")
            && markdown.contains(r"\_next\_"),
        "{markdown}"
    );
    let lines = records(&show(&project, "csv", &arguments));
    assert_eq!((lines[0]["type"].as_str(), &lines[0]["file"]), ("T<marquee>", &format!("'{file}")));
    assert!(show(&project, "text", &arguments).contains(r"\u{1b}[31m"));
}

#[test]
fn a_picture_is_of_one_type() {
    let project = Project::with("a.h", "struct a { int x; }; struct b { int y; };");
    project.run(&["measure", "a.h", "--format", "svg"]).refused(&["one type", "--type 'a'"]);
    assert!(show(&project, "svg", &["a.h", "--type", "b"]).starts_with("<svg xmlns="));
}

#[test]
fn a_picture_grows_with_members_and_not_with_bytes() {
    let many: String = (0..5000).map(|index| format!("long m{index};")).collect();
    let source = format!(
        "struct huge {{ char a; int b[1 << 26]; }}; struct long_ {{ {many} }}; union wide {{ {many} }};"
    );
    let project = Project::with("a.h", source);
    let picture = |name| show(&project, "svg", &["a.h", "--type", name]);
    assert!(picture("huge").matches("<rect").count() < 12);
    assert!(picture("long_").contains("The picture stops at offset 6400 of 40000."));
    assert!(picture("wide").contains("4994 more not drawn"));
}

/// To renew it: `cargo run -- measure examples/packet.h --type packet --format svg -o docs/images/packet.svg`.
#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu"))]
fn the_picture_in_the_readme_is_current() {
    let project = Project::new();
    let mut command =
        project.command(&["measure", "examples/packet.h", "--type", "packet", "--format", "svg"]);
    let drawn = Ran::of(command.current_dir(repo(""))).ok();
    let stored = std::fs::read_to_string(repo("docs/images/packet.svg")).unwrap();
    let lines = |picture: &str| {
        picture.lines().filter(|line| !line.contains(">compiler<")).collect::<Vec<_>>().join("\n")
    };
    assert_eq!(lines(&drawn), lines(&stored));
}

#[test]
#[ignore = "needs jemalloc"]
fn allocators_stand_side_by_side() {
    let project = Project::new();
    let heap = |format| project.run(&["heap", "--allocator", "jemalloc", "--format", format]).ok();
    let text = heap("text");
    let rows: Vec<_> =
        text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for row in [
        "glibc jemalloc",
        "1-8 24 32 24-31 8 8 0-7",
        "17-24 │ │ 8-15 32 32 8-15",
        "25-32 40 48 16-23 │ │ 0-7",
    ] {
        assert!(rows.contains(&row.to_owned()), "no `{row}` in:\n{text}");
    }
    let stepped = [
        "heap",
        "--allocator",
        "jemalloc",
        "--from",
        "16",
        "--to",
        "160",
        "--step",
        "16",
        "--format",
        "markdown",
    ];
    let stepped = project.run(&stepped).ok();
    assert!(
        stepped.contains("| 144 | 152 | 160 | 16 | 160 | 160 | 16 |\n| 160 | 168 |"),
        "{stepped}"
    );
    assert!(stepped.contains("| jemalloc | 9 | 1.6 | 16 | 144 |"), "{stepped}");
    assert!(heap("markdown").contains("| 17-24 | 24 | 32 | 8-15 | 32 | 32 | 8-15 |"));
    assert!(heap("csv").contains(",jemalloc,129,160,160,160,0,31,run"));
    assert!(heap("html").contains("request 129-160: usable 160, footprint 160, waste 0-31"));
}
