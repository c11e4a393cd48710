//! The third stage: compiles a probe, without the questions that the compiler refuses.

use std::process::{Command, Stdio};

use rustc_hash::FxHashSet;

use super::alterations::Alterations;
use super::compilation::{Compilation, OPTIMISER_MACROS};
use super::discover::Discovery;
use crate::context::{Output, Running};
use crate::decls::TypeId;
use crate::error::{Error, Result};
use crate::layout::{self, Answers, Outline, Scalars, Wanted};
use crate::model::{Abi, Evidence, Reason, own_name};
use crate::probe::{self, Plan, Questions, Refusals, Style, Topic};
use crate::toolchain::System;
use crate::{objfile, os};

/// A retry drops all that failed, so one is the rule. More follow only where errors hid others.
const MOST_TRIES: usize = 12;
const NAME: &str = "probe";

/// A compiled probe.
pub(super) struct Probe {
    pub plan: Plan,
    pub object: Vec<u8>,
    /// The answers that the compiler has put in the object file.
    pub constants: Answers,
    pub alterations: Alterations,
    /// What follows the user's source in it.
    pub text: String,
}

#[derive(Clone, Copy)]
pub(super) struct Asker<'a> {
    pub compilation: &'a Compilation,
    /// Whether the probe will run, and will then ask the heap too.
    pub runs: bool,
    pub asks_heap: bool,
    /// The source without the functions that follow its types.
    pub shortened: Option<&'a str>,
}

