//! `layoutprobe.toml`: its errors, and its named targets in other commands.

mod common;

use common::{Project, Ran};

#[test]
fn each_mistake_is_refused_at_its_line() {
    for (text, words) in [
        ("\nflagz = []", ["layoutprobe.toml:3:", "unknown key `flagz`", "did you mean `flags`"]),
        (
            "[target.a]\ntriple = \"host\"\nsysrot = \"x\"",
            ["layoutprobe.toml:4:", "`sysrot`", "did you mean `sysroot`"],
        ),
        (
            "[[rule]]\ntypes = [\"s\"]\nmaxsize = 4",
            ["layoutprobe.toml:4:", "`maxsize`", "`max_size`"],
        ),
        ("targets = \"host\"", ["layoutprobe.toml:2:", "invalid type", "targets = \"host\""]),
        ("targets = []", ["layoutprobe.toml:2:", "`targets`", "empty"]),
        ("targets = [\"host\",\n\"host\"]", ["layoutprobe.toml:3:", "`host`", "twice"]),
        ("language = \"rust\"", ["layoutprobe.toml:2:", "`rust`", "c++"]),
        ("[target.a]\nflags = []", ["layoutprobe.toml:2:", "`triple`", "`compiler`"]),
        ("[target.host]\ntriple = \"avr\"", ["layoutprobe.toml:2:", "name", "`host`"]),
        ("\n[[rule]]\ntypes = [\"s\"]", ["layoutprobe.toml:3:", "states nothing", "no_padding"]),
        ("[[rule]]\nsize = 4", ["layoutprobe.toml:2:", "rule", "`types`"]),
        (
            "[[rule]]\ntypes = [\"s\"]\nsize = 4\ntargets = [\"avr\"]",
            ["layoutprobe.toml:5:", "`avr`", "host"],
        ),
        ("[target.a]\ntriple = \"host\"\n[target.A]\ntriple = \"host\"", ["`a`", "`A`", "share"]),
    ] {
        let project = Project::with("a.h", "struct s { int a; };");
        project.write("layoutprobe.toml", format!("files = [\"a.h\"]\n{text}"));
        project.run(&["table", "update"]).refused(&words);
        assert!(!project.path("layouts").exists());
    }
    for name in ["gone.h", "*.hpp"] {
        let project = Project::with("layoutprobe.toml", format!("\nfiles = [\"{name}\"]"));
        project.run(&["table", "update"]).refused(&["layoutprobe.toml:2:", name]);
    }
}

const TARGETS: &str = "[target.small]\ntriple = \"host\"\ncompiler = \"gcc -DWIDTH=3\"\nflags = \
    [\"-fshort-enums\", \"-Iinclude\"]\n";

#[test]
fn a_named_target_stands_beside_its_triple_from_any_folder() {
    let project = Project::with("layoutprobe.toml", TARGETS);
    project.write("include/extra.h", "struct extra { char a[WIDTH]; };");
    project.write(
        "src/a.h",
        "enum e { A };\n#ifdef WIDTH\n#include <extra.h>\nstruct s { struct extra x; };\n#endif",
    );
    let mut command = project
        .command(&["measure", "a.h", "--format", "json", "--target", "host", "--target", "small"]);
    let report = Ran::of(command.current_dir(project.path("src"))).report();
    let [host, small] = &report.targets[..] else { panic!("{report:?}") };
    assert_eq!((small.target.as_str(), &small.triple), ("small", &host.triple));
    assert_eq!([host, small].map(|target| target.layout("e").unwrap().size), [4, 1]);
    assert_eq!(small.layout("s").unwrap().size, 3);
}

#[test]
#[cfg(unix)]
fn a_named_target_has_its_own_runner() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::with(
        "layoutprobe.toml",
        "[target.board]\ntriple = \"host\"\nrunner = \"tools/run {}\"",
    );
    let script = project.write("tools/run", "#!/bin/sh\ntouch \"$0.ran\"\nexec \"$@\"\n");
    std::fs::set_permissions(script, std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut command = project.command(&["measure", "--type", "int", "--target", "board"]);
    Ran::of(command.current_dir(project.path("tools"))).ok();
    assert!(project.path("tools/run.ran").exists());
}

#[test]
#[ignore = "needs clang"]
fn a_named_target_has_its_own_sysroot() {
    let project = Project::with(
        "layoutprobe.toml",
        "[target.board]\ntriple = \"aarch64-linux-gnu@clang-19\"\nsysroot = \"sdk\"",
    );
    project.write("sdk/usr/include/board.h", "struct board { char pins[11]; };");
    let report = project.measure(&[
        "--include",
        "board.h",
        "--type",
        "board",
        "--target",
        "board",
        "--no-run",
    ]);
    assert_eq!(report.targets[0].types[0].size, 11);
}

#[test]
fn the_search_for_a_manifest_stops_at_the_top_of_a_repository() {
    let project = Project::with("layoutprobe.toml", TARGETS);
    project.write("checkout/.git/HEAD", "");
    let mut command = project.command(&["measure", "--type", "int", "--target", "small"]);
    Ran::of(command.current_dir(project.path("checkout"))).refused(&["small"]);
}

#[test]
fn manifests_open_as_windows_saves_them() {
    let text = "# größe\r\nbuiltin = true\r\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [format!("\u{feff}{text}").into_bytes(), utf16] {
        let project = Project::with("layoutprobe.toml", bytes);
        project.run(&["table", "update"]).ok();
        assert!(project.read("layouts/layouts.csv").contains("\nchar,host,,scalar,,,1,1,"));
    }
}

#[test]
fn a_manifest_that_was_found_is_named() {
    let project = Project::with("layoutprobe.toml", "types = [\"int\"]");
    project.write("sub/keep", "");
    for action in ["update", "check"] {
        let ran = Ran::of(project.command(&["table", action]).current_dir(project.path("sub")));
        assert!(ran.stderr.contains("the manifest is ../layoutprobe.toml"), "{ran:?}");
        assert_eq!(project.run(&["table", action, "--manifest", "."]).stderr, "");
    }
}

#[test]
#[cfg(unix)]
fn a_manifest_of_another_user_is_obeyed_only_when_it_is_named() {
    use std::os::unix::fs::{chown, symlink};
    let project = Project::with("theirs.toml", "types = [\"int\"]");
    let can_give_away = chown(project.path("theirs.toml"), Some(65534), None).is_ok();
    // Only root can give a file away, and for anyone else a file of root's will do.
    let theirs = if can_give_away { project.path("theirs.toml") } else { "/etc/passwd".into() };
    symlink(theirs, project.path("layoutprobe.toml")).unwrap();
    for line in [&["table", "update"][..], &["measure", "--type", "int", "--target", "small"]] {
        project.run(line).refused(&["belongs to another user", "--manifest layoutprobe.toml"]);
    }
    let named = project.run(&["table", "update", "--manifest", "layoutprobe.toml"]);
    assert_eq!(named.status == Some(0), can_give_away, "{named:?}");
    assert!(!named.stderr.contains("another user"), "{named:?}");
}
