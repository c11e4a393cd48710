//! What must hold with any compiler. These test gcc, and `tests/toolchains` names each of the others.

use std::process::Command;

use layoutprobe::model::MemberKind;
use layoutprobe::{Evidence, Report};

use crate::common::{Project, Ran};
use crate::{layout, map, names, random_classes, random_records};

fn c() -> String {
    std::env::var("LAYOUTPROBE_TEST_CC").unwrap_or("gcc".to_owned())
}

fn cxx() -> String {
    std::env::var("LAYOUTPROBE_TEST_CXX").unwrap_or("g++".to_owned())
}

/// The report of a probe that ran and skipped nothing. The object file must say the same.
#[track_caller]
fn measure(project: &Project, file: &str, compiler: &str, more: &[&str]) -> Report {
    let target = format!("host@{compiler}");
    let [run, read] = ["--no-cache", "--no-run"]
        .map(|way| project.measure(&[&[file, way, "--target", &target], more].concat()));
    assert_eq!(run.targets[0].skipped, []);
    assert_eq!(names(&run), names(&read));
    for (run, read) in run.targets[0].types.iter().zip(&read.targets[0].types) {
        assert_eq!((run.evidence, layoutprobe::model::diff(run, read)), (Evidence::Run, vec![]));
    }
    run
}

/// Has the compiler confirm the size of each type, and the offset of each of its own fields.
fn confirm(project: &Project, file: &str, compiler: &str, report: &Report) {
    let mut checks = format!("#include <stddef.h>\n#include \"{file}\"\nint main(void) {{\n");
    for layout in &report.targets[0].types {
        let name = layout.spelling.as_ref().unwrap();
        checks += &format!("{{ typedef {name} T; if (sizeof(T) != {}) return 1;\n", layout.size);
        for member in layout.members.iter().filter(|member| member.bit_size.is_none()) {
            if let (MemberKind::Field, Some(field)) = (member.kind, &member.name) {
                checks += &format!("if (offsetof(T, {field}) != {}) return 2;\n", member.offset);
            }
        }
        checks += "}\n";
    }
    let source = file.replace(".h", "-check.c");
    project.write(&source, checks + "return 0; }\n");
    let script = format!("{compiler} -w {source} -o check && ./check");
    Ran::of(Command::new("sh").args(["-c", &script]).current_dir(project.path(""))).ok();
}

#[test]
fn a_program_confirms_random_records() {
    random_records::confirm(&c(), 8);
}

#[test]
fn constructed_objects_confirm_random_classes() {
    let script = format!("{} -w -fno-access-control check.cpp -o check && ./check", cxx());
    random_classes::confirm(&format!("host@{}", cxx()), &script, 9);
}

#[test]
fn atomics_and_under_aligned_bit_fields_lie_where_the_compiler_puts_them() {
    let project = Project::with(
        "a.h",
        "struct three { char c[3]; };
         struct atomic { char c; _Atomic struct three t; _Atomic long long n; char d; };
         typedef long long loose __attribute__((aligned(2)));
         struct bits { char c[6]; loose a : 40; loose b : 9; char d; };
         struct __attribute__((packed)) tight { char c; unsigned a : 31; long long b : 60; };",
    );
    let report = measure(&project, "a.h", &c(), &[]);
    confirm(&project, "a.h", &c(), &report);
    assert!(layout(&report, "atomic").members.iter().all(|member| member.bit_size.is_none()));
    assert_eq!(map(layout(&report, "bits")), "c@0:6 a@48+40 b@88+9 d@13:1");
    assert_eq!(map(layout(&report, "tight")), "c@0:1 a@8+31 b@39+60");
}

#[test]
fn templates_library_types_and_abstract_classes_are_all_there() {
    let project = Project::with(
        "a.hpp",
        "#include <map>\n#include <string>
         template <class T> struct box { T t; };
         struct boxes { box<char> c; box<long> l; std::map<int, std::string> m; };
         struct base { virtual void f(); virtual ~base(); int x; };
         struct abstract : virtual base { virtual void g() = 0; char c; };
         void elsewhere(int);
         struct caller : base { void f() override { elsewhere(x); } char c; };",
    );
    let report = measure(&project, "a.hpp", &cxx(), &[]);
    let mut found = names(&report);
    found.sort();
    assert_eq!(found, ["abstract", "base", "box<char>", "box<long>", "boxes", "caller"]);
    confirm(&project, "a.hpp", &cxx(), &report);
    assert_eq!(map(layout(&report, "abstract")), "vptr@0:8 c@8:1 vptr@16:8 x@24:4");
}

#[test]
fn a_program_that_calls_what_is_defined_elsewhere_is_measured_live() {
    let project = Project::with(
        "a.cpp",
        "namespace far { void call(int); extern int count; }
         struct s { virtual void f() { far::call(far::count); } int n = 7; };
         int main() { s().f(); }",
    );
    let target = format!("host@{}", cxx());
    let live = ["--live", "--bytes", "--construct"];
    let text = project.run(&[&["measure", "a.cpp", "--target", &target], &live[..]].concat()).ok();
    assert!(text.contains("07 00 00 00"), "{text}");
}

#[test]
fn macros_are_those_of_the_flags_given() {
    let project = Project::with(
        "a.hpp",
        "struct s { virtual void f(); int b : 3;
         #if defined(NDEBUG) || defined(__OPTIMIZE__)
             long fast;
         #endif
         };",
    );
    for (level, size) in [("-O0", 16), ("-O2", 24)] {
        assert_eq!(layout(&measure(&project, "a.hpp", &cxx(), &["--", level]), "s").size, size);
    }
}

#[test]
fn an_error_in_the_source_is_the_compilers_own() {
    let project = Project::with("a.c", "struct s { int a; };\nstruct t { missing m; };");
    let target = format!("host@{}", c());
    project.run(&["measure", "a.c", "--target", &target]).refused(&["a.c:2", "missing"]);
}
