//! `layoutprobe reorder`.

mod common;

use common::Project;
use serde_json::{Value, json};

fn reorder(file: &str, code: &str, options: &[&str]) -> Value {
    let project = Project::with(file, code);
    let output = project.run(&[&["reorder", file, "--format", "json"], options].concat()).ok();
    assert_eq!(project.read(file), code, "the source was edited");
    serde_json::from_str(&output).unwrap()
}

#[track_caller]
fn suggestion<'a>(found: &'a Value, name: &str) -> &'a Value {
    let mut suggestions = found["suggestions"].as_array().unwrap().iter();
    suggestions
        .find(|on| on["type"] == name)
        .unwrap_or_else(|| panic!("nothing for {name} in {found:#}"))
}

#[track_caller]
fn sizes(found: &Value, name: &str) -> (u64, u64) {
    let on = suggestion(found, name);
    (on["size"].as_u64().unwrap(), on["best_size"].as_u64().unwrap())
}

fn suggested(found: &Value) -> Vec<&str> {
    found["suggestions"].as_array().unwrap().iter().map(|on| on["type"].as_str().unwrap()).collect()
}

#[test]
fn types_are_ranked_by_saving_and_tight_ones_left_out() {
    let code =
        "struct small { char a; short b; char c; }; struct tight { int a; char b; }; union u { char a[5]; int b; };
        struct large { char a; double b; char c; double d; char e; };";
    let found = reorder("a.h", code, &[]);
    assert_eq!(suggested(&found), ["large", "small"]);
    assert_eq!((sizes(&found, "large"), sizes(&found, "small")), ((40, 24), (6, 4)));
    assert_eq!(found["examined"], 3);
}

#[test]
fn over_aligned_members_have_their_gaps_filled() {
    let code =
        "struct lanes { _Alignas(16) char a; _Alignas(16) char b; double x; double y; int z; };
        struct __attribute__((aligned(64))) line { char a; double b; char c; };";
    let found = reorder("a.h", code, &[]);
    assert_eq!(sizes(&found, "lanes"), (48, 32));
    assert_eq!(suggested(&found), ["lanes"], "an aligned record cannot shrink below its alignment");
}

#[test]
fn packing_is_found_and_kept() {
    let code = "#pragma pack(2)\nstruct entry { char a; double b; char c; };\n#pragma pack()
        struct __attribute__((packed)) wire { char a; double b; char c; };
        struct mixed { char a; int b __attribute__((packed)); double c; char d; };";
    let found = reorder("a.h", code, &[]);
    assert_eq!(suggested(&found), ["mixed", "entry"]);
    assert_eq!((sizes(&found, "entry"), sizes(&found, "mixed")), ((12, 10), (24, 16)));
    assert!(
        suggestion(&found, "entry")["declaration"]
            .as_str()
            .unwrap()
            .starts_with("#pragma pack(push, 2)")
    );
}

#[test]
fn what_ends_in_a_flexible_array_stays_last() {
    let code = "struct text { char a; int b; char c; int d; char rest[]; };
        struct tail { char n; char rest[]; }; struct outer { char a; int b; short c; int d; struct tail t; };
        struct hack { char a; int b; char c; int d; char rest[0]; };";
    let found = reorder("a.h", code, &[]);
    for (name, last) in [("text", "rest"), ("outer", "t"), ("hack", "rest")] {
        assert_eq!(suggestion(&found, name)["order"][4], last);
    }
}

#[test]
fn a_layout_that_cannot_be_rebuilt_gets_no_suggestion() {
    let found =
        reorder("a.h", "struct reg { char a; int : 32; int : 32; char b; int c; char d; };", &[]);
    assert_eq!(found["suggestions"], json!([]));
    let reason = found["declined"][0]["reason"].as_str().unwrap();
    assert!(
        reason.contains("`b` lies at offset 1, not 12") && reason.contains("unnamed bit-fields"),
        "{reason}"
    );
}

#[test]
#[ignore = "needs avr-gcc 5, whose debug info has no alignments"]
fn an_alignment_that_debug_info_omits_is_not_lost() {
    // In this order `b` would lie at 8 with or without its attribute.
    let code = "typedef char word __attribute__((aligned(4)));
        struct s { char a; word i; char p[3]; char b __attribute__((aligned(4))); word d; char c; };";
    let found = reorder("a.h", code, &["--target", "avr"]);
    assert_eq!(found["suggestions"], json!([]));
    assert!(
        found["declined"][0]["reason"]
            .as_str()
            .unwrap()
            .contains("b has an alignment that the debug info omits")
    );
}

#[test]
fn the_declaration_compiles_to_the_size_that_is_claimed() {
    let prelude = "enum mode { OFF, ON }; typedef unsigned long long stamp;\n";
    let code = "typedef struct { char a; void (*call[2])(int); enum mode m : 2; const stamp at; unsigned char b : 3;
        union { int i; char s[6]; }; char c; int (*rows)[3]; short grid[1][1]; } job;\n#define at 5\n";
    let found = reorder("a.h", &format!("{prelude}{code}"), &[]);
    let on = suggestion(&found, "job");
    let report = Project::with("b.h", format!("{prelude}{}", on["declaration"].as_str().unwrap()))
        .measure(&["b.h"]);
    assert_eq!(on["best_size"], report.targets[0].layout("job").unwrap().size);
    assert!(on["best_size"].as_u64() < on["size"].as_u64());
}

