//! Times the command beside its peers, in pairs, and prints the ratios: `cargo bench --bench peers
//! [-- FILTER]`. It needs what `tests/run` installs.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

const PAIRS: usize = 11;
const SIX_TARGETS: [&str; 6] = [
    "x86_64-linux-gnu",
    "i686-linux-gnu",
    "aarch64-linux-gnu",
    "arm-linux-gnueabihf",
    "riscv64-linux-gnu",
    "s390x-linux-gnu",
];

/// Two shell commands that do the same work.
struct Pair {
    name: &'static str,
    ours: String,
    peer: String,
    /// A command that makes their input, and is not timed.
    setup: String,
    /// The binary that they read, which may not be at hand. Their memory is compared too.
    binary: Option<String>,
}

fn peer(compiler: &str, language: &str, file: &str) -> String {
    format!(
        "{compiler} -g -fno-eliminate-unused-debug-types -c -x {language} {file} -o peer.o && \
         pahole peer.o"
    )
}

fn pairs() -> Vec<Pair> {
    let pair = |name: &'static str, ours: &str, peer: &str| Pair {
        name,
        ours: ours.to_owned(),
        peer: peer.to_owned(),
        setup: "true".to_owned(),
        binary: None,
    };
    let libgit2 = |name: &'static str, ours: &str| Pair {
        setup: "$IN/../libgit2.sh".to_owned(),
        ..pair(
            name,
            &format!("cd libgit2 && {ours}"),
            "cd libgit2/build && ninja clean && ninja && pahole -j libgit2.so",
        )
    };
    let binary = |name: &'static str, file: &str, options: &str| Pair {
        setup: format!("$IN/../binaries.sh {file}"),
        binary: Some(format!("binaries/{file}")),
        ..pair(
            name,
            &format!("$LP measure binaries/{file} {options}"),
            &format!("pahole -j binaries/{file}"),
        )
    };
    let build = "$LP measure --compile-commands build";
    let (c, cxx) = ("$LP measure $IN/linux_uapi.h --all", "$LP measure $IN/cxx_library.hpp");
    let cold = |command: &str| format!("{command} --no-cache");
    let (gcc, gxx) =
        (peer("gcc", "c", "$IN/linux_uapi.h"), peer("g++", "c++", "$IN/cxx_library.hpp"));
    let targets = SIX_TARGETS.map(|target| format!(" --target {target}")).concat();
    let each = SIX_TARGETS
        .map(|target| peer(&format!("{target}-gcc"), "c", "$IN/linux_uapi.h"))
        .join(" && ");
    let two = " --target x86_64-linux-gnu --target i686-linux-gnu";
    let sizes: String = (1..=100).map(|n| format!(" --type 'int[{n}]'")).collect();
    // Both start from an empty cache folder, and ours fills it.
    let first_run = |command: &str| format!("rm -rf cache && {command}");
    vec![
        pair("C, cold", &first_run(c), &gcc),
        pair("C, one parse alone", "gcc -fsyntax-only -x c $IN/linux_uapi.h", &gcc),
        pair(
            "C, cold, clang",
            &cold(&format!("{c} --target host@clang-19")),
            &peer("clang-19", "c", "$IN/linux_uapi.h"),
        ),
        pair("C++, cold", &first_run(cxx), &gxx),
        pair("C++, one parse alone", "g++ -fsyntax-only -x c++ $IN/cxx_library.hpp", &gxx),
        pair(
            "C++, cold, clang",
            &cold(&format!("{cxx} --target host@clang-19")),
            &peer("clang-19", "c++", "$IN/cxx_library.hpp"),
        ),
        pair("six targets, cold", &first_run(&format!("{c}{targets}")), &each),
        pair("C, again", c, &gcc),
        pair("C++, again", cxx, &gxx),
        pair("small header, cold", &cold("$LP measure 10.h"), &peer("gcc", "c", "10.h")),
        pair(
            "100 sizes against CMake",
            &cold(&format!("$LP measure{sizes}")),
            "rm -rf build && cmake -S . -B build",
        ),
        pair(
            "30,000 types against 3,000",
            &cold("$LP measure 30000.h"),
            &cold("$LP measure 3000.h"),
        ),
        pair("reorder against measure", &cold("$LP reorder $IN/linux_uapi.h --all"), &cold(c)),
        pair(
            "compare against measure",
            &cold(&format!("$LP compare $IN/linux_uapi.h --all{two}")),
            &cold(&format!("{c}{two}")),
        ),
        pair("--explain against text", &cold(&format!("{c} --explain")), &cold(c)),
        pair("JSON against text", &cold(&format!("{c} --format json")), &cold(c)),
        pair("HTML against text", &cold(&format!("{c} --format html")), &cold(c)),
        libgit2("libgit2, --no-probe", &format!("rm -rf ../cache && {build} --no-probe")),
        libgit2("libgit2, cold", &format!("rm -rf ../cache && {build}")),
        libgit2("libgit2, after one edit", &format!("echo >> src/libgit2/blame.c && {build}")),
        binary("binary, python3.11d", "python", "--all"),
        binary("binary, glibc", "glibc", "--all"),
        binary("binary, librados", "librados", "--all"),
        binary("binary, librados, its own", "librados", ""),
        binary("binary, vmlinux", "vmlinux", "--all"),
        binary("binary, vmlinux, one type", "vmlinux", "--type task_struct"),
    ]
}

