//! The bindings that bindgen generates. Nothing else loads libclang.

use std::path::{Path, PathBuf};

use quote::ToTokens;
use rustc_hash::FxHashSet;

use super::declarations::Crate;
use super::names::Wanted;
use super::rustc::{RustLayout, Rustc};
use crate::config::{Request, Source};
use crate::error::{Error, Result};
use crate::model::{TargetReport, without_keyword};

/// What diagnostics call the generated file.
const FILE_NAME: &str = "bindgen-output.rs";
/// How often to compile again without the types that rustc refused, each time reaching those that
/// hold them.
const ROUNDS: usize = 8;
/// With more types than this, translating everything is quicker than matching a list of their
/// names.
const LISTED_TYPES: usize = 1000;

/// bindgen panics where this gives an error.
pub fn load_libclang() -> Result<()> {
    clang_sys::load().map_err(|cause| {
        Error::Toolchain(format!(
            "--bindgen needs libclang, which could not be loaded: {cause}\nInstall it (Debian: \
             libclang-dev), or set \
             LIBCLANG_PATH to its folder"
        ))
    })
}

/// Generates bindings for each source, and has rustc lay them out.
pub fn lay_out(
    request: &Request,
    c: &TargetReport,
    rustc: &Rustc<'_>,
    wanted: &Wanted,
    notes: &mut Vec<String>,
) -> Result<Vec<RustLayout>> {
    let nothing = [Source::text("empty.h", "")];
    let sources: &[Source] = if request.sources.is_empty() { &nothing } else { &request.sources };
    // One item to a line, so that a diagnostic's line tells the item.
    let mut text = String::new();
    for (index, source) in sources.iter().enumerate() {
        text.push_str(&format!("pub mod source_{index} {{\n"));
        text.extend(
            generate(request, source, c, rustc.target)?
                .items
                .iter()
                .map(|item| format!("{}\n", item.to_token_stream())),
        );
        text.push_str("}\n");
    }
    notes.push(format!("bindgen ran with {}", bindgen::clang_version().full));
    let mut lines: Vec<&str> = text.lines().collect();
    let mut refused = Vec::new();
    let mut round: usize = 0;
    loop {
        let krate = Crate::parse(Path::new(FILE_NAME), lines.join("\n"))?;
        let error = match rustc.lay_out(&krate, wanted, c, notes) {
            Ok(layouts) => return Ok(finish(layouts, refused, c)),
            Err(error) => error,
        };
        let faults = if let Error::Compile { diagnostics, .. } = &error {
            faults(diagnostics)
        } else {
            Vec::new()
        };
        round += 1;
        if faults.is_empty() || round == ROUNDS {
            return Err(error);
        }
        for (line, message) in faults {
            let declared = krate.declarations.iter().find(|item| item.line == line as u64);
            refused.extend(declared.map(|item| {
                (item.name.clone(), format!("rustc refuses bindgen's declaration: {message}"))
            }));
            lines.get_mut(line.wrapping_sub(1)).into_iter().for_each(|text| *text = "");
        }
    }
}

/// The line and the message of each error in rustc's output.
fn faults(diagnostics: &str) -> Vec<(usize, &str)> {
    let lines: Vec<&str> = diagnostics.lines().collect();
    let fault = |pair: &[_]| -> Option<(usize, &str)> {
        let message = str::strip_prefix(pair[0], "error")?.split_once(": ")?.1;
        let place = str::split_once(pair[1], FILE_NAME)?.1;
        Some((place.split(':').nth(1)?.parse().ok()?, message))
    };
    lines.windows(2).filter_map(fault).collect()
}

fn finish(
    mut layouts: Vec<RustLayout>,
    refused: Vec<(String, String)>,
    c: &TargetReport,
) -> Vec<RustLayout> {
    let generated: FxHashSet<String> = layouts.iter().map(|layout| layout.name.clone()).collect();
    let in_c: FxHashSet<&str> = c
        .types
        .iter()
        .filter(|layout| !layout.language.is_cxx())
        .map(|layout| &*layout.name)
        .collect();
    for layout in &mut layouts {
        layout.place = None;
        // In C a struct that is defined inside another has a tag of its own, but bindgen calls it
        // `outer_inner`.
        let name: &str = &layout.name;
        let mut parts = name.match_indices('_').map(|(at, _)| (&name[..at], &name[at + 1..]));
        let nested = parts.find(|(outer, inner)| {
            generated.contains(*outer) && in_c.contains(inner) && !generated.contains(*inner)
        });
        layout
            .aliases
            .extend(nested.filter(|_| !in_c.contains(name)).map(|(_, inner)| inner.to_owned()));
    }
    let mut seen = FxHashSet::default();
    let refused = refused.into_iter().filter(|(name, _)| seen.insert(name.clone()));
    layouts.extend(refused.map(|(name, reason)| RustLayout::refused(name, reason)));
    layouts
}

fn generate(
    request: &Request,
    source: &Source,
    c: &TargetReport,
    rust_target: &str,
) -> Result<syn::File> {
    let target = request.targets_or_host().swap_remove(0);
    let name = source.path.to_string_lossy();
    let declared_here = c
        .types
        .iter()
        .find(|layout| layout.file.as_deref().is_some_and(|file| Path::new(file) == source.path));
    let language = (request.language.or(source.known_language()))
        .unwrap_or_else(|| declared_here.map_or(c.compiler.language, |layout| layout.language));
    let mut builder = bindgen::builder()
        .use_core()
        .layout_tests(false)
        .derive_debug(false)
        .generate_comments(false)
        .formatter(bindgen::Formatter::None)
        .with_codegen_config(bindgen::CodegenConfig::TYPES)
        .clang_args([&format!("--target={rust_target}"), "-w", "-x", language.name()])
        .clang_args(target.sysroot.iter().map(|folder| format!("--sysroot={}", folder.display())))
        .clang_args(request.includes.iter().flat_map(|header| ["-include", header]))
        .clang_args(source.flags.iter().chain(&target.flags).chain(&request.flags));
    // Only what the measured types need: all of the C++ library is more than bindgen can translate.
    if c.types.len() <= LISTED_TYPES {
        builder = builder.allowlist_type(
            c.types.iter().map(|layout| pattern(&layout.name)).collect::<Vec<String>>().join("|"),
        );
    }
    builder = match &source.contents {
        Some(bytes) => builder.header_contents("source.h", &String::from_utf8_lossy(bytes)),
        None => builder.header(
            std::path::absolute(&source.path).unwrap_or_else(|_| PathBuf::new()).to_string_lossy(),
        ),
    };
    let failed = |cause: String| {
        Error::Probe(format!("bindgen cannot translate {name}: {}", cause.trim_end()))
    };
    let bindings = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        builder.generate().map(|code| code.to_string())
    }))
    .map_err(|_| failed("it panicked".to_owned()))?
    .map_err(|cause| failed(cause.to_string()))?;
    syn::parse_file(&bindings).map_err(|cause| failed(cause.to_string()))
}

/// A regular expression for a type's name. bindgen writes `::` after a namespace, and `_` after a
/// class.
fn pattern(name: &str) -> String {
    let literal = |c: char| {
        if c.is_ascii_alphanumeric() { c.to_string() } else { format!("\\u{{{:x}}}", u32::from(c)) }
    };
    let parts =
        without_keyword(name).split("::").map(|part| part.chars().map(literal).collect::<String>());
    parts.collect::<Vec<String>>().join("(?:::|_)")
}
