//! Reads what a probe printed. `probes/runtime.c` describes the lines.

use crate::error::{Error, Result};

/// The lines of a probe's output, each with a right checksum. Whatever else a runner printed is
/// left out.
pub(crate) struct Printed<'a> {
    lines: Vec<(&'a str, &'a str)>,
}

/// The fields of one line.
pub(crate) struct Line<'a>(std::str::Split<'a, char>);

fn garbled(what: &str) -> Error {
    Error::Probe(format!("the probe's output is {what}"))
}

impl<'a> Printed<'a> {
    /// Reads output that must be whole.
    pub fn parse(text: &'a str) -> Result<Printed<'a>> {
        let mut lines = Vec::new();
        for (number, line) in text.lines().enumerate() {
            match checked(line) {
                Some(Ok(("end", _))) => return Ok(Printed { lines }),
                Some(Ok(line)) => lines.push(line),
                Some(Err(())) => {
                    return Err(garbled(&format!("garbled or cut short at line {}", number + 1)));
                }
                None => {}
            }
        }
        Err(garbled(if lines.is_empty() {
            "missing: nothing in it came from a probe"
        } else {
            "cut short: its last line is missing"
        }))
    }

    /// The good lines of a probe that may have been stopped.
    pub fn so_far(text: &'a str) -> Printed<'a> {
        Printed { lines: text.lines().filter_map(|line| checked(line)?.ok()).collect() }
    }

    pub fn lines(&self, tag: &str) -> impl Iterator<Item = Line<'a>> {
        self.lines
            .iter()
            .filter(move |(own, _)| *own == tag)
            .map(|(_, fields)| Line(fields.split(' ')))
    }

    /// The bytes of all lines with this tag.
    pub fn blob(&self, tag: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for mut line in self.lines(tag) {
            if line.number()? != bytes.len() as u64 {
                return Err(garbled("garbled: a line is missing or repeated"));
            }
            bytes.extend(line.bytes()?);
        }
        Ok(bytes)
    }
}

/// The tag and fields of one of our lines. A serial console may put a prefix before it.
fn checked(line: &str) -> Option<std::result::Result<(&str, &str), ()>> {
    const TAGS: [&str; 9] =
        ["table", "heap", "allocator", "plan", "end", "object", "vptr", "class", "ivar"];
    let (_, line) = line.rsplit_once("layoutprobe ")?;
    let tag = line.split(' ').next().filter(|tag| TAGS.contains(tag))?;
    let (body, checksum) = line.trim_end().rsplit_once(' ').unwrap_or((line, ""));
    let sum = body
        .bytes()
        .fold(2_166_136_261, |sum, byte| (sum ^ u32::from(byte)).wrapping_mul(16_777_619));
    Some(if u32::from_str_radix(checksum, 16) == Ok(sum) {
        Ok((tag, body.get(tag.len() + 1..).unwrap_or("")))
    } else {
        Err(())
    })
}

impl Line<'_> {
    pub fn number(&mut self) -> Result<u64> {
        self.0
            .next()
            .and_then(|field| u64::from_str_radix(field, 16).ok())
            .ok_or_else(|| garbled("garbled"))
    }

    pub fn bytes(&mut self) -> Result<Vec<u8>> {
        self.0.next().and_then(|field| hex::decode(field).ok()).ok_or_else(|| garbled("garbled"))
    }

    pub fn text(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }

    /// All further fields, as numbers.
    pub fn numbers(mut self) -> Vec<u64> {
        std::iter::from_fn(|| self.number().ok()).collect()
    }
}
