//! `layoutprobe table`: what is written, what a check catches, and what a failure leaves alone.

mod common;

use std::collections::BTreeMap;

use common::{Project, Ran};
use serde_json::Value;

const WIRE: &str =
    "#include <stdint.h>\nstruct header {\n    uint8_t kind;\n    uint32_t length;\n};\n";

/// A project whose tables are up to date.
fn project(file: &str, source: &str, more: &str) -> Project {
    let project = Project::with(file, source);
    project.write("layoutprobe.toml", format!("files = [\"{file}\"]\n{more}"));
    project.run(&["table", "update"]).ok();
    project
}

fn tables(project: &Project) -> BTreeMap<String, String> {
    let names = project
        .path("layouts")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.map(|name| (name.clone(), project.read(&format!("layouts/{name}")))).collect()
}

#[track_caller]
fn differs(project: &Project, options: &[&str]) -> String {
    let ran = project.run(&[&["table", "check"], options].concat());
    assert_eq!(ran.status, Some(1), "{ran:?}");
    ran.stdout
}

/// A file, its text before and after, and a line of the account.
const CHANGES: &[(&str, &str, &str, &str)] = &[
    ("a.h", "struct s { int a; };", "struct s { int a, b; };", "size 4 -> 8"),
    ("a.h", "struct s { int a; char b; };", "struct s { int a; char b, c; };", "c: added at 5"),
    ("a.h", "struct s { int a; char b, c; };", "struct s { int a; char b; };", "c: gone, was at 5"),
    (
        "a.h",
        "struct s { int a[4]; };",
        "struct __attribute__((aligned(16))) s { int a[4]; };",
        "alignment 4 -> 16",
    ),
    (
        "a.h",
        "struct s { int a, b; };",
        "struct __attribute__((packed)) s { int a, b; };",
        "alignment 4 -> 1",
    ),
    ("a.h", "struct s { int a, b; };", "struct s { int b, a; };", "a: offset 0 -> 4"),
    (
        "a.h",
        "struct s { unsigned a : 3; };",
        "struct s { unsigned a : 4; };",
        "a: bit width 3 -> 4",
    ),
    (
        "a.h",
        "struct s { unsigned a : 3, b : 3; };",
        "struct s { unsigned b : 3, a : 3; };",
        "a: bit position 0 -> 3",
    ),
    ("a.h", "struct s { int a; };", "struct s { float a; };", "a: type int -> float"),
    (
        "a.h",
        "typedef int t; struct s { t a; };",
        "typedef float t; struct s { t a; };",
        "a: type t (int) -> t (float)",
    ),
    (
        "a.h",
        "struct s { struct { int x, y; } at; };",
        "struct s { struct { int y, x; } at; };",
        "at.x: offset 0 -> 4",
    ),
    (
        "a.h",
        "struct s { int a; };",
        "struct s { int a; }; struct t { int b; };",
        "type added, with size 4",
    ),
    ("a.h", "struct s { int a; }; struct t { int b; };", "struct s { int a; };", "type gone"),
    (
        "a.hpp",
        "struct S { virtual void open(); virtual void close(); };",
        "struct S { virtual void close(); virtual void open(); };",
        "vptr: vtable slot 0 S::open() -> S::close()",
    ),
    (
        "a.hpp",
        "struct A { int a; }; struct B { int b; }; struct S : A, B {};",
        "struct A { int a; }; struct B { int b; }; struct S : B, A {};",
        "offset",
    ),
];

const BIG_ENDIAN: &str =
    "struct __attribute__((scalar_storage_order(\"big-endian\"))) s { int a; };";

#[test]
fn each_kind_of_change_is_caught() {
    for (file, before, after, account) in
        CHANGES.iter().chain(&[("a.h", "struct s { int a; };", BIG_ENDIAN, "a: byte order")])
    {
        let project = project(file, before, "");
        project.run(&["table", "check"]).ok();
        project.write(file, after);
        let text = differs(&project, &[]);
        assert!(text.contains(account), "no `{account}` in: {text}");
        project.run(&["table", "update"]).ok();
        project.run(&["table", "check"]).ok();
    }
}

