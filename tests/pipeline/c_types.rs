use layoutprobe::model::{ByteOrder, TypeKind};
use layoutprobe::{Evidence, Language};

use crate::common::{Project, Ran, repo};
use crate::{layout, map, names, script};

#[test]
fn the_example_has_its_holes_and_bit_masks() {
    let report = Project::new().measure(&[repo("examples/packet.h").to_str().unwrap()]);
    let packet = layout(&report, "packet");
    assert_eq!(
        map(packet),
        "kind@0:1 sent_at@8:8 urgent@128+1 hops@129+6 length@20:4 v4@24:4 v6@24:16 route@40:30 payload@72:8 port@80:2"
    );
    assert_eq!(
        (packet.size, packet.align, packet.padding, packet.padding_bits),
        (88, Some(8), 18, 1)
    );
    assert_eq!((packet.evidence, packet.line), (Evidence::Run, Some(4)));
    assert_eq!(packet.field("hops").unwrap().mask.as_deref(), Some("7e"));
    assert!(layout(&report, "wire_header").field("length").unwrap().is_misaligned());
}

#[test]
fn every_kind_of_type_is_listed_under_its_name() {
    let project = Project::with(
        "kinds.h",
        "enum colour { RED };
         typedef struct { char c; int i; } only_typedef;
         typedef struct { char c; long l; } *only_pointer;
         static struct { char c; short s; } only_variable[2];
         typedef struct node { struct node *next; } node;
         struct clash { char c; }; typedef union { int i; } clash;
         typedef struct { char c; } raised __attribute__((aligned(16)));
         typedef float lanes __attribute__((vector_size(16)));
         struct mixed { char c; lanes v; _Atomic short a; void (*call)(int, ...); const char *const names[2]; int rest[]; };
         struct outer { union { char c; struct { short x, y; } point; } u; };
         typedef struct hidden handle;",
    );
    let report = project.measure(&["kinds.h"]);
    let expected = "colour only_typedef typeof(*only_pointer) typeof(*only_variable) node struct clash clash raised mixed outer";
    assert_eq!(names(&report).join(" "), expected);
    assert_eq!(layout(&report, "colour").kind, TypeKind::Enum);
    assert_eq!((layout(&report, "raised").size, layout(&report, "raised").align), (1, Some(16)));
    assert_eq!(map(layout(&report, "typeof(*only_pointer)")), "c@0:1 l@8:8");
    let mixed = layout(&report, "mixed");
    assert_eq!(map(mixed), "c@0:1 v@16:16 a@32:2 call@40:8 names@48:16 rest@64:0");
    let types: Vec<_> =
        mixed.members.iter().map(|member| member.type_name.as_deref().unwrap()).collect();
    assert_eq!(
        types,
        ["char", "lanes", "_Atomic short", "void (*)(int, ...)", "const char *const[2]", "int[]"]
    );
    assert_eq!(layout(&report, "outer").members[0].members[1].members[1].offset, 2);
    let skipped = &report.targets[0].skipped;
    assert_eq!(
        (skipped[0].name.as_str(), skipped[0].reason.to_string().as_str()),
        ("handle", "incomplete type")
    );
}

#[test]
fn type_takes_a_name_an_expression_or_a_glob() {
    let source =
        "#include <stdint.h>\ntypedef struct { int v; } Node; struct NodePool { Node all[4]; };
                  struct tcp_a { char c; }; struct tcp_b { short s; };\n#define WORD uint16_t";
    let project = Project::with("a.h", source);
    let asked = [
        "struct tcp_b",
        "tcp_*",
        "Node*",
        "Node[3]",
        "uint64_t",
        "WORD",
        "unsigned long",
        "struct { char c; int i; }",
    ];
    let report = project
        .measure(&[vec!["a.h"], asked.iter().flat_map(|name| ["--type", name]).collect()].concat());
    let found: Vec<_> =
        report.targets[0].types.iter().map(|layout| (layout.name.as_str(), layout.size)).collect();
    assert_eq!(found[..4], [("tcp_b", 2), ("tcp_a", 1), ("Node*", 8), ("Node[3]", 12)]);
    assert_eq!(found[4..], [("uint64_t", 8), ("WORD", 2), ("unsigned long", 8), (asked[7], 8)]);
    assert_eq!(layout(&project.measure(&["--type", "int[3]"]), "int[3]").size, 12);
    assert_eq!(layout(&project.measure(&["--include", "time.h", "--type", "tm"]), "tm").size, 56);
}

