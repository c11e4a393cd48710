use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use layoutprobe::Report;

use crate::common::{Project, Ran};
use crate::{layout, script};

/// The size of `s`, and whether it came from the cache.
fn measure(project: &Project, arguments: &str, variables: &[(&str, &str)]) -> (u64, bool) {
    let mut command = project.command(
        &[vec!["measure", "-v", "--format", "json"], arguments.split(' ').collect()].concat(),
    );
    let ran = Ran::of(
        command.env("LAYOUTPROBE_CACHE_DIR", project.path("cache")).envs(variables.iter().copied()),
    );
    let was_cached = !ran.stderr.contains("discover.");
    let report: Report = ran.report();
    (layout(&report, "s").size, was_cached)
}

fn entries(project: &Project) -> Vec<PathBuf> {
    let folder = std::fs::read_dir(project.path("cache/layoutprobe-results"));
    folder.into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn every_change_that_matters_is_seen() {
    let source =
        "#include <stdio.h>\n#include \"inner.h\"\n#include <deep/far.h>\n#define BY_MACRO <macro.h>\n#include BY_MACRO
                  #if __has_include(<optional.h>)\n#define OPTIONAL 100\n#else\n#define OPTIONAL 0\n#endif
                  struct s { char c[INNER + FAR + MACRO + OPTIONAL]; };";
    let project = Project::with("src/a.h", source);
    for (name, value) in [
        ("second/inner.h", "INNER 1"),
        ("second/deep/far.h", "FAR 1"),
        ("second/macro.h", "MACRO 1"),
    ] {
        project.write(name, format!("#define {value}\n"));
    }
    std::fs::create_dir(project.path("first")).unwrap();
    let arguments = "src/a.h -- -Iabsent -Ifirst -Isecond";
    assert_eq!([(); 2].map(|()| measure(&project, arguments, &[])), [(3, false), (3, true)]);
    for (name, text, size) in [
        ("second/inner.h", "#define INNER 2\n", 4),
        ("first/inner.h", "#define INNER 3\n", 5),
        ("src/inner.h", "#define INNER 4\n", 6),
        ("first/deep/far.h", "#define FAR 2\n", 7),
        ("absent/deep/far.h", "#define FAR 3\n", 8),
        ("first/macro.h", "#define MACRO 2\n", 9),
        ("second/optional.h", "", 109),
    ] {
        // An edit may keep a file's size and its time.
        let time = project.path(name).metadata().and_then(|metadata| metadata.modified());
        let path = project.write(name, text);
        time.into_iter()
            .for_each(|time| std::fs::File::open(&path).unwrap().set_modified(time).unwrap());
        assert_eq!(
            [(); 2].map(|()| measure(&project, arguments, &[])),
            [(size, false), (size, true)],
            "{name}"
        );
    }
    std::fs::remove_file(project.path("second/optional.h")).unwrap();
    assert_eq!(measure(&project, arguments, &[]), (9, false));
}

#[test]
fn flags_the_environment_and_the_compiler_are_in_the_key() {
    let project = Project::with("a.h", "#include <n.h>\nstruct s { char c[N]; int i; };");
    project.write("one/n.h", "#define N 1");
    project.write("five/n.h", "#define N 5");
    let one = [("CPATH", "one")];
    assert_eq!(
        (measure(&project, "a.h", &one), measure(&project, "a.h", &[("CPATH", "five")])),
        ((8, false), (12, false))
    );
    assert_eq!(measure(&project, "a.h -- -fpack-struct", &one), (5, false));
    for (flags, size) in [("-O1", 8), ("-fpack-struct", 5)] {
        project.write("flags", flags);
        assert_eq!(measure(&project, "a.h -- @flags", &one), (size, false));
        let compiler = script(&project, "cc", &format!("exec gcc {flags} \"$@\""));
        assert_eq!(
            measure(&project, &format!("a.h --target host@{compiler}"), &one),
            (size, false)
        );
    }
    assert_eq!(measure(&project, "a.h", &one), (8, true));
}

#[test]
fn what_cannot_be_fingerprinted_is_not_kept() {
    let project = Project::with("a.h", "struct s { int i; };");
    for arguments in ["a.h --no-cache", "a.h --runner {}", "a.h --bytes"] {
        assert_eq!(measure(&project, arguments, &[]), (4, false));
    }
    assert_eq!(entries(&project).len(), 0);
}

#[test]
fn damage_and_a_folder_that_cannot_be_written_cost_only_time() {
    let project = Project::with("a.h", "struct s { char c[77]; };");
    std::thread::scope(|scope| {
        (0..4).for_each(|_| drop(scope.spawn(|| assert_eq!(measure(&project, "a.h", &[]).0, 77))))
    });
    let [entry] = &entries(&project)[..] else { panic!("{:?}", entries(&project)) };
    assert_eq!(
        [entry.as_path(), entry.parent().unwrap()].map(|path| path
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o077),
        [0, 0]
    );
    let whole = std::fs::read(entry).unwrap();
    let changed = Vec::from_iter(whole.iter().map(|byte| if *byte == 77 { 78 } else { *byte }));
    for damaged in [&changed, &whole[..whole.len() / 2], &[]] {
        std::fs::write(entry, damaged).unwrap();
        assert_eq!(measure(&project, "a.h", &[]), (77, false));
    }
    let mine = project.write("cache/mine", "kept");
    Ran::of(
        project.command(&["cache", "clear"]).env("LAYOUTPROBE_CACHE_DIR", project.path("cache")),
    )
    .ok();
    assert!(entries(&project).is_empty() && mine.exists());
    assert_eq!(measure(&project, "a.h", &[("LAYOUTPROBE_CACHE_DIR", "/proc/absent")]), (77, false));
}

/// The size of `s` is kept or measured again, and follows `change` in both cases.
#[track_caller]
fn assert_follows(project: &Project, arguments: &str, change: impl FnOnce(), sizes: [u64; 2]) {
    assert_eq!([(); 2].map(|()| measure(project, arguments, &[]).0), [sizes[0]; 2]);
    change();
    assert_eq!(measure(project, arguments, &[]).0, sizes[1]);
}

#[test]
fn flags_that_no_command_line_shows_are_seen() {
    let project = Project::with("a.h", "struct s { char c; int i; };");
    let extra = project.write("extra", "");
    let wrapper = script(&project, "cc", &format!("exec gcc `cat {}` \"$@\"", extra.display()));
    let change = || drop(project.write("extra", "-fpack-struct=2"));
    assert_follows(&project, &format!("a.h --target host@{wrapper}"), change, [8, 6]);
    project.write("tools/other", "");
    let change = || drop(project.write("tools/specs", "*cc1:\n+ -fpack-struct=2\n\n"));
    assert_follows(&project, "a.h -- -Btools/", change, [8, 6]);
}

#[test]
fn a_link_that_moves_and_a_hidden_test_for_a_header_are_seen() {
    let project = Project::with("a.h", "#include <word.h>\nstruct s { word w; };");
    project.write("short.h", "typedef short word;");
    project.write("int.h", "typedef int word;");
    project.write("system/other", "");
    let link = |to: &str| {
        let _ = std::fs::remove_file(project.path("system/word.h"));
        std::os::unix::fs::symlink(project.path(to), project.path("system/word.h")).unwrap();
    };
    link("short.h");
    let arguments = format!("a.h -- -isystem {}", project.path("system").display());
    assert_follows(&project, &arguments, || link("int.h"), [2, 4]);
    let source =
        "#define FINDS __has_include\nstruct s { char c;\n#if FINDS(<new.h>)\nchar d;\n#endif\n};";
    project.write("b.h", source);
    assert_follows(&project, "b.h -- -I.", || drop(project.write("new.h", "")), [1, 2]);
}
