use std::process::Command;

use layoutprobe::Evidence;

use crate::common::{Project, Ran};
use crate::{layout, map};

const PROGRAM: &str = r#"
#import <Foundation/Foundation.h>
#import <malloc/malloc.h>
void undefined(void);
struct plain { char c; int i; };
@interface TwoInts : NSObject { int a; int load; } @end
@implementation TwoInts
+ (void)load { __builtin_trap(); }
+ (void)initialize { __builtin_trap(); }
+ (id)alloc { __builtin_trap(); }
- (id)init { undefined(); __builtin_trap(); }
@end
@interface ThreeInts : TwoInts { @private int c; } @end
@interface Flags : ThreeInts { unsigned on : 1; unsigned level : 9; NSString *name; } @end
__attribute__((constructor)) static void early(void) { __builtin_trap(); }
int main(void) { @autoreleasepool { NSLog(@"%zu", malloc_size((__bridge void *)[[TwoInts alloc] init])); } return 0; }
"#;

const FLAGS: &str = "isa@0:8 a@8:4 load@12:4 c@16:4 on@160+1 level@161+9 name@24:8";

#[test]
#[ignore = "needs GNUstep, clang, gobjc and jemalloc"]
fn gnustep_answers_and_runs_none_of_the_users_methods() {
    for (name, target) in [
        ("a.m", "host"),
        ("a.m", "host@gcc"),
        ("a.mm", "host"),
        ("a.mm", "host@g++"),
        ("a.h", "host"),
    ] {
        let report = Project::with(name, PROGRAM).measure(&[
            name,
            "--target",
            target,
            "--allocator",
            "jemalloc",
        ]);
        assert_eq!(map(layout(&report, "Flags")), FLAGS, "{name} {target}");
        assert_eq!(map(layout(&report, "plain")), "c@0:1 i@4:4");
        let three = layout(&report, "ThreeInts");
        assert_eq!(
            (three.size, three.evidence, report.targets[0].types.len()),
            (24, Evidence::Run, 4)
        );
        let heap: Vec<_> =
            three.heap.iter().map(|block| (block.requested, block.header, block.usable)).collect();
        assert_eq!(heap, [(40, Some(16), 40), (40, Some(16), 48)]);
    }
}

#[test]
#[ignore = "needs GNUstep and clang"]
fn the_block_is_the_one_that_alloc_really_gets() {
    let class = "@interface Three : NSObject { int a, b, c; } @end\n@implementation Three @end";
    let project = Project::with("a.m", class);
    let block = layout(&project.measure(&["a.m"]), "Three").heap[0].clone();
    let check = format!(
        "return malloc_usable_size((char *)[Three alloc] - {}) != {};",
        block.header.unwrap(),
        block.usable
    );
    project.write(
        "real.m",
        format!("#import <Foundation/Foundation.h>\n#include <malloc.h>\n{class}\nint main(void) {{ {check} }}"),
    );
    let build = "gcc -w -I/usr/include/GNUstep -fconstant-string-class=NSConstantString real.m -lgnustep-base -lobjc && ./a.out";
    Ran::of(Command::new("sh").args(["-c", build]).current_dir(project.path(""))).ok();
}

#[test]
#[ignore = "needs clang"]
fn apple_classes_are_rounded_and_slid_as_a_model() {
    let project = Project::with("a.m", PROGRAM);
    for target in ["arm64-apple-ios", "x86_64-apple-macos"] {
        let report = project.measure(&[
            "a.m", "--target", target, "--type", "NSObject", "--type", "*Ints", "--type", "Flags",
        ]);
        let sizes = ["NSObject", "TwoInts", "ThreeInts"]
            .map(|name| (layout(&report, name).size, layout(&report, name).heap[0].usable));
        assert_eq!(sizes, [(8, 16), (16, 16), (24, 32)]);
        assert_eq!(
            (map(layout(&report, "Flags")).as_str(), layout(&report, "Flags").evidence),
            (FLAGS, Evidence::Model)
        );
    }
    // The subclass is compiled before its superclass's ivars are known.
    let source = "@interface Base : NSObject @end\n@interface Sub : Base { double d; } @end\n@implementation Sub @end
                  @implementation Base { int hidden; } @end";
    let report = Project::with("a.m", source).measure(&["a.m", "--target", "arm64-apple-ios"]);
    let sub = layout(&report, "Sub");
    assert_eq!(
        (map(sub).as_str(), sub.size, sub.field("d").unwrap().evidence),
        ("isa@0:8 hidden@8:4 d@16:8", 24, None)
    );
}

