//! The commands `at` and `decode`.

mod common;

use std::fs::File;

use common::{Project, Ran};
use serde_json::Value;

const SOURCE: &str = "
    struct hop { char kind; short port; };
    struct packet { char tag; struct hop route[4]; union { int number; char text[6]; };
                    unsigned low : 3, high : 9; short grid[2][3]; };
    struct message { int length; char kind; struct hop hops[]; };
    struct line { char text[12]; };";

fn json(project: &Project, arguments: &str) -> Value {
    let arguments = Vec::from_iter(arguments.split(' ').chain(["--format", "json"]));
    serde_json::from_str(&project.run(&arguments).ok()).unwrap()
}

/// Each match as `type path@offset:size`.
fn at(project: &Project, arguments: &str) -> String {
    let found = json(project, &format!("at {arguments}"));
    let each = found["matches"].as_array().unwrap().iter().map(|own| {
        let (name, path) = (own["type"].as_str().unwrap(), own["path"].as_str().unwrap_or("-"));
        format!("{name} {path}@{}:{}", own["offset"], own["size"])
    });
    Vec::from_iter(each).join(", ")
}

fn values(object: &Value) -> String {
    let each =
        object["values"].as_array().unwrap().iter().map(|own| {
            format!("{}={}", own["path"].as_str().unwrap(), own["value"].as_str().unwrap())
        });
    Vec::from_iter(each).join(" ")
}

#[test]
fn at_goes_through_arrays_unions_and_bit_fields_of_sources_and_saved_reports() {
    let project = Project::with("a.h", SOURCE);
    project.run(&["measure", "a.h", "--format", "json", "-o", "a.json"]).ok();
    for input in ["a.h", "a.json"] {
        let packet = |offset: &str| at(&project, &format!("{offset} {input} -t packet"));
        assert_eq!(packet("0x11"), "packet route[3].port@16:2");
        assert_eq!(packet("1"), "packet -@1:1");
        assert_eq!(packet("7"), "packet -@7:1");
        assert_eq!(packet("21"), "packet number@20:4, packet text[1]@21:1");
        assert_eq!(packet("25"), "packet text[5]@25:1");
        assert_eq!(packet("27"), "packet -@26:2");
        assert_eq!(packet("28"), "packet low@28:1, packet high@28:2");
        assert_eq!(packet("38"), "packet grid[1][1]@38:2");
        assert_eq!(packet("44"), "");
        assert_eq!(at(&project, &format!("48 {input} -t message")), "message hops[10].port@48:2");
        let starting = "packet route[0].port@4:2, message kind@4:1";
        assert_eq!(at(&project, &format!("4 {input}")), starting);
    }
    assert!(project.run(&["at", "44", "a.h", "-t", "packet"]).ok().contains("past the end"));
    project.run(&["at", "0058", "a.h"]).refused(&["0x"]);
    project.run(&["at", "0", "a.json", "-t", "packt"]).refused(&["did you mean `packet`"]);
}

#[test]
fn a_name_that_two_bases_have_is_qualified() {
    let source = "struct A { int x; }; struct L : A { int l; }; struct R : A {};
                  struct V { int v; }; struct D : L, R, virtual V { virtual void f(); };";
    let project = Project::with("a.hpp", source);
    let paths = ["0", "12", "16", "20"].map(|offset| at(&project, &format!("{offset} a.hpp -t D")));
    assert_eq!(paths, ["D vptr@0:8", "D l@12:4", "D R::A::x@16:4", "D v@20:4"]);
}

#[test]
fn a_flexible_array_takes_the_rest_or_what_is_asked() {
    let project = Project::with("a.h", SOURCE);
    let hex = "decode a.h -t message --hex-data 020000000700";
    let found = json(&project, &format!("{hex}01000200030004000500"));
    let expected = "length=2 kind=7 hops[0].kind=1 hops[0].port=2 hops[1].kind=3 hops[1].port=4";
    assert_eq!(values(&found["objects"][0]), expected);
    let found = json(&project, &format!("{hex}01000200090000000800050006ff --count 2 --tail 1"));
    assert_eq!(found["objects"][1]["offset"], 10);
    assert_eq!(values(&found["objects"][1]), "length=9 kind=8 hops[0].kind=5 hops[0].port=-250");
}

#[test]
fn records_stream_and_a_short_input_says_how_short() {
    let project = Project::with("a.h", SOURCE);
    project.write("data", b"..\x01\x00\x02\x00\x03\xee\x04\x00\x05");
    let found = json(&project, "decode a.h -t hop --data data --skip 2 --count 2");
    assert_eq!(values(&found["objects"][1]), "kind=3 port=4");
    assert_eq!(found["objects"][0].get("padding"), None);
    assert_eq!(found["objects"][1]["padding"][0]["bytes"], "ee");
    let hop = ["decode", "a.h", "-t", "hop", "--format", "json"];
    let mut piped =
        project.command(&[&hop[..], &["--data", "-", "--skip=2", "--count=4"]].concat());
    let ran = Ran::of(piped.stdin(File::open(project.path("data")).unwrap()));
    assert_eq!(serde_json::from_str::<Value>(&ran.stdout).unwrap(), found);
    assert!(ran.status == Some(2) && ran.stderr.contains("7 bytes short"), "{ran:?}");
    let run = |more: &[&str]| project.run(&[&hop[..], more].concat());
    run(&["--hex-data", "01"]).refused(&["3 bytes short", "needs 4 bytes"]);
    run(&["--data", "data", "--skip", "0x10"]).refused(&["5 bytes short"]);
    run(&["--data", "data", "-o", "data"]).refused(&["both an input and the output"]);
    run(&["--data", "data", "-o", "a.h"]).refused(&["both an input and the output"]);
    project.run(&["decode", "a.h", "--data", "data"]).refused(&["--type", "hop"]);
}

#[test]
fn decoded_text_acts_on_no_terminal_and_no_spreadsheet() {
    let project = Project::with("a.h", SOURCE);
    project.write("data", b"=1\x1b[\xc2\x9b\xe2\x80\xae\xff\0\x07");
    for format in ["text", "json", "csv"] {
        let arguments = ["decode", "a.h", "-t", "line", "--data", "data", "--format", format];
        let text = project.run(&arguments).ok();
        assert!(text.bytes().all(|c| c == b'\n' || (b' '..=b'~').contains(&c)), "{text}");
        let row = r#"text,'=1\x1b[\u{9b}\u{202e}\xff,"after the NUL: ""\x07""""#;
        assert!(format != "csv" || text.contains(row), "{text}");
    }
}