impl Asker<'_> {
    pub fn first_alterations(self) -> Alterations {
        Alterations::first(self.compilation, self.shortened.is_some())
    }

    fn style(self, alterations: Alterations) -> Style {
        let (toolchain, is_cxx) = (&self.compilation.toolchain, self.compilation.is_cxx());
        let (is_msvc, abilities) = (toolchain.system() == System::Msvc, toolchain.abilities());
        Style {
            is_cxx,
            is_modern: toolchain.identity.number("__cplusplus") >= Some(201_103),
            is_msvc,
            abilities,
            runs: self.runs,
            folds: is_cxx && abilities.folds_constructors && (is_msvc || !self.runs),
            sees_all: !is_cxx || alterations != Alterations::None,
            asks_heap: self.runs && self.asks_heap,
            pointer_size: toolchain.pointer_size(),
        }
    }

    /// The compiler for a program of ours that holds the source.
    pub fn compiler(self, alterations: Alterations) -> Command {
        let (mut command, toolchain) = (self.compilation.compiler(), &self.compilation.toolchain);
        command.args(["-g0", "-fno-strict-aliasing"]).args(alterations.flag(self.compilation));
        if self.runs && !matches!(toolchain.system(), System::MinGw | System::Msvc) {
            command.args(["-ffunction-sections", "-fdata-sections"]);
        }
        // Type info marks where each vtable starts.
        if self.compilation.is_cxx() && !toolchain.identity.defines("__cpp_rtti") {
            self.compilation.add_quietly(
                &mut command,
                "-frtti",
                &["__cpp_rtti", "__GXX_RTTI", "_CPPRTTI"],
            );
        }
        command
    }

    fn probe_compiler(self, alterations: Alterations) -> Command {
        let mut command = self.compiler(alterations);
        if self.style(alterations).folds {
            self.compilation.add_quietly(&mut command, "-O2", &OPTIMISER_MACROS);
        }
        command
    }

    /// Starts the probe's compiler before its questions are known. It reads the user's source while
    /// discovery does, then waits for the rest on its standard input.
    pub fn head_start(self) -> Option<Running> {
        let (compilation, alterations) = (self.compilation, self.first_alterations());
        // Two compilers at once would both write a unit's compiled module.
        let is_possible =
            compilation.toolchain.abilities().includes_pipes && !compilation.is_module;
        let input = os::STANDARD_INPUT.filter(|_| is_possible && !compilation.workspace.is_kept)?;
        let source = format!("{}#include \"{input}\"\n", alterations.opening(compilation, None));
        let mut command = self.probe_compiler(alterations);
        compilation.add_source(compilation.add_object(&mut command, NAME), NAME, &source).ok()?;
        compilation.workspace.start(&mut command, Stdio::piped()).ok()
    }

    /// Compiles a probe for `wanted`, with fewer alterations if the source needs that.
    pub fn ask(
        self,
        found: &Discovery,
        wanted: &[&Wanted],
        mut alterations: Alterations,
        mut head_start: Option<Running>,
    ) -> Result<Probe> {
        let mut refusals = Refusals::default();
        for _ in 0..MOST_TRIES {
            let (mut plan, questions, text) = self.write(found, wanted, alterations, &refusals);
            let is_piped = head_start.is_some();
            let output = match head_start.take() {
                Some(running) => running.feed(text.clone()).finish()?,
                None => self.compile(found, alterations, &text)?,
            };
            if output.succeeded() {
                let (object, width) = (
                    objfile::read(&self.compilation.object_path(NAME))?,
                    self.compilation.toolchain.pointer_size(),
                );
                let constants = match plan.decode(&object, width, Evidence::Object) {
                    // A wrapper that preprocesses first leaves the compiler an empty input.
                    Err(_) if is_piped => continue,
                    constants => constants?,
                };
                probe::read_vtables(&mut plan.outline, &object, width)?;
                self.add_class_dump(found, &mut plan.outline, &constants)?;
                return Ok(Probe { plan, object, constants, alterations, text });
            }
            let (blame, count) = (probe::blame(&output.stderr, &text), refusals.0.len());
            let refusal = |(owner, message)| {
                Some((*questions.owners.get::<usize>(owner)?, Reason::Refused(message)))
            };
            refusals.0.extend(blame.owners.into_iter().filter_map(refusal));
            // A source that uses `final` as a name is broken by our macro, and its errors say
            // nothing of the questions.
            let may_be_broken = alterations == Alterations::Broad
                && (blame.includes_source
                    || questions.mention("final")
                    || self.shortened.is_some() && !self.compilation.is_cxx());
            if !may_be_broken && refusals.0.len() == count {
                let compiles = |refusals: &Refusals| {
                    let (_, _, text) = self.write(found, wanted, alterations, refusals);
                    Ok(self.compile(found, alterations, &text)?.succeeded())
                };
                refuse_bad_vtables(
                    suspects(&plan.outline, &output.stderr),
                    &mut refusals,
                    &compiles,
                )?;
            }
            if may_be_broken || refusals.0.len() == count {
                let failure =
                    || format!("the source compiles, but its probe does not: {}", output.failure());
                alterations =
                    alterations.fewer(self.compilation).ok_or_else(|| Error::Probe(failure()))?;
                refusals = Refusals::default();
            }
        }
        Err(Error::Probe(format!(
            "the source compiles, but its probe still does not after {MOST_TRIES} tries"
        )))
    }

    fn write(
        self,
        found: &Discovery,
        wanted: &[&Wanted],
        alterations: Alterations,
        refusals: &Refusals,
    ) -> (Plan, Questions, String) {
        let style = self.style(alterations);
        let mut seen = FxHashSet::default();
        let roots = wanted.iter().map(|root| {
            root.otherwise
                .as_deref()
                .filter(|_| refusals.of_name(root.id, style).is_some())
                .unwrap_or(root)
        });
        let roots: Vec<&Wanted> = roots.filter(|root| seen.insert(&root.heading.name)).collect();
        let outline = self.outline(found, &roots, alterations != Alterations::None);
        let (plan, questions) = probe::plan(outline, &found.declarations, style, refusals);
        let text = probe::additions(&found.additions, style.is_cxx, false)
            + &probe::questions(&plan, &questions, style);
        (plan, questions, text)
    }

    pub fn outline(self, found: &Discovery, roots: &[&Wanted], is_altered: bool) -> Outline {
        let (toolchain, identity) =
            (&self.compilation.toolchain, &self.compilation.toolchain.identity);
        let is_i386 = identity.defines("__i386__") && identity.abi() == Abi::SystemV;
        let greatest_align =
            if is_i386 { 4 } else { identity.number("__BIGGEST_ALIGNMENT__").unwrap_or(16) };
        let scalars = Scalars { pointer_size: toolchain.pointer_size(), greatest_align };
        layout::outline(&found.declarations, roots, identity.abi(), scalars, is_altered)
    }

    fn compile(self, found: &Discovery, alterations: Alterations, text: &str) -> Result<Output> {
        alterations.compile(
            self.compilation,
            &found.declarations,
            || self.probe_compiler(alterations),
            NAME,
            &(alterations.opening(self.compilation, self.shortened) + text),
        )
    }

    /// Has the compiler dump its class layouts, for the few offsets that neither a probe nor the
    /// debug info gives. A compiler that gives no dump leaves those classes to be skipped.
    pub fn add_class_dump(
        self,
        found: &Discovery,
        outline: &mut Outline,
        constants: &Answers,
    ) -> Result<()> {
        let Asker { compilation, .. } = self;
        if !probe::needs_dump(outline, constants) {
            return Ok(());
        }
        let (driver, file) =
            (compilation.toolchain.driver(), compilation.workspace.path("classes.txt"));
        // clang dumps only the classes that it lays out, and to describe them all it has to.
        let mut command = compilation.describer();
        command.args(driver.dump_flags(&compilation.toolchain.identity, &file));
        let source = compilation.opening() + &probe::additions(&found.additions, true, false);
        let output = compilation.compile(command, "dump", &source)?;
        // A dump that ended early may hold a class's namesake and not the class.
        if output.succeeded() {
            let dump = std::fs::read(&file)
                .map_or(output.stdout, |bytes| String::from_utf8_lossy(&bytes).into_owned());
            probe::add_dump(outline, constants, &driver.read_dump(&dump));
        }
        Ok(())
    }
}

