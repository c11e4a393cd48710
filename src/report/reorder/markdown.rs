//! Smaller orders in Markdown.

use super::wording;
use crate::analysis::reorder::Reordering;
use crate::report::markup;

/// Each type's savings and new declaration, as a Markdown document.
pub fn markdown(reordering: &Reordering) -> String {
    let item = |line: &str| format!("- {}\n", markup::markdown(&line.replace('`', "")));
    let mut out =
        format!("# Smaller member orders\n\n{}\n", markup::markdown(&wording::verdict(reordering)));
    if !reordering.suggestions.is_empty() {
        out += &format!("\n{}\n", wording::CAUTION.join("\n"));
    }
    for same_type in reordering.by_type() {
        let (name, place) = (
            markup::markdown(&same_type[0].name),
            markup::markdown(&wording::place(&same_type[0])),
        );
        out += &format!("\n## {name}\n\n({place})\n\n{}", wording::savings(same_type).markdown());
        for declaration in wording::declarations(same_type) {
            // An indented block, since no text inside can end one.
            out.push('\n');
            out.extend(declaration.lines().map(|line| format!("    {}\n", markup::terminal(line))));
        }
        out.extend(wording::notes(same_type).into_iter().map(|note| format!("\n{}", item(note))));
    }
    if !reordering.declined.is_empty() {
        out += "\n## No suggestion\n\n";
        out.extend(wording::declined(reordering).iter().map(|line| item(line)));
    }
    out
}
