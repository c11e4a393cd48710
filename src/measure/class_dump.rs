//! Has the compiler dump its class layouts, for the few offsets that neither a probe nor the debug
//! info gives.

use super::discovery::{self, Discovery};
use super::setup::Setup;
use crate::error::Result;
use crate::probe::{self, Answers, Plan};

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
    command.args(setup.toolchain.driver().dump_flags(&setup.toolchain.identity, &file));
    let source = probe::opening(&setup.toolchain, &setup.preamble)
        + &probe::additions(&found.additions, true);
    let output = setup.workspace.run(setup.add_files(&mut command, "classes", &source)?)?;
    // A dump that ended early may hold a class's namesake and not the class.
    if output.succeeded() {
        let dump = std::fs::read(&file)
            .map_or(output.stdout, |bytes| String::from_utf8_lossy(&bytes).into_owned());
        probe::add_dump(plan, answers, &setup.toolchain.driver().read_dump(&dump));
    }
    Ok(())
}
