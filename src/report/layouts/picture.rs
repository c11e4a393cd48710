//! Draws a layout as a grid of bytes.

use std::ops::Range;

use askama::Template;
use unicode_width::UnicodeWidthStr;

use super::rows::{Item, Row, SlotLine, outside_arrays};
use super::strips::{Segment, Strip, strips};
use super::{Options, facts};
use crate::model::{Layout, MemberKind, TypeClass};
use crate::report::words;

// In pixels. The grid's width gives each bit a whole number of them.
const GRID: usize = 512;
const RULER: usize = 18;
const ROW: usize = 42;
const FOLD: usize = 26;
const LANE: usize = 22;
const NOTE_LINE: usize = 14;
const BRACKET_STEP: usize = 7;
/// The space around each shape.
const INSET: usize = 1;

const NOTE_CHARS: usize = 34;
const MOST_NOTES: usize = 5;
const MOST_BRACKETS: usize = 8;
const MOST_VTABLES: usize = 8;
const MOST_SLOTS: usize = 24;

#[derive(Template, Default)]
#[template(path = "picture.svg")]
pub(super) struct Picture {
    pub width: usize,
    pub height: usize,
    description: String,
    shapes: Vec<Shape>,
    lines: Vec<(&'static str, String)>,
    texts: Vec<Text>,
}

#[derive(Default)]
struct Shape {
    class: String,
    /// The row of the table that it belongs to.
    row: Option<usize>,
    tooltip: String,
    areas: Vec<Area>,
    texts: Vec<Text>,
}

#[derive(Clone, Copy)]
struct Area {
    x: usize,
    y: usize,
    width: usize,
    height: usize,
}

struct Text {
    x: usize,
    y: usize,
    class: &'static str,
    text: String,
}

/// The width of `columns` characters of a monospaced font of this size, which are at most 0.61 em wide.
pub(super) fn text_width(columns: usize, font_size: usize) -> usize {
    (columns * font_size * 61).div_ceil(100)
}

/// How many such characters fit in `width`.
pub(super) fn text_room(width: usize, font_size: usize) -> usize {
    width * 100 / (font_size * 61)
}

/// The bytes in a row of the grid: the same for layouts that stand side by side.
pub(super) fn row_bytes<'a>(layouts: impl IntoIterator<Item = &'a Layout>) -> u64 {
    let bytes = |layout: &Layout| -> u64 {
        let has_bits: bool = layout.leaves().iter().any(|member| member.kind == MemberKind::BitField);
        match layout.size {
            0..=4 => 4,
            5..=32 if has_bits => 4,
            5..=160 => 8,
            _ => 16,
        }
    };
    layouts.into_iter().map(bytes).max().unwrap_or(8)
}

/// The class that gives a row its colour.
pub(super) fn tone(row: &Row) -> &'static str {
    let Some(member) = row.member() else { return "gap" };
    match (member.kind, member.class) {
        (MemberKind::Vptr | MemberKind::Vbptr | MemberKind::Vtordisp, _) => "hidden",
        (MemberKind::BitField, _) => "bits",
        _ if member.count.is_some() => "array",
        (_, Some(TypeClass::Signed | TypeClass::Unsigned | TypeClass::Bool | TypeClass::Enum)) => "integer",
        (_, Some(TypeClass::Float | TypeClass::Vector)) => "float",
        (_, Some(TypeClass::Pointer | TypeClass::Reference | TypeClass::MemberPointer)) => "pointer",
        _ => "record",
    }
}

/// Something that takes room in the grid.
struct Piece {
    bits: Range<u64>,
    label: String,
    detail: String,
    is_gap: bool,
    shape: Shape,
}

impl Piece {
    /// Its name in the margin, where a piece of less than a byte also says how narrow it is.
    fn note(&self) -> String {
        match self.bits.end - self.bits.start {
            bits @ ..8 => format!("{}:{bits}", self.label),
            _ => self.label.clone(),
        }
    }
}

