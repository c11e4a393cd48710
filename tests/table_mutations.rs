//! Mutates random headers. `table check` must fail exactly when a program that the compiler builds
//! from the header, and that shares nothing with our probes, prints something else.

mod common;

use std::process::Command;

use common::{Project, Ran};
use fastrand::Rng;

const SCALARS: [&str; 5] = ["char", "short", "int", "float", "double"];
const SHAPES: [&[usize]; 6] = [&[], &[], &[6], &[2, 3], &[3, 2], &[1]];
/// The headers of one round, which are built and checked together.
const HEADERS: usize = 40;

#[derive(Clone)]
enum Holds {
    Scalar(&'static str),
    Bits(u32),
    Enum,
    /// The earlier record of this number.
    Record(usize),
}

#[derive(Clone)]
struct Field {
    name: usize,
    holds: Holds,
    shape: &'static [usize],
    is_atomic: bool,
}

#[derive(Clone)]
struct Record {
    fields: Vec<Field>,
    /// The record that a flexible array at the end holds.
    tail: Option<usize>,
    is_union: bool,
    attribute: &'static str,
}

/// Only the last record is listed in the table. Every member's type hides behind a typedef.
#[derive(Clone)]
struct Header {
    values: Vec<(char, i64)>,
    records: Vec<Record>,
}

fn field(random: &mut Rng, name: usize, earlier: usize) -> Field {
    let holds = match random.u8(..7) {
        0 => Holds::Bits(random.u32(1..12)),
        1 => Holds::Enum,
        2..=4 if earlier > 0 => Holds::Record(random.usize(..earlier)),
        _ => Holds::Scalar(random.choice(SCALARS).unwrap()),
    };
    Field { name, holds, shape: random.choice(SHAPES).unwrap(), is_atomic: random.u8(..6) == 0 }
}

impl Header {
    fn new(random: &mut Rng) -> Header {
        let record = |index| Record {
            fields: (0..random.usize(2..4)).map(|name| field(random, name, index)).collect(),
            tail: (index == 2 && random.bool()).then(|| random.usize(..2)),
            is_union: index < 2 && random.u8(..4) == 0,
            attribute: "",
        };
        Header { values: vec![('A', 0), ('B', 1)], records: (0..3).map(record).collect() }
    }

    /// Many mutations change nothing: they hit a type that is not used, or restate what holds.
    fn mutate(&mut self, random: &mut Rng) {
        let index = random.usize(..self.records.len());
        let record = &mut self.records[index];
        let at = random.usize(..record.fields.len());
        match random.u8(..9) {
            0 => self.values[1].1 = random.choice([1, 2, -1, 1 << 40]).unwrap(),
            1 => self.values.reverse(),
            2 => self.values.push(('C', 7)),
            3 => record.fields.swap(0, at),
            4 => record.fields.push(field(random, 9, index)),
            5 => record.fields[at].shape = random.choice(SHAPES).unwrap(),
            6 => match &mut record.fields[at].holds {
                Holds::Scalar(name) => *name = random.choice(SCALARS).unwrap(),
                Holds::Bits(width) => *width += 1,
                _ => {}
            },
            7 => record.attribute = "__attribute__((packed))",
            _ => record.attribute = "__attribute__((aligned(4)))",
        }
    }

    /// `id` starts every name.
    fn declarations(&self, id: &str) -> String {
        let values = self.values.iter().map(|(name, value)| format!("{id}{name} = {value},"));
        let mut text = format!("typedef enum {{ {} }} {id}e;\n", values.collect::<String>());
        for (index, record) in self.records.iter().enumerate() {
            let mut body = String::new();
            for Field { name, holds, shape, is_atomic } in &record.fields {
                let element = match holds {
                    Holds::Bits(width) => {
                        body += &format!("unsigned m{name} : {width}; ");
                        continue;
                    }
                    Holds::Scalar(scalar) => (*scalar).to_owned(),
                    Holds::Enum => format!("{id}e"),
                    Holds::Record(other) => format!("{id}r{other}"),
                };
                let lengths: String = shape.iter().map(|length| format!("[{length}]")).collect();
                let atomic = if *is_atomic { "_Atomic " } else { "" };
                text += &format!("typedef {atomic}{element} {id}t{index}{name}{lengths};\n");
                body += &format!("{id}t{index}{name} m{name}; ");
            }
            body.extend(record.tail.map(|other| format!("{id}r{other} tail[];")));
            let keyword = if record.is_union { "union" } else { "struct" };
            text += &format!("typedef {keyword} {} {{ {body} }} {id}r{index};\n", record.attribute);
        }
        text
    }

