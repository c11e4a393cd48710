//! The table of one target.

use std::collections::BTreeMap;

use crate::analysis::compare::spelling::{comparable_name, respell};
use crate::model::{ByteOrder, Compiler, Layout};

/// The version of the stored format that this release writes. It reads every version up to this
/// one.
pub const TABLE_VERSION: u32 = 2;

/// The layouts of one target, without anything that depends on the machine, the time or the place
/// in the source.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Table {
    /// The version of the format that it was stored in, which decides the facts that it holds.
    pub version: u32,
    /// The target's name in the manifest.
    pub target: String,
    /// The triple that it was measured for.
    pub triple: String,
    /// The target's byte order, which version 1 does not hold.
    pub byte_order: Option<ByteOrder>,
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
    /// Without what differs between compilers, library versions and releases of ours while the
    /// layouts are the same. Where version 1 takes part, a library type that is listed itself keeps
    /// its private members, since only they tell what a typedef of it stood for.
    pub(super) fn comparable(mut self, with_version_1: bool) -> Table {
        respell(&mut self.types);
        let hide = if with_version_1 { Layout::hide_library_members } else { Layout::hide_library };
        self.types.iter_mut().for_each(hide);
        self.types.sort_by(|a, b| a.name.cmp(&b.name));
        let skipped = self.skipped.into_iter().map(|(name, why)| (comparable_name(&name), why));
        Table { skipped: skipped.collect(), ..self }
    }

    /// The layouts of this name. Sources that are compiled apart may each declare one.
    pub fn named(&self, name: &str) -> &[Layout] {
        let rest = &self.types[self.types.partition_point(|layout| layout.name.as_str() < name)..];
        &rest[..rest.iter().take_while(|layout| layout.name == name).count()]
    }

    /// Each name that has a layout, once.
    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.types.chunk_by(|a, b| a.name == b.name).map(|namesakes| namesakes[0].name.as_str())
    }
}
