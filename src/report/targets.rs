//! What this machine can compile for and run, as a table.

use super::document::{Block, Format};
use super::grid::{Grid, row};
use super::line::{DIM, PLAIN};
use crate::toolchain::Availability;

/// One line for each target, with what to install where something is missing.
pub fn text(targets: &[Availability]) -> String {
    let mut grid = Grid::new(["target", "compiler", "answers from", ""]);
    for Availability { target, host, compiler, runner, missing } in targets {
        let style = if compiler.is_some() { PLAIN } else { DIM };
        let how = match runner {
            Some(runner) => format!("run ({runner})"),
            None => if compiler.is_some() { "object file" } else { "-" }.to_owned(),
        };
        let compiler = compiler
            .as_ref()
            .map_or("-".to_owned(), |found| format!("{} {}", found.command[0], found.version));
        let remark = missing.as_deref().unwrap_or(if *host { "this machine" } else { "" });
        grid.push_styled(style, row![target, compiler, how, remark]);
    }
    let others = "Any other triple that clang knows works too, and is read from the object file.";
    Format::STYLED.render([Block::Table(grid), Block::Break, Block::sentence(others)])
}
