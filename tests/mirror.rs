//! `layoutprobe mirror`, with the real rustc and bindgen.

mod common;

use common::{Project, Ran};

fn mirror(c: &str, rust: &str, options: &[&str]) -> Ran {
    let project = Project::with("a.h", c);
    project.write("ffi.rs", rust);
    project.run(&[&["mirror", "a.h", "--rust", "ffi.rs"], options].concat())
}

#[track_caller]
fn assert_differs(ran: Ran, account: &str) {
    assert!(ran.status == Some(1) && ran.stdout.contains(account), "no `{account}` in: {ran:?}");
}

#[test]
fn each_kind_of_mismatch_is_caught() {
    let c = "struct s { char tag; int a, b; float ratio; short last; };";
    let rust = "\n#[repr(C)] struct S { tag: u8, a: i32, b: i32, ratio: f32, last: i16 }";
    assert!(mirror(c, rust, &[]).ok().starts_with("No mismatch in 1 type"));
    for (from, to, account) in [
        ("a: i32, b: i32", "b: i32, a: i32", "a: offset 4 in C, 8 in Rust"),
        ("tag: u8", "tag: u16", "tag: size 1 in C, 2 in Rust"),
        ("f32", "u32", "ratio: floating-point in C, integer in Rust"),
        ("(C)", "(C, align(8))", "alignment 4 in C, 8 in Rust"),
        ("(C)", "(C, packed)", "size 20 in C, 15 in Rust"),
        ("#[repr(C)]", "", "no #[repr(C)]"),
        ("last: i16", "last: i16, extra: u8", "extra: only in Rust, at 18"),
        ("last: i16", "_pad: [u8; 2]", "last: only in C, at 16"),
        ("tag: u8", "#[cfg(any())] tag: u8", "tag: only in C"),
    ] {
        let ran = mirror(c, &rust.replace(from, to), &[]);
        assert!(ran.stdout.starts_with("ffi.rs:2: S differs from s on "), "{ran:?}");
        assert_differs(ran, account);
    }
}

#[test]
fn sound_bindings_pass_in_the_styles_that_people_write() {
    let c = "#include <stddef.h>
        typedef struct node_impl { struct node_impl *next; size_t len; } List;
        struct pkt { int type; unsigned a : 3, b : 9; union { int v4; char v6[16]; }; void (*done)(void); char data[]; };
        struct wire_hdr { short id; int seqNo; }; struct point { int x, y; }; struct secret { long a; };
        struct old { int count; }; enum color { RED };";
    let rust = "#![forbid(unsafe_code)]\n#![no_std]
        use libc::{c_int, size_t};
        #[repr(C)] pub struct List<'a> { next: Option<&'a Self>, len: size_t }
        mod private {
            #[repr(C)] struct Pkt { r#type: i32, bits: u16, address: Address, done: Option<extern \"C\" fn()>, data: [u8; 0] }
            #[repr(C)] union Address { v4: i32, v6: [u8; 16] }
        }
        #[doc(alias = \"wire_hdr\")] #[repr(C)] struct Header { id: i16, _pad: u16, seq_no: c_int }
        #[cfg(any())] #[repr(C)] struct Point(u8);
        #[cfg(all())] #[repr(C)] struct Point(i32, i32);
        #[repr(C)] struct secret { _opaque: [u8; 0] }
        pub struct Secret(*mut secret);
        #[repr(C)] struct Newer { total: i32 }
        #[repr(C)] enum Color { Red }
        #[repr(C)] struct Generic<T>(T);";
    let text = mirror(c, rust, &["--pair", "old=Newer"]).ok();
    for part in [
        "No mismatch in 6 types",
        "raw storage for a, b",
        "count is named total",
        "secret is not compared",
        "only in Rust: Generic",
    ] {
        assert!(text.contains(part), "no `{part}` in: {text}");
    }
    assert!(!text.contains("only in C"), "{text}");
}

#[test]
fn the_inside_of_a_type_without_a_name_is_compared() {
    let c = "struct s { struct { int x, y; } at; union { struct { short lo, hi; }; int both; }; };";
    let rust = "#[repr(C)] struct s { at: At, u: U } #[repr(C)] struct At { x: i32, y: i32 }
        #[repr(C)] union U { parts: Parts, both: i32 } #[repr(C)] #[derive(Clone, Copy)] struct Parts { lo: i16, hi: i16 }";
    mirror(c, rust, &[]).ok();
    assert_differs(
        mirror(c, &rust.replace("x: i32, y: i32", "y: i32, x: i32"), &[]),
        "at.x: offset 0 in C, 4 in Rust",
    );
    assert_differs(
        mirror(c, &rust.replace("lo: i16, hi: i16", "hi: i16, lo: i16"), &[]),
        "lo: offset 8 in C, 10 in Rust",
    );
}

#[test]
fn modules_and_includes_are_followed_and_no_rust_code_runs() {
    let project = Project::with("a.h", "struct s { char name[5]; };");
    project.write("src/len.in", "const LEN: usize = 6;");
    project
        .write("src/sys/mod.rs", "include!(\"../len.in\");\n#[path = \"types.rs\"] mod renamed;");
    project.write("src/sys/types.rs", "\n\n#[repr(C)] struct s { name: [u8; super::LEN] }");
    project.write(
        "src/lib.rs",
        "\u{feff}mod sys;\r\nextern \"C\" fn start() { std::fs::write(\"ran\", \"\").unwrap() }\r\nfn main() { start() }\r\n\
         #[used] #[link_section = \".init_array\"] static START: extern \"C\" fn() = start; // no newline",
    );
    let ran = project.run(&["mirror", "a.h", "--rust", "src/lib.rs", "--format", "github"]);
    assert_differs(ran, "::error file=src/sys/types.rs,line=3,");
    assert!(!project.path("ran").exists());
}

