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

use serde::{Deserialize, Serialize};

use super::blame::Owner;
use super::question::{Questions, Style, Word};
use crate::error::{Error, Result};
use crate::layout::{Answers, Outline, WINDOW_BYTES, Window};
use crate::model::{ByteOrder, Evidence};
use crate::objfile::number;

const MAGIC: u64 = u64::from_be_bytes(*b"LayProbe");
const HEADER_WORDS: usize = 8;
const SMALL_CHUNK_WORDS: usize = 4000;

/// An outline and the size of its table. With that table it is all that a report needs.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Plan {
    /// Ties a table to this plan.
    pub id: u64,
    pub outline: Outline,
    pub bit_fields: usize,
    pub values: usize,
}

/// Where each answer lies, in words from the start.
pub(super) struct Positions {
    windows: usize,
    values: usize,
    words: usize,
    chunk_words: usize,
}

impl Positions {
    pub fn of(plan: &Plan, pointer_size: u64) -> Positions {
        let windows = HEADER_WORDS + 2 * plan.outline.subjects.len();
        let values = plan.bit_fields.saturating_mul(4).saturating_add(windows);
        let words = values.saturating_add(plan.values).saturating_add(1);
        Positions {
            windows,
            values,
            words,
            chunk_words: if pointer_size <= 2 { SMALL_CHUNK_WORDS } else { words },
        }
    }

    pub fn window(&self, number: usize) -> usize {
        self.windows + 4 * number
    }

    pub fn value(&self, number: usize) -> usize {
        self.values + number
    }

    pub fn in_code(&self, position: usize) -> String {
        let (chunk, index) = (position / self.chunk_words, position % self.chunk_words);
        format!("layoutprobe_table_{chunk}[{}]", index + if chunk > 0 { 2 } else { 0 })
    }
}

/// One word as it is written.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub owner: Owner,
    pub word: &'a Word,
    pub adds_one: bool,
}

impl<'a> Row<'a> {
    pub fn plain(word: &'a Word) -> Row<'a> {
        Row { owner: Owner(None), word, adds_one: false }
    }

    /// The high and low halves of a number that needs both.
    pub fn halves(&self) -> Option<(u64, u32)> {
        let Word::Number(number) = *self.word else { return None };
        let number = number.wrapping_add(self.adds_one.into());
        (number >> 32 > 0).then_some((number >> 32, number as u32))
    }
}

/// The words of a table that ask about no type.
pub(super) struct Frame {
    header: Vec<Word>,
    windows: Vec<Word>,
    chunk_ids: Vec<Word>,
}

fn header(id: u64, counts: [usize; 4]) -> Vec<Word> {
    let numbers = [MAGIC, id].into_iter().chain(counts.map(|count| count as u64));
    numbers.map(Word::Number).chain([Word::PointerSize, Word::IsCharSigned]).collect()
}

pub(super) fn heap_words(sizes: &[u64]) -> Vec<Word> {
    let mut words = header(0, [HEADER_WORDS, sizes.len(), sizes.len(), 0]);
    words.extend(sizes.iter().flat_map(|size| [size + 1, 1 + 1]).map(Word::Number));
    words
}

impl Frame {
    pub fn chunks<'a>(
        &'a self,
        questions: &'a Questions,
        positions: &Positions,
        is_cxx: bool,
    ) -> Vec<Vec<Row<'a>>> {
        let asked = |words: &'a [(Owner, Word)], adds_one: bool| {
            words.iter().map(move |(owner, word)| Row {
                owner: *owner,
                word,
                adds_one: adds_one && owner.0.is_some(),
            })
        };
        let magic = Row::plain(&self.header[0]);
        let rows: Vec<Row<'a>> = (self.header.iter().map(Row::plain))
            .chain(asked(&questions.subjects, true))
            .chain(self.windows.iter().map(Row::plain))
            .chain(asked(&questions.values, is_cxx))
            .chain([magic])
            .collect();
        let start = |chunk: usize| {
            [magic, Row::plain(&self.chunk_ids[chunk])].into_iter().filter(move |_| chunk > 0)
        };
        let chunks = rows.chunks(positions.chunk_words).enumerate();
        chunks.map(|(chunk, rows)| start(chunk).chain(rows.iter().copied()).collect()).collect()
    }
}

