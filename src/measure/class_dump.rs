//! Has the compiler dump its class layouts, for the few offsets that neither a probe nor the debug
//! info gives.

use super::discovery::{self, Discovery};
use super::setup::Setup;
use crate::error::Result;
use crate::probe::{self, Answers, Plan};
use crate::toolchain::Family;

/// Adds to `plan` what `answers` lack. A compiler that gives no dump leaves those classes to be
/// skipped.
pub(super) fn fill_in(
    setup: &Setup<'_>,
    found: &Discovery,
    plan: &mut Plan,
    answers: &Answers,
) -> Result<()> {
    if !probe::needs_dump(plan, answers) {
        return Ok(());
    }
    // clang dumps only the classes that it lays out, and to describe them all it has to.
    let mut command = discovery::compiler(setup);
    let file = setup.workspace.path("classes.txt");
    match (setup.toolchain.family(), setup.toolchain.identity.number("__GNUC__")) {
        (Family::Clang, _) => command.args(["-Xclang", "-fdump-record-layouts"]),
        (Family::Gcc, Some(..8)) => {
            command.arg(format!("-fdump-class-hierarchy={}", file.display()))
        }
        (Family::Gcc, _) => command.arg(format!("-fdump-lang-class={}", file.display())),
    };
    let source = probe::opening(&setup.toolchain, &setup.preamble)
        + &probe::additions(&found.additions, true);
    let output = setup.workspace.run(setup.add_files(&mut command, "classes", &source)?)?;
    match setup.toolchain.family() {
        // A dump that ended early may hold a class's namesake and not the class.
        _ if !output.succeeded() => {}
        Family::Clang => probe::add_dump(plan, answers, &probe::read_clang_dump(&output.stdout)),
        Family::Gcc => {
            let dump = std::fs::read(&file).unwrap_or_default();
            probe::add_dump(plan, answers, &probe::read_gcc_dump(&String::from_utf8_lossy(&dump)));
        }
    }
    Ok(())
}