#[test]
#[ignore = "needs the i686 cross compiler"]
fn each_kind_of_change_is_caught_on_one_target_only() {
    for (file, before, after, account) in
        CHANGES.iter().chain(&[("a.h", "struct s { int a; };", BIG_ENDIAN, "a: byte order")])
    {
        let project = project(file, before, "targets = [\"x86_64-linux-gnu\", \"i686-linux-gnu\"]");
        project.write(file, format!("#ifdef __i386__\n{after}\n#else\n{before}\n#endif\n"));
        let text = differs(&project, &[]);
        assert!(
            text.contains(account)
                && text.contains("on i686-linux-gnu\n")
                && !text.contains("x86_64"),
            "{text}"
        );
        project.run(&["table", "check", "--target", "x86_64-linux-gnu"]).ok();
    }
}

#[test]
fn a_change_inside_a_type_from_another_header_is_caught() {
    let project = Project::with("point.h", "struct point { int x, y; };");
    project.write("a.h", "#include \"point.h\"\nstruct s { struct point at[2]; };");
    project.write("layoutprobe.toml", "files = [\"a.h\"]");
    project.run(&["table", "update"]).ok();
    project.write("point.h", "struct point { int y, x; };");
    assert!(differs(&project, &[]).contains("at.x: offset 0 -> 4"));
}

#[test]
fn a_change_to_a_listed_type_is_told_once() {
    let project =
        project("a.h", "struct point { int x, y; }; struct line { struct point a, b; };", "");
    project.write("a.h", "struct point { int y, x; }; struct line { struct point a, b; };");
    let text = differs(&project, &[]);
    assert!(text.contains("point changed") && !text.contains("line changed"), "{text}");
}

#[test]
fn a_type_that_the_manifest_names_can_be_gone_or_unmeasurable() {
    let project =
        project("a.h", "struct s { int a; }; struct t { int b; };", "types = [\"s\", \"t\"]");
    project.write("a.h", "struct s { int a; };");
    assert!(differs(&project, &[]).contains("type gone"));
    project.write("a.h", "");
    assert!(differs(&project, &[]).contains("2 types changed"));
    project.write("a.h", "struct s { int a; }; struct t; extern struct t *handle;");
    assert!(differs(&project, &[]).contains("can no longer be measured"));
}

#[test]
fn members_that_move_together_share_a_line() {
    let project = project("a.h", "struct s { int a, b, c, d, e, f; };", "");
    project.write("a.h", "struct s { int a, extra, b, c, d, e, f; };");
    assert_eq!(
        differs(&project, &[]),
        "a.h:1: s changed on host\n  size 24 -> 28\n  extra: added at 4\n  \
         b to f: the offsets of 5 members moved by +4 bytes\n\n\
         1 type changed. If that is meant, run `layoutprobe table update`.\n"
    );
}

#[test]
fn comments_moves_and_another_folder_leave_every_byte_alone() {
    let more = "flags = [\"-Iinclude\"]\nallocators = [\"system\"]";
    let first = project("a.h", "struct a { struct { int x; } in; }; struct b { char c; };", more);
    let second = project(
        "a.h",
        "/* moved */\nstruct b { char c; };\n\nstruct a {\n struct { int x; } in; };",
        more,
    );
    assert_eq!(tables(&first), tables(&second));
    let folder = first.path("").file_name().unwrap().to_str().unwrap().to_owned();
    assert!(tables(&first).values().all(|text| !text.contains(&folder) && !text.contains("/usr/")));
    assert!(first.read("layouts/host.json").contains("\"-Iinclude\""));
    first.write("sub/keep", "");
    let again =
        Ran::of(first.command(&["table", "update", "--no-cache"]).current_dir(first.path("sub")))
            .ok();
    assert!(again.contains("up to date"), "{again}");
}

