//! What this machine can compile for and run, as a table.

use anstyle::Style;

use super::grid::Grid;
use crate::toolchain::Availability;

/// One line for each target, with what to install where something is missing.
pub fn text(targets: &[Availability]) -> String {
    let mut grid = Grid::new(["target", "compiler", "answers from", ""]);
    for Availability { target, host, compiler, runner, missing } in targets {
        let style = if compiler.is_some() { Style::new() } else { Style::new().dimmed() };
        let how = match runner {
            Some(runner) => format!("run ({runner})"),
            None => if compiler.is_some() { "object file" } else { "-" }.to_owned(),
        };
        let compiler = compiler
            .as_ref()
            .map_or("-".to_owned(), |found| format!("{} {}", found.command[0], found.version));
        let remark =
            missing.clone().unwrap_or_else(|| if *host { "this machine" } else { "" }.to_owned());
        grid.push_styled(style, vec![target.clone(), compiler, how, remark]);
    }
    grid.text("")
        + "\nAny other triple that clang knows works too, and is read from the object file.\n"
}
