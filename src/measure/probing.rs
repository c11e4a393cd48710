//! Builds the probe, drops the questions that the compiler refuses, and gets the answers.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::discovery::Discovery;
use super::setup::Setup;
use crate::error::{Error, Result};
use crate::heap::{Allocator, Heaps};
use crate::model::{Evidence, Layout, Skipped};
use crate::objfile::{self, Sealing};
use crate::probe::{
    self, Answers, Assembler, Blame, Plan, Planner, Printed, Problem, Program, Refusals, Style, Wanted,
};
use crate::process::{Output, Running};
use crate::toolchain::{Execution, Family, System};

/// A retry drops all that failed, so one is the rule. More follow only where errors hid others.
const MOST_TRIES: usize = 10;

/// Liberties that a C++ probe takes with the source. Each can change a layout, which a clash with the debug info shows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Liberties {
    /// Compile with `-fno-access-control`, to reach private members.
    pub ignores_access: bool,
    /// Define `final` away, so that a helper class can derive from any class.
    pub ignores_final: bool,
    pub asks_vtables: bool,
}

impl Liberties {
    pub const ALL: Liberties = Liberties { ignores_access: true, ignores_final: true, asks_vtables: true };
    pub const NONE: Liberties = Liberties { ignores_access: false, ignores_final: false, asks_vtables: true };

    /// What to try after an error that no question accounts for.
    fn fewer(self) -> Option<Liberties> {
        match self {
            Liberties { ignores_final: true, .. } => Some(Liberties { ignores_final: false, ..self }),
            Liberties { asks_vtables: true, .. } => Some(Liberties { asks_vtables: false, ..self }),
            Liberties { ignores_access: true, .. } => Some(Liberties { ignores_access: false, ..self }),
            _ => None,
        }
    }
}

/// A compiled probe.
pub(super) struct Built {
    pub plan: Plan,
    pub object: Vec<u8>,
    pub liberties: Liberties,
    /// What follows the user's source in it.
    pub questions: String,
}