#[test]
fn another_compiler_version_or_evidence_is_no_change() {
    let project = project("wire.h", WIRE, "");
    let mut table: Value = serde_json::from_str(&project.read("layouts/host.json")).unwrap();
    table["compilers"][0]["version"] = "4.8.5".into();
    project.write("layouts/host.json", format!("\u{feff}{table:#}").replace('\n', "\r\n"));
    assert_eq!(
        project.run(&["table", "check", "--no-run"]).ok(),
        "No change: 1 type on 1 target.\n"
    );
}

#[test]
fn heap_figures_are_guarded_when_allocators_are_named() {
    assert!(!project("wire.h", WIRE, "").read("layouts/host.json").contains("heap"));
    let project = project("wire.h", WIRE, "allocators = [\"system\"]");
    assert!(differs(&project, &["--no-run"]).contains("block was not measured"));
    project.write(
        "layouts/host.json",
        project.read("layouts/host.json").replace("\"usable\": ", "\"usable\": 1"),
    );
    assert!(differs(&project, &[]).contains("usable"));
}

const TWO_TARGETS: &str = "[target.plain]\ntriple = \"host\"\n[target.packed]\ntriple = \
    \"host\"\nflags = [\"-fpack-struct\"]\n";

#[test]
fn one_target_is_updated_and_checked_alone() {
    let project = project("wire.h", WIRE, TWO_TARGETS);
    let before = tables(&project);
    project.write("wire.h", WIRE.replace("uint32_t", "uint64_t"));
    project.run(&["table", "update", "--target", "packed"]).ok();
    let after = tables(&project);
    assert_eq!(before["plain.json"], after["plain.json"]);
    assert!(
        after["layouts.csv"].contains("header,plain,,struct,,,8,")
            && after["layouts.csv"].contains("header,packed,,struct,,,9,")
    );
    project.run(&["table", "check", "--target", "packed"]).ok();
    differs(&project, &["--target", "plain"]);
    project.run(&["table", "check", "--target", "pakced"]).refused(&["did you mean `packed`"]);
    std::fs::remove_file(project.path("layouts/layouts.md")).unwrap();
    project.run(&["table", "render"]).ok();
    assert_eq!(tables(&project), after);
}

#[test]
fn a_missing_toolchain_or_table_is_an_error_and_nothing_is_written() {
    let project = project("wire.h", WIRE, TWO_TARGETS);
    let before = tables(&project);
    project.write("wire.h", WIRE.replace("uint32_t", "uint64_t"));
    project.write(
        "layoutprobe.toml",
        project.read("layoutprobe.toml") + "compiler = \"no-such-gcc\"\n",
    );
    project.run(&["table", "update"]).refused(&["no-such-gcc", "no table was written"]);
    assert_eq!(tables(&project), before);
    let ran = project.run(&["table", "check"]);
    assert!(
        ran.status == Some(2)
            && ran.stderr.contains("no-such-gcc")
            && ran.stdout.contains("size 8 -> 16"),
        "{ran:?}"
    );
    std::fs::remove_file(project.path("layouts/plain.json")).unwrap();
    project.run(&["table", "check", "--target", "plain"]).refused(&["plain.json", "table update"]);
}

#[test]
#[cfg(unix)]
fn a_write_that_fails_halfway_leaves_every_file_as_it_was() {
    let name = "n".repeat(300);
    let project = project("a.h", &format!("struct {name} {{ int a, b, c, d, e, f, g, h; }};"), "");
    project.write(
        "layouts/host.json",
        project.read("layouts/host.json").replace("\"size\": 32", "\"size\": 64"),
    );
    let before = tables(&project);
    // Four blocks of 512 bytes hold the Markdown, which is written first, and not the CSV.
    assert!(before["layouts.md"].len() < 2000 && before["layouts.csv"].len() > 2048);
    let mut limited = std::process::Command::new("sh");
    limited.args([
        "-c",
        "trap '' XFSZ; ulimit -f 4; exec \"$0\" table render",
        env!("CARGO_BIN_EXE_layoutprobe"),
    ]);
    Ran::of(limited.current_dir(project.path(""))).refused(&["cannot write", "layouts.csv"]);
    assert_eq!(tables(&project), before);
}

