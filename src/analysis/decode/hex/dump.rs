//! Joins the lines of a dump, and holds their bytes against their addresses.

use super::line::{self, Line};
use super::options::{HexOptions, ORDER_ADVICE};
use crate::limits;
use crate::model::ByteOrder;

/// What starts the command above a pasted dump, or a comment.
const PROMPTS: [&str; 8] = ["$ ", "% ", "# ", "//", "(gdb)", "(lldb)", "gef", "pwndbg>"];

pub(super) fn parse(text: &str, options: HexOptions) -> Result<Vec<u8>, String> {
    let mut lines = read_lines(text)?;
    find_bare_addresses(&mut lines)?;
    if lines.iter().any(|line| line.address.is_some() && !line.groups.is_empty()) {
        // Other messages of the log that the dump is in.
        lines.retain(|line| line.address.is_some() || !line.has_prefix && !is_ruler(line));
        if let Some(line) = lines.iter().find(|line| line.address.is_none()) {
            return Err(format!("line {} has no offset, and the others have one", line.number));
        }
    } else if lines.iter().any(|line| line.groups.len() > 1)
        && let Some(line) = lines.iter().find(|line| is_lone_number(line, &lines))
    {
        return Err(format!("line {} may hold a number and no bytes: remove it", line.number));
    }
    if order(&lines, options)? == ByteOrder::Little {
        let groups = lines.iter_mut().flat_map(|line| &mut line.groups);
        groups.filter(|group| !group.is_joined).for_each(|group| group.bytes.reverse());
    }
    // od counts in octal, and `xxd -d` in decimal. Seven digits are od's or hexdump's.
    let is_od = lines.iter().flat_map(|line| &line.address).any(|digits| digits.len() == 7)
        && lines.iter().all(|line| !line.has_column || line.groups[0].bytes.len() == 1);
    let readings = [16, 8, 10].map(|radix| join(&lines, radix));
    match readings {
        [Ok(hex), Ok(octal), _] if is_od && hex != octal => {
            Err("its offsets may be octal or hex, \
            so `*` may stand for two lengths: dump it again with -v"
                .to_owned())
        }
        [Ok(bytes), ..] | [_, Ok(bytes), _] | [.., Ok(bytes)] => Ok(bytes),
        [Err(cause), ..] => Err(cause),
    }
}

/// The numbers of the columns, above a hex editor's dump.
fn is_ruler(line: &Line) -> bool {
    line.groups.len() >= 4
        && line.groups.iter().enumerate().all(|(at, group)| group.bytes == [at as u8])
}

/// One word after a label, unlike the groups of the first line that has several.
fn is_lone_number(line: &Line, all: &[Line]) -> bool {
    let model = || all.iter().enumerate().find(|(_, line)| line.groups.len() > 1);
    line.has_prefix
        && line.groups.len() == 1
        && model().is_some_and(|(_, model)| {
            line.number < model.number || line.groups[0].bytes.len() > model.groups[0].bytes.len()
        })
}

fn read_lines(text: &str) -> Result<Vec<Line>, String> {
    let (mut lines, mut follows_repeats) = (Vec::new(), false);
    for (number, text) in (1..).zip(text.lines()) {
        if text.trim() == "*" {
            follows_repeats = true;
        } else if !PROMPTS.iter().any(|prompt| text.trim_start().starts_with(prompt))
            && let Some(line) = line::parse(text).map_err(|why| format!("line {number}: {why}"))?
        {
            let follows_repeats = std::mem::take(&mut follows_repeats);
            lines.push(Line { number, follows_repeats, ..line });
        }
    }
    if follows_repeats {
        return Err("it ends in `*`, with no offset after it to say how many lines that is".into());
    }
    Ok(lines)
}

fn length(line: &Line) -> u64 {
    line.groups.iter().map(|group| group.bytes.len() as u64).sum()
}

