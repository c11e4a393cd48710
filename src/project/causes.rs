//! What tells the units of a conflict's variants apart: their flags and their macros.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rustc_hash::FxHashMap;

use super::conflicts::{Disputed, Units};
use crate::config::{flags, read_text};
use crate::context::Context;
use crate::limits;
use crate::model::Conflict;
use crate::origin::source::Job;
use crate::probe::identifiers;

type Macros = BTreeMap<String, String>;

pub(super) fn add<'a>(
    context: &Context,
    conflicts: &mut [Conflict],
    disputed: &[Disputed],
    job: impl Fn(usize) -> Job<'a>,
) {
    let first = |units: &Units| units.iter().next().unwrap_or(0);
    let firsts: BTreeSet<usize> = disputed.iter().flatten().map(first).collect();
    let jobs: Vec<Job<'_>> = firsts.iter().map(|unit| job(*unit)).collect();
    let results = firsts.into_iter().zip(context.run(&jobs, Job::macros));
    let macros: FxHashMap<usize, Macros> =
        results.filter_map(|(unit, macros)| Some((unit, macros.ok()?))).collect();
    // One header often holds many conflicts.
    let mut names_in = FxHashMap::default();
    for (conflict, variants) in conflicts.iter_mut().zip(disputed) {
        let flags: Vec<Vec<String>> =
            variants.iter().map(|units| shared_flags(units, &job)).collect();
        let of_firsts: Option<Vec<&Macros>> =
            variants.iter().map(|units| macros.get(&first(units))).collect();
        let of_firsts = of_firsts.unwrap_or_default();
        let differs = |name: &&String| {
            of_firsts.iter().any(|macros| macros.get(*name) != of_firsts[0].get(*name))
        };
        let used =
            names_in.entry(conflict.file.clone()).or_insert_with_key(|file| names(file.as_deref()));
        let differing = Vec::from_iter(used.iter().filter(differs));
        for (number, variant) in conflict.variants.iter_mut().enumerate() {
            let is_telling = |flag: &&String| flags.iter().any(|others| !others.contains(flag));
            variant.flags = flags[number].iter().filter(is_telling).cloned().collect();
            let state = |name: &String| match of_firsts[number].get(name) {
                Some(value) if value.is_empty() => name.clone(),
                Some(value) => format!("{name}={value}"),
                None => format!("!{name}"),
            };
            variant.macros = differing.iter().copied().map(state).collect();
        }
    }
}

/// The compiler and flags that all of `units` have, each flag with its value.
fn shared_flags<'a>(units: &Units, job: &impl Fn(usize) -> Job<'a>) -> Vec<String> {
    let of_unit = |unit: usize| -> Vec<String> {
        let Some(source) = job(unit).source else { return Vec::new() };
        let flags =
            flags::parse(&source.flags).into_iter().filter(|flag| !flag.name.starts_with("-W"));
        source.compiler.iter().cloned().chain(flags.map(|flag| flag.words().join(" "))).collect()
    };
    let keep_shared = |mut shared: Vec<String>, other: Vec<String>| {
        shared.retain(|flag| other.contains(flag));
        shared
    };
    units.iter().map(of_unit).reduce(keep_shared).unwrap_or_default()
}

/// The names that a declaring file uses.
fn names(file: Option<&str>) -> BTreeSet<String> {
    let text = file.and_then(|file| read_text(Path::new(file), limits::SOURCE_BYTES).ok());
    identifiers(&text.unwrap_or_default()).map(str::to_owned).collect()
}
