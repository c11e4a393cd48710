//! Bytes as a program's source has them: arrays of numbers, and strings with escapes.

use super::line;
use super::options::{HexOptions, ORDER_ADVICE};
use super::word::without_0x;
use crate::model::ByteOrder;

/// Gives nothing if the text is no such literal.
pub(super) fn parse(text: &str, options: HexOptions) -> Option<Result<Vec<u8>, String>> {
    // The column of characters in a dump can hold anything.
    let is_dump = |text: &str| {
        let line = line::parse(text).ok().flatten();
        line.is_some_and(|line| line.has_column || line.address.is_some() && line.groups.len() > 1)
    };
    if text.lines().any(is_dump) {
        return None;
    }
    if text.contains("\\x") {
        return Some(strings(text));
    }
    let text = without_comments(text);
    let lists = Vec::from_iter([('{', '}'), ('[', ']')].into_iter().flat_map(|(open, close)| {
        let inside = text.split(open).skip(1).filter_map(move |rest| rest.split_once(close));
        inside.map(move |(list, _)| (open, list)).filter(|(open, list)| is_list(*open, list))
    }));
    let bytes = lists.iter().map(|(open, list)| array(list, *open == '{', options));
    (!lists.is_empty()).then(|| bytes.collect::<Result<Vec<_>, _>>().map(|all| all.concat()))
}

/// Square brackets also hold a log's time stamps.
fn is_list(open: char, list: &str) -> bool {
    let starts_well = list.trim_start().starts_with(|c: char| c.is_ascii_hexdigit() || c == '-');
    starts_well
        && !list.contains([':', '='])
        && (list.contains(',') || open == '{' && list.contains("0x"))
}

fn without_comments(text: &str) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('/') {
        kept += before;
        rest = match after.chars().next() {
            Some('*') => after[1..].split_once("*/").map_or("", |(_, rest)| rest),
            Some('/') => after.split_once('\n').map_or("", |(_, rest)| rest),
            _ => after,
        };
        kept.push(' ');
    }
    kept + rest
}

fn array(list: &str, is_c: bool, options: HexOptions) -> Result<Vec<u8>, String> {
    let items = Vec::from_iter(list.split(',').map(str::trim).filter(|item| !item.is_empty()));
    let is_bare = |item: &&str| without_0x(item) == *item;
    let has_letter = |item: &&str| item.contains(|c: char| c.is_ascii_alphabetic());
    let is_padded = |item: &&str| item.len() == 2 && item.starts_with('0');
    // Rust prints `[0a, ff]`, and Python `[10, 255]`.
    let is_hex = items.iter().all(|item| is_bare(item) && item.len() <= 2)
        && items.iter().any(|item| has_letter(item) || is_padded(item));
    let is_decimal = is_c || items.iter().any(|item| !is_bare(item) || item.len() > 2);
    let mut bytes = Vec::new();
    for item in &items {
        let shown = item.escape_debug();
        // gdb folds a run into `0x0 <repeats 12 times>`.
        let folded = item.strip_suffix(" times>").and_then(|rest| rest.split_once(" <repeats "));
        let folded = folded.and_then(|(item, count)| Some((item, count.parse::<u16>().ok()?)));
        let (item, count) = folded.unwrap_or((item, 1));
        let digits = without_0x(item).trim_end_matches(['u', 'U']);
        let own = if !is_bare(&item) && digits.len() > 2 {
            let is_even = items.iter().all(|other| other.len() == item.len());
            let mut word = hex::decode(digits).ok().filter(|_| is_even).ok_or_else(|| {
                format!("`{shown}` is no byte, and the numbers are not words of one width")
            })?;
            match options.group_order {
                Some(ByteOrder::Little) => word.reverse(),
                Some(ByteOrder::Big) => {}
                None => return Err(format!("`{shown}` has several bytes: {ORDER_ADVICE}")),
            }
            Some(word)
        } else if is_hex || !is_bare(&item) {
            u8::from_str_radix(digits, 16).ok().map(|byte| vec![byte])
        } else if is_decimal || digits.len() == 1 {
            let radix = if digits.starts_with('0') { 8 } else { 10 };
            let number = i16::from_str_radix(digits, radix).ok();
            number.filter(|number| (-128..256).contains(number)).map(|number| vec![number as u8])
        } else {
            return Err(format!("`{shown}` may be decimal or hex: use 0x, or braces for decimal"));
        };
        bytes.extend(own.ok_or_else(|| format!("`{shown}` is no byte"))?.repeat(count.into()));
    }
    Ok(bytes)
}

/// What stands between quotes, or with no quotes all that follows the first escape of each line.
fn strings(text: &str) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    for line in text.lines() {
        let first = line.find(['"', '\'', '\\']).unwrap_or(line.len());
        let mut rest = line[first..].trim_end().bytes();
        let (mut quote, is_bare) = (None, line[first..].starts_with('\\'));
        while let Some(c) = rest.next() {
            match c {
                b'"' | b'\'' if quote.is_none_or(|open| open == c) => quote = quote.xor(Some(c)),
                b'\\' if quote.is_some() || is_bare => bytes.extend(escape(&mut rest)?),
                _ if quote.is_some() => bytes.push(c),
                b' ' | b',' => {}
                _ if is_bare => return Err("put quotes around escapes with other text".to_owned()),
                _ => {}
            }
        }
    }
    Ok(bytes)
}

/// The byte that what follows a backslash stands for. At the end of a line there is none.
fn escape(rest: &mut std::str::Bytes<'_>) -> Result<Option<u8>, String> {
    let Some(c) = rest.next() else { return Ok(None) };
    Ok(Some(match c {
        b'x' => {
            let digits = hex::decode(Vec::from_iter(rest.take(2))).ok();
            digits.and_then(|byte| byte.first().copied()).ok_or("`\\x` needs two hex digits")?
        }
        b'0'..=b'7' => {
            let more = rest.clone().take(2).take_while(|c| (b'0'..=b'7').contains(c)).count();
            rest.take(more).fold(c - b'0', |number, c| number.wrapping_mul(8) + (c - b'0'))
        }
        b'\\' | b'"' | b'\'' | b'?' => c,
        _ => match b"abtnvfr".iter().position(|known| *known == c) {
            Some(index) => 7 + index as u8,
            None => return Err(format!("`\\{}` is no escape", c.escape_ascii())),
        },
    }))
}