#[test]
fn files_that_we_did_not_write_are_never_replaced_or_deleted() {
    for name in ["host.json", "layouts.md", "layouts.csv"] {
        let project = project("wire.h", WIRE, "");
        project.write(&format!("layouts/{name}"), "{\"mine\": true}");
        project.write("wire.h", "struct other { int a; };");
        let before = tables(&project);
        project.run(&["table", "update"]).refused(&[name, "not written by layoutprobe"]);
        assert_eq!(tables(&project), before);
    }
    let project = project("wire.h", WIRE, TWO_TARGETS);
    project.write(
        "layoutprobe.toml",
        format!("files = [\"wire.h\"]\ntargets = [\"plain\"]\n{TWO_TARGETS}"),
    );
    let ran = project.run(&["table", "update"]);
    assert!(
        ran.stderr.contains("packed.json belongs to none")
            && project.path("layouts/packed.json").exists(),
        "{ran:?}"
    );
}

#[test]
fn a_newer_table_is_refused_and_a_conflicted_one_is_replaced() {
    let project = project("wire.h", WIRE, "");
    let table = project.read("layouts/host.json");
    project
        .write("layouts/host.json", table.replace("\"schema\": 2", "\"schema\": 3, \"novel\": 1"));
    for action in ["check", "update"] {
        project.run(&["table", action]).refused(&["format version 3", "upgrade"]);
    }
    project.write("layouts/host.json", table.replace("  \"types\"", "<<<<<<< HEAD\n  \"types\""));
    project.run(&["table", "check"]).refused(&["merge conflict"]);
    project.run(&["table", "update"]).ok();
    assert_eq!(project.read("layouts/host.json"), table);
}

#[test]
fn rules_are_enforced_whatever_the_tables_say() {
    let source =
        format!("{WIRE}struct frame {{ struct header head; }};\nstruct tight {{ char a, b; }};\n");
    for (rule, account) in [
        ("types = [\"header\"]\nsize = 5", "size is 8, and must be 5 (rule at layoutprobe.toml:7)"),
        ("types = [\"struct header\"]\nmax_size = 7", "must be at most 7"),
        ("types = [\"header\"]\nalign = 1", "alignment is 4, and must be 1"),
        ("types = [\"head*\"]\nno_padding = true", "3 bytes at 1"),
        ("types = [\"frame\"]\nno_padding = true", "3 bytes at 1 in header"),
        (
            "types = [\"header\"]\nsame_layout = true",
            "must be the same as on plain: size 5 (there 8)",
        ),
        ("types = [\"heder\"]\nsize = 8", "no type matches (did you mean `header`?)"),
    ] {
        let text =
            differs(&project("wire.h", &source, &format!("{TWO_TARGETS}[[rule]]\n{rule}")), &[]);
        assert!(text.contains(account), "no `{account}` in: {text}");
    }
    let kept = "[[rule]]\ntypes = [\"tight\"]\nsize = 2\nmax_size = 2\nalign = 1\nno_padding = \
        true\nsame_layout = true\n\
                [[rule]]\ntypes = [\"header\"]\ntargets = [\"packed\"]\nno_padding = true";
    project("wire.h", &source, &format!("{TWO_TARGETS}{kept}")).run(&["table", "check"]).ok();
}

#[test]
fn one_runner_holds_its_layout_against_the_stored_tables_of_the_others() {
    let project = project(
        "wire.h",
        WIRE,
        &format!("{TWO_TARGETS}[[rule]]\ntypes = [\"header\"]\nsame_layout = true"),
    );
    assert!(differs(&project, &["--target", "plain"]).contains("the same as on packed"));
    assert!(differs(&project, &["--target", "packed"]).contains("the same as on plain"));
}

