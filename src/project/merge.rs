//! One target's report, from those of its units. It holds each distinct type once, and one bit for
//! each unit that has it.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::path::PathBuf;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::conflicts::{self, Disputed, Units};
use crate::config::Source;
use crate::error::{Error, Result};
use crate::model::{FailedUnit, Layout, Reason, Skipped, TargetReport};
use crate::origin::source::{Batch, Digest, Measured, Unmatched, require_types};

pub(super) struct Merger<'a> {
    batch: &'a Batch<'a>,
    sources: &'a [Option<&'a Source>],
    rounds: usize,
    /// The provenance and skipped types of the first unit of each kind, by that unit's number.
    parts: BTreeMap<usize, TargetReport>,
    types: FxHashMap<Digest, Distinct>,
    /// The names that no unit so far has, once there is a unit.
    unmatched: Option<Unmatched>,
    /// The listed files that some unit other than themselves has read.
    included: FxHashSet<PathBuf>,
    failures: BTreeMap<usize, Error>,
    repeated: FxHashSet<usize>,
}

struct Distinct {
    triple: String,
    /// The first unit that has it, and its place there.
    first: (usize, usize),
    units: Units,
    is_measured: bool,
    layout: Option<Layout>,
}

impl<'a> Merger<'a> {
    pub fn new(batch: &'a Batch<'a>, sources: &'a [Option<&'a Source>]) -> Merger<'a> {
        Merger {
            batch,
            sources,
            rounds: 0,
            parts: BTreeMap::new(),
            types: FxHashMap::default(),
            unmatched: None,
            included: FxHashSet::default(),
            failures: BTreeMap::new(),
            repeated: FxHashSet::default(),
        }
    }

    fn is_included_header(&self, unit: usize) -> bool {
        self.sources[unit].is_some_and(|source| {
            source.is_header() && self.included.contains(&self.batch.scope.real(&source.path))
        })
    }

    /// The units to run next, and whether each has run before. Sources come first, then the headers
    /// that none of them includes, then units whose types were left to one that gave no result.
    pub fn next_round(&mut self) -> Vec<(usize, bool)> {
        self.rounds += 1;
        let is_header = |unit: &usize| self.sources[*unit].is_some_and(Source::is_header);
        let units: Vec<usize> = match self.rounds {
            1 => (0..self.sources.len()).filter(|unit| !is_header(unit)).collect(),
            2 => (0..self.sources.len())
                .filter(|unit| is_header(unit) && !self.is_included_header(*unit))
                .collect(),
            _ => {
                self.batch
                    .release(|digest| self.types.get(&digest).is_some_and(|it| it.is_measured));
                let open = self.types.values().filter(|it| !it.is_measured);
                let is_fresh = |unit: &usize| {
                    !self.failures.contains_key(unit) && !self.repeated.contains(unit)
                };
                let units: FxHashSet<usize> =
                    open.filter_map(|it| it.units.iter().find(is_fresh)).collect();
                self.repeated.extend(&units);
                return units.into_iter().map(|unit| (unit, true)).collect();
            }
        };
        if units.is_empty() {
            self.next_round()
        } else {
            units.into_iter().map(|unit| (unit, false)).collect()
        }
    }

    pub fn add(&mut self, unit: usize, result: Result<Measured>) {
        let Measured { mut report, unmatched, listed, probed, own_files } = match result {
            Ok(measured) => measured,
            Err(error) => return drop(self.failures.insert(unit, error)),
        };
        let itself = self.sources[unit].map(|source| self.batch.scope.real(&source.path));
        self.included.extend(own_files.into_iter().filter(|file| Some(file) != itself.as_ref()));
        let known = self.unmatched.get_or_insert_with(|| unmatched.clone());
        known.retain(|name, advice| {
            let other = unmatched.get(name);
            other
                .filter(|other| other.is_near)
                .into_iter()
                .for_each(|other| *advice = other.clone());
            other.is_some()
        });
        if self.sources.len() > 1 {
            self.add_types(unit, &mut report, listed, &probed);
        }
        let request = self.batch.request;
        report.skipped.retain(|skipped| {
            !(request.is_wide()
                && request.types.is_empty()
                && matches!(skipped.reason, Reason::Incomplete))
        });
        // Most units tell nothing that an earlier one does not.
        let tells_same = |other: &TargetReport| {
            (&other.triple, &other.compiler, &other.notes)
                == (&report.triple, &report.compiler, &report.notes)
                && report.allocators.iter().all(|it| other.allocators.contains(it))
                && report.skipped.iter().all(|it| other.skipped.contains(it))
        };
        if !self.parts.range(..unit).any(|(_, other)| tells_same(other)) {
            self.parts.insert(unit, report);
        }
    }

    fn add_types(
        &mut self,
        unit: usize,
        report: &mut TargetReport,
        mut listed: Vec<Digest>,
        probed: &[(Digest, String, Option<String>)],
    ) {
        let names = probed.iter().flat_map(|(digest, name, other)| {
            other.iter().chain([name]).map(move |name| (name, *digest))
        });
        let by_name: FxHashMap<&String, Digest> = names.collect();
        let mut layouts = FxHashMap::default();
        for layout in std::mem::take(&mut report.types) {
            // What no unit shares goes by its contents.
            let digest = by_name.get(&layout.name).copied().unwrap_or_else(|| {
                listed.push(FxBuildHasher.hash_one(serde_json::to_string(&layout).ok()));
                listed[listed.len() - 1]
            });
            layouts.insert(digest, layout);
        }
        let probed: FxHashSet<Digest> = probed.iter().map(|probed| probed.0).collect();
        for (place, digest) in listed.into_iter().enumerate() {
            let new = || Distinct {
                triple: report.triple.clone(),
                first: (unit, place),
                units: Units::default(),
                is_measured: false,
                layout: None,
            };
            let distinct = self.types.entry(digest).or_insert_with(new);
            distinct.first = distinct.first.min((unit, place));
            distinct.units.insert(unit);
            distinct.layout = distinct.layout.take().or(layouts.remove(&digest));
            distinct.is_measured |= probed.contains(&digest) || distinct.layout.is_some();
        }
    }

    /// A report for each triple that the units are built for, with the units of its conflicts.
    pub fn finish(mut self) -> Result<Vec<(TargetReport, Vec<Disputed>)>> {
        let (request, sources) = (self.batch.request, self.sources);
        let name = |unit: usize| {
            sources[unit].map(|source| source.path.display().to_string()).unwrap_or_default()
        };
        // A header need not compile alone if another file includes it.
        let mut failures = std::mem::take(&mut self.failures);
        failures.retain(|unit, _| !self.is_included_header(*unit));
        if (self.parts.is_empty() || !request.keep_going)
            && let Some((_, error)) = failures.pop_first()
        {
            return Err(error);
        }
        let is_nothing = self.types.is_empty()
            && self.parts.values().all(|part| part.types.is_empty() && part.skipped.is_empty());
        if let Err(error) =
            require_types(request, &[&self.unmatched.unwrap_or_default()], is_nothing)
        {
            // What is missing may lie in a unit that failed.
            return Err(failures.pop_first().map_or(error, |(_, error)| error));
        }
        let mut types: Vec<Distinct> = self.types.into_values().collect();
        types.sort_by_key(|distinct| distinct.first);
        let mut reports: Vec<TargetReport> = Vec::new();
        for part in self.parts.into_values() {
            match reports.iter_mut().find(|report| report.triple == part.triple) {
                Some(report) => absorb(report, part),
                None => reports.push(part),
            }
        }
        if let ([first, second, ..], Some(_)) = (&reports[..], &self.batch.target.name) {
            return Err(Error::Input(format!(
                "the sources are built for both {} and {}: measure them apart",
                first.triple, second.triple
            )));
        }
        let failed = failures
            .iter()
            .map(|(unit, error)| FailedUnit { file: name(*unit), reason: first_error(error) });
        reports.first_mut().into_iter().for_each(|report| report.failed = failed.clone().collect());
        let complete = |mut report: TargetReport| {
            if sources.len() == 1 && request.listed.is_empty() {
                return (report, Vec::new());
            }
            let triple = report.triple.clone();
            let own = types.extract_if(.., |distinct| distinct.triple == triple);
            let disputed = conflicts::settle(
                &mut report,
                own.filter_map(|it| Some((it.layout?, it.units))),
                &name,
            );
            let on_disk = request.sources.iter().filter(|source| source.contents.is_none());
            let named = on_disk.map(|source| &source.path).filter(|path| {
                request.listed.is_empty() || request.is_wide() && !request.listed.contains(path)
            });
            let files = request.listed.iter().filter(|path| path.is_file()).chain(named);
            let mut seen = FxHashSet::default();
            report.sources = files
                .filter(|path| seen.insert(*path))
                .map(|path| path.display().to_string())
                .collect();

            (report, disputed)
        };
        Ok(reports.into_iter().map(complete).collect())
    }
}

pub(super) fn absorb(report: &mut TargetReport, part: TargetReport) {
    add_new(
        &mut report.other_compilers,
        Some(part.compiler).filter(|compiler| *compiler != report.compiler),
    );
    add_new(&mut report.notes, part.notes);
    add_new(&mut report.allocators, part.allocators);
    let known: FxHashSet<&str> = report.skipped.iter().map(|it| &*it.name).collect();
    let new: Vec<Skipped> =
        part.skipped.into_iter().filter(|it| !known.contains(&*it.name)).collect();
    report.skipped.extend(new);
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    let new: Vec<T> = more.into_iter().filter(|item| !list.contains(item)).collect();
    list.extend(new);
}

fn first_error(error: &Error) -> String {
    let text = match error {
        Error::Compile { diagnostics, .. } => diagnostics.clone(),
        other => other.to_string(),
    };
    let line = text.lines().find(|line| line.contains("error: ")).or(text.lines().next());
    line.unwrap_or_default().to_owned()
}
