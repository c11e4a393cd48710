//! PDBs, CodeView in object files, and BTF, held against the probe.

use std::process::Command;

use fastrand::Rng;
use layoutprobe::model::{ChangeKind, Family, MemberKind, Reason, diff};
use layoutprobe::{Evidence, Report, Request, Source};

use crate::common::{Project, Ran};
use crate::random_classes::Hierarchy;
use crate::random_records::records;
use crate::{layout, map, names};

const LINK: &str = "lld-link-19 /debug /dll /noentry /nodefaultlib /force:unresolved /safeseh:no";

fn shell(project: &Project, script: &str) {
    Ran::of(Command::new("sh").args(["-ec", script]).current_dir(project.path(""))).ok();
}

/// Builds `a.obj`, `a.dll` and `a.pdb`.
fn build(project: &Project, source: &str, target: &str) {
    let compile = format!("clang-19 -w --target={target} -g -gcodeview -fstandalone-debug");
    shell(project, &format!("{compile} -c {source} -o a.obj; {LINK} a.obj /out:a.dll"));
}

/// A source with a variable of each of these types.
fn with_variables(header: &str, stem: &str, count: usize) -> String {
    header.to_owned() + &String::from_iter((0..count).map(|at| format!("{stem}{at} v{at};\n")))
}

/// Holds every type of `probed` against `read`, apart from how types are spelled.
#[track_caller]
fn assert_agrees(probed: &Report, read: &Report) {
    assert!(!probed.targets[0].types.is_empty());
    assert_eq!(probed.targets[0].pointer_size, read.targets[0].pointer_size);
    for expected in &probed.targets[0].types {
        let found = layout(read, &expected.name);
        let mut changes = diff(expected, found);
        let is_probes_alone = |path: &str| {
            ["vtordisp", "(unnamed)", "reserved"].iter().any(|word| path.contains(word))
        };
        changes.retain(|change| {
            change.kind != ChangeKind::Type
                && !change.member.as_deref().is_some_and(is_probes_alone)
        });
        assert_eq!((changes, found.evidence), (vec![], Evidence::DebugInfo), "{}", found.name);
    }
}

fn used_records(seed: u64, count: usize) -> String {
    // Both formats describe a vector as an array.
    let source = records(seed, count).replace("lanes __attribute__((vector_size(32)))", "lanes[8]");
    with_variables(&source, "r", count)
}

#[test]
#[ignore = "needs clang and lld"]
fn random_records_through_codeview_equal_the_probes() {
    for (seed, target) in [(1, "x86_64-pc-windows-msvc"), (2, "i686-pc-windows-msvc")] {
        let project = Project::with("a.c", used_records(seed, 150));
        build(&project, "a.c", target);
        shell(&project, "llvm-ar-19 rc a.lib a.obj");
        let probed = project.measure(&["a.c", "--target", target, "--no-run", "--expand"]);
        for file in ["a.pdb", "a.dll", "a.obj", "a.lib"] {
            let read = project.measure(&[file, "--expand"]);
            assert_agrees(&probed, &read);
            let side = &read.targets[0];
            assert_eq!((side.triple.as_str(), side.compiler.family), (target, Family::Clang));
        }
    }
}

#[test]
#[ignore = "needs clang and lld"]
fn random_classes_through_codeview_equal_the_probes() {
    for (seed, target) in [(3, "x86_64-pc-windows-msvc"), (4, "i686-pc-windows-msvc")] {
        let source = with_variables(&Hierarchy::random(seed, 100).source, "C", 100);
        let project = Project::with("a.cpp", source);
        build(&project, "a.cpp", target);
        let mut probed = project.measure(&["a.cpp", "--target", target, "--no-run"]);
        for file in ["a.pdb", "a.dll", "a.obj"] {
            let read = project.measure(&[file]);
            let skipped = &read.targets[0].skipped;
            // clang does not list a virtual base that is also a direct base that is not virtual.
            assert!(skipped.len() <= 20, "{skipped:?}");
            probed.targets[0].types.retain(|own| skipped.iter().all(|it| it.name != own.name));
            assert_agrees(&probed, &read);
        }
        // The tables that place virtual bases are in the program.
        std::fs::remove_file(project.path("a.dll")).unwrap();
        let alone = project.measure(&["a.pdb"]);
        probed.targets[0]
            .types
            .retain(|own| own.members.iter().all(|member| member.kind != MemberKind::VirtualBase));
        assert_agrees(&probed, &alone);
        let is_explained = |reason: &Reason| reason.to_string().contains("virtual base");
        assert!(alone.targets[0].skipped.iter().all(|own| is_explained(&own.reason)));
        assert_eq!(alone.targets[0].types.len() + alone.targets[0].skipped.len(), 100);
    }
}

