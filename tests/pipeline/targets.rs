use std::process::Command;

use layoutprobe::Evidence;
use layoutprobe::model::{ByteOrder, Note};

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
        "thumbv7em-none-eabi@clang-19",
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

#[test]
#[ignore = "needs clang and arm-none-eabi-gcc"]
fn cortex_m_has_the_enums_of_its_gcc_or_says_whose_they_are() {
    let project = Project::with(
        "a.h",
        "enum k { A, B }; struct s { enum k k; char c; };
         #ifdef __ARM_PCS_VFP
         struct hard { char version[__ARM_ARCH]; };
         #endif",
    );
    for (target, flags, hard) in [
        ("thumbv6m-none-eabi", "", None),
        ("thumbv7em-none-eabi", "", None),
        ("thumbv7em-none-eabihf", "", Some(7)),
        ("thumbv7em-none-eabihf", "-mcpu=cortex-m7 -mfpu=fpv5-d16", Some(7)),
        ("thumbv8m.main-none-eabihf@arm-none-eabi-gcc", "", Some(8)),
        ("armv7r-none-eabihf", "", Some(7)),
    ] {
        let flags = flags.split_whitespace().collect();
        let report = project.measure(&[vec!["a.h", "--target", target, "--"], flags].concat());
        assert_eq!(layout(&report, "s").size, 2, "{target}");
        assert_eq!(report.targets[0].layout("hard").map(|layout| layout.size), hard, "{target}");
    }
    for (flag, size) in [("-O0", 8), ("-fshort-enums", 2)] {
        let report =
            project.measure(&["a.h", "--target", "thumbv7m-none-eabi@clang-19", "--", flag]);
        let says_whose = report.targets[0].notes.contains(&Note::ClangEnums);
        assert_eq!((layout(&report, "s").size, says_whose), (size, size == 8));
    }
}

#[test]
#[ignore = "needs clang and the cross toolchains"]
fn the_target_that_a_refusal_names_takes_the_same_flags() {
    let project = Project::with("a.h", "struct s { char c; void *p; };");
    for (target, flag, named, size) in [
        ("host", "-mx32", "x86_64-linux-gnux32", 8),
        ("host@gcc", "-m32", "i686-linux-gnu@gcc", 8),
        ("aarch64-linux-gnu", "-mbig-endian", "aarch64_be-linux-gnu", 16),
        ("aarch64-linux-gnu", "-mabi=ilp32", "aarch64-linux-gnu_ilp32", 8),
        ("arm-linux-gnueabihf", "-mfloat-abi=soft", "arm-linux-gnueabi", 8),
        ("s390x-linux-gnu@s390x-linux-gnu-gcc", "-m31", "s390-linux-gnu@s390x-linux-gnu-gcc", 8),
        ("mips-linux-gnu", "-EL", "mipsel-linux-gnu", 8),
        ("thumbv7em-none-eabi", "-mcpu=cortex-m0", "thumbv6m-none-eabi", 8),
        ("host@clang-19", "--target=aarch64-linux-android21", "aarch64-linux-android@clang-19", 16),
    ] {
        let said = project.run(&["measure", "a.h", "--target", target, "--", flag]).refused(&[]);
        let advice = said.split_once("pass --target ").unwrap_or_else(|| panic!("{said}")).1;
        assert_eq!(advice.split([',', '\n']).next(), Some(named));
        let report = project.measure(&["a.h", "--target", named, "--", flag]);
        assert_eq!(layout(&report, "s").size, size, "{named}");
    }
}

#[test]
#[ignore = "needs clang"]
fn clang_with_no_musl_does_not_run_on_glibc_in_its_name() {
    let project = Project::with("a.h", HEADER);
    let report = project.measure(&["a.h", "--target", "x86_64-linux-musl@clang-19"]);
    assert_eq!(layout(&report, "s").evidence, Evidence::Object);
}

#[test]
#[ignore = "needs clang and the cross toolchains"]
fn every_name_of_rustc_works_and_has_the_pointers_that_rustc_gives_it() {
    let rustc = |arguments: &[&str]| Ran::of(Command::new("rustc").args(arguments)).ok();
    let list = rustc(&["--print", "target-list"]);
    // clang 19 writes no object file for these.
    let is_built = |name: &&str| !["csky", "xtensa", "nvptx"].iter().any(|n| name.starts_with(n));
    let names: Vec<&str> = list.lines().filter(is_built).collect();
    let project = Project::with("a.h", "struct s { char c; void *p; unsigned bits : 3; };");
    let report = project.measure(&[vec!["a.h", "--no-run"], target_arguments(&names)].concat());
    assert!(names.len() > 250 && report.targets.len() == names.len());
    for (target, name) in report.targets.iter().zip(names) {
        let cpu = if name == "avr-none" { "-Ctarget-cpu=atmega328p" } else { "-Copt-level=0" };
        let set = rustc(&["--print=cfg", "--target", name, cpu]);
        let order = if target.byte_order == ByteOrder::Big { "big" } else { "little" };
        let width = target.types[0].members[1].size * 8;
        assert!(set.contains(&format!("target_pointer_width=\"{width}\"")), "{name}");
        assert!(set.contains(&format!("target_endian=\"{order}\"")), "{name}");
        let is_stand_in =
            target.notes.iter().any(|note| note.to_string().contains("does not know"));
        assert!(is_stand_in || !name.contains("vxworks"), "{name}");
    }
}
