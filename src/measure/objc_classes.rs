//! The part of a job that measures Objective-C classes. The source's C and C++ types take the usual
//! way.

use std::path::Path;

use super::discovery::Discovery;
use super::file_names::{FileNames, is_same_file};
use super::probing::Liberties;
use super::setup::Setup;
use crate::error::{Error, Result};
use crate::heap::{Allocator, Heaps};
use crate::model::{Evidence, HeapBlock, Layout, TargetReport};
use crate::objc::{self, Classes, Described, Facts};
use crate::objfile::{self, Sealing};
use crate::probe::{self, Printed, Program};
use crate::toolchain::System;

/// The source's classes, or the diagnostics of a source that does not preprocess.
pub(super) fn select(setup: &Setup<'_>) -> Result<Result<Classes, String>> {
    if !setup.toolchain.language.is_objc() {
        return Ok(Ok(Classes::default()));
    }
    let source = setup
        .workspace
        .write(&setup.source_name("scan"), probe::opening(&setup.toolchain, &setup.preamble))?;
    let output = setup
        .workspace
        .run(setup.compiler().args(["-E", "-x", setup.toolchain.language.name()]).arg(source))?;
    if !output.succeeded() {
        return Ok(Err(output.stderr));
    }
    let (is_apple, runs) =
        (setup.toolchain.system() == System::Apple, setup.execution.machine().is_some());
    Ok(Ok(Classes::select(
        &output.stdout,
        setup.job.request,
        |file| is_own(setup, file),
        is_apple,
        runs,
    )))
}

/// A preprocessor writes other characters than ASCII as octal escapes.
fn is_own(setup: &Setup<'_>, file: &Path) -> bool {
    let escape = |byte: &u8| {
        if byte.is_ascii() { char::from(*byte).to_string() } else { format!("\\{byte:03o}") }
    };
    let escaped =
        |own: &Path| own.as_os_str().as_encoded_bytes().iter().map(escape).collect::<String>();
    setup
        .path
        .as_deref()
        .is_some_and(|own| is_same_file(file, Some(own)) || file == Path::new(&escaped(own)))
}

/// What the runtime or the object file says of the classes.
pub(super) struct Answered<'a> {
    described: Vec<Described<'a>>,
    facts: Facts,
    heaps: Heaps,
}

pub(super) fn ask<'a>(
    setup: &Setup<'_>,
    classes: &'a Classes,
    found: &Discovery,
    allocators: &[Allocator],
) -> Result<Answered<'a>> {
    let pointer_size = setup.toolchain.pointer_size();
    let described = classes.describe(&found.declarations, pointer_size)?;
    let facts = match setup.execution.machine() {
        _ if described.is_empty() => Facts::default(),
        Some(runner) => ask_runtime(setup, classes, &described, runner)?,
        None => objc::read_object(
            &described,
            &objfile::read(&setup.workspace.path("discover.o"))?,
            pointer_size,
        )?,
    };
    let mut requests: Vec<u64> =
        facts.classes.values().filter_map(|class| class.request).map(|(bytes, _)| bytes).collect();
    requests.retain(|_| setup.job.request.heap);
    let heaps = Heaps::for_sizes(
        &requests,
        allocators,
        &setup.toolchain,
        &setup.execution,
        &setup.workspace,
    )?;
    Ok(Answered { described, facts, heaps })
}

/// Adds the classes to a report that has the source's other types.
pub(super) fn add(
    setup: &Setup<'_>,
    classes: &Classes,
    answered: Answered<'_>,
    report: &mut TargetReport,
) -> Result<()> {
    let Answered { described, facts, heaps } = answered;
    report.skipped.extend(classes.refused.iter().cloned());
    if described.is_empty() {
        return match classes.refused.first().filter(|_| report.types.is_empty()) {
            Some(class) => {
                Err(Error::Input(format!("{} cannot be measured: {}", class.name, class.reason)))
            }
            None => Ok(()),
        };
    }
    if report.allocators.is_empty() && setup.job.request.heap {
        report.allocators = heaps.allocators();
    }
    for outcome in objc::layouts(&described, &facts, report.byte_order) {
        match outcome {
            Ok((number, layout)) => {
                report.types.push(finish(setup, layout, &described, number, &facts, &heaps)?)
            }
            Err(skipped) => report.skipped.push(skipped),
        }
    }
    if setup.job.request.types.is_empty() && !setup.job.request.all {
        report.types.sort_by_key(|layout| layout.line);
    }
    report.notes.push(
        match (setup.toolchain.system(), setup.execution.machine()) {
            (System::Apple, Some(_)) => "classes are from Apple's runtime",
            (System::Apple, None) => {
                "classes are from the Mach-O class data, with the rounding and \
            ivar sliding of Apple's runtime as a model"
            }
            _ => {
                "classes are from GNUstep, a runtime of its own and no stand-in for Apple's; it \
            keeps a header before each object"
            }
        }
        .to_owned()
        .into(),
    );
    Ok(())
}

fn finish(
    setup: &Setup<'_>,
    mut layout: Layout,
    described: &[Described<'_>],
    number: usize,
    facts: &Facts,
    heaps: &Heaps,
) -> Result<Layout> {
    let (class, known) = (&described[number], &facts.classes[&number]);
    layout.language = setup.toolchain.language;
    layout.file = FileNames::new(setup).of(class.file, is_own(setup, class.file));
    layout.line = layout.line.filter(|_| layout.file.is_some());
    let root = std::iter::successors(Some(class), |class| described.get(class.superclass?)).last();
    // Another root class has an `+alloc` of its own.
    if !setup.job.request.heap || root.is_none_or(|root| root.name != "NSObject") {
        return Ok(layout);
    }
    if let Some((requested, header)) = known.request {
        heaps.attach(&mut layout, requested, 1)?;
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
    Ok(layout)
}

fn ask_runtime(
    setup: &Setup<'_>,
    classes: &Classes,
    described: &[Described<'_>],
    runner: &crate::toolchain::Machine,
) -> Result<Facts> {
    let (toolchain, workspace) = (&setup.toolchain, &setup.workspace);
    // The source's own includes come last, after Foundation.
    let (ours, users) =
        setup.preamble.split_at(setup.preamble.len() - setup.job.unit.include_count());
    let preamble = [ours, &objc::RENAMES.map(str::to_owned), users].concat();
    let source = [
        probe::opening(toolchain, &preamble),
        classes.completion(),
        objc::questions(described, toolchain),
    ]
    .concat();
    let mut program = Program::start(setup.job.context, toolchain, workspace, runner, "classes")?;
    (program.linking.is_static, program.linking.libraries) = (false, objc::libraries(toolchain));
    let output = workspace.run(setup.add_files(
        &mut setup.probe_compiler(Liberties::NONE, false),
        "classes",
        &source,
    )?)?;
    if !output.succeeded() {
        return Err(Error::Probe(format!(
            "the probe for the classes does not compile: {}",
            output.failure()
        )));
    }
    let sealing = Sealing { keeps_undefined: true, start_up: objc::START_UP };
    let output = runner.run(
        workspace,
        &program.link(&objfile::read(&workspace.path("classes.o"))?, sealing)?,
        None,
    )?;
    if !output.succeeded() {
        return Err(Error::Probe(format!(
            "the probe for the classes failed: {}",
            output.failure()
        )));
    }
    objc::read_output(&Printed::parse(&output.stdout)?)
}
