//! The reasons behind `measure --explain`.

mod common;

use common::Project;
use layoutprobe::analysis::explain::explain;

/// Each gap of the type `s`, as `BITS: REASON`.
fn reasons(file: &str, code: &str, options: &[&str]) -> Vec<String> {
    let report = Project::with(file, code).measure(&[&[file], options].concat());
    let explained = explain(report.targets[0].layout("s").unwrap());
    explained.into_iter().map(|(gap, reason)| format!("{}: {reason}", gap.bit_size)).collect()
}

#[test]
fn holes_name_the_member_that_aligns() {
    assert_eq!(
        reasons("a.h", "struct s { char a; int count; _Alignas(16) char b; };", &[]),
        [
            "24: because `count` (int) aligns to 4",
            "64: because `b` (char) is declared to align to 16",
            "120: tail padding, so that the next array element is aligned to 16",
        ]
    );
}

#[test]
fn packing_shows_as_a_cap() {
    let found = reasons("a.h", "#pragma pack(2)\nstruct s { char a; int b; };", &[]);
    assert_eq!(found, ["8: because `b` (int) aligns to 4, capped at 2 by packing"]);
}

#[test]
fn spare_bits_have_their_reasons() {
    assert_eq!(
        reasons("a.h", "struct s { int a : 30; int b : 3; char c; short d; };", &[]),
        [
            "2: because `b` (int) would not fit in what is left of an aligned unit of 4 bytes",
            "5: the rest of the byte, which only another bit-field could use",
        ]
    );
}

#[test]
fn one_hole_can_have_two_reasons() {
    let found =
        reasons("a.h", "struct s { struct { short a; char b; }; _Alignas(8) char c[8]; };", &[]);
    let expected = "40: tail padding of the anonymous struct, which aligns to 2; then because `c` (char[8]) is declared to align to 8";
    assert_eq!(found, [expected]);
}

#[test]
fn a_gap_that_alignment_does_not_give_is_not_blamed_on_it() {
    let found = reasons("a.h", "struct s { char a; int : 32; int b; };", &[]);
    assert!(
        found.len() == 1 && found[0].starts_with("56: the measured facts do not settle why"),
        "{found:?}"
    );
}

#[test]
fn bases_and_empty_classes() {
    let found =
        reasons("a.hpp", "struct Pod { int i; char c; }; struct s : Pod { char z[4]; };", &[]);
    assert_eq!(found, ["24: tail padding of base `Pod`, which is not reused"]);
    let found = reasons("a.hpp", "struct E {}; struct s : E { E again; char z; };", &[]);
    assert_eq!(found, ["8: because base `E` is empty, but has an address of its own"]);
    assert!(reasons("a.hpp", "struct s {};", &[])[0].contains("an address of its own"));
}

#[test]
#[ignore = "needs clang-19"]
fn microsofts_rules() {
    let msvc = ["--target", "i686-pc-windows-msvc"];
    let found = reasons("a.h", "struct s { int a : 8; short b : 16; short c; };", &msvc);
    assert_eq!(
        found,
        ["24: because `b` (short) starts a new storage unit, behind that of `a` (int)"]
    );
    let found = reasons("a.hpp", "struct s { virtual void f(); char a[8]; double b; };", &msvc);
    assert_eq!(found, ["32: because the vptr is padded to the alignment of the class, 8"]);
}
