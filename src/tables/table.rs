//! The table of one target.

use std::collections::BTreeMap;
use std::path::Path;

use super::format::StoredType;
use super::{nesting, provenance};
use crate::model::{Compiler, Layout, TargetReport};

/// The version of the stored format that this release writes. It reads every version up to this
/// one.
pub const TABLE_VERSION: u32 = 1;

/// The layouts of one target, without anything that depends on the machine, the time or the place
/// in the source.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table {
    /// The target's name in the manifest.
    pub target: String,
    /// The triple that it was measured for.
    pub triple: String,
    /// The compilers, with the machine's paths taken out of their commands and flags.
    pub compilers: Vec<Compiler>,
    /// The name of the program that ran the probe, `native` or `none`.
    pub runner: String,
    /// The layouts, by name. Those of a fresh table also have their `file` and `line`, which are
    /// never stored.
    pub types: Vec<Layout>,
    /// The types that could not be measured, by name. Only a fresh table has the reasons.
    pub skipped: BTreeMap<String, String>,
}

impl Table {
    /// The table of a measurement. `root` is the project's folder, from which paths in flags are
    /// made to count.
    pub fn new(report: TargetReport, root: &Path) -> Table {
        let mut types = report.types;
        // By name, so that moving a declaration changes nothing. Namesakes go by their contents.
        types.sort_by_cached_key(|layout| layout.name.clone());
        for namesakes in types.chunk_by_mut(|a, b| a.name == b.name) {
            namesakes.sort_by_cached_key(StoredType::key);
        }
        types.dedup_by(|a, b| a.name == b.name && StoredType::of(a) == StoredType::of(b));
        nesting::close_listed_members(&mut types);
        let mut compilers = Vec::new();
        for compiler in std::iter::once(report.compiler).chain(report.other_compilers) {
            let compiler = provenance::portable(compiler, root);
            if !compilers.contains(&compiler) {
                compilers.push(compiler);
            }
        }
        Table {
            target: report.target,
            triple: report.triple,
            compilers,
            runner: provenance::runner_name(report.runner.name()),
            types,
            skipped: report
                .skipped
                .into_iter()
                .map(|skipped| (skipped.name, skipped.reason.to_string()))
                .collect(),
        }
    }

    /// The layouts of this name. Sources that are compiled apart may each declare one.
    pub fn named(&self, name: &str) -> &[Layout] {
        named(&self.types, name)
    }

    /// Each name that has a layout, once.
    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.types.chunk_by(|a, b| a.name == b.name).map(|namesakes| namesakes[0].name.as_str())
    }
}

pub(super) fn named<'a>(sorted: &'a [Layout], name: &str) -> &'a [Layout] {
    let rest = &sorted[sorted.partition_point(|layout| layout.name.as_str() < name)..];
    &rest[..rest.iter().take_while(|layout| layout.name == name).count()]
}