/// An address with no colon looks like bytes. It is one if the addresses count the bytes between
/// them, or if it stands as hexdump's does.
fn find_bare_addresses(lines: &mut [Line]) -> Result<(), String> {
    let counts = |pair: &[Line]| {
        let [first, second] = [&pair[0], &pair[1]].map(|line| line.possible_address.as_deref());
        let Some((first, second)) = first.zip(second) else { return false };
        let bytes = length(&pair[0]) - first.len() as u64 / 2;
        [16, 8, 10].into_iter().any(|radix| {
            let [from, to] = [first, second].map(|digits| u64::from_str_radix(digits, radix).ok());
            let step = to.zip(from).and_then(|(to, from)| to.checked_sub(from));
            bytes > 0
                && first.len() == second.len()
                && (step == Some(bytes) || pair[1].follows_repeats)
        })
    };
    let is_addressed = lines.iter().any(|line| line.address.is_some() && !line.has_colon)
        || lines.len() > 1 && counts(&lines[..2]);
    let mut follows_address = false;
    for line in lines {
        let Some(digits) = line.possible_address.clone() else { continue };
        let rest = &line.groups[1..];
        let looks_so = rest.len() > 1
            && rest.iter().all(|group| group.bytes.len() == 1 || group.is_joined)
            && digits.ends_with('0')
            && (digits.starts_with("00000") || rest.len() >= 8);
        if is_addressed || follows_address || looks_so && line.is_first_apart {
            line.groups.remove(0);
            (line.address, follows_address) = (Some(digits), true);
        } else if looks_so && digits.starts_with("000") {
            return Err(format!(
                "line {}: `{digits}` may be an offset or bytes: put a colon after an offset, or \
                 spaces between bytes",
                line.number
            ));
        }
    }
    Ok(())
}

/// The order of the bytes within groups.
fn order(lines: &[Line], options: HexOptions) -> Result<ByteOrder, String> {
    if let Some(order) = options.group_order.or(lines.iter().find_map(|line| line.order)) {
        return Ok(order);
    }
    let groups = || lines.iter().flat_map(|line| line.groups.iter().map(move |own| (line, own)));
    let Some((line, group)) = groups().find(|(_, group)| group.has_order()) else {
        return Ok(ByteOrder::Big);
    };
    let widest = groups().map(|(_, group)| group.bytes.len()).max().unwrap_or(0);
    let cause = match (line.address.is_some(), group.is_number) {
        (true, true) => return Ok(options.target_order),
        (false, true) if groups().count() > 1 => "numbers of several bytes",
        (true, false) if !line.has_colon && widest <= 8 => {
            "words in the byte order of the machine that ran od or hexdump"
        }
        // `xxd -e` sets a word that is not whole to the right.
        (true, false)
            if [4, 8].contains(&widest) || line.is_first_apart && groups().count() == 1 =>
        {
            "words, as `xxd -e` and kernels print them"
        }
        _ => return Ok(ByteOrder::Big),
    };
    let (number, group) = (line.number, hex::encode(&group.bytes));
    Err(format!("line {number}: groups such as `{group}` may be {cause}: {ORDER_ADVICE}"))
}

fn join(lines: &[Line], radix: u32) -> Result<Vec<u8>, String> {
    let mut bytes: Vec<u8> = Vec::new();
    // The address of the line before, and where its bytes start.
    let mut previous: Option<(u64, usize)> = None;
    // A label such as a process id is the same on every line.
    let is_label = lines.iter().all(|line| line.address == lines[0].address);
    for line in lines {
        let number = line.number;
        let digits = line.address.as_deref().filter(|_| !is_label);
        let address = digits.map(|digits| u64::from_str_radix(digits, radix));
        let address = address.transpose().map_err(|cause| format!("line {number}: {cause}"))?;
        match address.zip(previous) {
            // The next dump of a log.
            Some((0, _)) => {}
            Some((address, (before, start))) => {
                let (step, row) = (address.wrapping_sub(before), (bytes.len() - start) as u64);
                let is_last = line.groups.is_empty();
                if line.follows_repeats && row > 0 && (step.is_multiple_of(row) || is_last) {
                    if step.saturating_add(start as u64) > limits::DECODE_BYTES {
                        let limit = limits::DECODE_BYTES >> 20;
                        return Err(format!("line {number}: `*` passes the limit of {limit} MiB"));
                    }
                    let repeats = bytes.split_off(start).into_iter().cycle();
                    bytes.extend(repeats.take(step as usize));
                } else if is_last && step < row && row - step < widest(lines) {
                    // od fills its last word up with zeros.
                    bytes.truncate(start + step as usize);
                } else if step != row {
                    return Err(format!(
                        "line {number} has the offset {address:#x}, but the bytes before it end at \
                         {:#x}: a line is missing or cut, or its numbers are not hex",
                        before.wrapping_add(row)
                    ));
                }
            }
            None if line.follows_repeats => {
                return Err(format!(
                    "no offset says how many lines the `*` before line {number} is"
                ));
            }
            None => {}
        }
        previous = address.map(|address| (address, bytes.len()));
        bytes.extend(line.groups.iter().flat_map(|group| &group.bytes));
    }
    Ok(bytes)
}

fn widest(lines: &[Line]) -> u64 {
    lines[0].groups.first().map_or(0, |group| group.bytes.len() as u64)
}
