//! Binaries of other formats, tools and languages.

use layoutprobe::Language;
use layoutprobe::model::Family;

use crate::binaries::{build, engine, has_the_engine, has_the_library, library};
use crate::common::Project;
use crate::{layout, map, names};

#[test]
#[ignore = "needs clang, lld and llvm"]
fn clangs_ways_of_storing_dwarf_give_the_same_types() {
    let package = "llvm-dwp-19 -e out -o out.dwp; rm *.dwo";
    for (flags, then) in [
        ("", ""),
        ("-gsimple-template-names", ""),
        ("-fdebug-types-section", ""),
        ("-flto", ""),
        ("-flto=thin -gdwarf-4", ""),
        ("-gsplit-dwarf=single", ""),
        ("-gsplit-dwarf", package),
        ("-gsplit-dwarf -fdebug-types-section", package),
    ] {
        println!("{flags}");
        let project = engine();
        build(&project, &format!("clang++-19 -g {flags} -fPIC -c car.cpp engine.cpp"));
        build(&project, &format!("clang++-19 -fuse-ld=lld -shared car.o engine.o -o out; {then}"));
        has_the_engine(&project.measure(&["out"]));
    }
}

#[test]
#[ignore = "needs dwz"]
fn what_dwz_shares_is_read_and_must_be_there() {
    for option in ["", "--dwarf-5"] {
        let (c, cxx) = (library(), engine());
        build(&c, &format!("gcc -g a.c b.c -o out; cp out twin; dwz {option} -m shared out twin"));
        has_the_library(&c.measure(&["out"]));
        build(&cxx, "g++ -g -shared -fPIC car.cpp engine.cpp -o out; cp out twin");
        build(&cxx, &format!("dwz {option} -m shared out twin"));
        has_the_engine(&cxx.measure(&["out"]));
        std::fs::copy(c.path("shared"), cxx.path("shared")).unwrap();
        cxx.run(&["measure", "out"]).refused(&["shared", "another build"]);
        build(&c, "rm shared");
        c.run(&["measure", "out"]).refused(&["shared", "missing"]);
    }
}

const WORDS: &str = "struct words { char c; long l; void *p; } words; int main(void) { return 0; }";

#[test]
#[ignore = "needs clang, lld and llvm"]
fn mach_o_is_read_from_bundles_universal_files_and_debug_maps() {
    let project = Project::with("a.c", WORDS);
    project.write(
        "b.cpp",
        "struct T { int t; }; struct V : virtual T { long v; }; V v; V *f() { return new (&v) V; }"
            .replace(
                "struct T",
                "inline void *operator new(unsigned long, void *p) { return p; } struct T",
            ),
    );
    for cpu in ["arm64", "x86_64"] {
        let compile = format!("clang-19 --target={cpu}-apple-macos13 -g -fno-rtti -c");
        build(&project, &format!("{compile} a.c -o {cpu}.o; {compile} b.cpp -o {cpu}-b.o"));
        let link = format!(
            "ld64.lld-19 -arch {cpu} -platform_version macos 13 13 -undefined dynamic_lookup"
        );
        build(&project, &format!("ZERO_AR_DATE=0 {link} {cpu}.o {cpu}-b.o -o {cpu}"));
    }
    let check = |input: &str, triples: &[&str]| {
        let report = project.measure(&[input]);
        let mut found = Vec::from_iter(report.targets.iter().map(|target| &*target.triple));
        found.sort_unstable();
        assert_eq!((&found[..], &*map(layout(&report, "words"))), (triples, "c@0:1 l@8:8 p@16:8"));
        report
            .targets
            .iter()
            .all(|own| own.layout("V").is_some_and(|own| map(own).ends_with("t@16:4")))
    };
    assert!(check("arm64", &["arm64-apple-macos"]));
    build(&project, "llvm-lipo-19 -create arm64 x86_64 -output both");
    build(&project, "ln -s $(command -v llvm-lipo-19) lipo; PATH=$PATH:$PWD dsymutil-19 both");
    build(&project, "touch -d tomorrow arm64.o arm64-b.o");
    project.run(&["measure", "arm64"]).refused(&["arm64.o", "another build"]);
    let both = ["arm64-apple-macos", "x86_64-apple-macos"];
    assert!(check("both", &both));
    assert!(!check("both.dSYM", &both));
    assert_eq!(project.measure(&["both", "--target", "aarch64-apple-darwin"]).targets.len(), 1);
}

