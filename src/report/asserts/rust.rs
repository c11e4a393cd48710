//! Assertions for Rust declarations that are named as bindgen names them.

use super::guards::{Block, Candidate, blocks};
use super::shared::{is_identifier, left_out, own_fields, provenance};
use crate::error::Result;
use crate::mirror::names::bindgen_name;
use crate::model::{ByteOrder, Layout, Report, TargetReport, TypeKind};
use crate::toolchain::platforms::Platform;
use crate::words::joined;

const HEADING: &str = "\
// Layout assertions, written by layoutprobe. Put them beside your bindings, or `include!` them \
there.
// On a target that was not measured they assert nothing.
";

/// The C types that Rust has without any bindings.
const FUNDAMENTAL: &[(&str, &str)] = &[
    ("char", "::core::ffi::c_char"),
    ("signed char", "::core::ffi::c_schar"),
    ("unsigned char", "::core::ffi::c_uchar"),
    ("short", "::core::ffi::c_short"),
    ("unsigned short", "::core::ffi::c_ushort"),
    ("int", "::core::ffi::c_int"),
    ("unsigned int", "::core::ffi::c_uint"),
    ("long", "::core::ffi::c_long"),
    ("unsigned long", "::core::ffi::c_ulong"),
    ("long long", "::core::ffi::c_longlong"),
    ("unsigned long long", "::core::ffi::c_ulonglong"),
    ("float", "::core::ffi::c_float"),
    ("double", "::core::ffi::c_double"),
    ("void *", "*mut ::core::ffi::c_void"),
    ("_Bool", "bool"),
    ("bool", "bool"),
    ("size_t", "usize"),
    ("ptrdiff_t", "isize"),
];

/// Constant assertions for Rust, guarded per target.
pub fn rust(report: &Report) -> Result<String> {
    Ok(HEADING.to_owned()
        + &blocks(report.targets.iter().map(candidate).collect())
            .iter()
            .map(block)
            .collect::<String>())
}

fn candidate(target: &TargetReport) -> Candidate<'_> {
    Candidate {
        target,
        platform: Platform::named(&target.triple).map(|platform| condition(platform.rust, target)),
        refinements: Vec::new(),
        opt_in: format!("layoutprobe_target = {:?}", target.target),
        lines: target
            .types
            .iter()
            .flat_map(|layout| [String::new()].into_iter().chain(assertions(layout)))
            .collect(),
    }
}

/// The `cfg` predicates that hold for a Rust triple.
fn condition(triple: &str, target: &TargetReport) -> String {
    let parts: Vec<&str> = triple.split('-').collect();
    let architecture = match parts[0] {
        "i686" => "x86",
        name if name.starts_with("arm") || name.starts_with("thumb") => "arm",
        "aarch64_be" => "aarch64",
        "riscv64gc" => "riscv64",
        "powerpc64le" => "powerpc64",
        other => other,
    };
    let system = ["android", "linux", "windows", "ios", "darwin", "none"]
        .into_iter()
        .find(|name| parts.iter().any(|part| part.starts_with(name)))
        .unwrap_or("unknown");
    let environment = ["gnu", "musl", "msvc"]
        .into_iter()
        .find(|name| parts.iter().any(|part| part.starts_with(name)));
    let predicates = [
        ("arch", Some(architecture.to_owned())),
        ("os", Some(system.replace("darwin", "macos"))),
        ("env", environment.map(str::to_owned)),
        ("pointer_width", Some(target.pointer_size.saturating_mul(8).to_string())),
        (
            "endian",
            Some(if target.byte_order == ByteOrder::Big { "big" } else { "little" }.to_owned()),
        ),
    ];
    let written = predicates
        .into_iter()
        .filter_map(|(key, value)| Some(format!("target_{key} = \"{}\"", value?)));
    joined(written, ", ")
}

fn assertions(layout: &Layout) -> Vec<String> {
    let is_declared = matches!(
        layout.kind,
        TypeKind::Struct | TypeKind::Class | TypeKind::Union | TypeKind::Enum
    );
    let fundamental =
        FUNDAMENTAL.iter().find(|(c, _)| *c == layout.name).map(|(_, rust)| (*rust).to_owned());
    let declared = Some(bindgen_name(&layout.name))
        .filter(|name| is_declared && layout.spelling.is_some() && is_identifier(name));
    let Some(name) = fundamental.or(declared) else {
        return vec![left_out(layout, "which has no name in Rust")];
    };
    let mut facts = vec![(format!("size_of::<{name}>()"), layout.size)];
    facts.extend(layout.align.map(|align| (format!("align_of::<{name}>()"), align)));
    for (field, member) in own_fields(&layout.members, false) {
        facts.push((format!("offset_of!({name}, {})", bindgen_name(field)), member.offset));
    }
    // Each in a constant of its own, so that one failure does not hide the next.
    facts
        .into_iter()
        .map(|(fact, value)| format!("const _: () = assert!(::core::mem::{fact} == {value});"))
        .collect()
}

fn block(block: &Block<'_>) -> String {
    let out = provenance(&block.targets);
    let guards: Vec<String> =
        block.guards.iter().map(|all| format!("all({})", all.join(", "))).collect();
    let guard = if guards.len() == 1 {
        guards.concat()
    } else {
        format!("any(\n    {},\n)", guards.join(",\n    "))
    };
    let lines = block
        .lines
        .iter()
        .map(|line| if line.is_empty() { "\n".to_owned() } else { format!("    {line}\n") });
    let guarded = format!(
        "#[cfg({guard})]\nconst _: () = {{\n{}\n}};\n",
        lines.collect::<String>().trim_matches('\n')
    );
    if !block.is_opt_in {
        return out + &guarded;
    }
    let advice =
        "// No predefined cfg tells this target from the others: pass its `--cfg` to check these.";
    format!("{out}{advice}\n#[allow(unexpected_cfgs)]\nconst _: () = {{\n{guarded}}};\n")
}
