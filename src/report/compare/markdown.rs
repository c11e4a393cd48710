//! A comparison in Markdown.

use super::{Detail, wording};
use crate::analysis::compare::Comparison;
use crate::report::grid::Grid;
use crate::report::markup;

/// A sentence whose code stands between backticks. Its words are all escaped, so the backticks go.
fn prose(sentence: &str) -> String {
    markup::markdown(&sentence.replace('`', ""))
}

/// The comparison as a Markdown document, with the causes first.
pub fn markdown(comparison: &Comparison, detail: Detail) -> String {
    let mut out = format!("# Layout comparison\n\n{}\n\n", wording::verdict(comparison));
    out += &wording::targets(comparison).markdown();
    out.extend(wording::remarks(comparison).iter().map(|line| format!("\n{}\n", prose(line))));
    if !comparison.causes.is_empty() {
        let mut grid = Grid::new(["types", "cause", "such as"]).numeric([0]);
        for cause in &comparison.causes {
            grid.push(vec![
                cause.types.len().to_string(),
                cause.cause.replace('`', ""),
                wording::examples(cause),
            ]);
        }
        out += &format!("\n## Causes\n\n{}", grid.markdown());
    }
    for difference in comparison.differences.iter().filter(|_| detail == Detail::Types) {
        let (title, place) = wording::title(difference);
        out += &format!("\n## {}\n\n", markup::markdown(&title));
        if !place.is_empty() {
            out += &format!("({})\n\n", markup::markdown(&place));
        }
        out += &format!("{}\n", wording::facts(difference, false).markdown());
        out.extend(
            difference
                .reasons
                .iter()
                .map(|reason| format!("- Why: {}\n", prose(&reason.sentence()))),
        );
    }
    out
}