#[test]
fn builtin_tells_byte_order_and_the_sign_of_char() {
    let report = Project::new().measure(&["--builtin"]);
    assert_eq!((layout(&report, "long double").size, layout(&report, "size_t").size), (16, 8));
    assert_eq!(
        (report.targets[0].byte_order, report.targets[0].char_signed.unwrap()),
        (ByteOrder::Little, true)
    );
    assert!(
        !Project::new().measure(&["--builtin", "--", "-funsigned-char"]).targets[0]
            .char_signed
            .unwrap()
    );
}

#[test]
fn several_files_and_standard_input_share_one_report() {
    let project = Project::with("common.h", "struct common { int i; };");
    project
        .write("a.c", "#include \"common.h\"\nstruct a { char c; }; int main(void) { return 0; }");
    let input =
        project.write("input", "#include \"common.h\"\nclass b { short s; }; int main() {}");
    let mut command = project.command(&["measure", "--format", "json", "--all", "a.c", "-"]);
    let report = Ran::of(command.stdin(std::fs::File::open(input).unwrap())).report();
    assert_eq!(names(&report), ["a", "common", "b"]);
    assert_eq!(
        (layout(&report, "b").language, layout(&report, "b").file.as_deref()),
        (Language::Cxx, Some("<stdin>"))
    );
}

#[test]
fn macros_and_packing_that_the_source_leaves_change_nothing() {
    let mut source =
        "struct s { char c; long when; unsigned bit : 3; };\n#pragma pack(1)\n".to_owned();
    for name in
        "s c when bit T n char int long unsigned struct typedef sizeof const static switch case return".split(' ')
    {
        source.push_str(&format!("#define {name} broken!\n"));
    }
    let project = Project::with("a.h", source);
    for mode in [&[][..], &["--no-run"], &["--lang", "c++"], &["--lang", "c++", "--no-run"]] {
        let report = project.measure(&[&["a.h"], mode].concat());
        assert_eq!(map(layout(&report, "s")), "c@0:1 when@8:8 bit@128+3", "{mode:?}");
        assert!(
            layout(&report, "s").members.iter().all(|member| member.evidence.is_none()),
            "{mode:?}"
        );
    }
}

#[test]
fn flags_that_builds_really_use_do_not_disturb_the_probe() {
    let project = Project::with("a.h", "struct s { char c; double d; unsigned bit : 3; };");
    for flags in [
        "-std=c89 -pedantic-errors -Wall -Wextra -Werror",
        "-O3 -flto -g3 -gz -gsplit-dwarf -ffile-prefix-map=/=/elsewhere -c -o out.o -MD",
        "-fsanitize=address,undefined -fstack-protector-all -fno-pic -fvisibility=hidden",
        "--coverage -pg -finstrument-functions",
        "-x c++ -std=c++98 -fno-rtti -fno-exceptions",
    ] {
        let report = project.measure(&[vec!["a.h", "--"], flags.split(' ').collect()].concat());
        assert_eq!(map(layout(&report, "s")), "c@0:1 d@8:8 bit@128+3", "{flags}");
        assert_eq!(layout(&report, "s").evidence, Evidence::Run);
    }
    assert_eq!(std::fs::read_dir(project.path("")).unwrap().count(), 1);
}

