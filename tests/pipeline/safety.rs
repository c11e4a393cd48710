use std::process::{Command, Stdio};
use std::time::Duration;

use crate::common::{Project, RUN_TARGETS, Ran, target_arguments};
use crate::{layout, script};

/// Every way in which a program gets code run, each of which would crash the probe.
const HOSTILE: &str = r#"
struct s { char c; unsigned bit : 3; };
void undefined(void);
#define TRAP { undefined(); __builtin_trap(); }
__attribute__((constructor)) static void plain(void) TRAP
__attribute__((constructor(101))) static void early(void) TRAP
__attribute__((constructor(1))) static void earlier(void) TRAP
__attribute__((destructor)) static void late(void) TRAP
#ifdef __ELF__
__attribute__((used, section(".preinit_array"))) static void (*first)(void) = plain;
__attribute__((used, section(".ctors"))) static void (*old)(void) = plain;
#endif
#ifdef __cplusplus
struct Global { Global() TRAP ~Global() TRAP } global;
extern "C" {
#endif
void *malloc(__SIZE_TYPE__ size) TRAP
int write(int file, const void *bytes, unsigned count) TRAP
#ifdef __cplusplus
}
#endif
int main(void) TRAP
"#;

fn assert_nothing_runs(targets: &[&str]) {
    for name in ["hostile.c", "hostile.cpp"] {
        let project = Project::with(name, HOSTILE);
        let report = project.measure(
            &[vec![name, "--no-cache", "--bytes", "--type", "s"], target_arguments(targets)]
                .concat(),
        );
        for target in &report.targets {
            let s = target.layout("s").unwrap();
            assert!(
                s.evidence == layoutprobe::Evidence::Run && s.bytes.is_some(),
                "{name} on {}",
                target.target
            );
        }
    }
}

#[test]
fn main_constructors_and_replaced_library_functions_never_run() {
    assert_nothing_runs(&["host"]);
}

#[test]
#[ignore = "needs the cross toolchains, qemu and wine"]
fn nothing_of_the_users_runs_on_any_target() {
    assert_nothing_runs(RUN_TARGETS);
}

#[test]
fn a_portable_probe_runs_none_of_it_either() {
    let project = Project::with("hostile.cpp", HOSTILE);
    project.run(&["probe", "hostile.cpp", "-o", "out"]).ok();
    Ran::of(
        Command::new("sh")
            .args(["-c", "sh out/build.sh && out/probe > printed"])
            .current_dir(project.path(""))
            .env_remove("CC"),
    )
    .ok();
    assert_eq!(
        layout(&project.run(&["import", "printed", "--format", "json"]).report(), "s").size,
        4
    );
}

#[test]
fn an_interrupt_leaves_no_process_and_no_folder() {
    let project = Project::with("a.h", "struct s { int i; };");
    let pid_file = project.path("pid");
    let hang = format!(
        "case \"$*\" in *-g2*) sleep 600 & echo $! > {}; wait;; esac; exec gcc \"$@\"",
        pid_file.display()
    );
    let compiler = format!("host@{}", script(&project, "cc", &hang));
    std::fs::create_dir(project.path("tmp")).unwrap();
    let mut command = project.command(&["measure", "a.h", "--target", &compiler]);
    let mut child =
        command.env("TMPDIR", project.path("tmp")).stdout(Stdio::null()).spawn().unwrap();
    let eventually = |holds: &dyn Fn() -> bool| {
        (0..3000).any(|_| holds() || (std::thread::sleep(Duration::from_millis(20)), false).1)
    };
    assert!(
        eventually(&|| std::fs::read_to_string(&pid_file).is_ok_and(|pid| pid.ends_with('\n')))
    );
    Ran::of(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())])).ok();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(std::fs::read_dir(project.path("tmp")).unwrap().count(), 0);
    let status = format!("/proc/{}/status", project.read("pid").trim());
    assert!(eventually(
        &|| std::fs::read_to_string(&status).map_or(true, |status| status.contains("zombie"))
    ));
}

#[test]
fn an_ifunc_resolver_never_runs() {
    let source = "struct s { int i; };
        static void (*choose(void))(void) { __builtin_trap(); }
        void chosen(void) __attribute__((ifunc(\"choose\")));
        __attribute__((used, retain)) static void (*const kept)(void) = chosen;";
    let report = Project::with("a.c", source).measure(&["a.c"]);
    assert_eq!(layout(&report, "s").evidence, layoutprobe::Evidence::Run);
}

#[test]
#[ignore = "needs GNUstep and clang"]
fn a_category_on_a_library_class_never_runs() {
    let source = "#import <Foundation/Foundation.h>
        @interface Cell : NSObject { int value; } @end
        @implementation Cell @end
        @implementation NSObject (Trap)
        + (id)alloc { __builtin_trap(); }
        + (id)allocWithZone:(NSZone *)zone { __builtin_trap(); }
        @end";
    let report = Project::with("a.m", source).measure(&["a.m"]);
    let cell = layout(&report, "Cell");
    assert_eq!((cell.evidence, cell.heap.len()), (layoutprobe::Evidence::Run, 1));
}

#[test]
fn no_file_that_was_read_is_replaced() {
    let project = Project::with("a.h", "#include \"inner.h\"\nstruct s { int i; };");
    let files = [("inner.h", "/* mine */"), ("first.h", "/* also */"), ("flags", "-O1")];
    for (name, text) in files {
        project.write(name, text);
    }
    std::os::unix::fs::symlink("inner.h", project.path("link")).unwrap();
    for output in ["inner.h", "first.h", "flags", "link"] {
        let line = ["measure", "a.h", "--include", "first.h", "-o", output, "--", "@flags"];
        project.run(&line).refused(&[output]);
    }
    files.iter().for_each(|(name, text)| assert_eq!(project.read(name), *text));
}

#[test]
fn a_full_disk_is_called_a_full_disk() {
    let project = Project::with("a.h", "struct s { int i; };");
    let body = "case \"$*\" in *-g2*) exec gcc \"$@\" -MF /dev/full;; esac; exec gcc \"$@\"";
    let compiler = format!("host@{}", script(&project, "cc", body));
    let said = project.run(&["measure", "a.h", "--target", &compiler]).refused(&["full"]);
    assert!(!said.contains("does not compile"), "{said}");
}
