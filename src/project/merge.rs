//! One target's report, from those of its sources.

use rustc_hash::FxHashMap;

use crate::config::Request;
use crate::error::{Error, Result};
use crate::model::{Layout, Reason, TargetReport};
use crate::origin::source::{Measured, require_types};

pub(super) fn merge(request: &Request, mut parts: Vec<Measured>) -> Result<TargetReport> {
    let is_nothing =
        parts.iter().all(|part| part.report.types.is_empty() && part.report.skipped.is_empty());
    require_types(
        request,
        &parts.iter().map(|part| &part.unmatched).collect::<Vec<_>>(),
        is_nothing,
    )?;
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
        !matches!(skipped.reason, Reason::Incomplete) || !known.contains_key(&skipped.name)
    });
    Ok(report)
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    let new: Vec<T> = more.into_iter().filter(|item| !list.contains(item)).collect();
    list.extend(new);
}
