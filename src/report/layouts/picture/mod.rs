//! Draws a layout as a grid of bytes.

mod cells;
mod marks;
mod strips;

use std::ops::Range;

use askama::Template;
use unicode_width::UnicodeWidthStr;

use self::cells::{Cells, Note};
use self::marks::{Area, Figure, GRID, INSET, ROW, Text};
pub(super) use self::marks::{text_room, text_width, tone};
use super::rows::Row;
use super::{Options, facts};
use crate::model::{Layout, MemberKind};
use crate::report::words;
use crate::words::and_more;

// In pixels.
const RULER: usize = 18;
const FOLD: usize = 26;
const LANE: usize = 22;
const NOTE_LINE: usize = 14;
const BRACKET_STEP: usize = 7;

const MOST_BRACKETS: usize = 8;
const MOST_VTABLES: usize = 8;
const MOST_SLOTS: usize = 24;

#[derive(Template, Default)]
#[template(path = "picture.svg")]
pub(super) struct Picture {
    pub width: usize,
    pub height: usize,
    description: String,
    figures: Vec<Figure>,
    lines: Vec<(&'static str, String)>,
    texts: Vec<Text>,
}

/// The bytes in a row of the grid: the same for layouts that stand side by side.
pub(super) fn row_bytes<'a>(layouts: impl IntoIterator<Item = &'a Layout>) -> u64 {
    let bytes = |layout: &Layout| {
        let has_bits = layout.leaves().iter().any(|member| member.kind == MemberKind::BitField);
        match layout.size {
            0..=4 => 4,
            5..=32 if has_bits => 4,
            5..=160 => 8,
            _ => 16,
        }
    };
    layouts.into_iter().map(bytes).max().unwrap_or(8)
}

pub(super) fn draw(layout: &Layout, rows: &[Row], row_bytes: u64, options: &Options) -> Picture {
    let cells = Cells::new(layout, rows, row_bytes);
    let notes = cells.notes(rows);
    let mut tops = vec![RULER];
    for (strip, notes) in cells.strips.iter().zip(&notes) {
        let least = if strip.is_folded() { FOLD } else { ROW };
        tops.push(
            tops[tops.len() - 1]
                + least.max(strip.lanes() * LANE).max(notes.len() * NOTE_LINE + 14),
        );
    }
    let left = text_width(layout.size.to_string().len().max(3), 11) + 9;

    let description = format!("{}{}: {} bytes", facts::keyword(layout), layout.name, layout.size);
    let mut picture = Picture {
        description,
        width: left + GRID,
        height: tops[tops.len() - 1],
        ..Picture::default()
    };
    let margin = picture.margin(notes, &tops, left + GRID);
    picture.scales(&cells, &tops, left, layout.size);
    picture.cache_lines(&cells, &tops, margin, options.cache_line.get());
    let drawn = cells.strips.last().map_or(0, |strip| strip.rows.end.saturating_mul(row_bytes));
    picture.figures = cells.figures(&tops, left);
    if drawn < layout.size {
        picture.caption(
            left,
            "note",
            &format!("The picture stops at offset {drawn} of {}.", layout.size),
        );
    }
    let vptrs: Vec<&Row> =
        rows.iter().filter(|row| row.member().is_some_and(|vptr| !vptr.slots.is_empty())).collect();
    vptrs.iter().take(MOST_VTABLES).for_each(|vptr| picture.vtable(vptr, left));
    if vptrs.len() > MOST_VTABLES {
        picture.caption(
            left,
            "note",
            &format!("and {}", words::count((vptrs.len() - MOST_VTABLES) as u64, "more vtable")),
        );
    }
    picture.height += 2;
    picture
}

impl Picture {
    fn text(&mut self, x: usize, y: usize, class: &'static str, text: String) {
        self.texts.push(Text { x, y, class, text });
    }

    /// The ruler above the grid, the offsets to its left, and a tick between each two bytes.
    fn scales(&mut self, cells: &Cells, tops: &[usize], left: usize, size: u64) {
        let (row_bytes, step) = (cells.row_bits / 8, cells.pixels(8));
        for byte in 0..row_bytes.min(size) as usize {
            self.text(left + byte * step + step / 2, RULER - 6, "ruler", format!("+{byte}"));
        }
        let mut ticks = String::new();
        for (strip, edges) in cells.strips.iter().zip(tops.windows(2)) {
            let offset = if strip.is_folded() {
                "⋮".to_owned()
            } else {
                (strip.rows.start * row_bytes).to_string()
            };
            self.text(left - 8, edges[0].midpoint(edges[1]) + 4, "offset", offset);
            if strip.lanes() > 1 {
                self.lines.push((
                    "lanes",
                    format!("M{} {}h-3V{}h3", left - 1, edges[0] + 3, edges[1] - 3),
                ));
            }
            if !strip.is_folded() {
                ticks += &format!("M{left} {}", edges[1] - INSET);
                ticks += &format!("m{step}-4v4").repeat(row_bytes as usize - 1);
            }
        }
        self.lines.push(("ticks", ticks));
    }