#[test]
#[ignore = "needs MinGW, clang, lld and the embedded toolchains"]
fn the_target_comes_from_the_file() {
    let project = Project::with("a.c", WORDS);
    for (script, triple, expected) in [
        (
            "x86_64-w64-mingw32-gcc -g a.c -o a.exe; mv a.exe out",
            "x86_64-w64-mingw32",
            "c@0:1 l@4:4 p@8:8",
        ),
        (
            "clang-19 --target=wasm32 -g -c a.c; wasm-ld-19 --no-entry --export-all a.o -o out",
            "wasm32-unknown-unknown",
            "c@0:1 l@4:4 p@8:4",
        ),
        (
            "clang-19 --target=wasm32 -g -c a.c -o out",
            "wasm32-unknown-unknown",
            "c@0:1 l@4:4 p@8:4",
        ),
        ("avr-gcc -gdwarf-4 a.c -o out", "avr", "c@0:1 l@1:4 p@5:2"),
        (
            "arm-none-eabi-gcc -mcpu=cortex-m4 -g -c a.c -o out",
            "arm-none-eabi",
            "c@0:1 l@4:4 p@8:4",
        ),
        ("riscv64-linux-gnu-gcc -g -c a.c -o out", "riscv64-linux-gnu", "c@0:1 l@8:8 p@16:8"),
        ("musl-gcc -g a.c -o out", "x86_64-linux-musl", "c@0:1 l@8:8 p@16:8"),
    ] {
        build(&project, script);
        let report = project.measure(&["out"]);
        assert_eq!(
            (&*report.targets[0].triple, &*map(layout(&report, "words"))),
            (triple, expected)
        );
    }
}

#[test]
#[ignore = "needs the cross toolchains"]
fn a_header_is_measured_for_the_machine_of_the_binary_beside_it() {
    let project = library();
    build(&project, "i686-linux-gnu-gcc -g -shared -fPIC a.c b.c -o lib.so");
    let text = project.run(&["compare", "lib.so", "wire.h", "--exit-code"]).ok();
    assert!(text.contains("No differences in 4 types"), "{text}");
}

#[test]
#[ignore = "needs clang"]
fn what_clang_misstates_is_left_out() {
    let source = "struct three { char c[3]; }; struct holder { _Atomic struct three a; } h;
        struct __attribute__((aligned(2))) low { long l; } l;";
    let project = Project::with("a.c", source);
    build(&project, "clang-19 -g -c a.c; clang-19 -flto -c a.c -o bitcode");
    let report = project.measure(&["a.o"]);
    assert!(layout(&report, "low").align.is_none_or(|align| align == 8));
    assert_eq!(report.targets[0].skipped[0].name, "holder");
    project.run(&["measure", "bitcode"]).refused(&["LLVM bitcode"]);
}

#[test]
#[ignore = "needs Go"]
fn rust_and_go_programs_list_their_types() {
    let rust = "#[repr(C)] pub struct Wire { a: u8, b: u32, s: &'static str }
        pub enum Shape { Dot, Line(u16, u64) }
        fn main() { std::hint::black_box(&(Wire { a: 1, b: 2, s: \"\" }, Shape::Dot)); }";
    let project = Project::with("app.rs", rust);
    let go = "package main
        type Wire struct { A byte; B int64; S string }
        var W Wire
        func main() { println(&W) }";
    project.write("main.go", go);
    build(&project, "rustc -g -Awarnings app.rs; GOCACHE=$PWD/cache go build -o gopher main.go");
    let report = project.measure(&["app", "-t", "app::*"]);
    assert_eq!(names(&report), ["app::Wire", "app::Shape"]);
    let wire = layout(&report, "app::Wire");
    assert_eq!(
        (&*map(wire), wire.align, wire.language),
        ("a@0:1 b@4:4 s@8:16", Some(8), Language::Rust)
    );
    assert_eq!(layout(&report, "app::Shape").field("Line").unwrap().members.len(), 2);
    let report = project.measure(&["gopher"]);
    assert_eq!(map(layout(&report, "main.Wire")), "A@0:1 B@8:8 S@16:16");
    assert_eq!(report.targets[0].compiler.family, Family::Go);
}
