//! Finds the bytes in one line, among a log's prefix, an address and a column of characters.

use std::ops::Range;

use super::word::{Group, Word, address, words};
use crate::model::ByteOrder;

/// The bytes of one line, and what stands around them.
#[derive(Default)]
pub(super) struct Line {
    pub number: usize,
    /// The digits of its address.
    pub address: Option<String>,
    pub groups: Vec<Group>,
    /// The digits of the first group, if that may be an address with no colon.
    pub possible_address: Option<String>,
    /// Whether a wide space follows its address, or that group.
    pub is_first_apart: bool,
    /// Whether its address ends in a colon.
    pub has_colon: bool,
    /// Whether it has a column of characters that agrees with its bytes.
    pub has_column: bool,
    /// The only order of the groups that agrees with that column.
    pub order: Option<ByteOrder>,
    /// Whether other words come before its bytes.
    pub has_prefix: bool,
    /// Whether a `*` before it stands for repeats of the line before.
    pub follows_repeats: bool,
}

/// The words before a number that is no data, and before bytes that are.
const LENGTHS: [&str; 7] = ["len", "length", "size", "count", "n", "sz", "dlc"];
const DATA: [&str; 9] =
    ["data", "payload", "hex", "buf", "buffer", "raw", "packet", "frame", "dump"];
/// No dump with a column of characters has more words in a line: xxd stops at 256 bytes.
const MOST_WORDS: usize = 600;

/// Gives nothing for a line of prose.
pub(super) fn parse(text: &str) -> Result<Option<Line>, String> {
    let mut words = words(text);
    if let Some((run, line)) = with_column(text, &words) {
        return Ok(Some(with_prefix(line, &words[..run.start])));
    }
    // The columns of hexdump and od have a frame, also where they are blank or were edited.
    let is_comment = |word: &Word| {
        word.is_apart && word.text.starts_with(['|', '>']) && text.trim_end().ends_with(['|', '<'])
            || ["//", "#", "/*"].contains(&word.text)
    };
    words.truncate(words.iter().skip(1).position(is_comment).map_or(words.len(), |at| at + 1));
    forget_other_numbers(&mut words);
    let Some(run) = pick_run(&words)? else {
        return match &words[..] {
            // The last line of od's output.
            [only] if only.text.len() == 7 && address(only.text).is_some() => {
                Ok(Some(with_prefix(Line::default(), &words)))
            }
            [_, _, ..] if words.iter().any(is_prose) && !is_addressed(&words[..1]) => Ok(None),
            [only] if only.text.ends_with(':') || only.text.starts_with("```") => Ok(None),
            [] => Ok(None),
            [only] | [_, only, ..] => Err(not_hex(only.text)),
        };
    };
    let (prefix, own) = (&words[..run.start], &words[run.clone()]);
    let groups = own.iter().filter_map(|word| word.group.clone()).collect();
    let mut line = with_prefix(Line { groups, ..Line::default() }, prefix);
    // A number with `0x` before bytes without it is their address.
    if let [first, rest @ ..] = &line.groups[..]
        && line.address.is_none()
        && first.is_number
        && rest.len() > 1
        && rest.iter().all(|group| !group.is_number && group.bytes.len() == 1)
        && (first.bytes.len() > 1 || first.bytes[0] % 4 == 0)
    {
        if first.bytes.len() == 1 {
            let first = own[0].text.escape_debug();
            return Err(format!(
                "`{first}` may be an offset or a byte: put a colon after an offset"
            ));
        }
        line.address = address(own[0].text);
        line.groups.drain(..usize::from(line.address.is_some()));
    }
    if line.address.is_none() {
        line.possible_address = address(own[0].text);
        line.is_first_apart = own.get(1).is_some_and(|word| word.is_apart);
    }
    let is_dump = line.address.is_some() || line.is_first_apart;
    if let Some(next) = words.get(run.end) {
        let is_aside = next.text.starts_with(['(', '[']) || next.text.ends_with(['=', ':']);
        let is_column = is_dump && next.is_apart && !text[..next.start].ends_with('\t');
        if !(is_aside || is_column || line.has_prefix && is_prose(next)) {
            return Err(not_hex(next.text));
        }
    }
    // gdb sets its values apart with tabs, and prints hex with `0x`.
    if line.has_colon && text.trim_start().starts_with("0x") && text.contains(":\t") {
        if let Some(word) = own.iter().find(|word| !word.text.starts_with("0x")) {
            return Err(format!("`{}` is not hex: print it with x/NUMBERxb", word.text));
        }
    } else if let Some(last) = prefix.last()
        && line.address.is_none()
        && !is_label(last)
        && !is_prose(last)
        && (last.text.len() <= 2 * line.groups[0].bytes.len() + 1)
        && last.text.chars().all(char::is_alphanumeric)
        && last.text.contains(|c: char| c.is_ascii_digit())
        && Group::parse(last.text).is_none()
    {
        return Err(not_hex(last.text));
    }
    Ok(Some(line))
}

