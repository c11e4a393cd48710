use std::process::Stdio;

use layoutprobe::Report;

use crate::common::{Project, Ran, repo};

#[test]
fn a_compile_error_points_at_the_users_line() {
    for (source, words) in [
        ("struct s {\n  int i\n  char c;\n};\n", &["a.h:", "error"][..]),
        ("struct s { int i; }\n", &["a.h:1", "error"]),
        ("struct s {\n  uint32_t i;\n};\n", &["a.h:2", "--include stdint.h"]),
        ("#include <absent.h>\n", &["a.h:1", "absent.h", "-I"]),
        ("class c {\npublic:\n  std::string s;\n};\n", &["a.h:3", "string", "--include"]),
    ] {
        let message = Project::with("a.h", source).run(&["measure", "a.h"]).refused(words);
        assert!(!message.contains("layoutprobe-") && !message.contains("probe.c"), "{message}");
    }
}

#[test]
fn each_mistake_is_named() {
    let project = Project::with("a.h", "struct packet { int i; };");
    project.write("umbrella.h", "#include \"a.h\"");
    project.write("empty.h", "");
    for (arguments, words) in [
        ("absent.h", &["absent.h"][..]),
        ("", &["nothing to measure"]),
        ("a.h --type pakcet", &["pakcet", "did you mean `packet`"]),
        ("a.h --type zzz_*", &["zzz_*"]),
        ("--type uint32_t", &["--include"]),
        ("umbrella.h", &["--all"]),
        ("empty.h", &["empty.h"]),
        ("a.h --target host@absent-cc", &["absent-cc", "not installed"]),
        ("a.h --target host@true", &["gcc or clang"]),
        ("a.h --target aarch64-linx-gnu", &["unknown target", "aarch64-linux-gnu"]),
        (
            "a.h --target aarch64-linux-gnu@gcc",
            &["builds for x86_64-linux-gnu, not for aarch64-linux-gnu"],
        ),
        ("a.h -- -fno-such-flag", &["-fno-such-flag"]),
        ("a.h --encoding klingon", &["klingon"]),
        ("a.h --sysroot absent", &["absent"]),
        ("a.h -o ./a.h", &["both an input"]),
        ("a.h --live --no-run", &["--no-run"]),
    ] {
        project
            .run(&[vec!["measure"], arguments.split_whitespace().collect()].concat())
            .refused(words);
    }
}

#[test]
fn a_type_is_never_taken_for_code() {
    let project = Project::with("a.h", "struct s { int i; }; int variable;");
    for text in [
        "int) x; typedef __typeof__(char",
        "int\n#include \"a.h\"",
        "int /*",
        "variable",
        "42",
        "int'",
    ] {
        project.run(&["measure", "a.h", "--type", text]).refused(&["no type matches"]);
    }
}

#[test]
fn a_probe_that_fails_or_is_garbled_gives_no_layout() {
    let project = Project::with("a.h", "struct s { char c; int i; };");
    for (runner, words) in [
        ("kill -SEGV $$; {}", "signal"),
        ("{}; exit 7", "exit status: 7"),
        ("true {}", "missing"),
        ("{} | head -c 100", "cut short"),
        ("{} | head -n 1", "cut short"),
        ("{} | sed s/09/0a/", "garbled"),
        ("{} | grep -v table", "table is missing"),
        ("{} | grep -v heap", "heap"),
        ("sleep 60; {}", "deadline"),
    ] {
        let timeout = if words == "deadline" { "5" } else { "120" };
        project
            .run(&["measure", "a.h", "--timeout", timeout, "--runner", runner])
            .refused(&[words]);
    }
    project.measure(&["a.h", "--runner", "echo Welcome; {} | sed 's/^/[0.01] /; s/$/\\r/'"]);
}

#[test]
fn one_failing_target_hides_no_other() {
    let project = Project::with("a.h", "struct s { int i; };");
    let ran = project.run(&[
        "measure",
        "a.h",
        "--format",
        "json",
        "--target",
        "host@absent-cc",
        "--target",
        "host",
    ]);
    let report = Report::from_json(&ran.stdout, "output").unwrap();
    assert_eq!((ran.status, report.targets.len(), report.errors.len()), (Some(2), 1, 1));
    assert!(ran.stderr.contains("absent-cc"));
}

#[test]
fn a_missing_toolchain_names_its_package() {
    let project = Project::with("a.h", "struct s { int i; };");
    let mut command = project.command(&["measure", "a.h", "--target", "riscv64-linux-gnu"]);
    Ran::of(command.env("PATH", project.path(""))).refused(&["g++-riscv64-linux-gnu"]);
    let listing = Ran::of(project.command(&["targets"]).env("PATH", project.path(""))).ok();
    assert!(listing.contains("gcc-avr") && listing.contains("musl-tools"), "{listing}");
}

#[test]
fn a_closed_pipe_is_no_error_and_a_full_disk_is_one() {
    let project = Project::new();
    let example = repo("examples/packet.h");
    let mut command = project.command(&["measure", example.to_str().unwrap()]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(0), 0));
    project
        .run(&["measure", example.to_str().unwrap(), "-o", "/dev/full"])
        .refused(&["No space left"]);
}
