//! What each allocator gives for each request.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::allocators::Allocator;
use super::apple::AppleAllocator;
use crate::context::Workspace;
use crate::error::{Error, Result};
use crate::model::{AllocatorInfo, Evidence, HeapBlock, Layout, Note};
use crate::probe::{Line, Printed, Program, RUNTIME, heap_table};
use crate::toolchain::{Execution, Machine, System, Toolchain};

/// The figures of every allocator that was asked.
#[derive(Default)]
pub(crate) struct Heaps {
    measured: Vec<Measured>,
    modelled: Vec<AppleAllocator>,
    /// The libraries that answered.
    pub libraries: Vec<PathBuf>,
}

struct Measured {
    info: AllocatorInfo,
    /// The alignment that plain `malloc` promises.
    plain_alignment: u64,
    /// By size and extra alignment. None where the allocator refused.
    blocks: FxHashMap<(u64, u64), Option<HeapBlock>>,
}

impl Heaps {
    /// For a probe that does not run: Apple's size classes, or nothing.
    pub fn without_running(toolchain: &Toolchain) -> Heaps {
        let is_apple = toolchain.system() == System::Apple && toolchain.pointer_size() == 8;
        let both = AppleAllocator::both(toolchain.identity.defines("__aarch64__"));
        Heaps { modelled: both.into_iter().filter(|_| is_apple).collect(), ..Heaps::default() }
    }

    /// Asks about plain requests of these sizes, with a probe that does nothing else.
    pub fn for_sizes(
        sizes: &[u64],
        allocators: &[Allocator],
        toolchain: &Toolchain,
        execution: &Execution,
        workspace: &Workspace,
    ) -> Result<Heaps> {
        let Some(machine) = execution.machine().filter(|_| !sizes.is_empty()) else {
            return Ok(Heaps::without_running(toolchain));
        };
        let linking = machine.linking(toolchain);
        let (source, flags) = (
            format!("{RUNTIME}{}", heap_table(sizes)),
            Program::runtime_flags(toolchain, &linking, "probe"),
        );
        let program = toolchain.build_program(workspace, "heap", &source, &flags, &linking)?;
        Ok(Heaps::run(allocators, machine, workspace, &program, true)?.0)
    }

    /// Runs `program` once for each allocator, and gives the table that it printed.
    pub fn run(
        allocators: &[Allocator],
        machine: &Machine,
        workspace: &Workspace,
        program: &Path,
        asks_heap: bool,
    ) -> Result<(Heaps, Vec<u8>)> {
        let mut heaps = Heaps::default();
        let mut table = Vec::new();
        for allocator in allocators {
            let output = machine.run(workspace, program, allocator.preload.as_deref())?;
            if !output.succeeded() {
                let under = allocator
                    .preload
                    .as_ref()
                    .map(|_| format!(" under {}", allocator.name))
                    .unwrap_or_default();
                return Err(Error::Probe(format!(
                    "the probe failed{under} (runner: {}): {}",
                    machine.runner,
                    output.failure()
                )));
            }
            let printed = Printed::parse(&output.stdout)?;
            if asks_heap {
                heaps.add(allocator, &printed)?;
            }
            if table.is_empty() {
                table = printed.blob("table")?;
            }
        }
        Ok((heaps, table))
    }

    /// Takes the heap lines of a probe, once they prove that `allocator` is the one that answered.
    pub fn add(&mut self, allocator: &Allocator, printed: &Printed<'_>) -> Result<()> {
        let missing = || Error::Probe("the probe's output lacks its allocator line".to_owned());
        let mut line = printed.lines("allocator").next().ok_or_else(missing)?;
        let (plain_alignment, library, sizer): (u64, PathBuf, PathBuf) =
            (line.number()?, line.text()?.into(), line.text()?.into());
        let file_name = library.file_name().map(|name| name.to_string_lossy().into_owned());
        let (mut name, found) = (allocator.name.clone(), library.display());
        match &allocator.preload {
            Some(wanted) if wanted.file_name() != library.file_name() => {
                let advice = allocator.package.map_or_else(
                    || {
                        "it must be a shared library for this machine that defines malloc"
                            .to_owned()
                    },
                    |package| format!("install {package}"),
                );
                return Err(Error::Toolchain(format!(
                    "{name} could not be preloaded, and {found} answered in its place: {advice}"
                )));
            }
            // The machine may preload another allocator into every program.
            None if name == "glibc"
                && file_name.as_ref().is_some_and(|file| !file.starts_with("libc")) =>
            {
                name = file_name.clone().unwrap_or_default();
            }
            _ => {}
        }
        if library != sizer {
            return Err(Error::Toolchain(format!(
                "{found} defines malloc but not malloc_usable_size, so it cannot be measured"
            )));
        }
        let block = |mut line: Line<'_>| -> Result<((u64, u64), Option<HeapBlock>)> {
            let (requested, align, count, usable, stride) =
                (line.number()?, line.number()?, line.number()?, line.number()?, line.number()?);
            let block = HeapBlock {
                allocator: name.clone(),
                requested,
                usable,
                footprint: Some(stride).filter(|stride| *stride > 0 && *stride >= usable),
                aligned_to: Some(align).filter(|align| *align > 0),
                header: None,
                evidence: Evidence::Run,
            };
            Ok(((requested, align), (count > 0).then_some(block)))
        };
        let blocks = printed.lines("heap").map(block).collect::<Result<_>>()?;
        let info =
            AllocatorInfo { allocator: name, library: file_name, note: allocator.note.clone() };
        self.measured.push(Measured { info, plain_alignment, blocks });
        self.libraries.extend(Some(library).filter(|path| path.is_absolute()));
        Ok(())
    }

    pub fn allocators(&self) -> Vec<AllocatorInfo> {
        let measured = self.measured.iter().map(|heap| heap.info.clone());
        measured.chain(self.modelled.iter().map(|apple| apple.info())).collect()
    }

    /// What each of [`Heaps::allocators`] gives for a request; none where it refused, or has no
    /// class for it.
    pub fn blocks(&self, size: u64, align: u64) -> Result<Vec<Option<HeapBlock>>> {
        let measured = self.measured.iter().map(|heap| {
            let block =
                heap.blocks.get(&(size, if align > heap.plain_alignment { align } else { 0 }));
            block.cloned().ok_or_else(|| {
                Error::Probe(format!("the probe's output lacks the heap line for {size} bytes"))
            })
        });
        measured
            .chain(self.modelled.iter().map(|apple| Ok(apple.block(size).filter(|_| align <= 16))))
            .collect()
    }

    /// Gives `layout` the figures for a request of `size` bytes. Apple's two allocators stand as
    /// one where they agree.
    pub fn attach(&self, layout: &mut Layout, size: u64, align: u64) -> Result<()> {
        let blocks = self.blocks(size, align)?;
        for (heap, _) in self.measured.iter().zip(&blocks).filter(|(_, block)| block.is_none()) {
            layout.notes.push(Note::NoBlock(heap.info.allocator.clone()));
        }
        layout.heap.extend(blocks.into_iter().flatten());
        layout.heap.dedup_by(|second, first| {
            second.evidence == Evidence::Model && second.usable == first.usable
        });
        Ok(())
    }
}
