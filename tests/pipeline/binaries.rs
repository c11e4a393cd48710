//! Built binaries as an origin, with gcc and binutils.

use std::process::Command;

use layoutprobe::model::{Family, Reason};
use layoutprobe::{Evidence, Language, Report};

use crate::common::{Project, Ran};
use crate::{layout, map, names};

#[track_caller]
pub fn build(project: &Project, script: &str) {
    Ran::of(Command::new("sh").args(["-ec", script]).current_dir(project.path(""))).ok();
}

const HEADER: &str = "#include <time.h>
struct packet { char tag; int id; unsigned flags : 3; struct timespec when;
#ifdef TRACE
    long serial;
#endif
};
typedef struct { short x, y; } point;
struct __attribute__((aligned(64))) line { char bytes[3]; };
enum colour { RED, GREEN = 7 };
struct unused { int nobody; };
";

/// Two C sources that share a header, and each have a private `struct state`.
pub fn library() -> Project {
    let project = Project::with("wire.h", HEADER);
    let start = "#include \"wire.h\"\nstruct state";
    project.write("a.c", format!("{start} {{ int a; }} sa; struct packet pa; point qa;"));
    let rest = "struct packet pb; struct line lb; enum colour cb; int main(void) { return 0; }";
    project.write("b.c", format!("{start} {{ char b; }} sb; {rest}"));
    project
}

#[track_caller]
pub fn has_the_library(report: &Report) {
    let mut all = names(report);
    all.sort_unstable();
    assert_eq!(all, ["colour", "line", "packet", "point", "state", "state"]);
    let packet = layout(report, "packet");
    assert_eq!(map(packet), "tag@0:1 id@4:4 flags@64+3 when@16:16");
    assert_eq!((packet.file.as_deref(), packet.line), (Some("wire.h"), Some(2)));
    assert_eq!(report.targets[0].conflicts, []);
}

#[test]
fn a_binary_gives_each_type_once_and_guesses_nothing() {
    let project = library();
    build(&project, "gcc -g -O2 a.c b.c -o program.h");
    let report = project.measure(&["program.h"]);
    has_the_library(&report);
    let (target, packet) = (&report.targets[0], layout(&report, "packet"));
    assert_eq!((packet.evidence, packet.align, &packet.heap), (Evidence::DebugInfo, None, &vec![]));
    assert_eq!(layout(&report, "line").align, Some(64));
    assert_eq!((&*target.triple, target.compiler.family), ("x86_64-linux-gnu", Family::Gcc));
    assert!(target.compiler.flags.contains(&"-O2".to_owned()));
    assert!(names(&project.measure(&["program.h", "--all"])).contains(&"timespec"));
    assert_eq!(
        names(&project.measure(&["program.h", "-t", "struct timespec", "-t", "p*t"])),
        ["timespec", "packet", "point"]
    );
    assert_eq!(names(&project.measure(&["program.h", "--contains", "timespec"])), ["packet"]);
    assert_eq!(names(&project.measure(&["program.h", "--exclude", "*.h"])), ["state", "state"]);
    let text = project.run(&["measure", "program.h"]).ok();
    assert!(text.contains("evidence  debug-info") && !text.contains("no probe can"), "{text}");
    project.run(&["measure", "program.h", "-t", "pakcet"]).refused(&["did you mean `packet`"]);
    project.run(&["measure", "program.h", "-t", "unused"]).refused(&["that its code uses"]);
    project.run(&["reorder", "program.h"]).refused(&["nothing to compile"]);
    project.run(&["measure", "program.h", "--live"]).refused(&["needs a source"]);
    project.run(&["measure", "program.h", "--target", "avr"]).refused(&["x86_64-linux-gnu"]);
}

#[test]
fn every_way_of_storing_dwarf_gives_the_same_types() {
    for script in [
        "gcc -g -gdwarf-2 a.c b.c -o out",
        "gcc -g -gz=zlib a.c b.c -o out",
        "gcc -g a.c b.c -o out; objcopy --compress-debug-sections=zlib-gnu out",
        "gcc -g -gdwarf-4 -fdebug-types-section a.c b.c -o out",
        "gcc -g -gdwarf-5 -fdebug-types-section -c a.c b.c; ar rc out a.o b.o",
        "gcc -g -c a.c b.c; ar rcT out a.o b.o",
        "gcc -g -c a.c b.c; ld -r a.o b.o -o out",
        "gcc -g -flto -shared a.c b.c -o out",
        "gcc -g -flto -c a.c b.c; ar rc out a.o b.o",
        "gcc -g -gsplit-dwarf -c a.c b.c; gcc a.o b.o -o out",
        "gcc -g -gsplit-dwarf -gdwarf-4 -fdebug-types-section -c a.c b.c; gcc a.o b.o -o out",
        "gcc -g -gsplit-dwarf -gdwarf-4 -c a.c b.c; gcc a.o b.o -o out; dwp -e out; rm *.dwo",
    ] {
        println!("{script}");
        let project = library();
        build(&project, script);
        has_the_library(&project.measure(&["out"]));
    }
}