fn pieces(layout: &Layout, rows: &[Row]) -> Vec<Piece> {
    if rows.is_empty() && layout.size > 0 {
        let shape: Shape = Shape { class: "record".to_owned(), tooltip: layout.name.clone(), ..Shape::default() };
        let (label, detail) = (layout.name.clone(), words::count(layout.size, "byte"));
        return vec![Piece { bits: 0..layout.size.saturating_mul(8), label, detail, is_gap: false, shape }];
    }
    let piece = |(index, row): (usize, &Row)| -> Piece {
        let Range { start, end } = row.bits();
        let size: String = if row.is_bits() { row.size() } else { words::count((end - start) / 8, "byte") };
        let heading: String = format!("{} {}", row.name(), row.type_name());
        let place: String = format!("offset {}, {size}", row.offset());
        let tooltip: String = [heading, place].iter().chain(&row.remarks).cloned().collect::<Vec<String>>().join("\n");
        let (label, detail): (String, String) = match row.item {
            Item::Gap(_) => (row.name().replace(['(', ')'], ""), size),
            _ if row.is_misaligned() => (format!("{}!", row.name()), "misaligned".to_owned()),
            _ if row.is_bits() => (row.name(), size),
            Item::Member(_) => (row.name(), row.type_name()),
        };
        let class: String = tone(row).to_owned() + if row.is_misaligned() { " misaligned" } else { "" };
        let shape: Shape = Shape { class, row: Some(index), tooltip, ..Shape::default() };
        Piece { bits: row.bits(), label, detail, is_gap: row.member().is_none(), shape }
    };
    let drawn = outside_arrays(rows).filter(|(_, row)| !row.is_opened() && !row.bits().is_empty());
    let mut pieces: Vec<Piece> = drawn.map(piece).collect();
    // Neighbours of one colour take turns with a deeper shade of it.
    for run in pieces.chunk_by_mut(|a, b| a.shape.class == b.shape.class) {
        run.iter_mut().skip(1).step_by(2).for_each(|piece| piece.shape.class.push_str(" deep"));
    }
    pieces
}

/// A line in the margin, beside a strip.
struct Note {
    text: String,
    /// For the name of a base or an expanded member, the strips that its bracket spans.
    bracket: Option<Range<usize>>,
}

/// The grid of one layout, before it has coordinates.
struct Plan {
    pieces: Vec<Piece>,
    strips: Vec<Strip>,
    row_bits: u64,
}

pub(super) fn draw(layout: &Layout, rows: &[Row], row_bytes: u64, options: &Options) -> Picture {
    let pieces: Vec<Piece> = pieces(layout, rows);
    let bits: Vec<Range<u64>> = pieces.iter().map(|piece| piece.bits.clone()).collect();
    let plan: Plan = Plan { strips: strips(&bits, row_bytes * 8), pieces, row_bits: row_bytes * 8 };
    let notes: Vec<Vec<Note>> = plan.notes(rows);
    let mut tops: Vec<usize> = vec![RULER];
    for (strip, notes) in plan.strips.iter().zip(&notes) {
        let least: usize = if strip.is_folded() { FOLD } else { ROW };
        tops.push(tops[tops.len() - 1] + least.max(strip.lanes() * LANE).max(notes.len() * NOTE_LINE + 14));
    }
    let left: usize = text_width(layout.size.to_string().len().max(3), 11) + 8;

    let description: String = format!("{}{}: {} bytes", facts::keyword(layout), layout.name, layout.size);
    let mut picture: Picture =
        Picture { description, width: left + GRID, height: tops[tops.len() - 1], ..Picture::default() };
    let margin: usize = picture.margin(notes, &tops, left + GRID);
    picture.scales(&plan, &tops, left, layout.size);
    picture.cache_lines(&plan, &tops, margin, options.cache_line.get());
    let drawn: u64 = plan.strips.last().map_or(0, |strip| strip.rows.end.saturating_mul(row_bytes));
    picture.shapes = plan.shapes(&tops, left);
    if drawn < layout.size {
        picture.caption(left, "note", &format!("The picture stops at offset {drawn} of {}.", layout.size));
    }
    for row in rows.iter().filter(|row| row.member().is_some_and(|vptr| !vptr.slots.is_empty())).take(MOST_VTABLES) {
        picture.vtable(row, left);
    }
    picture.height += 2;
    picture
}

impl Plan {
    fn pixels(&self, bits: u64) -> usize {
        (bits * GRID as u64 / self.row_bits) as usize
    }

    /// How many characters of a label a segment can hold.
    fn room(&self, segment: &Segment, font_size: usize) -> usize {
        text_room(self.pixels(segment.bits.end - segment.bits.start).saturating_sub(2 * INSET + 2), font_size)
    }

