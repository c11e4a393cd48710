//! The rules that a manifest states.

use wildmatch::WildMatch;

use super::document::RuleDefinition;
use crate::error::{Error, Result};
use crate::model::without_keyword;

/// What must hold for some types, whatever the tables say.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Rule {
    /// Its line in the manifest.
    pub line: u64,
    /// The names or globs of its types.
    pub types: Vec<String>,
    /// The targets on which it holds. With none, all.
    pub targets: Vec<String>,
    /// The exact size.
    pub size: Option<u64>,
    /// The greatest size.
    pub max_size: Option<u64>,
    /// The exact alignment.
    pub align: Option<u64>,
    /// No byte or bit is unused, inside members too.
    pub no_padding: bool,
    /// The layout is the same on all of the rule's targets.
    pub same_layout: bool,
    /// The same, except that the alignment of the type itself may differ.
    pub same_bytes: bool,
}

impl Rule {
    pub(super) fn new(section: &RuleDefinition, line: u64) -> Result<Rule> {
        let RuleDefinition { size, max_size, align, no_padding, same_layout, same_bytes, .. } =
            *section;
        let refuse = |advice: &str| Err(Error::Input(advice.to_owned()));
        if section.types.is_empty() {
            return refuse("this rule needs `types`, such as [\"wire_*\"]");
        }
        if size.or(max_size).or(align).is_none() && !no_padding && !same_layout && !same_bytes {
            return refuse(
                "this rule states nothing: give it size, max_size, align, no_padding, \
                 same_layout or same_bytes",
            );
        }
        let types = section.types.clone();
        let targets = section.targets.iter().map(|name| name.get_ref().clone()).collect();
        Ok(Rule {
            line,
            types,
            targets,
            size,
            max_size,
            align,
            no_padding,
            same_layout,
            same_bytes,
        })
    }

    /// Whether it holds its targets against each other.
    pub fn compares_targets(&self) -> bool {
        self.same_layout || self.same_bytes
    }

    /// Whether it holds on the target of this name.
    pub fn covers(&self, target: &str) -> bool {
        self.targets.is_empty() || self.targets.iter().any(|name| name == target)
    }

    /// Which of `names` an entry of `types` picks: itself if that is a name, else all that it
    /// matches as a glob.
    pub(crate) fn pick<'a>(
        pattern: &str,
        names: impl Iterator<Item = &'a str> + Clone,
    ) -> Vec<&'a str> {
        let bare = without_keyword(pattern);
        if let Some(exact) =
            [pattern, bare].iter().find_map(|wanted| names.clone().find(|name| name == wanted))
        {
            return vec![exact];
        }
        let glob = WildMatch::new(pattern);
        names.filter(|name| glob.matches(name)).collect()
    }
}
