//! Text that a compiler reads otherwise than its author does, and without an error.

use crate::error::{Error, Result};

/// Characters that web pages and word processors put in place of ASCII ones.
const LOOKALIKES: [(char, &str); 8] = [
    ('\u{a0}', "a no-break space"),
    ('\u{202f}', "a no-break space"),
    ('\u{3000}', "an ideographic space"),
    ('\u{200b}', "a zero-width space"),
    ('\u{201c}', "a curly quote"),
    ('\u{2018}', "a curly quote"),
    ('\u{ff1b}', "a full-width semicolon"),
    ('\u{feff}', "a byte-order mark"),
];

/// Refuses a file that would compile to a wrong layout. `advice` is for one in another encoding
/// than UTF-8.
pub(super) fn check(name: &str, text: &[u8], advice: &str) -> Result<()> {
    if text.is_ascii() {
        return Ok(());
    }
    check_line_ends(name, text, advice)?;
    // gcc passes over a pragma that it cannot read.
    let text = String::from_utf8_lossy(text);
    let mut pragmas = text
        .trim_start_matches('\u{feff}')
        .lines()
        .zip(1..)
        .filter(|(line, _)| line.contains("pragma") && line.contains("pack"));
    pragmas
        .find_map(|(line, number)| lookalike(number, line))
        .map_or(Ok(()), |advice| Err(Error::Input(format!("{name}: {advice}"))))
}

/// A line up to its first comment.
pub(super) fn code(line: &str) -> &str {
    ["//", "/*"].iter().fold(line, |line, start| line.split(start).next().unwrap_or(line))
}

/// Advice on a line that holds one of the [`LOOKALIKES`].
pub(super) fn lookalike(number: usize, line: &str) -> Option<String> {
    let (character, name) =
        LOOKALIKES.iter().find(|(character, _)| code(line).contains(*character))?;
    Some(format!(
        "line {number} has {name} (U+{:04X}), as text from a web page often does: retype it",
        *character as u32
    ))
}

/// In GBK, Big5 and Shift JIS a character can end in the byte of a backslash. At the end of a `//`
/// comment it joins the next line to the comment, and the compiler drops that line's member without
/// a word.
fn check_line_ends(name: &str, text: &[u8], advice: &str) -> Result<()> {
    let is_trap = |line: &[u8]| {
        let before = line.trim_ascii_end().strip_suffix(b"\\");
        // The tail of a line in such an encoding can be valid UTF-8 by chance.
        before.is_some_and(|before| {
            before.last().is_some_and(|last| !last.is_ascii())
                && std::str::from_utf8(before).is_err()
        })
    };
    match text.split(|byte| *byte == b'\n').position(is_trap) {
        None => Ok(()),
        Some(line) => Err(Error::Input(format!(
            "{name}:{}: the line is not UTF-8, and its last character ends in a backslash byte \
             (0x5C), so a compiler would \
             join the next line to it: {advice}",
            line + 1
        ))),
    }
}