    /// For each piece, the strip and segment with the most room for its label.
    fn label_places(&self) -> Vec<Option<(usize, &Segment)>> {
        let mut places: Vec<Option<(usize, &Segment)>> = vec![None; self.pieces.len()];
        for (index, strip) in self.strips.iter().enumerate() {
            for segment in &strip.segments {
                let merit = |index: usize, segment: &Segment| {
                    (!self.strips[index].is_folded(), self.room(segment, 12), segment.lanes == 1)
                };
                let place: &mut Option<(usize, &Segment)> = &mut places[segment.piece];
                if place.is_none_or(|(at, best)| merit(index, segment) > merit(at, best)) {
                    *place = Some((index, segment));
                }
            }
        }
        places
    }

    /// For each strip: the parts that start in it, then the names that its cells have no room for.
    fn notes(&self, rows: &[Row]) -> Vec<Vec<Note>> {
        let mut notes: Vec<Vec<Note>> = self.strips.iter().map(|_| Vec::new()).collect();
        let strip_of = |bit: u64| self.strips.partition_point(|strip| strip.rows.end <= bit / self.row_bits);
        for (_, row) in outside_arrays(rows) {
            let bits: Range<u64> = row.bits();
            let is_part: bool = row.is_opened()
                && row.member().is_some_and(|member| member.name.is_some() || member.class == Some(TypeClass::Union));
            let (place, bracket): (String, Option<Range<usize>>) = match bits.is_empty() {
                true => (format!("at {}, no bytes", row.offset()), None),
                false if is_part => {
                    let spanned: Range<usize> =
                        strip_of(bits.start)..(strip_of(bits.end - 1) + 1).min(self.strips.len());
                    (words::span(bits.start / 8, (bits.end - 1) / 8), Some(spanned))
                }
                false => continue,
            };
            let last: usize = notes.len().saturating_sub(1);
            if let Some(beside) =
                notes.get_mut(bracket.as_ref().map_or(strip_of(bits.start).min(last), |spanned| spanned.start))
            {
                beside.push(Note {
                    text: format!(
                        "{} ({place})",
                        words::shorten(row.name().trim_start_matches("(anonymous ").trim_end_matches(')'), NOTE_CHARS)
                    ),
                    bracket,
                });
            }
        }
        let places: Vec<Option<(usize, &Segment)>> = self.label_places();
        for (index, (strip, notes)) in self.strips.iter().zip(&mut notes).enumerate() {
            let is_cramped = |segment: &&Segment| -> bool {
                let piece: &Piece = &self.pieces[segment.piece];
                let is_here: bool = places[segment.piece].is_some_and(|(at, _)| at == index);
                is_here && !piece.is_gap && piece.label.width() > self.room(segment, 10)
            };
            let cramped: Vec<String> =
                strip.segments.iter().filter(is_cramped).map(|segment| self.pieces[segment.piece].note()).collect();
            let crowd: Option<String> =
                Some(strip.crowded_out.len()).filter(|count| *count > 0).map(|count| format!("{count} more not drawn"));
            let lines: Vec<String> =
                words::wrap(crowd.as_deref().into_iter().chain(cramped.iter().map(String::as_str)), " · ", NOTE_CHARS);
            notes.extend(lines.into_iter().map(|text| Note { text, bracket: None }));
            if notes.len() > MOST_NOTES {
                notes.truncate(MOST_NOTES - 1);
                notes.push(Note { text: "…".to_owned(), bracket: None });
            }
        }
        notes
    }

