//! The tables of all targets side by side, as Markdown and as CSV.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::fold;
use crate::model::{Compiler, Layout, Member};
use crate::report::grid::Grid;
use crate::report::markup;
use crate::report::words::count;
use crate::tables::Table;
use crate::words::and_more;

const MARKDOWN_MARKER: &str = "<!-- Written by `layoutprobe table update`. Do not edit. -->";

const COLUMNS: [&str; 15] = [
    "type",
    "target",
    "member",
    "kind",
    "member_type",
    "offset",
    "size",
    "align",
    "padding",
    "bit_offset",
    "bit_size",
    "mask",
    "byte_order",
    "evidence",
    "heap",
];

/// One of the files that show every target.
pub struct Overview {
    /// Its name in the folder of tables.
    pub file_name: &'static str,
    /// Writes it.
    pub render: fn(&[Table]) -> String,
    /// Whether a text is what `render` wrote, for any tables.
    pub is_ours: fn(&str) -> bool,
}

impl Overview {
    /// The Markdown and the CSV.
    pub const ALL: [Overview; 2] = [
        Overview {
            file_name: "layouts.md",
            render: markdown,
            is_ours: |text| text.starts_with(MARKDOWN_MARKER),
        },
        Overview {
            file_name: "layouts.csv",
            render: csv,
            is_ours: |text| text.starts_with(&COLUMNS.join(",")),
        },
    ];
}

fn names(tables: &[Table]) -> BTreeSet<&str> {
    tables.iter().flat_map(Table::names).collect()
}

/// One row for each type and each member on each target, so that a new target only adds lines.
pub fn csv(tables: &[Table]) -> String {
    let number = |value: Option<u64>| value.map(|value| value.to_string()).unwrap_or_default();
    let mut grid = Grid::new(COLUMNS);
    for (name, table) in
        names(tables).into_iter().flat_map(|name| tables.iter().map(move |table| (name, table)))
    {
        for layout in table.named(name) {
            let mut push = |cells: [&str; 13]| {
                grid.push(
                    [name, &table.target].iter().chain(&cells).map(|cell| (*cell).into()).collect(),
                )
            };
            let (size, align, padding) =
                (layout.size.to_string(), number(layout.align), layout.padding.to_string());
            let heap: Vec<String> =
                heap_rows(layout).map(|(what, figure)| format!("{what}: {figure}")).collect();
            let (kind, evidence) = (layout.kind.name(), layout.evidence.name());
            push([
                "",
                kind,
                "",
                "",
                &size,
                &align,
                &padding,
                "",
                "",
                "",
                "",
                evidence,
                &heap.join("; "),
            ]);
            for (path, member) in layout.member_paths() {
                push([
                    &path,
                    member.kind.name(),
                    member.type_name.as_deref().unwrap_or_default(),
                    &member.offset.to_string(),
                    &member.size.to_string(),
                    "",
                    "",
                    &number(member.bit_offset),
                    &number(member.bit_size),
                    member.mask.as_deref().unwrap_or_default(),
                    member.byte_order.map_or("", |order| order.name()),
                    member.evidence.map_or(evidence, |own| own.name()),
                    "",
                ]);
            }
        }
    }
    grid.csv()
}

/// A section for each type, in which targets with the same figures share a column.
pub fn markdown(tables: &[Table]) -> String {
    let sections: String =
        names(tables).into_par_iter().map(|name| section(name, tables)).collect();
    format!(
        "{MARKDOWN_MARKER}\n# Layouts\n\n{}\nFigures are in bytes. A member reads `offset +size`, \
         and a bit-field \
         `bit first +width (mask)`.\n{sections}{}",
        provenance(tables).markdown(),
        skipped(tables)
    )
}

fn provenance(tables: &[Table]) -> Grid {
    let mut grid = Grid::new(["target", "triple", "compiler", "flags", "runner", "evidence"]);
    for table in tables {
        let each = |describe: fn(&Compiler) -> String| -> String {
            let distinct: BTreeSet<String> =
                table.compilers.iter().map(describe).filter(|text| !text.is_empty()).collect();
            Vec::from_iter(distinct).join("; ")
        };
        let evidence: BTreeSet<_> = table.types.iter().map(|layout| layout.evidence).collect();
        grid.push(vec![
            table.target.clone(),
            table.triple.clone(),
            each(|compiler| format!("{} {}", compiler.family, compiler.version)),
            each(|compiler| compiler.flags.join(" ")),
            table.runner.clone(),
            evidence.iter().map(|evidence| evidence.name()).collect::<Vec<&str>>().join(", "),
        ]);
    }
    grid
}

