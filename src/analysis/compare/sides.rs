//! Turns reports into the sides of a comparison.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::result::ComparedTarget;
use crate::model::{Listed, Origin, Report, TargetReport};

/// Every target of the inputs, under a name of its own.
pub(super) fn sides(inputs: Vec<Report>) -> (Vec<ComparedTarget>, Vec<TargetReport>) {
    let mut reports: Vec<_> = inputs.into_iter().flat_map(|input| input.targets).collect();
    let mut described: Vec<_> = reports.iter_mut().map(prepare).collect();
    let mut taken = FxHashMap::default();
    for side in &mut described {
        let is_shared = reports.iter().filter(|other| other.target == side.target).count() > 1;
        if let Some(origin) = side.report.as_ref().filter(|_| is_shared) {
            side.target = format!("{} ({origin})", side.target);
        }
        let count: &mut usize = taken.entry(side.target.clone()).or_default();
        *count += 1;
        if *count > 1 {
            side.target = format!("{} #{count}", side.target);
        }
    }
    (described, reports)
}

/// Describes a target. In a saved one, each field gets the inside of its type if that is listed.
fn prepare(target: &mut TargetReport) -> ComparedTarget {
    let mut report = None;
    if let Origin::Saved(file) = &target.origin {
        report = Some(file.clone());
        let listed = Listed::new(&target.types);
        target.types = target.types.par_iter().map(|layout| listed.opened(layout)).collect();
    }
    ComparedTarget {
        target: target.target.clone(),
        triple: target.triple.clone(),
        report,
        compiler: target.compiler.clone(),
        runner: target.runner.clone(),
        byte_order: target.byte_order,
        notes: target.notes.iter().map(ToString::to_string).collect(),
    }
}
