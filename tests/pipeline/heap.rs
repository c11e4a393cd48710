use layoutprobe::model::HeapReport;
use layoutprobe::{Evidence, Report};

use crate::common::{Project, Ran};
use crate::layout;

const REQUESTS: [&str; 8] =
    ["--type", "char[8]", "--type", "char[24]", "--type", "char[40]", "--type", "char[129]"];

/// `usable/footprint` for each request.
fn figures(report: &Report, allocator: &str) -> String {
    let of = |layout: &layoutprobe::Layout| {
        let block = layout.heap.iter().find(|block| block.allocator == allocator).unwrap();
        format!("{}/{}", block.usable, block.footprint.unwrap_or(0))
    };
    report.targets[0].types.iter().map(of).collect::<Vec<_>>().join(" ")
}

#[test]
fn glibc_is_the_first_entry_by_default() {
    assert_eq!(figures(&Project::new().measure(&REQUESTS), "glibc"), "24/32 24/32 40/48 136/144");
}

#[test]
#[ignore = "needs jemalloc, mimalloc, tcmalloc, musl and the i686 toolchain"]
fn real_allocators_give_their_known_size_classes() {
    let measure = |more: &str| {
        Project::new().measure(&[REQUESTS.to_vec(), more.split(' ').collect()].concat())
    };
    let report =
        measure("--allocator jemalloc --allocator glibc --allocator mimalloc --allocator tcmalloc");
    let order: Vec<_> =
        report.targets[0].types[0].heap.iter().map(|block| block.allocator.as_str()).collect();
    assert_eq!(order, ["glibc", "jemalloc", "mimalloc", "tcmalloc"]);
    assert_eq!(figures(&report, "jemalloc"), "8/8 32/32 48/48 160/160");
    assert_eq!(figures(&report, "mimalloc"), "8/8 32/32 48/48 160/160");
    assert_eq!(figures(&report, "tcmalloc"), "8/8 32/32 48/48 144/144");
    assert_eq!(figures(&measure("--target i686-linux-gnu"), "glibc"), "12/16 28/32 44/48 140/144");
    assert_eq!(figures(&measure("--target x86_64-linux-musl"), "musl"), "8/16 24/32 40/48 129/144");
}

#[test]
#[ignore = "needs jemalloc and the i686 toolchain"]
fn an_allocator_is_taken_from_a_path_and_never_from_the_environment() {
    let library = "/usr/lib/x86_64-linux-gnu/libjemalloc.so.2";
    let project = Project::with("my heap/own.so", std::fs::read(library).unwrap());
    let mut command = project.command(
        &[&["measure", "--format", "json", "--allocator", "my heap/own.so"], &REQUESTS[..]]
            .concat(),
    );
    let report = Ran::of(command.env("LD_PRELOAD", library)).report();
    assert_eq!(
        (&figures(&report, "glibc")[..5], &figures(&report, "own.so")[..3]),
        ("24/32", "8/8")
    );
    project
        .run(&["heap", "--target", "i686-linux-gnu", "--allocator", "jemalloc"])
        .refused(&["cannot be preloaded"]);
}

#[test]
fn an_allocator_that_does_not_answer_is_refused() {
    let project = Project::with("text.so", "not a library");
    project.write("empty.c", "int nothing;");
    Ran::of(
        std::process::Command::new("gcc")
            .args(["-shared", "empty.c", "-o", "empty.so"])
            .current_dir(project.path("")),
    )
    .ok();
    for (allocator, words) in [
        ("text.so", "could not be preloaded"),
        ("empty.so", "could not be preloaded"),
        ("./absent.so", "no such file"),
        ("jemaloc", "`jemalloc`"),
    ] {
        project.run(&["measure", "--type", "int", "--allocator", allocator]).refused(&[words]);
    }
}

#[test]
fn over_aligned_and_huge_types_have_figures() {
    let source = "struct wide { char c; } __attribute__((aligned(256))); struct huge { char c[3ULL << 30]; };";
    let report = Project::with("a.h", source).measure(&["a.h"]);
    let wide = &layout(&report, "wide").heap[0];
    assert_eq!((wide.aligned_to, wide.footprint), (Some(256), Some(512)));
    let huge = layout(&report, "huge");
    assert!(huge.heap.first().map_or_else(
        || huge.notes[0].to_string().contains("refused"),
        |block| block.usable >= 3 << 30
    ));
}

#[test]
fn a_sweep_finds_the_size_classes() {
    let sweep: HeapReport =
        serde_json::from_str(&Project::new().run(&["heap", "--format", "json"]).ok()).unwrap();
    let classes = &sweep.targets[0].allocators[0].classes;
    assert_eq!((classes.len(), classes[0].from, classes[0].to, classes[63].to), (64, 1, 24, 1024));
    assert!(
        classes
            .iter()
            .zip(2..)
            .all(|(class, n)| (class.usable, class.footprint) == (Some(16 * n - 8), Some(16 * n)))
    );
    Project::new().run(&["heap", "--to", "99999999999"]).refused(&["at most"]);
}

#[test]
#[ignore = "needs clang and wine"]
fn apple_figures_are_a_model_and_wines_are_wines() {
    let report =
        Project::new().measure(&[&REQUESTS[..], &["--target", "arm64-apple-ios"]].concat());
    let usable = |name| {
        layout(&report, name)
            .heap
            .iter()
            .map(|block| (block.usable, block.evidence))
            .collect::<Vec<_>>()
    };
    assert_eq!(usable("char[24]"), [(32, Evidence::Model)]);
    assert_eq!(usable("char[129]"), [(160, Evidence::Model), (144, Evidence::Model)]);
    let project = Project::with("a.h", "struct __attribute__((aligned(64))) wide { char c; };");
    for target in project
        .measure(&["a.h", "--target", "x86_64-w64-mingw32", "--target", "x86_64-pc-windows-msvc"])
        .targets
    {
        let block = &target.types[0].heap[0];
        assert_eq!(
            (block.allocator.as_str(), block.usable, block.aligned_to),
            ("wine", 64, Some(64))
        );
    }
}

#[test]
fn aligned_blocks_at_alternating_distances_have_their_mean() {
    let source = "#include <stdio.h>\n#include <stdlib.h>\nstruct line { _Alignas(128) char c; };
                  int main(void) { void *p[101]; for (int i = 0; i < 101; i++) posix_memalign(p + i, 128, 128);
                                   printf(\"%td\", ((char *)p[100] - (char *)p[0]) / 100); }";
    let project = Project::with("a.c", source);
    let mut command = std::process::Command::new("sh");
    let mean = crate::common::Ran::of(
        command.args(["-c", "gcc -w a.c && ./a.out"]).current_dir(project.path("")),
    )
    .ok();
    assert_eq!(layout(&project.measure(&["a.c"]), "line").heap[0].footprint, mean.parse().ok());
}

/// jemalloc puts each large block at a random place in its first page.
#[test]
#[ignore = "needs jemalloc"]
fn a_footprint_is_the_same_in_every_run() {
    let line = "heap --from 16000 --to 60000 --step 4000 --allocator jemalloc --format csv";
    let sweep = || Project::new().run(&Vec::from_iter(line.split(' '))).ok();
    let first = sweep();
    (0..3).for_each(|_| assert_eq!(sweep(), first));
}