impl Setup<'_> {
    fn style(&self, liberties: Liberties) -> Style {
        let toolchain = &self.toolchain;
        let (is_cxx, is_msvc, runs) =
            (toolchain.language.is_cxx(), toolchain.system() == System::Msvc, self.execution.runner().is_some());
        let is_clang: bool = toolchain.family() == Family::Clang;
        Style {
            is_cxx,
            is_msvc,
            runs,
            folds: is_cxx && is_clang && (is_msvc || !runs),
            has_designators: !is_cxx || is_clang || toolchain.identity.number("__GNUC__") >= Some(8),
            is_bent: is_cxx && (liberties.ignores_access || liberties.ignores_final),
            asks_vtables: liberties.asks_vtables,
            asks_heap: runs && self.job.request.heap,
            pointer_size: toolchain.pointer_size(),
        }
    }

    /// The compiler for a probe. Where we change a flag, the macros that tell of it stay as the user's flags had them.
    pub fn probe_compiler(&self, liberties: Liberties, folds: bool) -> Command {
        let (mut command, toolchain) = (self.compiler(), &self.toolchain);
        command.args(["-g0", "-fno-strict-aliasing"]);
        let mut changed: Vec<&str> = Vec::new();
        if self.execution.runner().is_some() && !matches!(toolchain.system(), System::MinGw | System::Msvc) {
            command.args(["-ffunction-sections", "-fdata-sections"]);
        }
        if folds {
            command.arg("-O2");
            changed.extend(["__OPTIMIZE__", "__OPTIMIZE_SIZE__", "__NO_INLINE__"]);
        }
        if toolchain.language.is_cxx() {
            command.args(liberties.ignores_access.then_some("-fno-access-control"));
            // Type info marks where each vtable starts.
            if !toolchain.identity.defines("__cpp_rtti") {
                command.arg("-frtti");
                changed.extend(["__cpp_rtti", "__GXX_RTTI", "_CPPRTTI"]);
            }
        }
        for name in changed {
            command
                .arg(format!("-U{name}"))
                .args(toolchain.identity.macros.get(name).map(|value| format!("-D{name}={value}")));
        }
        command
    }

    /// The start of a probe's source, up to the end of the user's.
    pub fn probe_opening(&self, liberties: Liberties) -> String {
        let undo_final: Option<String> =
            (liberties.ignores_final && self.toolchain.language.is_cxx()).then(|| "#define final".to_owned());
        probe::opening(
            &self.toolchain,
            &undo_final.into_iter().chain(self.preamble.iter().cloned()).collect::<Vec<String>>(),
        )
    }

    /// Starts the probe's compiler before its questions are known. It reads the user's source while discovery does,
    /// then waits for the rest on its standard input.
    pub fn head_start(&self) -> Option<Running> {
        let input: &str = crate::os::STANDARD_INPUT.filter(|_| self.job.request.keep.is_none())?;
        let source: String = format!("{}#include \"{input}\"\n", self.probe_opening(Liberties::ALL));
        let mut command: Command = self.probe_compiler(Liberties::ALL, self.style(Liberties::ALL).folds);
        self.workspace.start(self.add_files(&mut command, "probe", &source).ok()?, Stdio::piped()).ok()
    }

    /// Compiles a probe for `wanted`.
    pub fn build(
        &self,
        found: &Discovery,
        wanted: &[Wanted],
        mut liberties: Liberties,
        mut head_start: Option<Running>,
    ) -> Result<Built> {
        let is_cxx: bool = self.toolchain.language.is_cxx();
        let mut refusals: Refusals = Refusals::default();
        let mut last: Option<Output> = None;
        for _ in 0..MOST_TRIES {
            let style: Style = self.style(liberties);
            let (mut plan, code) = Planner::plan(&found.declarations, wanted, style, &refusals);
            if is_cxx && liberties.ignores_final && code.identifiers.contains("final") {
                (liberties.ignores_final, head_start) = (false, None);
                continue;
            }
            let first_owner: usize = found.additions.len();
            let questions: String = probe::additions(&found.additions, is_cxx)
                + &probe::questions(&plan, &code, style, &self.toolchain, first_owner);
            let was_piped: bool = head_start.is_some();
            let output: Output = match head_start.take() {
                Some(mut running) => {
                    running.feed(questions.clone().into_bytes());
                    running.finish()?
                }
                None => {
                    let source: String = self.probe_opening(liberties) + &questions;
                    self.workspace.run(self.add_files(
                        &mut self.probe_compiler(liberties, style.folds),
                        "probe",
                        &source,
                    )?)?
                }
            };
            if output.succeeded() {
                let object: Vec<u8> = objfile::read(&self.workspace.path("probe.o"))?;
                // A wrapper that preprocesses first leaves the compiler an empty input.
                if was_piped && Answers::decode(&plan, &object, style.pointer_size, Evidence::Run).is_err() {
                    continue;
                }
                probe::read_vtables(&mut plan, &object, style.pointer_size)?;
                return Ok(Built { plan, object, liberties, questions });
            }
            let count: usize = refusals.len();
            let Blame { owners, includes_source } = probe::blame(&output.stderr);
            let blamed = owners.into_iter();
            refusals
                .extend(blamed.filter_map(|(owner, message)| {
                    Some((*code.owners.get(owner.checked_sub(first_owner)?)?, message))
                }));
            // A source that uses `final` as a name is broken by our macro, and its errors say nothing of the questions.
            let broke_source: bool = is_cxx && liberties.ignores_final && includes_source;
            if broke_source || (refusals.len() == count && !was_piped) {
                refusals.clear();
                match liberties.fewer().filter(|_| is_cxx) {
                    Some(fewer) => liberties = fewer,
                    None => return Err(probe_failed(Some(output))),
                }
            }
            last = Some(output);
        }
        Err(probe_failed(last))
    }

    /// Runs the probe, or reads its object file. With no linker for the target, it is none.
    pub fn answer(
        &self,
        built: &Built,
        program: Option<&mut Program<'_>>,
        allocators: &[Allocator],
    ) -> Result<Option<(Answers, Heaps)>> {
        let pointer_size: u64 = self.toolchain.pointer_size();
        let (Execution::Run(runner), Some(program)) = (&self.execution, program) else {
            let heaps: Heaps =
                if self.job.request.heap { Heaps::without_running(&self.toolchain) } else { Heaps::default() };
            return Ok(Some((Answers::decode(&built.plan, &built.object, pointer_size, Evidence::Object)?, heaps)));
        };
        let path: PathBuf = match program.link(&built.object, Sealing::default()) {
            Err(Error::Probe(_)) if !runner.is_custom() && !program.has_linker() => return Ok(None),
            linked => linked?,
        };
        let (heaps, outputs) = Heaps::run(allocators, runner, &self.workspace, &path)?;
        let table: Vec<u8> = Printed::parse(outputs.first().map_or("", String::as_str))?.blob("table")?;
        Ok(Some((Answers::decode(&built.plan, &table, pointer_size, Evidence::Run)?, heaps)))
    }
}

fn probe_failed(output: Option<Output>) -> Error {
    Error::Probe(format!(
        "the source compiles, but its probe does not: {}",
        output.map(|output| output.failure()).unwrap_or_default()
    ))
}

/// The layout of each root of `plan`, with its heap figures, or why it has none.
pub(super) fn layouts(plan: &Plan, answers: &Answers, heaps: &Heaps) -> Result<Vec<Result<Layout, Problem>>> {
    let mut assembler: Assembler<'_> = Assembler::new(plan, answers);
    let mut layouts: Vec<Result<Layout, Problem>> = (0..plan.roots.len()).map(|root| assembler.layout(root)).collect();
    for layout in layouts.iter_mut().flatten() {
        if let Some(align) = layout.align {
            heaps.attach(layout, layout.size, align)?;
        }
    }
    Ok(layouts)
}

/// Splits the outcomes of `plan`'s roots.
pub(super) fn sort_out(plan: &Plan, outcomes: Vec<Result<Layout, Problem>>) -> (Vec<Layout>, Vec<Skipped>) {
    let (mut layouts, mut skipped): (Vec<Layout>, Vec<Skipped>) = (Vec::with_capacity(outcomes.len()), Vec::new());
    for (root, outcome) in plan.roots.iter().zip(outcomes) {
        match outcome {
            Ok(layout) => layouts.push(layout),
            Err(problem) => skipped.push(Skipped { name: root.heading.name.clone(), reason: problem.to_string() }),
        }
    }
    (layouts, skipped)
}
