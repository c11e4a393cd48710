//! Layouts as text and Markdown.

use rayon::prelude::*;

use super::rows::rows;
use super::{Options, Sort, build, bytes, facts, members, summary};
use crate::model::{Layout, Report, TargetReport};
use crate::report::document::{Block, Document, Format};
use crate::report::line::{BOLD, Line, PLAIN};

/// With more types than this, the ranking is the place to start, and it has this many rows.
const MANY: usize = 40;
const RANKED: usize = 15;

/// The report as a terminal shows it.
pub fn text(report: &Report, options: &Options) -> String {
    render(report, options, Format::Text { color: options.color })
}

/// The report as Markdown: a section for each target, and a table for each type.
pub fn markdown(report: &Report, options: &Options) -> String {
    render(report, options, Format::Markdown)
}

fn render(report: &Report, options: &Options, format: Format) -> String {
    format.render(report.targets.iter().flat_map(|target| of_target(target, options, format)))
}

fn of_target(target: &TargetReport, options: &Options, format: Format) -> Document {
    let name = Line::new(BOLD.underline(), &target.target);
    let (title, about) = match format.is_text() {
        true => (name.gap().put(PLAIN, facts::machine(target)), facts::provenance(target)),
        false => (name, facts::about(target)),
    };
    let mut document = vec![Block::Heading(2, title, String::new()), Block::Facts(about)];

    if options.ranking && options.shows_all() && target.types.len() > MANY {
        let worst = Options {
            sort: Some(Sort::DeepWaste),
            top: Some(RANKED),
            min_waste: 1,
            ..options.clone()
        }
        .ordered(&target.types);
        let grid = Block::Table(summary::grid(&worst, facts::usual_evidence(target)));
        document.extend(
            [Block::heading(3, "most waste"), grid].into_iter().filter(|_| !worst.is_empty()),
        );
    }
    let (brief, full) = options.brief_and_full(&target.types);
    let mut overview = vec![Block::Break];
    if !brief.is_empty() {
        overview.push(Block::Table(summary::grid(&brief, facts::usual_evidence(target))));
    }
    let types = full.par_iter().flat_map_iter(|layout| of_type(layout, target, options, format));
    document.extend(format.ranked([overview, types.collect()]));

    if !target.skipped.is_empty() && format.is_text() {
        let title = Line::new(members::WASTE.bold(), "skipped");
        let lines = target.skipped.iter().map(|entry| {
            Line::new(BOLD, &entry.name)
                .put(PLAIN, format!(": {}", entry.reason).replace('\n', " "))
        });
        document.extend([Block::Heading(3, title, String::new()), Block::list(lines)]);
    } else if !target.skipped.is_empty() {
        document.extend([Block::heading(3, "Skipped"), Block::Table(summary::skipped(target))]);
    }
    for (title, grid) in build::tables(target) {
        document.extend([
            Block::Heading(3, Line::new(members::WASTE.bold(), &title), String::new()),
            Block::Table(grid),
        ]);
    }
    if let Some(total) = facts::total(target) {
        let stop = if format.is_text() { "" } else { "." };
        document.extend([Block::Break, Block::sentence(total + stop)]);
    }
    document
}

fn of_type(layout: &Layout, target: &TargetReport, options: &Options, format: Format) -> Document {
    let usual = facts::usual_evidence(target);
    let title = Line::from(facts::keyword(layout)).put(BOLD, &layout.name);
    let (measures, place) = (facts::measures(layout, usual), facts::place(layout));
    let mut document = if format.is_text() {
        vec![Block::Heading(3, title.gap().put(PLAIN, measures), place)]
    } else {
        let lead = if place.is_empty() { "" } else { ", declared at " };
        vec![Block::Heading(3, title, String::new()), Block::sentence(measures + lead + &place)]
    };
    let rows = rows(layout, options);
    document.extend((!rows.is_empty()).then(|| match format.is_text() {
        true => Block::Paragraph(members::lines(&rows, options)),
        false => Block::Table(members::grid(&rows)),
    }));
    let window = bytes::window(layout, &rows, target.byte_order);
    let window = window.map(|lines| Block::Code(lines.iter().map(Line::from).collect()));
    let closing = vec![Block::Facts(facts::closing(layout, usual))];
    document.extend(format.ranked([Vec::from_iter(window), closing]));
    document
}