/// The classes whose vtables may have led to `diagnostics`: those that are or derive from a class
/// that it names. gcc instantiates virtual functions last, and does not say for which table.
fn suspects(outline: &Outline, diagnostics: &str) -> Vec<TypeId> {
    let is_suspect = |index: usize| {
        let (mut pending, mut seen) = (vec![index], FxHashSet::default());
        while let Some(subject) = pending.pop().map(|index| &outline.subjects[index]) {
            if diagnostics.contains(own_name(&subject.name)) {
                return true;
            }
            let bases = subject.bases.iter().chain(&subject.virtual_bases);
            pending.extend(bases.map(|base| base.subject).filter(|base| seen.insert(*base)));
        }
        false
    };
    let has_helper = |index: &usize| {
        outline.subjects[*index]
            .dynamic
            .as_ref()
            .is_some_and(|class| class.has_virtual_functions && class.vtable_problem.is_none())
    };
    let helped = (0..outline.subjects.len()).filter(has_helper);
    helped.filter(|index| is_suspect(*index)).map(|index| outline.subjects[index].id).collect()
}

/// Refuses the vtables of just those `suspects` that keep the probe from compiling, by halving.
fn refuse_bad_vtables(
    suspects: Vec<TypeId>,
    refusals: &mut Refusals,
    compiles: &impl Fn(&Refusals) -> Result<bool>,
) -> Result<()> {
    let mut trial = refusals.clone();
    trial.0.extend(suspects.iter().map(|id| ((*id, Topic::Vtable), Reason::BadVirtualFunction)));
    if suspects.is_empty() || !compiles(&trial)? {
        return Ok(());
    }
    // Each of these groups is known to hold a bad one.
    let mut groups = vec![&suspects[..]];
    while let Some(group) = groups.pop() {
        let (first, second) = group.split_at(group.len() / 2);
        for half in [first, second].into_iter().filter(|_| group.len() > 1) {
            let mut with_half = trial.clone();
            with_half.0.retain(|(id, topic), _| *topic != Topic::Vtable || !half.contains(id));
            if compiles(&with_half)? { trial = with_half } else { groups.push(half) }
        }
    }
    *refusals = trial;
    Ok(())
}
