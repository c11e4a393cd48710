//! The root causes that `compare` finds, on real targets.

mod common;

use common::{Project, target_arguments};
use serde_json::Value;

const X86: [&str; 2] = ["x86_64-linux-gnu", "i686-linux-gnu"];
const ABIS: [&str; 2] = ["aarch64-linux-gnu", "aarch64-pc-windows-msvc"];

struct Found(Value);

impl Found {
    fn new(file: &str, code: &str, targets: &[&str]) -> Found {
        let arguments =
            [&["compare", file, "--format", "json", "--no-run"], &target_arguments(targets)[..]]
                .concat();
        Found(serde_json::from_str(&Project::with(file, code).run(&arguments).ok()).unwrap())
    }

    fn differences(&self) -> &[Value] {
        self.0["differences"].as_array().unwrap()
    }

    fn get(&self, name: &str) -> Option<&Value> {
        self.differences().iter().find(|difference| difference["type"] == name)
    }

    /// Requires that the type has just these reasons, each given by some of its words.
    #[track_caller]
    fn because(&self, name: &str, expected: &[&str]) {
        let difference = self.get(name).unwrap_or_else(|| panic!("{name} does not differ"));
        let cause = difference["cause"].as_str().unwrap();
        assert_eq!(
            difference["reasons"].as_array().unwrap().len(),
            expected.len(),
            "{name}: {cause}"
        );
        expected
            .iter()
            .for_each(|words| assert!(cause.contains(words), "{name}: no `{words}` in: {cause}"));
    }
}

#[test]
#[ignore = "needs the i686 compiler"]
fn sizes_and_alignments_of_scalars() {
    let code = "#include <stddef.h>\n#include <stdint.h>\n#include <sys/time.h>
        struct job { int seq; long long at; int flags; };
        struct only_aligned { uint64_t at; };
        struct event { struct timeval when; short key; };
        struct node { char tag; void *next; size_t length; };
        struct __attribute__((packed)) hidden { char c; struct only_aligned in; };
        struct __attribute__((packed)) half_hidden { struct only_aligned in; long n; };";
    let found = Found::new("a.h", code, &X86);
    found.because("job", &["`long long` aligns to 8 on x86_64-linux-gnu and 4 on i686-linux-gnu"]);
    found.because("only_aligned", &["64-bit integer"]);
    found.because(
        "event",
        &["inherited from `struct timeval`: `long` is 8 bytes on x86_64-linux-gnu and 4 bytes on"],
    );
    found.because("node", &["pointers are 8 bytes", "`size_t` is `unsigned long` (8 bytes)"]);
    found.because("half_hidden", &["`long` is 8 bytes"]);
    assert!(found.get("hidden").is_none());
}

#[test]
#[ignore = "needs the i686 compiler"]
fn what_the_source_does_for_each_target() {
    let code = "#ifdef __x86_64__\n#define WIDE(x) x\n#else\n#define WIDE(x)\n#endif
        struct extra { int a; WIDE(int pad;) int b; };
        struct length { char bytes[sizeof(long)]; };
        struct packed { char a; int b; } WIDE(__attribute__((packed)));
        struct aligned { char a; char b WIDE(__attribute__((aligned(4)))); };
        struct grouped { WIDE(union {) int a; WIDE(char b; };) };
        struct item { long long n; }; struct list { int count; struct item items[]; };
        struct reserved { int a; WIDE(int : 32;) int b; };";
    let found = Found::new("a.h", code, &X86);
    found.because("extra", &["has `pad` only on x86_64-linux-gnu"]);
    found.because("length", &["`bytes` in `length` has 8 elements"]);
    found.because("packed", &["is packed to 1 (on x86_64-linux-gnu)"]);
    found.because("aligned", &["`b` in `aligned` is declared to align to 4"]);
    found.because(
        "grouped",
        &["groups its members in other ways", "has `b` only on x86_64-linux-gnu"],
    );
    found.because("list", &["inherited from `struct item`: `long long` aligns"]);
    found.because("reserved", &["do not settle why the gap before `b`"]);
    assert_eq!(found.get("reserved").unwrap()["settled"], false);
}

#[test]
#[ignore = "needs the i686 compiler"]
fn type_expressions_come_down_to_the_same_causes() {
    let types = [
        "--type",
        "long",
        "--type",
        "unsigned long[2][3]",
        "--type",
        "int (*)(int)",
        "--type",
        "char *[4]",
    ];
    let arguments =
        [&["compare", "--format", "json"], &types[..], &target_arguments(&X86)].concat();
    let found: Value = serde_json::from_str(&Project::new().run(&arguments).ok()).unwrap();
    let causes = found["causes"].as_array().unwrap();
    assert!(
        causes.len() == 2
            && causes.iter().all(|cause| cause["types"].as_array().unwrap().len() == 2),
        "{causes:#?}"
    );
}

#[test]
#[ignore = "needs the s390x compiler"]
fn bit_fields_in_the_same_place_take_other_bits() {
    let code = "struct ctl { unsigned mode : 3; }; struct holder { struct ctl c; }; struct whole \
        { unsigned a : 8; };";
    let found = Found::new("a.h", code, &["x86_64-linux-gnu", "s390x-linux-gnu"]);
    assert_eq!(
        found.get("ctl").unwrap()["rows"],
        serde_json::json!([{"member": "mode", "fact": "mask", "values": ["07", "e0"]}])
    );
    found.because(
        "holder",
        &["inherited from `struct ctl`: bit-fields fill each byte from the low bit"],
    );
    assert_eq!(found.get("holder").unwrap()["rows"][0]["member"], "c.mode");
    assert!(found.get("whole").is_none());
}

