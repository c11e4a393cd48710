//! Whole builds: databases, folders, conflicts and units that fail.

mod common;

use std::process::Command;

use common::{Project, Ran};
use layoutprobe::Evidence;
use layoutprobe::model::TargetReport;
use serde_json::{Value, json};

const QUEUE: &str = "struct queue { char tag;\n#ifndef NDEBUG\nlong checks;\n#endif\nint n; };\n";

/// Each command ends in the name of its source.
fn database(project: &Project, commands: &[&str]) {
    let entry = |command: &&str| {
        let file = command.rsplit(' ').next();
        json!({ "directory": project.path(""), "file": file, "command": command })
    };
    let entries = Value::from_iter(commands.iter().map(entry));
    project.write("compile_commands.json", entries.to_string());
}

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

fn measure(project: &Project, line: &str) -> TargetReport {
    project.measure(&words(line)).targets.remove(0)
}

fn sizes(target: &TargetReport) -> String {
    let mut sizes =
        Vec::from_iter(target.types.iter().map(|it| format!("{}:{}", it.name, it.size)));
    sizes.sort();
    sizes.join(" ")
}

fn small_build() -> Project {
    let project =
        Project::with("include/shared.h", "#include <stdio.h>\nstruct shared { int i; };");
    project.write("src/a.c", "#include <shared.h>\nstruct opaque; struct own { char c; } own;");
    project.write("src/b.c", "#include <shared.h>\nstruct own { long l; struct shared s; };");
    project.write("vendor/z.c", "struct theirs { short s; };");
    project.write("src/start.S", "");
    let commands =
        ["gcc -Iinclude -c src/a.c", "gcc -O2 -Iinclude -c src/b.c", "gcc -c vendor/z.c"];
    database(&project, &[&commands[..], &["gcc -c src/start.S", "gfortran -c f.f90"]].concat());
    project
}

#[test]
fn a_database_alone_gives_each_of_the_projects_types_once() {
    let project = small_build();
    let all = measure(&project, "--compile-commands .");
    assert_eq!(sizes(&all), "own:1 own:16 shared:4 theirs:2");
    assert!(all.conflicts.is_empty() && all.skipped.is_empty() && all.failed.is_empty(), "{all:?}");
    for (line, expected) in [
        ("--under include", "shared:4"),
        ("--exclude vendor/**", "own:1 own:16 shared:4"),
        ("--contains shared", "own:16"),
        ("src", "own:1 own:16"),
    ] {
        assert_eq!(sizes(&measure(&project, &format!("--compile-commands . {line}"))), expected);
    }
}

#[test]
fn no_probe_gives_the_same_sizes_and_says_where_they_are_from() {
    let project = small_build();
    let read = measure(&project, "--compile-commands . --no-probe");
    assert_eq!(sizes(&read), sizes(&measure(&project, "--compile-commands .")));
    assert!(read.types.iter().all(|layout| layout.evidence == Evidence::DebugInfo));
}

#[test]
fn a_folder_is_what_git_would_list() {
    let project = Project::with("lib/a.h", "struct a { int i; };");
    project.write("lib/deep/b.cpp", "struct b { long l; };");
    project.write("lib/made/c.h", "struct c { int i; };");
    project.write("lib/notes.txt", "struct d { int i; };");
    project.write(".gitignore", "made/\n");
    Ran::of(Command::new("git").args(["init", "-q"]).current_dir(project.path(""))).ok();
    assert_eq!(sizes(&measure(&project, "lib")), "a:4 b:8");
    project.write("layoutprobe.toml", "files = [\"lib/**/*.cpp\"]\n");
    project.run(&["table", "update"]).ok();
    assert!(project.read("layouts/host.json").contains("\"b\""));
}

#[test]
fn a_header_is_seen_as_its_sources_see_it() {
    let project = Project::with("queue.h", QUEUE);
    project.write("release.h", "#define NDEBUG\n");
    project.write("q.c", "#include \"release.h\"\n#include \"queue.h\"\nstruct other { int i; };");
    database(&project, &["gcc -c q.c"]);
    assert_eq!(sizes(&measure(&project, "queue.h --compile-commands .")), "queue:8");
}

fn two_ways() -> Project {
    let project = Project::with("queue.h", QUEUE);
    for name in ["a.c", "b.c", "c.c"] {
        project.write(name, "#include \"queue.h\"\n");
    }
    database(&project, &["gcc -DNDEBUG -c a.c", "gcc -c b.c", "gcc -DNDEBUG -O1 -c c.c"]);
    project
}

