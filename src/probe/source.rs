//! Writes the source of discovery and of the probe.

use askama::Template;

use super::blame::Owner;
use super::macros::{identifiers, is_reserved, undefine};
use super::question::{Method, Questions, Style, Word};
use super::table::{Plan, Positions, Row};
use crate::toolchain::Toolchain;

const READERS_IN_GROUP: usize = 64;
const TEMPLATES: &str = concat!(
    include_str!("../../probes/questions.c"),
    include_str!("../../probes/table.c"),
    include_str!("../../probes/type_of.c"),
    include_str!("../../probes/typedef.c"),
);

/// A type that is declared after the user's source.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Addition {
    pub declarations: String,
    pub expression: String,
    /// Whether the expression is ours, so that no macro may change it.
    pub is_literal: bool,
}

impl Addition {
    fn hidden_macros(&self, is_cxx: bool) -> Vec<&str> {
        let names = identifiers(&self.expression).filter(|_| self.is_literal);
        names.filter(|name| !is_reserved(name, is_cxx) && !name.starts_with("__")).collect()
    }
}

#[derive(Template)]
#[template(path = "source.c", escape = "none")]
struct Opening<'a> {
    condition: &'a str,
    triple: &'a str,
    preamble: &'a [String],
    is_module: bool,
}

/// The proof of the target, then the lines that bring in the user's source.
pub(crate) fn opening(toolchain: &Toolchain, preamble: &[String], is_module: bool) -> String {
    Opening { condition: &toolchain.condition, triple: &toolchain.triple, preamble, is_module }
        .to_string()
}

#[derive(Template)]
#[template(path = "additions.c", escape = "none")]
struct Additions<'a> {
    additions: &'a [Addition],
    is_cxx: bool,
    is_blamed: bool,
}

/// Starts our own lines, and declares addition `n` as `layoutprobe_asked_n`. With `is_blamed`, `n`
/// is also the owner of its errors.
pub(crate) fn additions(additions: &[Addition], is_cxx: bool, is_blamed: bool) -> String {
    format!("{}\n", Additions { additions, is_cxx, is_blamed })
}

#[derive(Template)]
#[template(path = "questions.c", escape = "none")]
struct Probe<'a> {
    style: Style,
    questions: &'a Questions,
    chunks: Vec<Vec<Row<'a>>>,
    positions: Positions,
    image_tag: [u8; 8],
}

/// The C for the questions of `plan`.
pub(crate) fn questions(plan: &Plan, questions: &Questions, style: Style) -> String {
    let positions = Positions::of(plan, style.pointer_size);
    let frame = plan.frame(questions, style);
    let chunks = frame.chunks(questions, &positions, style.is_cxx);
    let mut text = undefine(questions.names.iter().map(String::as_str), TEMPLATES, style.is_cxx);
    // Writing to a string cannot fail.
    let _ = Probe { style, questions, chunks, positions, image_tag: plan.image_tag() }
        .render_into(&mut text);
    text + "\n"
}

#[derive(Template)]
#[template(path = "heap_table.c", escape = "none")]
struct HeapTable<'a> {
    chunks: [Vec<Row<'a>>; 1],
}

/// A whole probe that asks only the heap, about each of `sizes`.
pub(crate) fn heap_table(sizes: &[u64]) -> String {
    let words = super::table::heap_words(sizes);
    HeapTable { chunks: [words.iter().map(Row::plain).collect()] }.to_string()
}
