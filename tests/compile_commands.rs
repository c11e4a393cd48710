//! `--compile-commands`.

mod common;

use std::process::Command;

use common::{Project, Ran};
use layoutprobe::config::compile_commands;
use layoutprobe::{Language, Request, Source};
use serde_json::{Value, json};

fn database(project: &Project, entries: &[(&str, Value)]) {
    let entry = |(file, command): &(&str, Value)| {
        let key = if command.is_array() { "arguments" } else { "command" };
        json!({ "directory": project.path("build"), "file": file, key: command })
    };
    project.write(
        "build/compile_commands.json",
        Value::from_iter(entries.iter().map(entry)).to_string(),
    );
}

fn applied(project: &Project, file: &str) -> Source {
    let mut request = Request::new(Source::file(project.path(file)));
    compile_commands::apply(&project.path("build"), &mut request).unwrap();
    request.sources.remove(0)
}

fn size(project: &Project, file: &str) -> u64 {
    project.measure(&[file, "--compile-commands", "build"]).targets[0].types[0].size
}

#[test]
fn each_header_takes_the_flags_of_a_source_that_includes_it() {
    let project = Project::with("include/deep/a.h", "struct a { char bytes[SIZE]; };");
    project.write("include/outer.h", "#pragma once\n#include \"outer.h\"\n # include \"deep/a.h\"");
    project.write("include/b.h", "struct b { char bytes[SIZE]; static int count; };");
    project.write("src/first.c", "#include <outer.h>");
    project.write("src/b.cpp", "#include \"../include/b.h\"");
    project.write("src/another.cpp", "#include \"../include/b.h\"");
    project.write("src/own.c", "struct own { char bytes[SIZE]; };");
    database(
        &project,
        &[
            ("../src/own.c", json!("gcc \"-DSIZE=(1 + 1)\" -c ../src/own.c")),
            (
                "../src/first.c",
                json!(
                    "cc -I ../include -DSIZE=3 -Wall -Werror -MD -MF x.d -o x.o -c ../src/first.c"
                ),
            ),
            ("../src/another.cpp", json!(["g++", "-DSIZE=9", "-c", "../src/another.cpp"])),
            ("../src/b.cpp", json!(["g++", "-DSIZE=5", "-c", "../src/b.cpp"])),
        ],
    );
    assert_eq!(
        ["src/own.c", "include/deep/a.h", "include/b.h"].map(|file| size(&project, file)),
        [2, 3, 5]
    );
    assert_eq!(project.path("build").read_dir().unwrap().count(), 1);
}

#[test]
fn paths_become_absolute_and_outputs_go() {
    let project = Project::with("a.c", "");
    project.write("build/config.h", "");
    project.write("build/flags.rsp", "-DFROM_FILE\r\n-isystem \"third party\"\r\n");
    let command = "ccache tools/arm-none-eabi-gcc-12 -Igen -include config.h -include stdint.h \
        @flags.rsp -D ../a.c -Wp,-MMD,a.d,-DWP -MT a.o -oa.o -save-temps=obj -wrapper sh,-c \
        -Xclang -include-pch -Xclang p.pch -mcpu=cortex-m4 --param n=1 -x c++ -c ../a.c";
    database(&project, &[("../a.c", json!(command))]);
    let source = applied(&project, "a.c");
    let relative = |words: &[String]| {
        words.join(" ").replace(project.path("build").to_str().unwrap(), "BUILD")
    };
    assert_eq!(relative(&source.compiler), "BUILD/tools/arm-none-eabi-gcc-12");
    assert_eq!(
        relative(&source.flags),
        "-IBUILD/gen -include BUILD/config.h -include stdint.h -DFROM_FILE \
         -isystem BUILD/third party -D ../a.c -mcpu=cortex-m4 --param n=1 -Wp,-DWP \
         -Xclang -include-pch -Xclang BUILD/p.pch"
    );
    assert_eq!(source.language, Some(Language::Cxx));
}

#[test]
fn no_shell_sees_a_command() {
    let project = Project::with("a.c", "struct s { char bytes[sizeof TEXT]; };");
    database(
        &project,
        &[("../a.c", json!(r#"gcc "-DTEXT=\"$(touch ran)\"" -c ../a.c && touch ran"#))],
    );
    assert_eq!(size(&project, "a.c"), "$(touch ran)".len() as u64 + 1);
    database(&project, &[("../a.c", json!(["sh", "-c", "touch ran"]))]);
    project
        .run(&["measure", "a.c", "--compile-commands", "build"])
        .refused(&["`sh`", "not named like gcc"]);
    assert!(!project.path("ran").exists() && !project.path("build/ran").exists());
}

#[test]
fn what_cannot_be_used_is_refused_with_the_cause() {
    let project = Project::with("a.c", "struct s { int a; };");
    project.write("lonely.h", "struct t { int a; };");
    project.write("build/loop.rsp", "@loop.rsp");
    let refused = |file, words: &[&str]| {
        project.run(&["measure", file, "--compile-commands", "build"]).refused(words)
    };
    refused("a.c", &["compile_commands.json"]);
    for (command, word) in [
        ("cl.exe /c a.c", "Microsoft"),
        ("gcc 'a.c", "open quote"),
        ("gcc @loop.rsp", "response files"),
        ("", "not named"),
    ] {
        database(&project, &[("../a.c", json!(command))]);
        refused("a.c", &[word]);
    }
    database(&project, &[("../a.c", json!("gcc -c ../a.c"))]);
    refused("lonely.h", &["lonely.h", "includes it"]);
    project.write("build/compile_commands.json", "[{\"file\": \"a.c\"");
    refused("a.c", &["not a compilation database", "line 1"]);
}

#[test]
#[ignore = "needs cmake"]
fn tables_follow_a_cmake_build() {
    let project = Project::with(
        "include/ring.h",
        "#include \"options.h\"\nstruct ring { char slots[SLOTS * SCALE]; };",
    );
    project.write("options.h.in", "#define SLOTS @SLOTS@\n");
    project.write("src/ring.c", "#include <ring.h>\n");
    project.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(ring C)\n\
         configure_file(options.h.in options.h)\n\
         add_library(ring src/ring.c)\ntarget_compile_definitions(ring PRIVATE SCALE=2)\n\
         target_include_directories(ring PRIVATE include ${CMAKE_BINARY_DIR})\n",
    );
    let configure = |slots: &str| {
        let options = ["-B", "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", slots];
        Ran::of(Command::new("cmake").args(options).current_dir(project.path(""))).ok();
    };
    configure("-DSLOTS=4");
    project.run(&["table", "init", "--compile-commands", "build"]).ok();
    project.run(&["table", "update"]).ok();
    assert!(!project.read("layouts/host.json").contains("-Ibuild"));
    configure("-DSLOTS=5");
    let ran = project.run(&["table", "check"]);
    assert!(ran.status == Some(1) && ran.stdout.contains("size 8 -> 10"), "{ran:?}");
}