fn not_hex(word: &str) -> String {
    let digits = super::word::without_0x(word);
    let shown: String = word.chars().take(40).flat_map(char::escape_debug).collect();
    if !digits.is_empty() && digits.bytes().all(|c| c.is_ascii_hexdigit()) {
        format!("`{shown}` has an odd number of digits, and each byte needs two")
    } else {
        format!("`{shown}` is not hex")
    }
}

fn is_label(word: &Word) -> bool {
    word.text.ends_with([':', '=', ']', ')', '>', '|', '-'])
}

fn is_prose(word: &Word) -> bool {
    let letters = word.text.chars().filter(|c| c.is_alphabetic());
    word.group.is_none()
        && letters.count() >= 3
        && word.text.chars().filter(char::is_ascii_hexdigit).count() * 5 < word.text.len() * 4
}

fn key(word: &Word) -> String {
    word.text.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase()
}

fn is_addressed(prefix: &[Word]) -> bool {
    with_prefix(Line::default(), prefix).address.is_some()
}

/// Takes the address from the words before the bytes.
fn with_prefix(line: Line, mut prefix: &[Word]) -> Line {
    let has_colon = prefix.last().is_some_and(|word| word.text.ends_with([':', '-']));
    // gdb names the symbol after the address, and OpenSSL puts a dash there.
    if prefix.last().is_some_and(|word| word.text.ends_with(">:") || word.text == "-") {
        let symbol = prefix.iter().position(|word| word.text.starts_with('<'));
        prefix = &prefix[..symbol.unwrap_or(prefix.len() - 1)];
    }
    let is_sure = has_colon || line.has_column || prefix.len() == 1;
    let last = prefix.last().filter(|word| is_sure || word.text.len() == 7);
    let address = last.and_then(|word| address(word.text));
    // With no colon, an odd number of digits is a slip unless it is as od and hexdump write it.
    let address = address.filter(|digits| {
        has_colon || line.has_column || digits.len() == 7 || digits.len().is_multiple_of(2)
    });
    let has_prefix = prefix.len() > usize::from(address.is_some());
    Line { has_colon: has_colon && address.is_some(), address, has_prefix, ..line }
}

/// The run of words that the characters at the end of the line spell again. They settle where the
/// bytes start and end, and often their order.
fn with_column(text: &str, words: &[Word]) -> Option<(Range<usize>, Line)> {
    let is_start = |at: &usize| words[*at].is_apart || words[*at].text.starts_with(['|', '>']);
    let ends = (1..words.len()).filter(|_| words.len() <= MOST_WORDS);
    // A column that starts with a comma starts before its first word, or has none.
    let ends = ends.filter(is_start).chain(text.trim_end().ends_with(',').then_some(words.len()));
    ends.filter(|end| *end > 0).find_map(|end| {
        let last = &words[end - 1];
        let column: String = text[last.start + last.text.len()..].split_whitespace().collect();
        let framed = column.strip_prefix(['|', '>']).and_then(|rest| rest.strip_suffix(['|', '<']));
        let mut readings = framed.into_iter().chain([column.as_str()]);
        readings.find_map(|column| {
            let as_hex = spelled(&words[..end], column, |word| word.group.clone());
            as_hex.or_else(|| spelled(&words[..end], column, bits))
        })
    })
}

/// A byte as `xxd -b` prints it.
fn bits(word: &Word) -> Option<Group> {
    let byte = u8::from_str_radix(word.text, 2).ok().filter(|_| word.text.len() == 8)?;
    Some(Group { bytes: vec![byte], is_number: false, is_joined: false })
}

