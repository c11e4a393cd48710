//! The flags of real builds.

mod common;

use common::Project;
use serde_json::json;

const PAIR: &str = "struct s { char c; long l; };";

fn words(line: &str) -> Vec<String> {
    shlex::split(line).unwrap()
}

/// The first type that `measure LINE` gives.
#[track_caller]
fn first(project: &Project, line: &str) -> layoutprobe::Layout {
    let words = words(line);
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    project.measure(&words).targets.remove(0).types.remove(0)
}

fn database(project: &Project, command: &str) {
    let file = command.rsplit(' ').next();
    let entry = json!([{ "directory": project.path(""), "file": file, "command": command }]);
    project.write("compile_commands.json", entry.to_string());
}

/// Gives each of `lines` in every place where flags can stand.
fn assert_write_nothing(compiler: &str, lines: &[&str]) {
    let project = Project::with("a.c", PAIR);
    project.write("out", "mine");
    for line in lines {
        project.write("more.rsp", line);
        database(&project, &format!("{compiler} {line} -c a.c"));
        for place in [
            format!("--target host@{compiler} -- {line}"),
            format!("--target 'host@{compiler} @more.rsp'"),
            "--compile-commands .".to_owned(),
        ] {
            assert_eq!(first(&project, &format!("a.c --no-cache {place}")).size, 16);
            assert_eq!(project.read("out"), "mine", "{line}");
            assert_eq!(project.path("").read_dir().unwrap().count(), 4, "{line}");
        }
    }
}

#[test]
fn no_flag_has_gcc_write_a_file() {
    assert_write_nothing(
        "gcc",
        &[
            "-Wa,-a,-ad,-alms=out -Xassembler --MD -Xassembler out --for-assembler=-al=out",
            "-fdump-tree-original=out --dump-rtl-expand=out -fopt-info-all=out -aux-info out",
            "-MD -MFout -Wp,-MMD,out -Xpreprocessor -MF -Xpreprocessor out -save-temps=cwd",
            "--coverage -fprofile-note=out -fprofile-generate=. -time=out -Wl,-Map=out -o out",
        ],
    );
}

#[test]
#[ignore = "needs clang-19"]
fn no_flag_has_clang_write_a_file() {
    assert_write_nothing(
        "clang-19",
        &[
            "--serialize-diagnostics out -ftime-trace=out -foptimization-record-file=out -MJ out",
            "-Xclang -dependency-file -Xclang out -Xclang -MT -Xclang a -fproc-stat-report=out",
            "-fprofile-instr-generate=out -Xclang -stats-file=out -gen-cdb-fragment-path parts",
            "-mllvm -info-output-file=out -ftime-report -Xclang -header-include-file -Xclang out",
        ],
    );
}

#[test]
fn forced_includes_come_in_the_order_of_the_compiler_and_are_never_precompiled() {
    let project = Project::with("a.c", "struct s { char bytes[N]; };");
    project.write("one.h", "#define N 1");
    project.write("sub/two.h", "#undef N\n#define N 2");
    let mut precompile = std::process::Command::new("gcc");
    common::Ran::of(precompile.args(["-g", "one.h"]).current_dir(project.path(""))).ok();
    project.write("one.h", "#define N 3");
    for (line, size) in [
        ("-- -include one.h", 3),
        ("--target 'host@gcc --include=one.h'", 3),
        ("-- -Isub -Wp,-include,two.h -includeone.h", 2),
        ("-- -Wp,-DN=4 -DN=5", 4),
    ] {
        assert_eq!(first(&project, &format!("a.c {line}")).size, size, "{line}");
    }
}
