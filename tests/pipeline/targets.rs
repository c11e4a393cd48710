use layoutprobe::Evidence;
use layoutprobe::model::ByteOrder;

use crate::common::{OBJECT_TARGETS, Project, RUN_TARGETS, Ran, target_arguments};
use crate::{layout, map, script};

const HEADER: &str = "#include <stddef.h>\n#include <stdint.h>
                      struct s { uint8_t c; uint64_t wide; size_t n; }; struct bits { unsigned mode : 3; };";

#[test]
#[ignore = "needs the cross toolchains, qemu and wine"]
fn every_target_runs_or_says_why_not() {
    let targets = [
        RUN_TARGETS,
        OBJECT_TARGETS,
        &["msp430-none-elf", "mips-unknown-linux-gnu", "arm64-apple-ios17.0"],
    ]
    .concat();
    let report =
        Project::with("a.h", HEADER).measure(&[vec!["a.h"], target_arguments(&targets)].concat());
    let mut sizes = Vec::new();
    for (target, name) in report.targets.iter().zip(targets) {
        let runs = RUN_TARGETS.contains(&name);
        assert_eq!(
            (target.target.as_str(), target.types[0].evidence),
            (name, if runs { Evidence::Run } else { Evidence::Object })
        );
        assert_eq!(
            runs,
            !target.notes.iter().any(|note| note.to_string().contains("read from the object file")),
            "{name}"
        );
        let mask = target.types[1].members[0].mask.as_deref().unwrap();
        assert_eq!(mask, if target.byte_order == ByteOrder::Big { "e0" } else { "07" }, "{name}");
        sizes.push(target.types[0].size);
    }
    assert_eq!(
        sizes,
        [
            24, 24, 16, 16, 24, 24, 24, 24, 24, 24, 24, 14, 24, 24, 24, 24, 24, 24, 24, 24, 24, 11,
            12, 24, 24
        ]
    );
}

#[test]
#[ignore = "needs clang and the cross toolchains"]
fn a_compiler_for_another_target_is_never_taken() {
    let project = Project::with("a.h", HEADER);
    for (arguments, words) in [
        ("--target x86_64-linux-musl@gcc", "builds for x86_64-linux-gnu"),
        ("--target host@aarch64-linux-gnu-gcc", "--target aarch64-linux-gnu"),
        ("-- -m32", "--target i686-linux-gnu"),
        ("--target mips-linux-gnu@gcc", "builds for x86_64-linux-gnu"),
        (
            "--target aarch64-linux-gnu@clang-19 -- --target=i686-linux-gnu",
            "not for aarch64-linux-gnu",
        ),
        ("--target x86_64-windoes-msvc", "x86_64-pc-windows-msvc"),
        ("--target banana", "unknown target"),
    ] {
        project
            .run(&[vec!["measure", "a.h"], arguments.split(' ').collect()].concat())
            .refused(&[words]);
    }
    assert_eq!(
        project.measure(&["a.h", "--target", "@s390x-linux-gnu-gcc"]).targets[0].triple,
        "s390x-linux-gnu"
    );
    assert_eq!(
        project.measure(&["a.h", "--target", "armv7-unknown-linux-gnueabihf"]).targets[0].target,
        "arm-linux-gnueabihf"
    );
}

#[test]
#[ignore = "needs clang and avr-gcc"]
fn a_target_without_headers_borrows_none_of_this_machines() {
    let project = Project::with("a.h", "#include <sys/time.h>\nstruct s { struct timeval t; };");
    for target in [
        "arm64-apple-ios",
        "mips-unknown-linux-gnu",
        "thumbv7em-none-eabi",
        "x86_64-pc-windows-msvc",
    ] {
        project.run(&["measure", "a.h", "--target", target]).refused(&["sys/time.h", "--sysroot"]);
    }
    project.write("root/usr/include/sys/time.h", "struct timeval { long s, us; };");
    assert_eq!(
        layout(
            &project.measure(&["a.h", "--target", "mips-unknown-linux-gnu", "--sysroot", "root"]),
            "s"
        )
        .size,
        8
    );
    project.write(
        "b.hpp",
        "#include <cstdint>\n#include <cstddef>\nstruct s { std::uint8_t c; std::size_t n; };",
    );
    for (target, size) in [("avr", 3), ("arm64-apple-ios", 16), ("i686-pc-windows-msvc", 8)] {
        assert_eq!(layout(&project.measure(&["b.hpp", "--target", target]), "s").size, size);
    }
    // clang's own header would say 2 bytes, where Microsoft's says 4.
    project.write("c.h", "#include <stdint.h>\nstruct fast { int_fast16_t n; };");
    assert!(
        project.measure(&["c.h", "--target", "i686-pc-windows-msvc"]).targets[0].skipped[0]
            .reason
            .to_string()
            .contains("int_fast16_t")
    );
}

#[test]
#[ignore = "needs avr-gcc"]
fn a_table_larger_than_a_16_bit_array_is_read_whole() {
    let source: String = (0..1500)
        .map(|n| format!("struct s{n} {{ char c[{}]; long l; int b : 3; }};\n", n % 50 + 1))
        .collect();
    let report = Project::with("a.h", source).measure(&["a.h", "--target", "avr"]);
    assert_eq!(map(layout(&report, "s1499")), "c@0:50 l@50:4 b@432+3");
    assert!(layout(&report, "s1499").members.iter().all(|member| member.evidence.is_none()));
}

#[test]
fn with_no_linker_the_object_is_read_and_the_report_says_so() {
    let project = Project::with("a.h", HEADER);
    let compiler = script(
        &project,
        "cc",
        "case \"$*\" in *-Wl,*) echo 'ld: not found' >&2; exit 1;; esac; exec gcc \"$@\"",
    );
    let report = project.measure(&["a.h", "--target", &format!("host@{compiler}")]);
    assert_eq!(
        (layout(&report, "s").evidence, report.targets[0].runner.name()),
        (Evidence::Object, "none")
    );
    assert!(report.targets[0].notes[0].to_string().contains("no linker"));
}

#[test]
fn targets_lists_this_machine() {
    let listing: serde_json::Value = serde_json::from_str(
        &Ran::of(&mut Project::new().command(&["targets", "--format", "json"])).ok(),
    )
    .unwrap();
    let host = listing["targets"]
        .as_array()
        .unwrap()
        .iter()
        .find(|target| target["host"] == true)
        .unwrap();
    assert_eq!((&host["runner"], &host["compiler"]["family"]), (&"native".into(), &"gcc".into()));
}
