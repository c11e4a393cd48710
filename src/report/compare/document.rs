//! A comparison as text and Markdown.

use anstyle::AnsiColor;

use crate::analysis::compare::{Cause, ComparedTarget, Comparison, Difference};
use crate::model::{Evidence, Runner};
use crate::report::document::{Block, Document, Format};
use crate::report::grid::{Grid, row};
use crate::report::line::{BOLD, DIM, Line, PLAIN};
use crate::report::words::{self, or_empty};
use crate::words::{counted, grouped, some_of};

/// How many names a list shows before it counts the rest.
const NAMES_SHOWN: usize = 5;

/// How much of a comparison to show.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Each type that differs, then the causes.
    Types,
    /// Only the causes.
    Causes,
}

/// The comparison as aligned text, with ANSI styles.
pub fn text(comparison: &Comparison, detail: Detail) -> String {
    render(comparison, detail, Format::STYLED)
}

/// The comparison as a Markdown document, with the causes first.
pub fn markdown(comparison: &Comparison, detail: Detail) -> String {
    render(comparison, detail, Format::Markdown)
}

fn render(comparison: &Comparison, detail: Detail, format: Format) -> String {
    let shown = if detail == Detail::Types { &comparison.differences[..] } else { &[] };
    let types = shown.iter().flat_map(|difference| of_type(difference, format)).collect();
    // On a terminal, the reasons of a lone type already stand at the end.
    let is_repeat = format.is_text() && shown.len() == 1;
    let causes = causes(if is_repeat { &[] } else { &comparison.causes }, format);
    let mut notes = vec![Block::Break];
    notes.extend(remarks(comparison).iter().map(|line| Block::sentence(format.prose(line))));

    let mut body = vec![Block::Table(targets(comparison))];
    body.extend(format.ranked([notes, causes, types]));
    let verdict = vec![Block::sentence(Line::new(BOLD, verdict(comparison)))];
    let title = Block::Caption(1, "Layout comparison");
    format.render([title].into_iter().chain(format.ranked([verdict, body])))
}

fn of_type(difference: &Difference, format: Format) -> [Block; 3] {
    let (title, place) = title(difference);
    let why = difference.reasons.iter().map(|reason| {
        Line::new(AnsiColor::Yellow.on_default(), if format.is_text() { "why: " } else { "Why: " })
            .put(PLAIN, format.prose(&reason.sentence()))
    });
    let table = Block::Table(facts(difference, format.is_text()));
    [Block::Heading(2, Line::new(BOLD, title), place), table, Block::list(why)]
}

fn causes(causes: &[Cause], format: Format) -> Document {
    let Some(most) = causes.first() else { return Vec::new() };
    if format.is_text() {
        let width = most.types.len().to_string().len();
        let lines = causes.iter().flat_map(|cause| {
            let count = format!("{:>width$}  {}", cause.types.len(), cause.cause);
            [count.into(), Line::default().at(width + 4).put(DIM, examples(cause))]
        });
        let title = Line::new(BOLD, "Causes")
            .put(PLAIN, ", with the number of types that each makes differ");
        return vec![Block::Heading(2, title, String::new()), Block::list(lines)];
    }
    let mut grid = Grid::new(["types", "cause", "such as"]).numeric([0]);
    for cause in causes {
        grid.push(row![cause.types.len(), format.prose(&cause.cause), examples(cause)]);
    }
    vec![Block::heading(2, "Causes"), Block::Table(grid)]
}

/// The compiler, flags and runner of each target.
pub(super) fn targets(comparison: &Comparison) -> Grid {
    let mut grid = Grid::new(["target", "compiler", "probe"]);
    for ComparedTarget { target, compiler, runner, report, binary, .. } in &comparison.targets {
        let flags: String =
            compiler.flags.iter().filter(|_| !binary).map(|flag| format!(" {flag}")).collect();
        let how = match runner {
            _ if *binary => "none: read from the debug info".to_owned(),
            Runner::None => "read from the object file".to_owned(),
            Runner::Native => "run natively".to_owned(),
            runner => format!("run by {runner}"),
        };
        let saved = report.as_ref().map(|file| format!(", saved in {file}")).unwrap_or_default();
        let compiler = format!("{} {}{flags}", compiler.family, compiler.version);
        grid.push(row![target, compiler, how + &saved]);
    }
    grid
}

