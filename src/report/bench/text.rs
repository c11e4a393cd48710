//! A benchmark for the terminal.

use anstyle::{AnsiColor, Style};

use super::words::{number, times};
use super::{Section, provenance, sections, title, verdict};
use crate::access::{AccessMap, Benchmark, Cell, Quality, Test};
use crate::report::markup::terminal;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
/// The least ratio of each shade. The shades differ without colour too.
const SHADES: [(f64, char, Style); 5] = [
    (0.0, '·', DIM),
    (1.05, '░', AnsiColor::Cyan.on_default()),
    (1.4, '▒', AnsiColor::Yellow.on_default()),
    (2.5, '▓', AnsiColor::Red.on_default()),
    (10.0, '█', AnsiColor::Magenta.on_default()),
];

/// The verdict, then a heat map or tables, with ANSI styles.
pub fn text(benchmark: &Benchmark) -> String {
    let lines = |lines: Vec<String>, style: Style| -> String {
        lines.iter().map(|line| format!("{style}{}{style:#}\n", terminal(line))).collect()
    };
    let mut parts =
        vec![lines(vec![title(benchmark)], BOLD), lines(verdict(benchmark), Style::new())];
    if let Benchmark::Map(map) = benchmark {
        parts.extend(Test::ALL.map(|test| heat_map(map, test)));
        parts.push(legend());
    } else {
        let table = |Section { heading, grid }| lines(vec![heading], BOLD) + &grid.text("  ");
        parts.extend(sections(benchmark).into_iter().map(table));
    }
    parts.push(lines(provenance(benchmark), DIM));
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

fn shade(cell: &Cell) -> usize {
    // An approximate cell can be a few percent out.
    let is_noise = cell.quality == Quality::Approximate && cell.ratio < 1.08;
    if is_noise { 0 } else { SHADES.iter().rposition(|shade| cell.ratio >= shade.0).unwrap_or(0) }
}

fn heat_map(map: &AccessMap, test: Test) -> String {
    let line = map.conditions.line_size.max(64);
    let ruler: String = (0..line).step_by(8).map(|offset| format!("{offset:<8}")).collect();
    let mut out = format!(
        "{BOLD}{}{BOLD:#}\n{DIM}bytes cycles  {ruler}  worst     page{DIM:#}\n",
        test.title()
    );
    for width in map.widths() {
        let in_line: Vec<&Cell> = map.row(test, width).filter(|cell| cell.offset < line).collect();
        let Some(aligned) = in_line.first() else { continue };
        out.push_str(&format!("{width:>5} {:>6}  ", number(aligned.cycles)));
        for run in in_line.chunk_by(|a, b| shade(a) == shade(b)) {
            let (_, glyph, style) = SHADES[shade(run[0])];
            out.push_str(&format!("{style}{}{style:#}", glyph.to_string().repeat(run.len())));
        }
        let across_page =
            map.row(test, width).filter(|cell| cell.boundary() == Some(map.conditions.page_size));
        let worst =
            costliest(in_line.into_iter()).map(|cell| times(cell.ratio)).unwrap_or_default();
        let page = costliest(across_page).map_or_else(String::new, |cell| {
            let (_, glyph, style) = SHADES[shade(cell)];
            format!("{style}{glyph}{style:#} {:>5}", times(cell.ratio))
        });
        out.push_str(format!("  {worst:>5}  {page}").trim_end());
        out.push('\n');
    }
    out
}

/// The cell that costs most, if any costs.
fn costliest<'a>(cells: impl Iterator<Item = &'a Cell>) -> Option<&'a Cell> {
    cells.filter(|cell| shade(cell) > 0).max_by(|a, b| a.ratio.total_cmp(&b.ratio))
}

fn legend() -> String {
    let shades = SHADES.map(|(least, glyph, style)| {
        format!(
            "{style}{glyph}{style:#} {}",
            if least > 0.0 { format!("from {least}x") } else { "as aligned".to_owned() }
        )
    });
    format!(
        "Columns are offsets in a cache line; \"page\" is the worst access across a page.\n{}\n",
        shades.join("   ")
    )
}
