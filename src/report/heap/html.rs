//! A sweep as a page, with a chart for each allocator.

use askama::Template;

use super::tables::{self, TERMS};
use crate::model::{AllocatorSweep, HeapReport, SizeClass, TargetSweep};
use crate::report::{page, words};

const LEFT: f64 = 64.0;
const RIGHT: f64 = 1300.0;
const CEILING: f64 = 14.0;
/// Where the waste is zero.
const FLOOR: f64 = 110.0;
const DIGIT_WIDTH: f64 = 6.1;

#[derive(Template)]
#[template(path = "heap.html")]
struct Body<'a> {
    targets: Vec<Section<'a>>,
}

struct Section<'a> {
    name: &'a str,
    facts: String,
    overview: String,
    table: String,
    charts: Vec<Chart>,
    request_ticks: Vec<(f64, u64)>,
    waste_ticks: Vec<(f64, u64)>,
}

struct Chart {
    title: String,
    /// The outline of the waste, which falls from the first request of each class to its last.
    teeth: String,
    classes: Vec<ClassBar>,
}

struct ClassBar {
    x: f64,
    width: f64,
    label: String,
    tooltip: String,
}

/// The axes that all of a target's charts share, so that they can be held against each other.
struct Axes {
    step: u64,
    before_first: u64,
    last: u64,
    most_waste: u64,
}

impl Axes {
    fn of(target: &TargetSweep) -> Axes {
        let classes = target.allocators.iter().flat_map(|sweep| &sweep.classes);
        let most_waste =
            classes.clone().filter_map(SizeClass::most_waste).max().unwrap_or(0).max(2);
        let step = tables::step(target);
        Axes {
            step,
            before_first: classes
                .clone()
                .map(|class| class.from.saturating_sub(step))
                .min()
                .unwrap_or(0),
            last: classes.map(|class| class.to).max().unwrap_or(0),
            most_waste: most_waste.checked_next_power_of_two().unwrap_or(most_waste),
        }
    }

    fn requests(&self) -> u64 {
        self.last.saturating_sub(self.before_first).max(1)
    }

    fn x(&self, request: u64) -> f64 {
        LEFT + (RIGHT - LEFT) * request.saturating_sub(self.before_first) as f64
            / self.requests() as f64
    }

    fn y(&self, waste: u64) -> f64 {
        FLOOR - (FLOOR - CEILING) * waste as f64 / self.most_waste as f64
    }

    fn request_ticks(&self) -> Vec<(f64, u64)> {
        let step = self.requests().div_ceil(16).next_power_of_two();
        let requests = (self.before_first / step..self.last / step).map(|tick| (tick + 1) * step);
        requests.map(|request| (self.x(request), request)).collect()
    }
}

/// The sweep as one HTML page that needs no network.
pub fn html(report: &HeapReport) -> String {
    let body = Body { targets: report.targets.iter().map(section).collect() };
    page::page("heap", "Size classes and their waste", &report.errors, &body)
}

fn section(target: &TargetSweep) -> Section<'_> {
    let axes = Axes::of(target);
    Section {
        name: &target.target,
        facts: page::facts(&tables::facts(target)),
        overview: tables::overview(target).html(),
        table: tables::side_by_side(target, None).html(),
        charts: target.allocators.iter().map(|sweep| chart(sweep, &axes)).collect(),
        request_ticks: axes.request_ticks(),
        waste_ticks: [0, axes.most_waste / 2, axes.most_waste]
            .map(|waste| (axes.y(waste), waste))
            .into(),
    }
}

fn chart(sweep: &AllocatorSweep, axes: &Axes) -> Chart {
    let mut chart =
        Chart { title: tables::title(sweep), teeth: String::new(), classes: Vec::new() };
    let mut labelled_to = 0.0;
    for class in &sweep.classes {
        let (left, right) = (axes.x(class.from.saturating_sub(axes.step)), axes.x(class.to));
        if let Some((most, least)) = class.most_waste().zip(tables::waste(class, class.to)) {
            chart.teeth += &format!(
                "M{left:.1} {FLOOR}V{:.1}L{right:.1} {:.1}V{FLOOR}",
                axes.y(most),
                axes.y(least)
            );
        }
        let taken = words::or_unknown(class.footprint.or(class.usable));
        let [usable, footprint, waste] = tables::class_cells(class, class.from, class.to, None);
        let requests = words::span(class.from, class.to);
        let half = taken.len() as f64 * DIGIT_WIDTH / 2.0;
        let has_room = half * 2.0 < right - left && left.midpoint(right) - half > labelled_to + 4.0;
        if has_room {
            labelled_to = left.midpoint(right) + half;
        }
        chart.classes.push(ClassBar {
            x: left,
            width: right - left,
            label: if has_room { taken } else { String::new() },
            tooltip: format!(
                "request {requests}: usable {usable}, footprint {footprint}, waste {waste}"
            ),
        });
    }
    chart
}
