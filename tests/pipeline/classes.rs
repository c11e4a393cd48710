use layoutprobe::model::MemberKind;
use layoutprobe::{Evidence, Layout};

use crate::common::{OBJECT_TARGETS, Project, RUN_TARGETS, repo, target_arguments};
use crate::{layout, map, names};

/// Each vptr's slots, in one line.
fn slots(layout: &Layout) -> Vec<String> {
    let describe = |slot: &layoutprobe::model::Slot| {
        let marks =
            [slot.destructor.clone(), slot.pure.then(|| "pure".to_owned()), slot.thunk.clone()];
        [slot.function.clone()]
            .into_iter()
            .chain(marks.into_iter().flatten())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let vptrs = layout.leaves().into_iter().filter(|leaf| leaf.kind == MemberKind::Vptr);
    vptrs.map(|vptr| vptr.slots.iter().map(describe).collect::<Vec<_>>().join("; ")).collect()
}

#[test]
fn bases_and_vtables_of_the_example() {
    let report = Project::new().measure(&[repo("examples/shapes.hpp").to_str().unwrap()]);
    let tile = layout(&report, "app::Tile");
    assert_eq!(
        (map(tile).as_str(), tile.padding),
        ("vptr@0:8 sides@8:2 vptr@16:8 enabled@24:1 layer@25:1 id@32:8", 12)
    );
    assert_eq!(
        slots(tile),
        [
            "app::Tile::~Tile() complete; app::Tile::~Tile() deleting; app::Tile::draw() const; app::Tile::click(int, int)",
            "app::Tile::click(int, int) this -= 16"
        ]
    );
    assert!(
        slots(layout(&report, "app::Shape"))[0]
            .ends_with("deleting; app::Shape::draw() const pure")
    );
    let filter = layout(&report, "app::Filter");
    assert_eq!(map(filter), "vptr@0:8 mode@8:1 vptr@16:8 level@24:4 gain@32:8 vptr@40:8 uid@48:4");
    assert_eq!(
        (filter.members[3].kind, filter.members[3].offset, filter.padding),
        (MemberKind::VirtualBase, 40, 15)
    );
}

#[test]
#[ignore = "needs the cross toolchains, qemu and wine"]
fn every_target_lists_vtable_slots() {
    let source = "struct A { virtual void a(); virtual int pure(int) const = 0; int i; };
                  namespace { struct B { virtual void b() {} int j; }; }
                  struct C final : A, B { void b() override; int pure(int) const override; };";
    let (msvc, itanium): (Vec<&str>, Vec<&str>) =
        RUN_TARGETS.iter().chain(OBJECT_TARGETS).partition(|target| target.contains("msvc"));
    let project = Project::with("a.hpp", source);
    for (targets, standard) in [(itanium, "-std=c++11"), (msvc, "-std=c++17")] {
        for target in project
            .measure(
                &[vec!["a.hpp"], target_arguments(&targets), vec!["--", standard, "-fno-rtti"]]
                    .concat(),
            )
            .targets
        {
            let of = |name| {
                slots(
                    target
                        .layout(name)
                        .unwrap_or_else(|| panic!("{}: {:?}", target.target, target.skipped)),
                )
            };
            assert_eq!(of("A"), ["A::a(); A::pure(int) const pure"], "{}", target.target);
            assert_eq!(
                of("(anonymous namespace)::B"),
                ["(anonymous namespace)::B::b()"],
                "{}",
                target.target
            );
            assert!(
                of("C")[0].starts_with("A::a(); C::pure(int) const")
                    && of("C")[1].starts_with("C::b()"),
                "{}",
                target.target
            );
        }
    }
}

const NAMES: &str = "
    struct A { char global; };
    namespace { struct A { double hidden; }; }
    namespace n { inline namespace v2 { class Outer { struct In { char a; long b; }; In in; static int count; char &r; int Outer::*pm; int get(); }; } }
    template <class T, long N> struct Box { T items[N]; void bad() { T::nothing(); } };
    typedef Box<short, 3> Shorts;
    struct stat { int i; }; int stat(int);
    int main() { struct Local { char c; int i; } local; return sizeof local; }";

fn assert_names(target: &str) {
    let report = Project::with("a.cpp", NAMES).measure(&["a.cpp", "--target", target]);
    let mut found = names(&report);
    found.sort_unstable();
    assert_eq!(
        found,
        [
            "(anonymous namespace)::A",
            "A",
            "Shorts",
            "main()::Local",
            "n::v2::Outer",
            "n::v2::Outer::In",
            "stat"
        ]
    );
    assert_eq!(map(layout(&report, "(anonymous namespace)::A")), "hidden@0:8");
    assert_eq!(map(layout(&report, "n::v2::Outer")), "in@0:16 r@16:8 pm@24:8");
    assert_eq!(
        (layout(&report, "Shorts").size, layout(&report, "Shorts").evidence),
        (6, Evidence::Run)
    );
    assert_eq!(layout(&report, "main()::Local").evidence, Evidence::DebugInfo);
}

#[test]
fn hidden_private_and_template_types_are_named() {
    assert_names("host");
}

#[test]
#[ignore = "needs clang"]
fn clang_names_them_alike() {
    assert_names("host@clang-19");
}

#[test]
fn a_use_of_an_alias_template_is_listed_as_what_it_is() {
    let source = "template <class T> struct Box { T item; }; template <class T> using Alias = Box<T>; Alias<int> a; Alias<char> b;";
    let report = Project::with("a.hpp", source).measure(&["a.hpp"]);
    assert_eq!(["Box<int>", "Box<char>"].map(|name| layout(&report, name).size), [4, 1]);
    assert_eq!(report.targets[0].skipped, []);
}

#[test]
fn padding_is_right_where_members_overlap() {
    let source = "struct E {}; struct T { T(); int i; char c; };
                  struct Shared { [[no_unique_address]] E e; [[no_unique_address]] T t; char z; };
                  struct Apart { E e; T t; char z; };
                  struct Last { [[no_unique_address]] T t; }; struct Reuses : Last { char z; };
                  struct I { virtual void f(); }; struct L : virtual I { int l; }; struct R : virtual I { int r; }; struct D : L, R {};";
    let report = Project::with("a.hpp", source).measure(&["a.hpp"]);
    let waste = ["E", "Shared", "Apart", "Reuses", "D"]
        .map(|name| (layout(&report, name).size, layout(&report, name).padding));
    assert_eq!(waste, [(1, 1), (8, 2), (16, 6), (8, 2), (32, 8)]);
    assert_eq!(
        layout(&report, "D").leaves().iter().filter(|leaf| leaf.kind == MemberKind::Vptr).count(),
        2
    );
}

#[test]
fn a_layout_that_depends_on_access_or_final_is_the_real_one() {
    let source = "class Secret { int hidden; }; struct Sealed final {};
                  template <class T> auto sees(int) -> decltype(T::hidden, char()); template <class T> long sees(...);
                  struct ByAccess { decltype(sees<Secret>(0)) value; };
                  struct ByFinal { char bytes[__is_final(Sealed) ? 3 : 5]; };";
    let report = Project::with("a.hpp", source).measure(&["a.hpp"]);
    assert_eq!(
        ["ByAccess", "ByFinal"]
            .map(|name| (layout(&report, name).size, layout(&report, name).evidence)),
        [(8, Evidence::Run), (3, Evidence::Run)]
    );
    assert_eq!(layout(&report, "Secret").members[0].evidence, None);
    let source = "struct Named { int first, final; int get() { return this->final; } }; struct Sealed final { virtual void f(); };";
    let report = Project::with("a.hpp", source).measure(&["a.hpp"]);
    assert_eq!(map(layout(&report, "Named")), "first@0:4 final@4:4");
    assert_eq!(slots(layout(&report, "Sealed")), ["Sealed::f()"]);
}

#[test]
fn a_virtual_function_that_cannot_be_instantiated_costs_only_slots() {
    let source = "template <class T> struct Bad { virtual void f() { T::nothing(); } int i; }; typedef Bad<int> Ints;
                  struct Good { virtual void g(); };";
    let report = Project::with("a.hpp", source).measure(&["a.hpp"]);
    assert_eq!(map(layout(&report, "Ints")), "vptr@0:8 i@8:4");
    assert!(layout(&report, "Ints").notes[0].to_string().contains("not listed"));
    assert_eq!(map(layout(&report, "Good")), "vptr@0:8");
}

fn assert_library(arguments: &[&str], library: &str, string_size: u64) {
    let project = Project::with(
        "a.hpp",
        "#include <map>\n#include <string>\n#include <vector>\nstruct S { std::string s; std::vector<int> v; };",
    );
    let report = project.measure(&[&["a.hpp"], arguments].concat());
    let members = &layout(&report, "S").members;
    assert_eq!(
        members.iter().map(|member| member.type_name.as_deref().unwrap()).collect::<Vec<_>>(),
        ["std::string", "std::vector<int>"]
    );
    assert!(members[0].size == string_size && members[1].members.is_empty());
    assert!(report.targets[0].compiler.cxx_library.as_ref().unwrap().starts_with(library));
    let report = project.measure(
        &[&["a.hpp", "--expand", "--type", "S", "--type", "std::map<int, long>"], arguments]
            .concat(),
    );
    fn pointers(member: &layoutprobe::Member) -> usize {
        usize::from(member.class == Some(layoutprobe::model::TypeClass::Pointer))
            + member.members.iter().map(pointers).sum::<usize>()
    }
    assert_eq!(pointers(&layout(&report, "S").members[1]), 3);
    assert!(layout(&report, "std::map<int, long>").notes.is_empty());
}

#[test]
fn library_members_are_one_row_until_expanded() {
    assert_library(&[], "libstdc++", 32);
}

#[test]
#[ignore = "needs clang and libc++"]
fn libcxx_works_too() {
    assert_library(&["--target", "host@clang++-19", "--", "-stdlib=libc++"], "libc++", 24);
}

#[test]
#[ignore = "needs clang and MinGW"]
fn the_msvc_abi_has_its_hidden_members_and_borrows_no_library_type() {
    let source = "#include <iostream>\n#include <string>\n#include <cstdint>
                  struct Empty {}; struct Virtual { virtual void f() {} }; struct Sub : Virtual { virtual void g() {} };
                  struct Char { char c; }; struct Both : Virtual, Char {};
                  struct Displaced : virtual Virtual { Displaced() {} void f() override {} std::uint8_t a; };
                  struct Holds { std::string s; };
                  #if defined(_MSC_VER) && !defined(__GNUC__)
                  struct SeesMicrosoft {};
                  #endif
                  int main() { std::cout << sizeof(Both) << std::endl; }";
    let report =
        Project::with("a.cpp", source).measure(&["a.cpp", "--target", "i686-pc-windows-msvc"]);
    assert_eq!(
        ["Empty", "Virtual", "Sub", "Both", "SeesMicrosoft"].map(|name| layout(&report, name).size),
        [1, 4, 4, 8, 1]
    );
    assert_eq!(map(layout(&report, "Displaced")), "vbptr@0:4 a@4:1 vtordisp@8:4 vptr@12:4");
    let skipped = &report.targets[0].skipped[0];
    assert!(
        skipped.name == "Holds" && skipped.reason.to_string().contains("stands in"),
        "{skipped:?}"
    );
    assert!(report.targets[0].notes.iter().any(|note| note.to_string().contains("not cl.exe")));
}

#[test]
#[ignore = "needs clang"]
fn a_packed_vbptr_and_private_bit_fields_are_found_without_running() {
    let source = "struct V { int v; }; struct Odd { char c[3]; };\n#pragma pack(1)
                  class Packed : Odd, virtual V { int a : 3; bool b : 1; };";
    let report =
        Project::with("a.hpp", source).measure(&["a.hpp", "--target", "aarch64-pc-windows-msvc"]);
    let packed = layout(&report, "Packed");
    assert_eq!(map(packed), "c@0:3 vbptr@3:8 a@88+3 b@120+1 v@16:4");
    assert!(packed.leaves().iter().all(|leaf| leaf.evidence.is_none()));
}

fn assert_unreachable_bases(target: &str, expected: [&str; 3]) {
    let source = "namespace n { template <class T> struct A { T a; }; }
                  struct B : n::A<int> { int b; }; struct V : virtual n::A<int> { int v; };
                  struct Direct : virtual n::A<int>, B { int c; }; struct Half : V, B { int d; };
                  int main() { struct X { int x; }; struct Local : virtual X { int l; }; }
                  void other() { struct X { int x; }; struct Local : virtual X { int l[9]; }; }";
    let report = Project::with("a.cpp", source).measure(&["a.cpp", "--target", target]);
    assert_eq!(report.targets[0].skipped, []);
    assert_eq!(
        ["Direct", "Half", "main()::Local"].map(|name| map(layout(&report, name))),
        expected
    );
    let direct = layout(&report, "Direct");
    assert_eq!(direct.members.last().unwrap().evidence, Some(Evidence::DebugInfo));
    assert!(
        direct.notes.iter().any(|note| note.to_string().contains("dump")),
        "{:?}",
        direct.notes
    );
}

const UNREACHABLE_ON_ITANIUM: [&str; 3] = [
    "vptr@0:8 a@8:4 b@12:4 c@16:4 a@20:4",
    "vptr@0:8 v@8:4 a@12:4 b@16:4 d@20:4 a@24:4",
    "vptr@0:8 l@8:4 x@12:4",
];

#[test]
fn virtual_bases_that_no_cast_reaches_are_placed() {
    assert_unreachable_bases("host", UNREACHABLE_ON_ITANIUM);
}

#[test]
#[ignore = "needs clang and avr-gcc"]
fn other_compilers_place_them_too() {
    assert_unreachable_bases("host@clang++-19", UNREACHABLE_ON_ITANIUM);
    assert_unreachable_bases(
        "i686-pc-windows-msvc",
        [
            "a@0:4 b@4:4 vbptr@8:4 c@12:4 a@16:4",
            "vbptr@0:4 v@4:4 a@8:4 b@12:4 d@16:4 a@20:4",
            "vbptr@0:4 l@4:4 x@8:4",
        ],
    );
    assert_unreachable_bases(
        "avr",
        [
            "vptr@0:2 a@2:2 b@4:2 c@6:2 a@8:2",
            "vptr@0:2 v@2:2 a@4:2 b@6:2 d@8:2 a@10:2",
            "vptr@0:2 l@2:2 x@4:2",
        ],
    );
}

#[test]
fn the_destructor_of_a_template_inside_a_template_has_the_inner_name() {
    let source = "template <class T> struct A { template <class U> struct B { virtual ~B() {} }; }; A<int>::B<char> x;";
    let report = Project::with("a.hpp", source).measure(&["a.hpp"]);
    assert_eq!(
        slots(layout(&report, "A<int>::B<char>")),
        ["A<int>::B<char>::~B() complete; A<int>::B<char>::~B() deleting"]
    );
}