#[test]
fn what_cannot_be_compared_is_an_error() {
    let c = "struct s { int a; };";
    mirror(c, "#[repr(C)] struct Other { b: u8 }", &[]).refused(&[
        "could be paired",
        "Other",
        "--pair",
    ]);
    // A variable of that name is no type.
    mirror("struct s { int a; }; int Other;", "#[repr(C)] struct Other(i32);", &[])
        .refused(&["could be paired"]);
    mirror(c, "\n#[repr(C)] struct s { a: i32", &[]).refused(&["ffi.rs:2", "not valid Rust"]);
    mirror(c, "\n#[repr(C)] struct s { a: missing::Int }", &[]).refused(&[
        "ffi.rs:2:",
        "missing",
        "--rustc-flag",
    ]);
    let sound = "#[repr(C)] struct s { a: i32 }";
    mirror(c, sound, &["--pair", "s=Nothing"]).refused(&["Nothing"]);
    // A tier 3 target, for which rustup has no library to install.
    mirror(c, sound, &["--rust-target", "m68k-unknown-linux-gnu"])
        .refused(&["lacks", "m68k-unknown-linux-gnu"]);
    mirror(c, sound, &["--rust-target", "no-such-target"]).refused(&["no-such-target"]);
}

#[test]
#[ignore = "needs the m68k cross compiler"]
fn a_target_that_rustc_lacks_does_not_hide_the_others() {
    let options = ["--target", "m68k-linux-gnu", "--target", "host"];
    let ran = mirror("struct s { int a; };", "#[repr(C)] struct s { a: i32 }", &options);
    assert!(
        ran.status == Some(2)
            && ran.stderr.contains("m68k-unknown-linux-gnu")
            && ran.stdout.contains("in 1 type"),
        "{ran:?}"
    );
}

#[test]
fn random_records_match_their_translations_until_one_member_widens() {
    let types = [
        ("char", "i8"),
        ("short", "i16"),
        ("unsigned", "u32"),
        ("long long", "i64"),
        ("double", "f64"),
        ("void *", "*mut u8"),
    ];
    let mut random = fastrand::Rng::with_seed(11);
    let (mut c, mut rust) = (String::new(), String::new());
    for record in 0..60 {
        let (keyword, pack) = (
            random.choice(["struct", "struct", "union"]).unwrap(),
            random.choice([1, 2, 4, 16]).unwrap(),
        );
        c += &format!("#pragma pack({pack})\n{keyword} r{record} {{");
        rust += &format!("#[repr(C, packed({pack}))] {keyword} R{record} {{");
        for member in 0..random.usize(1..8) {
            let ((c_type, rust_type), count) = (random.choice(types).unwrap(), random.usize(1..4));
            c += &format!("{c_type} m{member}[{count}];");
            rust += &format!("m{member}: [{rust_type}; {count}],");
        }
        c += "};\n";
        rust += "}\n";
    }
    assert!(mirror(&c, &rust, &[]).ok().contains("No mismatch in 60 types"));
    assert_differs(
        mirror(&c.replace("m0[", "m0[1 + "), &rust, &[]),
        "A mismatch in 60 of 60 types",
    );
}

#[test]
fn a_missing_libclang_is_an_error_and_only_bindgen_needs_it() {
    let project = Project::with("a.h", "struct s { int a; };");
    project.write("ffi.rs", "#[repr(C)] struct s { a: i32 }");
    let run = |options: &[&str]| {
        Ran::of(
            project
                .command(&["mirror", "a.h"])
                .args(options)
                .env("LIBCLANG_PATH", project.path("")),
        )
    };
    assert!(!run(&["--bindgen"]).refused(&["libclang", "LIBCLANG_PATH"]).contains("panicked"));
    run(&["--rust", "ffi.rs"]).ok();
}

#[test]
#[ignore = "needs libclang"]
fn bindgen_is_right_about_plain_c_and_wrong_about_reused_tail_padding() {
    let project = Project::new();
    let bindgen =
        |path: std::path::PathBuf| project.run(&["mirror", path.to_str().unwrap(), "--bindgen"]);
    assert!(bindgen(common::repo("examples/packet.h")).ok().contains("No mismatch in 2 types"));
    let source = "namespace app { struct Base { Base(); long id; char tag; }; struct Derived : Base { char more; }; }";
    let ran = bindgen(project.write("a.hpp", source));
    assert!(!ran.stdout.contains("app_Base differs"), "{ran:?}");
    assert_differs(ran, "more: offset 9 in C, 16 in Rust");
}

#[test]
#[ignore = "needs libclang"]
fn a_struct_defined_inside_another_is_paired_with_what_bindgen_calls_it() {
    let project = Project::with("a.h", "struct list { struct item { char c; long l; } *first; };");
    let output = project.run(&["mirror", "a.h", "--bindgen"]).ok();
    assert!(output.contains("No mismatch in 2 types") && !output.contains("only in C"), "{output}");
}

#[test]
#[cfg(not(feature = "bindgen"))]
fn a_build_without_bindgen_says_so() {
    let project = Project::with("a.h", "struct s { int a; };");
    project.run(&["mirror", "a.h", "--bindgen"]).refused(&["`bindgen` feature", "--rust"]);
}