#[test]
fn findings_stand_at_the_source_line_in_every_format() {
    let project = Project::with("sub/wire, v2.h", WIRE);
    project.write(".git/HEAD", "");
    project.write("sub/layoutprobe.toml", "files = [\"*.h\"]");
    let run =
        |arguments: &[&str]| Ran::of(project.command(arguments).current_dir(project.path("sub")));
    run(&["table", "update"]).ok();
    project.write("sub/wire, v2.h", WIRE.replace("uint8_t", "int8_t"));
    let output = |format| {
        Some(run(&["table", "check", "--format", format]))
            .filter(|ran| ran.status == Some(1))
            .unwrap()
            .stdout
    };
    let github = output("github");
    assert!(
        github.starts_with("::error file=sub/wire%2C v2.h,line=2,title=header changed on host::"),
        "{github}"
    );
    let sarif: Value = serde_json::from_str(&output("sarif")).unwrap();
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "sub/wire%2C%20v2.h");
    assert_eq!(place["region"]["startLine"], 2);
    let json: Value = serde_json::from_str(&output("json")).unwrap();
    let finding = &json["findings"][0];
    assert_eq!(
        [&finding["kind"], &finding["member"], &finding["after"]],
        ["type", "kind", "int8_t"]
    );
}

#[test]
fn namesakes_in_two_files_are_both_guarded() {
    let project = Project::with("a.h", "struct config { int a; };");
    project.write("b.h", "struct config { char b; };");
    project.run(&["table", "init"]).ok();
    project.run(&["table", "update"]).ok();
    project.run(&["table", "check"]).ok();
    project.write("b.h", "struct config { short b; };");
    let text = differs(&project, &[]);
    assert!(text.starts_with("b.h:1: config changed") && text.contains("size 1 -> 2"), "{text}");
}

#[test]
fn init_writes_a_working_manifest_and_keeps_an_existing_one() {
    let project =
        Project::with("include/it's \"odd\".h", "#include <size.h>\nstruct s { char a[SIZE]; };");
    project.write("deps/size.h", "#define SIZE 7");
    project.write("ci/keep", "");
    project.run(&["table", "check"]).refused(&["table init"]);
    project.run(&["table", "init", "--manifest", "ci/layoutprobe.toml", "--", "-Ideps"]).ok();
    let manifest = project.read("ci/layoutprobe.toml");
    assert!(manifest.contains("flags = [\"-I../deps\"]"), "{manifest}");
    project.run(&["table", "update", "--manifest", "ci"]).ok();
    assert!(project.read("ci/layouts/host.json").contains("\"size\": 7"));
    project
        .run(&["table", "init", "--manifest", "ci/layoutprobe.toml"])
        .refused(&["already exists"]);
    assert_eq!(project.read("ci/layoutprobe.toml"), manifest);
}

#[test]
fn the_flags_of_a_build_reach_no_file() {
    let project = Project::with("a.c", "struct s { char a[LENGTH]; };");
    let command = "gcc -DLENGTH=3 -DPHRASE=made_up -c a.c";
    let entry = serde_json::json!([{"directory": ".", "file": "a.c", "command": command}]);
    project.write("compile_commands.json", entry.to_string());
    project.write(
        "layoutprobe.toml",
        "files = [\"a.c\"]\ncompile_commands = \".\"\nflags = [\"-DOWN\"]",
    );
    project.run(&["table", "update"]).ok();
    let table = project.read("layouts/host.json");
    assert!(table.contains("\"flags\": [\"-DOWN\"]") && table.contains("\"size\": 3"), "{table}");
    assert!(tables(&project).values().all(|text| !text.contains("made_up")));
    // Nor do those that a table of version 1 holds.
    let old = table
        .replace("\"schema\": 2", "\"schema\": 1")
        .replace("[\"-DOWN", "[\"-DPHRASE=made_up\", \"-DOWN");
    project.write("layouts/host.json", old);
    project.run(&["table", "render"]).ok();
    let overview = project.read("layouts/layouts.md");
    assert!(overview.contains("-DOWN") && !overview.contains("made_up"), "{overview}");
}