#[test]
fn a_debug_file_is_found_and_must_match() {
    for id in ["-Wl,--build-id", "-Wl,--build-id=none"] {
        let project = library();
        let split = "objcopy --only-keep-debug full .debug/out.debug";
        build(&project, &format!("mkdir .debug; gcc -g {id} a.c b.c -o full; {split}"));
        build(
            &project,
            "strip full -o bare; objcopy --add-gnu-debuglink=.debug/out.debug bare out",
        );
        has_the_library(&project.measure(&["out"]));
        project.run(&["measure", "bare"]).refused(&["bare has no debug info", "-g"]);
        build(&project, &format!("gcc -g -DTRACE {id} a.c b.c -o full; {split}"));
        project.run(&["measure", "out"]).refused(&["out.debug does not match"]);
        build(&project, "rm -r .debug");
        project.run(&["measure", "out"]).refused(&["stripped", "out.debug"]);
    }
    let project = library();
    let store = "usr/lib/debug/.build-id/ab";
    build(
        &project,
        &format!("mkdir -p {store}; gcc -g -Wl,--build-id=0xabcdef01 a.c b.c -o usr/out"),
    );
    build(
        &project,
        &format!("objcopy --only-keep-debug usr/out {store}/cdef01.debug; strip usr/out"),
    );
    has_the_library(&project.measure(&["usr/out"]));
}

#[test]
fn a_split_file_that_is_stale_or_gone_costs_only_its_unit() {
    let project = library();
    build(&project, "gcc -g -gsplit-dwarf -c a.c b.c; gcc a.o b.o -o out");
    for (change, words) in
        [("gcc -g -gsplit-dwarf -DTRACE -c a.c", "another build"), ("rm a.dwo", "missing")]
    {
        build(&project, change);
        let ran = project.run(&["measure", "out", "--format", "json"]);
        let report = Report::from_json(&ran.stdout, "the output").unwrap();
        assert_eq!((ran.status, layout(&report, "packet").size), (Some(2), 32));
        let failed = &report.targets[0].failed[0];
        assert!(failed.file.ends_with("a.dwo") && failed.reason.contains(words), "{failed:?}");
    }
}

#[test]
fn two_layouts_of_one_declaration_are_a_conflict() {
    let project = library();
    build(&project, "gcc -g -c a.c; gcc -g -DTRACE -c b.c; gcc a.o b.o -o out");
    for inputs in [&["out"][..], &["a.o", "b.o"]] {
        let report = project.measure(inputs);
        let [conflict] = &report.targets[0].conflicts[..] else { panic!("{report:?}") };
        let variants = conflict.variants.iter().map(|own| (own.size, own.units.join(" ")));
        assert_eq!(Vec::from_iter(variants), [(32, "a.c".to_owned()), (40, "b.c".to_owned())]);
    }
    build(&project, "gcc -g -c a.c; g++ -g -x c++ -c b.c; gcc a.o b.o -o out");
    has_the_library(&project.measure(&["out"]));
}

/// g++ and clang describe `Engine` only in the unit that has its vtable.
pub fn engine() -> Project {
    let project = Project::with(
        "engine.hpp",
        "namespace app {
        struct Engine { Engine(); virtual ~Engine(); long rpm; struct Part { char p; }; };
        struct Car { char tag; Engine engine; Engine::Part part; };
        struct Turbo : Engine { int boost; };
        template <class T, int N> struct Box { T items[N]; int Car::*field; };
        }",
    );
    project.write(
        "engine.cpp",
        "#include \"engine.hpp\"\napp::Engine::Engine() {} app::Engine::~Engine() {}",
    );
    let uses = "app::Car car; app::Turbo turbo; app::Box<app::Car *, 2> box;
        int app_main() { struct Local { short l; } local{}; return local.l; }";
    project.write("car.cpp", format!("#include \"engine.hpp\"\n{uses}"));
    project
}

