//! Cuts a source after its last wanted type, so that a probe does not compile the functions that
//! follow. The text only proposes the place: the answers are held against the debug info of the
//! whole source, and a cut that does not compile is given up.

use std::path::Path;

use super::traps::without_comments;
use super::unit::Unit;

/// The start of the source through `last_line` and its last `#include`, as text that compiles from
/// any folder. None if that saves little.
pub(super) fn shorten(unit: &Unit<'_>, last_line: usize) -> Option<String> {
    let text = str::from_utf8(&unit.text)
        .ok()
        .filter(|_| unit.in_place.is_some())?
        .trim_start_matches('\u{feff}');
    let code = without_comments(text);
    let is_include = |line: &str| {
        directive(line)
            .is_some_and(|rest| rest.starts_with("include") || rest.starts_with("import"))
    };
    let last_include = code.lines().enumerate().filter(|(_, line)| is_include(line)).last();
    let least = last_line.max(last_include.map_or(0, |(index, _)| index + 1));
    let (count, closing) =
        first_end(&code, least).filter(|(count, _)| count + 20 < code.lines().count())?;
    let lines = text.lines().zip(code.lines()).take(count);
    let moved = lines.map(|(line, code)| {
        Some(line)
            .filter(|_| is_include(code))
            .and_then(|line| anchored(line, &unit.folder))
            .unwrap_or(line.to_owned())
            + "\n"
    });
    Some(moved.collect::<String>() + &closing)
}

fn directive(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix('#').map(str::trim_start)
}

/// An `#include "name"` of a file beside the source, by its whole path.
fn anchored(line: &str, folder: &Path) -> Option<String> {
    let (before, rest) = line.split_once('"')?;
    let (name, after) = rest.split_once('"')?;
    let path = Some(folder.join(name)).filter(|path| path.is_file())?;
    Some(format!("{before}\"{}\"{after}", path.to_str()?))
}

/// The fewest lines from `least` on that end between declarations, and what closes all that is
/// open there.
fn first_end(code: &str, least: usize) -> Option<(usize, String)> {
    // For each open brace, whether it is a namespace's or a linkage specification's.
    let (mut braces, mut conditions) = (Vec::new(), 0_usize);
    let (mut statement, mut continues) = (String::new(), false);
    for (line, number) in code.lines().zip(1..) {
        let is_directive = continues || directive(line).is_some();
        match directive(line).filter(|_| !continues) {
            Some(rest) if rest.starts_with("if") => conditions += 1,
            Some(rest) if rest.starts_with("endif") => conditions = conditions.checked_sub(1)?,
            _ => {}
        }
        continues = is_directive && line.trim_end().ends_with('\\');
        for character in line.chars().chain([' ']).filter(|_| !is_directive) {
            match character {
                '{' => braces.push(
                    statement.trim() == "extern"
                        || statement.split_whitespace().any(|word| word == "namespace"),
                ),
                '}' => drop(braces.pop()?),
                _ => statement.push(character),
            }
            // After a struct's brace may come its typedef's name, so only a semicolon ends it.
            if character == ';' || character == '{' {
                statement.clear();
            } else if character == '}' {
                statement = "}".to_owned();
            }
        }
        let is_between = !continues && statement.trim().is_empty() && !braces.contains(&false);
        // Inside a condition, the braces of two branches may both have been counted.
        if number >= least && is_between && (conditions == 0 || braces.is_empty()) {
            return Some((number, "#endif\n".repeat(conditions) + &"}\n".repeat(braces.len())));
        }
    }
    None
}
