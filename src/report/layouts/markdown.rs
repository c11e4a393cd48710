//! Layouts as GitHub-flavoured Markdown.

use super::rows::{Row, rows};
use super::{Options, bytes, facts, summary};
use crate::model::{Layout, Report, TargetReport};
use crate::report::grid::Grid;
use crate::report::{markup, words};

/// The report as Markdown: a section for each target, and a table for each type.
pub fn markdown(report: &Report, options: &Options) -> String {
    let mut blocks = Vec::new();
    for target in &report.targets {
        let usual = facts::usual_evidence(target);
        blocks.push(format!("## {}\n", markup::markdown(&target.target)));
        blocks.push(words::facts_markdown(&facts::about(target)));
        let (brief, full) = options.brief_and_full(&target.types);
        if !brief.is_empty() {
            blocks.push(summary::grid(&brief, usual).markdown());
        }
        blocks.extend(full.iter().flat_map(|layout| type_blocks(layout, target, options)));
        if !target.skipped.is_empty() {
            blocks.extend(["### Skipped\n".to_owned(), summary::skipped(target).markdown()]);
        }
        blocks.extend(facts::total(target).map(|total| total + ".\n"));
    }
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n")
}

fn type_blocks(layout: &Layout, target: &TargetReport, options: &Options) -> Vec<String> {
    let usual = facts::usual_evidence(target);
    let place = facts::place(layout);
    let place = if place.is_empty() {
        place
    } else {
        format!(", declared at {}", markup::markdown(&place))
    };
    let rows = rows(layout, options);
    // An indented block has no fence that a name could close.
    let code = |line: &String| -> String { format!("    {}\n", markup::terminal(line)) };
    let window = bytes::window(layout, &rows, target.byte_order);
    vec![
        format!("### {}{}\n", facts::keyword(layout), markup::markdown(&layout.name)),
        format!("{}{place}\n", facts::measures(layout, usual)),
        if rows.is_empty() { String::new() } else { table(&rows).markdown() },
        window.iter().flatten().map(code).collect(),
        words::facts_markdown(&facts::closing(layout, usual)),
    ]
}

fn table(rows: &[Row]) -> Grid {
    let mut grid = Grid::new(["offset", "size", "member", "type", "remarks"]).numeric([0, 1]);
    for row in rows {
        // Markdown collapses ordinary spaces.
        let name = row.guide.replace(' ', "\u{a0}") + &row.name();
        grid.push(vec![row.offset(), row.size(), name, row.type_name(), row.remarks_with_line()]);
        for slot in row.slots() {
            let function = format!("{} {}", slot.index, slot.function);
            grid.push(vec![String::new(), String::new(), String::new(), function, slot.remark]);
        }
    }
    grid
}
