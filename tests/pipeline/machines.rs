//! Probes that run somewhere else.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use layoutprobe::Report;
use layoutprobe::model::diff;

use crate::common::{Project, Ran};
use crate::{layout, script};

fn shell(project: &Project, line: &str) -> Ran {
    Ran::of(Command::new("sh").args(["-c", line]).current_dir(project.path("")).env_remove("CC"))
}

fn project() -> Project {
    let project = Project::with(
        "src/a.hpp",
        "#include \"../b.h\"\n#include <c.h>\nstruct A : virtual B { virtual void f(); C c; int bit : 3; char n[N]; };",
    );
    project.write("b.h", "struct B { long l; };");
    project.write("include/c.h", "#include <stdint.h>\nstruct C { uint16_t u; };");
    project
}

const ARGUMENTS: [&str; 4] = ["src/a.hpp", "--", "-Iinclude", "-DN=5"];

fn round_trip(target: &str, build_and_run: &str) -> String {
    let project = project();
    let direct = project.measure(&[&["--target", target], &ARGUMENTS[..]].concat());
    let elsewhere = Project::new();
    project
        .run(
            &[
                &["probe", "--target", target, "-o", elsewhere.path("").to_str().unwrap()],
                &ARGUMENTS[..],
            ]
            .concat(),
        )
        .ok();
    drop(project);
    let printed = shell(&elsewhere, build_and_run).ok();
    let imported =
        Project::with("out", &printed).run(&["import", "out", "--format", "json"]).report();
    assert_eq!(diff(layout(&direct, "A"), layout(&imported, "A")), []);
    assert_eq!(
        (&layout(&direct, "A").heap, &imported.targets[0].compiler.version),
        (&layout(&imported, "A").heap, &direct.targets[0].compiler.version)
    );
    printed
}

#[test]
fn a_portable_probe_needs_nothing_but_its_folder() {
    round_trip("host", "./build.sh && ./probe");
    project().run(&[&["probe", "-o", "src"], &ARGUMENTS[..]].concat()).refused(&["other files"]);
}

#[test]
#[ignore = "needs the s390x toolchain and qemu"]
fn a_portable_probe_works_on_its_target_and_no_other() {
    let build = "! ./build.sh 2> refusal && grep -q 'another target' refusal && CC=s390x-linux-gnu-gcc LDFLAGS=-static ./build.sh";
    round_trip("s390x-linux-gnu", &format!("{build} && qemu-s390x probe"));
}

