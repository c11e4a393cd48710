//! Text that a compiler reads otherwise than its author does, and without an error.

use crate::decls::literal_length;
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
    let text = without_comments(String::from_utf8_lossy(text).trim_start_matches('\u{feff}'));
    // A compiler passes over a pragma or an attribute that it cannot read, and takes a zero-width
    // space for a part of a macro's name.
    let is_read_loosely = |line: &str| {
        let directive = line.trim_start().strip_prefix('#').map(str::trim_start);
        directive.is_some_and(|rest| {
            ["define", "undef", "if", "elif"].iter().any(|word| rest.starts_with(word))
        }) || ["pragma", "Pragma", "__attribute", "__declspec", "[["]
            .iter()
            .any(|word| line.contains(word))
            && !["message", "mark", "region", "warning"].iter().any(|word| line.contains(word))
    };
    let mut lines = text.lines().zip(1..).filter(|(line, _)| is_read_loosely(line));
    let advice = lines.find_map(|(line, number)| lookalike(number, line));
    advice.map_or(Ok(()), |advice| Err(Error::Input(format!("{name}: {advice}"))))
}

/// The same lines without their comments, and without their strings unless a pragma is in those.
pub(super) fn without_comments(mut text: &str) -> String {
    let mut code = String::with_capacity(text.len());
    while let Some(at) = text.find(['/', '"', '\'']) {
        code.push_str(&text[..at]);
        let (rest, line_end) = (&text[at..], text[at..].find('\n').unwrap_or(text.len() - at));
        let length = match rest.as_bytes() {
            [b'/', b'/', ..] => line_end,
            [b'/', b'*', ..] => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
            [quote @ (b'"' | b'\''), ..]
                if !code.trim_end_matches(['(', ' ']).ends_with("_Pragma") =>
            {
                literal_length(&rest[..line_end], char::from(*quote))
            }
            _ => 1,
        };
        code.extend(rest[..length].matches('\n').chain([" "]));
        text = &rest[length..];
    }
    code + text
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
