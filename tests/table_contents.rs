//! What decides a type's bytes besides sizes and offsets, through tables, rules and comparisons.

mod common;

use common::Project;
use serde_json::Value;

const SWAP: [&str; 2] = ["struct in { int a; int b; };", "struct in { int b; int a; };"];
const RENUMBER: [&str; 2] = ["enum in { A, B };", "enum in { A, B = 2 };"];

const LIBRARY: &str = "#include <array>\n#include <atomic>\n#include <optional>\n\
    #include <tuple>\n#include <utility>\n#include <variant>\n";

/// A project whose one listed file includes `in.h`, whose own types are not listed.
fn project(file: &str, included: &str, source: &str, manifest: &str) -> Project {
    let project = Project::with("in.h", included);
    let library = if source.contains("std::") { LIBRARY } else { "" };
    project.write(file, format!("{library}#include \"in.h\"\n{source}\n"));
    project.write("layoutprobe.toml", format!("files = [\"{file}\"]\n{manifest}"));
    project.run(&["table", "update"]).ok();
    project
}

fn comparison(project: &Project, arguments: &[&str]) -> Value {
    let ran = project.run(&[&["compare", "--format", "json"], arguments].concat());
    serde_json::from_str(&ran.ok()).unwrap()
}

/// Each of `members` makes a struct of its own. When `in.h` changes, the table and a saved report
/// must show every one as changed, for a known cause.
#[track_caller]
fn all_change(file: &str, [before, after]: [&str; 2], members: &[&str]) -> String {
    let declare = |(index, member)| format!("struct s{index} {{ int first; {member}; }};\n");
    let source: String = members.iter().enumerate().map(declare).collect();
    let project = project(file, before, &source, "");
    project.run(&["measure", file, "--expand", "--format", "json", "-o", "old.json"]).ok();
    project.run(&["table", "check"]).ok();
    assert_eq!(comparison(&project, &["old.json", file])["differences"], serde_json::json!([]));
    project.write("in.h", after);
    let (check, compared) =
        (project.run(&["table", "check"]), comparison(&project, &["old.json", file]));
    assert_eq!(check.status, Some(1), "{check:?}");
    for (index, member) in members.iter().enumerate() {
        let name = format!("s{index}");
        assert!(check.stdout.contains(&format!(" {name} changed")), "{member}: {}", check.stdout);
        let found =
            compared["differences"].as_array().unwrap().iter().find(|it| it["type"] == name);
        assert!(found.is_some_and(|it| it["settled"] == true), "{member}: {found:#?}");
        assert_ne!(found.unwrap()["rows"], serde_json::json!([]), "{member}");
    }
    check.stdout
}

#[test]
fn a_change_is_seen_inside_every_kind_of_c_member() {
    let members = [
        "T x[]",
        "T x[0]",
        "T x[][2]",
        "T x[2][3]",
        "_Atomic T x",
        "_Atomic T x[2]",
        "struct { T y; } x[]",
        "union { T x; char c; }",
    ];
    for (change, name, line) in
        [(SWAP, "struct in", "x.a: offset 4 -> 8"), (RENUMBER, "enum in", "x.B: value 1 -> 2")]
    {
        let members = members.map(|member| member.replace('T', name));
        let text = all_change("a.h", change, &members.each_ref().map(String::as_str));
        assert!(text.contains(line), "{text}");
    }
}

#[test]
fn a_change_is_seen_inside_library_holders() {
    let members = [
        "std::array<in, 2> x",
        "std::optional<in> x[2]",
        "std::atomic<in> x",
        "std::tuple<char, in, long> x",
        "std::variant<int, in> x",
        "std::array<std::optional<std::pair<char, std::variant<char, std::tuple<in>>>>, 2> x",
    ];
    all_change("a.hpp", SWAP, &members);
    all_change("a.hpp", RENUMBER, &members);
    let derived = project("a.hpp", SWAP[0], "struct s : std::pair<in, int> {};", "");
    derived.write("in.h", SWAP[1]);
    assert_eq!(derived.run(&["table", "check"]).status, Some(1));
}

