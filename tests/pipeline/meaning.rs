//! The probe must mean what the user's source means, and must not trust debug info that misleads.

use std::process::Command;

use layoutprobe::{Evidence, Layout, Report};

use crate::common::{Project, Ran};
use crate::{layout, map, names};

fn measure(file: &str, source: &str, arguments: &[&str]) -> Report {
    Project::with(file, source).measure(&[&[file], arguments].concat())
}

fn slots(layout: &Layout) -> String {
    let text = serde_json::to_string(&layout.members).unwrap();
    text.split_once("\"slots\"").map(|(_, slots)| slots.to_owned()).unwrap_or_default()
}

fn shell(project: &Project, line: &str) {
    Ran::of(Command::new("sh").args(["-c", line]).current_dir(project.path(""))).ok();
}

#[test]
fn a_bit_field_is_found_where_the_debug_info_does_not_point() {
    let source = "typedef long odd __attribute__((aligned(2)));
                  union u { odd low : 3; }; struct s { char c; odd wide : 20; };";
    for way in [&[][..], &["--no-run"]] {
        let report = measure("a.h", source, way);
        assert_eq!(
            ["u", "s"].map(|name| map(layout(&report, name))),
            ["low@0+3", "c@0:1 wide@8+20"]
        );
        assert!(layout(&report, "u").members[0].evidence.is_none());
    }
}

#[test]
fn templates_that_test_for_final_or_access_get_the_true_answer() {
    let source = "#include <memory>\n#include <type_traits>
        struct Free final { void operator()(int *) const; };
        struct Owner { virtual void drop(); std::unique_ptr<int, Free> held; char last; };
        class Shy { static int secret; };
        template <class T, class = void> struct Width { static const int value = 4; };
        template <class T> struct Width<T, decltype(void(T::secret))> { static const int value = 1; };
        struct Room { alignas(Width<Shy>::value) char a[4]; };";
    let report = measure("a.hpp", source, &[]);
    assert_eq!(map(layout(&report, "Owner")), "vptr@0:8 held@8:16 last@24:1");
    assert!(slots(layout(&report, "Owner")).contains("Owner::drop()"));
    assert_eq!(layout(&report, "Room").align, Some(4));
}

#[test]
fn one_class_costs_no_other_its_slots() {
    let source = "struct Digest { int final(); };
        template <class T> struct Broken { virtual int f() { return T::missing; } };
        char room[sizeof(Broken<long>)];
        struct Root { virtual void step(); }; struct Last final : Root { void step() override; };";
    let report = measure("a.cpp", source, &[]);
    assert!(slots(layout(&report, "Root")).contains("Root::step()"));
    assert!(slots(layout(&report, "Last")).contains("Last::step()"));
}

#[test]
fn alignment_is_that_of_placement() {
    let source = "typedef float wide __attribute__((vector_size(64))); struct s { wide w; };
                  struct holder { char c; struct s s; };";
    let project = Project::with("a.h", source);
    let report = project.measure(&["a.h"]);
    assert_eq!(layout(&report, "s").align, Some(layout(&report, "holder").members[1].offset));
    project.run(&["measure", "a.h", "--format", "c-asserts", "-o", "check.c"]).ok();
    shell(&project, "gcc -fsyntax-only check.c");
}

#[test]
fn no_macro_reaches_a_question() {
    let source = "struct s { char first; int second; };\n#/**/define first second
                  #define sizeof(x) 1\n#define __alignof__(x) 64\n#define __builtin_offsetof(a, b) 0";
    let report = measure("a.h", source, &[]);
    let s = layout(&report, "s");
    assert_eq!((s.size, s.align, map(s).as_str()), (8, Some(4), "first@0:1 second@4:4"));
}

#[test]
fn members_that_the_debug_info_omits_are_no_waste() {
    let source = "typedef union { char *c; void *v; } any __attribute__((transparent_union));";
    let report = measure("a.h", source, &[]);
    assert_eq!((names(&report), layout(&report, "any").padding), (vec!["any"], 0));
}

#[test]
fn a_type_whose_name_does_not_compile_keeps_its_debug_info() {
    let source = "template <auto V> struct Box { decltype(V) v; }; Box<'a' + 0> i; Box<97L> l;";
    let report = measure("a.cpp", source, &[]);
    let mut sizes = Vec::from_iter(report.targets[0].types.iter().map(|layout| layout.size));
    sizes.sort();
    assert_eq!(sizes, [4, 8]);
}

#[test]
fn a_stale_precompiled_header_is_not_read() {
    let project = Project::with("a.h", "struct s { WORD w; };");
    project.write("all.h", "#define WORD short\n");
    shell(&project, "gcc -g -x c-header all.h");
    project.write("all.h", "#define WORD long\n");
    assert_eq!(layout(&project.measure(&["a.h", "--", "-include", "all.h"]), "s").size, 8);
}

#[test]
fn what_a_compiler_misreads_is_refused_in_included_headers_too() {
    let project = Project::with("a.h", "#include \"setup.h\"\nstruct s { char c; int i; };");
    for trap in [&b"// \xb1\x5c\n#pragma pack(1)\n"[..], "#pragma pack(\u{a0}1)\n".as_bytes()] {
        project.write("setup.h", trap);
        project.run(&["measure", "a.h"]).refused(&["setup.h"]);
    }
}

#[test]
fn a_constructor_may_come_from_a_library() {
    let project = Project::with("a.hpp", "struct Made { short s; Made(); };");
    project.write("a.cpp", "#include \"a.hpp\"\nMade::Made() : s(0x1234) {}");
    shell(&project, "g++ -c a.cpp && ar rc libmade.a a.o");
    let line = ["measure", "a.hpp", "--construct", "--bytes", "--", "-L.", "-lmade"];
    assert!(project.run(&line).ok().contains("34 12"));
}

#[test]
#[ignore = "needs clang and MinGW"]
fn a_size_that_comes_from_a_borrowed_header_is_skipped() {
    let source = "#include <string>\nstruct Own { long n; };
                  struct Hidden { char bytes[sizeof(std::string)]; };";
    let report = measure("a.hpp", source, &["--no-run", "--target", "x86_64-pc-windows-msvc"]);
    assert_eq!((names(&report), layout(&report, "Own").evidence), (vec!["Own"], Evidence::Object));
    assert_eq!(report.targets[0].skipped[0].name, "Hidden");
}