#[test]
fn cc_picks_the_compiler_and_cflags_stays_out() {
    let project = Project::with("a.h", "struct s { char c; int i; };");
    let measure = |name, value| {
        Ran::of(project.command(&["measure", "--format", "json", "a.h"]).env(name, value)).report()
    };
    assert_eq!(layout(&measure("CFLAGS", "-fpack-struct"), "s").size, 8);
    let report = measure("CC", "gcc -fpack-struct");
    assert_eq!(
        (layout(&report, "s").size, report.targets[0].compiler.command.join(" ")),
        (5, "gcc -fpack-struct".into())
    );
}

#[test]
fn the_numbers_are_the_probes_and_not_the_debug_infos() {
    let project = Project::with("a.h", "struct s { char c; int i; };");
    let two_faced = script(
        &project,
        "cc",
        "case \"$*\" in *-g0*) exec gcc -fpack-struct \"$@\";; esac; exec gcc \"$@\"",
    );
    for mode in ["--no-cache", "--no-run"] {
        let report = project.measure(&["a.h", mode, "--target", &format!("@{two_faced}")]);
        let s = layout(&report, "s");
        assert_eq!((s.size, map(s).as_str()), (5, "c@0:1 i@1:4"));
        assert!(
            s.notes[0].to_string().contains("5 bytes")
                && s.notes[0].to_string().contains("debug info 8"),
            "{:?}",
            s.notes
        );
    }
}

#[test]
fn a_wrapper_that_reads_the_source_twice_works() {
    let project = Project::with("a.h", "struct s { char c; int i; };");
    let wrapper = script(
        &project,
        "cc",
        "case \"$*\" in *' -c '*) gcc \"$@\" || exit;; esac; exec gcc \"$@\"",
    );
    assert_eq!(
        layout(&project.measure(&["a.h", "--target", &format!("host@{wrapper}")]), "s").size,
        8
    );
}

#[test]
fn one_type_that_cannot_be_probed_costs_no_other() {
    let source = "struct good { int i; }; struct bad { int banned; };\n#pragma GCC poison banned
                  void f(void) { struct local { char c; int i; } l; }";
    let report = Project::with("a.c", source).measure(&["a.c"]);
    assert_eq!(names(&report), ["good", "bad", "f()::local"]);
    let (good, bad) = (layout(&report, "good"), layout(&report, "bad"));
    assert_eq!((good.evidence, bad.evidence, bad.size), (Evidence::Run, Evidence::DebugInfo, 4));
    assert!(bad.notes.iter().any(|note| note.to_string().contains("poisoned")), "{:?}", bad.notes);
    let local = layout(&report, "f()::local");
    assert_eq!((local.size, local.align, local.evidence), (8, None, Evidence::DebugInfo));
}

#[test]
fn reversed_storage_order_is_reported() {
    let source = "struct __attribute__((scalar_storage_order(\"big-endian\"))) s { unsigned a : 3, b : 9; int i; };";
    for mode in ["--no-cache", "--no-run"] {
        let report = Project::with("a.h", source).measure(&["a.h", mode]);
        let s = layout(&report, "s");
        assert_eq!(s.field("i").unwrap().byte_order, Some(ByteOrder::Big));
        assert_eq!(
            ["a", "b"].map(|name| s.field(name).unwrap().mask.as_deref().unwrap()),
            ["e0", "1ff0"]
        );
    }
}

#[test]
fn keep_leaves_a_probe_that_its_commands_rebuild() {
    let project = Project::with("a.h", "struct s { char c; int i; };");
    let ran = project.run(&["measure", "a.h", "--keep", "kept", "-v"]);
    assert!(
        ran.stderr.contains("+ gcc ")
            && project.read("kept/probe.c").contains("__builtin_offsetof")
    );
    std::fs::remove_file(project.path("kept/probe")).unwrap();
    assert!(
        Ran::of(std::process::Command::new("sh").arg(project.path("kept/commands.sh")))
            .ok()
            .contains("layoutprobe table")
    );
    project.write("mine/probe.c", "mine");
    project.run(&["measure", "a.h", "--keep", "mine"]).refused(&["overwrite"]);
    assert_eq!(project.read("mine/probe.c"), "mine");
}
