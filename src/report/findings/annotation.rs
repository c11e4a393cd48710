//! Findings as messages at source lines, which every format but JSON is made from.

use std::path::Path;

use anstyle::AnsiColor;

use crate::config::compile_commands::paths;
use crate::model::Failure;
use crate::report::document::{Block, Format};
use crate::report::line::{BOLD, DIM, Line};
use crate::tables::Place;

/// A result that can be shown at source lines.
pub trait Annotated {
    /// Its messages.
    fn annotations(&self) -> Annotations<'_>;
}

/// The messages of one result.
pub struct Annotations<'a> {
    pub(super) list: Vec<Annotation>,
    pub(super) notes: Vec<String>,
    pub(super) errors: &'a [Failure],
    /// The verdict, in one line.
    pub(super) summary: String,
}

/// All that was found about one type, on the targets that agree on it.
pub(super) struct Annotation {
    pub rule: &'static Category,
    pub place: Place,
    pub title: String,
    pub lines: Vec<String>,
}

/// What SARIF calls a rule.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Category {
    pub id: &'static str,
    pub description: &'static str,
}

/// `on all 3 targets`, `on avr, host`.
pub(super) fn on_targets(some: &[&str], all: usize) -> String {
    if some.len() == all && all > 1 {
        format!("on all {all} targets")
    } else {
        format!("on {}", some.join(", "))
    }
}

impl Annotation {
    /// Its file as a code host names it: from the top of the checkout, with `/`.
    pub fn file_in(&self, checkout: &Path) -> String {
        paths::relative(&std::path::absolute(&self.place.file).unwrap_or_default(), checkout)
    }
}

impl Annotations<'_> {
    pub(super) fn text(&self) -> String {
        let mut document = Vec::new();
        for Annotation { place, title, lines, .. } in &self.list {
            let place = match place.file.to_string_lossy().as_ref() {
                "" => String::new(),
                file => format!("{file}:{}: ", place.line),
            };
            document.push(Block::Heading(2, Line::from(place).put(BOLD, title), String::new()));
            document.push(Block::list(lines));
        }
        let notes = self.notes.iter().map(|note| Line::new(DIM, format!("note: {note}")));
        let passed = self.list.is_empty() && self.errors.is_empty();
        let color = if passed { AnsiColor::Green } else { AnsiColor::Red }.on_default();
        let verdict = Block::sentence(Line::new(color, &self.summary));
        document.extend([Block::Break, Block::list(notes), verdict]);
        Format::STYLED.render(document)
    }
}
