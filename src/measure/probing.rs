//! Builds the probe, drops the questions that the compiler refuses, and gets the answers.

use std::process::{Command, Stdio};
use std::sync::Arc;

use super::class_dump;
use super::discovery::Discovery;
use super::setup::Setup;
use crate::context::Running;
use crate::decls::TypeId;
use crate::error::{Error, Result};
use crate::heap::{Allocator, Heaps};
use crate::model::{Evidence, Layout, Skipped};
use crate::objfile::{self, Sealing};
use crate::probe::{
    self, Answers, Assembler, Plan, Planner, Problem, Program, Refusals, Style, Topic, Wanted,
};
use crate::toolchain::{Execution, System};

/// A retry drops all that failed, so one is the rule. More follow only where errors hid others.
const MOST_TRIES: usize = 10;

/// Liberties that a C++ probe takes with the source. Each can change a layout, which a clash with
/// the debug info shows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Liberties {
    /// Compile with `-fno-access-control`, to reach private members.
    pub ignores_access: bool,
    /// Define `final` away, so that a helper class can derive from any class.
    pub ignores_final: bool,
    pub asks_vtables: bool,
}

impl Liberties {
    pub const ALL: Liberties =
        Liberties { ignores_access: true, ignores_final: true, asks_vtables: true };
    pub const NONE: Liberties =
        Liberties { ignores_access: false, ignores_final: false, asks_vtables: true };

