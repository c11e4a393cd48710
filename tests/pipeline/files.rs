//! Files as people really save them.

use crate::common::Project;
use crate::{layout, map};

const CLEAN: &str =
    "#include \"other.h\"\nstruct s {\n    char c; // note\n    double größe;\n    other o;\n};\n";

fn measure(name: &str, bytes: &[u8], more: &[&str]) {
    let project = Project::with(name, bytes);
    std::fs::write(project.path(name).with_file_name("other.h"), "typedef int other;").unwrap();
    let report = project.measure(&[&[name], more].concat());
    let s = layout(&report, "s");
    assert_eq!(
        (map(s).as_str(), s.file.as_deref(), s.line),
        ("c@0:1 größe@8:8 o@16:4", Some(name), Some(2)),
        "{name}"
    );
}

fn with_comment(comment: &[u8]) -> Vec<u8> {
    let (before, after) = CLEAN.split_once("note").unwrap();
    [before.as_bytes(), comment, after.as_bytes()].concat()
}

#[test]
fn encodings_and_line_ends_give_the_clean_result() {
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n"))
            .encode_utf16()
            .flat_map(order)
            .collect::<Vec<u8>>()
    };
    measure("crlf.h", CLEAN.replace('\n', "\r\n").as_bytes(), &[]);
    measure("bom.h", format!("\u{feff}{}", CLEAN.trim_end()).as_bytes(), &[]);
    measure("in/le.cpp", &utf16(u16::to_le_bytes), &[]);
    measure("be.h", &utf16(u16::to_be_bytes), &[]);
    measure("latin1.h", &with_comment(b"caf\xe9"), &[]);
    measure("gbk.h", &with_comment(b"\xd6\xd0\xce\xc4"), &[]);
    measure("names.h", &encoding_rs::WINDOWS_1252.encode(CLEAN).0, &["--encoding", "latin1"]);
}

#[test]
fn any_path_works() {
    for name in [
        "my files/a b.h",
        "头文件/结构.h",
        "it's/\"quoted\".h",
        "a>\"b/$(c)`d`;#.h",
        "back\\slash/new\nline.h",
        "./-dash.h",
    ] {
        measure(name, CLEAN.as_bytes(), &[]);
    }
}

#[test]
fn what_would_mislead_a_compiler_is_named() {
    let trap = b"struct s {\n    double a; // \xd5\x5c\n    double b;\n    double c;\n};\n";
    let project = Project::with("trap.h", trap);
    project.run(&["measure", "trap.h"]).refused(&["trap.h:2", "0x5C", "--encoding"]);
    assert_eq!(layout(&project.measure(&["trap.h", "--encoding", "gbk"]), "s").size, 24);
    project.write("includes.h", "#include \"trap.h\"\nstruct t { struct s s; };");
    project.run(&["measure", "includes.h"]).refused(&["trap.h:2", "0x5C"]);
    for source in [
        "struct s {\n\u{a0}\u{a0}int\u{a0}i;\n};",
        "struct t;\n#pragma\u{a0}pack(1)\nstruct s { char c; int i; };",
    ] {
        Project::with("web.h", source)
            .run(&["measure", "web.h"])
            .refused(&["line 2", "no-break space"]);
    }
    Project::with("a.h", b"struct s { int gr\xf6\xdfe; };")
        .run(&["measure", "a.h"])
        .refused(&["--encoding"]);
    Project::with("a.h", b"i\0n\0t\0").run(&["measure", "a.h"]).refused(&["utf-16le"]);
}

/// gcc follows the link before it looks beside the header, and the answer must be that of the user's own build.
#[test]
fn a_linked_system_header_includes_what_gcc_would() {
    let project = Project::with("a.h", "#include <lib.h>\nstruct s { lib_word w; };");
    let real = project.write("r/lib.h", "#include \"word.h\"");
    project.write("r/word.h", "typedef short lib_word;");
    std::fs::create_dir(project.path("system_headers")).unwrap();
    std::os::unix::fs::symlink(real, project.path("system_headers/lib.h")).unwrap();
    let folder = project.path("system_headers");
    let size =
        || layout(&project.measure(&["a.h", "--", "-isystem", folder.to_str().unwrap()]), "s").size;
    assert_eq!(size(), 2);
    project.write("system_headers/word.h", "typedef long long lib_word;");
    assert_eq!(size(), 2);
}
