//! What a probe said, under the numbers that an outline refers to.

use crate::model::{ByteOrder, Evidence};

/// With only the facts of the machine, it leaves every figure to the debug info.
#[derive(Default)]
pub(crate) struct Answers {
    pub evidence: Evidence,
    pub byte_order: ByteOrder,
    pub pointer_size: u64,
    pub is_char_signed: bool,
    /// Whether the probe was to ask the heap too.
    pub has_heap: bool,
    /// The size and alignment of each subject.
    pub subjects: Vec<[Option<u64>; 2]>,
    pub values: Vec<Option<u64>>,
    pub windows: Vec<Window>,
}

/// Some bytes of an object, in which the bits of one bit-field are set.
pub(crate) struct Window {
    pub first: u64,
    pub bytes: Vec<u8>,
}

impl Answers {
    pub fn size(&self, subject: usize) -> Option<u64> {
        self.subjects.get(subject)?[0]
    }

    pub fn align(&self, subject: usize) -> Option<u64> {
        self.subjects.get(subject)?[1]
    }

    pub fn value(&self, number: Option<usize>) -> Option<u64> {
        *self.values.get(number?)?
    }

    /// The first of these that has an answer.
    pub fn first_value(&self, numbers: &[usize]) -> Option<u64> {
        numbers.iter().find_map(|number| self.value(Some(*number)))
    }
}
