//! Random records and classes: what a binary says of them equals what a probe measures.

use layoutprobe::model::diff;
use layoutprobe::{Evidence, Report};

use crate::binaries::build;
use crate::common::Project;
use crate::random_classes::Hierarchy;
use crate::random_records::records;

const COUNT: usize = 60;

/// The probe has no more types than the binary, and none differs in a fact that both have.
#[track_caller]
fn agree(probed: &Report, read: &Report, case: &str) {
    let (probed, read) = (&probed.targets[0], &read.targets[0]);
    assert_eq!((probed.types.len(), &read.skipped), (COUNT, &vec![]), "{case}");
    assert_eq!((probed.byte_order, probed.pointer_size), (read.byte_order, read.pointer_size));
    assert_eq!((&probed.triple, probed.compiler.family), (&read.triple, read.compiler.family));
    for layout in &probed.types {
        let own = read.layout(&layout.name).unwrap_or_else(|| panic!("{case}: {}", layout.name));
        assert_eq!(own.evidence, Evidence::DebugInfo);
        assert_eq!(diff(layout, own), vec![], "{} with {case}", layout.name);
    }
}

/// `compiler` makes the binaries, with each of `variants` as its flags.
fn confirm_records(target: &str, compiler: &str, variants: &[&str], seed: u64) {
    let project = Project::with("a.h", records(seed, COUNT));
    let uses: String = (0..COUNT).map(|number| format!("r{number} v{number};\n")).collect();
    project.write("a.c", format!("#include \"a.h\"\n{uses}"));
    let probed = project.measure(&["a.h", "--no-run", "--expand", "--target", target]);
    for flags in variants {
        build(&project, &format!("{compiler} -w -g {flags} a.c -o out"));
        agree(&probed, &project.measure(&["out", "--expand"]), &format!("{compiler} {flags}"));
    }
}

fn confirm_classes(target: &str, compiler: &str, variants: &[&str], seed: u64) {
    let project = Project::with("a.hpp", Hierarchy::random(seed, COUNT).source);
    let uses: String = (0..COUNT).map(|number| format!("C{number} v{number};\n")).collect();
    project.write("a.cpp", format!("#include \"a.hpp\"\n{uses}void constructed(int, void *) {{}}"));
    let probed = project.measure(&["a.hpp", "--no-run", "--target", target]);
    for flags in variants {
        build(&project, &format!("{compiler} -w -g {flags} a.cpp -o out"));
        agree(&probed, &project.measure(&["out"]), &format!("{compiler} {flags}"));
    }
}

const SHARED: &str = "-shared -fPIC";

#[test]
fn gccs_binaries_agree_with_the_probe() {
    let variants =
        ["-c", "-c -gdwarf-2", "-c -gdwarf-3 -gz", "-c -gdwarf-4 -fdebug-types-section", SHARED];
    (8..=11).for_each(|seed| confirm_records("host", "gcc", &variants, seed));
    let variants = ["-c", "-c -fno-rtti", SHARED, "-shared -fPIC -gdwarf-4 -fdebug-types-section"];
    confirm_classes("host", "g++", &variants, 12);
}

#[test]
#[ignore = "needs clang and lld"]
fn clangs_binaries_agree_with_the_probe() {
    let variants = ["-c", "-c -gdwarf-2", "-c -gdwarf64", "-c -gz=zstd", "-c -gsplit-dwarf"];
    confirm_records("host@clang-19", "clang-19", &variants, 13);
    let variants = ["-c", "-c -fdebug-types-section", "-shared -fPIC -fuse-ld=lld -fno-rtti"];
    confirm_classes("host@clang++-19", "clang++-19", &variants, 14);
}

#[test]
#[ignore = "needs the cross toolchains and clang"]
fn binaries_of_other_machines_agree_with_the_probe() {
    for (seed, triple) in [(15, "s390x-linux-gnu"), (16, "m68k-linux-gnu"), (17, "i686-linux-gnu")]
    {
        confirm_records(triple, &format!("{triple}-gcc"), &["-c", "-c -gdwarf-4"], seed);
        confirm_classes(triple, &format!("{triple}-g++"), &["-c", SHARED], seed);
    }
    let triples =
        ["s390x-linux-gnu", "arm-linux-gnueabihf", "arm64-apple-macos", "x86_64-w64-mingw32"];
    for (seed, triple) in (18..).zip(triples) {
        let (target, compiler) =
            (format!("{triple}@clang-19"), format!("clang-19 --target={triple}"));
        confirm_records(&target, &compiler, &["-c", "-c -gdwarf-5"], seed);
        confirm_classes(&target, &compiler, &["-c"], seed);
    }
}
