//! The one table of answers, as it is written into a probe and as it is read back, from a run or
//! from the object file.
//!
//! It is an array of 64-bit words in the target's byte order:
//!
//! | words | what |
//! | --- | --- |
//! | 2 | the magic number and the plan's id |
//! | 4 | how many words, types with heap figures, types and bit-fields there are |
//! | 2 | `sizeof(void *)`, and whether `char` is signed |
//! | 2 a type | size and alignment |
//! | 4 a bit-field | the first byte of its window, then one bit for each bit of the window |
//! | 1 a value | an offset, a size or an alignment |
//! | 1 | the magic number again |
//!
//! Sizes, offsets and alignments are stored plus 1, so that 0 means no answer: in C++, an
//! initialiser that does not fold leaves a 0. In C that is an error, so there the values, which are
//! most of the table, save the addition. A 16-bit target allows no array above 32 KiB, so there the
//! table comes in chunks, each with the first two words.

use std::borrow::Cow;

use super::bits::WINDOW_BYTES;
use super::code::{Code, Owner, Style};
use super::plan::Plan;
use crate::error::{Error, Result};
use crate::model::{ByteOrder, Evidence};
use crate::objfile::number;

const MAGIC: u64 = u64::from_be_bytes(*b"LayProbe");
const HEADER_WORDS: usize = 8;
const SMALL_CHUNK_WORDS: usize = 4000;

/// Where each answer lies, in words from the start.
pub(super) struct Positions {
    windows: usize,
    values: usize,
    words: usize,
    chunk_words: usize,
}

impl Positions {
    pub fn of(plan: &Plan, pointer_size: u64) -> Positions {
        let windows = HEADER_WORDS + 2 * plan.subjects.len();
        let values = windows + 4 * plan.windows.len();
        let words = values.saturating_add(plan.values).saturating_add(1);
        Positions {
            windows,
            values,
            words,
            chunk_words: if pointer_size <= 2 { SMALL_CHUNK_WORDS } else { words },
        }
    }

    pub fn window(&self, number: usize) -> usize {
        self.windows.saturating_add(number.saturating_mul(4))
    }

    pub fn value(&self, number: usize) -> usize {
        self.values.saturating_add(number)
    }

    pub fn in_code(&self, position: usize) -> String {
        let chunk = position / self.chunk_words;
        format!(
            "layoutprobe_table_{chunk}[{}]",
            position % self.chunk_words + if chunk > 0 { 2 } else { 0 }
        )
    }
}

fn header(id: u64, words: usize, heap_types: usize, types: usize, bit_fields: usize) -> String {
    format!(
        "{MAGIC:#x}ULL, {id:#x}ULL, {words}, {heap_types}, {types}, {bit_fields}, sizeof(void *), \
         (char)-1 < 0,"
    )
}

/// The initialisers of each chunk. Every row of two words starts at an even position, so no chunk
/// splits one.
pub(super) fn rows<'a>(
    plan: &Plan,
    code: &'a Code,
    style: Style,
) -> Vec<Vec<(Option<Owner>, Cow<'a, str>)>> {
    let positions = Positions::of(plan, style.pointer_size);
    let heap_types: usize = if style.asks_heap { plan.roots.len() } else { 0 };
    let header =
        header(plan.id, positions.words, heap_types, plan.subjects.len(), plan.windows.len());
    let borrow = |words: usize| {
        move |(owner, line): &'a (Option<Owner>, String)| (words, *owner, Cow::from(line))
    };
    let windows = plan
        .windows
        .iter()
        .flat_map(|first| [format!("{first}ULL + 1, 0,").into(), "0, 0,".into()]);
    let all = std::iter::once((HEADER_WORDS, None, header.into()))
        .chain(code.sizes.lines.iter().map(borrow(2)))
        .chain(windows.map(|row| (2, None, row)))
        .chain(code.values.lines.iter().map(borrow(1)))
        .chain([(1, None, format!("{MAGIC:#x}ULL").into())]);
    let mut chunks = vec![Vec::new()];
    let mut position: usize = 0;
    for (words, owner, row) in all {
        let chunk = position / positions.chunk_words;
        if chunk == chunks.len() {
            chunks.push(vec![(
                None,
                format!("{MAGIC:#x}ULL, {:#x}ULL,", plan.id + chunk as u64).into(),
            )]);
        }
        chunks[chunk].push((owner, row));
        position += words;
    }
    chunks
}

/// A whole probe that asks only the heap, about each of `sizes`.
pub(crate) fn heap_table(sizes: &[u64]) -> String {
    let header = header(0, HEADER_WORDS, sizes.len(), sizes.len(), 0);
    let rows: String = sizes.iter().map(|size| format!("{size}ULL + 1, 1 + 1,\n")).collect();
    format!(
        "unsigned long long layoutprobe_table_0[] = {{\n{header}\n{rows}}};\n\
         int layoutprobe_read(unsigned long which, void *object) {{ return 0; }}\n"
    )
}

