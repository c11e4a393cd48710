//! What a picture is drawn with.

use crate::model::{MemberKind, TypeClass};
use crate::report::layouts::rows::Row;

// In pixels. The grid's width gives each bit a whole number of them.
pub const GRID: usize = 512;
pub const ROW: usize = 42;
/// The space around each figure.
pub const INSET: usize = 1;

#[derive(Default)]
pub struct Figure {
    pub class: String,
    /// The row of the table that it belongs to.
    pub row: Option<usize>,
    pub tooltip: String,
    pub areas: Vec<Area>,
    pub texts: Vec<Text>,
}

#[derive(Clone, Copy)]
pub struct Area {
    pub x: usize,
    pub y: usize,
    pub width: usize,
    pub height: usize,
}

pub struct Text {
    pub x: usize,
    pub y: usize,
    pub class: &'static str,
    pub text: String,
}

/// The width of `columns` characters of a monospaced font of this size, which are at most 0.61 em
/// wide.
pub fn text_width(columns: usize, font_size: usize) -> usize {
    (columns * font_size * 61).div_ceil(100)
}

/// How many such characters fit in `width`.
pub fn text_room(width: usize, font_size: usize) -> usize {
    width * 100 / (font_size * 61)
}

/// The class that gives a row its colour.
pub fn tone(row: &Row) -> &'static str {
    let Some(member) = row.member() else { return "gap" };
    match (member.kind, member.class) {
        (MemberKind::Vptr | MemberKind::Vbptr | MemberKind::Vtordisp, _) => "hidden",
        (MemberKind::BitField, _) => "bits",
        _ if member.count.is_some() => "array",
        (_, Some(TypeClass::Signed | TypeClass::Unsigned | TypeClass::Bool | TypeClass::Enum)) => {
            "integer"
        }
        (_, Some(TypeClass::Float | TypeClass::Vector)) => "float",
        (_, Some(TypeClass::Pointer | TypeClass::Reference | TypeClass::MemberPointer)) => {
            "pointer"
        }
        _ => "record",
    }
}
