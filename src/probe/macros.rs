//! Keeps the user's macros away from our code.

/// Removes any macros that hide `names`, or a word in the code of `template`.
pub(crate) fn undefine<'a>(
    names: impl IntoIterator<Item = &'a str>,
    template: &'a str,
    is_cxx: bool,
) -> String {
    // What the compiler and its library predefine is in capitals, behind an underscore.
    let is_needed = |name: &&str| {
        name.starts_with('_') && !name.contains(char::is_lowercase)
            || ["__cplusplus", "__clang__"].contains(name)
    };
    let words = code_of(template).flat_map(identifiers).filter(|name| !is_needed(name));
    let mut names: Vec<&str> =
        names.into_iter().chain(words).filter(|name| !is_reserved(name, is_cxx)).collect();
    names.sort_unstable();
    names.dedup();
    names.into_iter().flat_map(|name| ["#undef ", name, "\n"]).collect()
}

/// The parts of a template that are neither comments nor askama's.
fn code_of(mut template: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let brackets = [("/*", "*/"), ("{%", "%}"), ("{{", "}}")].into_iter();
        let next = brackets.filter_map(|(open, close)| Some((template.find(open)?, close))).min();
        let (start, close) = next.or((!template.is_empty()).then_some((template.len(), "")))?;
        let (code, rest) = template.split_at(start);
        template = rest.split_once(close).map_or("", |(_, after)| after);
        Some(code)
    })
}

/// Names that `#undef` refuses, and our own.
pub(super) fn is_reserved(name: &str, is_cxx: bool) -> bool {
    const OPERATORS: [&str; 11] = [
        "and", "and_eq", "bitand", "bitor", "compl", "not", "not_eq", "or", "or_eq", "xor",
        "xor_eq",
    ];
    ["defined", "_Pragma"].contains(&name)
        || name.starts_with("layoutprobe_")
        || (is_cxx && OPERATORS.contains(&name))
}

pub(crate) fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_ascii() && !(c.is_ascii_alphanumeric() || c == '_' || c == '$'))
        .filter(|word| word.starts_with(|c: char| !c.is_ascii_digit()))
}
