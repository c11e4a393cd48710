//! Assertions for C and C++.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::guards::{Block, Candidate, blocks};
use super::shared::{is_identifier, left_out, own_fields, provenance};
use crate::analysis::is_atomic;
use crate::error::{Error, Result};
use crate::model::{
    Layout, Member, Note, Report, TargetReport, TypeClass, TypeKind, without_keyword,
};
use crate::toolchain::platforms::Platform;

const HEADING: &str = "\
// Layout assertions, written by layoutprobe. Compile this file with the flags of your build.
// To use it after includes of your own, define LAYOUTPROBE_NO_INCLUDES.
// On a target that was not measured it asserts nothing, or fails if \
LAYOUTPROBE_REQUIRE_TARGET is defined.
";

const C_MACROS: &str = r#"
#if defined(__GNUC__) || defined(__clang__)
#define LAYOUTPROBE_OFFSETOF __builtin_offsetof
#else
#include <stddef.h>
#define LAYOUTPROBE_OFFSETOF offsetof
#endif
#ifdef __cplusplus
#define LAYOUTPROBE_ASSERT(fact) static_assert(fact, #fact)
#define LAYOUTPROBE_ALIGNOF alignof
#else
#define LAYOUTPROBE_ASSERT(fact) _Static_assert(fact, #fact)
#define LAYOUTPROBE_ALIGNOF _Alignof
#endif
"#;

/// `SCOPE` keeps two such files apart in one translation unit.
const CXX_MACROS: &str = r#"
#ifdef __cplusplus
#if defined(__GNUC__) || defined(__clang__)
#pragma GCC diagnostic ignored "-Winvalid-offsetof"
#endif
// An explicit instantiation may name private types and members.
template <int Line, unsigned long long Actual, unsigned long long Measured> struct SCOPE {
    static_assert(Actual == Measured, "the layout differs from the one that was measured");
};
#undef LAYOUTPROBE_EQUAL
#define LAYOUTPROBE_EQUAL(actual, measured) template struct SCOPE<__LINE__, actual, measured>
#endif
"#;

const GLIBC: &str = "LAYOUTPROBE_GLIBC";
const GLIBC_TEST: &str = "
#if defined(__has_include)
#if __has_include(<gnu/libc-version.h>)
#define LAYOUTPROBE_GLIBC
#endif
#endif
";

const FOOTER: &str = "
#if defined(LAYOUTPROBE_REQUIRE_TARGET) && !defined(LAYOUTPROBE_TARGET_MATCHED)
#error \"no layouts were measured for this target\"
#endif
#undef LAYOUTPROBE_TARGET_MATCHED
";

/// Static assertions for C and C++, guarded per target.
pub fn c(report: &Report) -> Result<String> {
    let layouts = || report.targets.iter().flat_map(|target| &target.types);
    let has_cxx = layouts().any(|layout| layout.language.is_cxx());
    let blocks = blocks(report.targets.iter().map(candidate).collect::<Result<_>>()?);
    let mut tests = blocks.iter().flat_map(|block| block.guards.concat());
    let needs_libc =
        tests.any(|used| [true, false].iter().any(|holds| used == test(GLIBC, *holds)));
    let body: String = blocks.iter().map(block).collect();
    let mut out = format!("{HEADING}\n#ifndef LAYOUTPROBE_NO_INCLUDES\n{}", includes(report)?);
    let names: BTreeSet<&str> =
        layouts().flat_map(identifiers).filter(|name| *name != "defined").collect();
    if !names.is_empty() {
        out.push_str("// A header may define a macro with the name of a type or member.\n");
        out.extend(names.iter().map(|name| format!("#undef {name}\n")));
    }
    out.push_str("#endif\n");
    out.push_str(if layouts().any(|layout| !layout.language.is_cxx()) { C_MACROS } else { "" });
    if has_cxx {
        out.push_str(
            &CXX_MACROS.replace(
                "SCOPE",
                &format!("layout_{}", &blake3::hash(body.as_bytes()).to_hex()[..8]),
            ),
        );
    }
    Ok(out + if needs_libc { GLIBC_TEST } else { "" } + &body + FOOTER)
}

fn includes(report: &Report) -> Result<String> {
    let Some(target) = report.targets.first() else { return Ok(String::new()) };
    let line = |path: &String| {
        if path.contains(char::is_control) || (path.contains('"') && path.contains('>')) {
            return Err(Error::Input(format!("no #include can name the file {path:?}")));
        }
        let path = path.strip_prefix('<').and_then(|name| name.strip_suffix('>')).unwrap_or(path);
        Ok(if path.contains('"') {
            format!("#include <{path}>\n")
        } else {
            format!("#include \"{path}\"\n")
        })
    };
    target.includes.iter().chain(&target.sources).map(line).collect()
}

