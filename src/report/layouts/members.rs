//! The table of a type's members.

use anstyle::{AnsiColor, Style};

use super::Options;
use super::rows::{Item, Row};
use crate::model::MemberKind;
use crate::report::grid::{Grid, row};
use crate::report::line::{BOLD, DIM, Line, PLAIN, width_of};

pub(super) const WASTE: Style = AnsiColor::Yellow.on_default();
const WARNING: Style = AnsiColor::Red.on_default();
const HIDDEN: Style = AnsiColor::Magenta.on_default();
const TYPE: Style = AnsiColor::Cyan.on_default();

/// A name or type longer than this moves only its own row to the right, not the whole column.
const NAME_COLUMN: usize = 40;
const TYPE_COLUMN: usize = 28;

/// The table for Markdown.
pub(super) fn grid(rows: &[Row]) -> Grid {
    let mut grid = Grid::new(["offset", "size", "member", "type", "remarks"]).numeric([0, 1]);
    for row in rows {
        // Markdown collapses ordinary spaces.
        let name = row.guide.replace(' ', "\u{a0}") + &row.name();
        grid.push(vec![row.offset(), row.size(), name, row.type_name(), row.remarks_with_line()]);
        for slot in row.slots() {
            grid.push(row!["", "", "", format!("{} {}", slot.index, slot.function), slot.remark]);
        }
    }
    grid
}

/// The table for a terminal, with a rule between cache lines.
pub(super) fn lines(rows: &[Row], options: &Options) -> Vec<Line> {
    // Room for `:bit` keeps the bytes of every offset in one column.
    let no_bit = if rows.iter().any(Row::is_bits) { "  " } else { "" };
    let cells = Vec::from_iter(rows.iter().map(|row| {
        let offset = row.offset() + if row.is_bits() { "" } else { no_bit };
        [offset, row.size(), row.name(), row.type_name()]
    }));
    let (mut offsets, mut sizes, mut names, mut types) =
        ("offset".len(), "size".len(), "member".len(), 0);
    for (row, [offset, size, name, type_name]) in rows.iter().zip(&cells) {
        (offsets, sizes) = (offsets.max(offset.len()), sizes.max(size.len()));
        let is_last = type_name.is_empty() && row.remarks.is_empty();
        let width = width_of(&row.guide) + width_of(name);
        if width <= if is_last { NAME_COLUMN / 2 } else { NAME_COLUMN } {
            names = names.max(width);
        }
        if !row.remarks.is_empty() && width_of(type_name) <= TYPE_COLUMN {
            types = types.max(width_of(type_name));
        }
    }
    let size_end = offsets + 2 + sizes;
    let type_start = size_end + 2 + names + 2;
    let numbers = |style, offset: &str, size: &str| {
        Line::default().right(offsets, style, offset).right(size_end, style, size).gap()
    };

    let heading = numbers(DIM, "offset", "size").put(DIM, "member").at(type_start).put(DIM, "type");
    let mut lines = vec![heading];
    for (row, [offset, size, name, type_name]) in rows.iter().zip(&cells) {
        if let Some(line) = row.opens_line {
            let (rule, offset) = ("─".repeat(size_end + 1), line * options.cache_line.get());
            lines
                .push(Line::new(DIM, format!("{rule} cache line {line}, from offset {offset} ──")));
        }
        let [of_numbers, of_name, of_type, of_remarks] = styles(row);
        let line = numbers(of_numbers, offset, size).put(DIM, &row.guide).put(of_name, name);
        let start = if type_name.is_empty() { type_start } else { type_start + types + 2 };
        let line = line.at(type_start).put(of_type, type_name);
        lines.push(line.at(start).put(of_remarks, row.remarks.join("; ")));
        for slot in row.slots() {
            let guide = row.guide.replace('├', "│").replace('└', " ");
            let line =
                Line::default().at(size_end + 2).put(DIM, format!("{guide}  {} ", slot.index));
            lines.push(line.put(PLAIN, slot.function).gap().put(DIM, slot.remark));
        }
    }
    lines
}

/// The styles of a row's numbers, name, type and remarks.
fn styles(row: &Row) -> [Style; 4] {
    match row.item {
        Item::Gap(_) => [WASTE; 4],
        _ if row.is_misaligned() => [WARNING, PLAIN, TYPE, WARNING],
        Item::Member(member) => match member.kind {
            MemberKind::Field | MemberKind::BitField => [PLAIN, PLAIN, TYPE, DIM],
            MemberKind::Base | MemberKind::VirtualBase => [PLAIN, BOLD, TYPE, DIM],
            MemberKind::Vptr | MemberKind::Vbptr | MemberKind::Vtordisp => {
                [PLAIN, HIDDEN, HIDDEN, DIM]
            }
        },
    }
}
