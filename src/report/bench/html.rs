//! A benchmark as one self-contained page, with a heat map for the timings of every offset.

use std::collections::BTreeMap;

use askama::Template;

use super::tables::sections;
use super::verdict::{provenance, title, verdict};
use super::words;
use crate::access::{AccessMap, Benchmark, Cell, Test};
use crate::model::Failure;
use crate::report::page;

/// The ratio from which each shade after the first is used. Below the first, a timing is level with
/// the aligned one. They avoid the round ratios that CPUs give, where noise would flicker between
/// two shades.
const SHADES: [f64; 5] = [1.07, 1.4, 2.8, 5.5, 13.0];

// In pixels.
const LEFT: f64 = 120.0;
const TOP: f64 = 40.0;
const ROW: f64 = 24.0;
const LINE_ZONE: f64 = 960.0;
const BOUNDARY_ZONE: f64 = 46.0;
const ZONE_GAP: f64 = 16.0;

#[derive(Template)]
#[template(path = "bench.html")]
struct Body {
    verdict: Vec<String>,
    maps: Vec<HeatMap>,
    /// Headings, each with its table.
    tables: Vec<(String, String)>,
    provenance: Vec<String>,
}

#[derive(Default)]
struct HeatMap {
    title: &'static str,
    width: f64,
    height: f64,
    tiles: Vec<Tile>,
    labels: Vec<Label>,
}

struct Tile {
    x: f64,
    y: f64,
    width: f64,
    shade: usize,
    tooltip: String,
}

struct Label {
    x: f64,
    y: f64,
    class: String,
    text: String,
}

/// The benchmark as one HTML page that needs no network.
pub fn html(benchmark: &Benchmark) -> String {
    let (maps, failures): (Vec<HeatMap>, &[Failure]) = match benchmark {
        Benchmark::Map(map) => {
            (Test::ALL.into_iter().filter_map(|test| heat_map(map, test)).collect(), &[])
        }
        Benchmark::Traps(report) => (Vec::new(), &report.errors),
        _ => (Vec::new(), &[]),
    };
    let tables =
        sections(benchmark).into_iter().map(|(heading, grid)| (heading, grid.html())).collect();
    let body =
        Body { verdict: verdict(benchmark), maps, tables, provenance: provenance(benchmark) };
    page::page("bench", &title(benchmark), failures, &body)
}

fn shade(cell: &Cell) -> usize {
    SHADES.partition_point(|least| *least <= cell.ratio)
}

/// The cell with the median ratio, of one or more.
fn median<'a>(cells: &[&'a Cell]) -> &'a Cell {
    cells.to_vec().select_nth_unstable_by(cells.len() / 2, |a, b| a.ratio.total_cmp(&b.ratio)).1
}

/// A row for each width: every offset of the first cache line, then a column for each larger
/// boundary.
fn heat_map(map: &AccessMap, test: Test) -> Option<HeatMap> {
    let line = map.conditions.line_size.max(1);
    let beyond_line = |cell: &Cell| cell.boundary().filter(|_| cell.offset >= line);
    let mut heat = HeatMap {
        title: test.title(),
        width: LEFT + LINE_ZONE + ZONE_GAP,
        height: TOP,
        ..HeatMap::default()
    };
    let step = LINE_ZONE / line as f64;
    heat.label(LEFT + LINE_ZONE / 2.0, 12.0, "", "offset in a cache line");
    for offset in (0..line).step_by(8).chain([line - 1]) {
        heat.label(LEFT + (offset as f64 + 0.5) * step, TOP - 8.0, "", offset);
    }

    // The left edge of each boundary's column.
    let mut zones: BTreeMap<u64, f64> =
        map.cells.iter().filter_map(beyond_line).map(|at| (at, 0.0)).collect();
    for (boundary, left) in &mut zones {
        *left = heat.width;
        let name = if *boundary == map.conditions.page_size {
            "page".to_owned()
        } else {
            boundary.to_string()
        };
        heat.label(*left + BOUNDARY_ZONE / 2.0, TOP - 8.0, "", name);
        heat.width += BOUNDARY_ZONE;
    }
    if !zones.is_empty() {
        heat.label(
            (LEFT + LINE_ZONE + ZONE_GAP).midpoint(heat.width),
            12.0,
            "",
            "across a multiple of",
        );
    }
    heat.label(36.0, TOP - 8.0, "end", "bytes");
    heat.label(LEFT - 14.0, 12.0, "end", "aligned");
    heat.label(LEFT - 14.0, TOP - 8.0, "end", "cycles");

    for width in map.widths() {
        let Some(aligned) = map.row(test, width).next() else { continue };
        heat.label(36.0, heat.height + 16.0, "end strong", width);
        heat.label(LEFT - 14.0, heat.height + 16.0, "end", words::cycles(aligned));
        let in_line: Vec<&Cell> = map.row(test, width).filter(|cell| cell.offset < line).collect();
        for run in in_line.chunk_by(|a, b| shade(a) == shade(b)) {
            let left = |cell: &Cell| LEFT + cell.offset as f64 * step;
            run.iter().for_each(|cell| heat.tile(cell, left(cell), step, ""));
            heat.ratio(median(run), left(run[0]), step * run.len() as f64);
        }
        for (boundary, left) in &zones {
            let across: Vec<&Cell> =
                map.row(test, width).filter(|cell| beyond_line(cell) == Some(*boundary)).collect();
            if !across.is_empty() {
                let among = if across.len() > 1 {
                    format!(", the median of {}", across.len())
                } else {
                    String::new()
                };
                heat.tile(median(&across), *left, BOUNDARY_ZONE - 2.0, &among);
                heat.ratio(median(&across), *left, BOUNDARY_ZONE - 2.0);
            }
        }
        heat.height += ROW;
    }
    (!heat.tiles.is_empty()).then_some(heat)
}

impl HeatMap {
    fn label(&mut self, x: f64, y: f64, class: &str, text: impl ToString) {
        self.labels.push(Label { x, y, class: class.to_owned(), text: text.to_string() });
    }

    /// Draws a cell in the current row.
    fn tile(&mut self, cell: &Cell, x: f64, width: f64, remark: &str) {
        let cycles = words::cycles(cell);
        let ratio = words::times(cell.ratio);
        let tooltip = format!(
            "{} bytes at offset {}: {cycles} cycles, {ratio}{remark}",
            cell.width, cell.offset
        );
        self.tiles.push(Tile { x, y: self.height, width, shade: shade(cell), tooltip });
    }

    /// Writes a ratio across tiles of one shade, so that the map reads without colour.
    fn ratio(&mut self, cell: &Cell, x: f64, width: f64) {
        if shade(cell) > 0 {
            let figure = format!("{:.*}", usize::from(cell.ratio < 9.95), cell.ratio);
            let (size, text) = if width < 30.0 {
                (" tiny", figure)
            } else {
                ("", format!("{}{figure}x", words::mark(cell.quality)))
            };
            self.label(
                x + width / 2.0,
                self.height + 15.5,
                &format!("on{}{size}", shade(cell)),
                text,
            );
        }
    }
}
