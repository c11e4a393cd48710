//! Cuts an input into the objects of one type.

use std::borrow::Cow;
use std::io::Read;

use super::object::{Object, Part};
use crate::analysis::paths::Node;
use crate::error::{Error, Result};
use crate::limits;
use crate::model::{ByteOrder, Evidence, Layout, Listed, Report, TargetReport};
use crate::words::{counted, some_of};

/// Reads bytes as one type of one target.
#[non_exhaustive]
pub struct Decoder {
    /// The type's name.
    pub type_name: String,
    /// The target's name.
    pub target: String,
    /// The target's byte order.
    pub byte_order: ByteOrder,
    /// The type's size.
    pub size: u64,
    /// How its layout was measured.
    pub evidence: Evidence,
    parts: Vec<Part>,
    /// The offset of its flexible array, and the size of an element.
    tail: Option<(u64, u64)>,
}

/// How many objects to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Count {
    /// So many. Fewer are an error.
    Exactly(u64),
    /// All to the end of the input. A part of one is an error.
    All,
}

/// Which objects of an input to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span {
    /// The offset in the input at which the reader stands.
    pub start: u64,
    /// How many.
    pub count: Count,
    /// The elements of each object's flexible array. Without it, that of a single object takes the
    /// rest of the input, and those of several are empty.
    pub tail: Option<u64>,
}

impl Default for Span {
    fn default() -> Span {
        Span { start: 0, count: Count::Exactly(1), tail: None }
    }
}

impl Decoder {
    /// For a layout of `target`, which should have been measured with `expand`.
    pub fn new(target: &TargetReport, layout: &Layout) -> Result<Decoder> {
        let nodes = Node::of(&Listed::new(&target.types).opened(layout));
        let parts = Part::all(nodes, target);
        let tail = Part::tail(&parts);
        if layout.size == 0 && tail.is_none() {
            return Err(Error::Input(format!("{} has no bytes to decode", layout.name)));
        }
        Ok(Decoder {
            type_name: layout.name.clone(),
            target: target.target.clone(),
            byte_order: target.byte_order,
            size: layout.size,
            evidence: layout.evidence,
            parts,
            tail,
        })
    }

    /// For a report that holds one type of one target.
    pub fn for_report(report: &Report) -> Result<Decoder> {
        let refuse = |message: String| Err(Error::Input(message));
        let target = match (&report.targets[..], report.errors.first()) {
            (_, Some(failure)) => {
                return refuse(format!("{}: {}", failure.target, failure.message));
            }
            ([target], _) => target,
            (all, _) => {
                let names = Vec::from_iter(all.iter().map(|target| target.target.as_str()));
                let names = some_of(&names, 5);
                return refuse(format!(
                    "bytes belong to one target: pick one of {names} with --target"
                ));
            }
        };
        match (&target.types[..], target.skipped.first()) {
            ([layout], _) => Decoder::new(target, layout),
            ([], Some(skipped)) => {
                refuse(format!("{} cannot be decoded: {}", skipped.name, skipped.reason))
            }
            ([], None) => refuse("the input has no type to decode".to_owned()),
            ([first, rest @ ..], _) if rest.iter().all(|other| other.name == first.name) => {
                let sizes = Vec::from_iter(target.types.iter().map(|own| own.size.to_string()));
                refuse(format!(
                    "{} has {} layouts here, of {} bytes: name only the file with the right one",
                    first.name,
                    sizes.len(),
                    some_of(&sizes, 5)
                ))
            }
            (all, _) => {
                let names = Vec::from_iter(all.iter().map(|layout| layout.name.as_str()));
                refuse(format!("name one type with --type: {}", some_of(&names, 5)))
            }
        }
    }

    /// Whether the type ends in a flexible array.
    pub fn has_tail(&self) -> bool {
        self.tail.is_some()
    }

    /// The object at the start of `bytes`. A flexible array takes all the rest.
    pub fn decode<'a>(&'a self, bytes: &'a [u8]) -> Result<Object<'a>> {
        let (needed, length) = (self.least(), bytes.len() as u64);
        if length < needed {
            return Err(self.too_short(Span::default(), 0, length, needed));
        }
        let bytes = if self.has_tail() { bytes } else { &bytes[..self.size as usize] };
        Ok(Object { parts: &self.parts, offset: 0, bytes: Cow::Borrowed(bytes), tail_end: length })
    }

