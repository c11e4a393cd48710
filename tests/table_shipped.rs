//! The tables under tables/, and the page of rules of thumb that is generated from them.

mod common;

use common::{OBJECT_TARGETS, Project, RUN_TARGETS, repo};
use layoutprobe::Layout;
use layoutprobe::config::manifest::Manifest;
use layoutprobe::report::findings::Overview;
use layoutprobe::tables::{Store, Table};

const SETS: [&str; 4] = ["fundamental", "textbook", "library", "heap"];

fn stored(set: &str) -> Vec<Table> {
    let manifest = Manifest::open(&repo("tables").join(set)).unwrap();
    Store::of(&manifest).unwrap().complete(Vec::new()).unwrap()
}

#[test]
fn the_tables_cover_every_target_and_their_overviews_are_current() {
    for set in SETS {
        let tables = stored(set);
        if SETS[..2].contains(&set) {
            assert_eq!(
                Vec::from_iter(tables.iter().map(|table| &table.target)),
                [RUN_TARGETS, OBJECT_TARGETS].concat()
            );
        }
        for overview in Overview::ALL {
            let path = repo(&format!("tables/{set}/layouts/{}", overview.file_name));
            assert!(
                std::fs::read_to_string(&path).unwrap() == (overview.render)(&tables),
                "{path:?} is stale"
            );
        }
    }
}

#[test]
#[ignore = "needs Debian 12's compilers for every target, qemu and wine"]
fn the_tables_regenerate_byte_for_byte() {
    for set in SETS {
        let (folder, project) = (repo("tables").join(set), Project::new());
        let files = |folder: std::path::PathBuf| {
            folder.read_dir().unwrap().map(|entry| entry.unwrap()).filter(|it| it.path().is_file())
        };
        for file in files(folder.clone()) {
            project.write(file.file_name().to_str().unwrap(), std::fs::read(file.path()).unwrap());
        }
        project.run(&["table", "update"]).ok();
        for file in files(folder.join("layouts")) {
            let fresh = project.read(&format!("layouts/{}", file.file_name().display()));
            assert_eq!(fresh, std::fs::read_to_string(file.path()).unwrap(), "{:?}", file.path());
        }
        project.run(&["table", "check"]).ok();
    }
}

/// The tables of one target, from every set that has it.
struct Facts<'a>(Vec<&'a Table>);

impl Facts<'_> {
    fn layout(&self, name: &str) -> Option<&Layout> {
        self.0.iter().find_map(|table| table.named(name).first())
    }

    fn size(&self, name: &str) -> Option<u64> {
        self.layout(name).map(|layout| layout.size)
    }

    fn offset(&self, name: &str, field: &str) -> Option<u64> {
        Some(self.layout(name)?.field(field)?.offset)
    }

    fn is(&self, name: &str, size: u64) -> Verdict {
        self.size(name).map(|real| (real == size, real.to_string()))
    }

    fn pointers(&self, name: &str) -> Verdict {
        let count = self.size(name)? / self.size("void *")?;
        Some((count == 1, format!("{count} × `sizeof(void *)`")))
    }

    fn aligned_to_size(&self, name: &str, field: &str, scalar: &str) -> Verdict {
        let (offset, size) = (self.offset(name, field)?, self.size(scalar)?);
        Some((offset == size, format!("offset {offset}, size {size}")))
    }

    fn repacked(&self, outer: &str) -> Verdict {
        let (alone, inside) = (self.size("nested")?, self.layout(outer)?.field("inner")?.size);
        Some((alone != inside, format!("{alone} and {inside}")))
    }

    fn blocks(&self, figure: fn(&layoutprobe::model::HeapBlock) -> Option<u64>) -> Verdict {
        let of = |name: &&str| figure(self.layout(name)?.heap.first()?);
        let sizes: Vec<u64> =
            ["char[1]", "char[24]", "char[40]"].iter().map(of).collect::<Option<_>>()?;
        Some((
            sizes.iter().all(|size| size % 16 == 0),
            Vec::from_iter(sizes.iter().map(u64::to_string)).join(", "),
        ))
    }
}