/// Each figure of a layout, under its heading.
type Column = Vec<(String, String)>;

fn section(name: &str, tables: &[Table]) -> String {
    let most = tables.iter().map(|table| table.named(name).len()).max().unwrap_or(0);
    let namesake = |at: usize| -> String {
        let columns = tables
            .iter()
            .filter_map(|table| Some((table.target.as_str(), column(table.named(name).get(at)?))));
        let number = if at == 0 { String::new() } else { format!(" ({})", at + 1) };
        format!(
            "\n## {}{number}\n\n{}",
            markup::markdown(name),
            side_by_side(&fold(columns), tables.len())
        )
    };
    (0..most).map(namesake).collect()
}

fn side_by_side(groups: &[(Vec<&str>, Column)], targets: usize) -> String {
    let heading = |names: &[&str]| match names {
        [only] => (*only).to_owned(),
        _ if names.len() == targets => "all targets".to_owned(),
        [first, second] => format!("{first}, {second}"),
        _ => format!("{} {}", names[0], and_more(names.len() - 1)),
    };
    let mut rows = Vec::new();
    let mut row_of = FxHashMap::default();
    for (at, (_, column)) in groups.iter().enumerate() {
        for (label, figure) in column {
            let row = *row_of.entry(label).or_insert(rows.len());
            if row == rows.len() {
                rows.push([vec![label.clone()], vec![String::new(); groups.len()]].concat());
            }
            rows[row][at + 1].clone_from(figure);
        }
    }
    let headings =
        std::iter::once(String::new()).chain(groups.iter().map(|(names, _)| heading(names)));
    let mut grid = Grid::new(headings).numeric(1..=groups.len());
    rows.into_iter().for_each(|row| grid.push(row));
    let legend: String =
        (groups.iter().filter(|(names, _)| names.len() > 2 && names.len() < targets))
            .map(|(names, _)| {
                format!(
                    "- {}\n",
                    markup::markdown(&format!("Like {}: {}", names[0], names[1..].join(", ")))
                )
            })
            .collect();
    grid.markdown() + if legend.is_empty() { "" } else { "\n" } + &legend
}

/// The headings that are ours have brackets, which no member's name has.
fn column(layout: &Layout) -> Column {
    let align = layout.align.map_or("unknown".to_owned(), |align| align.to_string());
    let mut rows =
        vec![("(size)".to_owned(), layout.size.to_string()), ("(align)".to_owned(), align)];
    if layout.kind.is_record() {
        let bits = if layout.padding_bits > 0 {
            format!(" and {}", count(layout.padding_bits, "bit"))
        } else {
            String::new()
        };
        rows.push(("(padding)".to_owned(), format!("{}{bits}", layout.padding)));
    }
    rows.extend(layout.member_paths().into_iter().map(|(path, member)| (path, position(member))));
    let values = layout.enumerators.iter().flatten();
    rows.extend(values.map(|one| (one.name.clone(), format!("= {}", one.value))));
    rows.extend(heap_rows(layout).map(|(what, figure)| (format!("({what})"), figure)));
    rows
}

fn position(member: &Member) -> String {
    let place = match (member.bit_offset, member.bit_size, &member.mask) {
        (Some(first), Some(width), Some(mask)) => format!("bit {first} +{width} ({mask})"),
        (Some(first), Some(width), None) => format!("bit {first} +{width}"),
        _ => format!("{} +{}", member.offset, member.size),
    };
    member.byte_order.map_or_else(|| place.clone(), |order| format!("{place} {}", order.name()))
}

fn heap_rows(layout: &Layout) -> impl Iterator<Item = (String, String)> {
    layout.heap.iter().map(|block| {
        let footprint = block.footprint.map(|bytes| format!(" in {bytes}")).unwrap_or_default();
        (format!("{} block", block.allocator), format!("{} usable{footprint}", block.usable))
    })
}

fn skipped(tables: &[Table]) -> String {
    let names: BTreeSet<&String> = tables.iter().flat_map(|table| table.skipped.keys()).collect();
    let mut grid = Grid::new(["type", "targets"]);
    for name in &names {
        let on = tables
            .iter()
            .filter(|table| table.skipped.contains_key(*name))
            .map(|table| table.target.as_str());
        grid.push(vec![(*name).clone(), on.collect::<Vec<&str>>().join(", ")]);
    }
    if names.is_empty() {
        String::new()
    } else {
        format!("\n# Not measured\n\n{}", grid.markdown())
    }
}