#[test]
fn each_fact_is_seen_by_itself() {
    for (file, change, member, line) in [
        (
            "a.h",
            ["struct in { int a; };", "struct __attribute__((aligned(4))) in { int a, b; };"],
            "struct in x[]",
            "x: element size 4 -> 8",
        ),
        (
            "a.h",
            ["typedef char r[3]; typedef r in[2];", "typedef char r[2]; typedef r in[3];"],
            "in x",
            "x: dimensions [2][3] -> [3][2]",
        ),
        (
            "a.h",
            ["typedef char in[2];", "typedef char in[3];"],
            "in x[]",
            "x: dimensions [0][2] -> [0][3]",
        ),
        ("a.h", ["typedef int in;", "typedef float in;"], "in x", "x: type in (int) -> in (float)"),
        (
            "a.h",
            ["typedef int in;", "typedef struct { short a, b; } in;"],
            "in x",
            "x: format integer -> record",
        ),
        ("a.hpp", ["#define W 1", "#define W 3"], "bool x : W", "x: bit width 1 -> 3"),
        ("a.h", RENUMBER, "enum in x : 3", "x.B: value 1 -> 2"),
        ("a.h", ["#define V -1", "#define V -2"], "enum { A = V } x", "x.A: value -1 -> -2"),
        (
            "a.h",
            ["enum in { A };", "enum in { A, B };"],
            "enum in x",
            "x.B: added with the value 1",
        ),
        (
            "a.hpp",
            [
                "enum class in : unsigned long long { A = ~0ull };",
                "enum class in : unsigned long long { A = ~0ull >> 1 };",
            ],
            "in x",
            "x.A: value 18446744073709551615 -> 9223372036854775807",
        ),
    ] {
        let text = all_change(file, change, &[member]);
        assert!(text.contains(line), "no `{line}` in: {text}");
    }
}

#[test]
fn a_listed_enum_is_told_once_and_its_order_is_no_change() {
    let project = project("a.h", "", "enum e { A, B }; struct s { enum e x; };", "");
    project.write("a.h", "enum e { B = 1, A = 0 }; struct s { enum e x; };");
    project.run(&["table", "check"]).ok();
    project.write("a.h", "enum e { B, A }; struct s { enum e x; };");
    let text = project.run(&["table", "check"]).stdout;
    assert!(text.contains("A: value 0 -> 1") && text.contains("1 type changed"), "{text}");
}

#[test]
fn an_empty_class_that_gains_or_loses_a_member_has_changed() {
    let versions = ["struct in {};", "struct in { char c; };"];
    for [before, after] in [versions, [versions[1], versions[0]]] {
        let project = project("a.hpp", before, "struct s { in x; };", "");
        project.write("in.h", after);
        assert_eq!(project.run(&["table", "check"]).status, Some(1));
    }
}

#[test]
fn a_namesake_of_a_listed_type_is_guarded_in_its_member() {
    let project = Project::with("in.h", SWAP[0]);
    project.write("a.h", SWAP[0]);
    project.write("b.h", "#include \"in.h\"\nstruct s { struct in x; };");
    project.write("layoutprobe.toml", "files = [\"a.h\", \"b.h\"]");
    project.run(&["table", "update"]).ok();
    project.write("in.h", SWAP[1]);
    assert!(project.run(&["table", "check"]).stdout.contains("x.a: offset 0 -> 4"));
}

#[test]
fn private_names_of_the_library_are_no_difference() {
    let old = "namespace std { template <class T> struct box { T _M_item; bool _M_full; }; }";
    let new = "namespace std { struct _Tag {}; template <class T> struct _Cell { T __value; };
        template <class T> struct box : _Tag, _Cell<T> { bool __engaged; }; }";
    let source = "struct p { int a; }; struct s { std::box<p> x[2]; }; struct d : std::box<p> {};";
    let project = project("a.hpp", old, source, "");
    assert!(!project.read("layouts/host.json").contains("_M_"));
    project.run(&["measure", "a.hpp", "--expand", "--format", "json", "-o", "old.json"]).ok();
    project.write("in.h", new);
    project.run(&["table", "check"]).ok();
    assert_eq!(comparison(&project, &["old.json", "a.hpp"])["differences"], serde_json::json!([]));
    project.write("in.h", old.replace("T _M_item; bool _M_full;", "bool _M_full; T _M_item;"));
    assert_eq!(project.run(&["table", "check"]).status, Some(1));
}

#[test]
fn a_saved_report_names_what_it_does_not_hold() {
    let included = format!("{} enum e {{ A }};", SWAP[0]);
    let project = project("a.h", &included, "struct s { struct in x; enum e y; };", "");
    project.run(&["measure", "a.h", "--format", "json", "-o", "old.json"]).ok();
    let text = project.run(&["compare", "old.json", "a.h"]).ok();
    assert!(text.contains("does not hold the inside of e, in,"), "{text}");
}