fn identifiers(layout: &Layout) -> Vec<&str> {
    fn collect<'a>(members: &'a [Member], opens: bool, names: &mut Vec<&'a str>) {
        for (name, member) in own_fields(members, true) {
            names.push(name);
            collect(if opens { &member.members } else { &[] }, opens, names);
        }
    }
    let Some(spelling) = &layout.spelling else { return Vec::new() };
    let tag = Some(without_keyword(spelling)).filter(|tag| tag != spelling && is_identifier(tag));
    let mut names = Vec::from_iter(tag);
    collect(&layout.members, !layout.language.is_cxx(), &mut names);
    names
}

fn test(name: &str, holds: bool) -> String {
    format!("{}defined({name})", if holds { "" } else { "!" })
}

fn candidate(target: &TargetReport) -> Result<Candidate<'_>> {
    let mut seen = FxHashMap::default();
    let mut lines = Vec::new();
    for layout in &target.types {
        let own = assertions(layout);
        match layout.spelling.as_deref().and_then(|spelling| seen.insert(spelling, own.clone())) {
            Some(earlier) if earlier == own => {}
            Some(_) => {
                let advice = "one file cannot assert both: measure the sources one at a time";
                return Err(Error::Input(format!(
                    "two sources give `{}` different layouts, and {advice}",
                    layout.name
                )));
            }
            None => lines.extend([String::new()].into_iter().chain(own)),
        }
    }
    let platform = Platform::named(&target.triple);
    let name = target.target.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    Ok(Candidate {
        target,
        platform: platform.map(|platform| platform.condition.to_owned()),
        refinements: vec![
            test(GLIBC, !platform.is_some_and(Platform::is_musl)),
            test("__clang__", target.compiler.family == crate::model::Family::Clang),
        ],
        opt_in: test(&format!("LAYOUTPROBE_TARGET_{name}"), true),
        lines,
    })
}

fn assertions(layout: &Layout) -> Vec<String> {
    if layout.kind == TypeKind::Interface {
        return vec![left_out(layout, "whose size only the Objective-C runtime knows")];
    }
    let Some(name) = layout.spelling.as_deref().filter(|name| !name.contains(char::is_control))
    else {
        return vec![left_out(layout, "which no code can name")];
    };
    let is_cxx = layout.language.is_cxx();
    let (alignof, offsetof) = if is_cxx {
        ("alignof", "__builtin_offsetof")
    } else {
        ("LAYOUTPROBE_ALIGNOF", "LAYOUTPROBE_OFFSETOF")
    };
    // Where `_Alignof` says less than the placement, and `alignof` may not, GNU's word suits both.
    let mut smaller =
        (0..layout.align.unwrap_or(0).max(1).ilog2()).map(|bit| Note::Alignof(1 << bit));
    let is_understated = smaller.any(|note| layout.notes.contains(&note));
    let alignof = if is_understated { "__alignof__" } else { alignof };
    let mut facts = vec![(format!("sizeof({name})"), layout.size)];
    facts.extend(layout.align.map(|align| (format!("{alignof}({name})"), align)));
    let mut pending = fields("", &layout.members);
    while let Some((path, member)) = pending.pop() {
        facts.push((format!("{offsetof}({name}, {path})"), member.offset));
        // `sizeof` gives no size for a flexible array, and that of the referent for a reference.
        if !member.flexible && member.count != Some(0) && member.class != Some(TypeClass::Reference)
        {
            facts.push((format!("sizeof((({name} *)0)->{path})"), member.size));
        }
        if !is_cxx && member.count.is_none() && !is_atomic(member) {
            pending.extend(fields(&format!("{path}."), &member.members));
        }
    }
    let line = |(fact, value): (String, u64)| match is_cxx {
        true => format!("LAYOUTPROBE_EQUAL({fact}, {value});"),
        false => format!("LAYOUTPROBE_ASSERT({fact} == {value});"),
    };
    facts.into_iter().map(line).collect()
}

/// Last first, for a stack.
fn fields<'a>(prefix: &str, members: &'a [Member]) -> Vec<(String, &'a Member)> {
    own_fields(members, true)
        .into_iter()
        .rev()
        .map(|(name, member)| (format!("{prefix}{name}"), member))
        .collect()
}

fn block(block: &Block<'_>) -> String {
    let mut out = provenance(&block.targets);
    if block.is_opt_in {
        out += "// No predefined macro tells this target from the others: define its macro to \
            check these.\n";
    }
    let guards: Vec<String> = block
        .guards
        .iter()
        .map(|all| if all.is_empty() { "1".into() } else { all.join(" && ") })
        .collect();
    let guard = if guards.len() == 1 {
        guards.concat()
    } else {
        format!("({})", guards.join(") \\\n || ("))
    };
    format!(
        "{out}#if {guard}\n#define LAYOUTPROBE_TARGET_MATCHED\n{}\n#endif\n",
        block.lines.join("\n").trim_end()
    )
}
