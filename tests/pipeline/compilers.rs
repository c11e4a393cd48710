//! What must hold with any compiler. These test gcc, and `tests/toolchains` names the others.

use std::process::Command;

use layoutprobe::model::{Family, MemberKind};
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
         struct __attribute__((packed)) tight { char c; unsigned a : 31; long long b : 60; };
         struct __attribute__((packed)) whole { unsigned char f : 8; char z : 3; short q : 16; };",
    );
    let report = measure(&project, "a.h", &c(), &[]);
    confirm(&project, "a.h", &c(), &report);
    assert!(layout(&report, "atomic").members.iter().all(|member| member.bit_size.is_none()));
    assert_eq!(map(layout(&report, "bits")), "c@0:6 a@48+40 b@88+9 d@13:1");
    assert_eq!(map(layout(&report, "tight")), "c@0:1 a@8+31 b@39+60");
    assert_eq!(map(layout(&report, "whole")), "f@0+8 z@8+3 q@11+16");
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

#[test]
fn a_module_and_what_imports_it_are_measured_and_its_compiled_form_stays() {
    let project = Project::with(
        "geo.cppm",
        "// Geometry.\nmodule;\n#include \"wide.h\"\nexport module geo;
         export struct point { char tag; wide x; };
         export class shape { public: virtual void draw(); private: int b : 3; };
         struct hidden { char c; int i; };",
    );
    project.write("wide.h", "typedef long wide;");
    project.write("impl.cpp", "module geo;\nstruct own { char c; hidden h; };");
    project.write("use.cpp", "import geo;\nstruct mine { char c; point p; };");
    let report = measure(&project, "geo.cppm", &cxx(), &[]);
    assert_eq!(names(&report), ["point", "shape", "hidden"]);
    assert_eq!(map(layout(&report, "shape")), "vptr@0:8 b@64+3");
    // gcc 12 gives no slots in a module, and a note says so.
    let shape = layout(&report, "shape");
    let slot = shape.members[0].slots.first().map(|slot| slot.function.as_str());
    assert_eq!(slot, shape.notes.is_empty().then_some("shape::draw()"));
    assert_eq!(layout(&report, "point").line, Some(5));
    assert_eq!(project.path("").read_dir().unwrap().count(), 4);

    let (flags, build) = match report.targets[0].compiler.family {
        Family::Gcc => ("-fmodules-ts -fmodule-mapper=map", "-c -x c++ ../geo.cppm"),
        _ => ("-fprebuilt-module-path=.", "--precompile ../geo.cppm -o geo.pcm"),
    };
    let command = format!("{} -std=c++20 {flags}", cxx());
    let entries = ["../geo.cppm", "../impl.cpp", "../use.cpp"].map(|file| {
        let command = format!("{command} -c {file}");
        serde_json::json!({ "directory": project.path("build"), "file": file, "command": command })
    });
    project.write("build/compile_commands.json", serde_json::json!(entries).to_string());
    let importer = ["measure", "use.cpp", "--compile-commands", "build"];
    project.run(&importer).refused(&["build the modules"]);
    project.write("build/map", "$root .\ngeo geo.gcm\n");
    let script = format!("{command} {build} && cksum geo.?cm");
    let shell = |script: &str| {
        Ran::of(Command::new("sh").args(["-c", script]).current_dir(project.path("build"))).ok()
    };
    let sum = shell(&script);
    let report = project
        .run(&[&importer[..], &["--format=json", "--type=mine", "--type=point"]].concat())
        .report();
    assert_eq!(map(layout(&report, "point")), "tag@0:1 x@8:8");
    assert_eq!(
        (layout(&report, "mine").size, layout(&report, "mine").evidence),
        (24, Evidence::Run)
    );
    project.measure(&["geo.cppm", "--compile-commands", "build"]);
    let report = project.measure(&["impl.cpp", "--compile-commands", "build"]);
    assert_eq!(map(layout(&report, "own")), "c@0:1 h@4:8");
    assert_eq!(shell("cksum geo.?cm"), sum);
}

#[test]
#[ignore = "needs clang, the cross toolchains and qemu"]
fn one_compiler_builds_for_other_targets_and_its_probes_run() {
    let compiler = std::env::var("LAYOUTPROBE_TEST_CC").unwrap_or("clang-19".to_owned());
    let project = Project::with("a.h", "struct s { char c; long l; unsigned b : 3; };");
    for (triple, size, evidence) in [
        ("aarch64-unknown-linux-gnu", 24, Evidence::Run),
        ("i686-linux-gnu", 12, Evidence::Run),
        ("thumbv7em-none-eabihf", 12, Evidence::Object),
        ("aarch64-apple-darwin", 24, Evidence::Object),
        ("wasm32-wasip1", 12, Evidence::Object),
    ] {
        let report = project.measure(&["a.h", "--target", &format!("{triple}@{compiler}")]);
        let (found, notes) = (layout(&report, "s"), &report.targets[0].notes);
        assert_eq!((found.size, found.evidence), (size, evidence), "{triple}: {notes:?}");
    }
}
