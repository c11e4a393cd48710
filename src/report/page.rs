//! The frame that every HTML page shares: one file, with its styles and script inside.

use askama::Template;

use super::markup;
use super::words::Fact;
use crate::model::Failure;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    command: &'a str,
    title: &'a str,
    failures: &'a [Failure],
    body: String,
}

#[derive(Template)]
#[template(path = "facts.html")]
struct Facts<'a> {
    facts: &'a [Fact],
}

/// A whole page for the result of `command`.
pub(crate) fn page(
    command: &str,
    title: &str,
    failures: &[Failure],
    body: &impl Template,
) -> String {
    render(&Page { command, title, failures, body: render(body) })
}

/// Facts as a list of terms.
pub(crate) fn facts(facts: &[Fact]) -> String {
    render(&Facts { facts })
}

/// A template's markup, in which the template has escaped each value.
pub(crate) fn render(template: &impl Template) -> String {
    // Strings and numbers, written to memory, cannot fail.
    markup::printable(template.render().unwrap_or_default())
}
