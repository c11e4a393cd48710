//! A comparison for a terminal.

use anstyle::{AnsiColor, Style};

use super::{Detail, wording};
use crate::analysis::compare::Comparison;
use crate::report::markup::terminal;

/// The comparison as aligned text, with ANSI styles.
pub fn text(comparison: &Comparison, detail: Detail) -> String {
    let (bold, dim, why) =
        (Style::new().bold(), Style::new().dimmed(), AnsiColor::Yellow.on_default());
    let mut out = wording::targets(comparison).text("");
    for difference in comparison.differences.iter().filter(|_| detail == Detail::Types) {
        let (title, place) = wording::title(difference);
        let place =
            if place.is_empty() { place } else { format!("  {dim}{}{dim:#}", terminal(&place)) };
        out += &format!("\n{bold}{}{bold:#}{place}\n", terminal(&title));
        out += &wording::facts(difference, true).text("  ");
        for reason in &difference.reasons {
            out += &format!("  {why}why:{why:#} {}\n", terminal(&reason.sentence()));
        }
    }
    if comparison.differences.len() > usize::from(detail == Detail::Types) {
        out +=
            &format!("\n{bold}Causes{bold:#}, with the number of types that each makes differ\n");
        let width = comparison.causes.first().map_or(0, |most| most.types.len().to_string().len());
        for cause in &comparison.causes {
            out += &format!("  {:>width$}  {}\n", cause.types.len(), terminal(&cause.cause));
            out += &format!(
                "  {:>width$}    {dim}{}{dim:#}\n",
                "",
                terminal(&wording::examples(cause))
            );
        }
    }
    out.push('\n');
    out.extend(wording::remarks(comparison).iter().map(|line| format!("{}\n", terminal(line))));
    out + &format!("{bold}{}{bold:#}\n", wording::verdict(comparison))
}
