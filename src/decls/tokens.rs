//! Splits preprocessed source into words, literals and single signs. No number is taken from here.

pub(crate) struct Token<'a> {
    /// Where it starts in the text.
    pub start: usize,
    pub text: &'a str,
    pub file: &'a str,
    pub line: u64,
    pub is_system: bool,
}

pub(crate) fn tokens(preprocessed: &str) -> Vec<Token<'_>> {
    let mut found = Vec::new();
    let (mut file, mut line, mut is_system): (&str, u64, bool) = ("", 0, false);
    for text in preprocessed.lines() {
        if let Some(directive) = text.strip_prefix('#') {
            // A line marker: `# 12 "name" 1 3`, in which 3 means a system header.
            if let Some((number, rest)) = directive
                .trim()
                .split_once(" \"")
                .and_then(|(number, rest)| Some((number.parse().ok()?, rest)))
            {
                let (name, flags) = rest.rsplit_once('"').unwrap_or_default();
                (file, line, is_system) = (name, number, flags.contains('3'));
                continue;
            }
        }
        let mut rest = text.trim_start();
        while let Some(first) = rest.chars().next() {
            // A number may hold digit separators.
            let is_word = |c: char| {
                c == '_' || c == '$' || c.is_alphanumeric() || (c == '\'' && first.is_ascii_digit())
            };
            let length = match first {
                '"' | '\'' => literal_length(rest, first),
                _ if first == '@' || is_word(first) => {
                    first.len_utf8()
                        + rest[first.len_utf8()..]
                            .find(|c| !is_word(c))
                            .unwrap_or(rest.len() - first.len_utf8())
                }
                _ => first.len_utf8(),
            };
            let start = rest.as_ptr().addr() - preprocessed.as_ptr().addr();
            found.push(Token { start, text: &rest[..length], file, line, is_system });
            rest = rest[length..].trim_start();
        }
        line += 1;
    }
    found
}

/// The bytes of the literal that `text` starts with.
pub(crate) fn literal_length(text: &str, quote: char) -> usize {
    let mut is_escaped = false;
    let mut closes = |c: char| {
        let was_escaped = is_escaped;
        is_escaped = c == '\\' && !was_escaped;
        c == quote && !was_escaped
    };
    text.char_indices().skip(1).find(|(_, c)| closes(*c)).map_or(text.len(), |(at, _)| at + 1)
}
