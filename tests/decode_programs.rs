//! `decode` gives back what real programs wrote, and `at` finds what they address.

mod common;

use std::process::Command;

use common::{Project, Ran};
use fastrand::Rng;
use serde_json::Value;

/// Each with its bits and whether it is signed.
const INTEGERS: [(&str, u32, bool); 8] = [
    ("signed char", 8, true),
    ("unsigned char", 8, false),
    ("short", 16, true),
    ("unsigned short", 16, false),
    ("int", 32, true),
    ("unsigned", 32, false),
    ("long long", 64, true),
    ("unsigned long long", 64, false),
];

/// A path, the statement that sets it with `@` for the member, and the value to get back.
type Setting = (String, String, String);

struct Generator {
    rng: Rng,
    names: usize,
    has_int128: bool,
}

impl Generator {
    fn integer(&mut self, bits: u32, is_signed: bool) -> (String, String) {
        let raw = [self.rng.u128(..), u128::MAX, 1 << 127][self.rng.usize(..9).saturating_sub(6)];
        let (number, signed) = (raw >> (128 - bits), raw as i128 >> (128 - bits));
        let low = if is_signed { signed as u64 } else { number as u64 };
        let code = match bits {
            128 => format!("@ = (unsigned __int128){}ull << 64 | {low}ull", number >> 64),
            _ => format!("@ = {low}ull"),
        };
        (code, if is_signed { signed.to_string() } else { number.to_string() })
    }

    /// No more digits than the type keeps, so the shortest text is the literal itself.
    fn float(&mut self, digits: usize, exponents: i32) -> String {
        let mut digit = || self.rng.char('1'..='9');
        let (first, rest) = (digit(), String::from_iter((1..digits).map(|_| digit())));
        let [sign, scale] = [(); 2].map(|()| if self.rng.bool() { "-" } else { "" });
        format!("{sign}{first}.{rest}e{scale}{}", self.rng.i32(16..exponents))
    }

    /// The value for a scalar of this kind.
    fn scalar(&mut self, kind: usize) -> (&'static str, (String, String)) {
        let plain = |code: String, value: &str| (format!("@ = {code}"), value.to_owned());
        match kind {
            8..=10 => {
                let (name, digits, exponents, suffix) =
                    [("float", 5, 30, "f"), ("double", 14, 300, ""), ("long double", 15, 250, "L")]
                        [kind - 8];
                let text = self.float(digits, exponents);
                (name, plain(format!("{text}{suffix}"), &text))
            }
            11 => {
                let name = ["LOW", "NONE", "HIGH"][self.rng.usize(..3)];
                ("enum level", plain(name.to_owned(), name))
            }
            12 => {
                let is_set = self.rng.bool();
                ("_Bool", plain(u8::from(is_set).to_string(), &is_set.to_string()))
            }
            13 => {
                let address = format!("{:#x}", self.rng.u32(..));
                ("pointer", plain(format!("(void *){address}"), &address))
            }
            14 => {
                let (real, imaginary) = (self.float(5, 30), self.float(5, 30));
                let value = format!("{real}+{imaginary}i").replace("+-", "-");
                let code = format!("__real__ @ = {real}L, __imag__ @ = {imaginary}L");
                ("_Complex long double", (code, value))
            }
            15 if self.has_int128 => ("__int128", self.integer(128, true)),
            _ => {
                let (name, bits, is_signed) = INTEGERS[kind % 8];
                (name, self.integer(bits, is_signed))
            }
        }
    }

    fn member(&mut self, depth: u32) -> (String, Vec<Setting>) {
        self.names += 1;
        let (name, kind) = (format!("m{}", self.names), self.rng.usize(..16));
        let one = |(code, value): (String, String)| vec![(name.clone(), code, value)];
        match self.rng.u32(..12) {
            0..=2 => {
                let (unit, bits, is_signed) = INTEGERS[kind % 8];
                let width = self.rng.u32(1..=bits);
                (format!("{unit} {name} : {width};"), one(self.integer(width, is_signed)))
            }
            3 => (format!("enum level {name} : 5;"), one(self.scalar(11).1)),
            4 => {
                let text = String::from_iter((0..self.rng.u32(..7)).map(|_| self.rng.alphabetic()));
                (format!("char {name}[7];"), one((format!("strcpy(@, \"{text}\")"), text)))
            }
            5 => {
                let element = |index: &&str| {
                    let (code, value) = self.scalar(kind).1;
                    (format!("{name}{index}"), code, value)
                };
                let settings = ["[0][0]", "[0][2]", "[1][1]"].iter().map(element).collect();
                (format!("{} {name}[2][3];", self.scalar(kind).0), settings)
            }
            6..=8 if depth < 2 => {
                let (body, settings) = self.record(depth + 1);
                let (declarator, step) = match self.rng.u32(..3) {
                    0 => (String::new(), String::new()),
                    1 => (name.clone(), format!("{name}.")),
                    _ => (format!("{name}[3]"), format!("{name}[2].")),
                };
                let inside = |(path, code, value)| (format!("{step}{path}"), code, value);
                (format!("{body} {declarator};"), settings.into_iter().map(inside).collect())
            }
            _ => {
                let (declared, setting) = self.scalar(kind);
                (format!("{declared} {name};"), one(setting))
            }
        }
    }

