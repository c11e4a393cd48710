//! Rows and columns, written as aligned text, Markdown, HTML or CSV.

use std::ops::Range;

use anstyle::Style;
use askama::Template;

use super::line::{BOLD, DIM, Line, PLAIN, width_of};
use super::{markup, page};

/// The cells of a row, from anything that can be shown.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(crate) use row;

/// Each row after the cells `first`, or those alone if there is none.
pub(crate) fn after(
    first: Vec<String>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> Vec<Vec<String>> {
    let rows = Vec::from_iter(rows.into_iter().map(|row| [&first[..], &row].concat()));
    if rows.is_empty() { vec![first] } else { rows }
}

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

    /// Aligns this column and all later ones to the right.
    pub fn numbers_from(mut self, first: usize) -> Grid {
        self.right_aligned[first..].fill(true);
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
        self.push_styled(PLAIN, cells);
    }

    /// Adds a row that has a colour in text.
    pub fn push_styled(&mut self, style: Style, mut cells: Vec<String>) {
        cells.resize(self.headings.len(), String::new());
        self.rows.push((style, cells));
    }

    /// Aligned columns, under the titles of any groups.
    pub fn lines(&self) -> Vec<Line> {
        let rows = self.rows.iter().map(|(style, cells)| (*style, cells));
        let rows = std::iter::once((DIM, &self.headings)).chain(rows);
        // Each with the two spaces behind it.
        let widest = |at: usize| rows.clone().map(|row| width_of(&row.1[at])).max().unwrap_or(0);
        let mut widths = Vec::from_iter((0..self.headings.len()).map(|at| widest(at) + 2));
        let mut titles = Line::default();
        for (columns, title) in &self.groups {
            // A group's first column grows to set it apart and to fit its title.
            let room: usize = widths[columns.clone()].iter().sum();
            widths[columns.start] += 2 + (width_of(title) + 2).saturating_sub(room);
            titles = titles.at(widths[..columns.start].iter().sum::<usize>() + 2).put(BOLD, title);
        }
        let aligned = |(style, cells): (Style, &Vec<String>)| {
            let (mut line, mut start) = (Line::default(), 0);
            for ((cell, width), right) in cells.iter().zip(&widths).zip(&self.right_aligned) {
                line = match right {
                    true => line.right(start + width - 2, style, cell),
                    false => line.at(start).put(style, cell),
                };
                start += width;
            }
            line
        };
        (!self.groups.is_empty()).then_some(titles).into_iter().chain(rows.map(aligned)).collect()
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
        let line = |cells: &[String]| {
            let cells = cells.iter().map(|cell| format!(" {} |", markup::markdown(cell)));
            format!("|{}\n", String::from_iter(cells))
        };
        let rule = self.right_aligned.iter().map(|right| if *right { " ---: |" } else { " --- |" });
        let body: String = self.rows.iter().map(|(_, cells)| line(cells)).collect();
        format!("{}|{}\n{body}", line(&self.full_headings()), String::from_iter(rule))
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
