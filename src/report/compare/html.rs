//! A comparison as one self-contained page.

use askama::Template;
use rayon::prelude::*;

use super::document;
use crate::analysis::compare::{Cause, Column, Comparison, Difference};
use crate::model::Layout;
use crate::report::{layouts, page, words};

#[derive(Template)]
#[template(path = "compare.html")]
struct Body<'a> {
    comparison: &'a Comparison,
    targets: String,
    remarks: Vec<String>,
    cards: Vec<Card<'a>>,
}

struct Card<'a> {
    difference: &'a Difference,
    title: String,
    place: String,
    facts: String,
    /// Each distinct layout, with its picture.
    pictures: Vec<(&'a Column, String)>,
}

/// The comparison as one HTML page that needs no network.
pub fn html(comparison: &Comparison) -> String {
    let body = Body {
        comparison,
        targets: document::targets(comparison).html(),
        remarks: document::remarks(comparison),
        cards: comparison.differences.par_iter().map(card).collect(),
    };
    page::page(
        "compare",
        document::verdict(comparison).trim_end_matches('.'),
        &comparison.errors,
        &body,
    )
}

fn types(cause: &Cause) -> String {
    words::count(cause.types.len() as u64, "type")
}

fn card(difference: &Difference) -> Card<'_> {
    let (title, place) = document::title(difference);
    let distinct: Vec<&Layout> = difference.columns.iter().map(|column| &column.layout).collect();
    let pictures: Vec<(&Column, String)> =
        difference.columns.iter().zip(layouts::pictures(&distinct)).collect();
    Card { difference, title, place, facts: document::facts(difference, false).html(), pictures }
}