    /// What to try after an error that no question accounts for.
    fn fewer(self) -> Option<Liberties> {
        match self {
            Liberties { ignores_final: true, .. } => {
                Some(Liberties { ignores_final: false, ..self })
            }
            Liberties { asks_vtables: true, .. } => Some(Liberties { asks_vtables: false, ..self }),
            Liberties { ignores_access: true, .. } => {
                Some(Liberties { ignores_access: false, ..self })
            }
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
    pub questions: Arc<String>,
}

/// A probe that is being compiled.
pub(super) struct Asking {
    built: Built,
    /// What each marker in it stands for.
    owners: Vec<(TypeId, Topic)>,
    compiler: Running,
    /// Whether the compiler had a head start.
    is_piped: bool,
}

impl Setup<'_> {
    fn style(&self, liberties: Liberties) -> Style {
        let toolchain = &self.toolchain;
        let (is_cxx, is_msvc, runs) = (
            toolchain.language.is_cxx(),
            toolchain.system() == System::Msvc,
            self.execution.machine().is_some(),
        );
        let abilities = toolchain.abilities();
        Style {
            is_cxx,
            is_msvc,
            runs,
            folds: is_cxx && abilities.folds_constructors && (is_msvc || !runs),
            has_designators: !is_cxx || abilities.has_cxx_designators,
            is_bent: is_cxx && (liberties.ignores_access || liberties.ignores_final),
            asks_vtables: liberties.asks_vtables,
            asks_heap: runs && self.job.request.heap,
            pointer_size: toolchain.pointer_size(),
        }
    }

    /// The compiler for a probe. Where we change a flag, the macros that tell of it stay as the
    /// user's flags had them.
    pub fn probe_compiler(&self, liberties: Liberties, folds: bool) -> Command {
        let (mut command, toolchain) = (self.compiler(), &self.toolchain);
        command.args(["-g0", "-fno-strict-aliasing"]);
        let mut changed = Vec::new();
        if self.execution.machine().is_some()
            && !matches!(toolchain.system(), System::MinGw | System::Msvc)
        {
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
        let undo_final = (liberties.ignores_final && self.toolchain.language.is_cxx())
            .then(|| "#define final".to_owned());
        probe::opening(
            &self.toolchain,
            &undo_final.into_iter().chain(self.preamble.iter().cloned()).collect::<Vec<String>>(),
        )
    }

    /// Starts the probe's compiler before its questions are known. It reads the user's source while
    /// discovery does, then waits for the rest on its standard input.
    pub fn head_start(&self) -> Option<Running> {
        let input = crate::os::STANDARD_INPUT.filter(|_| self.job.request.keep.is_none())?;
        let source = format!("{}#include \"{input}\"\n", self.probe_opening(Liberties::ALL));
        let mut command = self.probe_compiler(Liberties::ALL, self.style(Liberties::ALL).folds);
        self.workspace
            .start(self.add_files(&mut command, "probe", &source).ok()?, Stdio::piped())
            .ok()
    }

    pub fn start_program(&self, runner: &crate::toolchain::Machine) -> Result<Program<'_>> {
        let mut program =
            Program::start(self.job.context, &self.toolchain, &self.workspace, runner, "probe")?;
        // Apple's linker keeps the data of every class, even where nothing uses it.
        if self.toolchain.language.is_objc() && self.toolchain.system() == System::Apple {
            program.linking.libraries = crate::objc::libraries(&self.toolchain);
        }
        Ok(program)
    }

    /// Compiles a probe for `wanted`.
    pub fn build(
        &self,
        found: &Discovery,
        wanted: &[Wanted],
        liberties: Liberties,
    ) -> Result<Built> {
        self.finish(found, wanted, self.ask(found, wanted, liberties, &Refusals::default(), None)?)
    }

    /// Plans the questions and hands them to a compiler.
    pub fn ask(
        &self,
        found: &Discovery,
        wanted: &[Wanted],
        liberties: Liberties,
        refusals: &Refusals,
        head_start: Option<Running>,
    ) -> Result<Asking> {
        let style = self.style(liberties);
        let (plan, mut code) = Planner::plan(&found.declarations, wanted, style, refusals);
        if style.is_cxx && liberties.ignores_final && code.identifiers.contains("final") {
            drop(head_start);
            return self.ask(
                found,
                wanted,
                Liberties { ignores_final: false, ..liberties },
                refusals,
                None,
            );
        }
        if let Some(macros) = found.macros() {
            code.identifiers
                .retain(|name| macros.may_hold(name) || self.toolchain.identity.defines(name));
        }
        let is_piped = head_start.is_some();
        // C seldom refuses a question, and then the next try tells which.
        let first_owner = (style.is_cxx || !is_piped).then_some(found.additions.len());
        let mut questions = probe::questions(&plan, &code, style, &self.toolchain, first_owner);
        questions.insert_str(0, &probe::additions(&found.additions, style.is_cxx));
        let questions = Arc::new(questions);
        let compiler = match head_start {
            Some(mut running) => {
                running.feed(questions.clone());
                running
            }
            None => {
                let source = self.probe_opening(liberties) + &questions;
                let mut command = self.probe_compiler(liberties, style.folds);
                self.workspace
                    .start(self.add_files(&mut command, "probe", &source)?, Stdio::null())?
            }
        };
        Ok(Asking {
            built: Built { plan, object: Vec::new(), liberties, questions },
            owners: code.owners,
            compiler,
            is_piped,
        })
    }

    /// Waits for the compiler, and asks again without whatever it refused.
    pub fn finish(
        &self,
        found: &Discovery,
        wanted: &[Wanted],
        mut asking: Asking,
    ) -> Result<Built> {
        let (is_cxx, pointer_size) =
            (self.toolchain.language.is_cxx(), self.toolchain.pointer_size());
        let mut refusals = Refusals::default();
        for _ in 0..MOST_TRIES {
            let Asking { mut built, owners, compiler, is_piped } = asking;
            let (output, mut liberties) = (compiler.finish()?, built.liberties);
            if output.succeeded() {
                built.object = objfile::read(&self.workspace.path("probe.o"))?;
                // A wrapper that preprocesses first leaves the compiler an empty input.
                let constants =
                    Answers::decode(&built.plan, &built.object, pointer_size, Evidence::Run);
                if !is_piped || constants.is_ok() {
                    probe::read_vtables(&mut built.plan, &built.object, pointer_size)?;
                    class_dump::fill_in(self, found, &mut built.plan, &constants?)?;
                    return Ok(built);
                }
            } else {
                let (count, blame) = (refusals.len(), probe::blame(&output.stderr));
                let refusal = |(owner, message): (usize, String)| {
                    Some((*owners.get(owner.checked_sub(found.additions.len())?)?, message))
                };
                refusals.extend(blame.owners.into_iter().filter_map(refusal));
                // A source that uses `final` as a name is broken by our macro, and its errors say
                // nothing of the questions.
                let broke_source = is_cxx && liberties.ignores_final && blame.includes_source;
                if broke_source || (refusals.len() == count && !is_piped) {
                    refusals.clear();
                    let fewer = liberties.fewer().filter(|_| is_cxx);
                    liberties = fewer.ok_or_else(|| {
                        Error::Probe(format!(
                            "the source compiles, but its probe does not: {}",
                            output.failure()
                        ))
                    })?;
                }
            }
            asking = self.ask(found, wanted, liberties, &refusals, None)?;
        }
        Err(Error::Probe(format!(
            "the source compiles, but its probe still does not after {MOST_TRIES} tries"
        )))
    }

    /// Runs the probe, or reads its object file. With no linker for the target, it is none.
    pub fn answer(
        &self,
        built: &Built,
        program: Option<&mut Program<'_>>,
        allocators: &[Allocator],
    ) -> Result<Option<(Answers, Heaps)>> {
        let pointer_size = self.toolchain.pointer_size();
        let (Execution::Run(runner), Some(program)) = (&self.execution, program) else {
            let heaps = if self.job.request.heap {
                Heaps::without_running(&self.toolchain)
            } else {
                Heaps::default()
            };
            return Ok(Some((
                Answers::decode(&built.plan, &built.object, pointer_size, Evidence::Object)?,
                heaps,
            )));
        };
        let path = match program.link(&built.object, Sealing::default()) {
            Err(Error::Probe(_)) if !runner.runner.is_custom() && !program.has_linker() => {
                return Ok(None);
            }
            linked => linked?,
        };
        let (heaps, table) = Heaps::run(allocators, runner, &self.workspace, &path)?;
        Ok(Some((Answers::decode(&built.plan, &table, pointer_size, Evidence::Run)?, heaps)))
    }
}

/// The layout of each root of `plan`, with its heap figures, or why it has none.
pub(super) fn layouts(
    plan: &Plan,
    answers: &Answers,
    heaps: &Heaps,
) -> Result<Vec<Result<Layout, Problem>>> {
    let mut assembler = Assembler::new(plan, answers);
    let mut layouts: Vec<Result<Layout, Problem>> =
        (0..plan.roots.len()).map(|root| assembler.layout(root)).collect();
    for layout in layouts.iter_mut().flatten() {
        if let Some(align) = layout.align {
            heaps.attach(layout, layout.size, align)?;
        }
    }
    Ok(layouts)
}

/// Splits the outcomes of `plan`'s roots.
pub(super) fn sort_out(
    plan: &Plan,
    outcomes: Vec<Result<Layout, Problem>>,
) -> (Vec<Layout>, Vec<Skipped>) {
    let (mut layouts, mut skipped) = (Vec::with_capacity(outcomes.len()), Vec::new());
    for (root, outcome) in plan.roots.iter().zip(outcomes) {
        match outcome {
            Ok(layout) => layouts.push(layout),
            Err(problem) => skipped.push(Skipped {
                name: root.heading.name.clone(),
                reason: problem.to_string().into(),
            }),
        }
    }
    (layouts, skipped)
}
