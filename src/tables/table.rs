//! The table of one target.

use std::collections::BTreeMap;

use crate::model::{Compiler, Layout};

/// The version of the stored format that this release writes. It reads every version up to this
/// one.
pub const TABLE_VERSION: u32 = 1;

/// The layouts of one target, without anything that depends on the machine, the time or the place
/// in the source.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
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