impl Plan {
    pub(super) fn frame(&self, questions: &Questions, style: Style) -> Frame {
        let Positions { words, chunk_words, .. } = Positions::of(self, style.pointer_size);
        let heap_types = if style.asks_heap { self.outline.roots.len() } else { 0 };
        let windows = questions.bit_fields.iter().flat_map(|field| [field.first + 1, 0, 0, 0]);
        Frame {
            header: header(
                self.id,
                [words, heap_types, self.outline.subjects.len(), self.bit_fields],
            ),
            windows: windows.map(Word::Number).collect(),
            chunk_ids: (self.id..).take(words.div_ceil(chunk_words)).map(Word::Number).collect(),
        }
    }

    /// What each bit-field image starts with. Its number, and the object's size and offset, follow
    /// in 4 bytes each.
    pub(super) fn image_tag(&self) -> [u8; 8] {
        (!self.id).to_le_bytes()
    }

    /// Reads the table from what a probe printed, or from the bytes of its object file.
    pub fn decode(&self, bytes: &[u8], pointer_size: u64, evidence: Evidence) -> Result<Answers> {
        let positions = Positions::of(self, pointer_size);
        let read = |order: ByteOrder| Some((self.words(bytes, &positions, order)?, order));
        let damaged = "the probe's table is missing, cut short, or from another probe";
        let (words, byte_order) = read(ByteOrder::Little)
            .or_else(|| read(ByteOrder::Big))
            .ok_or_else(|| Error::Probe(damaged.to_owned()))?;
        let answer = |word: &u64| word.checked_sub(1);
        let window = |words: &[u64]| Window {
            first: words[0].wrapping_sub(1),
            bytes: words[1..].iter().flat_map(|word| word.to_le_bytes()).collect(),
        };
        let value = |word: &u64| if self.outline.is_cxx { answer(word) } else { Some(*word) };
        let mut answers = Answers {
            evidence,
            byte_order,
            pointer_size: words[6],
            is_char_signed: words[7] != 0,
            has_heap: words[3] > 0,
            subjects: words[HEADER_WORDS..positions.windows]
                .chunks(2)
                .map(|pair| [answer(&pair[0]), answer(&pair[1])])
                .collect(),
            windows: words[positions.windows..positions.values].chunks(4).map(window).collect(),
            values: words[positions.values..][..self.values].iter().map(value).collect(),
        };
        if evidence == Evidence::Object {
            self.read_images(bytes, &mut answers.windows);
        }
        Ok(answers)
    }

    /// The table's words, if it is whole and belongs to this plan.
    fn words(&self, bytes: &[u8], positions: &Positions, order: ByteOrder) -> Option<Vec<u64>> {
        let (is_little, mut words) = (order == ByteOrder::Little, Vec::new());
        while words.len() < positions.words {
            let chunk = (words.len() / positions.chunk_words) as u64;
            let start = [MAGIC, self.id.wrapping_add(chunk)]
                .map(|word| if is_little { word.to_le_bytes() } else { word.to_be_bytes() })
                .concat();
            let at = memchr::memmem::find(bytes, &start)? + if chunk > 0 { start.len() } else { 0 };
            let count = positions.chunk_words.min(positions.words - words.len());
            words.extend(
                bytes[at..]
                    .get(..count.checked_mul(8)?)?
                    .chunks_exact(8)
                    .map(|word| number(word, is_little)),
            );
        }
        (words.get(2) == Some(&(positions.words as u64)) && words.last() == Some(&MAGIC))
            .then_some(words)
    }

    /// Finds bit-fields anywhere in their images. Two images of one field differ in just its bits.
    fn read_images(&self, object: &[u8], windows: &mut [Window]) {
        let mut images = vec![[None; 2]; windows.len()];
        for at in memchr::memmem::find_iter(object, &self.image_tag()) {
            let Some(tag) = object.get(at + 8..at + 20) else { continue };
            let [which, size, offset] =
                [0, 4, 8].map(|start| number(&tag[start..start + 4], true) as usize);
            if let Some(pair) = images.get_mut(which / 2) {
                pair[which % 2] = object.get(at + offset..at + offset + size);
            }
        }
        for (window, [ones, zeros]) in windows.iter_mut().zip(images) {
            let Some(ones) = ones.filter(|_| zeros.is_some() || !self.outline.is_cxx) else {
                continue;
            };
            let byte = |at: usize| ones[at] ^ zeros.and_then(|zeros| zeros.get(at)).unwrap_or(&0);
            let first = (0..ones.len()).find(|at| byte(*at) != 0).unwrap_or(0).saturating_sub(1);
            *window = Window {
                first: first as u64,
                bytes: (first..ones.len()).take(WINDOW_BYTES).map(byte).collect(),
            };
        }
    }
}
