//! A benchmark as one self-contained page, with a heat map for the timings of every offset.

use std::collections::BTreeMap;

use askama::Template;

use super::{provenance, sections, title, verdict, words};
use crate::access::{AccessMap, Benchmark, Cell, Quality, Test};
use crate::model::Failure;
use crate::report::page;

/// The ratio from which each shade after the first is used. Below the first, a timing is level with the aligned one.
const SHADES: [f64; 5] = [1.1, 1.5, 2.5, 5.0, 12.0];

// In pixels.
const LEFT: f64 = 120.0;
const TOP: f64 = 40.0;
const ROW: f64 = 24.0;
const LINE_ZONE: f64 = 960.0;
const BOUNDARY_ZONE: f64 = 36.0;
const PAGE_ZONE: f64 = 100.0;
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
        Benchmark::Map(map) => (Test::ALL.into_iter().filter_map(|test| heat_map(map, test)).collect(), &[]),
        Benchmark::Traps(report) => (Vec::new(), &report.errors),
        _ => (Vec::new(), &[]),
    };
    let tables = sections(benchmark).into_iter().map(|section| (section.heading, section.grid.html())).collect();
    let body: Body = Body { verdict: verdict(benchmark), maps, tables, provenance: provenance(benchmark) };
    page::page("bench", &title(benchmark), failures, &body)
}

fn shade(cell: &Cell) -> usize {
    SHADES.partition_point(|least| *least <= cell.ratio)
}

/// A row for each width: every offset of the first cache line, then a column for each larger boundary.
fn heat_map(map: &AccessMap, test: Test) -> Option<HeatMap> {
    let line: u64 = map.conditions.line_size.max(1);
    let beyond_line = |cell: &Cell| cell.boundary().filter(|_| cell.offset >= line);
    let mut heat: HeatMap =
        HeatMap { title: test.title(), width: LEFT + LINE_ZONE + ZONE_GAP, height: TOP, ..HeatMap::default() };
    let step: f64 = LINE_ZONE / line as f64;
    heat.label(LEFT + LINE_ZONE / 2.0, 12.0, "", "offset in a cache line".to_owned());
    for offset in (0..line).step_by(8).chain([line - 1]) {
        heat.label(LEFT + (offset as f64 + 0.5) * step, TOP - 8.0, "", offset.to_string());
    }

    // The left edge and the width of each boundary's column.
    let mut zones: BTreeMap<u64, (f64, f64)> =
        map.cells.iter().filter_map(beyond_line).map(|at| (at, (0.0, 0.0))).collect();
    for (boundary, zone) in &mut zones {
        let is_page: bool = *boundary == map.conditions.page_size;
        *zone = (heat.width, if is_page { PAGE_ZONE } else { BOUNDARY_ZONE });
        heat.label(
            zone.0 + zone.1 / 2.0,
            TOP - 8.0,
            "",
            if is_page { "a page".to_owned() } else { boundary.to_string() },
        );
        heat.width += zone.1;
    }
    if !zones.is_empty() {
        heat.label((LEFT + LINE_ZONE + ZONE_GAP).midpoint(heat.width), 12.0, "", "across a multiple of".to_owned());
    }
    heat.label(36.0, TOP - 8.0, "end", "bytes".to_owned());
    heat.label(LEFT - 14.0, 12.0, "end", "aligned".to_owned());
    heat.label(LEFT - 14.0, TOP - 8.0, "end", "cycles".to_owned());

    for width in map.widths() {
        let Some(aligned) = map.row(test, width).next() else { continue };
        heat.label(36.0, heat.height + 16.0, "end strong", width.to_string());
        heat.label(
            LEFT - 14.0,
            heat.height + 16.0,
            "end",
            words::mark(aligned.quality).to_owned() + &words::number(aligned.cycles),
        );
        let in_line: Vec<&Cell> = map.row(test, width).filter(|cell| cell.offset < line).collect();
        heat.tiles(&in_line, |_, cell| LEFT + cell.offset as f64 * step, step);
        for (boundary, (left, room)) in &zones {
            let across: Vec<&Cell> = map.row(test, width).filter(|cell| beyond_line(cell) == Some(*boundary)).collect();
            let step: f64 = room / across.len().max(1) as f64;
            heat.tiles(&across, |index, _| left + index as f64 * step, step);
        }
        heat.height += ROW;
    }
    (!heat.tiles.is_empty()).then_some(heat)
}

impl HeatMap {
    fn label(&mut self, x: f64, y: f64, class: &str, text: String) {
        self.labels.push(Label { x, y, class: class.to_owned(), text });
    }

    /// Draws cells in the current row, and writes the median ratio on each run of one shade.
    fn tiles(&mut self, cells: &[&Cell], left: impl Fn(usize, &Cell) -> f64, width: f64) {
        for run in Vec::from_iter(cells.iter().enumerate()).chunk_by(|(_, a), (_, b)| shade(a) == shade(b)) {
            for (index, cell) in run {
                let (cycles, ratio): (String, String) = (words::number(cell.cycles), words::times(cell.ratio));
                let mark: &str = words::mark(cell.quality);
                let tooltip: String =
                    format!("{} bytes at offset {}: {mark}{cycles} cycles, {ratio}", cell.width, cell.offset);
                self.tiles.push(Tile { x: left(*index, cell), y: self.height, width, shade: shade(cell), tooltip });
            }
            let mut ratios: Vec<f64> = run.iter().map(|(_, cell)| cell.ratio).collect();
            ratios.sort_by(f64::total_cmp);
            let (median, (index, first)) = (ratios[ratios.len() / 2], run[0]);
            if shade(first) > 0 {
                let span: f64 = width * run.len() as f64;
                let figure: String = format!("{median:.*}", usize::from(median < 9.95));
                let quality: Quality = run.iter().map(|(_, cell)| cell.quality).max().unwrap_or_default();
                let (size, text): (&str, String) =
                    if span < 30.0 { (" tiny", figure) } else { ("", format!("{}{figure}×", words::mark(quality))) };
                self.label(
                    left(index, first) + span / 2.0,
                    self.height + 15.5,
                    &format!("on{}{size}", shade(first)),
                    text,
                );
            }
        }
    }
}