#[track_caller]
pub fn has_the_engine(report: &Report) {
    assert_eq!(map(layout(report, "app::Car")), "tag@0:1 engine@8:16 part@24:1");
    assert_eq!(map(layout(report, "app::Turbo")), "vptr@0:8 rpm@8:8 boost@16:4");
    assert_eq!(map(layout(report, "app::Box<app::Car *, 2>")), "items@0:16 field@16:8");
    assert_eq!(layout(report, "app::Engine::Part").language, Language::Cxx);
    assert_eq!(layout(report, "app_main()::Local").size, 2);
    let target = &report.targets[0];
    assert_eq!((target.types.len(), &target.skipped, &target.conflicts), (6, &vec![], &vec![]));
}

#[test]
fn a_class_that_another_unit_defines_is_resolved_or_skipped() {
    let project = engine();
    for flags in ["", "-flto", "-fdebug-types-section", "-gdwarf-4 -fdebug-types-section"] {
        println!("{flags}");
        build(&project, &format!("g++ -g {flags} -shared -fPIC car.cpp engine.cpp -o out"));
        has_the_engine(&project.measure(&["out"]));
    }
    build(&project, "g++ -g -c car.cpp");
    let report = project.measure(&["car.o"]);
    let skipped = &report.targets[0].skipped;
    assert_eq!(Vec::from_iter(skipped.iter().map(|own| &*own.name)), ["app::Car", "app::Turbo"]);
    assert!(skipped[0].reason.to_string().contains("engine"));
}

#[test]
fn the_uses_of_an_alias_template_are_no_conflict() {
    let source = "template <class T> struct Box { T t; }; template <class T> using Crate = Box<T>;
        Crate<char> c; Crate<long> l; static struct { int i; } lone; int f() { return lone.i; }";
    let project = Project::with("a.cpp", source);
    build(&project, "g++ -g -c a.cpp");
    let report = project.measure(&["a.o"]);
    assert_eq!(
        (names(&report), &report.targets[0].conflicts),
        (vec!["Box<char>", "Box<long>"], &vec![])
    );
    assert_eq!(project.measure(&["a.o", "-t", "typeof(lone)"]).targets[0].types[0].size, 4);
}

#[test]
fn a_virtual_base_is_placed_only_by_a_vtable() {
    let source = "struct Top { int t; }; struct Side : virtual Top { long s; };
        struct Low : Side { long l; }; Low low; int main() {}";
    let project = Project::with("a.cpp", source);
    for flags in ["-pie -fPIE", "-no-pie"] {
        build(&project, &format!("g++ -g -femit-class-debug-always {flags} a.cpp -o out"));
        assert_eq!(map(layout(&project.measure(&["out"]), "Low")), "vptr@0:8 s@8:8 l@16:8 t@24:4");
    }
    build(&project, "objcopy --only-keep-debug out out.debug; strip out");
    let report = project.measure(&["out.debug", "-t", "Low"]);
    assert_eq!(report.targets[0].skipped[0].reason, Reason::UnplacedBase("Top".to_owned()));
    build(&project, "objcopy --add-gnu-debuglink=out.debug out");
    assert_eq!(layout(&project.measure(&["out"]), "Low").field("t").unwrap().offset, 24);
}

#[test]
fn a_library_is_compared_with_its_headers_and_with_its_last_release() {
    let project = library();
    let shared = "gcc -g -shared -fPIC";
    build(&project, &format!("{shared} a.c b.c -o old.so; {shared} -DTRACE a.c b.c -o new.so"));
    build(&project, &format!("gcc -g -fPIC -DTRACE -c b.c; {shared} a.c b.o -o mixed.so"));
    project.write(
        "w.hpp",
        "#include <vector>\nstruct W { virtual ~W(); std::vector<int> v; bool b : 3; };",
    );
    project.write("w.cpp", "#include \"w.hpp\"\nW::~W() {}");
    build(&project, "g++ -g -shared -fPIC w.cpp -o w.so");
    for (arguments, status) in [
        ("old.so wire.h", 0),
        ("wire.h new.so", 1),
        ("new.so wire.h -- -DTRACE", 0),
        ("mixed.so wire.h", 1),
        ("old.so old.so", 0),
        ("old.so new.so", 1),
        ("w.so w.hpp", 0),
        ("w.so wire.h", 2),
    ] {
        let ran = project.run(&Vec::from_iter(
            ["compare", "--exit-code"].into_iter().chain(arguments.split(' ')),
        ));
        assert_eq!(ran.status, Some(status), "{arguments}: {ran:?}");
        assert_eq!(ran.stdout.contains("serial"), status == 1, "{arguments}: {ran:?}");
    }
    project.run(&["table", "init", "old.so"]).ok();
    project.run(&["table", "update"]).ok();
    project.run(&["table", "check"]).ok();
    build(&project, "cp new.so old.so");
    assert_eq!(project.run(&["table", "check"]).status, Some(1));
}