    /// The objects of an input, read one at a time. Give it a buffered reader.
    pub fn objects<R: Read>(&self, reader: R, span: Span) -> Objects<'_, R> {
        Objects { decoder: self, reader, span, done: 0, offset: span.start, has_ended: false }
    }

    /// An object with an empty flexible array needs none of the padding that the array lies in.
    fn least(&self) -> u64 {
        self.tail.map_or(self.size, |(offset, _)| offset.min(self.size))
    }

    fn too_short(&self, span: Span, done: u64, got: u64, each: u64) -> Error {
        let (name, bytes) = (&self.type_name, |count: u64| counted(count, "byte"));
        let from = if span.start > 0 { format!(" after offset {}", span.start) } else { "".into() };
        let has = done.saturating_mul(each).saturating_add(got);
        let count = if let Count::Exactly(count) = span.count { count } else { done + 1 };
        let needed = count.saturating_mul(each);
        let need = match count {
            1 => format!("{name} needs {}", bytes(each)),
            _ => format!("{count} objects of {name} need {}", bytes(needed)),
        };
        let whole =
            if done > 0 { format!(", which is {done} and {}", bytes(got)) } else { "".into() };
        Error::Input(format!(
            "the input is {} short: {need}, and it has {has}{from}{whole}",
            bytes(needed - has)
        ))
    }
}

/// The objects of an input. It ends after its first error.
pub struct Objects<'a, R> {
    decoder: &'a Decoder,
    reader: R,
    span: Span,
    done: u64,
    offset: u64,
    has_ended: bool,
}

impl<'a, R: Read> Objects<'a, R> {
    /// The offset in the input up to which it has read.
    pub fn position(&self) -> u64 {
        self.offset
    }

    fn read(&mut self) -> Result<Option<Object<'a>>> {
        let Objects { decoder, span, .. } = *self;
        let name = &decoder.type_name;
        let tail_end = match (decoder.tail, span.tail) {
            (None, Some(_)) => return Err(Error::Input(format!("{name} has no flexible array"))),
            (Some(_), None) if span.count == Count::Exactly(1) => None,
            (Some((offset, each)), count) => {
                Some(offset.saturating_add(each.saturating_mul(count.unwrap_or(0))))
            }
            (None, None) => Some(0),
        };
        let wanted = tail_end.map(|end| end.max(decoder.size));
        let too_large = || {
            let (limit, hint) =
                (limits::DECODE_BYTES >> 20, decoder.has_tail() && wanted.is_none());
            let hint =
                if hint { ": give the length of its flexible array with --tail" } else { "" };
            Error::Limit(format!("one {name} is larger than the limit of {limit} MiB{hint}"))
        };
        match wanted {
            Some(0) => return Err(Error::Input(format!("{name} has no size: give --tail"))),
            Some(size) if size > limits::DECODE_BYTES => return Err(too_large()),
            _ => {}
        }
        let mut bytes = Vec::with_capacity(wanted.unwrap_or(0) as usize);
        let mut reader = (&mut self.reader).take(wanted.unwrap_or(limits::DECODE_BYTES + 1));
        let got = reader.read_to_end(&mut bytes).map_err(Error::io("read", "the data"))? as u64;
        let needed = match span.count {
            Count::Exactly(1) => tail_end.unwrap_or(0).max(decoder.least()),
            _ => wanted.unwrap_or(0),
        };
        match got {
            0 if span.count == Count::All && self.done > 0 => return Ok(None),
            _ if got < needed => return Err(decoder.too_short(span, self.done, got, needed)),
            _ if got > limits::DECODE_BYTES => return Err(too_large()),
            _ => {}
        }
        let offset = self.offset;
        (self.done, self.offset) = (self.done + 1, offset.saturating_add(got));
        let (bytes, tail_end) = (Cow::Owned(bytes), tail_end.unwrap_or(got));
        Ok(Some(Object { parts: &decoder.parts, offset, bytes, tail_end }))
    }
}

impl<'a, R: Read> Iterator for Objects<'a, R> {
    type Item = Result<Object<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_ended || self.span.count == Count::Exactly(self.done) {
            return None;
        }
        let next = self.read().transpose();
        self.has_ended = !matches!(next, Some(Ok(_)));
        next
    }
}
