//! Holds `reorder` against every permutation of random records, each compiled by the target's compiler.

mod common;

use std::process::Command;

use common::{Project, Ran, target_arguments};
use serde_json::Value;

struct Record {
    members: Vec<String>,
    pack: Option<u32>,
    attribute: &'static str,
    /// A flexible array, which stays last.
    last: &'static str,
    /// What follows the name of a class, up to its first data member.
    head: &'static str,
}

const BASES: &str = "struct Pod { int i; char c; }; struct Open { Open(); double d; char c; };
    struct Dynamic { virtual void f(); short s; }; struct Empty {};\n";

impl Record {
    fn random(random: &mut fastrand::Rng) -> Record {
        let pack = (random.u8(0..6) == 0).then(|| 2 << random.u32(0..2));
        let scalars = [
            "char",
            "char",
            "short",
            "int",
            "long",
            "long long",
            "double",
            "void *",
            "long double",
        ];
        let mut members: Vec<String> = (0..random.usize(3..=6))
            .map(|index| match (random.u8(0..10), scalars[random.usize(..scalars.len())]) {
                (0 | 1, scalar) => format!("{scalar} m{index}[{}];", random.u8(1..6)),
                (2, _) if pack.is_none() => {
                    format!("char m{index} __attribute__((aligned({})));", 2 << random.u8(0..5))
                }
                (3..=5, _) => {
                    let (unit, most) = [("char", 8), ("short", 16), ("int", 32), ("long long", 64)]
                        [random.usize(0..4)];
                    format!("unsigned {unit} m{index} : {};", random.u8(1..most))
                }
                (_, scalar) => format!("{scalar} m{index};"),
            })
            .collect();
        if pack.is_some() {
            // Packing that caps no member leaves no trace to find.
            members[1] = "long double m1;".to_owned();
        }
        let attribute = if pack.is_none() && random.u8(0..8) == 0 {
            "__attribute__((aligned(32)))"
        } else {
            ""
        };
        Record {
            members,
            pack,
            attribute,
            last: if random.u8(0..6) == 0 { "short rest[];" } else { "" },
            head: "{",
        }
    }

    fn random_class(random: &mut fastrand::Rng) -> Record {
        let heads = [
            "{ virtual void g();",
            ": Pod {",
            ": Open {",
            ": Dynamic {",
            ": Empty, Pod, Dynamic {",
            ": virtual Pod {",
        ];
        Record {
            head: heads[random.usize(..heads.len())],
            last: "",
            pack: None,
            ..Record::random(random)
        }
    }

    fn declare(&self, name: &str, order: &[usize]) -> String {
        let body: String = order.iter().map(|index| self.members[*index].as_str()).collect();
        let pack = self.pack.map(|most| most.to_string()).unwrap_or_default();
        let Record { head, last, attribute, .. } = self;
        format!(
            "#pragma pack({pack})\nstruct {name} {head} {body} {last} }} {attribute};\n#pragma pack()\n"
        )
    }
}

/// Every order, the declared one first.
fn permutations(count: usize) -> Vec<Vec<usize>> {
    let with_last = |shorter: Vec<usize>| {
        (0..count)
            .rev()
            .map(move |place| [&shorter[..place], &[count - 1], &shorter[place..]].concat())
    };
    if count == 0 {
        vec![Vec::new()]
    } else {
        permutations(count - 1).into_iter().flat_map(with_last).collect()
    }
}

fn moves(order: &[usize]) -> usize {
    let stays = |set: &u32| {
        order
            .iter()
            .enumerate()
            .filter(|(place, _)| set >> place & 1 == 1)
            .map(|(_, member)| member)
            .is_sorted()
    };
    order.len() - (0..1 << order.len()).filter(stays).map(u32::count_ones).max().unwrap() as usize
}

/// The size of each order of each record, read from the compiler's assembly.
fn compiled_sizes(
    project: &Project,
    compiler: &[&str],
    prelude: &str,
    records: &[Record],
) -> Vec<u64> {
    let (mut code, mut sizes) = (prelude.to_owned(), String::new());
    for (number, record) in records.iter().enumerate() {
        for (index, order) in permutations(record.members.len()).iter().enumerate() {
            code += &record.declare(&format!("p{number}_{index}"), order);
            sizes += &format!("1000000 + sizeof(struct p{number}_{index}),\n");
        }
    }
    let source = project.write("permutations.c", format!("{code}int sizes[] = {{ {sizes} }};\n"));
    let assembly = Ran::of(
        Command::new(compiler[0]).args(&compiler[1..]).args(["-w", "-S", "-o", "-"]).arg(source),
    )
    .ok();
    let data = assembly
        .lines()
        .map(str::trim)
        .filter_map(|line| line.strip_prefix(".long").or(line.strip_prefix(".word")));
    data.filter_map(|rest| {
        rest.split_whitespace().next()?.parse::<u64>().ok()?.checked_sub(1_000_000)
    })
    .collect()
}

