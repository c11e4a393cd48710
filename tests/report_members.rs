//! Members whose insides or bits need care: in the reports, the assertions and a new order.

mod common;

use std::process::Command;

use common::{Project, Ran};

const WIDE_BOOL: &str = "struct s { char a; long b; bool wide : 3; unsigned char c : 2; long d; };";

const ARRAYS: &str = "struct item { char tag; long value; char rest[64]; };
struct pair { short a; int b; };
struct list { char a; long n; struct item none[0]; char b[56]; char c; _Atomic struct pair both;
              struct item items[]; };";

fn output(project: &Project, arguments: &str) -> String {
    let text = project.run(&Vec::from_iter(arguments.split(' '))).ok();
    text.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ") + "\n").collect()
}

#[track_caller]
fn shows(text: &str, piece: &str) {
    assert!(text.contains(piece), "no `{piece}` in:\n{text}");
}

#[test]
fn all_the_declared_bits_of_a_bool_are_its_own() {
    let project = Project::with("a.hpp", WIDE_BOOL);
    let show = |format| output(&project, &format!("measure a.hpp --explain --format {format}"));
    shows(&show("text"), "16:0 3 bits wide bool mask 01; uses 1 of its 3 bits\n16:3 2 bits c ");
    shows(&show("text"), "16:5 3 bits (spare bits) the rest of the byte");
    shows(&show("markdown"), "| 16:0 | 3 bits | wide |");
    shows(&show("csv"), ",128,1,0x01,");
    for format in ["html", "svg"] {
        shows(&show(format), "wide bool\noffset 16:0, 3 bits\n");
    }
    assert!(!show("json").contains("do not settle"));
}

#[test]
fn a_new_order_keeps_the_declared_width() {
    let text = output(&Project::with("a.hpp", WIDE_BOOL), "reorder a.hpp");
    shows(&text, "32 -> 24");
    shows(&text, "bool wide : 3;");
}

#[test]
fn the_element_of_an_empty_array_is_shown_and_takes_no_room() {
    let project = Project::with("a.h", ARRAYS);
    let show =
        |format| output(&project, &format!("measure a.h --type list --expand --format {format}"));
    let text = show("text");
    shows(&text, "flexible array; first element shown\n88 1 ├ tag char");
    shows(&text, "89 7 ├ (hole)\n96 8 ├ value long");
    shows(&text, "80 2 ├ a short");
    shows(&text, "16 56 b char[56] spans cache lines 0-1\n72 1 c char");
    shows(&text, "waste 14 of 88 bytes");
    assert_eq!(text.matches("cache line").count(), 1, "{text}");
    shows(&show("csv"), "items[0].value,long,2,96,8,");
    let picture = show("svg");
    shows(&picture, "items (at 88, no bytes)");
    assert!(!picture.contains("<title>value"), "{picture}");
}

#[test]
fn assertions_and_orders_stay_out_of_atomics_and_empty_arrays() {
    let project = Project::with("a.h", ARRAYS);
    output(&project, "measure a.h --expand --format c-asserts -o check.c");
    let mut gcc = Command::new("gcc");
    Ran::of(gcc.args(["-fsyntax-only", "-Werror"]).arg(project.path("check.c"))).ok();
    let text = output(&project, "reorder a.h --type list");
    shows(&text, "88 -> 80");
    shows(&text, "struct item items[];\n};");
}
