//! The cells of the grid: a figure for each member and gap, with its label inside or in the margin.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::marks::{Area, Figure, GRID, INSET, ROW, Text, text_room, tone};
use super::strips::{Segment, Strip, strips};
use crate::model::{Layout, TypeClass};
use crate::report::layouts::rows::{Item, Row, gap_name, outside_arrays};
use crate::report::words;
use crate::words::joined;

const NOTE_CHARS: usize = 34;
const MOST_NOTES: usize = 5;

/// Something that takes room in the grid.
struct Piece {
    bits: Range<u64>,
    label: String,
    detail: String,
    is_gap: bool,
    is_outlined: bool,
    figure: Figure,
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
        let figure = Figure {
            class: "record".to_owned(),
            tooltip: layout.name.clone(),
            ..Figure::default()
        };
        let (label, detail) = (layout.name.clone(), words::count(layout.size, "byte"));
        return vec![Piece {
            bits: 0..layout.size.saturating_mul(8),
            label,
            detail,
            is_gap: false,
            is_outlined: false,
            figure,
        }];
    }
    let piece = |(index, row): (usize, &Row)| {
        let Range { start, end } = row.bits();
        let size = if row.is_bits() { row.size() } else { words::count((end - start) / 8, "byte") };
        let heading = format!("{} {}", row.name(), row.type_name());
        let place = format!("offset {}, {size}", row.offset());
        let tooltip = joined([heading, place].iter().chain(&row.remarks), "\n");
        let (label, detail) = match row.item {
            Item::Gap(gap) => (gap_name(gap).to_owned(), size),
            _ if row.is_misaligned() => (format!("{}!", row.name()), "misaligned".to_owned()),
            _ if row.is_bits() => (row.name(), size),
            Item::Member(_) => (row.name(), row.type_name()),
        };
        let (is_gap, is_outlined) = (row.member().is_none(), row.is_misaligned());
        let class = tone(row).to_owned() + if is_outlined { " misaligned" } else { "" };
        let figure = Figure { class, row: Some(index), tooltip, ..Figure::default() };
        Piece { bits: row.bits(), label, detail, is_gap, is_outlined, figure }
    };
    let drawn = outside_arrays(rows).filter(|(_, row)| !row.is_opened() && !row.bits().is_empty());
    let mut pieces: Vec<Piece> = drawn.map(piece).collect();
    // Neighbours of one colour take turns with a deeper shade of it.
    for run in pieces.chunk_by_mut(|a, b| a.figure.class == b.figure.class) {
        run.iter_mut().skip(1).step_by(2).for_each(|piece| piece.figure.class.push_str(" deep"));
    }
    pieces
}

/// A line in the margin, beside a strip.
pub(super) struct Note {
    pub text: String,
    /// For the name of a base or an expanded member, the strips that its bracket spans.
    pub bracket: Option<Range<usize>>,
}

/// The grid of one layout, before it has coordinates.
pub(super) struct Cells {
    pieces: Vec<Piece>,
    pub strips: Vec<Strip>,
    pub row_bits: u64,
}

impl Cells {
    pub fn new(layout: &Layout, rows: &[Row], row_bytes: u64) -> Cells {
        let pieces = pieces(layout, rows);
        let bits: Vec<Range<u64>> = pieces.iter().map(|piece| piece.bits.clone()).collect();
        Cells { strips: strips(&bits, row_bytes * 8), pieces, row_bits: row_bytes * 8 }
    }

    pub fn pixels(&self, bits: u64) -> usize {
        (bits * GRID as u64 / self.row_bits) as usize
    }

    /// How many characters of a label a segment can hold.
    fn room(&self, segment: &Segment, font_size: usize) -> usize {
        text_room(
            self.pixels(segment.bits.end - segment.bits.start).saturating_sub(2 * INSET + 2),
            font_size,
        )
    }