fn check(seed: u64, language: &str, targets: &[(&str, &[&str])]) {
    let seed = std::env::var("SEED").map_or(seed, |text| text.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(seed);
    let (prelude, make): (_, fn(&mut _) -> _) =
        if language == "c" { ("", Record::random) } else { (BASES, Record::random_class) };
    let records: Vec<Record> =
        (0..if language == "c" { 80 } else { 40 }).map(|_| make(&mut random)).collect();
    let declared = |(number, record): (usize, &Record)| {
        record.declare(&format!("r{number}"), &permutations(record.members.len())[0])
    };
    let project = Project::with(
        "records.h",
        prelude.to_owned() + &records.iter().enumerate().map(declared).collect::<String>(),
    );
    let names: Vec<&str> = targets.iter().map(|(target, _)| *target).collect();
    let output = project
        .run(
            &[
                &["reorder", "records.h", "--lang", language, "--format", "json"],
                &target_arguments(&names)[..],
            ]
            .concat(),
        )
        .ok();
    let found: Value = serde_json::from_str(&output).unwrap();
    assert_eq!(found["declined"], serde_json::json!([]), "seed {seed}");
    let mut sizes: Vec<_> = targets
        .iter()
        .map(|(_, compiler)| compiled_sizes(&project, compiler, prelude, &records).into_iter())
        .collect();
    let mut shrunk = 0;
    for (number, record) in records.iter().enumerate() {
        let orders = permutations(record.members.len());
        let sizes: Vec<Vec<u64>> = orders
            .iter()
            .map(|_| sizes.iter_mut().map(|on| on.next().unwrap()).collect())
            .collect();
        let no_worse =
            sizes.iter().filter(|each| each.iter().zip(&sizes[0]).all(|(new, old)| new <= old));
        let least: u64 = no_worse.map(|each| each.iter().sum()).min().unwrap();
        let context = format!("seed {seed}: {}", declared((number, record)));
        let ours: Vec<&Value> = found["suggestions"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|on| on["type"] == format!("r{number}"))
            .collect();
        if ours.is_empty() {
            assert_eq!(
                least,
                sizes[0].iter().sum::<u64>(),
                "a smaller order was missed; {context}"
            );
            continue;
        }
        let names = ours[0]["order"].as_array().unwrap().iter();
        let order: Vec<usize> =
            names.filter_map(|name| name.as_str()?.strip_prefix('m')?.parse().ok()).collect();
        let real = &sizes[orders.iter().position(|each| *each == order).unwrap()];
        let claimed =
            |key: &str| ours.iter().map(|on| on[key].as_u64().unwrap()).collect::<Vec<u64>>();
        assert_eq!((&claimed("size"), &claimed("best_size")), (&sizes[0], real), "{context}");
        assert_eq!(
            (real.iter().sum::<u64>(), &ours[0]["smallest"]),
            (least, &Value::Bool(true)),
            "{context}"
        );
        let fewest = orders
            .iter()
            .zip(&sizes)
            .filter(|(_, each)| *each == real)
            .map(|(order, _)| moves(order))
            .min();
        assert_eq!(Some(ours[0]["moved"].as_array().unwrap().len()), fewest, "{context}");
        shrunk += 1;
    }
    assert!(shrunk >= 5, "only {shrunk} records shrank");
}

const HOST: (&str, &[&str]) = ("host@gcc", &["gcc"]);

#[test]
fn the_order_is_the_smallest_and_moves_the_fewest() {
    check(1, "c", &[HOST]);
}

#[test]
#[ignore = "needs clang-19"]
fn so_it_is_under_microsofts_rules() {
    check(2, "c", &[("i686-pc-windows-msvc", &["clang-19", "--target=i686-pc-windows-msvc"])]);
}

#[test]
#[ignore = "needs the i686 and MinGW compilers, and wine"]
fn one_order_is_the_best_for_three_targets() {
    check(
        3,
        "c",
        &[
            HOST,
            ("i686-linux-gnu", &["i686-linux-gnu-gcc"]),
            ("x86_64-w64-mingw32", &["x86_64-w64-mingw32-gcc"]),
        ],
    );
}

#[test]
fn so_it_is_behind_bases_and_vptrs() {
    check(4, "c++", &[("host@g++", &["g++"])]);
}

#[test]
#[ignore = "needs clang-19"]
fn so_it_is_on_both_cxx_abis_at_once() {
    let msvc = ["clang-19", "-xc++", "--target=aarch64-pc-windows-msvc"];
    check(5, "c++", &[("host@g++", &["g++"]), ("aarch64-pc-windows-msvc", &msvc)]);
}