const MODERN: &str = "NS_ASSUME_NONNULL_BEGIN
    typedef NS_ENUM(NSInteger, Mood) { MoodCalm };
    @interface Person : NSObject
    @property (nonatomic, copy, nullable) NSArray<NSString *> *names;
    @property (nonatomic) BOOL known;
    @property (nonatomic) CGFloat height;
    @property (nonatomic) Mood mood;
    @end
    NS_ASSUME_NONNULL_END";

#[test]
#[ignore = "needs GNUstep, clang and gobjc"]
fn properties_have_storage_only_on_apples_runtime() {
    let project = Project::with("a.h", MODERN);
    let report = project.measure(&["a.h", "--target", "arm64-apple-ios"]);
    assert_eq!(
        map(layout(&report, "Person")),
        "isa@0:8 _known@8:1 _names@16:8 _height@24:8 _mood@32:8"
    );
    project.run(&["measure", "a.h"]).refused(&["Apple target"]);
    project.write("b.m", "@interface B : NSObject @property int n; @end\n@implementation B @end");
    project.write(
        "c.m",
        "@interface C : NSObject { int n; } @property int n; @end\n@implementation C @synthesize n; @end",
    );
    for target in ["host", "host@gcc"] {
        project.run(&["measure", "b.m", "--target", target]).refused(&["`n`", "Apple target"]);
        assert_eq!(layout(&project.measure(&["c.m", "--target", target]), "C").size, 16);
    }
}

#[test]
#[ignore = "needs clang"]
fn a_framework_superclass_is_refused() {
    for start in ["#import <UIKit/UIKit.h>", ""] {
        let project =
            Project::with("a.m", format!("{start}\n@interface Card : UIView {{ int n; }} @end"));
        project
            .run(&["measure", "a.m", "--target", "arm64-apple-ios"])
            .refused(&["UIView", "ivars"]);
    }
}

/// With no SDK the Mac's probes cannot run, but they compile, and link against a system that is left undefined.
#[test]
#[ignore = "needs clang and lld"]
fn the_probes_for_a_mac_build_without_the_users_start_up_code() {
    let project = Project::with("a.m", PROGRAM);
    let linker = "case \"$*\" in *-dead_strip*)
        exec ld64.lld-19 -arch arm64 -platform_version macos 11 11 -undefined dynamic_lookup -dead_strip \
            $(for word; do case $word in */*) [ \"$last\" = -o ] && echo -o; echo $word;; esac; last=$word; done);; esac
        exec clang-19 \"$@\"";
    let target = format!("arm64-apple-macos@{}", crate::script(&project, "clang", linker));

    project
        .run(&[
            "measure", "a.m", "--target", &target, "--type", "Flags", "--keep", "kept", "--runner",
            "false",
        ])
        .refused(&["the probe failed"]);
    let symbols = Ran::of(Command::new("llvm-nm-19").arg(project.path("kept/probe"))).ok();
    assert!(symbols.contains("_malloc_size") && !symbols.contains("_early"), "{symbols}");
    let symbols = Ran::of(Command::new("llvm-nm-19").arg(project.path("kept/classes"))).ok();
    assert!(
        symbols.contains("_class_getInstanceSize")
            && symbols.contains("_class_createInstance")
            && !symbols.contains("_early"),
        "{symbols}"
    );
}
