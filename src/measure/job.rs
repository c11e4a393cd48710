//! Measures one source on one target.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::cache::Entry;
use super::discovery::{self, Discovery};
use super::probing::{self, Built, Liberties};
use super::setup::Setup;
use super::unit::Unit;
use super::{dependencies, diagnostics, live, objc_classes, symlinks};
use crate::config::Request;
use crate::error::{Error, Result};
use crate::heap::Allocator;
use crate::model::{Language, Layout, Target, TargetReport};
use crate::probe::{Plan, Problem, Program, Refusals, Wanted};
use crate::toolchain::Execution;

pub(super) struct Job<'a> {
    pub context: &'a crate::context::Context,
    pub request: &'a Request,
    pub unit: &'a Unit<'a>,
    pub target: &'a Target,
    number: usize,
}

/// What one job found.
#[derive(Serialize, Deserialize)]
pub(super) struct Measured {
    pub report: TargetReport,
    /// Each `--type` that this source lacks, with advice.
    pub unmatched: BTreeMap<String, String>,
}

/// How far a job got in one language.
pub(super) enum Attempt<T> {
    Done(T),
    /// The source does not compile, with these diagnostics.
    Rejected(String),
}

impl fmt::Display for Job<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} on {}", self.unit.name, self.target)
    }
}

impl<'a> Job<'a> {
    pub fn new(
        context: &'a crate::context::Context,
        request: &'a Request,
        unit: &'a Unit<'a>,
        target: &'a Target,
        number: usize,
    ) -> Job<'a> {
        Job { context, request, unit, target, number }
    }

    pub fn flags(&self) -> Vec<String> {
        [
            self.unit.source.map_or(&[][..], |source| &source.flags),
            &self.target.flags,
            &self.request.flags,
        ]
        .concat()
    }

    /// Where to keep the probe: in the folder itself, or in one of its own when there are several.
    pub fn keep_folder(&self) -> Option<PathBuf> {
        let folder = self.request.keep.as_ref()?;
        let name = self
            .target
            .to_string()
            .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "_");
        let is_alone = self.request.targets.len() <= 1 && self.request.sources.len() <= 1;
        Some(if is_alone {
            folder.clone()
        } else {
            folder.join(format!("{}-{name}", self.number + 1))
        })
    }

    pub fn run(&self) -> Result<Measured> {
        self.in_first_language(measure)
    }

    /// Does `work` in the first language that the source compiles as, with stand-ins for headers
    /// where it needs them.
    pub fn in_first_language<T>(
        &self,
        work: impl Fn(&mut Setup<'_>) -> Result<Attempt<T>>,
    ) -> Result<T> {
        let mut rejections = Vec::new();
        for language in self.unit.languages(self.request, &self.flags()) {
            let mut setup = match Setup::new(self, language) {
                // A missing C++ compiler is beside the point for a C header with a typo.
                Err(_)
                    if !rejections.is_empty()
                        && !language.is_objc()
                        && !self.unit.looks_like_cxx(self.request) =>
                {
                    continue;
                }
                setup => setup?,
            };
            let diagnostics = loop {
                let attempt = work(&mut setup);
                setup.keep()?;
                let diagnostics = match attempt? {
                    Attempt::Done(result) => return Ok(result),
                    Attempt::Rejected(diagnostics) => diagnostics,
                };
                let Some(header) = diagnostics::missing_header(&diagnostics) else {
                    break diagnostics;
                };
                if !setup.supplements.supply(
                    header,
                    &mut setup.toolchain,
                    &mut setup.preamble,
                    &setup.workspace,
                    self.context,
                )? {
                    break diagnostics;
                }
            };
            rejections.push((setup, diagnostics));
        }
        let is_cxx = self.unit.looks_like_cxx(self.request);
        let likeliness = |language: Language| (!language.is_objc(), language.is_cxx() != is_cxx);
        let likeliest =
            rejections.into_iter().min_by_key(|(setup, _)| likeliness(setup.toolchain.language));
        Err(likeliest.map_or_else(
            || Error::Input("no language to try".to_owned()),
            |(setup, text)| diagnostics::compile_error(&setup, text),
        ))
    }
}

fn measure(setup: &mut Setup<'_>) -> Result<Attempt<Measured>> {
    let request = setup.job.request;
    let allocators =
        Allocator::list(&request.allocators, &setup.toolchain, &setup.execution, &setup.workspace)?;
    live::check(setup)?;
    let entry = Entry::of(setup);
    if let Some(measured) =
        entry.as_ref().and_then(|entry| entry.load(setup.job.context.cache.as_ref()?))
    {
        return Ok(Attempt::Done(measured));
    }
    setup.skips_symlinks = symlinks::can_be_skipped(&setup.toolchain);
    loop {
        let outcome = measure_afresh(setup, &allocators, entry.as_ref())?;
        match (outcome, std::mem::take(&mut setup.skips_symlinks)) {
            (Outcome::SymlinksMatter, _) | (Outcome::Ended(Attempt::Rejected(_)), true) => {}
            (Outcome::Ended(attempt), _) => return Ok(attempt),
            (Outcome::NoLinker, _) => {
                let reason = crate::model::NotRun::NoLinker(setup.toolchain.triple.clone());
                setup.execution = Execution::Read(reason);
                return measure(setup);
            }
        }
    }
}

