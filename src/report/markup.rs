//! Keeps users' text as text in each output format.

use serde::Serialize;

/// Any result as indented JSON, with a final newline.
pub fn json(result: &impl Serialize) -> String {
    // Results hold only strings, numbers and lists, which always serialise.
    serde_json::to_string_pretty(result).unwrap_or_default() + "\n"
}

/// Text for a terminal: control characters, which could start an escape sequence, are spelled out.
pub(crate) fn terminal(text: &str) -> std::borrow::Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

/// A text report without its colours. Reports that take no `Options` always have them.
pub fn unstyled(text: &str) -> std::borrow::Cow<'_, str> {
    // Reports hold no escape sequence but styles, each of which ends in `m`.
    let Some((start, rest)) = text.split_once('\x1b') else { return text.into() };
    let pieces =
        rest.split('\x1b').map(|piece| piece.split_once('m').map_or(piece, |(_, rest)| rest));
    std::iter::once(start).chain(pieces).collect()
}

/// A document without the control characters that XML forbids and that a terminal would act on.
pub(crate) fn printable(document: String) -> String {
    let is_control = |byte: u8| byte < b' ' && !matches!(byte, b'\n' | b'\r' | b'\t');
    if !document.bytes().any(is_control) {
        return document;
    }
    document.replace(|c: char| u8::try_from(c).is_ok_and(is_control), "\u{fffd}")
}

/// Text for Markdown prose or a table cell.
pub(crate) fn markdown(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in terminal(text).chars() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// A CSV cell that a spreadsheet will not take for a formula, nor a terminal for a command.
pub(crate) fn spreadsheet(text: &str) -> std::borrow::Cow<'_, str> {
    if text.contains('\x1b') {
        return spreadsheet(&terminal(text)).into_owned().into();
    }
    let is_formula = text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r']);
    if is_formula && text.parse::<f64>().is_err() { format!("'{text}").into() } else { text.into() }
}
