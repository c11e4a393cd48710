//! Random C records, with the compiler as the judge of what we report.

use std::process::Command;

use fastrand::Rng;
use layoutprobe::model::diff;

use crate::common::{Project, RUN_TARGETS, Ran, target_arguments};

const TYPEDEFS: &str = "typedef int loose __attribute__((aligned(1)));
typedef long long looser __attribute__((aligned(2)));
typedef int lanes __attribute__((vector_size(32)));\n";
const SCALARS: [&str; 11] = [
    "char",
    "short",
    "int",
    "long",
    "long long",
    "float",
    "double",
    "long double",
    "void *",
    "loose",
    "lanes",
];
const UNITS: [(&str, u32); 7] = [
    ("char", 8),
    ("unsigned short", 16),
    ("int", 16),
    ("unsigned long", 32),
    ("long long", 64),
    ("loose", 16),
    ("looser", 64),
];

fn members(rng: &mut Rng, earlier: usize, next: &mut usize, depth: u32) -> String {
    let member = |_| {
        *next += 1;
        let (name, scalar, (unit, bits)) =
            (format!("m{next}"), rng.choice(SCALARS).unwrap(), rng.choice(UNITS).unwrap());
        match rng.u32(..12) {
            0..=2 => format!("{unit} {name} : {};", rng.u32(1..=bits)),
            3 => format!("{unit} : {}; char {name};", rng.u32(0..=bits)),
            4 => format!("{scalar} {name}[{}];", rng.u32(1..5)),
            5 => {
                format!(
                    "{scalar} {name} __attribute__(({}));",
                    ["packed", "aligned(2)", "aligned(16)"][rng.usize(..3)]
                )
            }
            6 if earlier > 0 => format!("r{} {name};", rng.usize(..earlier)),
            7 if depth < 2 => {
                format!(
                    "{} {{ {} }};",
                    ["struct", "union"][rng.usize(..2)],
                    members(rng, earlier, next, depth + 1)
                )
            }
            _ => format!("{scalar} {name};"),
        }
    };
    (0..1 + Rng::with_seed(u64::from(depth) + earlier as u64).u32(..7))
        .map(member)
        .collect::<Vec<_>>()
        .join(" ")
}

pub fn records(seed: u64, count: usize) -> String {
    let mut rng = Rng::with_seed(seed);
    let record = |number| {
        let (pack, keyword) = (
            ["", "", "", "1", "2", "4"][rng.usize(..6)],
            if rng.u32(..6) == 0 { "union" } else { "struct" },
        );
        let attribute = ["", "", "", "", "__attribute__((packed))", "__attribute__((aligned(32)))"]
            [rng.usize(..6)];
        let body = members(&mut rng, number, &mut 0, 0);
        format!("#pragma pack({pack})\ntypedef {keyword} {attribute} {{ {body} }} r{number};\n")
    };
    TYPEDEFS.to_owned() + &(0..count).map(record).collect::<String>()
}

/// Static assertions confirm sizes and offsets. A bit-field has no offset, so the program writes it and compares.
pub fn confirm(compiler: &str, seed: u64) {
    let project = Project::with("a.h", records(seed, 150));
    let report = project.measure(&["a.h", "--target", &format!("host@{compiler}")]);
    assert_eq!(report.targets[0].types.len(), 150);
    let mut checks = String::new();
    for layout in &report.targets[0].types {
        let (name, size, align) = (&layout.name, layout.size, layout.align.unwrap());
        checks += &format!(
            "struct after_{name} {{ char c; {name} it; }};
             _Static_assert(sizeof({name}) == {size}, \"\");
             _Static_assert(offsetof(struct after_{name}, it) == {align}, \"\");\n"
        );
        for member in layout.leaves() {
            let (field, offset, size) = (member.label(), member.offset, member.size);
            checks += &match &member.mask {
                None => format!(
                    "_Static_assert(offsetof({name}, {field}) == {offset} && sizeof((({name} *)0)->{field}) == {size}, \"\");\n"
                ),
                Some(mask) => {
                    let bytes: String =
                        hex::decode(mask).unwrap().iter().map(|byte| format!("{byte},")).collect();
                    format!(
                        "{{ static {name} x; static unsigned char y[sizeof x] = {{ [{offset}] = {bytes} }};
                            x.{field} = -1; assert(!memcmp(&x, y, sizeof x)); }}\n"
                    )
                }
            };
        }
    }
    let includes = "#include <assert.h>\n#include <stddef.h>\n#include <string.h>\n#include \"a.h\"\n\
                    #pragma pack()";
    project.write("check.c", format!("{includes}\nint main(void) {{\n{checks}}}\n"));
    Ran::of(
        Command::new("sh")
            .args(["-c", &format!("{compiler} -w check.c && ./a.out")])
            .current_dir(project.path("")),
    )
    .ok();
}

#[test]
fn gcc_confirms_random_records() {
    (1..=3).for_each(|seed| confirm("gcc", seed));
}

#[test]
#[ignore = "needs clang"]
fn clang_confirms_random_records() {
    (4..=5).for_each(|seed| confirm("clang-19", seed));
}

#[test]
#[ignore = "needs the cross toolchains, qemu and wine"]
fn running_and_reading_the_object_agree_on_every_target() {
    let project = Project::with("a.h", records(6, 100));
    project.write(
        "b.hpp",
        crate::random_classes::Hierarchy::random(7, 30).source
            + "class Bits { int a : 3; bool b : 1; long long c : 40; virtual void f(); };",
    );
    let arguments = [vec!["a.h", "b.hpp"], target_arguments(RUN_TARGETS)].concat();
    let (run, read) =
        (project.measure(&arguments), project.measure(&[&arguments[..], &["--no-run"]].concat()));
    for (run, read) in run.targets.iter().zip(&read.targets) {
        assert!(
            run.types.len() > 120 && run.skipped == read.skipped,
            "{}: {:?}",
            run.target,
            read.skipped
        );
        for (a, b) in run.types.iter().zip(&read.types) {
            assert_eq!((a.evidence.name(), b.evidence.name()), ("run", "object"), "{}", run.target);
            assert_eq!((diff(a, b), &a.notes), (vec![], &b.notes), "{} on {}", a.name, run.target);
            // Agreement would prove nothing if both had fallen back on the debug info.
            let is_probed = |layout: &layoutprobe::Layout| {
                layout.leaves().iter().all(|leaf| leaf.evidence.is_none())
            };
            assert!(
                a.language.is_cxx() || (is_probed(a) && is_probed(b)),
                "{} on {}",
                a.name,
                run.target
            );
        }
    }
}
