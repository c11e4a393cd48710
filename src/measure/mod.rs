//! The pipeline: for each source and target, discover, plan, compile, run or read, and assemble.

mod cache;
mod class_dump;
mod dependencies;
mod diagnostics;
mod discovery;
mod file_names;
mod job;
mod keep;
mod live;
mod macros;
mod objc_classes;
mod portable;
mod probing;
mod select;
mod setup;
mod supplement;
mod symlinks;
mod traps;
mod unit;

use rustc_hash::FxHashMap;

use self::job::{Job, Measured};
use self::unit::Unit;
use crate::config::Request;
use crate::context::{Context, sort_out};
use crate::error::{Error, Result};
use crate::model::{Layout, Report, SCHEMA_VERSION, TargetReport};

pub use portable::{export_probe, import_output};

/// Measures the layouts that `request` asks for. A target that fails while others succeed is listed
/// in [`Report::errors`].
pub fn measure(request: &Request) -> Result<Report> {
    measure_in(&Context::new(request)?, request)
}

pub(crate) fn measure_in(context: &Context, request: &Request) -> Result<Report> {
    let units = Unit::all(request)?;
    let targets = request.targets_or_host();
    let pairs = targets.iter().flat_map(|target| units.iter().map(move |unit| (target, unit)));
    let jobs: Vec<Job<'_>> = pairs
        .enumerate()
        .map(|(number, (target, unit))| Job::new(context, request, unit, target, number))
        .collect();
    let mut results = context.run(&jobs, Job::run).into_iter();
    let by_target = targets.iter().map(|_| {
        let of_target: Vec<Result<Measured>> = results.by_ref().take(units.len()).collect();
        merge(request, of_target.into_iter().collect::<Result<_>>()?)
    });
    let (targets, errors) = sort_out(&targets, by_target.collect())?;
    Ok(Report { schema: SCHEMA_VERSION, targets, errors })
}

/// One target's report, from those of its sources.
fn merge(request: &Request, mut parts: Vec<Measured>) -> Result<TargetReport> {
    let is_nowhere = |name: &&String| parts.iter().all(|part| part.unmatched.contains_key(*name));
    if let Some(name) = request.types.iter().find(is_nowhere).filter(|_| !request.allow_missing) {
        let advice = parts
            .iter()
            .map(|part| &part.unmatched[name])
            .max_by_key(|advice| advice.contains("did you mean"));
        return Err(Error::Input(format!(
            "no type matches `{name}`{}",
            advice.map_or("", String::as_str)
        )));
    }
    let mut report = parts.remove(0).report;
    // Sources that include one header both have its types.
    let mut known: FxHashMap<String, Vec<usize>> = FxHashMap::default();
    for (index, layout) in report.types.iter().enumerate().filter(|_| !parts.is_empty()) {
        known.entry(layout.name.clone()).or_default().push(index);
    }
    for Measured { report: part, .. } in parts {
        if part.triple != report.triple {
            return Err(Error::Input(format!(
                "the sources are built for both {} and {}: measure them apart",
                report.triple, part.triple
            )));
        }
        for layout in part.types {
            let namesakes = known.entry(layout.name.clone()).or_default();
            let is_same = |other: &Layout| {
                (&other.file, other.line) == (&layout.file, layout.line)
                    && crate::model::diff(other, &layout).is_empty()
            };
            if !namesakes.iter().any(|index| is_same(&report.types[*index])) {
                namesakes.push(report.types.len());
                report.types.push(layout);
            }
        }
        add_new(
            &mut report.other_compilers,
            Some(part.compiler).filter(|compiler| *compiler != report.compiler),
        );
        add_new(&mut report.skipped, part.skipped);
        add_new(&mut report.notes, part.notes);
        add_new(&mut report.allocators, part.allocators);
        add_new(&mut report.sources, part.sources);
    }
    // A type that one source only declares, another may define.
    report.skipped.retain(|skipped| {
        skipped.reason.to_string() != select::INCOMPLETE || !known.contains_key(&skipped.name)
    });
    if report.types.is_empty() && report.skipped.is_empty() && !request.allow_missing {
        return Err(declares_nothing(request));
    }
    Ok(report)
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    let new: Vec<T> = more.into_iter().filter(|item| !list.contains(item)).collect();
    list.extend(new);
}

fn declares_nothing(request: &Request) -> Error {
    let names: Vec<String> =
        request.sources.iter().map(|source| source.path.display().to_string()).collect();
    let place = if names.is_empty() { request.includes.join(", ") } else { names.join(", ") };
    Error::Input(if request.all {
        format!(
            "no struct, class, union or enum is declared in {place} or in what is included: \
             --type takes any other type"
        )
    } else {
        format!(
            "no struct, class, union or enum is declared in {place}: --all adds those of included \
             headers, and --type takes any other type"
        )
    })
}
