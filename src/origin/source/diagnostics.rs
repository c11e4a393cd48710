//! Turns a compiler's complaints into an error that names the cause.

use super::compilation::Compilation;
use super::traps;
use super::unit::Unit;
use crate::error::Error;
use crate::probe::MARKER;
use crate::toolchain::{System, Toolchain};

const MOST_LINES: usize = 40;

const UNDECLARED: [&str; 7] = [
    "unknown type name",
    "does not name a type",
    "undeclared",
    "was not declared",
    "incomplete type",
    "no template named",
    "no type named",
];

/// The header that could not be found.
pub(super) fn missing_header(diagnostics: &str) -> Option<&str> {
    diagnostics.lines().find_map(|line| {
        let (_, message) = line.split_once("error: ")?;
        let name = message
            .strip_suffix(": No such file or directory")
            .or_else(|| Some(message.split_once(" file not found")?.0))?;
        Some(name.trim_matches('\''))
    })
}

/// The error for a source whose discovery failed with `diagnostics`.
pub(super) fn compile_error(
    compilation: &Compilation,
    unit: &Unit<'_>,
    diagnostics: String,
) -> Error {
    let toolchain = &compilation.toolchain;
    if ["unable to create target", "'ptxas'", "\"ptxas\""]
        .iter()
        .any(|words| diagnostics.contains(words))
    {
        let (compiler, triple) = (&toolchain.words().0[0], &toolchain.triple);
        return Error::Toolchain(format!(
            "`{compiler}` writes no object files for {triple}: name a compiler that does with \
             --target {triple}@COMPILER"
        ));
    }
    // Compiled alone, an error at the end of the file is reported there and not in our lines after
    // it.
    let alone = compilation
        .compile_alone()
        .ok()
        .filter(|output| !output.succeeded() && compilation.path.is_some());
    let mut text = alone.map_or(diagnostics, |output| output.stderr);
    if let Some(path) = &compilation.path {
        text = text.replace(&path.display().to_string(), &unit.name);
    }
    let scratch = compilation.workspace.folder().display().to_string();
    let tidy = |line: &str| -> Option<String> {
        match line.split_once(" error: ").or_else(|| line.split_once(" fatal error: ")) {
            Some((place, message)) if place.contains(&scratch) => Some(format!("error: {message}")),
            _ if line.contains(&scratch)
                || line.starts_with(MARKER)
                || line.starts_with("compilation terminated") =>
            {
                None
            }
            _ => Some(line.chars().take(400).collect()),
        }
    };
    let mut lines: Vec<String> = text.lines().filter_map(tidy).collect();
    if lines.len() > MOST_LINES {
        // An include loop buries its error under the chain of includes.
        let first_error = lines.iter().position(|line| line.contains("error")).unwrap_or(0);
        lines = lines
            .into_iter()
            .skip(first_error.saturating_sub(5))
            .take(MOST_LINES)
            .chain(["...".to_owned()])
            .collect();
    }
    Error::Compile {
        source_name: unit.name.clone(),
        hint: hint(toolchain, unit, &text),
        diagnostics: lines.join("\n"),
    }
}

fn hint(toolchain: &Toolchain, unit: &Unit<'_>, diagnostics: &str) -> Option<String> {
    if let Some(advice) = crate::objc::hint(toolchain, diagnostics) {
        return Some(advice);
    }
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| diagnostics.contains(phrase));
    if diagnostics
        .lines()
        .any(|line| line.contains("error: module '") && line.ends_with("not found"))
        || says(&["compiled module", "Compiled Module", "module file"])
    {
        let advice = "build the modules that it imports, and give that build's flags, as with \
            --compile-commands BUILD";
        return Some(advice.to_owned());
    }
    if says(&["unknown type name 'import'", "‘import’ does not name a type"]) {
        let flags = toolchain.lacking_module_flags().join(" ");
        return (!flags.is_empty()).then(|| format!("turn modules on with `-- {flags}`"));
    }
    if let Some(header) = missing_header(diagnostics) {
        let system = if toolchain.system() == System::Apple { "the SDK" } else { "its headers" };
        return Some(if toolchain.is_host {
            format!(
                "<{header}> is not on the include path: install it, or add its folder after --, \
                 as in `-- -Iinclude`"
            )
        } else {
            format!(
                "<{header}> is missing for {}: give {system} with --sysroot DIR, or add a folder \
                 after --, as in `-- -Iinclude`",
                toolchain.triple
            )
        });
    }
    let text = String::from_utf8_lossy(&unit.text);
    let blamed_lines = diagnostics.lines().filter_map(|line| {
        let number: usize = line.strip_prefix(&unit.name)?.split(':').nth(1)?.parse().ok()?;
        Some((number, text.trim_start_matches('\u{feff}').lines().nth(number.checked_sub(1)?)?))
    });
    for (number, line) in blamed_lines.take(MOST_LINES) {
        if let Some(advice) = traps::lookalike(number, line) {
            return Some(advice);
        }
        if traps::code(line).contains(char::REPLACEMENT_CHARACTER) {
            return Some(format!(
                "line {number} is not UTF-8: pass --encoding, such as --encoding gbk"
            ));
        }
    }
    if diagnostics.contains("UTF-16")
        || diagnostics.contains("stray '\\377'")
        || diagnostics.contains("stray ‘\\377’")
    {
        return Some(
            "an included file is in UTF-16, which compilers do not read: save it as UTF-8"
                .to_owned(),
        );
    }
    let lacking =
        diagnostics.lines().find(|line| UNDECLARED.iter().any(|words| line.contains(words)));
    match suggested_header(diagnostics).or_else(|| usual_header(lacking?)) {
        Some(header) => Some(format!("if it lacks an #include, pass --include {header}")),
        None => {
            lacking.map(|_| "if it lacks an #include, add one with --include HEADER".to_owned())
        }
    }
}

/// The header that the compiler itself asks for.
fn suggested_header(diagnostics: &str) -> Option<&str> {
    diagnostics.lines().find_map(|line| {
        let mut phrases = ["is defined in header", "include the header"].into_iter();
        let rest = phrases.find_map(|phrase| Some(line.split_once(phrase)?.1))?;
        Some(rest.split_once('<')?.1.split_once('>')?.0)
    })
}

/// The header of a standard type that an error names. clang suggests none.
fn usual_header(error: &str) -> Option<&'static str> {
    let name = error.split(['\'', '‘', '’']).nth(1)?;
    match name {
        "size_t" | "ptrdiff_t" | "wchar_t" => Some("stddef.h"),
        "bool" => Some("stdbool.h"),
        "FILE" => Some("stdio.h"),
        _ if name.trim_start_matches('u').starts_with("int") && name.ends_with("_t") => {
            Some("stdint.h")
        }
        _ => None,
    }
}
