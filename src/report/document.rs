//! A document of headings, tables, lists and paragraphs, and its two formats.

use super::grid::Grid;
use super::line::{BOLD, DIM, Line, PLAIN};
use super::markup;
use super::words::Fact;

pub type Document = Vec<Block>;

/// In text, what follows a heading is indented until the next heading or break.
pub enum Block {
    /// Its level, its title, and an aside such as a place in the source.
    Heading(usize, Line, String),
    /// A heading that a terminal does without.
    Caption(usize, &'static str),
    /// In text, a blank line and a return to the margin.
    Break,
    Paragraph(Vec<Line>),
    List(Vec<Line>),
    Facts(Vec<Fact>),
    Table(Grid),
    Code(Vec<Line>),
}

impl Block {
    pub fn heading(level: usize, title: &str) -> Block {
        Block::Heading(level, Line::new(BOLD, title), String::new())
    }

    pub fn sentence(line: impl Into<Line>) -> Block {
        Block::Paragraph(vec![line.into()])
    }

    pub fn list(items: impl IntoIterator<Item: Into<Line>>) -> Block {
        Block::List(items.into_iter().map(Into::into).collect())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Text { color: bool },
    Markdown,
}

impl Format {
    pub const STYLED: Format = Format::Text { color: true };

    pub fn is_text(self) -> bool {
        self != Format::Markdown
    }

    /// Joins parts of falling importance. A page is read from its top, and a terminal from its end.
    pub fn ranked<const N: usize>(self, mut parts: [Document; N]) -> Document {
        if self.is_text() {
            parts.reverse();
        }
        parts.into_iter().flatten().collect()
    }

    /// A sentence whose code stands between backticks, which Markdown would only escape.
    pub fn prose(self, sentence: &str) -> String {
        if self.is_text() { sentence.to_owned() } else { sentence.replace('`', "") }
    }

    pub fn render(self, document: impl IntoIterator<Item = Block>) -> String {
        let Format::Text { color } = self else {
            let blocks = document.into_iter().map(markdown).filter(|block| !block.is_empty());
            return Vec::from_iter(blocks).join("\n");
        };
        let (mut out, mut indent) = (String::new(), "");
        let (mut wants_blank, mut follows_heading) = (false, false);
        for block in document {
            let is_heading = matches!(block, Block::Heading(..));
            match block {
                Block::Heading(..) | Block::Caption(..) | Block::Break => {
                    (wants_blank, indent) = (true, "");
                }
                Block::Table(_) | Block::Code(_) => wants_blank |= !follows_heading,
                _ => {}
            }
            for line in lines(block) {
                if std::mem::take(&mut wants_blank) && !out.is_empty() {
                    out.push('\n');
                }
                out += indent;
                line.write(&mut out, color);
                out.push('\n');
                follows_heading = is_heading;
            }
            if is_heading {
                indent = "  ";
            }
        }
        out
    }
}

fn lines(block: Block) -> Vec<Line> {
    match block {
        Block::Heading(_, title, aside) => vec![title.gap().put(DIM, aside)],
        Block::Caption(..) | Block::Break => Vec::new(),
        Block::Paragraph(lines) | Block::List(lines) | Block::Code(lines) => lines,
        Block::Table(grid) => grid.lines(),
        Block::Facts(facts) => {
            let column = facts.iter().map(|(label, _)| label.len() + 2).max().unwrap_or(0);
            let each = facts.iter().flat_map(|fact| fact.1.lines().map(|line| (fact.0, line)));
            let mut previous = "";
            let line = |(label, text)| {
                let is_repeat = std::mem::replace(&mut previous, label) == label;
                Line::new(DIM, if is_repeat { "" } else { label }).at(column).put(PLAIN, text)
            };
            each.map(line).collect()
        }
    }
}

fn markdown(block: Block) -> String {
    let line = |lead: &str, text: &str| format!("{lead}{}\n", markup::markdown(text));
    let heading = |level, title: &str| line(&("#".repeat(level) + " "), title);
    match block {
        Block::Heading(level, title, aside) if aside.is_empty() => heading(level, &title.text),
        Block::Heading(level, title, aside) => {
            heading(level, &title.text) + &line("\n", &format!("({aside})"))
        }
        Block::Caption(level, title) => heading(level, title),
        Block::Break => String::new(),
        Block::Paragraph(lines) => lines.iter().map(|each| line("", &each.text)).collect(),
        Block::List(items) => items.iter().map(|item| line("- ", &item.text)).collect(),
        Block::Facts(facts) => (facts.iter())
            .map(|(label, text)| line("- ", &format!("{label}: {}", text.replace('\n', " "))))
            .collect(),
        Block::Table(grid) => grid.markdown(),
        // An indented block has no fence that a name could close.
        Block::Code(lines) => lines.iter().map(|each| format!("    {}\n", each.text)).collect(),
    }
}
