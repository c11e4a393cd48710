//! Rewrites a compiler's spelling of a type as people write it, the same for gcc and clang.

/// Longest first, since some are parts of others.
const SPELLINGS: &[(&str, &str)] = &[
    ("long long unsigned int", "unsigned long long"),
    ("long unsigned int", "unsigned long"),
    ("short unsigned int", "unsigned short"),
    ("long long int", "long long"),
    ("long int", "long"),
    ("short int", "short"),
    ("__int128 unsigned", "unsigned __int128"),
    ("complex float", "_Complex float"),
    ("complex double", "_Complex double"),
    ("complex long double", "_Complex long double"),
    ("{anonymous}", "(anonymous namespace)"),
    ("__cxx11::", ""),
    ("__1::", ""),
    ("__ndk1::", ""),
    ("_V2::", ""),
];

const STRING_CLASSES: &[&str] = &[
    "string",
    "string_view",
    "ios",
    "istream",
    "ostream",
    "iostream",
    "streambuf",
    "filebuf",
    "fstream",
    "ifstream",
    "ofstream",
    "stringbuf",
    "stringstream",
    "istringstream",
    "ostringstream",
    "regex",
];

const DURATIONS: &[(&str, &str)] = &[
    ("std::ratio<1, 1000000000>", "nanoseconds"),
    ("std::ratio<1, 1000000>", "microseconds"),
    ("std::ratio<1, 1000>", "milliseconds"),
];

/// `std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >` becomes
/// `std::string`.
pub(crate) fn tidy(name: &str) -> String {
    if !name.contains([' ', ':', '<']) {
        return name.to_owned();
    }
    let name =
        SPELLINGS.iter().fold(name.to_owned(), |name, (from, to)| replace_words(name, from, to));
    // One level for each open `<`: the arguments so far, the last of them still growing.
    let mut levels = vec![vec![String::new()]];
    let mut parentheses = Vec::new();
    for c in name.chars() {
        let depth = levels.len();
        let is_in_arguments = depth > 1 && parentheses.last() != Some(&depth);
        let is_operator = current(&mut levels).trim_end_matches('<').ends_with("operator");
        match c {
            '<' if !is_operator => levels.push(vec![String::new()]),
            ',' if is_in_arguments => levels[depth - 1].push(String::new()),
            '>' if is_in_arguments => {
                let arguments: Vec<String> =
                    levels.pop().unwrap_or_default().iter().map(|text| argument(text)).collect();
                close(current(&mut levels), arguments);
            }
            _ => {
                match c {
                    '(' => parentheses.push(depth),
                    ')' => drop(parentheses.pop()),
                    _ => {}
                }
                let text = current(&mut levels);
                if matches!(c, '*' | '&')
                    && !is_operator
                    && text.ends_with(|last: char| is_word(last) || last == '>')
                {
                    text.push(' ');
                }
                text.push(c);
            }
        }
    }
    if levels.len() == 1 { levels.concat().concat() } else { name }
}

fn current(levels: &mut [Vec<String>]) -> &mut String {
    let level = &mut levels[levels.len() - 1];
    let last = level.len() - 1;
    &mut level[last]
}

fn is_word(c: char) -> bool {
    c == '_' || c.is_alphanumeric()
}

fn replace_words(text: String, from: &str, to: &str) -> String {
    if !text.contains(from) {
        return text;
    }
    let mut result = String::new();
    let mut copied: usize = 0;
    for (start, _) in text.match_indices(from) {
        let end = start + from.len();
        if !(text[..start].ends_with(is_word)
            || from.ends_with(is_word) && text[end..].starts_with(is_word))
        {
            result.extend([&text[copied..start], to]);
            copied = end;
        }
    }
    result + &text[copied..]
}

/// clang gives numbers a suffix, and gcc puts some `const`s last.
fn argument(text: &str) -> String {
    let text = text.trim();
    let number = text.trim_end_matches(['U', 'L', 'u', 'l']);
    match text.strip_suffix(" const") {
        _ if number.parse::<i128>().is_ok() => number.to_owned(),
        Some(plain) if !plain.ends_with(['*', ')']) => format!("const {plain}"),
        _ => text.to_owned(),
    }
}

/// Adds a template's arguments to `text`, which ends in its name, without the library's default
/// ones.
fn close(text: &mut String, mut arguments: Vec<String>) {
    let start = text.trim_end_matches(|c: char| is_word(c) || c == ':').len();
    let template = text[start..].to_owned();
    while template.starts_with("std::")
        && !template.ends_with("::pair")
        && !template.ends_with("::tuple")
        && arguments.len() > 1
    {
        let is_default = |helper: &&str| {
            arguments[arguments.len() - 1] == format!("std::{helper}<{}>", arguments[0])
        };
        let helpers = [
            "allocator",
            "char_traits",
            "regex_traits",
            "less",
            "hash",
            "equal_to",
            "default_delete",
        ];
        if !helpers.iter().any(is_default)
            && !arguments[arguments.len() - 1].starts_with("std::allocator<std::pair<")
        {
            break;
        }
        arguments.pop();
    }
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let string_class =
        template.strip_prefix("std::basic_").filter(|class| STRING_CLASSES.contains(class));
    let short = match (string_class, arguments.as_slice()) {
        (Some(class), ["char"]) => Some(format!("std::{class}")),
        (Some(class), ["wchar_t"]) => Some(format!("std::w{class}")),
        (None, ["long" | "long long", period]) if template == "std::chrono::duration" => DURATIONS
            .iter()
            .find(|(ratio, _)| ratio == period)
            .map(|(_, unit)| format!("std::chrono::{unit}")),
        _ => None,
    };
    match short {
        Some(short) => text.replace_range(start.., &short),
        None => text.push_str(&format!("<{}>", arguments.join(", "))),
    }
}

#[cfg(test)]
mod tests {
    use super::tidy;

    #[test]
    fn names_read_as_people_write_them() {
        for (compilers, peoples) in [
            (
                "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >",
                "std::string",
            ),
            (
                "std::map<int, long int, std::less<int>, std::allocator<std::pair<int const, long \
                 int> > >",
                "std::map<int, long>",
            ),
            (
                "std::set<int, std::less<void>, std::allocator<int> >",
                "std::set<int, std::less<void>>",
            ),
            ("std::function<void(app::A&, char*)>", "std::function<void(app::A &, char *)>"),
            ("std::__1::array<short unsigned int, 5UL>", "std::array<unsigned short, 5>"),
            ("Box<int, std::allocator<int> >", "Box<int, std::allocator<int>>"),
            ("Flag<(1 > 0)>", "Flag<(1 > 0)>"),
            ("A::operator<(A const&)", "A::operator<(A const &)"),
            ("belong integer", "belong integer"),
        ] {
            assert_eq!(tidy(compilers), peoples);
        }
    }
}