#[test]
fn a_conflict_names_units_members_and_causes() {
    let project = two_ways();
    for way in ["", "--no-probe"] {
        let target = measure(&project, &format!("--compile-commands . {way}"));
        let [conflict] = &target.conflicts[..] else { panic!("{target:?}") };
        let variant = |size| conflict.variants.iter().find(|it| it.size == size).unwrap();
        assert_eq!(
            (variant(8).units.join(" "), variant(24).units.join(" ")),
            ("a.c c.c".into(), "b.c".into())
        );
        assert_eq!(
            (variant(8).flags.join(" "), variant(24).macros.join(" ")),
            ("-DNDEBUG".into(), "!NDEBUG".into())
        );
        assert!(conflict.members.contains(&"checks".to_owned()));
    }
    let text = project.run(&words("measure --compile-commands .")).ok();
    assert!(text.contains("conflict: queue (queue.h:1) has 2 layouts"), "{text}");
}

#[test]
fn packing_that_the_debug_info_does_not_show_is_a_conflict() {
    let project = Project::with("s.h", "struct s { int a, b; };");
    project.write("a.c", "#include \"s.h\"");
    project.write("b.c", "#pragma pack(1)\n#include \"s.h\"");
    database(&project, &["gcc -c a.c", "gcc -c b.c"]);
    let target = measure(&project, "--compile-commands .");
    let aligns = Vec::from_iter(target.conflicts[0].variants.iter().map(|it| it.align));
    assert_eq!(aligns, [Some(4), Some(1)]);
}

#[test]
fn a_conflict_fails_a_table_check_and_two_sources_compare() {
    let project = two_ways();
    project.write("layoutprobe.toml", "compile_commands = \".\"\n");
    project.run(&["table", "update"]).ok();
    let checked = project.run(&["table", "check"]);
    assert!(checked.status == Some(1) && checked.stdout.contains("queue"), "{checked:?}");
    let status = |files: &str| {
        project.run(&words(&format!("compare {files} --compile-commands . --exit-code"))).status
    };
    assert_eq!([status("a.c b.c"), status("a.c c.c")], [Some(1), Some(0)]);
}

#[test]
fn a_binary_compares_with_a_header_as_the_build_sees_it() {
    let project = two_ways();
    project.write("a.c", "#include \"queue.h\"\nstruct queue one;");
    database(&project, &["gcc -DNDEBUG -c a.c"]);
    for (flag, status) in [("-DNDEBUG", 0), ("-UNDEBUG", 1)] {
        let mut build = Command::new("gcc");
        Ran::of(build.args(["-g", "-c", flag, "a.c"]).current_dir(project.path(""))).ok();
        let ran = project.run(&words("compare a.o queue.h --compile-commands . --exit-code"));
        assert_eq!(ran.status, Some(status), "{ran:?}");
    }
}

#[test]
fn unrelated_types_of_one_name_are_no_conflict() {
    let project =
        Project::with("a.cpp", "namespace { struct Impl { char c; } i; }\nchar *a = &i.c;");
    project.write("b.cpp", "namespace { struct Impl { long l; } i; }\nlong *b = &i.l;");
    let target = measure(&project, ".");
    assert_eq!((target.types.len(), target.conflicts.len()), (2, 0));
}

#[test]
fn an_instantiation_belongs_to_its_template() {
    let project = Project::with("lib/cell.hpp", "template <class T> struct Cell { bool b; T t; };");
    project.write("app/main.cpp", "#include \"../lib/cell.hpp\"\nstruct App { Cell<long> c; };");
    database(&project, &["g++ -c app/main.cpp"]);
    assert_eq!(sizes(&measure(&project, "--compile-commands . --under lib")), "Cell<long>:16");
}

#[test]
fn a_unit_that_fails_costs_only_itself_and_no_table_is_written() {
    let project = small_build();
    project.write("src/a.c", "#include <shared.h>\nunknown_t broken;");
    let ran = project.run(&words("measure --compile-commands . --format json"));
    let target = layoutprobe::Report::from_json(&ran.stdout, "it").unwrap().targets.remove(0);
    assert_eq!((ran.status, sizes(&target).as_str()), (Some(2), "own:16 shared:4 theirs:2"));
    let [failed] = &target.failed[..] else { panic!("{target:?}") };
    assert!(failed.file == "src/a.c" && failed.reason.contains("unknown_t"), "{failed:?}");
    project.write("layoutprobe.toml", "compile_commands = \".\"\n");
    assert_eq!(project.run(&["table", "update"]).status, Some(2));
    assert!(!project.path("layouts").exists());
}

#[test]
fn deep_waste_ranks_the_types() {
    let source = "struct gap { char c; int i; }; struct many { struct gap all[50]; };
                  struct wide { char c; long l; }; struct tight { int i; };";
    let project = Project::with("a.h", source);
    let listed = |line: &str| {
        let target = measure(&project, &format!("a.h {line}"));
        Vec::from_iter(target.types.into_iter().map(|layout| layout.name)).join(" ")
    };
    assert_eq!(listed("--sort deep-waste --top 2"), "many wide");
    assert_eq!(listed("--sort waste --min-waste 4"), "wide");
}

