//! Sweeps request sizes, to show each allocator's size classes.

use super::allocators::Allocator;
use super::figures::Heaps;
use crate::config::Request;
use crate::error::{Error, Result};
use crate::model::{
    AllocatorInfo, AllocatorSweep, Evidence, HeapBlock, HeapReport, Language, SCHEMA_VERSION,
    SizeClass, Target, TargetSweep,
};

use crate::context::{Context, Workspace, sort_out};
use crate::limits;
use crate::toolchain::{Execution, Toolchain};

/// Asks the allocators of `request`, on each of its targets, for a block of each of `sizes`, which
/// must ascend.
///
/// ```
/// let report = layoutprobe::sweep_heap(&layoutprobe::Request::default(), 1..=64)?;
/// assert!(report.targets[0].allocators[0].classes.len() > 1);
/// # Ok::<(), layoutprobe::Error>(())
/// ```
pub fn sweep(request: &Request, sizes: impl IntoIterator<Item = u64>) -> Result<HeapReport> {
    let sizes: Vec<u64> = sizes.into_iter().take(limits::SWEEP_SIZES as usize + 1).collect();
    if sizes.len() as u64 > limits::SWEEP_SIZES {
        return Err(Error::Limit(format!(
            "a sweep takes at most {} sizes: use a larger step",
            limits::SWEEP_SIZES
        )));
    }
    if !sizes.is_sorted_by(|a, b| a < b)
        || sizes.last().is_none_or(|last| *last > u64::from(u32::MAX))
    {
        return Err(Error::Input(
            "the sizes of a sweep must ascend, and stay below 4 GiB".to_owned(),
        ));
    }
    let targets = request.targets_or_host();
    let context = Context::new(request)?;
    let results = context.run(&targets, |target| sweep_target(&context, request, target, &sizes));
    let (targets, errors) = sort_out(&targets, results)?;
    Ok(HeapReport { schema: SCHEMA_VERSION, targets, errors })
}

fn sweep_target(
    context: &Context,
    request: &Request,
    target: &Target,
    sizes: &[u64],
) -> Result<TargetSweep> {
    let workspace = Workspace::new(request)?;
    let toolchain = Toolchain::find(
        target,
        Language::C,
        &[&target.flags[..], &request.flags].concat(),
        context,
    )?;
    let execution = Execution::choose(&toolchain, target, request, context)?;
    let allocators = Allocator::list(&request.allocators, &toolchain, &execution, &workspace)?;
    let heaps = Heaps::for_sizes(sizes, &allocators, &toolchain, &execution, &workspace)?;
    if let (Execution::Read(reason), true) = (&execution, heaps.allocators().is_empty()) {
        return Err(Error::Toolchain(format!(
            "the heap of {} cannot be measured: {reason}",
            toolchain.label
        )));
    }
    let blocks: Vec<Vec<Option<HeapBlock>>> =
        sizes.iter().map(|size| heaps.blocks(*size, 1)).collect::<Result<_>>()?;
    let evidence = if execution.runner().runs() { Evidence::Run } else { Evidence::Model };
    let of_allocator = |(index, info): (usize, AllocatorInfo)| AllocatorSweep {
        info,
        evidence,
        classes: classes(blocks.iter().filter_map(|all| all[index].as_ref()).collect()),
    };
    let allocators: Vec<AllocatorSweep> =
        heaps.allocators().into_iter().enumerate().map(of_allocator).collect();
    Ok(TargetSweep { target: toolchain.label, runner: execution.runner(), allocators })
}

fn classes(blocks: Vec<&HeapBlock>) -> Vec<SizeClass> {
    let echoes_request = |block: &HeapBlock| block.usable == block.requested;
    let is_same_class = |a: &&HeapBlock, b: &&HeapBlock| {
        a.usable == b.usable
            || (echoes_request(a)
                && echoes_request(b)
                && a.footprint.is_some()
                && a.footprint == b.footprint)
    };
    let class = |run: &[&HeapBlock]| -> SizeClass {
        let (first, last) = (run[0], run[run.len() - 1]);
        // A slab that ends among the samples can hide the stride for one size of a class.
        let footprint = run.iter().filter_map(|block| block.footprint).min();
        SizeClass {
            from: first.requested,
            to: last.requested,
            usable: (first.usable == last.usable).then_some(last.usable),
            footprint,
        }
    };
    blocks.chunk_by(is_same_class).map(class).collect()
}
