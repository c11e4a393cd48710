//! Renders what lies at an offset.

use super::document::{Block, Format};
use super::grid::{Grid, row};
use crate::analysis::at::{Found, Match};
use crate::words::{abridged, counted};

/// For a terminal.
pub fn text(found: &Found) -> String {
    render(found, Format::STYLED)
}

/// As Markdown.
pub fn markdown(found: &Found) -> String {
    render(found, Format::Markdown)
}

fn render(found: &Found, format: Format) -> String {
    let (mut document, offset) = (Vec::new(), found.offset);
    for (index, target) in found.targets.iter().enumerate() {
        if found.targets[..index].contains(target) {
            continue;
        }
        document.push(Block::heading(2, &format!("offset {offset} ({offset:#x}) on {target}")));
        let headings = ["type", "member", "offset", "size", "member's type", "evidence", ""];
        let mut grid = Grid::new(headings).numeric([2, 3]);
        let matches = Vec::from_iter(found.matches.iter().filter(|own| own.target == *target));
        for own in &matches {
            let path = own.path.as_deref().unwrap_or("(padding)");
            let (of, evidence) = (own.member_type.as_deref().unwrap_or(""), own.evidence.name());
            let remarks = remarks(own, offset);
            grid.push(row![own.type_name, path, own.offset, own.size, of, evidence, remarks]);
        }
        let past_end = found.past_end.iter().filter(|own| own.target == *target);
        let mut lines = Vec::from_iter(past_end.map(|own| {
            let (name, size) = (&own.type_name, counted(own.size, "byte"));
            format!("It is past the end of {name}, which has {size} ({}).", own.evidence.name())
        }));
        if !matches.is_empty() {
            document.push(Block::Table(grid));
        } else if lines.is_empty() {
            lines.push("No member starts there.".to_owned());
        }
        let skipped = found.skipped.iter().filter(|own| own.target == *target);
        let skipped = skipped.map(|own| format!("skipped {}: {}", own.type_name, own.reason));
        lines.extend(abridged(skipped, 5));
        document.push(Block::list(lines));
    }
    format.render(document)
}

fn remarks(own: &Match, offset: u64) -> String {
    let bits = own.bit_offset.zip(own.bit_size);
    let is_inside = own.path.is_some() && bits.is_none() && offset > own.offset;
    let all = [
        is_inside.then(|| format!("{} into it", counted(offset - own.offset, "byte"))),
        bits.map(|(first, width)| format!("{} from bit {}", counted(width, "bit"), first % 8)),
        own.after.as_ref().map(|path| format!("after {path}")),
        own.bases.last().map(|base| format!("in the base {base}")),
        own.flexible.then(|| "in a flexible array".to_owned()),
        own.closed.then(|| "the layout holds no members for it".to_owned()),
    ];
    Vec::from_iter(all.into_iter().flatten()).join("; ")
}
