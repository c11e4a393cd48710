//! Reads the symbol in a vtable slot: its function, and any thunk on the way.

use msvc_demangler::DemangleFlags;

use crate::decls::tidy;
use crate::model::Slot;

/// The slot that holds `symbol`. A helper class's destructor stands for the class's own, and gets
/// no name here.
pub(crate) fn slot(symbol: &str) -> Slot {
    let (function, thunk) =
        if symbol.starts_with('?') { msvc_thunk(symbol) } else { itanium_thunk(symbol) };
    if !symbol.contains("layoutprobe_helper") {
        return Slot { function: name(&function), thunk, ..Slot::default() };
    }
    let destructor =
        if symbol.starts_with('?') || symbol.ends_with("D0Ev") { "deleting" } else { "complete" };
    Slot { destructor: Some(destructor.to_owned()), thunk, ..Slot::default() }
}

/// The class that the Itanium ABI mangles so in the names of its tables.
pub(crate) fn class(mangled: &str) -> String {
    name(&format!("_ZTS{mangled}")).replacen("typeinfo name for ", "", 1)
}

/// A function's qualified name and parameters, alike on both ABIs.
pub(super) fn name(symbol: &str) -> String {
    let demangled = if symbol.starts_with('?') {
        msvc(symbol).map(|name| {
            let name = name
                .replace("(void)", "()")
                .replace("`anonymous namespace'", "(anonymous namespace)");
            name.replace(")const", ") const")
                .replace("__int64", "long long")
                .replace("int64_t", "long long")
                .trim_end()
                .to_owned()
        })
    } else {
        let itanium = |symbol: &str| cpp_demangle::Symbol::new(symbol).ok()?.demangle().ok();
        itanium(symbol).or_else(|| itanium(&without_modules(symbol)?))
    };
    demangled.map_or_else(|| symbol.to_owned(), |name| tidy(&name.replace("[abi:cxx11]", "")))
}

/// The symbol without the modules that its names are attached to, which the demangler does not
/// read. Back-references count those too, so a symbol with one must stay as it is.
fn without_modules(mut symbol: &str) -> Option<String> {
    let mut plain = String::new();
    while !symbol.is_empty() {
        let module = symbol.strip_prefix("WP").or(symbol.strip_prefix('W'));
        let rest = module.unwrap_or(symbol);
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        let is_destructor = rest.starts_with("D0") || rest.starts_with("D1");
        let length = rest[..digits]
            .parse()
            .map_or(1 + usize::from(is_destructor), |n: usize| digits.saturating_add(n));
        let (part, after) = rest.split_at_checked(length)?;
        if part == "S" && !after.starts_with(|c: char| c.is_ascii_lowercase()) {
            return None;
        }
        plain.extend(module.is_none().then_some(part));
        symbol = after;
    }
    Some(plain)
}

fn msvc(symbol: &str) -> Option<String> {
    let flags = DemangleFlags::NO_FUNCTION_RETURNS
        | DemangleFlags::NO_MS_KEYWORDS
        | DemangleFlags::NO_ACCESS_SPECIFIERS
        | DemangleFlags::NO_MEMBER_TYPE
        | DemangleFlags::NO_CLASS_TYPE
        | DemangleFlags::SPACE_AFTER_COMMA
        | DemangleFlags::SPACE_BEFORE_POINTER;
    msvc_demangler::demangle(symbol, flags).ok()
}

fn adjustment(distance: i64) -> String {
    format!("this {}= {}", if distance < 0 { '-' } else { '+' }, distance.unsigned_abs())
}

/// A thunk is `_ZT`, then `h OFFSET _` or `v OFFSET _ OFFSET _`, then its function. A covariant one
/// is `_ZTc` and two such adjustments.
fn itanium_thunk(symbol: &str) -> (String, Option<String>) {
    fn call_offset(text: &str) -> Option<(Option<String>, &str)> {
        let (number, rest) = text.get(1..)?.split_once('_')?;
        let distance = number.replace('n', "-").parse().ok()?;
        match text.chars().next()? {
            'h' => Some(((distance != 0).then(|| adjustment(distance)), rest)),
            'v' => {
                Some((Some("this += an offset in the vtable".to_owned()), rest.split_once('_')?.1))
            }
            _ => None,
        }
    }
    let parse = || -> Option<(String, Option<String>)> {
        let text = symbol.strip_prefix("_ZT")?;
        let (this, mut rest) = call_offset(text.strip_prefix('c').unwrap_or(text))?;
        let mut steps: Vec<String> = this.into_iter().collect();
        if text.starts_with('c') {
            rest = call_offset(rest)?.1;
            steps.push("converts the result".to_owned());
        }
        Some((format!("_Z{rest}"), Some(steps.join(", "))))
    };
    parse().unwrap_or_else(|| (symbol.to_owned(), None))
}

/// In place of a virtual function's access code, a thunk has `G`, `O` or `W` and one number, `$`
/// and a digit and two numbers for a vtordisp, or `$R` and a digit and four.
fn msvc_thunk(symbol: &str) -> (String, Option<String>) {
    fn number(text: &str) -> Option<(i64, &str)> {
        if let Some(digit) = text.chars().next()?.to_digit(10) {
            return Some((i64::from(digit) + 1, &text[1..]));
        }
        let (letters, rest) = text.split_once('@')?;
        let add = |sum: u32, letter: u8| {
            (b'A'..=b'P').contains(&letter).then(|| sum << 4 | u32::from(letter - b'A'))
        };
        Some((i64::from(letters.bytes().try_fold(0, add)? as i32), rest))
    }
    let parse_at = |end_of_name: usize| -> Option<(String, Option<String>)> {
        let (name, code) = symbol.split_at_checked(end_of_name)?;
        let (skipped, count): (usize, usize) = match code.as_bytes() {
            [b'G' | b'O' | b'W', ..] => (1, 1),
            [b'$', b'0'..=b'5', ..] => (2, 2),
            [b'$', b'R', b'0'..=b'5', ..] => (3, 4),
            _ => return None,
        };
        let (distance, rest) =
            (0..count).try_fold((0, &code[skipped..]), |(_, rest), _| number(rest))?;
        let function = format!("{name}U{rest}");
        let steps = [
            (count > 1).then(|| "this -= vtordisp".to_owned()),
            (distance != 0).then(|| adjustment(-distance)),
        ];
        msvc(&function).map(|_| {
            (function, Some(steps.into_iter().flatten().collect::<Vec<String>>().join(", ")))
        })
    };
    let ends = (2..symbol.len()).filter(|end| symbol.as_bytes()[end - 2..*end] == *b"@@");
    let is_plain = msvc(symbol).is_some_and(|name| !name.contains("thunk"));
    ends.filter(|_| !is_plain).find_map(parse_at).unwrap_or_else(|| (symbol.to_owned(), None))
}
