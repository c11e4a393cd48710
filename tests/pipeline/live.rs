use layoutprobe::model::MemberKind;

use crate::common::{Project, RUN_TARGETS, repo, target_arguments};
use crate::layout;

#[test]
fn set_writes_members_before_the_bytes_are_shown() {
    let source = "class CharInt { char tag; int id; }; struct Rest { unsigned bits : 3; float f; bool b; int list[2]; const int fixed; };";
    let project = Project::with("a.hpp", source);
    let report = project.measure(&[
        "a.hpp", "--bytes", "--set", "tag=97", "--set", "id=98", "--set", "bits=5", "--set",
        "f=1.5",
    ]);
    assert_eq!(layout(&report, "CharInt").bytes.as_deref(), Some("6100000062000000"));
    assert!(layout(&report, "Rest").bytes.as_ref().unwrap().starts_with("050000000000c03f"));
    for (setting, words) in [
        ("tag=300", "fit"),
        ("bits=8", "fit"),
        ("b=2", "fit"),
        ("idd=1", "`id`"),
        ("list=1", "scalar"),
        ("id=f()", "integer"),
        ("fixed=1", "read-only"),
    ] {
        project.run(&["measure", "a.hpp", "--set", setting]).refused(&[words]);
    }
}

fn assert_vptrs_are_live(targets: &[&str]) {
    let example = repo("examples/shapes.hpp");
    let report = Project::new().measure(
        &[
            vec![example.to_str().unwrap(), "--bytes", "--type", "app::Tile"],
            target_arguments(targets),
        ]
        .concat(),
    );
    for target in report.targets {
        let tile = &target.types[0];
        let bytes = hex::decode(
            tile.bytes.as_ref().unwrap_or_else(|| panic!("{}: {:?}", target.target, tile.notes)),
        )
        .unwrap();
        let vptrs: Vec<_> =
            tile.leaves().into_iter().filter(|leaf| leaf.kind == MemberKind::Vptr).collect();
        for vptr in &vptrs {
            let mut held = bytes[vptr.offset as usize..][..vptr.size as usize].to_vec();
            if target.byte_order == layoutprobe::model::ByteOrder::Little {
                held.reverse();
            }
            assert_eq!(
                vptr.address,
                Some(format!("0x{}", hex::encode(held).trim_start_matches('0'))),
                "{}",
                target.target
            );
            let addresses: std::collections::BTreeSet<_> =
                vptr.slots.iter().filter_map(|slot| slot.address.as_ref()).collect();
            assert!(
                vptr.helper_vtable && addresses.len() == vptr.slots.len(),
                "{}: {vptr:?}",
                target.target
            );
        }
        assert!(vptrs.len() == 2 && vptrs[0].address != vptrs[1].address);
    }
}

#[test]
fn live_vptrs_hold_what_the_bytes_hold() {
    assert_vptrs_are_live(&["host"]);
    let plain = Project::new()
        .run(&["measure", "--format", "json", repo("examples/shapes.hpp").to_str().unwrap()])
        .ok();
    assert!(!plain.contains("\"address\""));
}

#[test]
#[ignore = "needs the cross toolchains, qemu and wine"]
fn live_vptrs_work_wherever_probes_run() {
    assert_vptrs_are_live(RUN_TARGETS);
}

#[test]
fn only_construct_runs_constructors_and_a_bad_one_costs_one_object() {
    let source = "#include <iostream>\n#include <string>
                  struct Hangs { Hangs() { for (volatile int i = 1; i;) {} } virtual void f() {} };
                  struct Traps { Traps() { __builtin_trap(); } ~Traps() { __builtin_trap(); } virtual void f() {} };
                  struct Deleted { Deleted() = delete; ~Deleted() = delete; virtual void f(); };
                  struct Good { Good() : n(7), s(40, 'x') { std::cout << \"made\"; } virtual void f() {} int n; std::string s; };";
    let project = Project::with("a.hpp", source);
    let report = project.measure(&["a.hpp", "--bytes"]);
    assert!(
        ["Hangs", "Traps"].iter().all(|name| layout(&report, name).members[0].address.is_some())
    );
    assert!(layout(&report, "Deleted").notes[0].to_string().starts_with("no live object"));
    assert_eq!(&layout(&report, "Good").bytes.as_ref().unwrap()[16..18], "00");
    let report = project.measure(&["a.hpp", "--bytes", "--construct"]);
    for (name, words) in
        [("Hangs", "deadline"), ("Traps", "did not finish"), ("Deleted", "deleted")]
    {
        assert!(
            layout(&report, name).notes[0].to_string().contains(words),
            "{:?}",
            layout(&report, name).notes
        );
    }
    let good = layout(&report, "Good");
    assert_eq!(
        (&good.bytes.as_ref().unwrap()[16..18], good.members[0].helper_vtable),
        ("07", false)
    );
}

#[test]
fn a_helper_that_moves_a_virtual_base_shows_no_object() {
    let source = "struct E {}; struct F : E { virtual void f() {} }; struct V { char v; };
                  struct Moved : F, E, virtual V {};
                  struct I { virtual void f() {} virtual void g() {} };
                  struct Stays : virtual I, virtual V { void g() {} char c; };";
    let project = Project::with("a.hpp", source);
    let report = project.measure(&["a.hpp", "--set", "v=97"]);
    let moved = layout(&report, "Moved");
    assert!(
        moved.bytes.is_none() && moved.notes[0].to_string().contains("--construct"),
        "{moved:?}"
    );
    assert_eq!(&layout(&report, "Stays").bytes.as_ref().unwrap()[16..20], "0061");
    let report = project.measure(&["a.hpp", "--set", "v=97", "--construct"]);
    assert_eq!(&layout(&report, "Moved").bytes.as_ref().unwrap()[16..18], "61");
}
