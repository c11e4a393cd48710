//! Makes a table of a measurement.

use super::format::StoredType;
use super::table::{TABLE_VERSION, Table};
use super::{nesting, provenance};
use crate::config::manifest::Manifest;
use crate::model::{Layout, TargetReport};

impl Table {
    /// The table of one of the targets of `manifest`.
    pub fn new(report: TargetReport, manifest: &Manifest) -> Table {
        let mut types = report.types;
        types.iter_mut().for_each(Layout::hide_library_members);
        // By name, so that moving a declaration changes nothing. Namesakes go by their contents.
        types.sort_by_cached_key(|layout| layout.name.clone());
        for namesakes in types.chunk_by_mut(|a, b| a.name == b.name) {
            namesakes.sort_by_cached_key(StoredType::key);
        }
        types.dedup_by(|a, b| a.name == b.name && StoredType::of(a) == StoredType::of(b));
        nesting::close_listed_members(&mut types);
        let mut compilers = Vec::new();
        for compiler in std::iter::once(report.compiler).chain(report.other_compilers) {
            let compiler = provenance::portable(compiler, manifest, &report.target);
            if !compilers.contains(&compiler) {
                compilers.push(compiler);
            }
        }
        Table {
            version: TABLE_VERSION,
            byte_order: Some(report.byte_order),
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
