//! Rewrites a compiler's spelling of a type as people write it, the same for gcc and clang.
//!
//! Tidying a name again changes nothing, and a name that an earlier release tidied comes out as
//! the compiler's own would.

use std::sync::LazyLock;

use memchr::memmem::Finder;

/// Longest first, since some are parts of others.
const SPELLINGS: &[(&str, &str)] = &[
    ("long long unsigned int", "unsigned long long"),
    ("long unsigned int", "unsigned long"),
    ("short unsigned int", "unsigned short"),
    ("long long int", "long long"),
    ("long int", "long"),
    ("short int", "short"),
    ("__int128 unsigned", "unsigned __int128"),
    ("__complex__", "_Complex"),
    ("__restrict__", "__restrict"),
    ("typedef __va_list_tag __va_list_tag", "__va_list_tag"),
    ("decltype(nullptr)", "std::nullptr_t"),
    ("complex float", "_Complex float"),
    ("complex double", "_Complex double"),
    ("complex long double", "_Complex long double"),
    ("{anonymous}", "(anonymous namespace)"),
    ("__cxx11::", ""),
    ("__1::", ""),
    ("__ndk1::", ""),
    ("_V2::", ""),
];

/// In the order in which they are written.
const QUALIFIERS: [&str; 5] = ["const", "volatile", "restrict", "__restrict", "_Atomic"];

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

/// gcc writes an imported name as `point@geo:part`, which no source can.
pub(super) fn without_modules(mut name: String) -> String {
    let is_word = |c: char| c.is_alphanumeric() || "_.".contains(c);
    let word = |text: &str| text.len() - text.trim_start_matches(is_word).len();
    while let Some((at, _)) = name.match_indices('@').find(|(at, _)| word(&name[at + 1..]) > 0) {
        let end = at + 1 + word(&name[at + 1..]);
        let partition = name[end..].strip_prefix(':').map(word).filter(|length| *length > 0);
        name.replace_range(at..end + partition.map_or(0, |length| 1 + length), "");
    }
    name
}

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
    let mut rest = name.as_str();
    while let Some(c) = rest.chars().next() {
        let is_sign =
            |byte: u8| matches!(byte, b'<' | b'>' | b',' | b'(' | b')' | b'*' | b'&' | b'\'');
        let words = &rest[..rest.bytes().position(is_sign).unwrap_or(rest.len())];
        if let Some(literal) =
            Some(words).filter(|it| !it.is_empty()).or_else(|| character_literal(rest))
        {
            current(&mut levels).push_str(literal);
            rest = &rest[literal.len()..];
            continue;
        }
        rest = &rest[c.len_utf8()..];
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
    if levels.len() == 1 { order_qualifiers(&levels.concat().concat(), false) } else { name }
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

/// The `'a'` or `'\n'` that `text` starts with.
fn character_literal(text: &str) -> Option<&str> {
    let inside = text.strip_prefix('\'')?;
    let first = if inside.starts_with('\\') { 2 } else { 1 };
    Some(&text[..inside.get(first..)?.find('\'')? + first + 2])
}

/// One argument of a template. Those of the templates inside it are already tidy.
fn argument(text: &str) -> String {
    let text = text.trim();
    if let Some(value) = constant(text) {
        return value;
    }
    if memchr::memchr2(b'(', b'[', text.as_bytes()).is_none() {
        return order_qualifiers(text, true);
    }
    let text = match text.contains("__vector") {
        true => order_qualifiers(&vectors(text), true),
        false => order_qualifiers(text, true),
    };
    let text = if text.contains(" [") { text.replace(" [", "[") } else { text };
    // A list of parameters follows its type directly, as in `void(int)`, and `void (*)(int)` has
    // its space.
    let mut result = String::new();
    let mut copied = 0;
    let opens = memchr::memchr_iter(b'(', text.as_bytes());
    for space in opens.filter(|open| text[..*open].ends_with(' ')).map(|open| open - 1) {
        let after = closing(&text, space + 1).map_or("", |end| &text[end + 1..]);
        if !after.starts_with(['(', '[', ':']) && !text[..space].ends_with([',', '=', '?', ':']) {
            result.push_str(&text[copied..space]);
            copied = space + 1;
        }
    }
    result + &text[copied..]
}

/// The `)` for the `(` at `open`.
fn closing(text: &str, open: usize) -> Option<usize> {
    let mut depth = 0;
    let is_last = |byte: u8| {
        depth += isize::from(byte == b'(') - isize::from(byte == b')');
        depth == 0
    };
    text.bytes().skip(open).position(is_last).map(|length| open + length)
}

/// A number, a character or an address. Only clang tells a number's type, with a suffix, a cast or
/// a prefix, and each compiler has its own escapes.
fn constant(text: &str) -> Option<String> {
    if let Some(name) = text.strip_prefix("(& ").and_then(|rest| rest.strip_suffix(')')) {
        return Some(format!("&{name}"));
    }
    let casts = ["(short)", "(unsigned short)", "(signed char)", "(unsigned char)"];
    let wide = ["(__int128)", "(unsigned __int128)", "u8", "L", "u", "U"];
    let stated = casts.into_iter().chain(wide).find(|start| text.starts_with(start));
    let value = &text[stated.map_or(0, str::len)..];
    let Some(inside) = value.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) else {
        let number = value.trim_end_matches(['U', 'L', 'u', 'l']);
        return number.parse::<i128>().is_ok().then(|| number.to_owned());
    };
    let code = character_code(inside)?;
    Some(match stated {
        Some("(signed char)") => (code as i8).to_string(),
        Some(_) => code.to_string(),
        None => format!("'{}'", (code as u8).escape_ascii()),
    })
}

