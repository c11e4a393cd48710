//! The timings of every offset, as shades in a terminal.

use anstyle::{AnsiColor, Style};

use super::words::{number, times};
use crate::access::{AccessMap, Cell, Quality, Test};
use crate::report::document::{Block, Document};
use crate::report::line::{BOLD, DIM, Line, PLAIN};
use crate::report::words::or_empty;

/// The least ratio of each shade. The shades differ without colour too.
const SHADES: [(f64, &str, Style); 5] = [
    (0.0, "·", DIM),
    (1.05, "░", AnsiColor::Cyan.on_default()),
    (1.4, "▒", AnsiColor::Yellow.on_default()),
    (2.5, "▓", AnsiColor::Red.on_default()),
    (10.0, "█", AnsiColor::Magenta.on_default()),
];

/// A map for each test, then their legend.
pub(super) fn heat_maps(map: &AccessMap) -> Document {
    let parts = Test::ALL.map(|test| heat_map(map, test)).into_iter().chain([legend()]);
    parts.flat_map(|lines| [Block::Break, Block::Paragraph(lines)]).collect()
}

fn shade(cell: &Cell) -> usize {
    // An approximate cell can be a few percent out.
    let is_noise = cell.quality == Quality::Approximate && cell.ratio < 1.08;
    if is_noise { 0 } else { SHADES.iter().rposition(|shade| cell.ratio >= shade.0).unwrap_or(0) }
}

fn heat_map(map: &AccessMap, test: Test) -> Vec<Line> {
    let size = map.conditions.line_size.max(64);
    let ruler: String = (0..size).step_by(8).map(|offset| format!("{offset:<8}")).collect();
    let headings = Line::new(DIM, format!("bytes cycles  {ruler}  worst     page"));
    let mut lines = vec![Line::new(BOLD, test.title()), headings];
    for width in map.widths() {
        let in_line: Vec<&Cell> = map.row(test, width).filter(|cell| cell.offset < size).collect();
        let Some(aligned) = in_line.first() else { continue };
        let mut line = Line::from(format!("{width:>5} {:>6}  ", number(aligned.cycles)));
        for run in in_line.chunk_by(|a, b| shade(a) == shade(b)) {
            let (_, glyph, style) = SHADES[shade(run[0])];
            line = line.put(style, glyph.repeat(run.len()));
        }
        let end = 21 + in_line.len();
        line = line.right(end, PLAIN, &or_empty(costliest(in_line).map(|cell| times(cell.ratio))));
        let page = Some(map.conditions.page_size);
        if let Some(cell) = costliest(map.row(test, width).filter(|cell| cell.boundary() == page)) {
            let (_, glyph, style) = SHADES[shade(cell)];
            line =
                line.at(end + 2).put(style, glyph).put(PLAIN, format!(" {:>5}", times(cell.ratio)));
        }
        lines.push(line);
    }
    lines
}

/// The cell that costs most, if any costs.
fn costliest<'a>(cells: impl IntoIterator<Item = &'a Cell>) -> Option<&'a Cell> {
    cells.into_iter().filter(|cell| shade(cell) > 0).max_by(|a, b| a.ratio.total_cmp(&b.ratio))
}

fn legend() -> Vec<Line> {
    let shades = SHADES[1..].iter().fold(
        Line::new(DIM, SHADES[0].1).put(PLAIN, " as aligned"),
        |line, (least, glyph, style)| {
            line.put(PLAIN, "   ").put(*style, glyph).put(PLAIN, format!(" from {least}x"))
        },
    );
    let columns =
        "Columns are offsets in a cache line; \"page\" is the worst access across a page.";
    vec![columns.into(), shades]
}
