//! Rows and columns, written as aligned text, Markdown, HTML or CSV.

use std::ops::Range;

use anstyle::Style;
use askama::Template;
use unicode_width::UnicodeWidthStr;

use super::{markup, page};

/// A table of plain text. Each writer escapes the cells for its format.
pub(crate) struct Grid {
    headings: Vec<String>,
    right_aligned: Vec<bool>,
    groups: Vec<(Range<usize>, String)>,
    rows: Vec<(Style, Vec<String>)>,
}

#[derive(Template)]
#[template(path = "grid.html")]
struct Html<'a> {
    grid: &'a Grid,
    /// The row above the headings: how many columns each title spans.
    groups: Vec<(usize, &'a str)>,
}

impl Grid {
    /// A table with these headings.
    pub fn new(headings: impl IntoIterator<Item = impl Into<String>>) -> Grid {
        let headings: Vec<String> = headings.into_iter().map(Into::into).collect();
        Grid {
            right_aligned: vec![false; headings.len()],
            headings,
            groups: Vec::new(),
            rows: Vec::new(),
        }
    }

    /// Aligns these columns to the right, as numbers are.
    pub fn numeric(mut self, columns: impl IntoIterator<Item = usize>) -> Grid {
        columns.into_iter().for_each(|column| self.right_aligned[column] = true);
        self
    }

    /// Appends numeric columns under one title. Call it before adding rows.
    pub fn group(mut self, title: &str, headings: &[&str]) -> Grid {
        let first = self.headings.len();
        self.headings.extend(headings.iter().map(|heading| (*heading).to_owned()));
        self.right_aligned.resize(self.headings.len(), true);
        self.groups.push((first..self.headings.len(), title.to_owned()));
        self
    }

    /// Appends a column of text. Call it before adding rows.
    pub fn column(mut self, heading: &str) -> Grid {
        self.headings.push(heading.to_owned());
        self.right_aligned.push(false);
        self
    }

    pub fn push(&mut self, cells: Vec<String>) {
        self.push_styled(Style::new(), cells);
    }

    /// Adds a row that has a colour in text.
    pub fn push_styled(&mut self, style: Style, mut cells: Vec<String>) {
        cells.resize(self.headings.len(), String::new());
        self.rows.push((style, cells));
    }

    /// Aligned columns with ANSI styles, each line after `indent`.
    pub fn text(&self, indent: &str) -> String {
        let heading = std::iter::once((Style::new().dimmed(), &self.headings));
        let lines = heading.chain(self.rows.iter().map(|(style, cells)| (*style, cells)));
        let mut widths: Vec<usize> = vec![0; self.headings.len()];
        for (_, cells) in lines.clone() {
            for (width, cell) in widths.iter_mut().zip(cells) {
                *width = markup::terminal(cell).width().max(*width);
            }
        }
        let mut out = self.group_titles(&mut widths, indent);
        for (style, cells) in lines {
            let mut line = String::new();
            for ((cell, width), right) in cells.iter().zip(&widths).zip(&self.right_aligned) {
                let cell = markup::terminal(cell);
                let fill = " ".repeat(width - cell.width());
                line.extend(if *right { [&*fill, &*cell, "  "] } else { [&*cell, &*fill, "  "] });
            }
            out.push_str(&format!("{indent}{style}{}{style:#}\n", line.trim_end()));
        }
        out
    }

    /// The line above the headings. Each group's first column grows to set it apart and to fit its
    /// title.
    fn group_titles(&self, widths: &mut [usize], indent: &str) -> String {
        let span = |widths: &[usize]| -> usize { widths.iter().map(|width| width + 2).sum() };
        let mut line = String::new();
        for (columns, title) in self.groups.iter().filter(|(columns, _)| !columns.is_empty()) {
            let title = markup::terminal(title);
            widths[columns.start] +=
                2 + (title.width() + 2).saturating_sub(span(&widths[columns.clone()]));
            line.push_str(&" ".repeat(span(&widths[..columns.start]) + 2 - line.width()));
            line.push_str(&title);
        }
        let bold = Style::new().bold();
        if line.is_empty() { line } else { format!("{indent}{bold}{line}{bold:#}\n") }
    }

    /// The headings for a format that has one row of them: each with the title of its group.
    fn full_headings(&self) -> Vec<String> {
        let mut headings = self.headings.clone();
        for (columns, title) in &self.groups {
            headings[columns.clone()]
                .iter_mut()
                .for_each(|heading| *heading = format!("{title} {heading}"));
        }
        headings
    }

    pub fn markdown(&self) -> String {
        let line = |cells: &[String]| -> String {
            format!(
                "| {} |\n",
                cells
                    .iter()
                    .map(|cell| markup::markdown(cell))
                    .collect::<Vec<String>>()
                    .join(" | ")
            )
        };
        let rule: Vec<&str> =
            self.right_aligned.iter().map(|right| if *right { "---:" } else { "---" }).collect();
        let body: String = self.rows.iter().map(|(_, cells)| line(cells)).collect();
        format!("{}| {} |\n{body}", line(&self.full_headings()), rule.join(" | "))
    }

    pub fn html(&self) -> String {
        let mut groups = Vec::new();
        let mut reached: usize = 0;
        for (columns, title) in &self.groups {
            groups.extend([(columns.start - reached, ""), (columns.len(), title)]);
            reached = columns.end;
        }
        groups.retain(|(span, _)| *span > 0);
        page::render(&Html { grid: self, groups })
    }

    pub fn csv(&self) -> String {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for cells in
            std::iter::once(&self.full_headings()).chain(self.rows.iter().map(|(_, cells)| cells))
        {
            // Rows of one length, written to memory, cannot fail.
            let _ = writer
                .write_record(cells.iter().map(|cell| markup::spreadsheet(cell).into_owned()));
        }
        String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
    }
}
