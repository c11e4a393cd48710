//! `--format c-asserts` and `rust-asserts`: they compile as they are, and fail after a change.

mod common;

use std::process::Command;

use common::{OBJECT_TARGETS, Project, RUN_TARGETS, Ran, target_arguments};
use layoutprobe::model::{Note, Report};
use layoutprobe::report::{asserts, json};

const C: &str = "#include <stdint.h>
typedef struct { char tag; long value; } pair_t;
enum color { RED };
struct all {
    uint8_t kind; unsigned flag : 1; long double wide; union { int a; char b[3]; };
    struct { short x; void *y; } inner; pair_t pairs[2]; int shadowed; char tail[];
};
#define shadowed inner.x
";

const CXX: &str = "namespace app {
template <class A, class B> struct Two { A first; B second; };
class Widget { Widget(); struct Secret { short s; }; virtual void draw(); Secret secret; int &reference; long shadowed; };
struct Panel : virtual Widget { Panel(); Two<char, long> two; };
}
";

fn write_asserts(project: &Project, format: &str, file: &str, arguments: &[&str]) -> String {
    project.run(&[&["measure", "--format", format, "-o", file], arguments].concat()).ok();
    project.read(file)
}

fn compile(project: &Project, command: &[String], more: &[&str]) -> Ran {
    let mut compiler = Command::new(&command[0]);
    compiler
        .args(&command[1..])
        .args(["-fsyntax-only", "-Wall", "-Werror", "-DLAYOUTPROBE_REQUIRE_TARGET"])
        .args(more);
    Ran::of(compiler.current_dir(project.path("")))
}

#[track_caller]
fn assert_trips(ran: Ran) {
    assert!(ran.status != Some(0) && ran.stderr.contains("assertion failed"), "{ran:?}");
}

fn hold_and_then_fail_on(targets: &[&str]) {
    for (header, source, file, standard) in
        [("a.h", C, "check.c", "-std=gnu11"), ("a.hpp", CXX, "check.cpp", "-std=gnu++11")]
    {
        let project = Project::with(header, source);
        let arguments = [&[header, "--no-run"], &target_arguments(targets)[..]].concat();
        let text = write_asserts(&project, "c-asserts", file, &arguments);
        assert!(text.contains("shadowed)"), "{text}");
        let report = project.measure(&arguments);
        let flags = [standard, "-ffreestanding", "-Wno-unused", file];
        for target in &report.targets {
            compile(&project, &target.compiler.command, &flags).ok();
        }
        project.write(header, source.replace(" shadowed;", " shadowed[2];"));
        for target in &report.targets {
            assert_trips(compile(&project, &target.compiler.command, &flags));
        }
    }
}

#[test]
fn c_asserts_hold_and_then_fail() {
    hold_and_then_fail_on(&["host"]);
}

#[test]
#[ignore = "needs every cross compiler and clang"]
fn c_asserts_hold_and_then_fail_on_every_target() {
    hold_and_then_fail_on(&[RUN_TARGETS, OBJECT_TARGETS].concat());
}

#[test]
fn the_fundamental_types_compile_without_a_source() {
    for (language, compiler, file) in [("c", "gcc", "check.c"), ("c++", "g++", "check.cpp")] {
        let project = Project::new();
        assert!(
            write_asserts(&project, "c-asserts", file, &["--builtin", "--lang", language])
                .contains("sizeof(long double)")
        );
        compile(&project, &[compiler.to_owned()], &[file]).ok();
    }
}

const TWINS: &str = "[target.plain]\ntriple = \"host\"\n[target.short]\ntriple = \"host\"\nflags = [\"-fshort-enums\"]";

#[test]
fn one_triple_under_two_sets_of_flags_never_fails_falsely() {
    let project = Project::with("a.h", "enum e { A }; struct same { int a; };");
    project.write("layoutprobe.toml", TWINS);
    write_asserts(
        &project,
        "c-asserts",
        "check.c",
        &["a.h", "--target", "plain", "--target", "short"],
    );
    let gcc = |flags: &[&str]| compile(&project, &["gcc".to_owned(), "check.c".to_owned()], flags);
    gcc(&[]).ok();
    gcc(&["-fshort-enums"]).ok();
    gcc(&["-fshort-enums", "-DLAYOUTPROBE_TARGET_SHORT"]).ok();
    assert_trips(gcc(&["-DLAYOUTPROBE_TARGET_SHORT"]));
    assert_trips(gcc(&["-fpack-struct"]));
}