fn character_code(text: &str) -> Option<u32> {
    let Some(escape) = text.strip_prefix('\\') else { return text.chars().next().map(u32::from) };
    match escape.chars().next()? {
        'x' | 'u' | 'U' => u32::from_str_radix(&escape[1..], 16).ok(),
        '0'..='7' => u32::from_str_radix(escape, 8).ok(),
        letter => Some("abtnvfr".find(letter).map_or(letter.into(), |at| at as u32 + 7)),
    }
}

/// `float vector(4)`, for gcc's `__vector(4) float` and for the attribute that clang writes out.
fn vectors(text: &str) -> String {
    let rewritten = ["__vector(", "__attribute__((__vector_size__("].iter().find_map(|mark| {
        let start = text.find(mark)?;
        let count = text[start + mark.len()..].split([' ', ')']).next()?;
        let rest = text[closing(text, start + mark.find('(')?)? + 1..].trim_start();
        let element = rest.split(|c: char| !is_word(c) && c != ' ').next()?.trim_end();
        let element = element.trim_end_matches(" const");
        Some(format!("{}{element} vector({count}){}", &text[..start], &rest[element.len()..]))
    });
    rewritten.map_or_else(|| text.to_owned(), |text| vectors(&text))
}

/// Writes each run of qualifiers in one order and without repeats. With `in_front`, those that
/// follow a type's name move before it.
fn order_qualifiers(text: &str, in_front: bool) -> String {
    if is_in_order(text) {
        return text.to_owned();
    }
    let mut result = String::with_capacity(text.len());
    let mut words = text.split_inclusive(|c: char| !is_word(c)).peekable();
    let split = |piece: &str| {
        let word = piece.trim_end_matches(|c: char| !is_word(c));
        (QUALIFIERS.iter().position(|known| *known == word), word.len())
    };
    while let Some(mut piece) = words.next() {
        let mut run = Vec::from_iter(split(piece).0);
        if run.is_empty() {
            result.push_str(piece);
            continue;
        }
        while piece.ends_with(' ')
            && let Some(next) = words.next_if(|next| split(next).0.is_some())
        {
            run.extend(split(next).0);
            piece = next;
        }
        run.sort_unstable();
        run.dedup();
        let run = Vec::from_iter(run.into_iter().map(|at| QUALIFIERS[at])).join(" ");
        let before = result.trim_end();
        let follows_name = before.ends_with(|c: char| is_word(c) || c == '>');
        if before.ends_with('*') {
            result = format!("{before}{run}");
        } else if in_front && follows_name {
            let (outer, name) = before.split_at(start_of_type(before));
            result = format!("{outer}{run} {name}");
        } else {
            result.push_str(&run);
        }
        result.push_str(&piece[split(piece).1..]);
    }
    result
}

/// Whether its only qualifier is `const`, and each stands where it belongs. That is usual, since
/// the arguments of the templates inside an argument have had their turn.
fn is_in_order(text: &str) -> bool {
    static CONST: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("const"));
    let is_placed = |at: usize| {
        let (before, after) = (&text[..at], &text[at + "const".len()..]);
        (!before.ends_with(char::is_whitespace) || before.ends_with(", "))
            && !before.ends_with('>')
            && !after.starts_with(" const")
    };
    !["volatile", "restrict", "_Atomic"].iter().any(|word| text.contains(word))
        && CONST.find_iter(text.as_bytes()).all(is_placed)
}

/// Where the type starts that `text` ends with.
fn start_of_type(text: &str) -> usize {
    let mut depth = 0;
    let ends_it = |c: char| {
        depth += isize::from(matches!(c, '>' | ')')) - isize::from(matches!(c, '<' | '('));
        depth < 0 || depth == 0 && c == ','
    };
    text.rfind(ends_it).map_or(0, |at| text.len() - text[at + 1..].trim_start().len())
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
    fn names_lose_the_modules_that_gcc_adds() {
        let name = "box@a.b<part@geo:part::inner, '@'>".to_owned();
        assert_eq!(super::without_modules(name), "box<part::inner, '@'>");
    }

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
            ("volatile const volatile unsigned int[2]", "const volatile unsigned int[2]"),
            ("Box<char const* const [2], void (int)>", "Box<const char *const[2], void(int)>"),
            ("Box<'>', '\\012', (unsigned char)'\\xc8'>", "Box<'>', '\\n', 200>"),
            ("belong integer", "belong integer"),
        ] {
            assert_eq!([tidy(compilers), tidy(peoples)], [peoples; 2]);
        }
    }
}
