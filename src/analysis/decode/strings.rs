//! Arrays of characters as text that cannot act on a terminal.

use std::fmt::Write;

use unicode_width::UnicodeWidthChar;

use crate::model::Member;

/// Whether a member's elements are characters. Signed and unsigned `char` hold numbers.
pub(super) fn holds_characters(member: &Member) -> bool {
    const NAMES: [&str; 6] = ["char", "wchar_t", "WCHAR", "char8_t", "char16_t", "char32_t"];
    let is_character = |name: &String| {
        let element = name.split('[').next().unwrap_or(name);
        let mut words = element.split(' ').filter(|word| !["const", "volatile"].contains(word));
        words.next().is_some_and(|word| NAMES.contains(&word)) && words.next().is_none()
    };
    member.lanes.is_none() && member.type_name.iter().chain(&member.resolved_type).any(is_character)
}

/// Units of UTF-8, UTF-16 or UTF-32 by their `size`. What is not valid or not visible is escaped.
pub(super) fn escaped(units: &[u32], size: u64) -> String {
    let mut text = String::with_capacity(units.len());
    let mut push = |unit: Result<char, u32>| {
        // Writing to memory cannot fail.
        let _ = match unit {
            Ok(c @ ('\\' | '"' | '\n' | '\r' | '\t')) => write!(text, "{}", c.escape_default()),
            Ok(c) if is_visible(c) => write!(text, "{c}"),
            Ok(c) if c.is_ascii() => write!(text, "\\x{:02x}", u32::from(c)),
            Ok(c) => write!(text, "{}", c.escape_unicode()),
            Err(unit) => write!(text, "\\x{unit:02x}"),
        };
    };
    match size {
        1 => {
            for chunk in Vec::from_iter(units.iter().map(|unit| *unit as u8)).utf8_chunks() {
                chunk.valid().chars().for_each(|c| push(Ok(c)));
                chunk.invalid().iter().for_each(|byte| push(Err((*byte).into())));
            }
        }
        2 => char::decode_utf16(units.iter().map(|unit| *unit as u16))
            .for_each(|unit| push(unit.map_err(|lone| lone.unpaired_surrogate().into()))),
        _ => units.iter().for_each(|unit| push(char::from_u32(*unit).ok_or(*unit))),
    }
    text
}

/// Characters of no width include those that turn the direction of a line around.
fn is_visible(c: char) -> bool {
    c == ' ' || !c.is_control() && !c.is_whitespace() && c.width().is_some_and(|width| width > 0)
}