    /// Whether a label can run upwards in a segment, as the flags of a protocol header do.
    fn fits_turned(&self, segment: &Segment) -> bool {
        let is_short =
            self.pieces[segment.piece].label.width() <= text_room(ROW - 2 * INSET - 2, 10);
        is_short && segment.lanes == 1 && self.pixels(segment.bits.end - segment.bits.start) >= 16
    }

    /// For each piece, the strip and segment with the most room for its label.
    fn label_places(&self) -> Vec<Option<(usize, &Segment)>> {
        let mut places = vec![None; self.pieces.len()];
        for (index, strip) in self.strips.iter().enumerate() {
            for segment in &strip.segments {
                let merit = |index: usize, segment: &Segment| {
                    (!self.strips[index].is_folded(), self.room(segment, 12), segment.lanes == 1)
                };
                let place = &mut places[segment.piece];
                if place.is_none_or(|(at, best)| merit(index, segment) > merit(at, best)) {
                    *place = Some((index, segment));
                }
            }
        }
        places
    }

    /// For each strip: the parts that start in it, then the names that its cells have no room for.
    pub fn notes(&self, rows: &[Row]) -> Vec<Vec<Note>> {
        let mut notes: Vec<Vec<Note>> = self.strips.iter().map(|_| Vec::new()).collect();
        let strip_of =
            |bit: u64| self.strips.partition_point(|strip| strip.rows.end <= bit / self.row_bits);
        for (_, row) in outside_arrays(rows) {
            let bits = row.bits();
            let is_part = row.is_opened()
                && row.member().is_some_and(|member| {
                    member.name.is_some() || member.class == Some(TypeClass::Union)
                });
            let (place, bracket) = match bits.is_empty() {
                true => (format!("at {}, no bytes", row.offset()), None),
                false if is_part => {
                    let spanned =
                        strip_of(bits.start)..(strip_of(bits.end - 1) + 1).min(self.strips.len());
                    (words::span(bits.start / 8, (bits.end - 1) / 8), Some(spanned))
                }
                false => continue,
            };
            let is_anonymous = row.member().is_some_and(|member| member.name.is_none());
            let name = if is_part && is_anonymous { "union".to_owned() } else { row.name() };
            let last = notes.len().saturating_sub(1);
            if let Some(beside) = notes.get_mut(
                bracket.as_ref().map_or(strip_of(bits.start).min(last), |spanned| spanned.start),
            ) {
                beside.push(Note {
                    text: format!("{} ({place})", words::shorten(&name, NOTE_CHARS)),
                    bracket,
                });
            }
        }
        let places = self.label_places();
        for (index, (strip, notes)) in self.strips.iter().zip(&mut notes).enumerate() {
            let is_cramped = |segment: &&Segment| {
                let piece = &self.pieces[segment.piece];
                let is_here = places[segment.piece].is_some_and(|(at, _)| at == index);
                is_here
                    && !piece.is_gap
                    && piece.label.width() > self.room(segment, 10)
                    && !self.fits_turned(segment)
            };
            let cramped: Vec<String> = strip
                .segments
                .iter()
                .filter(is_cramped)
                .map(|segment| self.pieces[segment.piece].note())
                .collect();
            let crowd = Some(strip.crowded_out.len())
                .filter(|count| *count > 0)
                .map(|count| format!("{count} more not drawn"));
            let lines = words::wrap(
                crowd.as_deref().into_iter().chain(cramped.iter().map(String::as_str)),
                " · ",
                NOTE_CHARS,
            );
            notes.extend(lines.into_iter().map(|text| Note { text, bracket: None }));
            if notes.len() > MOST_NOTES {
                notes.truncate(MOST_NOTES - 1);
                notes.push(Note { text: "…".to_owned(), bracket: None });
            }
        }
        notes
    }

