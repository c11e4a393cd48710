//! Takes one source through the stages, on one target.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use super::answer::Answerer;
use super::ask::Asker;
use super::assemble::{Findings, assemble, without_probe};
use super::batch::{Batch, digests};
use super::cache::Key;
use super::compilation::Compilation;
use super::discover::discover;
use super::file_names::FileNames;
use super::measured::Measured;
use super::prepare::{self, Prepared};
use super::shorten::shorten;
use super::stop::{Staged, Stop};
use super::unit::Unit;
use super::{dependencies, diagnostics, keep, live, objc_classes};
use crate::config::Source;
use crate::error::{Error, Result};
use crate::heap::Allocator;
use crate::model::Language;
use crate::toolchain::{Execution, read_macros};

#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub batch: &'a Batch<'a>,
    pub source: Option<&'a Source>,
    /// Its place among the jobs of the request.
    pub number: usize,
    /// Whether it has to probe types that it had left to another unit.
    pub is_repeat: bool,
}

impl fmt::Display for Job<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.source.map(|source| source.path.display().to_string());
        write!(out, "{} on {}", name.as_deref().unwrap_or("the request"), self.batch.target)
    }
}

impl Job<'_> {
    pub fn run(&self) -> Result<Measured> {
        let unit = Unit::new(self.source, self.batch.request)?;
        self.in_first_language(&unit, |prepared| self.measure(&unit, prepared))
    }

    /// The macros that are defined at the end of the source, with their values.
    pub fn macros(&self) -> Result<BTreeMap<String, String>> {
        self.in_first_language(
            &Unit::new(self.source, self.batch.request)?,
            |Prepared { compilation, .. }| {
                let mut command = compilation.compiler();
                command.arg("-dM");
                let output = compilation.preprocess(command, "macros", &compilation.opening())?;
                if output.succeeded() {
                    Ok(read_macros(&output.stdout))
                } else {
                    Err(Stop::Rejected(output.stderr))
                }
            },
        )
    }

    /// Does `work` in the first language that the source compiles as.
    pub(super) fn in_first_language<T>(
        &self,
        unit: &Unit<'_>,
        work: impl Fn(&Prepared) -> Staged<T>,
    ) -> Result<T> {
        let Batch { context, request, target, .. } = *self.batch;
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
        let Batch { context, request, target, .. } = self.batch;
        let folder = context.folder.join(request.keep.as_ref()?);
        let name =
            target.to_string().replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "_");
        let is_alone = request.targets.len() <= 1 && request.sources.len() <= 1;
        Some(if is_alone { folder } else { folder.join(format!("{}-{name}", self.number + 1)) })
    }

    fn measure(&self, unit: &Unit<'_>, prepared: &Prepared) -> Staged<Measured> {
        let (batch, Prepared { compilation, execution, stand_ins }) = (self.batch, prepared);
        let (Batch { context, request, .. }, Compilation { toolchain, workspace, .. }) =
            (batch, compilation);
        let allocators = &Allocator::list(&request.allocators, toolchain, execution, workspace)?;
        live::check(request, toolchain, execution)?;
        let key = Key::of(batch, unit, compilation, execution);
        if let Some(measured) =
            key.as_ref().filter(|_| !self.is_repeat).and_then(|key| key.load(&request.observer))
        {
            batch
                .claim(self.number, &Vec::from_iter(measured.probed.iter().map(|probed| probed.0)));
            return Ok(measured);
        }
        let runs = execution.machine().is_some();
        let asker = Asker { compilation, runs, asks_heap: request.heap, shortened: None };
        let answerer =
            Answerer { context, compilation, execution, allocators, asks_heap: request.heap };
        // With two cores, a third compiler would only slow a large discovery down.
        if !request.all || context.cores() > 2 {
            answerer.start_runtime()?;
        }
        // Where units share their types, most need no probe.
        let head_start =
            (!batch.shares_types() && !request.no_probe).then(|| asker.head_start()).flatten();
        let names =
            FileNames::new(compilation, unit, batch.scope, &context.folder, request.project);
        let classes = objc_classes::select(compilation, request, &names, runs)?;
        let found = discover(compilation, request, &names, &stand_ins.borrowed, &classes, || {
            answerer.start_runtime()
        })?;
        let inspect = || dependencies::inspect(compilation, &batch.disk);
        let listed = match batch.shares_types() {
            true => digests(compilation, &inspect()?, &found.declarations, &found.wanted),
            false => Vec::new(),
        };
        let (wanted, probed) = batch.share_out(self.number, &found.wanted, &listed);
        let last_line = wanted.iter().filter(|root| {
            root.spelling.is_some() && root.heading.file.as_ref() == Some(&unit.name)
        });
        let last_line = last_line.filter_map(|root| root.heading.line).max().unwrap_or(0) as usize;
        let may_shorten = batch.shares_types() && !wanted.is_empty() && found.additions.is_empty();
        let shortened = may_shorten.then(|| shorten(unit, last_line)).flatten();
        let asker = Asker { shortened: shortened.as_deref(), ..asker };
        let (inputs, of_classes, findings) = std::thread::scope(|scope| {
            let inputs = scope.spawn(|| -> Staged<_> {
                let files = inspect()?;
                let inputs = key.as_ref().and_then(|key| {
                    key.inputs(&files, compilation, &stand_ins.borrowed, &unit.folder)
                });
                Ok((files, inputs))
            });
            let of_classes = toolchain
                .language
                .is_objc()
                .then(|| scope.spawn(|| objc_classes::ask(asker, answerer, &classes, &found)));
            let findings = if request.no_probe || (batch.shares_types() && wanted.is_empty()) {
                without_probe(asker, &found, &wanted).map_err(Stop::from)
            } else {
                match asker.ask(&found, &wanted, asker.first_alterations(), head_start) {
                    Ok(probe) => assemble(asker, answerer, &found, probe),
                    Err(Error::Probe(failure)) if compilation.skips_optimiser => {
                        Err(Stop::Rejected(failure))
                    }
                    Err(error) => Err(error.into()),
                }
            };
            (join(inputs), of_classes.map(join), findings)
        });
        // What is wrong with the files explains any failure of the probe.
        let (files, inputs) = inputs?;
        let Findings { layouts, answers, heaps, alterations } = findings?;
        let mut report = prepared.empty_report(request, unit, &found.declarations.files);
        report.skipped.clone_from(&found.skipped);
        layouts.add_to(&mut report, &answers, &heaps);
        if let Some(live) = &request.live {
            live::capture(asker, answerer, live, &found, alterations, &mut report.types)?;
        }
        if let Some(answered) = of_classes {
            objc_classes::add(answerer, request, &names, &classes, answered?, &mut report)?;
        }
        let own = files
            .iter()
            .map(|(path, _)| path)
            .filter(|path| request.sources.len() > 1 && names.is_own(path));
        let own_files = own.map(|path| batch.scope.real(names.original(path))).collect();
        let measured =
            Measured { report, unmatched: found.unmatched.clone(), listed, probed, own_files };
        if let Some((key, inputs)) = key.as_ref().zip(inputs) {
            key.store(inputs, &heaps.libraries, &measured);
        }
        Ok(measured)
    }
}

fn join<T>(thread: std::thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
