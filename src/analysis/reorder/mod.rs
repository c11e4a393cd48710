//! Smaller member orders, proved by compiling.
//!
//! The search works on a model of the placement rules. What it finds is then compiled beside the
//! declared order, all candidates of a source in one probe, and only the compiler's numbers are
//! reported.

mod candidates;
mod code;
mod fewest;
mod problem;
mod proof;
mod recipe;
mod result;
mod smallest;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::matching::match_types;
use crate::config::{ExtraType, Request};
use crate::context::{Context, sort_out};
use crate::error::Result;
use crate::model::{Failure, Layout, Report, SCHEMA_VERSION, Target, TargetReport, TypeKind};
use crate::project::measure_in;
use candidates::{Candidates, Version};
pub use result::{Declined, HeapSaving, Reordering, Suggestion};

/// Finds the smallest order of each struct and class that `request` asks for. With several targets
/// it is one order, with the least sum of sizes among those that are no larger on any.
///
/// ```
/// use layoutprobe::{Request, Source};
///
/// let request = Request::new(Source::text("row.h", "struct row { char a; int b; char c; };"));
/// let found = layoutprobe::analysis::reorder::reorder(&request)?;
/// assert_eq!((found.suggestions[0].size, found.suggestions[0].best_size), (12, 8));
/// # Ok::<(), layoutprobe::Error>(())
/// ```
pub fn reorder(request: &Request) -> Result<Reordering> {
    if let Some(binary) = request.sources.iter().find(|source| crate::origin::is_binary(source)) {
        return Err(crate::Error::Input(format!(
            "{} is a binary, so reorder has nothing to compile: name the source that declares \
             the type",
            binary.path.display()
        )));
    }
    // Only an expanded member shows that it ends in a flexible array.
    let survey = Request { expand: true, heap: false, allocators: Vec::new(), ..request.clone() };
    let context = Context::new(request)?;
    let Report { targets: reports, mut errors, .. } = measure_in(&context, &survey)?;
    let mut targets = request.targets_or_host();
    targets.retain(|target| has_not_failed(target, &errors));
    let types = match_types(&reports);
    let mut to_try: Vec<Candidates> =
        types.par_iter().filter_map(|layouts| candidates::find(layouts, &reports)).collect();
    let mut declined = unmeasured(&reports);
    let unprovable: FxHashSet<String> =
        declined.iter().map(|declined| declined.name.clone()).collect();
    to_try.retain(|each| !unprovable.contains(&each.versions[0].recipe.layout.name));

    let outcomes: Vec<Result<Compiled>> = targets
        .par_iter()
        .enumerate()
        .map(|(index, target)| compile(&context, request, target, index, &to_try))
        .collect();
    let (compiled, failures) = sort_out(&targets, outcomes)?;
    if !failures.is_empty() {
        // The orders were chosen to suit targets that turn out not to count.
        targets.retain(|target| has_not_failed(target, &failures));
        let rest = if targets.is_empty() {
            Reordering::default()
        } else {
            reorder(&Request { targets, ..request.clone() })?
        };
        errors.extend(failures.into_iter().chain(rest.errors));
        return Ok(Reordering { errors, ..rest });
    }
    let mut found = Vec::new();
    for (number, each) in to_try.iter().enumerate() {
        let layout_of = |version: &Version, order: usize| {
            spelling(version.recipe.layout).map_err(str::to_owned)?;
            match compiled[version.target].get(&candidate_name(number, order)) {
                Some(Ok(layout)) => Ok(layout),
                Some(Err(reason)) => Err(format!("a copy of it does not compile: {reason}")),
                None => Err("its copy could not be measured".to_owned()),
            }
        };
        match proof::judge(each, layout_of) {
            Ok(suggestions) => found.extend((!suggestions.is_empty()).then_some(suggestions)),
            Err(reason) => declined.push(reason),
        }
    }
    found.sort_by_key(|same_type| {
        Reverse(same_type.iter().map(|on| on.size - on.best_size).sum::<u64>())
    });
    let ranked = found.into_iter().zip(1..).flat_map(|(same_type, rank)| {
        same_type.into_iter().map(move |on| Suggestion { rank, ..on })
    });
    Ok(Reordering {
        schema: SCHEMA_VERSION,
        targets: reports.iter().map(|report| report.target.clone()).collect(),
        examined: types
            .iter()
            .filter(|layouts| layouts.iter().flatten().any(|layout| candidates::is_ordered(layout)))
            .count(),
        suggestions: ranked.collect(),
        declined,
        errors,
    })
}