/// Each case is a member and words of its finding, or none if a struct of it keeps the rule.
#[track_caller]
fn rule_finds(file: &str, targets: &str, rule: &str, cases: &[(&str, Option<&str>)]) -> String {
    let declare =
        |(index, (member, _)): (usize, &(&str, _))| format!("struct s{index} {{ {member}; }};\n");
    let source: String = cases.iter().enumerate().map(declare).collect();
    let manifest =
        format!("targets = [{targets}]\nno_run = true\n[[rule]]\ntypes = [\"s*\"]\n{rule} = true");
    let project = project(file, "struct in { char a; int b; };", &source, &manifest);
    let text = project.run(&["table", "check", "--format", "json"]).stdout;
    let check: Value = serde_json::from_str(&text).unwrap();
    for (index, (member, words)) in cases.iter().enumerate() {
        let name = format!("s{index}");
        let found = check["findings"].as_array().unwrap().iter().find(|it| it["type"] == name);
        let message = found.map(|it| it["message"].as_str().unwrap());
        let is_right =
            message.zip(*words).map_or(message == *words, |(all, some)| all.contains(some));
        assert!(is_right, "{member}: {message:?}");
    }
    text
}

#[test]
fn no_padding_sees_inside_holders() {
    let cases = [
        ("std::pair<char, int> x", Some("3 bytes at 1 in std::pair<char, int>")),
        ("std::array<std::tuple<in>, 2> x", Some("3 bytes at 1 in in")),
        ("std::optional<int> x", Some("3 bytes at 5")),
        ("int n; in x[]", Some("3 bytes at 1 in in")),
        ("int n; struct { int a; char b; } x[0]", Some("3 bytes at 9")),
        ("struct {} x; char c", Some("1 byte at 0")),
        ("std::optional<char> x", None),
        ("std::array<std::pair<int, int>, 3> x; std::atomic<int> y", None),
        ("bool a : 4, b : 4", None),
        ("int n; int x[]", None),
    ];
    rule_finds("a.hpp", "\"host\"", "no_padding", &cases);
}

#[test]
#[ignore = "needs cross compilers and clang"]
fn no_padding_sees_inside_scalars() {
    let (real, complex) = ("long double x[2]", "_Complex long double x");
    let x87 = [
        (real, Some("6 bytes at 10")),
        (complex, Some("6 bytes at 10, 6 bytes at 26")),
        ("double x", None),
    ];
    rule_finds("a.h", "\"x86_64-linux-gnu\"", "no_padding", &x87);
    rule_finds("a.h", "\"i686-linux-gnu\"", "no_padding", &[(complex, Some("10, 2 bytes at 22"))]);
    rule_finds("a.h", "\"m68k-linux-gnu\"", "no_padding", &[(real, Some("2 bytes at 2"))]);
    rule_finds("a.h", "\"aarch64-linux-gnu\"", "no_padding", &[(real, None), (complex, None)]);
}

#[test]
#[ignore = "needs cross compilers and clang"]
fn rules_hold_contents_against_other_targets() {
    let arm = [
        ("long double x", Some("x format 113-bit precision (there 64-bit precision)")),
        ("std::array<long double, 2> x", Some("format")),
        ("enum { A = (char)-1 } x", Some("x.A value 255 (there -1)")),
        ("std::pair<double, long> x", None),
    ];
    let narrow = [
        ("int n; struct { int a; long b; } __attribute__((packed)) x[]", Some("element size 8")),
        ("int n; struct in x[]", None),
    ];
    for rule in ["same_layout", "same_bytes"] {
        rule_finds("a.hpp", "\"x86_64-linux-gnu\", \"aarch64-linux-gnu\"", rule, &arm);
        rule_finds("a.h", "\"x86_64-linux-gnu\", \"i686-linux-gnu\"", rule, &narrow);
    }
    let (avr, even) = ("\"x86_64-linux-gnu\", \"avr\"", "char a, b; short len");
    rule_finds("a.h", avr, "same_layout", &[(even, Some("alignment 1 (there 2)"))]);
    rule_finds("a.h", avr, "same_bytes", &[(even, None), ("char a; short len", Some("size 3"))]);
    let stored =
        |order| format!("struct __attribute__((scalar_storage_order(\"{order}\"))) {{ int a; }} x");
    let (big, little) = (stored("big-endian"), stored("little-endian"));
    let orders =
        [(even, None), ("unsigned a : 3", Some("bit mask")), (&big, None), (&little, None)];
    let text =
        rule_finds("a.h", "\"x86_64-linux-gnu\", \"s390x-linux-gnu\"", "same_bytes", &orders);
    assert!(text.contains("little-endian on x86_64-linux-gnu, and big-endian on s390x"), "{text}");
}

