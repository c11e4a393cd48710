//! One type as a picture that stands alone.

use askama::Template;
use unicode_width::UnicodeWidthStr;

use super::picture::{self, text_room, text_width};
use super::rows::{Row, marked_evidence, rows};
use super::{Options, facts};
use crate::error::{Error, Result};
use crate::model::{Layout, Report, TargetReport};
use crate::report::words::Fact;
use crate::report::{page, words};

const MARGIN: usize = 24;
/// Where the heading of each target stands.
const TOP: usize = 62;
const LINE: usize = 16;
/// The room for the labels of the footer.
const LABEL: usize = 66;
/// Targets beyond this many start a new row.
const ACROSS: usize = 3;

#[derive(Template)]
#[template(path = "sheet.svg")]
struct Sheet {
    keyword: String,
    name: String,
    width: usize,
    height: usize,
    columns: Vec<Column>,
}

/// The type on one target.
struct Column {
    x: usize,
    y: usize,
    width: usize,
    height: usize,
    heading: String,
    picture: String,
    footer: Vec<(usize, Fact)>,
}

/// The report's one type as an SVG picture, with its targets side by side.
///
/// # Errors
/// If the report holds no type, or several.
pub fn svg(report: &Report, options: &Options) -> Result<String> {
    let types = super::options::by_type(report, |target| target.types.iter().collect());
    let [layouts] = types.as_slice() else { return Err(not_one_type(report, &types)) };
    let row_bytes = picture::row_bytes(layouts.iter().map(|(_, layout)| *layout));
    let mut columns: Vec<Column> =
        layouts.iter().map(|(target, layout)| column(target, layout, row_bytes, options)).collect();

    let step = columns.iter().map(|column| column.width).max().unwrap_or(0) + MARGIN;
    let mut height = TOP;
    for row in columns.chunks_mut(ACROSS) {
        for (index, column) in row.iter_mut().enumerate() {
            (column.x, column.y) = (MARGIN + index * step, height);
        }
        height += row.iter().map(|column| column.height).max().unwrap_or(0) + 2 * MARGIN;
    }
    let width = MARGIN + columns.len().min(ACROSS) * step;
    let keyword = facts::keyword(layouts[0].1);
    let name =
        words::shorten(&layouts[0].1.name, text_room(width - 2 * MARGIN, 17) - keyword.len());
    Ok(page::render(&Sheet { keyword, name, width, height: height - MARGIN, columns }) + "\n")
}

fn not_one_type(report: &Report, types: &[Vec<(&TargetReport, &Layout)>]) -> Error {
    let Some(first) = types.first() else {
        let skipped = report.targets.iter().flat_map(|target| &target.skipped).next();
        let reason =
            skipped.map(|entry| format!(": `{}` was skipped: {}", entry.name, entry.reason));
        return Error::Input(format!("there is no type to draw{}", reason.unwrap_or_default()));
    };
    Error::Input(format!(
        "an SVG picture shows one type, and there are {}: pick one, as in --type '{}', or use \
         --format html",
        types.len(),
        first[0].1.name
    ))
}

fn column(target: &TargetReport, layout: &Layout, row_bytes: u64, options: &Options) -> Column {
    let usual = facts::usual_evidence(target);
    let rows = rows(layout, options);
    let picture = picture::draw(layout, &rows, row_bytes, options);
    let heading = format!("{} on {}", facts::measures(layout, usual), target.target);
    let width = picture.width.max(text_width(heading.width(), 12));

    let mut previous = "";
    let lines = footer(target, layout, &rows).into_iter().flat_map(|(label, text)| {
        let first = if std::mem::replace(&mut previous, label) == label { "" } else { label };
        let labels = std::iter::once(first).chain(std::iter::repeat(""));
        labels.zip(words::wrap(text.split_whitespace(), " ", text_room(width - LABEL, 11)))
    });
    let footer: Vec<(usize, Fact)> =
        (3..).map(|line| picture.height + line * LINE - 6).zip(lines).collect();
    let height = footer.last().map_or(picture.height, |(y, _)| *y);
    Column { x: 0, y: 0, width, height, heading, picture: page::render(&picture), footer }
}

/// What a table would say in its remarks and its heading, since a picture has neither.
fn footer(target: &TargetReport, layout: &Layout, rows: &[Row]) -> Vec<Fact> {
    let explained = rows.iter().filter(|row| row.member().is_none() && !row.remarks.is_empty());
    let why = explained.map(|row| {
        ("why", format!("{} at {}: {}", row.name(), row.offset(), row.remarks.join("; ")))
    });
    let mut footer = facts::closing(layout, facts::usual_evidence(target));
    footer.extend(why);
    footer.extend(facts::provenance(target).into_iter().filter(|(label, _)| *label != "heap"));
    let marked: Vec<String> = rows
        .iter()
        .filter_map(|row| {
            Some(format!("{}: {}", row.name(), marked_evidence(row.member()?, layout)?.name()))
        })
        .collect();
    footer.extend((!marked.is_empty()).then(|| ("marked", marked.join("; "))));
    footer
}