fn spelled(
    words: &[Word],
    column: &str,
    read: impl Fn(&Word) -> Option<Group>,
) -> Option<(Range<usize>, Line)> {
    let (mut groups, mut shown) = (Vec::new(), 0);
    for group in words.iter().rev().map_while(&read) {
        let visible = group.bytes.iter().filter(|byte| **byte != b' ').count();
        if shown + visible > column.chars().count() {
            break;
        }
        shown += visible;
        groups.insert(0, group);
    }
    let start = words.len() - groups.len();
    // Bytes that the column leaves out would be lost.
    let left_out = words[..start].iter().rev().map_while(&read).next();
    let is_cut = left_out.is_some_and(|group| group.bytes.len() == 1)
        || start > 1 && is_addressed(&words[..start - 1]) && read(&words[start - 1]).is_some();
    let agrees = |order: ByteOrder| {
        let bytes = groups.iter().flat_map(|group: &Group| {
            let mut bytes = group.bytes.clone();
            if order == ByteOrder::Little && !group.is_joined {
                bytes.reverse();
            }
            bytes
        });
        bytes.filter(|byte| *byte != b' ').zip(column.chars()).all(|(byte, c)| {
            if byte.is_ascii_graphic() { c == char::from(byte) } else { c == '.' || !c.is_ascii() }
        })
    };
    let order = match (agrees(ByteOrder::Big), agrees(ByteOrder::Little)) {
        _ if shown == 0 || shown != column.chars().count() || is_cut => return None,
        (true, true) => None,
        (true, false) => Some(ByteOrder::Big),
        (false, true) => Some(ByteOrder::Little),
        (false, false) => return None,
    };
    let is_first_apart = words[start].is_apart;
    Some((
        start..words.len(),
        Line { groups, has_column: true, is_first_apart, order, ..Line::default() },
    ))
}

/// Times, dates and lengths are made of hex digits too.
fn forget_other_numbers(words: &mut [Word]) {
    for at in 0..words.len() {
        let text = words[at].text.trim_matches(['[', ']']);
        let is_decimal = text.bytes().all(|c| c.is_ascii_digit() || b":-".contains(&c));
        let is_time = text.len() == 8 && text.matches(':').count() == 2;
        let is_date = at == 0 && text.contains('-') && text.len() <= 8;
        let is_tag = words[at].text.starts_with('[') && words[at].text.ends_with(']');
        let is_length = at > 0 && LENGTHS.contains(&key(&words[at - 1]).as_str());
        let counts = words.get(at + 1).is_some_and(|next| key(next).starts_with("byte"));
        let is_stamp = (is_time || is_date || is_tag) && at + 1 < words.len();
        if is_decimal && (is_stamp || counts) || is_length {
            words[at].group = None;
        }
    }
}

/// The run of hex words that is the data.
fn pick_run(words: &[Word]) -> Result<Option<Range<usize>>, String> {
    let (mut runs, mut start) = (Vec::<Range<usize>>::new(), 0);
    for run in words.chunk_by(|a, b| a.group.is_some() == b.group.is_some()) {
        runs.extend(run[0].group.is_some().then_some(start..start + run.len()));
        start += run.len();
    }
    let before = |run: &Range<usize>| run.start.checked_sub(1).map(|at| &words[at]);
    let is_data = |run: &Range<usize>| before(run).is_some_and(|w| DATA.contains(&&*key(w)));
    let bytes = |run: &Range<usize>| -> usize {
        words[run.clone()].iter().flat_map(|word| &word.group).map(|own| own.bytes.len()).sum()
    };
    let addressed = runs.iter().rev().find(|run| is_addressed(&words[..run.start]));
    let is_last = |run: &&Range<usize>| Some(*run) == runs.last();
    if let Some(run) = addressed.filter(|run| is_last(run) || run.start <= 2) {
        return Ok(Some(run.clone()));
    }
    let Some(last) = runs.last() else { return Ok(None) };
    let picked = runs.iter().rfind(|run| is_data(run)).unwrap_or(last);
    let is_labelled = before(picked).is_some_and(is_label);
    let is_rival = |run: &&Range<usize>| {
        let is_as_long = bytes(run) >= bytes(picked) && before(run).is_none_or(is_label);
        let is_cut_off = !is_labelled && (run.len() > 1 || run.start == 0);
        *run != picked && (is_as_long || is_cut_off)
    };
    if let Some(rival) = runs.iter().find(is_rival).filter(|_| !is_data(picked)) {
        let between = &words[rival.end.min(picked.end)];
        return Err(format!("{}, and hex stands on both sides of it", not_hex(between.text)));
    }
    match before(picked) {
        // `id=12 01 02` may have two bytes or three.
        Some(label) if label.text.ends_with('=') && picked.len() > 1 && !is_data(picked) => {
            if label.start + label.text.len() == words[picked.start].start {
                let (label, first) = (label.text.escape_debug(), words[picked.start].text);
                return Err(format!("`{first}` may be the first byte, or belong to `{label}`"));
            }
            Ok(Some(picked.clone()))
        }
        // A number in a sentence.
        Some(_) if !is_labelled && !is_data(picked) && picked.len() == 1 && bytes(picked) < 4 => {
            Ok(None)
        }
        _ => Ok(Some(picked.clone())),
    }
}