/// Changes a few bytes, or drops or repeats a stretch.
fn mutate(rng: &mut fastrand::Rng, text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    let at = rng.usize(..bytes.len());
    let stretch = at..(at + rng.usize(1..40)).min(bytes.len());
    match rng.u32(..4) {
        0 => drop(bytes.drain(stretch)),
        1 => drop(bytes.splice(at..at, bytes[stretch].to_vec())),
        2 => drop(bytes.splice(at..at, *b"18446744073709551")),
        _ => bytes[at] = b"0123456789abcdef\"{[,"[rng.usize(..20)],
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// A line as a probe would print it, so that a mutation gets past the checksum.
fn line(tag: &str, fields: &str) -> String {
    let body = format!("{tag} {fields}");
    format!(
        "layoutprobe {body} {:x}\n",
        body.bytes()
            .fold(2_166_136_261_u32, |sum, byte| (sum ^ u32::from(byte)).wrapping_mul(16_777_619))
    )
}

#[test]
fn mutated_output_is_refused_or_unchanged_and_never_panics() {
    let printed = round_trip("host", "./build.sh && ./probe");
    let clean = layoutprobe::import_output(&printed, "out").unwrap();
    let blob = |tag: &str| {
        printed
            .lines()
            .filter_map(|line| line.strip_prefix(&format!("layoutprobe {tag} "))?.split(' ').nth(1))
            .collect::<String>()
    };
    let (plan, table) =
        (String::from_utf8(hex::decode(blob("plan")).unwrap()).unwrap(), blob("table"));
    let (json, mut rng) = (layoutprobe::report::json(&clean), fastrand::Rng::with_seed(1));
    let show = |report: Report| {
        assert!(layoutprobe::report::layouts::text(&report, &Default::default()).len() < 1 << 24)
    };
    for round in 0..6000 {
        if let Ok(report) = layoutprobe::import_output(&mutate(&mut rng, &printed), "out") {
            assert_eq!(diff(layout(&clean, "A"), layout(&report, "A")), []);
        }
        let (plan, table) = if round % 3 > 0 {
            (mutate(&mut rng, &plan), table.clone())
        } else {
            (plan.clone(), mutate(&mut rng, &table))
        };
        let forged = [
            line("plan", &format!("0 {}", hex::encode(plan))),
            line("table", &format!("0 {table}")),
            line("end", ""),
        ]
        .concat();
        layoutprobe::import_output(&forged, "out").map(show).ok();
        Report::from_json(&mutate(&mut rng, &json), "report").map(show).ok();
    }
    assert!(
        Report::from_json(
            &format!("{{\"schema\": 1, \"targets\": {}", "[".repeat(1 << 20)),
            "report"
        )
        .is_err()
    );
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
#[ignore = "needs sshd and ssh"]
fn ssh_copies_runs_and_cleans_up() {
    let project = Project::with("a.h", "struct s { char c; int bit : 3; };");
    let (port, folder) = (
        TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port(),
        project.path("").display().to_string(),
    );
    shell(&project, "mkdir remote bin; mkdir -p /run/sshd 2> /dev/null; ssh-keygen -q -t ed25519 -N '' -f host && ssh-keygen -q -t ed25519 -N '' -f user").ok();
    let settings = format!(
        "ListenAddress 127.0.0.1:{port}\nHostKey {folder}host\nAuthorizedKeysFile {folder}user.pub\nPidFile none\n\
         StrictModes no\nPasswordAuthentication no\nSetEnv TMPDIR={folder}remote\n"
    );
    let mut sshd = Command::new("/usr/sbin/sshd");
    let _server = Server(
        sshd.args(["-D", "-f"])
            .arg(project.write("sshd_config", settings))
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    assert!((0..500).any(|_| TcpStream::connect(("127.0.0.1", port)).is_ok()
        || (std::thread::sleep(std::time::Duration::from_millis(20)), false).1));
    // ssh reads its settings from the account's home, so a wrapper gives it those of this test.
    project.write("known", format!("[127.0.0.1]:{port} {}", project.read("host.pub")));
    script(
        &project,
        "bin/ssh",
        &format!(
            "exec /usr/bin/ssh -F none -i {folder}user -o UserKnownHostsFile={folder}known \"$@\""
        ),
    );
    let run = || {
        let mut command = project.command(&[
            "measure",
            "a.h",
            "--format",
            "json",
            "--runner",
            &format!("ssh://127.0.0.1:{port}"),
        ]);
        Ran::of(command.env("PATH", format!("{folder}bin:{}", std::env::var("PATH").unwrap())))
    };
    let report = run().report();
    assert_eq!(
        (
            crate::map(layout(&report, "s")).as_str(),
            report.targets[0].runner.name().starts_with("ssh://")
        ),
        ("c@0:1 bit@8+3", true)
    );
    assert_eq!(std::fs::read_dir(project.path("remote")).unwrap().count(), 0);
    project.write("user.pub", "");
    run().refused(&["Permission denied"]);
}

#[test]
fn output_that_lacks_any_line_is_refused() {
    let printed = round_trip("host", "./build.sh && ./probe");
    let lines = Vec::from_iter(printed.lines());
    for gone in 0..lines.len() {
        let rest = [&lines[..gone], &lines[gone + 1..]].concat().join("\n");
        Project::with("out", rest).run(&["import", "out"]).refused(&["out"]);
    }
}

#[test]
fn output_of_every_release_is_imported_whole() {
    ["probe-v1", "probe-v2"].into_iter().for_each(import_fixture);
}

fn import_fixture(name: &str) {
    let folder = crate::common::repo("tests/fixtures").join(name);
    let project = Project::with("out", std::fs::read(folder.join("output.txt")).unwrap());
    let imported = project.run(&["import", "out", "--format", "json"]).report();
    let stored = std::fs::read_to_string(folder.join("report.json")).unwrap();
    let stored = layoutprobe::Report::from_json(&stored, "the fixture").unwrap();
    assert_eq!(crate::names(&imported), crate::names(&stored));
    for (a, b) in imported.targets[0].types.iter().zip(&stored.targets[0].types) {
        assert_eq!((diff(a, b), &a.heap, a.evidence), (vec![], &b.heap, b.evidence), "{}", a.name);
    }
}
