//! Makes a table of a measurement.

use std::path::Path;

use super::format::StoredType;
use super::table::Table;
use super::{nesting, provenance};
use crate::model::TargetReport;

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
}
