//! Layouts for a terminal.

use anstyle::{AnsiColor, Style};
use rayon::prelude::*;
use unicode_width::UnicodeWidthStr;

use super::rows::{Item, Row, rows};
use super::{Options, bytes, facts, summary};
use crate::model::{Layout, MemberKind, Report, TargetReport};
use crate::report::markup::{terminal, unstyled};
use crate::report::words;

const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const WASTE: Style = AnsiColor::Yellow.on_default();
const WARNING: Style = AnsiColor::Red.on_default();
const HIDDEN: Style = AnsiColor::Magenta.on_default();
const TYPE: Style = AnsiColor::Cyan.on_default();

/// A name or type longer than this moves only its own row to the right, not the whole column.
const NAME_COLUMN: usize = 40;
const TYPE_COLUMN: usize = 28;

/// The report as a terminal shows it.
pub fn text(report: &Report, options: &Options) -> String {
    let paragraphs: Vec<String> =
        report.targets.iter().flat_map(|target| paragraphs(target, options)).collect();
    paragraphs.join("\n")
}

/// Text that another module styled, with its styles only if they are wanted.
fn as_wanted(styled: String, options: &Options) -> String {
    if options.color { styled } else { unstyled(&styled).into_owned() }
}

fn paragraphs(target: &TargetReport, options: &Options) -> Vec<String> {
    let usual = facts::usual_evidence(target);
    let mut heading = Line::new(options);
    heading.put(BOLD.underline(), &target.target).gap().put(PLAIN, &facts::machine(target));
    let mut parts =
        vec![heading.end() + &as_wanted(words::facts_text(&facts::provenance(target)), options)];

    let (brief, full) = options.brief_and_full(&target.types);
    parts.par_extend(full.par_iter().map(|layout| type_text(layout, target, options)));
    if !brief.is_empty() {
        parts.push(as_wanted(summary::grid(&brief, usual).text(""), options));
    }
    if !target.skipped.is_empty() {
        let mut skipped = Line::new(options).put(WASTE.bold(), "skipped").end();
        for entry in &target.skipped {
            let reason = format!(": {}", entry.reason.to_string().replace('\n', " "));
            skipped += &Line::new(options).gap().put(BOLD, &entry.name).put(PLAIN, &reason).end();
        }
        parts.push(skipped);
    }
    parts.extend(facts::total(target).map(|total| total + "\n"));
    parts
}

fn type_text(layout: &Layout, target: &TargetReport, options: &Options) -> String {
    let usual = facts::usual_evidence(target);
    let mut heading = Line::new(options);
    heading.put(PLAIN, &facts::keyword(layout)).put(BOLD, &layout.name);
    heading.gap().put(PLAIN, &facts::measures(layout, usual)).gap().put(DIM, &facts::place(layout));
    let rows = rows(layout, options);
    let closing = as_wanted(words::facts_text(&facts::closing(layout, usual)), options);
    let mut out = heading.end() + &table(&rows, options) + &closing;
    if let Some(window) = bytes::window(layout, &rows, target.byte_order) {
        out.push('\n');
        window.iter().for_each(|line| out += &Line::new(options).gap().put(PLAIN, line).end());
    }
    out
}

/// The words of one row.
struct Cells {
    offset: String,
    size: String,
    name: String,
    type_name: String,
}

