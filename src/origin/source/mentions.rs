//! The headers that a file includes or tests for, whether or not the preprocessor gets there.

use memchr::memmem::find_iter;

const DIRECTIVES: [&str; 2] = ["include", "import"];
const UNKNOWABLE: [&str; 4] = ["__DATE__", "__TIME__", "__TIMESTAMP__", "__has_embed"];

/// Each name, and whether it is in quotes. None if the file's meaning may depend on something that
/// no such list can show: a test whose header a macro gives, or the time.
pub(super) fn mentions(text: &[u8]) -> Option<Vec<(&str, bool)>> {
    let is_in_word =
        |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    // A backslash may join the halves of a word across two lines.
    let hides_word = |at: usize| {
        let rest =
            text[at + 1..].strip_prefix(b"\r").unwrap_or(&text[at + 1..]).strip_prefix(b"\n")?;
        let second =
            rest.split(|byte| !is_in_word(Some(byte))).next().filter(|half| !half.is_empty())?;
        let first = text[..at]
            .rsplit(|byte| !is_in_word(Some(byte)))
            .next()
            .filter(|half| !half.is_empty())?;
        let word = [first, second].concat();
        UNKNOWABLE
            .iter()
            .chain(&DIRECTIVES)
            .find(|wanted| find_iter(&word, wanted).next().is_some())
    };
    if UNKNOWABLE.iter().any(|word| find_iter(text, word).next().is_some())
        || memchr::memchr_iter(b'\\', text).any(|at| hides_word(at).is_some())
    {
        return None;
    }
    let mut found = Vec::new();
    for (at, word) in
        DIRECTIVES.into_iter().flat_map(|word| find_iter(text, word).map(move |at| (at, word)))
    {
        let (before, rest) = (&text[..at], &text[at + word.len()..]);
        let rest = rest.strip_prefix(b"_next").unwrap_or(rest).trim_ascii_start();
        let Some(before) = before.strip_suffix(b"__has_") else {
            let is_directive = [&b"#"[..], b"%:", b"*/"]
                .iter()
                .any(|sign| before.trim_ascii_end().ends_with(sign));
            found.extend(header(rest).filter(|_| is_directive));
            continue;
        };
        let line = logical_line(before);
        let mut words = line.split(|byte| !is_in_word(Some(byte))).filter(|word| !word.is_empty());
        let (first, last) = (words.next().unwrap_or_default(), words.next_back());
        let is_definition = first == b"define";
        match rest.strip_prefix(b"(").map(<[u8]>::trim_ascii_start) {
            // `#define __has_include(x) 0`, for old compilers, tests nothing.
            _ if is_definition && last.is_none() => {}
            // A name in quotes counts from the file that uses the macro.
            Some(operand) if !operand.starts_with(b")") => {
                found.push(header(operand).filter(|(_, is_quoted)| !(is_definition && *is_quoted))?)
            }
            _ if is_definition && last != Some(b"defined") => return None,
            _ => {}
        }
    }
    Some(found)
}

/// The name that `text` starts with, and whether it is in quotes.
fn header(text: &[u8]) -> Option<(&str, bool)> {
    let (open, rest) = text.split_first().filter(|(open, _)| b"<\"".contains(open))?;
    let end = memchr::memchr2(if *open == b'<' { b'>' } else { b'"' }, b'\n', rest)?;
    Some((std::str::from_utf8(&rest[..end]).ok()?, *open == b'"'))
}

/// The last line of `text`, with those that continue into it.
fn logical_line(text: &[u8]) -> &[u8] {
    let ends_a_line = |at: &usize| !text[..*at].trim_ascii_end().ends_with(b"\\");
    &text[memchr::memrchr_iter(b'\n', text).find(ends_a_line).map_or(0, |at| at + 1)..]
}
