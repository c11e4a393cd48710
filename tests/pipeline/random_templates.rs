//! Random library templates over final classes and private members, held against a program that
//! leaves the source as it is.

use std::process::Command;

use fastrand::Rng;

use crate::common::{Project, Ran};

const COUNT: usize = 40;
const OPENING: &str = "#include <memory>\n#include <tuple>\n#include <type_traits>
struct Open {}; struct Shut final {}; class Hides { typedef int type; }; struct Shows { typedef int type; };
template <class T, class = void> struct Sees : std::false_type {};
template <class T> struct Sees<T, std::void_t<typename T::type>> : std::true_type {};
template <class T> struct Drop : T { void operator()(int *) const; };
struct LastDrop final { void operator()(int *) const; };\n";

fn member(rng: &mut Rng, number: usize) -> String {
    let tag = ["Open", "Shut", "Hides", "Shows"][rng.usize(..4)];
    let scalar = ["char", "short", "int", "double"][rng.usize(..4)];
    match rng.u32(..7) {
        0 => format!("std::tuple<{tag}, {scalar}> m{number};"),
        1 => format!("std::unique_ptr<int, Drop<Open>> m{number};"),
        2 => format!("std::unique_ptr<int, LastDrop> m{number};"),
        3 => format!("std::conditional_t<Sees<{tag}>::value, {scalar}, char> m{number};"),
        4 => format!("alignas(std::is_final<{tag}>::value ? 16 : 8) {scalar} m{number};"),
        5 => format!("char m{number}[Sees<{tag}>::value + 1];"),
        _ => format!("{scalar} m{number};"),
    }
}

/// A friend may see private members, so no flag is needed.
fn class(rng: &mut Rng, number: usize) -> String {
    let members: String = (0..rng.usize(1..5)).map(|number| member(rng, number)).collect();
    let (last, access) = (["", "final"][rng.usize(..2)], ["public", "private"][rng.usize(..2)]);
    let function = ["", "virtual void f();"][rng.usize(..2)];
    format!("class C{number} {last} {{ friend struct Judge; {function} {access}: {members} }};\n")
}

fn confirm(compiler: &str, seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let classes: String = (0..COUNT).map(|number| class(&mut rng, number)).collect();
    let project = Project::with("a.hpp", format!("{OPENING}{classes}"));
    let report = project.measure(&["a.hpp", "--target", &format!("host@{compiler}")]);
    let mut claims = Vec::new();
    for name in (0..COUNT).map(|number| format!("C{number}")) {
        let layout = crate::layout(&report, &name);
        claims.push(format!("sizeof({name}) == {}", layout.size));
        claims.push(format!("alignof({name}) == {}", layout.align.unwrap()));
        for member in layout.members.iter().filter(|member| member.label().starts_with('m')) {
            let field = member.label();
            claims.push(format!("__builtin_offsetof({name}, {field}) == {}", member.offset));
            claims.push(format!("sizeof({name}::{field}) == {}", member.size));
        }
    }
    let claims: String = claims.iter().map(|claim| format!("static_assert({claim});\n")).collect();
    project.write("judge.cpp", format!("#include \"a.hpp\"\nstruct Judge {{\n{claims}}};"));
    let mut judge = Command::new(compiler);
    Ran::of(judge.args(["-w", "-fsyntax-only", "judge.cpp"]).current_dir(project.path(""))).ok();
}

#[test]
fn gcc_confirms_random_templates() {
    confirm("g++", 1);
}

#[test]
#[ignore = "needs clang"]
fn clang_confirms_random_templates() {
    confirm("clang++-19", 2);
}