fn write_inputs(folder: &Path) -> std::io::Result<()> {
    for count in [10, 3000, 30000] {
        let record = |n: usize| {
            format!(
                "struct s{n} {{ char c[{}]; long l; unsigned bit : 3; short s; void *p; }};\n",
                n % 97 + 1
            )
        };
        std::fs::write(
            folder.join(format!("{count}.h")),
            (0..count).map(record).collect::<String>(),
        )?;
    }
    let checks: String =
        (1..=100).map(|n| format!("check_type_size(\"int[{n}]\" SIZE_{n})\n")).collect();
    let start = "cmake_minimum_required(VERSION 3.16)\nproject(sizes C)\ninclude(CheckTypeSize)\n";
    std::fs::write(folder.join("CMakeLists.txt"), format!("{start}{checks}"))
}

fn seconds(line: &str, folder: &Path) -> f64 {
    let mut command = Command::new("sh");
    command.args(["-c", line]).current_dir(folder).stdout(Stdio::null()).stderr(Stdio::null());
    command
        .env("LP", env!("CARGO_BIN_EXE_layoutprobe"))
        .env("LAYOUTPROBE_CACHE_DIR", folder.join("cache"));
    command.env("IN", concat!(env!("CARGO_MANIFEST_DIR"), "/benches/inputs"));
    let start = Instant::now();
    assert!(command.status().is_ok_and(|status| status.success()), "failed: {line}");
    start.elapsed().as_secs_f64()
}

/// The peak of a command's resident memory.
fn megabytes(line: &str, folder: &Path) -> f64 {
    seconds(&format!("env time -f %M -o peak {line}"), folder);
    let kilobytes = std::fs::read_to_string(folder.join("peak")).unwrap_or_default();
    kilobytes.trim().parse().unwrap_or(f64::NAN) / 1000.0
}

fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values
}

/// Each round runs every command of ours, in order, and then the peer that they share.
fn time_together(pairs: &[Pair], folder: &Path) {
    let round = || {
        let ours: Vec<f64> = pairs.iter().map(|pair| seconds(&pair.ours, folder)).collect();
        (ours, seconds(&pairs[0].peer, folder))
    };
    seconds(&pairs[0].setup, folder);
    if let Some(file) = pairs[0].binary.as_ref().filter(|file| !folder.join(file).exists()) {
        println!("{:<28} skipped: benches/binaries.sh could not get {file}", pairs[0].name);
        return;
    }
    // The first round warms the file cache, which slow work does not notice.
    let first = round();
    let rounds: Vec<_> = if first.1 > 5.0 {
        vec![first, round(), round()]
    } else {
        (0..PAIRS).map(|_| round()).collect()
    };
    let (middle, last) = (rounds.len() / 2, rounds.len() - 1);
    let peer = sorted(rounds.iter().map(|(_, peer)| *peer))[middle];
    for (at, Pair { name, .. }) in pairs.iter().enumerate() {
        let ours = sorted(rounds.iter().map(|(ours, _)| ours[at]))[middle];
        let ratios = sorted(rounds.iter().map(|(ours, peer)| ours[at] / peer));
        println!(
            "{name:<28} {ours:>8.3}s {peer:>8.3}s {:>8.3}  {:.3} to {:.3}",
            ratios[middle], ratios[0], ratios[last]
        );
        if pairs[at].binary.is_some() {
            let [ours, peer] =
                [&pairs[at].ours, &pairs[at].peer].map(|line| megabytes(line, folder));
            println!("{:<28} {ours:>7.0}MB {peer:>7.0}MB {:>8.3}", "  memory", ours / peer);
        }
    }
}

fn main() -> std::io::Result<()> {
    // `cargo test --all-targets` runs benchmarks too, without this flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    let filter =
        std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let folder = tempfile::tempdir()?;
    write_inputs(folder.path())?;
    println!("{:<28} {:>9} {:>9} {:>8}  least to greatest", "work", "ours", "peer", "ratio");
    let mut pairs = pairs();
    pairs.retain(|pair| pair.name.contains(&filter));
    for group in pairs.chunk_by(|a, b| a.peer == b.peer) {
        time_together(group, folder.path());
    }
    Ok(())
}