    /// Statements that print all that lies in a record, by name and not by order.
    fn statements(&self, id: &str, index: usize) -> String {
        let (record, own) = (&self.records[index], format!("{id}r{index}"));
        let mut fields = record.fields.clone();
        fields.sort_by_key(|field| field.name);
        let mut code = String::new();
        for Field { name, holds, shape, .. } in fields {
            code += &format!("printf(\"m{name} \");");
            if let Holds::Bits(_) = holds {
                code += &format!("BITS({own}, m{name});\n");
                continue;
            }
            let part = |depth| format!("(({own} *)0)->m{name}{}", "[0]".repeat(depth));
            code += &format!("SHOW(offsetof({own}, m{name}));");
            code.extend((0..=shape.len()).map(|depth| format!("SHOW(sizeof {});", part(depth))));
            code += &match holds {
                Holds::Record(other) => self.statements(id, other),
                Holds::Enum => {
                    let mut names = Vec::from_iter(self.values.iter().map(|(name, _)| name));
                    names.sort();
                    names.iter().map(|name| format!("SHOW({id}{name});")).collect()
                }
                _ => format!("KIND({});\n", part(shape.len())),
            };
        }
        if let Some(other) = record.tail {
            code += &format!("SHOW(offsetof({own}, tail)); SHOW(sizeof({id}r{other}));");
            code += &self.statements(id, other);
        }
        code + "printf(\"; \");\n"
    }
}

const PRELUDE: &str = r#"
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include "all.h"
#define SHOW(number) printf("%lld ", (long long)(number))
#define KIND(x) SHOW(_Generic((x), char: 1, short: 2, int: 3, float: 4, double: 5))
#define BITS(T, m) { static T t; memset(&t, 0, sizeof t); t.m = -1; \
    for (size_t i = 0; i < sizeof t; i++) \
        if (((unsigned char *)&t)[i]) printf("%zu:%x ", i, ((unsigned char *)&t)[i]); }
"#;

/// Writes the headers, and gives the line that the program prints for each.
fn observe(project: &Project, headers: &[Header]) -> Vec<String> {
    let (mut declarations, mut body) = (String::new(), String::new());
    for (number, header) in headers.iter().enumerate() {
        let id = format!("h{number}_");
        declarations += &header.declarations(&id);
        body += &format!("SHOW(sizeof({id}r2)); SHOW(_Alignof({id}r2));");
        body += &(header.statements(&id, 2) + "puts(\"\");\n");
    }
    project.write("all.h", declarations);
    project.write("main.c", format!("{PRELUDE}int main(void) {{\n{body}}}\n"));
    let build = ["-w", "main.c", "-o", "main", "-latomic"];
    Ran::of(Command::new("gcc").args(build).current_dir(project.path(""))).ok();
    Ran::of(&mut Command::new(project.path("main"))).ok().lines().map(str::to_owned).collect()
}

#[test]
#[cfg(target_os = "linux")]
fn a_check_fails_exactly_when_a_program_sees_a_difference() {
    let rounds = std::env::var("MUTATION_ROUNDS").map_or(5, |text| text.parse().unwrap());
    let mut changed = 0;
    for seed in 0..rounds {
        let mut random = Rng::with_seed(seed as u64);
        let project = Project::with("layoutprobe.toml", "files = [\"all.h\"]\ntypes = [\"*_r2\"]");
        let old: Vec<Header> = (0..HEADERS).map(|_| Header::new(&mut random)).collect();
        let before = observe(&project, &old);
        project.run(&["table", "update"]).ok();
        let mut new = old.clone();
        new.iter_mut().for_each(|header| header.mutate(&mut random));
        let after = observe(&project, &new);
        let ran = project.run(&["table", "check"]);
        assert_eq!(ran.status, Some(i32::from(before != after)), "{ran:?}");
        for number in 0..HEADERS {
            let differs = before[number] != after[number];
            changed += usize::from(differs);
            let [old, new] = [&old, &new].map(|all| all[number].declarations(""));
            let is_found = ran.stdout.contains(&format!(" h{number}_r2 changed"));
            assert_eq!(is_found, differs, "seed {seed}, h{number}:\n{old}\n{new}\n{}", ran.stdout);
        }
    }
    let all = rounds * HEADERS;
    assert!((all / 4..all * 3 / 4).contains(&changed), "{changed} of {all} changed");
}
