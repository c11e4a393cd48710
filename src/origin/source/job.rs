//! Takes one source through the stages, on one target.

use std::fmt;
use std::path::PathBuf;

use super::alterations::Alterations;
use super::answer::Answerer;
use super::ask::Asker;
use super::assemble::{Findings, assemble};
use super::cache::Key;
use super::compilation::Compilation;
use super::discover::discover;
use super::file_names::FileNames;
use super::measured::Measured;
use super::prepare::{self, Prepared};
use super::stop::{Staged, Stop};
use super::unit::Unit;
use super::{dependencies, diagnostics, keep, live, objc_classes};
use crate::config::Request;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::heap::Allocator;
use crate::model::{Language, Target};
use crate::toolchain::Execution;

pub(crate) struct Job<'a> {
    pub context: &'a Context,
    pub request: &'a Request,
    pub unit: &'a Unit<'a>,
    pub target: &'a Target,
    /// Its place among the jobs of the request.
    pub number: usize,
}

impl fmt::Display for Job<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} on {}", self.unit.name, self.target)
    }
}

impl Job<'_> {
    pub fn run(&self) -> Result<Measured> {
        self.in_first_language(|prepared| self.measure(prepared))
    }

    /// Does `work` in the first language that the source compiles as.
    pub(super) fn in_first_language<T>(&self, work: impl Fn(&Prepared) -> Staged<T>) -> Result<T> {
        let Job { context, request, unit, target, .. } = *self;
        let (mut rejections, is_cxx) = (Vec::new(), || unit.looks_like_cxx(request));
        for language in unit.languages(request, target, &prepare::flags(request, unit, target)) {
            let mut prepared = match prepare::prepare(context, request, unit, target, language) {
                // A missing C++ compiler is beside the point for a C header with a typo.
                Err(_) if !rejections.is_empty() && !language.is_objc() && !is_cxx() => continue,
                prepared => prepared?,
            };
            let diagnostics = loop {
                let outcome = work(&prepared);
                if let Some(folder) = self.keep_folder() {
                    keep::keep(&prepared.compilation.workspace, &folder, &context.folder)?;
                }
                match outcome {
                    Ok(result) => return Ok(result),
                    Err(Stop::Failed(error)) => return Err(error),
                    Err(Stop::HeaderLinksMatter) => prepared.compilation.keeps_header_links = None,
                    Err(Stop::CannotRun(reason)) => prepared.execution = Execution::Read(reason),
                    Err(Stop::Rejected(diagnostics))
                        if prepared.recover(&diagnostics, context)? => {}
                    Err(Stop::Rejected(diagnostics)) => break diagnostics,
                }
            };
            rejections.push((prepared.compilation, diagnostics));
        }
        let unlikeliness =
            |language: Language| (!language.is_objc(), language.is_cxx() != is_cxx());
        let likeliest =
            rejections.into_iter().min_by_key(|(tried, _)| unlikeliness(tried.toolchain.language));
        Err(match likeliest {
            Some((compilation, text)) => diagnostics::compile_error(&compilation, unit, text),
            None => Error::Input("no language to try".to_owned()),
        })
    }

    /// Where to keep the probe: in the folder itself, or in one of its own when there are several.
    fn keep_folder(&self) -> Option<PathBuf> {
        let folder = self.context.folder.join(self.request.keep.as_ref()?);
        let name = self
            .target
            .to_string()
            .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "_");
        let is_alone = self.request.targets.len() <= 1 && self.request.sources.len() <= 1;
        Some(if is_alone { folder } else { folder.join(format!("{}-{name}", self.number + 1)) })
    }

    fn measure(&self, prepared: &Prepared) -> Staged<Measured> {
        let (
            Job { context, request, unit, target, .. },
            Prepared { compilation, execution, stand_ins },
        ) = (self, prepared);
        let Compilation { toolchain, workspace, .. } = compilation;
        let allocators = &Allocator::list(&request.allocators, toolchain, execution, workspace)?;
        live::check(request, toolchain, execution)?;
        let key = Key::of(context, request, unit, target, compilation, execution);
        if let Some(measured) = key.as_ref().and_then(|key| key.load(&request.observer)) {
            return Ok(measured);
        }
        let asker =
            Asker { compilation, runs: execution.machine().is_some(), asks_heap: request.heap };
        let answerer =
            Answerer { context, compilation, execution, allocators, asks_heap: request.heap };
        // With two cores, a third compiler would only slow a large discovery down.
        if !request.all || context.cores() > 2 {
            answerer.start_runtime()?;
        }
        let head_start = asker.head_start();
        let mut names = FileNames::new(compilation, &unit.name, &context.folder);
        let classes = objc_classes::select(compilation, request, &names, asker.runs)?;
        let found =
            discover(compilation, request, &mut names, &stand_ins.borrowed, &classes, || {
                answerer.start_runtime()
            })?;
        std::thread::scope(|scope| {
            let inputs = scope.spawn(|| -> Staged<_> {
                let files = dependencies::inspect(compilation)?;
                Ok(key.as_ref().and_then(|key| {
                    key.inputs(&files, compilation, &stand_ins.borrowed, &unit.folder)
                }))
            });
            let of_classes = toolchain
                .language
                .is_objc()
                .then(|| scope.spawn(|| objc_classes::ask(asker, answerer, &classes, &found)));
            let wanted: Vec<_> = found.wanted.iter().collect();
            let probe = asker.ask(&found, &wanted, Alterations::first(compilation), head_start);
            let findings = probe
                .map_err(Stop::from)
                .and_then(|probe| assemble(asker, answerer, &found, probe));
            // What is wrong with the files explains any failure of the probe.
            let inputs = join(inputs)?;
            let Findings { layouts, answers, heaps, alterations } = findings?;
            let mut report = prepared.empty_report(request, unit, &found.declarations.files);
            report.skipped.clone_from(&found.skipped);
            layouts.add_to(&mut report, &answers, &heaps);
            if let Some(live) = &request.live {
                live::capture(asker, answerer, live, &found, alterations, &mut report.types)?;
            }
            if let Some(thread) = of_classes {
                objc_classes::add(
                    answerer,
                    request,
                    &mut names,
                    &classes,
                    join(thread)?,
                    &mut report,
                )?;
            }
            let measured = Measured { report, unmatched: found.unmatched.clone() };
            if let Some((key, inputs)) = key.as_ref().zip(inputs) {
                key.store(inputs, &heaps.libraries, &measured);
            }
            Ok(measured)
        })
    }
}

fn join<T>(thread: std::thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