/// What each bit-field image starts with. Its number and the object's offset follow, in 4 bytes
/// each.
pub(super) fn image_tag(plan: &Plan) -> [u8; 8] {
    (!plan.id).to_le_bytes()
}

/// A table that is whole, and belongs to its plan.
pub(crate) struct Answers {
    words: Vec<u64>,
    positions: Positions,
    is_cxx: bool,
    pub byte_order: ByteOrder,
    pub evidence: Evidence,
}

impl Answers {
    /// Reads the table from what a probe printed, or from the bytes of its object file.
    pub fn decode(
        plan: &Plan,
        bytes: &[u8],
        pointer_size: u64,
        evidence: Evidence,
    ) -> Result<Answers> {
        let positions = Positions::of(plan, pointer_size);
        let read = |byte_order: ByteOrder| -> Option<(Vec<u64>, ByteOrder)> {
            let is_little = byte_order == ByteOrder::Little;
            let mut words = Vec::new();
            while words.len() < positions.words {
                let chunk = (words.len() / positions.chunk_words) as u64;
                let start = [MAGIC, plan.id.wrapping_add(chunk)];
                let start: Vec<u8> = start
                    .iter()
                    .flat_map(
                        |word| if is_little { word.to_le_bytes() } else { word.to_be_bytes() },
                    )
                    .collect();
                let at: usize =
                    memchr::memmem::find(bytes, &start)? + if chunk > 0 { start.len() } else { 0 };
                let count = positions.chunk_words.min(positions.words - words.len());
                words.extend(
                    bytes[at..]
                        .get(..count.checked_mul(8)?)?
                        .chunks_exact(8)
                        .map(|word| number(word, is_little)),
                );
            }
            (words.get(2) == Some(&(positions.words as u64)) && words.last() == Some(&MAGIC))
                .then_some((words, byte_order))
        };
        let (words, byte_order) =
            read(ByteOrder::Little).or_else(|| read(ByteOrder::Big)).ok_or_else(|| {
                Error::Probe(
                    "the probe's table is missing, cut short, or from another probe".to_owned(),
                )
            })?;
        let mut answers = Answers { words, positions, is_cxx: plan.is_cxx, byte_order, evidence };
        if evidence == Evidence::Object {
            answers.add_images(plan, bytes);
        }
        Ok(answers)
    }

    /// Fills in the windows from the images of bit-fields. Two images of one field differ in just
    /// its bits.
    fn add_images(&mut self, plan: &Plan, object: &[u8]) {
        let mut images_seen: Vec<usize> = vec![0; plan.windows.len()];
        for at in memchr::memmem::find_iter(object, &image_tag(plan)) {
            let Some(tag) = object.get(at + 8..at + 16) else { continue };
            let (window, offset): (usize, usize) =
                (number(&tag[..4], true) as usize / 2, number(&tag[4..], true) as usize);
            let Some(first) = plan.windows.get(window) else { continue };
            images_seen[window] += 1;
            let bytes = object.get(at + offset + *first as usize..).unwrap_or_default();
            for (index, byte) in bytes.iter().take(WINDOW_BYTES).enumerate() {
                self.words[self.positions.window(window) + 1 + index / 8] ^=
                    u64::from(*byte) << (index % 8 * 8);
            }
        }
        for window in
            (0..images_seen.len()).filter(|window| plan.is_cxx && images_seen[*window] == 1)
        {
            self.words[self.positions.window(window) + 1..][..3].fill(0);
        }
    }

    fn answer(&self, position: usize) -> Option<u64> {
        self.words.get(position)?.checked_sub(1)
    }

    pub fn pointer_size(&self) -> u64 {
        self.words[6]
    }

    pub fn is_char_signed(&self) -> bool {
        self.words[7] != 0
    }

    pub(super) fn size(&self, subject: usize) -> Option<u64> {
        self.answer(HEADER_WORDS + 2 * subject)
    }

    pub(super) fn align(&self, subject: usize) -> Option<u64> {
        self.answer(HEADER_WORDS + 2 * subject + 1)
    }

    pub(super) fn value(&self, number: Option<usize>) -> Option<u64> {
        let position = self.positions.value(number?);
        if self.is_cxx { self.answer(position) } else { self.words.get(position).copied() }
    }

    /// The first of these that has an answer.
    pub(super) fn first_value(&self, numbers: &[usize]) -> Option<u64> {
        numbers.iter().find_map(|number| self.value(Some(*number)))
    }

    /// The first byte of a bit-field's window, and the bits that the field occupies in each of its
    /// bytes.
    pub(super) fn window(&self, number: Option<usize>) -> Option<(u64, Vec<u8>)> {
        let position = self.positions.window(number?);
        let mask = self.words.get(position..position.checked_add(4)?)?.get(1..)?;
        Some((self.answer(position)?, mask.iter().flat_map(|word| word.to_le_bytes()).collect()))
    }
}
