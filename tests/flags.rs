//! The flags of real builds.

mod common;

use std::process::Command;

use common::{Project, Ran};
use layoutprobe::Evidence;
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
            "-Xarch_host -MD -Xarch_host -ftime-trace=out -Wp,-MD,out -save-stats -fstack-usage",
            "-mllvm -info-output-file=out -ftime-report -Xclang -header-include-file -Xclang out",
        ],
    );
}

#[test]
fn forced_includes_come_in_the_order_of_the_compiler_and_are_never_precompiled() {
    let project = Project::with("a.c", "struct s { char bytes[N]; };");
    project.write("one.h", "#define N 1");
    project.write("sub/two.h", "#undef N\n#define N 2");
    let mut precompile = Command::new("gcc");
    Ran::of(precompile.args(["-g", "one.h"]).current_dir(project.path(""))).ok();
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

/// Under each of `lines`, a probe must run and find the same bits.
fn assert_run(target: &str, lines: &[&str]) {
    let project = Project::with("a.c", "struct s { char a; int b; unsigned c : 3; };");
    project.write("more.rsp", "-gsplit-dwarf -fdebug-prefix-map=/=/elsewhere/");
    for line in lines {
        let layout = first(&project, &format!("a.c --target {target} -- {line}"));
        let found = (layout.size, layout.members[2].mask.as_deref(), layout.evidence);
        assert_eq!(found, (12, Some("07"), Evidence::Run), "{line}");
    }
}

#[test]
fn probes_run_under_the_flags_of_kernels_and_of_instrumented_builds() {
    assert_run(
        "host",
        &[
            "-mindirect-branch=thunk-extern -mfunction-return=thunk-extern -fcf-protection=none",
            "-fno-PIE -mcmodel=kernel -mno-red-zone -mno-sse -mpreferred-stack-boundary=3",
            "-mabi=ms",
            "-undef -O2",
            "-U__linux__ -U__GNUC__",
            "-fstack-protector-all -mstack-protector-guard=global -pg -mfentry -mrecord-mcount",
            "-fsanitize-coverage=trace-pc -finstrument-functions -fprofile-generate --coverage",
            "-fsanitize=kernel-address -fsplit-stack -flto -fwhole-program",
            "@more.rsp -gtoggle -femit-struct-debug-baseonly -Xassembler -mrelax-relocations=no",
            "-ansi -pedantic-errors -ffreestanding -nostdinc -nostdlib -fvisibility=hidden",
        ],
    );
}

#[test]
#[ignore = "needs clang-19, the cross toolchains and qemu"]
fn probes_run_under_the_flags_of_other_compilers() {
    assert_run(
        "host@clang-19",
        &[
            "-fsanitize=fuzzer-no-link,address -fxray-instrument -fprofile-instr-generate",
            "-flto=thin -fsanitize=cfi-icall -fno-sanitize-ignorelist -fvisibility=hidden",
            "-mthread-model posix -meabi gnu -mretpoline-external-thunk -fsanitize=kcfi",
            "@more.rsp -Xclang -debug-info-kind=line-tables-only -gsimple-template-names",
        ],
    );
    assert_run("i686-linux-gnu", &["-mregparm=3 -mrtd -freg-struct-return"]);
    assert_run("aarch64-linux-gnu", &["-fsanitize=shadow-call-stack -ffixed-x18"]);
}

#[test]
#[ignore = "needs clang-19"]
fn the_source_can_still_tell_that_it_is_instrumented() {
    let source = "struct s { char bytes[1 + __has_feature(coverage_sanitizer)]; };";
    let line = "a.c --target host@clang-19 -- -fsanitize-coverage=trace-pc";
    assert_eq!(first(&Project::with("a.c", source), line).size, 2);
}

#[test]
#[ignore = "needs avr-gcc"]
fn an_int_may_have_8_bits() {
    let project = Project::with("a.c", "struct s { char a[300]; int b; long l; unsigned c : 3; };");
    let layout = first(&project, "a.c --target avr -- -mint8");
    let offsets: Vec<u64> = layout.members.iter().map(|member| member.offset).collect();
    assert_eq!((layout.size, offsets), (304, vec![0, 300, 301, 303]));
    assert!(layout.members.iter().all(|member| member.evidence.is_none()));
}

#[test]
fn a_wrapper_may_compress_and_rename_but_not_hide_the_debug_info() {
    let project = Project::with("a.c", PAIR);
    for flags in ["-gz=zlib", "-gz=zlib-gnu", "-gsplit-dwarf -fdebug-prefix-map=/=/elsewhere/"] {
        project.write("wrapper", format!("exec gcc {flags} \"$@\""));
        assert_eq!(first(&project, "a.c --no-cache --target 'host@sh wrapper'").size, 16);
    }
    project.write("wrapper", "exec gcc \"$@\" -g1");
    project.run(&["measure", "a.c", "--target", "host@sh wrapper"]).refused(&["debug info"]);
}

#[test]
fn the_header_that_a_hint_names_mends_the_source() {
    let sources = [("a.c", "size_t"), ("a.c", "uint8_t"), ("a.cpp", "std::string")];
    for (file, name) in sources {
        let project = Project::with(file, format!("struct s {{ {name} m; }};"));
        let said = project.run(&["measure", file]).refused(&["pass --include "]);
        let header = said.trim_end().rsplit(' ').next().unwrap();
        assert_eq!(first(&project, &format!("{file} --include {header}")).name, "s");
    }
}

#[test]
#[ignore = "needs libmimalloc2.0"]
fn an_allocator_is_found_whatever_its_version_suffix() {
    let project = Project::with("a.c", PAIR);
    let library = std::fs::read("/usr/lib/x86_64-linux-gnu/libmimalloc.so.2").unwrap();
    project.write("lib/libmimalloc.so.31", library);
    let mut command = project.command(&["measure", "a.c", "--allocator", "mimalloc"]);
    let text = Ran::of(command.env("LD_LIBRARY_PATH", "lib")).ok();
    assert!(text.contains("libmimalloc.so.31"), "{text}");
}

#[test]
#[ignore = "needs make, gdb and linux-headers-cloud-amd64"]
fn kernel_types_run_under_a_modules_flags_and_agree_with_gdb() {
    let project = Project::with(
        "probe.c",
        "#include <linux/module.h>\n#include <linux/sched.h>\n#include <linux/skbuff.h>
         struct sk_buff *buffer; struct task_struct *task; MODULE_LICENSE(\"GPL\");\n",
    );
    project.write("Makefile", "obj-m := probe.o\n");
    let folders = std::fs::read_dir("/usr/src").unwrap().map(|entry| entry.unwrap().path());
    let kernel = folders.filter(|path| path.to_string_lossy().ends_with("-cloud-amd64")).max();
    let (kernel, module) = (kernel.unwrap(), format!("M={}", project.path("").display()));
    Ran::of(Command::new("make").arg("-C").arg(&kernel).args([&module, "probe.o"])).ok();
    let record = project.read(".probe.o.cmd");
    let command = record.lines().next().unwrap().split_once(" := ").unwrap().1;
    let entry =
        json!([{ "directory": kernel, "file": project.path("probe.c"), "command": command }]);
    project.write("compile_commands.json", entry.to_string());
    for name in ["sk_buff", "task_struct"] {
        let layout = first(&project, &format!("probe.c --compile-commands . --type {name}"));
        assert_eq!((layout.evidence, &layout.notes[..]), (Evidence::Run, &[][..]));
        // gdb's columns are `OFFSET[: BIT] | SIZE`, and each line ends with the member's name.
        let mut gdb = Command::new("gdb");
        gdb.args(["-batch", "-nx", "-ex", &format!("ptype /o struct {name}")]);
        let listing = Ran::of(gdb.arg(project.path("probe.o"))).ok().replace(' ', "");
        let total = listing.lines().rfind(|line| line.contains("totalsize")).unwrap();
        assert_eq!(total, format!("/*totalsize(bytes):{}*/", layout.size));
        let mut compared = 0;
        let mut gdb = Command::new("gdb");
        gdb.args(["-batch", "-nx"]).arg(project.path("probe.o"));
        let mut expected = String::new();
        for member in layout.leaves().into_iter().filter(|member| member.name.is_some()) {
            let (field, bits) = (member.label(), member.bits());
            if let Some(width) = member.bit_size {
                let place = format!("/*{}:{}|", bits.start / 8, bits.start % 8);
                let is_it = |line: &str| {
                    line.starts_with(&place) && line.ends_with(&format!("{field}:{width};"))
                };
                assert!(listing.lines().any(is_it), "{field} in {listing}");
            } else {
                let path = format!("((struct {name} *)0)->{field}");
                gdb.args(["-ex", &format!("printf \"%d %d\\n\", &{path}, sizeof({path})")]);
                expected += &format!("{} {}\n", member.offset, member.size);
            }
            compared += 1;
        }
        assert_eq!(Ran::of(&mut gdb).ok(), expected);
        println!("{name}: {} bytes, {compared} members", layout.size);
        assert!(compared > 70);
    }
}

#[test]
#[ignore = "needs the cross toolchains and qemu"]
fn flags_that_the_c_library_was_not_built_for_are_given_as_the_reason() {
    let target = ["a.c", "--target", "riscv64-linux-gnu", "--", "-march=rv64imac", "-mabi=lp64"];
    let report = Project::with("a.c", PAIR).measure(&target);
    let note = report.targets[0].notes[0].to_string();
    assert!(note.contains("does not link under these flags"), "{note}");
}
