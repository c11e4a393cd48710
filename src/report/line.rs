//! A line of text that keeps its styles apart from its words.

use std::fmt::Write;
use std::ops::Range;

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::markup::terminal;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

/// The columns that a text takes in a line.
pub fn width_of(text: &str) -> usize {
    columns(&terminal(text))
}

fn columns(printable: &str) -> usize {
    // Skipping the Unicode tables saves 6% of a large report from the cache.
    if printable.is_ascii() { printable.len() } else { printable.width() }
}

/// Pieces of text at columns. Spaces are written only once text follows them.
#[derive(Default)]
pub struct Line {
    /// It holds no control characters.
    pub text: String,
    styles: Vec<(Range<usize>, Style)>,
    width: usize,
    next_column: usize,
}

impl<T: AsRef<str>> From<T> for Line {
    fn from(text: T) -> Line {
        Line::new(PLAIN, text)
    }
}

impl Line {
    pub fn new(style: Style, text: impl AsRef<str>) -> Line {
        Line::default().put(style, text)
    }

    pub fn put(mut self, style: Style, piece: impl AsRef<str>) -> Line {
        let piece = terminal(piece.as_ref());
        if !piece.is_empty() {
            // Most lines then need one allocation.
            self.text.reserve(100usize.saturating_sub(self.text.len()));
            self.text.extend(std::iter::repeat_n(' ', self.next_column - self.width));
            let start = self.text.len();
            self.text += &piece;
            self.styles.extend((style != PLAIN).then_some((start..self.text.len(), style)));
            self.width = self.next_column + columns(&piece);
            self.next_column = self.width;
        }
        self
    }

    /// Moves two columns past the text.
    pub fn gap(self) -> Line {
        self.at(0)
    }

    /// Moves to a column, or two past the text if that already reaches it.
    pub fn at(self, column: usize) -> Line {
        let least = if self.text.is_empty() { 0 } else { self.width + 2 };
        Line { next_column: column.max(least), ..self }
    }

    /// Puts a piece so that it ends at a column.
    pub fn right(self, end: usize, style: Style, piece: &str) -> Line {
        self.at(end.saturating_sub(width_of(piece))).put(style, piece)
    }

    /// Appends the text to `out`, with ANSI styles if `color` is set.
    pub fn write(&self, out: &mut String, color: bool) {
        let mut written = 0;
        for (piece, style) in self.styles.iter().filter(|_| color) {
            let (before, styled) = (&self.text[written..piece.start], &self.text[piece.clone()]);
            // Writing to memory cannot fail.
            let _ = write!(out, "{before}{style}{styled}{style:#}");
            written = piece.end;
        }
        *out += &self.text[written..];
    }
}