const NAMES: &str = "
    namespace n { template <class T> struct Box { struct In { T t; } in; enum { M = -1 } e; }; }
    typedef struct { int x; union { int u; struct { char p; short q : 3; }; }; short t[]; } Tail;
    enum class Wide : long long { Low = -5 };
    n::Box<long long> box; Tail tail; Wide wide;
    int f() { struct Local { int q; } local = {}; return local.q; }";

#[test]
#[ignore = "needs clang and lld"]
fn codeview_gives_names_unions_and_values() {
    let project = Project::with("a.cpp", NAMES);
    build(&project, "a.cpp", "x86_64-pc-windows-msvc");
    let report = project.measure(&["a.pdb"]);
    for name in ["n::Box<long long>", "n::Box<long long>::In", "f()::Local"] {
        assert!(names(&report).contains(&name), "{:?}", names(&report));
    }
    let tail = layout(&report, "Tail");
    assert_eq!((map(tail).as_str(), tail.line), ("x@0:4 u@4:4 p@4:1 q@48+3 t@8:0", Some(3)));
    assert_eq!(layout(&report, "Wide").enumerators.as_ref().unwrap()[0].value, -5);
    assert!(project.run(&["at", "14", "a.dll", "-t", "Tail"]).ok().contains("t[3]"));
    project.run(&["compare", "a.dll", "a.obj"]).ok();
}

#[test]
#[ignore = "needs clang and lld"]
fn a_program_finds_only_its_own_pdb() {
    let project = Project::with("a.c", "struct a { int x; } a;");
    build(&project, "a.c", "x86_64-pc-windows-msvc");
    shell(&project, "mkdir moved; mv a.dll moved/b.dll");
    assert_eq!(names(&project.measure(&["moved/b.dll"])), ["a"]);
    shell(&project, "mv a.pdb kept");
    project.run(&["measure", "moved/b.dll"]).refused(&["a.pdb", "beside"]);
    project.write("a.c", "struct a { short x; } a;");
    build(&project, "a.c", "x86_64-pc-windows-msvc");
    project.run(&["measure", "moved/b.dll"]).refused(&["does not match"]);
    shell(&project, "mv kept moved/a.pdb");
    assert_eq!(layout(&project.measure(&["moved/b.dll"]), "a").size, 4);
    project.run(&["measure", "moved/b.dll", "-o", "moved/a.pdb"]).refused(&["both an input"]);
}

/// clang cannot write such an object, so the record that cl.exe's `/Zi` leaves is put into one.
#[test]
#[ignore = "needs clang and lld"]
fn an_object_may_leave_its_types_to_a_pdb() {
    let project = Project::with("a.c", "struct a { char c; int x; } a;");
    build(&project, "a.c", "x86_64-pc-windows-msvc");
    let program = std::fs::read(project.path("a.dll")).unwrap();
    let start = program.windows(4).position(|mark| mark == b"RSDS").unwrap() + 4;
    let section = [b"\x04\0\0\0\x1e\0\x15\x15", &program[start..start + 20], b"a.pdb\0\xf2\xf1"];
    project.write("section", section.concat());
    shell(&project, "llvm-objcopy-19 --update-section '.debug$T=section' a.obj");
    assert_eq!(map(layout(&project.measure(&["a.obj"]), "a")), "c@0:1 x@4:4");
    shell(&project, "rm a.pdb");
    project.run(&["measure", "a.obj"]).refused(&["a.pdb", "not there"]);
}

#[test]
#[ignore = "needs clang and lld"]
fn a_name_that_units_define_differently_is_not_mixed_up() {
    let unit = |number: u32, of: &str| {
        format!("struct node {{ {of} x; }}; struct in{number} {{ struct node n; }} v{number};")
    };
    let project = Project::with("a.c", unit(1, "char"));
    project.write("b.c", unit(2, "double"));
    let compile = "clang-19 --target=x86_64-pc-windows-msvc -g -gcodeview -c a.c b.c";
    shell(&project, &format!("{compile}; {LINK} a.o b.o /out:a.dll"));
    let report = project.measure(&["a.pdb"]);
    assert_eq!(["in1", "in2"].map(|name| map(layout(&report, name))), ["n@0:1", "n@0:8"]);
}

#[test]
#[ignore = "needs pahole, clang and the cross toolchains"]
fn random_records_through_btf_equal_the_probes() {
    for (seed, target) in [(5, "x86_64-linux-gnu"), (6, "s390x-linux-gnu"), (7, "i686-linux-gnu")] {
        // pahole 1.24 gives up on a bit-field of an under-aligned type in a union.
        let source = used_records(seed, 100)
            .replace("aligned(1)", "")
            .replace("r __attribute__((aligned(2)))", "r");
        let project = Project::with("a.c", source);
        let script = format!(
            "{target}-gcc -w -g -c a.c; LLVM_OBJCOPY=llvm-objcopy-19 pahole -J --btf_gen_floats a.o
             llvm-objcopy-19 --strip-debug --dump-section .BTF=a.btf a.o"
        );
        shell(&project, &script);
        let probed = project.measure(&["a.c", "--target", target, "--no-run"]);
        assert_agrees(&probed, &project.measure(&["a.btf"]));
        let read = project.measure(&["a.o"]);
        assert_agrees(&probed, &read);
        assert_eq!(
            (&*read.targets[0].triple, read.targets[0].compiler.family),
            (target, Family::Gcc)
        );
    }
}