#[test]
#[ignore = "needs clang and musl"]
fn compilers_and_c_libraries_of_one_architecture_are_told_apart() {
    let source = "#include <stdint.h>\nstruct s { int_fast16_t fast;\n#ifdef __clang__\nchar more[9];\n#endif\nchar last; };";
    let project = Project::with("a.h", source);
    let targets =
        target_arguments(&["x86_64-linux-gnu", "x86_64-linux-gnu@clang-19", "x86_64-linux-musl"]);
    write_asserts(&project, "c-asserts", "check.c", &[&["a.h"], &targets[..]].concat());
    for compiler in ["gcc", "clang-19", "musl-gcc"] {
        compile(&project, &[compiler.to_owned()], &["check.c"]).ok();
        assert_trips(compile(&project, &[compiler.to_owned()], &["check.c", "-fpack-struct"]));
    }
    let elsewhere = compile(&project, &["clang-19".to_owned()], &["check.c", "--target=wasm32"]);
    assert!(elsewhere.stderr.contains("no layouts were measured for this target"), "{elsewhere:?}");
}

fn rustc(project: &Project, bindings: &str, flags: &[&str]) -> Ran {
    project.write(
        "lib.rs",
        format!("#![allow(nonstandard_style, dead_code)]\n{bindings}\ninclude!(\"check.rs\");"),
    );
    let options = ["--edition=2021", "--crate-type=lib", "--emit=metadata", "-Dwarnings", "lib.rs"];
    Ran::of(Command::new("rustc").args(options).args(flags).current_dir(project.path("")))
}

#[test]
fn rust_asserts_hold_and_then_fail() {
    let project = Project::with("a.h", "enum e { A }; struct s { char type; int value; };");
    project.write("layoutprobe.toml", TWINS);
    write_asserts(
        &project,
        "rust-asserts",
        "check.rs",
        &["a.h", "--builtin", "--target", "plain", "--target", "short"],
    );
    let bindings = "type e = u32; #[repr(C)] struct s { type_: u8, value: i32 }";
    rustc(&project, bindings, &["--check-cfg=cfg()"]).ok();
    rustc(&project, bindings, &["--cfg=layoutprobe_target=\"plain\""]).ok();
    assert_trips(rustc(&project, bindings, &["--cfg=layoutprobe_target=\"short\""]));
    assert_trips(rustc(
        &project,
        &bindings.replace("type_: u8, value: i32", "value: i32, type_: u8"),
        &[],
    ));
}

#[test]
#[ignore = "needs every cross compiler and clang"]
fn each_rust_guard_holds_on_its_own_target_only() {
    let project = Project::with("a.h", "struct s { long a; };");
    let targets = [RUN_TARGETS, OBJECT_TARGETS].concat();
    let text = write_asserts(
        &project,
        "rust-asserts",
        "check.rs",
        &[&["a.h", "--no-run"], &target_arguments(&targets)[..]].concat(),
    );
    rustc(&project, "#[repr(C)] struct s { a: core::ffi::c_long }", &[]).ok();
    let guards: Vec<&str> =
        text.split("all(").skip(1).map(|rest| rest.split(')').next().unwrap()).collect();
    let triples = "x86_64-unknown-linux-gnu x86_64-unknown-linux-musl i686-unknown-linux-gnu aarch64-unknown-linux-gnu \
        armv7-unknown-linux-gnueabihf riscv64gc-unknown-linux-gnu s390x-unknown-linux-gnu powerpc64le-unknown-linux-gnu \
        sparc64-unknown-linux-gnu m68k-unknown-linux-gnu x86_64-pc-windows-gnu x86_64-pc-windows-msvc i686-pc-windows-msvc \
        aarch64-pc-windows-msvc aarch64-apple-ios aarch64-apple-darwin x86_64-apple-darwin wasm32-unknown-unknown \
        thumbv7em-none-eabi avr-none";
    assert_eq!(guards.len(), triples.split(' ').count());
    for triple in triples.split(' ') {
        let cpu: &[&str] = if triple == "avr-none" { &["-Ctarget-cpu=atmega328p"] } else { &[] };
        let set =
            Ran::of(Command::new("rustc").args(["--print=cfg", "--target", triple]).args(cpu)).ok();
        let holds = |guard: &&&str| {
            guard.split(", ").all(|test| set.lines().any(|line| line == test.replace(' ', "")))
        };
        assert_eq!(guards.iter().filter(holds).count(), 1, "{triple}");
    }
}

#[test]
fn an_alignment_that_alignof_understates_holds_in_c_and_in_cxx() {
    let source = "typedef double lanes __attribute__((vector_size(32)));
        struct pose { char tag; lanes q; };";
    let project = Project::with("a.h", source);
    let mut report = project.measure(&["a.h"]);
    // The compilers below judge these figures.
    let pose = report.targets[0].types.iter_mut().find(|layout| layout.name == "pose").unwrap();
    (pose.align, pose.notes) = (Some(32), vec![Note::Alignof(16)]);
    let code = asserts::c(&report).unwrap();
    assert!(code.contains("(struct pose) == 32)"), "{code}");
    let saved = Report::from_json(&json(&report), "saved").unwrap();
    assert_eq!(asserts::c(&saved).unwrap(), code);
    project.write("check.c", code);
    for (compiler, language) in [("gcc", "-xc"), ("g++", "-xc++")] {
        compile(&project, &[compiler.to_owned()], &[language, "check.c"]).ok();
    }
}