    fn shapes(mut self, tops: &[usize], left: usize) -> Vec<Shape> {
        let mut shapes: Vec<Shape> = self.pieces.iter_mut().map(|piece| std::mem::take(&mut piece.shape)).collect();
        let places: Vec<Option<(usize, &Segment)>> = self.label_places();
        // Each piece's area in the strip before.
        let mut above: Vec<Option<Area>> = vec![None; shapes.len()];
        for (index, strip) in self.strips.iter().enumerate() {
            for segment in &strip.segments {
                let lane_top = |lane: usize| tops[index] + (tops[index + 1] - tops[index]) * lane / segment.lanes;
                let area: Area = Area {
                    x: left + self.pixels(segment.bits.start) + INSET,
                    y: lane_top(segment.lane) + INSET,
                    width: self.pixels(segment.bits.end - segment.bits.start) - 2 * INSET,
                    height: lane_top(segment.lane + 1) - lane_top(segment.lane) - 2 * INSET,
                };
                let (piece, shape) = (&self.pieces[segment.piece], &mut shapes[segment.piece]);
                let bridge: Option<Area> = above[segment.piece].replace(area).and_then(|upper| bridge(upper, area));
                shape.areas.push(area);
                // An outline would show the seams.
                shape.areas.extend(bridge.filter(|_| !shape.class.contains("misaligned")));
                if places[segment.piece].is_some_and(|(at, _)| at == index) {
                    shape.texts.pop_if(|text| text.class == "continued" && bridge.is_some());
                    shape.texts.extend(self.labels(piece, segment, area));
                } else if strip.is_folded() {
                    let [first, end] = [strip.rows.start, strip.rows.end].map(|row| row * (self.row_bits / 8));
                    let name: String = words::shorten(&piece.label, 32);
                    shape.texts.push(centred(
                        area,
                        4,
                        "detail",
                        format!("⋯ {name} goes on, offsets {first}-{} ⋯", end - 1),
                    ));
                } else if bridge.is_none() && !piece.is_gap && self.room(segment, 10) > 2 {
                    let is_first: bool = piece.bits.start / self.row_bits == strip.rows.start;
                    let part: String =
                        if is_first { format!("{}…", piece.label) } else { format!("…{}", piece.label) };
                    shape.texts.push(centred(area, 4, "continued", words::shorten(&part, self.room(segment, 10))));
                }
            }
        }
        shapes.retain(|shape| !shape.areas.is_empty());
        shapes
    }

    fn labels(&self, piece: &Piece, segment: &Segment, area: Area) -> Vec<Text> {
        let (large, small): (usize, usize) = (self.room(segment, 12), self.room(segment, 10));
        let (class, label): (&str, String) = match piece.label.width() {
            width if width <= large => ("label", piece.label.clone()),
            _ if piece.is_gap && piece.detail.len() <= small => {
                return vec![centred(area, 4, "detail", piece.detail.clone())];
            }
            width if width <= small || (small > 2 && !piece.is_gap) => {
                ("label small", words::shorten(&piece.label, small))
            }
            _ => return Vec::new(),
        };
        if area.height < ROW - 2 * INSET || piece.detail.is_empty() || (small < 7 && piece.detail.width() > small) {
            return vec![centred(area, 4, class, label)];
        }
        vec![centred(area, -2, class, label), centred(area, 11, "detail", words::shorten(&piece.detail, small))]
    }
}

fn centred(area: Area, down: isize, class: &'static str, text: String) -> Text {
    Text { x: area.x + area.width / 2, y: (area.y + area.height / 2).saturating_add_signed(down), class, text }
}

/// What joins two areas of one piece into one shape, if one lies right on top of the other.
fn bridge(upper: Area, lower: Area) -> Option<Area> {
    const REACH: usize = 8;
    let x: usize = upper.x.max(lower.x);
    let width: usize = (upper.x + upper.width).min(lower.x + lower.width).checked_sub(x)?;
    let touches: bool = upper.y + upper.height + 2 * INSET == lower.y;
    touches.then(|| Area { x, y: lower.y - INSET - REACH, width, height: 2 * REACH })
}

impl Picture {
    fn text(&mut self, x: usize, y: usize, class: &'static str, text: String) {
        self.texts.push(Text { x, y, class, text });
    }