fn table(rows: &[Row], options: &Options) -> String {
    if rows.is_empty() {
        return String::new();
    }
    // Room for `:bit` keeps the bytes of every offset in one column.
    let no_bit = if rows.iter().any(Row::is_bits) { "  " } else { "" };
    let cells_of = |row: &Row| -> Cells {
        let offset = row.offset() + if row.is_bits() { "" } else { no_bit };
        Cells { offset, size: row.size(), name: row.name(), type_name: row.type_name() }
    };
    let cells: Vec<Cells> = rows.iter().map(cells_of).collect();
    let offset_end: usize =
        2 + cells.iter().map(|cells| cells.offset.len()).fold("offset".len(), usize::max);
    let size_end =
        offset_end + 2 + cells.iter().map(|cells| cells.size.len()).fold("size".len(), usize::max);
    let name_start = size_end + 2;
    let followed = rows
        .iter()
        .zip(&cells)
        .filter(|(row, cells)| !cells.type_name.is_empty() || !row.remarks.is_empty());
    let name_width = |(row, cells): (&Row, &Cells)| width(&row.guide) + width(&cells.name);
    let short_names =
        rows.iter().zip(&cells).map(name_width).filter(|width| *width <= NAME_COLUMN / 2);
    let names = followed.clone().map(name_width).chain(short_names);
    let type_start = name_start
        + names.filter(|width| *width <= NAME_COLUMN).fold("member".len(), usize::max)
        + 2;
    let types = followed
        .filter(|(row, _)| !row.remarks.is_empty())
        .map(|(_, cells)| width(&cells.type_name));
    let remark_start: usize =
        type_start + types.filter(|width| *width <= TYPE_COLUMN).max().unwrap_or(0) + 2;

    let mut heading = Line::new(options);
    heading.right(offset_end, DIM, "offset").right(size_end, DIM, "size").gap().put(DIM, "member");
    let mut out = heading.at(type_start).put(DIM, "type").end();
    for (row, cells) in rows.iter().zip(&cells) {
        if let Some(line) = row.opens_line {
            let offset = line * options.cache_line.get();
            let rule =
                format!("{} cache line {line}, from offset {offset} ──", "─".repeat(size_end - 1));
            out += &Line::new(options).gap().put(DIM, &rule).end();
        }
        let (numbers, name, remarks) = styles(row);
        let mut line = Line::new(options);
        line.right(offset_end, numbers, &cells.offset).right(size_end, numbers, &cells.size);
        line.gap().put(DIM, &row.guide).put(name, &cells.name);
        line.at(type_start).put(if name == HIDDEN { HIDDEN } else { TYPE }, &cells.type_name);
        let start = if cells.type_name.is_empty() { type_start } else { remark_start };
        out += &line.at(start).put(remarks, &row.remarks.join("; ")).end();

        for slot in row.slots() {
            let guide = row.guide.replace('├', "│").replace('└', " ");
            let mut line = Line::new(options);
            line.at(name_start).put(DIM, &format!("{guide}  {} ", slot.index));
            out += &line.put(PLAIN, &slot.function).gap().put(DIM, &slot.remark).end();
        }
    }
    out
}

/// The styles of a row's numbers, name and remarks.
fn styles(row: &Row) -> (Style, Style, Style) {
    match row.item {
        Item::Gap(_) => (WASTE, WASTE, WASTE),
        _ if row.is_misaligned() => (WARNING, PLAIN, WARNING),
        Item::Member(member) => match member.kind {
            MemberKind::Field | MemberKind::BitField => (PLAIN, PLAIN, DIM),
            MemberKind::Base | MemberKind::VirtualBase => (PLAIN, BOLD, DIM),
            MemberKind::Vptr | MemberKind::Vbptr | MemberKind::Vtordisp => (PLAIN, HIDDEN, DIM),
        },
    }
}

fn width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.width() }
}

/// A line of styled pieces that knows its width. Spaces are written only once text follows them.
struct Line {
    has_color: bool,
    text: String,
    width: usize,
    next_column: usize,
}

impl Line {
    fn new(options: &Options) -> Line {
        Line {
            has_color: options.color,
            text: String::with_capacity(128),
            width: 0,
            next_column: 0,
        }
    }

    fn put(&mut self, style: Style, piece: &str) -> &mut Line {
        if !piece.is_empty() {
            let piece = terminal(piece);
            self.text.extend(std::iter::repeat_n(' ', self.next_column - self.width));
            if style.is_plain() || !self.has_color {
                self.text += &piece;
            } else {
                self.text += &format!("{style}{piece}{style:#}");
            }
            self.width = self.next_column + width(&piece);
            self.next_column = self.width;
        }
        self
    }

    fn gap(&mut self) -> &mut Line {
        self.at(0)
    }

    /// Moves to a column, or two past the text if that already reaches it.
    fn at(&mut self, column: usize) -> &mut Line {
        self.next_column = column.max(self.width + 2);
        self
    }

    fn right(&mut self, end: usize, style: Style, piece: &str) -> &mut Line {
        self.at(end - piece.len()).put(style, piece)
    }

    fn end(&mut self) -> String {
        std::mem::take(&mut self.text) + "\n"
    }
}