/// Whether a rule holds on a target, and the figure that shows it. None where it does not apply or
/// was not measured.
type Verdict = Option<(bool, String)>;
type Trial = (&'static str, fn(&Facts) -> Verdict);

const RULES: &[(&str, &[Trial])] = &[
    (
        "An empty class takes 1 byte",
        &[
            ("The size of `Empty`.", |on| on.is("Empty", 1)),
            ("What it adds as a base: the size of `OnEmpty`, less that of its `int`.", |on| {
                let added = on.size("OnEmpty")? - on.size("int")?;
                Some((added == 1, added.to_string()))
            }),
        ],
    ),
    (
        "Methods and static members take no room",
        &[(
            "What methods add to `Empty` in `OnlyMethods`, and what a static member adds to \
                `Shape` in `Counted`.",
            |on| {
                let added = (
                    on.size("OnlyMethods")? - on.size("Empty")?,
                    on.size("Counted")? - on.size("Shape")?,
                );
                Some((added == (0, 0), format!("{} and {}", added.0, added.1)))
            },
        )],
    ),
    (
        "Any number of virtual functions cost one pointer",
        &[
            ("The size of `Sprite`, which inherits two and adds two.", |on| on.pointers("Sprite")),
            ("The size of `Button`, which inherits one from each of two bases.", |on| {
                on.pointers("Button")
            }),
        ],
    ),
    (
        "A member is aligned to its own size",
        &[
            ("An `int` after a `char`, in `char_int_int`.", |on| {
                on.aligned_to_size("char_int_int", "mid", "int")
            }),
            ("A `double` after a `char`, in `char_double`.", |on| {
                on.aligned_to_size("char_double", "value", "double")
            }),
            ("A `long double` after a `char`, in `char_long_double`.", |on| {
                on.aligned_to_size("char_long_double", "value", "long double")
            }),
        ],
    ),
    (
        "A struct ends where its last member ends",
        &[("`char_int_char`, whose last member is a `char`.", |on| {
            let (end, size) = (on.offset("char_int_char", "tail")? + 1, on.size("char_int_char")?);
            Some((end == size, format!("ends at {end}, size {size}")))
        })],
    ),
    (
        "A nested struct is aligned like its widest member",
        &[
            (
                "The offset of `inner` in `char_nested`, against that of its widest member, a \
                    `double`, in `char_double`.",
                |on| {
                    let (nested, alone) =
                        (on.offset("char_nested", "inner")?, on.offset("char_double", "value")?);
                    Some((nested == alone, format!("{nested} and {alone}")))
                },
            ),
            ("The same offset, against the size of a `double`.", |on| {
                on.aligned_to_size("char_nested", "inner", "double")
            }),
        ],
    ),
    (
        "gcc defaults to `pack(4)`",
        &[(
            "On gcc targets, the size of `scalars` and of `scalars_4`, which has the same \
                members under `pack(4)`. They also \
         agree where nothing is aligned above 4.",
            |on| {
                let (plain, packed) = (on.size("scalars")?, on.size("scalars_4")?);
                (on.0[0].compilers[0].family == layoutprobe::model::Family::Gcc)
                    .then(|| (plain == packed, format!("{plain} and {packed}")))
            },
        )],
    ),
    (
        "64-bit targets never align above 8",
        &[("On targets with 8-byte pointers, the alignment of `long double`.", |on| {
            let align = on.layout("long double")?.align?;
            (on.size("void *")? == 8).then(|| (align <= 8, align.to_string()))
        })],
    ),
    (
        "`pack` changes the inside of a nested type",
        &[
            (
                "The size of `nested` alone, and as a member of `char_nested_1`, which is under \
                    `pack(1)`.",
                |on| on.repacked("char_nested_1"),
            ),
            (
                "The same, for a type whose declaration is itself under `pack(1)`, in \
                    `declares_nested_1`.",
                |on| on.repacked("declares_nested_1"),
            ),
        ],
    ),
    ("`long` is 8 bytes", &[("The size of `long`.", |on| on.is("long", 8))]),
    (
        "`std::vector` is 24 bytes",
        &[("The size of `std::vector<int>`, on the targets with libstdc++.", |on| {
            on.is("std::vector<int>", 24)
        })],
    ),
    (
        "malloc hands out multiples of 16",
        &[
            ("The usable sizes for requests of 1, 24 and 40 bytes.", |on| {
                on.blocks(|block| Some(block.usable))
            }),
            (
                "The distances between such blocks. Under wine they are wine's, not Windows'.",
                |on| on.blocks(|block| block.footprint),
            ),
        ],
    ),
];

fn page() -> String {
    let sets = SETS.map(stored);
    let mut page = "<!-- Generated from tables/ by `UPDATE_DOCS=1 cargo test --test \
        table_shipped`. Do not edit. -->\n\
        # Rules of thumb\n\n\
        Common beliefs about layout, held against the measured tables of the \
        [fundamental types](../tables/fundamental/layouts/layouts.md), the [textbook \
            cases](../tables/textbook/layouts/layouts.md), \
        the [C++ library](../tables/library/layouts/layouts.md) and the \
            [heap](../tables/heap/layouts/layouts.md). \
        Those name each compiler and the evidence. The types are declared in \
            [tables/textbook](../tables/textbook), \
        figures are in bytes, and the MSVC targets show clang's implementation of that ABI.\n"
        .to_owned();
    for (rule, trials) in RULES {
        page += &format!("\n## {rule}\n");
        for (method, trial) in *trials {
            let mut outcomes: std::collections::BTreeMap<(bool, String), Vec<&str>> =
                Default::default();
            for target in [RUN_TARGETS, OBJECT_TARGETS].concat() {
                if let Some((holds, figure)) = trial(&Facts(
                    sets.iter().flatten().filter(|table| table.target == target).collect(),
                )) {
                    outcomes.entry((!holds, figure)).or_default().push(target);
                }
            }
            assert!(!outcomes.is_empty(), "no table has the figures for: {method}");
            page += &format!("\n{method}\n\n| the rule is | figure | on |\n| --- | --- | --- |\n");
            for ((fails, figure), targets) in &outcomes {
                let (count, all) = (targets.len(), sets[0].len());
                let on = match outcomes.values().map(Vec::len).sum::<usize>() == all {
                    true if count == all => format!("all {all} targets"),
                    true if count * 3 > all * 2 => format!("the other {count} targets"),
                    _ => targets.join(", "),
                };
                page += &format!(
                    "| {} | {figure} | {on} |\n",
                    if *fails { "**false**" } else { "true" }
                );
            }
        }
    }
    page
}

#[test]
fn the_page_of_rules_of_thumb_follows_from_the_tables() {
    let path = repo("docs/rules-of-thumb.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, page()).unwrap();
    }
    assert_eq!(std::fs::read_to_string(path).unwrap(), page(), "run again with UPDATE_DOCS=1");
}