#[test]
#[ignore = "needs clang"]
fn clangs_btf_is_read_in_both_byte_orders() {
    let source = "enum e { LOW = -2 }; struct a { char c; enum e e; int b : 5, d : 9; void *p, *q;
                  short g[2][3]; int t[]; } a;";
    let project = Project::with("a.c", source);
    for (target, hex) in [("bpfel", "01000000feffffff3f00"), ("bpfeb", "01000000fffffffef808")] {
        let dump = "llvm-objcopy-19 --dump-section .BTF=a.btf a.o";
        shell(&project, &format!("clang-19 -target {target} -g -c a.c; {dump}"));
        let expected = "c@0:1 e@4:4 b@64+5 d@69+9 p@16:8 q@24:8 g@32:12 t@44:0";
        assert_eq!(map(layout(&project.measure(&["a.btf"]), "a")), expected);
        let hex = format!("{hex:0<96}");
        let csv = project.run(&["decode", "a.btf", "-t", "a", "--format=csv", "--hex-data", &hex]);
        let csv = csv.ok();
        assert!(["e,LOW", "b,-1", "t[0],0"].iter().all(|row| csv.contains(row)), "{csv}");
    }
}

#[test]
#[ignore = "needs pahole"]
fn a_modules_btf_continues_its_kernels() {
    let kernel = "struct list { struct list *next; long count; } list;";
    let project = Project::with("kernel.c", kernel);
    project.write("module.c", format!("{kernel} struct device {{ char id; struct list all; }} d;"));
    project.write("other.c", "struct elsewhere { unsigned long a_longer_name; } x;");
    let encode =
        |name: &str, options: &str| format!("gcc -g -c {name}.c; pahole {options} {name}.o");
    shell(&project, &encode("kernel", "--btf_encode_detached=vmlinux"));
    shell(&project, &encode("module", "--btf_base=vmlinux --btf_encode_detached=module"));
    let report = project.measure(&["module", "--expand"]);
    assert_eq!(names(&report), ["device"]);
    assert_eq!(layout(&report, "device").members[1].members[1].offset, 16);
    shell(&project, &format!("rm vmlinux; {}", encode("other", "--btf_encode_detached=vmlinux")));
    project.run(&["measure", "module"]).refused(&["does not fit"]);
}

/// Reads cut and altered copies of a file. Each must give a report or an error.
fn fuzz(bytes: &[u8], seed: u64, rounds: usize) {
    // Most of a PDB is zeros that nothing reads.
    let live = Vec::from_iter((4..bytes.len() - 4).filter(|at| ![0, 0xff].contains(&bytes[*at])));
    let (mut rng, mut refused) = (Rng::with_seed(seed), 0);
    for round in 0..rounds {
        let mut bytes = bytes.to_vec();
        for _ in 0..rng.u32(1..6) {
            let at = live[rng.usize(..live.len())] + rng.usize(..4);
            bytes[at] = [rng.u8(..), bytes[at].wrapping_add(1), 0xff, 0][rng.usize(..4)];
        }
        bytes.truncate(if round % 10 == 0 { rng.usize(32..bytes.len()) } else { usize::MAX });
        let source = Source::text("damaged", bytes);
        let request = Request { expand: true, cache: false, ..Request::new(source) };
        match layoutprobe::measure(&request) {
            Ok(report) if report.errors.is_empty() && report.targets[0].failed.is_empty() => {
                layoutprobe::analysis::at::members_at(&report, 5);
            }
            _ => refused += 1,
        }
    }
    assert!((rounds / 10..rounds).contains(&refused), "{refused} of {rounds} were refused");
}

#[test]
#[ignore = "needs clang and lld"]
fn damaged_files_end_in_a_report_or_an_error() {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(300, |rounds| rounds.parse().unwrap());
    let classes = with_variables(&Hierarchy::random(8, 8).source, "C", 8);
    let project = Project::with("a.cpp", classes + NAMES);
    project.write("a.c", used_records(9, 8));
    build(&project, "a.cpp", "x86_64-pc-windows-msvc");
    shell(
        &project,
        "clang-19 -w -target bpf -g -c a.c; llvm-objcopy-19 --dump-section .BTF=a.btf a.o",
    );
    for (seed, file) in (1..).zip(["a.pdb", "a.obj", "a.btf"]) {
        fuzz(&std::fs::read(project.path(file)).unwrap(), seed, rounds);
    }
}
