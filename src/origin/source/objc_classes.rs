//! The part of a job that measures Objective-C classes. The source's C and C++ types take the usual
//! way.

use super::alterations::Alterations;
use super::answer::Answerer;
use super::ask::Asker;
use super::compilation::Compilation;
use super::discover::{self, Discovery};
use super::file_names::FileNames;
use super::stop::{Staged, Stop};
use crate::config::Request;
use crate::error::{Error, Result};
use crate::heap::Heaps;
use crate::model::{Evidence, HeapBlock, Layout, Note, TargetReport};
use crate::objc::{self, Classes, Described, Facts};
use crate::objfile::{self, Sealing};
use crate::probe::Printed;
use crate::toolchain::{Machine, System};

pub(super) fn select(
    compilation: &Compilation,
    request: &Request,
    names: &FileNames<'_>,
    runs: bool,
) -> Staged<Classes> {
    if !compilation.toolchain.language.is_objc() {
        return Ok(Classes::default());
    }
    let output = compilation.preprocess(compilation.compiler(), "scan", &compilation.opening())?;
    if !output.succeeded() {
        return Err(Stop::Rejected(output.stderr));
    }
    let is_apple = compilation.toolchain.system() == System::Apple;
    Ok(Classes::select(&output.stdout, request, |file| names.is_own(file), is_apple, runs))
}

/// What the runtime or the object file says of the classes.
pub(super) struct Answered<'a> {
    described: Vec<Described<'a>>,
    facts: Facts,
    heaps: Heaps,
}

pub(super) fn ask<'a>(
    asker: Asker<'_>,
    answerer: Answerer<'_>,
    classes: &'a Classes,
    found: &Discovery,
) -> Result<Answered<'a>> {
    let Answerer { compilation, execution, allocators, .. } = answerer;
    let pointer_size = compilation.toolchain.pointer_size();
    let described = classes.describe(&found.declarations, pointer_size)?;
    let facts = match execution.machine() {
        _ if described.is_empty() => Facts::default(),
        Some(machine) => ask_runtime(asker, answerer, classes, &described, machine)?,
        None => objc::read_object(
            &described,
            &objfile::read(&compilation.object_path(discover::OBJECT))?,
            pointer_size,
        )?,
    };
    let requests = facts.classes.values().filter_map(|class| class.request);
    let sizes: Vec<u64> = requests.filter(|_| asker.asks_heap).map(|(bytes, _)| bytes).collect();
    let heaps = Heaps::for_sizes(
        &sizes,
        allocators,
        &compilation.toolchain,
        execution,
        &compilation.workspace,
    )?;
    Ok(Answered { described, facts, heaps })
}

/// Adds the classes to a report that has the source's other types.
pub(super) fn add(
    answerer: Answerer<'_>,
    request: &Request,
    names: &FileNames<'_>,
    classes: &Classes,
    answered: Answered<'_>,
    report: &mut TargetReport,
) -> Result<()> {
    let toolchain = &answerer.compilation.toolchain;
    report.skipped.extend(classes.refused.iter().cloned());
    if answered.described.is_empty() {
        return match classes.refused.first().filter(|_| report.types.is_empty()) {
            Some(class) => {
                Err(Error::Input(format!("{} cannot be measured: {}", class.name, class.reason)))
            }
            None => Ok(()),
        };
    }
    if report.allocators.is_empty() && request.heap {
        report.allocators = answered.heaps.allocators();
    }
    for outcome in objc::layouts(&answered.described, &answered.facts, report.byte_order) {
        match outcome {
            Ok((number, layout)) => {
                let file = names.of(answered.described[number].file);
                let line = layout.line.filter(|_| file.is_some());
                let mut layout = Layout { language: toolchain.language, file, line, ..layout };
                if request.heap {
                    answered.add_heap(number, &mut layout)?;
                }
                report.types.push(layout);
            }
            Err(skipped) => report.skipped.push(skipped),
        }
    }
    if request.types.is_empty() && !request.all {
        report.types.sort_by_key(|layout| layout.line);
    }
    report.notes.push(match (toolchain.system(), report.runner.runs()) {
        (System::Apple, true) => Note::AppleRuntime,
        (System::Apple, false) => Note::AppleClassData,
        _ => Note::GnuStep,
    });
    Ok(())
}

impl Answered<'_> {
    fn add_heap(&self, number: usize, layout: &mut Layout) -> Result<()> {
        let (class, known) = (&self.described[number], &self.facts.classes[&number]);
        let root =
            std::iter::successors(Some(class), |class| self.described.get(class.superclass?))
                .last();
        // Another root class has an `+alloc` of its own.
        if root.is_none_or(|root| root.name != "NSObject") {
            return Ok(());
        }
        if let Some((requested, header)) = known.request {
            self.heaps.attach(layout, requested, 1)?;
            layout.heap.iter_mut().for_each(|block| block.header = (header > 0).then_some(header));
        }
        let on_a_mac = |usable: u64| HeapBlock {
            allocator: "system".to_owned(),
            requested: known.size,
            usable,
            evidence: Evidence::Run,
            ..HeapBlock::default()
        };
        layout.heap.extend(known.usable.map(on_a_mac));
        Ok(())
    }
}

fn ask_runtime(
    asker: Asker<'_>,
    answerer: Answerer<'_>,
    classes: &Classes,
    described: &[Described<'_>],
    machine: &Machine,
) -> Result<Facts> {
    let (compilation, toolchain) = (asker.compilation, &asker.compilation.toolchain);
    let source =
        [compilation.opening(), classes.completion(), objc::questions(described, toolchain)]
            .concat();
    let mut program = answerer.program(machine, "classes")?;
    (program.linking.is_static, program.linking.libraries) = (false, objc::libraries(toolchain));
    let output = compilation.compile(asker.compiler(Alterations::None), "classes", &source)?;
    if !output.succeeded() {
        return Err(Error::Probe(format!(
            "the probe for the classes does not compile: {}",
            output.failure()
        )));
    }
    let sealing = Sealing { keeps_undefined: true, start_up: objc::START_UP };
    let path = program.link(&objfile::read(&compilation.object_path("classes"))?, sealing)?;
    let output = machine.run(&compilation.workspace, &path, None)?;
    if !output.succeeded() {
        return Err(Error::Probe(format!(
            "the probe for the classes failed: {}",
            output.failure()
        )));
    }
    objc::read_output(&Printed::parse(&output.stdout)?)
}