#[test]
fn classes_keep_their_bases_and_vptrs() {
    let code = "namespace app {
        class Own { virtual void f(); char a; int &b; char c; };
        struct Open { virtual ~Open(); char tag; }; struct Pod { double d; char tag; }; struct Shared { int id; };
        class Reuses : Open { double x; char y; };
        struct Cannot : Pod { double x; char y; };
        struct Virtual : virtual Shared { char a; double b; char c; double d; };
        template <class T> struct Box { char a; T b; char c; }; Box<double> box; }";
    let found = reorder("a.hpp", code, &[]);
    assert_eq!(sizes(&found, "app::Own"), (32, 24));
    assert_eq!(sizes(&found, "app::Reuses"), (32, 24));
    assert_eq!(sizes(&found, "app::Virtual"), (48, 32));
    assert_eq!(sizes(&found, "app::Box<double>"), (24, 16));
    assert!(
        suggestion(&found, "app::Box<double>")["declaration"]
            .as_str()
            .unwrap()
            .starts_with("struct Box<double> {")
    );
    assert!(!suggested(&found).contains(&"app::Cannot"), "the tail padding of a POD is not reused");
    assert_eq!(found["declined"], json!([]));
}

#[test]
fn private_hidden_and_unconstructible_classes_are_rebuilt() {
    let code =
        "namespace { struct Hidden { virtual void f() {} char c; }; struct On : Hidden { double d; char e; } on; }
        struct Empty {}; struct Shares { char a; [[no_unique_address]] Empty e; int b; char c; };
        class Closed { struct In { int x; }; char a; In in; char b; const int z; Closed() = delete; };
        int main() { struct Local { char a; int b; char c; } local; }";
    let found = reorder("a.cpp", code, &[]);
    assert_eq!(sizes(&found, "(anonymous namespace)::On"), (32, 24));
    assert_eq!((sizes(&found, "Shares"), sizes(&found, "Closed")), ((12, 8), (16, 12)));
    assert!(found["declined"][0]["reason"].as_str().unwrap().contains("no code can name it"));
}

#[test]
fn the_heap_may_save_less_than_the_type() {
    let code = "struct none { char a; double b; char c; }; struct some { char a; double b; char c; double d; char e; };";
    let found = reorder("a.h", code, &[]);
    let heap = |name| {
        ["before", "after"].map(|when| suggestion(&found, name)["heap"][0][when].as_u64().unwrap())
    };
    assert_eq!((heap("none"), heap("some")), ([32, 32], [48, 32]));
}

#[test]
fn candidates_share_one_probe() {
    let commands = |count: usize| {
        let code: String = (0..count)
            .map(|index| format!("struct s{index} {{ char a; int b; char c; }};\n"))
            .collect();
        let ran = Project::with("a.h", code).run(&["reorder", "a.h", "-v", "--no-cache"]);
        assert!(ran.stdout.contains(&format!("{count} of {count} types can shrink")), "{ran:?}");
        ran.stderr.lines().count()
    };
    assert_eq!(commands(2), commands(60));
}

#[test]
fn each_source_proves_its_own_types() {
    let project =
        Project::with("a.h", "#include \"common.h\"\nstruct a { char x; int y; char z; };");
    project.write("common.h", "struct common { char x; short y; char z; };");
    project.write("b.hpp", "class b { char x; double y; char z; };");
    let text = project.run(&["reorder", "b.hpp", "a.h", "--all"]).ok();
    assert!(text.contains("3 of 3 types can shrink"), "{text}");
    assert_eq!(text.matches("changes the ABI").count(), 1);
}

#[test]
fn every_format_keeps_names_as_text() {
    let project = Project::with(
        "a.hpp",
        "struct marquee {}; template <class T> struct T2 { char a; int b; char c; }; T2<marquee> t;",
    );
    let show = |format| project.run(&["reorder", "a.hpp", "--format", format]).ok();
    assert!(show("markdown").contains("## T2&lt;marquee&gt;"));
    assert!(show("csv").lines().nth(1).unwrap().contains(",12,8,run,"));
}

#[test]
fn a_failed_target_leaves_the_others_their_result() {
    let project = Project::with("a.h", "struct s { char a; int b; char c; };");
    let ran =
        project.run(&["reorder", "a.h", "--target", "host@no-such-compiler", "--target", "host"]);
    assert_eq!(ran.status, Some(2));
    assert!(ran.stdout.contains("12 -> 8") && ran.stderr.contains("no-such-compiler"), "{ran:?}");
}

#[test]
#[ignore = "needs the i686 compiler"]
fn one_order_serves_targets_with_other_members() {
    let code =
        "struct s { char a; long b;\n#ifdef __i386__\nshort narrow;\n#endif\nint c; char d; };";
    let found =
        reorder("a.h", code, &["--target", "x86_64-linux-gnu", "--target", "i686-linux-gnu"]);
    let [wide, narrow] = [0, 1].map(|index| &found["suggestions"][index]);
    assert_eq!((&wide["best_size"], &narrow["best_size"]), (&json!(16), &json!(12)));
    let shared: Vec<_> =
        narrow["order"].as_array().unwrap().iter().filter(|name| *name != "narrow").collect();
    assert_eq!(json!(shared), wide["order"]);
}

#[test]
#[ignore = "needs clang-19"]
fn microsoft_classes_are_rebuilt() {
    let code = "struct V { virtual void v(); int x; };
        struct Disp : virtual V { Disp(); void v() override; virtual void f(); char a; int b; char c; };
        struct Padded { virtual void f(); char a; double b; char c; };";
    let found = reorder("a.hpp", code, &["--target", "i686-pc-windows-msvc"]);
    assert_eq!((sizes(&found, "Disp"), sizes(&found, "Padded")), ((32, 28), (32, 24)));
}
