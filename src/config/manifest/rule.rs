//! The rules that a manifest states.

use toml::Spanned;
use wildmatch::WildMatch;

use super::Manifest;
use super::document::RuleDefinition;
use crate::error::Result;
use crate::model::without_keyword;

/// What must hold for some types, whatever the tables say.
#[derive(Debug, Clone, Default)]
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
}

impl Rule {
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

impl Manifest {
    pub(super) fn rule(&self, section: &Spanned<RuleDefinition>) -> Result<Rule> {
        let RuleDefinition {
            ref types,
            ref targets,
            size,
            max_size,
            align,
            no_padding,
            same_layout,
        } = *section.get_ref();
        if types.is_empty() {
            return Err(self.error(section, "this rule needs `types`, such as [\"wire_*\"]"));
        }
        if size.or(max_size).or(align).is_none() && !no_padding && !same_layout {
            let advice = "this rule states nothing: give it size, max_size, align, no_padding or \
                same_layout";
            return Err(self.error(section, advice));
        }
        if let Some((name, problem)) =
            targets.iter().find_map(|name| Some((name, self.unlisted(name.get_ref())?)))
        {
            return Err(self.error(name, &problem));
        }
        let line = self.line(section.span().start) as u64;
        let targets: Vec<String> = targets.iter().map(|name| name.get_ref().clone()).collect();
        Ok(Rule {
            line,
            types: types.clone(),
            targets,
            size,
            max_size,
            align,
            no_padding,
            same_layout,
        })
    }
}