    /// Draws the brackets and notes to the right of the grid, and says where the notes start.
    fn margin(&mut self, notes: Vec<Vec<Note>>, tops: &[usize], right: usize) -> usize {
        // The strip at which each column of brackets is free again.
        let mut free_from = Vec::new();
        let mut place = |spanned: &Range<usize>| {
            let column =
                free_from.iter().position(|free| *free <= spanned.start).unwrap_or(free_from.len());
            free_from.resize(free_from.len().max(column + 1).min(MOST_BRACKETS), 0);
            *free_from.get_mut(column)? = spanned.end;
            Some(column)
        };
        let columns: Vec<Option<usize>> =
            notes.iter().flatten().map(|note| note.bracket.as_ref().and_then(&mut place)).collect();
        let (mut columns, count) = (columns.into_iter(), free_from.len());
        let x = right + 10 + count * BRACKET_STEP + if count > 0 { 6 } else { 0 };
        let mut brackets = String::new();
        for (notes, edges) in notes.into_iter().zip(tops.windows(2)) {
            let first =
                edges[0].midpoint(edges[1]) + 4 + NOTE_LINE / 2 - notes.len() * NOTE_LINE / 2;
            for (line, note) in notes.into_iter().enumerate() {
                let y = first + line * NOTE_LINE;
                if let Some((column, spanned)) = columns.next().flatten().zip(note.bracket.as_ref())
                {
                    // Outer parts stand further out, as nested brackets do.
                    let spine = right + 2 + (count - column) * BRACKET_STEP;
                    let (top, bottom) = (tops[spanned.start] + 3, tops[spanned.end] - 3);
                    brackets +=
                        &format!("M{} {top}h4V{bottom}h-4M{spine} {}H{}", spine - 4, y - 4, x - 4);
                }
                self.width = self.width.max(x + text_width(note.text.width(), 11) + 2);
                self.text(x, y, if note.bracket.is_some() { "part" } else { "note" }, note.text);
            }
        }
        self.lines.extend((!brackets.is_empty()).then_some(("brackets", brackets)));
        x
    }

    fn cache_lines(&mut self, cells: &Cells, tops: &[usize], margin: usize, cache_line: u64) {
        for (strip, top) in cells.strips.iter().zip(tops) {
            let offset = strip.rows.start * (cells.row_bits / 8);
            if offset > 0 && offset.is_multiple_of(cache_line) {
                let name = format!("cache line {}", offset / cache_line);
                self.lines.push(("boundary", format!("M0 {top}H{}", margin - 4)));
                self.width = self.width.max(margin + text_width(name.len(), 10) + 2);
                self.text(margin, top + 3, "boundary-name", name);
            }
        }
    }

    /// A line of text below all that is drawn so far.
    fn caption(&mut self, left: usize, class: &'static str, text: &str) {
        self.text(
            left + INSET,
            self.height + 24,
            class,
            words::shorten(text, text_room(self.width - left, 11)),
        );
        self.height += 30;
    }

    fn vtable(&mut self, vptr: &Row, left: usize) {
        self.caption(left, "part", &format!("vptr at {} {}", vptr.offset(), vptr.type_name()));
        let slots = vptr.slots();
        for slot in slots.iter().take(MOST_SLOTS) {
            let area = Area {
                x: left + INSET,
                y: self.height + INSET,
                width: GRID - 2 * INSET,
                height: LANE - 2 * INSET,
            };
            let room = text_room(area.width - 16, 10);
            let function =
                format!("{:5} {}", slot.index, slot.function).replace("  ", "\u{a0}\u{a0}");
            let remark = words::shorten(
                &slot.remark,
                room.saturating_sub(function.width() + 2).max(room / 3),
            );
            let (x, y) = (area.x + 8, area.y + 14);
            let texts = vec![
                Text {
                    x,
                    y,
                    class: "function",
                    text: words::shorten(&function, room.saturating_sub(remark.width() + 2)),
                },
                Text { x: x + area.width - 16, y, class: "aside", text: remark },
            ];
            let tooltip = format!("{}\n{}", slot.function, slot.remark);
            self.figures.push(Figure {
                class: "slot".to_owned(),
                row: None,
                tooltip,
                areas: vec![area],
                texts,
            });
            self.height += LANE;
        }
        if slots.len() > MOST_SLOTS {
            self.caption(left, "note", &and_more(slots.len() - MOST_SLOTS));
        }
    }
}
