//! Smaller orders for a terminal.

use anstyle::{AnsiColor, Style};

use super::wording;
use crate::analysis::reorder::Reordering;
use crate::report::markup::terminal;

/// Each type's savings and new declaration, with ANSI styles.
pub fn text(reordering: &Reordering) -> String {
    let (bold, dim, moved) =
        (Style::new().bold(), Style::new().dimmed(), AnsiColor::Green.on_default());
    let mut out = String::new();
    for same_type in reordering.by_type() {
        let place = wording::place(&same_type[0]);
        out += &format!(
            "{bold}{}{bold:#}  {dim}{}{dim:#}\n",
            terminal(&same_type[0].name),
            terminal(&place)
        );
        out += &wording::savings(same_type).text("  ");
        for declaration in wording::declarations(same_type) {
            out.push('\n');
            for line in declaration.lines() {
                let style = if line.ends_with("// moved") { moved } else { Style::new() };
                out += &format!("  {style}{}{style:#}\n", terminal(line));
            }
        }
        out.extend(
            wording::notes(same_type).iter().map(|note| format!("  note: {}\n", terminal(note))),
        );
        out.push('\n');
    }
    if !reordering.declined.is_empty() {
        out += &format!("{bold}No suggestion{bold:#}\n");
        out.extend(
            wording::declined(reordering).iter().map(|line| format!("  {}\n", terminal(line))),
        );
        out.push('\n');
    }
    out += &format!("{bold}{}{bold:#}\n", terminal(&wording::verdict(reordering)));
    if !reordering.suggestions.is_empty() {
        out.extend(wording::CAUTION.map(|line| format!("{line}\n")));
    }
    out
}
