//! What decoding gives.

use derive_more::Display;
use serde::{Serialize, Serializer};

use crate::words::counted;

/// One scalar or string of an object.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Value {
    /// The way to it, such as `route[3].port`.
    pub path: String,
    /// An integer in decimal, an enumerator by name, a pointer in hex, a string with C's escapes
    /// and no quotes. It holds no control characters.
    pub value: String,
    /// How to read `value`.
    pub form: Form,
    /// Its first byte, from the start of the object.
    pub offset: u64,
    /// Its bytes; for a bit-field, those that it touches.
    pub size: u64,
    /// What else to know about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remark: Option<Remark>,
    /// For an integer, an enumerator or a bool, its bits.
    #[serde(skip)]
    pub bits: Option<u128>,
    /// For an element of an array, its index in the last dimension.
    #[serde(skip)]
    pub index: Option<u64>,
}

/// What sort of text a value is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Form {
    /// Decimal digits.
    Integer,
    /// `true` or `false`.
    Bool,
    /// The name of an enumerator.
    Enumerator,
    /// Digits that read back as the same number, `inf` or `nan`.
    Float,
    /// Two such numbers, as in `1.5-2.0i`.
    Complex,
    /// An address in hex.
    Pointer,
    /// The characters before the first NUL.
    String,
    /// Two hex digits a byte, in the order of memory, for what cannot be decoded.
    #[default]
    Bytes,
}

/// What else to know about a value. `Display` gives its words.
#[derive(Debug, Clone, PartialEq, Display)]
#[non_exhaustive]
pub enum Remark {
    /// The enum has no name for the number.
    #[display("no enumerator has this value")]
    NoEnumerator,
    /// The same, where the layout does not tell whether the enum is signed: the other reading.
    #[display("no enumerator has this value; it is {_0} if the enum's type is {}",
        if _0.starts_with('-') { "signed" } else { "unsigned" })]
    OtherSign(String),
    /// The enumerators of one bit each that add up to the number.
    #[display("{}", _0.join(" | "))]
    Flags(Vec<String>),
    /// A `bool` that is neither 0 nor 1.
    #[display("not a valid bool")]
    InvalidBool,
    /// What a string holds after its NUL, up to the last unit that is not zero.
    #[display("after the NUL: \"{_0}\"")]
    AfterNul(String),
    /// A flexible array with this many bytes that make no whole element.
    #[display("{} after it: less than an element", counted(*_0, "byte"))]
    PartialElement(u64),
    /// A `long double` whose format the layout does not tell.
    #[display("in the target's usual format: debug info does not tell that of long double")]
    UsualFormat,
    /// A record whose members the report does not hold.
    #[display("raw bytes: the layout holds no members for it")]
    Closed,
    /// A type whose format the layout does not tell.
    #[display("raw bytes: the format of {_0} is not known")]
    UnknownFormat(String),
}

impl Serialize for Remark {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A run of padding that is not zero.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Padding {
    /// Its first byte, from the start of the object.
    pub offset: u64,
    /// Its bytes.
    pub size: u64,
    /// Two hex digits a byte. Bits that a bit-field uses are shown as zero.
    pub bytes: String,
}