    /// The ruler above the grid, the offsets to its left, and a tick between each two bytes.
    fn scales(&mut self, plan: &Plan, tops: &[usize], left: usize, size: u64) {
        let (row_bytes, step): (u64, usize) = (plan.row_bits / 8, plan.pixels(8));
        for byte in 0..row_bytes.min(size) as usize {
            self.text(left + byte * step + step / 2, RULER - 6, "ruler", format!("+{byte}"));
        }
        let mut ticks: String = String::new();
        for (strip, edges) in plan.strips.iter().zip(tops.windows(2)) {
            let offset: String =
                if strip.is_folded() { "⋮".to_owned() } else { (strip.rows.start * row_bytes).to_string() };
            self.text(left - 7, edges[0].midpoint(edges[1]) + 4, "offset", offset);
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
        let mut free_from: Vec<usize> = Vec::new();
        let mut place = |spanned: &Range<usize>| -> Option<usize> {
            let column: usize = free_from.iter().position(|free| *free <= spanned.start).unwrap_or(free_from.len());
            free_from.resize(free_from.len().max(column + 1).min(MOST_BRACKETS), 0);
            *free_from.get_mut(column)? = spanned.end;
            Some(column)
        };
        let columns: Vec<Option<usize>> =
            notes.iter().flatten().map(|note| note.bracket.as_ref().and_then(&mut place)).collect();
        let (mut columns, count) = (columns.into_iter(), free_from.len());
        let x: usize = right + 10 + count * BRACKET_STEP + if count > 0 { 6 } else { 0 };
        let mut brackets: String = String::new();
        for (notes, edges) in notes.into_iter().zip(tops.windows(2)) {
            let first: usize = edges[0].midpoint(edges[1]) + 4 + NOTE_LINE / 2 - notes.len() * NOTE_LINE / 2;
            for (line, note) in notes.into_iter().enumerate() {
                let y: usize = first + line * NOTE_LINE;
                if let Some((column, spanned)) = columns.next().flatten().zip(note.bracket.as_ref()) {
                    // Outer parts stand further out, as nested brackets do.
                    let spine: usize = right + 2 + (count - column) * BRACKET_STEP;
                    let (top, bottom) = (tops[spanned.start] + 3, tops[spanned.end] - 3);
                    brackets += &format!("M{} {top}h4V{bottom}h-4M{spine} {}H{}", spine - 4, y - 4, x - 4);
                }
                self.width = self.width.max(x + text_width(note.text.width(), 11) + 2);
                self.text(x, y, if note.bracket.is_some() { "part" } else { "note" }, note.text);
            }
        }
        self.lines.extend((!brackets.is_empty()).then_some(("brackets", brackets)));
        x
    }

    fn cache_lines(&mut self, plan: &Plan, tops: &[usize], margin: usize, cache_line: u64) {
        for (strip, top) in plan.strips.iter().zip(tops) {
            let offset: u64 = strip.rows.start * (plan.row_bits / 8);
            if offset > 0 && offset.is_multiple_of(cache_line) {
                let name: String = format!("cache line {}", offset / cache_line);
                self.lines.push(("boundary", format!("M0 {top}H{}", margin - 4)));
                self.width = self.width.max(margin + text_width(name.len(), 10) + 2);
                self.text(margin, top + 3, "boundary-name", name);
            }
        }
    }

    /// A line of text below all that is drawn so far.
    fn caption(&mut self, left: usize, class: &'static str, text: &str) {
        self.text(left + INSET, self.height + 24, class, words::shorten(text, text_room(self.width - left, 11)));
        self.height += 30;
    }

    fn vtable(&mut self, vptr: &Row, left: usize) {
        self.caption(left, "part", &format!("vptr at {} {}", vptr.offset(), vptr.type_name()));
        let slots: Vec<SlotLine> = vptr.slots();
        for slot in slots.iter().take(MOST_SLOTS) {
            let area: Area =
                Area { x: left + INSET, y: self.height + INSET, width: GRID - 2 * INSET, height: LANE - 2 * INSET };
            let room: usize = text_room(area.width - 16, 10);
            let function: String = format!("{:5} {}", slot.index, slot.function).replace("  ", "\u{a0}\u{a0}");
            let remark: String = words::shorten(&slot.remark, room.saturating_sub(function.width() + 2).max(room / 3));
            let (x, y): (usize, usize) = (area.x + 8, area.y + 14);
            let texts: Vec<Text> = vec![
                Text {
                    x,
                    y,
                    class: "function",
                    text: words::shorten(&function, room.saturating_sub(remark.width() + 2)),
                },
                Text { x: x + area.width - 16, y, class: "aside", text: remark },
            ];
            let tooltip: String = format!("{}\n{}", slot.function, slot.remark);
            self.shapes.push(Shape { class: "slot".to_owned(), row: None, tooltip, areas: vec![area], texts });
            self.height += LANE;
        }
        if slots.len() > MOST_SLOTS {
            self.caption(left, "note", &format!("and {} more", slots.len() - MOST_SLOTS));
        }
    }
}