/// `struct packet`, and its place in the source if known.
pub(super) fn title(difference: &Difference) -> (String, String) {
    let first = difference.columns.first().map(|first| &first.layout);
    let mut remarks = Vec::from_iter(first.map(|first| words::place(&first.file, first.line)));
    remarks.retain(|place| !place.is_empty());
    for weak in [Evidence::DebugInfo, Evidence::Model].map(Evidence::name) {
        if difference.columns.iter().any(|column| column.evidence.contains(&weak)) {
            remarks.push(format!("evidence: {weak}"));
        }
    }
    (words::keyword(difference.kind, &difference.name) + &difference.name, remarks.join(", "))
}

/// The facts that differ. With `stacked`, the targets of one column stand under one another.
pub(super) fn facts(difference: &Difference, stacked: bool) -> Grid {
    let line = |left: [&str; 2], cells: Vec<String>| [row![left[0], left[1]], cells].concat();
    let targets = || difference.columns.iter().map(|column| &column.targets);
    let nth =
        |index: usize| line(["", ""], targets().map(|all| or_empty(all.get(index))).collect());
    let joined = line(["member", "fact"], targets().map(|names| names.join(", ")).collect());
    let mut grid = Grid::new(if stacked { nth(0) } else { joined }).numbers_from(2);
    for index in 1..targets().map(Vec::len).max().filter(|_| stacked).unwrap_or(0) {
        grid.push_styled(DIM, nth(index));
    }
    let mut last = None;
    for row in &difference.rows {
        let member = row.member.as_deref().filter(|member| !stacked || last != Some(*member));
        let values = row.values.iter().map(|value| value.as_deref().unwrap_or("-").to_owned());
        grid.push(line([member.unwrap_or(""), row.fact_name()], values.collect()));
        last = row.member.as_deref();
    }
    grid
}

/// The first few types that a cause makes differ.
pub(super) fn examples(cause: &Cause) -> String {
    some_of(&cause.types, NAMES_SHOWN)
}

/// What to know besides the differences, a sentence each.
pub(super) fn remarks(comparison: &Comparison) -> Vec<String> {
    let mut lines = Vec::new();
    let absences = comparison
        .missing
        .iter()
        .map(|missing| ((&missing.targets, &missing.reason), missing.name.clone()));
    for ((targets, reason), types) in grouped(absences) {
        let (targets, types) = (targets.join(", "), some_of(&types, NAMES_SHOWN));
        lines.push(match reason {
            Some(reason) => format!("Skipped on {targets} ({reason}): {types}"),
            None => format!("Absent from {targets}: {types}"),
        });
    }
    if !comparison.differences.is_empty() {
        lines.extend(
            comparison.identical_targets.iter().map(|set| format!("Identical: {}", set.join(", "))),
        );
    }
    lines.extend(comparison.notes.iter().map(|note| format!("Note: {note}")));
    for target in &comparison.targets {
        lines.extend(target.notes.iter().map(|note| format!("Note on {}: {note}", target.target)));
    }
    lines
}

/// The outcome in one sentence.
pub(super) fn verdict(comparison: &Comparison) -> String {
    let types = counted(comparison.compared as u64, "type");
    let targets = counted(comparison.targets.len() as u64, "target");
    let rest = match comparison.differences.iter().filter(|each| !each.settled).count() {
        0 => String::new(),
        unsettled => format!("; for {unsettled} the cause is not wholly settled"),
    };
    match comparison.differences.len() {
        _ if comparison.targets.len() < 2 => {
            "Nothing was compared: that takes two targets.".to_owned()
        }
        _ if comparison.compared == 0 => {
            "Nothing was compared: the targets have no type in common.".to_owned()
        }
        0 => format!("No differences in {types} on {targets}."),
        1 => format!("1 of {types} differs on {targets}{rest}."),
        differing => format!("{differing} of {types} differ on {targets}{rest}."),
    }
}