#[test]
#[ignore = "needs clang-19 and the aarch64 compiler"]
fn microsofts_bit_fields() {
    let code = "struct types { char a : 3; int b : 3; }; struct after \
        { unsigned ticks : 21; char chan; };";
    let found = Found::new("a.h", code, &ABIS);
    found.because(
        "types",
        &["MSVC starts a new bit-field unit when the type changes (on aarch64-pc-windows-msvc)"],
    );
    found.because("after", &["MSVC keeps the rest of a bit-field unit"]);
}

#[test]
#[ignore = "needs clang-19 and the aarch64 compiler"]
fn the_two_cxx_abis() {
    let code =
        "struct Shape { virtual void area(); short sides; }; struct Tile : Shape { short hue; };
        struct A {}; struct B {}; struct Handle : A, B { int fd; };
        struct Root { int id; }; struct Mid : virtual Root { int m; };
        struct Face { virtual void f(); }; struct Shares : virtual Face { long long n; };
        struct Dies { virtual ~Dies(); };";
    let found = Found::new("a.hpp", code, &ABIS);
    assert!(found.get("Shape").is_none());
    found.because("Tile", &["base's tail padding reused (on aarch64-linux-gnu)"]);
    found.because("Handle", &["an empty base"]);
    found.because("Mid", &["vbptr", "before its virtual bases"]);
    found.because("Shares", &["a virtual base with no data shares the vptr", "vbptr"]);
    found.because("Dies", &["one slot for the destructor"]);
}

/// Random records, some of which hold earlier ones.
fn random_records(seed: u64, count: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let scalars = ["char", "short", "int", "long", "long long", "double", "long double", "void *"];
    let record = |number: usize| {
        let member = |index: usize| match (random.u8(0..9), scalars[random.usize(..scalars.len())])
        {
            (0, _) if number > 0 => format!("r{} m{index};", random.usize(..number)),
            (1, scalar) => format!("{scalar} m{index}[3];"),
            (2, scalar) => format!("union {{ {scalar} m{index}; char n{index}[5]; }};"),
            (3 | 4, _) => {
                format!("unsigned {} m{index} : {};", scalars[random.usize(0..5)], random.u8(1..8))
            }
            (_, scalar) => format!("{scalar} m{index};"),
        };
        let body: String = (0..2 + number % 5).map(member).collect();
        format!(
            "#pragma pack({})\ntypedef struct {{ {body} }} r{number};\n",
            ["", "", "", "", "1", "", "2"][number % 7]
        )
    };
    (0..count).map(record).collect()
}

#[test]
#[ignore = "needs clang-19 and the i686, s390x and armhf compilers"]
fn random_records_differ_where_their_layouts_do_and_for_a_known_cause() {
    let code = random_records(5, 300);
    let project = Project::with("a.h", &code);
    for other in
        ["i686-linux-gnu", "s390x-linux-gnu", "arm-linux-gnueabihf", "i686-pc-windows-msvc"]
    {
        let targets = ["x86_64-linux-gnu", other];
        let found = Found::new("a.h", &code, &targets);
        let report = project
            .measure(&[&["a.h", "--no-run", "--expand"], &target_arguments(&targets)[..]].concat());
        for (a, b) in report.targets[0].types.iter().zip(&report.targets[1].types) {
            let [a_facts, b_facts] = [a, b].map(|layout| {
                let places = layout
                    .member_paths()
                    .into_iter()
                    .map(|(_, member)| (member.bits(), member.mask.clone(), member.precision));
                (layout.size, layout.align, places.collect::<Vec<_>>())
            });
            assert_eq!(found.get(&a.name).is_some(), a_facts != b_facts, "{} on {other}", a.name);
        }
        for difference in found.differences() {
            assert_eq!(difference["settled"], true, "{other}: {}", difference["cause"]);
        }
        // One source without conditions leaves only the target to blame.
        for cause in found.0["causes"].as_array().unwrap() {
            assert!(
                ["scalar_size", "scalar_align", "byte_order", "bit_fields", "float_format"]
                    .contains(&cause["kind"].as_str().unwrap()),
                "{other}: {cause}"
            );
        }
    }
}

#[test]
#[ignore = "needs clang-19 and libc++"]
fn the_cxx_library_is_the_cause_and_not_its_insides() {
    let project =
        Project::with("a.hpp", "#include <string>\nstruct User { std::string name; int id; };");
    let clang = ["a.hpp", "--target", "host@clang-19", "--format", "json"];
    for options in [&[][..], &["--expand"]] {
        project.run(&[&["measure", "-o", "gnu.json"], options, &clang].concat()).ok();
        let output = project
            .run(&[&["compare", "gnu.json"], &clang[..], &["--", "-stdlib=libc++"]].concat())
            .ok();
        Found(serde_json::from_str(&output).unwrap())
            .because("User", &["the C++ library is libstdc++"]);
    }
}
