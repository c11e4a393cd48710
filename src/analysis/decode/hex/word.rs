//! The words of a line, and the bytes that each may spell.

/// A run of characters with no space or comma in it.
#[derive(Clone)]
pub(super) struct Word<'a> {
    pub text: &'a str,
    /// Where it starts in its line.
    pub start: usize,
    /// Whether a tab or several spaces come before it.
    pub is_apart: bool,
    pub group: Option<Group>,
}

/// Bytes in the order in which they are written.
#[derive(Clone)]
pub(super) struct Group {
    pub bytes: Vec<u8>,
    /// Whether it starts with `0x`.
    pub is_number: bool,
    /// Whether its bytes are set apart, as in `de:ad`.
    pub is_joined: bool,
}

impl Group {
    pub fn parse(text: &str) -> Option<Group> {
        let text = text.trim_matches(['"', '\'', '`']).trim_start_matches(['[', '<', '{']);
        let text = text.trim_end_matches([']', '>', '}', ';', '"']);
        let digits = without_0x(text);
        let is_number = digits.len() < text.len();
        let is_joined = digits.contains([':', '-']);
        let bytes = match () {
            () if is_joined && digits.split([':', '-']).any(|part| part.len() != 2) => None,
            () if is_joined => hex::decode(digits.replace([':', '-'], "")).ok(),
            () if is_number && digits.len() == 1 => hex::decode(format!("0{digits}")).ok(),
            () => hex::decode(digits).ok(),
        };
        Some(Group { bytes: bytes.filter(|bytes| !bytes.is_empty())?, is_number, is_joined })
    }

    /// Whether its bytes could be those of a word that was printed as a number.
    pub fn has_order(&self) -> bool {
        !self.is_joined && !self.bytes.iter().eq(self.bytes.iter().rev())
    }
}

pub(super) fn without_0x(text: &str) -> &str {
    text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text)
}

/// The digits of what may be an address: `0010`, `0x7ffc10:`, or WinDbg's with a backtick in it.
pub(super) fn address(text: &str) -> Option<String> {
    let digits = without_0x(text.trim_end_matches(':')).replace('`', "");
    let is_long = digits.len() >= 3 || text.starts_with("0x") && text.ends_with(':');
    (is_long && digits.len() <= 16 && digits.bytes().all(|c| c.is_ascii_hexdigit()))
        .then_some(digits)
}

pub(super) fn words(line: &str) -> Vec<Word<'_>> {
    let (mut found, mut start, mut end) = (Vec::new(), 0, 0);
    let is_break = |c: char| c.is_ascii_whitespace() || c == ',';
    for piece in line.split(is_break) {
        // A label may touch its bytes, as in `data=01`.
        let label = piece.rfind('=').or(piece.rfind(':').filter(|at| {
            piece[..*at].ends_with(|c: char| !c.is_ascii_hexdigit())
                || piece.starts_with(|c: char| c.is_alphabetic() && !c.is_ascii_hexdigit())
        }));
        let (label, rest) = piece.split_at(label.map_or(0, |at| at + 1));
        for text in [label, rest].into_iter().filter(|text| !text.is_empty()) {
            let gap = &line[end..start];
            let is_apart = gap.contains("  ") || gap.contains('\t');
            found.push(Word { text, start, is_apart, group: Group::parse(text) });
            start += text.len();
            end = start;
        }
        start += 1;
    }
    found
}
