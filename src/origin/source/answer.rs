//! The fourth stage: runs a probe, or reads its object file.

use super::ask::Probe;
use super::compilation::Compilation;
use super::stop::{Staged, Stop};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::heap::{Allocator, Heaps};
use crate::layout::Answers;
use crate::model::{Evidence, NotRun};
use crate::objfile::Sealing;
use crate::probe::Program;
use crate::toolchain::{Execution, Machine, System};

/// Makes programs of a source's object files, and runs them.
#[derive(Clone, Copy)]
pub(super) struct Answerer<'a> {
    pub context: &'a Context,
    pub compilation: &'a Compilation,
    pub execution: &'a Execution,
    pub allocators: &'a [Allocator],
    pub asks_heap: bool,
}

impl<'a> Answerer<'a> {
    /// Starts compiling the runtime that a program of this name needs, unless some job has.
    pub fn program(self, machine: &Machine, name: &'static str) -> Result<Program<'a>> {
        let Compilation { toolchain, workspace, .. } = self.compilation;
        Program::start(self.context, toolchain, workspace, machine, name)
    }

    pub fn start_runtime(self) -> Result<()> {
        self.execution.machine().map_or(Ok(()), |machine| self.program(machine, "probe").map(drop))
    }

    /// The answers of a probe that ran, if one can, and the heap's figures.
    pub fn answer(self, probe: &Probe) -> Staged<(Option<Answers>, Heaps)> {
        let Compilation { toolchain, workspace, .. } = self.compilation;
        let Some(machine) = self.execution.machine() else {
            return Ok((
                None,
                if self.asks_heap { Heaps::without_running(toolchain) } else { Heaps::default() },
            ));
        };
        let mut program = self.program(machine, "probe")?;
        // Apple's linker keeps the data of every class, even where nothing uses it.
        if toolchain.language.is_objc() && toolchain.system() == System::Apple {
            program.linking.libraries = crate::objc::libraries(toolchain);
        }
        // Whoever names a runner wants a run.
        let may_read = !machine.runner.is_custom();
        let path = match program.link(&probe.object, Sealing::default()) {
            Err(Error::Probe(failure)) if may_read => {
                return Err(Stop::CannotRun(match program.has_linker() {
                    true => NotRun::DoesNotLink(gist(&failure)),
                    false => NotRun::NoLinker(toolchain.triple.clone()),
                }));
            }
            linked => linked?,
        };
        let asks_heap = self.asks_heap && !probe.plan.outline.roots.is_empty();
        let allocators = &self.allocators[..if asks_heap { self.allocators.len() } else { 1 }];
        let has_flags = !toolchain.describe().flags.is_empty();
        let (heaps, table) = match Heaps::run(allocators, machine, workspace, &path, asks_heap) {
            Err(Error::Probe(failure)) if may_read && has_flags && allocators.len() == 1 => {
                return Err(Stop::CannotRun(NotRun::Crashes(gist(&failure))));
            }
            ran => ran?,
        };
        Ok((Some(probe.plan.decode(&table, toolchain.pointer_size(), Evidence::Run)?), heaps))
    }
}

/// The line of a failure that says most, without the paths of our files.
fn gist(failure: &str) -> String {
    let mut lines = failure.lines();
    let first = lines.next().unwrap_or_default();
    let ending = first.split_once("): ").or(first.split_once(": ")).unwrap_or_default().1;
    let line = lines.find(|line| !line.ends_with(':')).unwrap_or(ending);
    line.split(' ')
        .map(|word| word.rsplit('/').next().unwrap_or(word))
        .collect::<Vec<_>>()
        .join(" ")
}
