//! Each set of kernels touches the address and the width that it claims, on its own CPU or under qemu.
#![cfg(target_os = "linux")]

mod common;

use std::process::Command;

use common::{Project, Ran, repo};

/// Builds `tests/bench/reach.c` over one set of kernels, runs it, and gives the widths that passed.
fn reach(kernels: &str, compiler: &[&str], emulator: Option<&str>) -> String {
    let project = Project::new();
    let program = project.path("reach");
    let mut build = Command::new(compiler[0]);
    build
        .args(&compiler[1..])
        .args(["-O2", "-Wall", "-Wextra", "-Werror", "-I."])
        .current_dir(repo("probes/access"));
    build.args([kernels, "common.c"]).arg(repo("tests/bench/reach.c")).arg("-o").arg(&program);
    Ran::of(build.args(emulator.map(|_| "-static"))).ok();
    match emulator {
        Some(emulator) => Ran::of(Command::new(emulator).arg(&program)).ok(),
        None => Ran::of(&mut Command::new(&program)).ok(),
    }
}

fn linked_widths() -> String {
    layoutprobe::access::Kernels::available()
        .map(|kernels| format!(" {}", kernels.width()))
        .collect()
}

#[test]
#[cfg(target_arch = "x86_64")]
fn x86_64_kernels_touch_what_they_claim() {
    assert!(linked_widths().starts_with(" 1 2 4 8 16"));
    assert_eq!(reach("x86_64.c", &["gcc"], None), format!("x86-64{}", linked_widths()));
}

#[test]
fn portable_kernels_touch_what_they_claim() {
    assert!(reach("portable.c", &["gcc"], None).starts_with("portable 1 2 4"));
}

#[test]
#[cfg(target_arch = "x86_64")]
#[ignore = "needs clang-19"]
fn kernels_hold_with_clang() {
    assert_eq!(reach("x86_64.c", &["clang-19"], None), format!("x86-64{}", linked_widths()));
    assert_eq!(reach("portable.c", &["clang-19"], None), "portable 1 2 4 8");
}

#[test]
#[ignore = "needs the AArch64 cross compiler, clang-19 and qemu"]
fn aarch64_kernels_touch_what_they_claim() {
    for compiler in [&["aarch64-linux-gnu-gcc"][..], &["clang-19", "--target=aarch64-linux-gnu"]] {
        assert_eq!(reach("aarch64.c", compiler, Some("qemu-aarch64")), "aarch64 1 2 4 8 16");
    }
}

#[test]
#[ignore = "needs cross compilers and qemu"]
fn portable_kernels_hold_on_cpus_that_are_big_endian_or_32_bit_or_trap() {
    for (compiler, emulator, widths) in [
        ("riscv64-linux-gnu-gcc", "qemu-riscv64", "1 2 4 8"),
        ("s390x-linux-gnu-gcc", "qemu-s390x", "1 2 4 8"),
        ("sparc64-linux-gnu-gcc", "qemu-sparc64", "1 2 4 8"),
        ("arm-linux-gnueabihf-gcc", "qemu-arm", "1 2 4"),
    ] {
        assert_eq!(
            reach("portable.c", &[compiler], Some(emulator)),
            format!("portable {widths}"),
            "{compiler}"
        );
    }
}

#[test]
#[ignore = "needs clang-19"]
fn kernels_assemble_for_macos_and_windows() {
    let project = Project::new();
    for (kernels, target) in [
        ("aarch64.c", "arm64-apple-macos"),
        ("x86_64.c", "x86_64-apple-macos"),
        ("x86_64.c", "x86_64-w64-mingw32"),
        ("portable.c", "x86_64-pc-windows-msvc"),
    ] {
        let mut build = Command::new("clang-19");
        build
            .args(["-target", target, "-ffreestanding", "-O2", "-Wall", "-Werror", "-c", "-o"])
            .arg(project.path("o"));
        Ran::of(build.arg(repo("probes/access").join(kernels))).ok();
    }
}