fn has_not_failed(target: &Target, failures: &[Failure]) -> bool {
    failures.iter().all(|failure| failure.target != target.to_string())
}

/// The types that some target skipped, each once.
fn unmeasured(reports: &[TargetReport]) -> Vec<Declined> {
    let mut seen = FxHashSet::default();
    let skipped = reports
        .iter()
        .flat_map(|report| report.skipped.iter().map(move |skipped| (report, skipped)));
    skipped
        .filter(|(_, skipped)| seen.insert(&skipped.name))
        .map(|(report, skipped)| Declined {
            name: skipped.name.clone(),
            target: report.target.clone(),
            reason: format!("not measured: {}", skipped.reason),
        })
        .collect()
}

fn spelling(layout: &Layout) -> Result<&str, &'static str> {
    match (&layout.spelling, layout.kind) {
        (_, TypeKind::Interface) => {
            Err("the runtime lays out an Objective-C class, so a copy would prove nothing")
        }
        (None, _) => Err("no code can name it, so no copy of it can be compiled"),
        (Some(spelling), _) => Ok(spelling),
    }
}

fn candidate_name(number: usize, order: usize) -> String {
    format!("layoutprobe_order_{number}_{order}")
}

/// Each candidate's layout, or why it has none.
type Compiled = FxHashMap<String, Result<Layout, String>>;

/// Measures every candidate on the target of this index, with one probe for each source.
fn compile(
    context: &Context,
    request: &Request,
    target: &Target,
    index: usize,
    to_try: &[Candidates],
) -> Result<Compiled> {
    let mut candidates = Vec::new();
    for (number, each) in to_try.iter().enumerate() {
        let Some(version) = each.versions.iter().find(|version| version.target == index) else {
            continue;
        };
        let Ok(spelling) = spelling(version.recipe.layout) else { continue };
        let file = version
            .recipe
            .layout
            .unit
            .as_ref()
            .or(version.recipe.layout.file.as_ref())
            .map(Path::new);
        let home = request.sources.iter().position(|source| Some(source.path.as_path()) == file);
        for (order, members) in
            each.orders.iter().map(|order| version.arranged(&order.members)).enumerate()
        {
            let mut candidate =
                code::rebuilt(&version.recipe, spelling, &candidate_name(number, order), &members);
            if order == 0 {
                candidate.declarations +=
                    &code::alignment_checks(&version.recipe, &candidate.name, &members);
            }
            candidates.push((home, candidate));
        }
    }
    // A type from an included header is tried with each source, since any of them may be the one
    // that includes it.
    let measure_with = |place: usize| {
        let here = candidates.iter().filter(|(home, _)| home.is_none_or(|home| home == place));
        let extra_types: Vec<ExtraType> = here.map(|(_, candidate)| candidate.clone()).collect();
        if extra_types.is_empty() {
            return Ok(Vec::new());
        }
        let sources = Vec::from_iter(request.sources.get(place).cloned());
        let only_candidates = Request {
            sources,
            extra_types,
            targets: vec![target.clone()],
            types: Vec::new(),
            all: false,
            project: false,
            listed: Vec::new(),
            under: Vec::new(),
            exclude: Vec::new(),
            contains: Vec::new(),
            builtin: false,
            expand: false,
            ..request.clone()
        };
        Ok(measure_in(context, &only_candidates)?.targets)
    };
    let reports: Vec<_> = (0..request.sources.len().max(1))
        .into_par_iter()
        .map(measure_with)
        .collect::<Result<_>>()?;
    let mut compiled = Compiled::default();
    // Backwards, so that the first source that has a type has the last word.
    for report in reports.into_iter().flatten().rev() {
        for skipped in report.skipped {
            compiled.entry(skipped.name).or_insert(Err(skipped.reason.to_string()));
        }
        compiled.extend(report.types.into_iter().map(|layout| (layout.name.clone(), Ok(layout))));
    }
    Ok(compiled)
}