#[expect(clippy::large_enum_variant, reason = "there is one for each job")]
enum Outcome {
    Ended(Attempt<Measured>),
    SymlinksMatter,
    NoLinker,
}

fn measure_afresh(
    setup: &Setup<'_>,
    allocators: &[Allocator],
    entry: Option<&Entry>,
) -> Result<Outcome> {
    let mut program = None;
    let mut start_program = || -> Result<()> {
        if let (None, Some(runner)) = (&program, setup.execution.machine()) {
            program = Some(setup.start_program(runner)?);
        }
        Ok(())
    };
    // With two cores, a third compiler would only slow a large discovery down.
    if !setup.job.request.all || setup.job.context.cores() > 2 {
        start_program()?;
    }
    let head_start = setup.head_start();
    let classes = match objc_classes::select(setup)? {
        Ok(classes) => classes,
        Err(diagnostics) => return Ok(Outcome::Ended(Attempt::Rejected(diagnostics))),
    };
    let found = match discovery::discover(setup, &classes, start_program)? {
        Ok(found) => found,
        Err(diagnostics) => return Ok(Outcome::Ended(Attempt::Rejected(diagnostics))),
    };
    let first =
        setup.ask(&found, &found.wanted, Liberties::ALL, &Refusals::default(), head_start)?;
    // All the rest happens while the probe compiles.
    if setup.skips_symlinks
        && symlinks::could_matter(&setup.workspace.path(dependencies::FILE_NAME))
    {
        return Ok(Outcome::SymlinksMatter);
    }
    std::thread::scope(|scope| {
        let inputs = entry.map(|_| scope.spawn(|| Entry::inputs(setup)));
        let is_objc = setup.toolchain.language.is_objc();
        let of_classes =
            is_objc.then(|| scope.spawn(|| objc_classes::ask(setup, &classes, &found, allocators)));
        let built = setup.finish(&found, &found.wanted, first)?;
        let Some((mut report, libraries)) =
            report(setup, &found, built, program.as_mut(), allocators)?
        else {
            return Ok(Outcome::NoLinker);
        };
        if let Some(thread) = of_classes {
            let answered =
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            objc_classes::add(setup, &classes, answered, &mut report)?;
        }
        let measured = Measured { report, unmatched: found.unmatched.clone() };
        if let Some((entry, Ok(Some(inputs)))) = entry.zip(inputs.map(|thread| thread.join())) {
            if let Some(store) = &setup.job.context.cache {
                entry.store(store, inputs, &libraries, &measured);
            }
        }
        Ok(Outcome::Ended(Attempt::Done(measured)))
    })
}

/// The report from a compiled probe, and the allocators' libraries that it loaded. None when it has
/// no linker.
fn report(
    setup: &Setup<'_>,
    found: &Discovery,
    built: Built,
    mut program: Option<&mut Program<'_>>,
    allocators: &[Allocator],
) -> Result<Option<(TargetReport, Vec<PathBuf>)>> {
    let Some((answers, heaps)) = setup.answer(&built, program.as_deref_mut(), allocators)? else {
        return Ok(None);
    };
    let mut outcomes = probing::layouts(&built.plan, &answers, &heaps)?;
    if built.plan.is_bent {
        ask_again_unbent(setup, found, &built.plan, &mut outcomes, program, allocators)?;
    }
    let (mut types, skipped) = probing::sort_out(&built.plan, outcomes);
    live::capture(setup, found, built.liberties, &mut types)?;
    // A large plan takes a while to free.
    let _ = std::thread::Builder::new().spawn(move || drop(built));
    let report = TargetReport {
        byte_order: answers.byte_order,
        char_signed: answers.is_char_signed(),
        pointer_size: answers.pointer_size(),
        allocators: heaps.allocators(),
        types,
        skipped: [&found.skipped[..], &skipped].concat(),
        ..setup.empty_report(&found.declarations.files)
    };
    Ok(Some((report, heaps.libraries)))
}

/// Where a probe that took liberties clashes with the debug info, a second one asks with the source
/// as it is.
fn ask_again_unbent(
    setup: &Setup<'_>,
    found: &Discovery,
    plan: &Plan,
    outcomes: &mut [Result<Layout, Problem>],
    program: Option<&mut Program<'_>>,
    allocators: &[Allocator],
) -> Result<()> {
    let clashing = outcomes
        .iter_mut()
        .zip(&plan.roots)
        .filter(|(outcome, _)| matches!(outcome, Err(Problem::Clash(_))));
    let (places, wanted): (Vec<&mut Result<Layout, Problem>>, Vec<Wanted>) = clashing
        .filter_map(|(place, root)| Some((place, found.wanted(&root.heading.name)?.clone())))
        .unzip();
    if wanted.is_empty() {
        return Ok(());
    }
    let built = setup.build(found, &wanted, Liberties::NONE)?;
    if let Some((answers, heaps)) = setup.answer(&built, program, allocators)? {
        places
            .into_iter()
            .zip(probing::layouts(&built.plan, &answers, &heaps)?)
            .for_each(|(place, outcome)| *place = outcome);
    }
    Ok(())
}
