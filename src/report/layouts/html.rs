//! Layouts as a page: a card for each type, with its targets side by side.

use std::collections::BTreeSet;

use askama::Template;
use rayon::prelude::*;

use super::picture::{self, tone};
use super::rows::{Row, rows};
use super::{Options, bytes, facts, summary};
use crate::model::{Layout, Report, TargetReport};
use crate::report::{page, words};
use crate::words::some_of;

#[derive(Template)]
#[template(path = "layouts.html")]
struct Body<'a> {
    targets: Vec<About<'a>>,
    cards: Vec<Card<'a>>,
    /// Headings, each with its table.
    tables: Vec<(String, String)>,
}

struct About<'a> {
    name: &'a str,
    total: Option<String>,
    facts: String,
}

struct Card<'a> {
    keyword: String,
    name: &'a str,
    place: String,
    /// The largest on any target, as `waste` is.
    size: u64,
    waste: u64,
    /// What a search finds it by, besides its name.
    words: String,
    panels: String,
}

#[derive(Template)]
#[template(path = "panel.html")]
struct Panel<'a> {
    target: Option<&'a str>,
    measures: String,
    share: Option<String>,
    percent: u64,
    picture: String,
    rows: &'a [Row<'a>],
    facts: String,
    window: Option<Vec<String>>,
}

/// The report as one HTML page that needs no network.
pub fn html(report: &Report, options: &Options) -> String {
    let names_targets = report.targets.len() > 1;
    let types = super::options::by_type(report, |target| options.brief_and_full(&target.types).1);
    let mut body = Body {
        targets: report.targets.iter().map(about).collect(),
        cards: types.par_iter().map(|layouts| card(layouts, names_targets, options)).collect(),
        tables: Vec::new(),
    };
    for target in &report.targets {
        let brief = options.brief_and_full(&target.types).0;
        if !brief.is_empty() {
            let what = if options.summary { "Types" } else { "Types without members" };
            let table = summary::grid(&brief, facts::usual_evidence(target)).html();
            body.tables.push((format!("{what} on {}", target.target), table));
        }
        body.tables.extend(
            super::build::tables(target).into_iter().map(|(title, grid)| (title, grid.html())),
        );
        if !target.skipped.is_empty() {
            body.tables
                .push((format!("Skipped on {}", target.target), summary::skipped(target).html()));
        }
    }
    page::page("measure", &title(report), &report.errors, &body)
}

/// The pictures of layouts that will stand side by side, for another page.
pub(crate) fn pictures(layouts: &[&Layout]) -> Vec<String> {
    let (options, row_bytes) = (Options::default(), picture::row_bytes(layouts.iter().copied()));
    let draw = |layout: &&Layout| {
        page::render(&picture::draw(layout, &rows(layout, &options), row_bytes, &options))
    };
    layouts.iter().map(draw).collect()
}

fn title(report: &Report) -> String {
    match report.targets.first().map_or(&[][..], |target| &target.sources) {
        [] => "Layouts".to_owned(),
        sources => format!("Layouts of {}", some_of(sources, 2)),
    }
}

fn about(target: &TargetReport) -> About<'_> {
    About {
        name: &target.target,
        total: facts::total(target),
        facts: page::facts(&facts::about(target)),
    }
}

fn card<'a>(
    layouts: &[(&TargetReport, &'a Layout)],
    names_targets: bool,
    options: &Options,
) -> Card<'a> {
    let first = layouts[0].1;
    let each = layouts.iter().map(|(_, layout)| *layout);
    let members = each.clone().flat_map(Layout::leaves).filter_map(|member| member.name.as_deref());
    let words: BTreeSet<&str> = members.chain(first.file.as_deref()).collect();
    let row_bytes = picture::row_bytes(each.clone());
    let panel = |(target, layout): &(&TargetReport, &Layout)| {
        panel(target, layout, names_targets.then_some(&target.target), row_bytes, options)
    };
    Card {
        keyword: facts::keyword(first),
        name: &first.name,
        place: facts::place(first),
        size: each.clone().map(|layout| layout.size).max().unwrap_or(0),
        waste: each.map(|layout| layout.padding).max().unwrap_or(0),
        words: Vec::from_iter(words).join(" "),
        panels: layouts.iter().map(panel).collect(),
    }
}

fn panel(
    target: &TargetReport,
    layout: &Layout,
    name: Option<&str>,
    row_bytes: u64,
    options: &Options,
) -> String {
    let usual = facts::usual_evidence(target);
    let rows = rows(layout, options);
    page::render(&Panel {
        target: name,
        measures: facts::measures(layout, usual),
        share: (layout.padding > 0).then(|| words::percent(layout.padding, layout.size)),
        percent: layout.padding.saturating_mul(100).div_ceil(layout.size.max(1)),
        picture: page::render(&picture::draw(layout, &rows, row_bytes, options)),
        rows: &rows,
        facts: page::facts(&facts::closing(layout, usual)),
        window: bytes::window(layout, &rows, target.byte_order),
    })
}