    fn record(&mut self, depth: u32) -> (String, Vec<Setting>) {
        let (members, mut settings): (Vec<_>, Vec<_>) =
            (0..self.rng.u32(1..7)).map(|_| self.member(depth)).unzip();
        let is_union = self.rng.u32(..5) == 0;
        if is_union {
            settings = vec![settings.swap_remove(self.rng.usize(..settings.len()))];
        }
        let keyword = if is_union { "union" } else { "struct" };
        let packed = if self.rng.u32(..4) == 0 { "__attribute__((packed))" } else { "" };
        (format!("{keyword} {packed} {{ {} }}", members.join(" ")), settings.concat())
    }
}

/// Builds and runs a program that writes one object of many random records, and decodes it.
fn confirm(target: &str, compiler: &str, runner: &str, seed: u64) {
    let has_int128 = target.contains("64") || target.contains("s390x");
    let mut generator = Generator { rng: Rng::with_seed(seed), names: 0, has_int128 };
    let (mut members, mut settings) = (String::new(), Vec::new());
    for number in 0..60 {
        let (body, own) = generator.record(0);
        members += &format!("{body} r{number};\n");
        settings.extend(own.into_iter().map(|(path, a, b)| (format!("r{number}.{path}"), a, b)));
    }
    let header = "enum level { LOW = -9, NONE = 0, HIGH = 7 }; typedef void *pointer;";
    let project = Project::with("a.h", format!("{header}\nstruct all {{\n{members}}};\n"));
    let set = |(path, code, _): &Setting| code.replace('@', &format!("x.{path}")) + ";\n";
    let (last, ..) = settings.iter().rfind(|(path, ..)| path.ends_with(']')).unwrap();
    let program = format!(
        "#include <stdio.h>\n#include <string.h>\n#include \"a.h\"\nstruct all x;\n\
         int main(void) {{ {} fwrite(&x, sizeof x, 1, fopen(\"data\", \"wb\"));\n\
         printf(\"%d\", (int)((char *)&x.{last} - (char *)&x)); }}",
        String::from_iter(settings.iter().map(set))
    );
    project.write("a.c", program);
    let script =
        format!("{compiler} -w -static a.c 2>&1 >/dev/null | grep error; {runner} ./a.out");
    let offset = Ran::of(Command::new("sh").args(["-c", &script]).current_dir(project.path("")));
    let run = |arguments: &[&str]| -> Value {
        let shared = ["a.h", "-t", "all", "--target", target, "--format", "json"];
        serde_json::from_str(&project.run(&[arguments, &shared].concat()).ok()).unwrap()
    };
    let found = run(&["at", &offset.ok()]);
    assert!(found["matches"].as_array().unwrap().iter().any(|own| own["path"] == **last));
    let object = &run(&["decode", "--data", "data"])["objects"][0];
    let values = object["values"].as_array().unwrap();
    assert!(settings.len() > 200);
    for (path, _, expected) in &settings {
        let found = values.iter().find(|value| value["path"] == **path);
        assert_eq!(found.map(|value| &value["value"]).unwrap(), expected, "{path} on {target}");
    }
}

#[test]
fn values_come_back_on_this_machine() {
    (1..=2).for_each(|seed| confirm("x86_64-linux-gnu@gcc", "gcc", "", seed));
}

#[test]
#[ignore = "needs clang, the cross toolchains and qemu"]
fn values_come_back_under_emulation() {
    confirm("x86_64-linux-gnu@clang-19", "clang-19", "", 3);
    let targets = [
        ("i686-linux-gnu", "i386"),
        ("aarch64-linux-gnu", "aarch64"),
        ("riscv64-linux-gnu", "riscv64"),
        ("powerpc64le-linux-gnu", "ppc64le"),
        ("s390x-linux-gnu", "s390x"),
        ("sparc64-linux-gnu", "sparc64"),
        ("m68k-linux-gnu", "m68k"),
    ];
    for (seed, (target, cpu)) in (4..).zip(targets) {
        confirm(target, &format!("{target}-gcc"), &format!("qemu-{cpu}"), seed);
    }
}

#[test]
fn rarer_scalars_come_back() {
    let header = "#include <stddef.h>
        typedef short lanes __attribute__((vector_size(4)));
        enum bits { A = 1, B = 2, C = 4 };
        struct __attribute__((scalar_storage_order(\"big-endian\"))) net {
            unsigned short a[1]; int b : 11; float c; enum bits d; };
        struct all { _Float16 half; _Float128 quad; long double tiny, infinite, third;
            _Complex float pair; lanes v; wchar_t wide[3]; _Atomic int count; struct net net; };";
    let program = "#include <stdio.h>\n#include \"a.h\"
        struct all x = { 65504, 0.1f128, -3.6e-4951L, 1.0L / 0, 1.0L / 3, 1.5 - 2i, { -1, 2 },
            L\"é€\", -7, { { 0x1234 }, -300, 0.25, C } };
        int main(void) { fwrite(&x, sizeof x, 1, fopen(\"data\", \"wb\")); }";
    let project = Project::with("a.h", header);
    project.write("a.c", program);
    let script = ["-c", "gcc -w -g a.c && ./a.out"];
    Ran::of(Command::new("sh").args(script).current_dir(project.path(""))).ok();
    let expected = "65504.0 0.1 -4e-4951 inf 0.33333333333333333334 1.5-2.0i -1 2 é€ -7 4660 -300 \
        0.25 C";
    for input in ["a.h", "a.out"] {
        let csv = project.run(&["decode", input, "-t", "all", "--data=data", "--format=csv"]).ok();
        let values = csv.lines().skip(1).map(|row| row.split(',').nth(4).unwrap());
        assert_eq!(Vec::from_iter(values).join(" "), expected);
        assert_eq!(csv.contains("usual format"), input == "a.out");
    }
}