#[test]
#[ignore = "needs cross compilers and clang"]
fn causes_tell_formats_and_alignments_from_typedefs() {
    let project = Project::with(
        "a.h",
        "#include <stdint.h>\nstruct s { uint16_t len; }; struct f { long double x; };",
    );
    for (name, other, kind, cause) in [
        ("s", "avr", "scalar_align", "a 16-bit integer (`short` or `int`) aligns to 2"),
        ("f", "aarch64-linux-gnu", "float_format", "`long double` has 64-bit precision"),
    ] {
        let found = comparison(
            &project,
            &["a.h", "-t", name, "--target", "x86_64-linux-gnu", "--target", other],
        );
        let [only] = &found["causes"].as_array().unwrap()[..] else { panic!("{found:#}") };
        assert!(
            only["kind"] == kind && only["cause"].as_str().unwrap().starts_with(cause),
            "{only}"
        );
    }
}

#[test]
#[ignore = "needs clang"]
fn the_spelling_of_another_compiler_is_no_difference() {
    let source = r"#include <functional>
        #include <memory>
        namespace n { struct S { int m; }; int g; void f(); }
        template <class... T> struct types { char c; };
        template <auto... V> struct values { char c; };
        template <int *P> struct address { char c; };
        typedef const volatile unsigned registers[2];
        typedef float lanes __attribute__((vector_size(16)));
        struct s : types<const char[2], char *[2], const int *const, volatile long long *> {
            virtual void call(std::function<void(const char *)>, std::unique_ptr<char[]>);
            std::unique_ptr<const char[]> text;
            types<void(), void (*[2])(), n::S(const n::S &), lanes, _Complex double> functions;
            values<(short)3, (unsigned char)200, '\n', '>', L'a', (char)-1, &n::f, &n::g> constants;
            address<nullptr> null;
            const volatile int status[2];
            registers more;
            int *const volatile pointer;
            __builtin_va_list arguments;
        };";
    let manifest = "types = [\"s\"]\nflags = [\"-std=c++17\"]\n[target.t]\ncompiler = \"g++\"";
    let project = project("a.hpp", "", source, manifest);
    let manifest = project.read("layoutprobe.toml").replace("g++", "clang++-19");
    project.write("layoutprobe.toml", manifest);
    project.run(&["table", "check"]).ok();
    let found = comparison(
        &project,
        &["a.hpp", "-ts", "--target", "host@g++", "--target", "t", "--", "-std=c++17"],
    );
    assert_eq!([&found["differences"], &found["missing"]], [&serde_json::json!([]); 2]);
    assert_eq!(found["targets"][1]["notes"][0], "this target is defined in layoutprobe.toml");
}

#[test]
#[ignore = "needs clang and libc++"]
fn two_libraries_differ_where_their_bytes_do() {
    let targets = "\"host@clang++-19\", \"host@clang++-19 -stdlib=libc++\"";
    let cases = [
        ("std::tuple<int, int> x", Some("x.<1>(at 0)")),
        ("std::tuple<in> x", None),
        ("std::array<std::pair<in, char>, 2> x; std::atomic<int> y", None),
        ("std::optional<in> x", None),
    ];
    rule_finds("a.hpp", targets, "same_bytes", &cases);
}

#[test]
fn a_type_that_is_no_record_is_guarded_too() {
    let source =
        "typedef struct in pair[2]; typedef _Atomic struct in shared; typedef T grid[N][6 / N];";
    let old = format!("{}\ntypedef int T;\n#define N 2", SWAP[0]);
    let project = project("a.h", &old, source, "types = [\"pair\", \"shared\", \"grid\"]");
    let types = ["-tpair", "-tshared", "-tgrid"];
    let save = ["measure", "a.h", "--expand", "--format", "json", "-o", "old.json"];
    project.run(&[&save[..], &types].concat()).ok();
    project.write("in.h", old.replace(SWAP[0], SWAP[1]).replace("N 2", "N 3"));
    let text = project.run(&["table", "check"]).stdout;
    assert!(text.contains("3 types changed") && text.contains("[].a: offset 0 -> 4"), "{text}");
    let text = project.run(&[&["compare", "old.json", "a.h"][..], &types].concat()).ok();
    assert!(text.contains("3 of 3 types differ on 2 targets."), "{text}");
}

#[test]
fn a_change_is_seen_inside_a_buffer_of_the_library() {
    let owning = SWAP.map(|text| text.replace("};", "~in(); };"));
    all_change(
        "a.hpp",
        [&owning[0], &owning[1]],
        &["std::variant<char, in> x", "std::optional<in> x"],
    );
}