fn commands_shown(project: &Project, line: &str) -> String {
    let mut command = project.command(&words(line));
    let ran = Ran::of(command.env("LAYOUTPROBE_CACHE_DIR", project.path("cache")));
    assert_eq!(ran.status, Some(0), "{ran:?}");
    ran.stderr
}

#[test]
fn work_is_done_once_and_an_edit_repeats_one_unit() {
    let project = Project::with("common.h", "struct common { int i; };");
    let source = |n: usize| format!("#include \"common.h\"\nstruct s{n} {{ char c[{n}]; }};");
    (1..=6).for_each(|n| drop(project.write(&format!("{n}.c"), source(n))));
    let line = "measure -v 1.c 2.c 3.c 4.c 5.c 6.c";
    let count = |shown: &str, word: &str| shown.lines().filter(|line| line.contains(word)).count();
    let compiled = |shown: &str, name: &str| {
        shown.lines().filter(|line| line.contains(" -c ") && line.contains(name)).count()
    };
    let cold = commands_shown(&project, line);
    let counts = [count(&cold, " -dM"), compiled(&cold, "runtime"), compiled(&cold, "discover.o")];
    assert_eq!(counts, [1, 1, 6], "{cold}");
    (4..=6).for_each(|n| drop(project.write(&format!("{n}.c"), "#include \"common.h\"\n")));
    assert_eq!(compiled(&commands_shown(&project, line), "probe.o"), 0);
    project.write("3.c", source(7));
    assert_eq!(compiled(&commands_shown(&project, line), "discover.o"), 1);
}

#[test]
fn a_shared_type_outlives_the_unit_that_probed_it() {
    let project = two_ways();
    let line = "measure --compile-commands . --format json -o out.json";
    for gone in ["a.c", "b.c"] {
        commands_shown(&project, line);
        project.write(gone, "int nothing;");
    }
    commands_shown(&project, line);
    let report = layoutprobe::Report::from_json(&project.read("out.json"), "it").unwrap();
    assert_eq!(sizes(&report.targets[0]), "queue:8");
}

#[test]
fn reorder_and_assertions_take_a_build() {
    let project = two_ways();
    database(&project, &["gcc -c b.c"]);
    let advice = project.run(&words("reorder --compile-commands .")).ok();
    assert!(advice.contains("queue") && advice.contains("16"), "{advice}");
    project.run(&words("measure queue.h --compile-commands . --format c-asserts -o is.c")).ok();
    Ran::of(Command::new("gcc").args(["-fsyntax-only", "is.c"]).current_dir(project.path(""))).ok();
    assert!(!project.read("is.c").contains("b.c"), "{}", project.read("is.c"));
}

#[test]
#[ignore = "needs libclang"]
fn bindgen_is_given_the_header_and_not_its_units() {
    let project = two_ways();
    project.write("b.c", "#include \"queue.h\"\nstruct private_one { int i; };");
    database(&project, &["gcc -DNDEBUG -c b.c"]);
    let text = project.run(&words("mirror queue.h --compile-commands . --bindgen")).ok();
    assert!(!text.contains("private_one"), "{text}");
}

/// However the units are ordered and whichever probes a type, each unit's own report agrees.
#[test]
fn random_builds_agree_with_their_units_alone() {
    for seed in 0..3 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let record = |n: usize| {
            let (first, switch) = (["char", "int", "long"][rng.usize(..3)], rng.usize(..6));
            let inner =
                if n > 0 && rng.bool() { format!("struct r{} in;", n - 1) } else { "".into() };
            format!("struct r{n} {{ {first} a;\n#ifdef M{switch}\nshort b;\n#endif\n{inner} }};\n")
        };
        let project = Project::with("all.h", (0..12).map(record).collect::<String>());
        let mut expected = std::collections::BTreeSet::new();
        let mut commands = Vec::new();
        for unit in 0..5 {
            let pack = ["", "", "#pragma pack(2)"][rng.usize(..3)];
            let source = format!("{pack}\n#define M{}\n#include \"all.h\"\n", rng.usize(..3));
            project.write(&format!("u{unit}.c"), source);
            let flag = ["-O0", "-O2", "-DM3", "-fpack-struct=4"][rng.usize(..4)];
            commands.push(format!("gcc {flag} -c u{unit}.c"));
            expected.extend(shapes(&measure(&project, &format!("u{unit}.c --all -- {flag}"))));
        }
        database(&project, &Vec::from_iter(commands.iter().map(String::as_str)));
        let mut found = shapes(&measure(&project, "--compile-commands ."));
        found.sort();
        found.dedup();
        assert_eq!(found, Vec::from_iter(expected), "seed {seed}");
    }
}

fn shapes(target: &TargetReport) -> Vec<String> {
    let shape = |layout: &layoutprobe::Layout| {
        let members = Vec::from_iter(layout.members.iter().map(|it| (it.offset, it.size)));
        format!("{} {} {:?} {members:?}", layout.name, layout.size, layout.align)
    };
    target.types.iter().map(shape).collect()
}