    pub fn figures(mut self, tops: &[usize], left: usize) -> Vec<Figure> {
        let mut figures: Vec<Figure> =
            self.pieces.iter_mut().map(|piece| std::mem::take(&mut piece.figure)).collect();
        let places = self.label_places();
        // Each piece's area in the strip before.
        let mut above = vec![None; figures.len()];
        for (index, strip) in self.strips.iter().enumerate() {
            for segment in &strip.segments {
                let lane_top = |lane: usize| {
                    tops[index] + (tops[index + 1] - tops[index]) * lane / segment.lanes
                };
                let area = Area {
                    x: left + self.pixels(segment.bits.start) + INSET,
                    y: lane_top(segment.lane) + INSET,
                    width: self.pixels(segment.bits.end - segment.bits.start) - 2 * INSET,
                    height: lane_top(segment.lane + 1) - lane_top(segment.lane) - 2 * INSET,
                };
                let (piece, figure) = (&self.pieces[segment.piece], &mut figures[segment.piece]);
                let bridge =
                    above[segment.piece].replace(area).and_then(|upper| bridge(upper, area));
                figure.areas.push(area);
                // An outline would show the seams.
                figure.areas.extend(bridge.filter(|_| !piece.is_outlined));
                if places[segment.piece].is_some_and(|(at, _)| at == index) {
                    figure.texts.pop_if(|text| text.class == "continued" && bridge.is_some());
                    figure.texts.extend(self.labels(piece, segment, area));
                } else if strip.is_folded() {
                    let [first, end] =
                        [strip.rows.start, strip.rows.end].map(|row| row * (self.row_bits / 8));
                    let name = words::shorten(&piece.label, 32);
                    figure.texts.push(centred(
                        area,
                        4,
                        "detail",
                        format!("⋯ {name} goes on, offsets {first}-{} ⋯", end - 1),
                    ));
                } else if bridge.is_none() && !piece.is_gap && self.room(segment, 10) > 2 {
                    let is_first = piece.bits.start / self.row_bits == strip.rows.start;
                    let part = if is_first {
                        format!("{}…", piece.label)
                    } else {
                        format!("…{}", piece.label)
                    };
                    figure.texts.push(centred(
                        area,
                        4,
                        "continued",
                        words::shorten(&part, self.room(segment, 10)),
                    ));
                }
            }
        }
        figures.retain(|figure| !figure.areas.is_empty());
        figures
    }

    fn labels(&self, piece: &Piece, segment: &Segment, area: Area) -> Vec<Text> {
        let (large, small) = (self.room(segment, 12), self.room(segment, 10));
        let (class, label) = match piece.label.width() {
            width if width <= large => ("label", piece.label.clone()),
            _ if piece.is_gap && piece.detail.len() <= small => {
                return vec![centred(area, 4, "detail", piece.detail.clone())];
            }
            width if width > small && !piece.is_gap && self.fits_turned(segment) => {
                return vec![centred(area, 0, "label small turned", piece.label.clone())];
            }
            width if width <= small || (small > 2 && !piece.is_gap) => {
                ("label small", words::shorten(&piece.label, small))
            }
            _ => return Vec::new(),
        };
        if area.height < ROW - 2 * INSET
            || piece.detail.is_empty()
            || (small < 7 && piece.detail.width() > small)
        {
            return vec![centred(area, 4, class, label)];
        }
        vec![
            centred(area, -2, class, label),
            centred(area, 11, "detail", words::shorten(&piece.detail, small)),
        ]
    }
}

fn centred(area: Area, down: isize, class: &'static str, text: String) -> Text {
    Text {
        x: area.x + area.width / 2,
        y: (area.y + area.height / 2).saturating_add_signed(down),
        class,
        text,
    }
}

/// What joins two areas of one piece into one figure, if one lies right on top of the other.
fn bridge(upper: Area, lower: Area) -> Option<Area> {
    const REACH: usize = 8;
    let x = upper.x.max(lower.x);
    let width = (upper.x + upper.width).min(lower.x + lower.width).checked_sub(x)?;
    let touches = upper.y + upper.height + 2 * INSET == lower.y;
    touches.then(|| Area { x, y: lower.y - INSET - REACH, width, height: 2 * REACH })
}
