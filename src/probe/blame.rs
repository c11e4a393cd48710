//! Traces a compiler's errors back to what was asked.

use std::collections::BTreeMap;
use std::fmt;

use super::macros::identifiers;

/// The file name under which our lines follow the user's source.
pub(crate) const MARKER: &str = "layoutprobe-questions";

/// The number of what a line asks about. It is written as a comment, and holds until the next.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Owner(pub Option<usize>);

impl fmt::Display for Owner {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(number) => write!(out, "/*@{number}*/"),
            None => out.write_str("/*@*/"),
        }
    }
}

/// The owner of each line that follows the marker in `source`.
fn owners(source: &str) -> Vec<Option<usize>> {
    let ours = source.split_once(MARKER).map_or("", |(_, rest)| rest);
    let next = |owner: &mut Option<usize>, line: &str| {
        if let Some((number, _)) =
            line.trim_start().strip_prefix("/*@").and_then(|rest| rest.split_once('*'))
        {
            *owner = number.parse().ok();
        }
        Some(*owner)
    };
    ours.lines().scan(None, next).collect()
}

/// What a compiler's errors lead back to.
#[derive(Default)]
pub(crate) struct Blame {
    /// Each owner with its first message.
    pub owners: BTreeMap<usize, String>,
    /// Whether some error lies in the source, and no line of ours led there.
    pub includes_source: bool,
}

/// gcc names the line that needed a template before the errors inside it, and clang after each.
pub(crate) fn blame(diagnostics: &str, source: &str) -> Blame {
    let owners = owners(source);
    let mut blame = Blame::default();
    let (mut context, mut unexplained) = (None, None);
    let mut is_ours = false;
    for line in diagnostics.lines() {
        let number =
            line.strip_prefix(MARKER).and_then(|rest| rest.split(':').nth(1)?.parse().ok());
        let owner = number.and_then(|number: usize| *owners.get(number)?);
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| line.contains(phrase));
        let mut explanation = None;
        if let Some((_, message)) =
            line.split_once(" error: ").or_else(|| line.split_once(" sorry, "))
        {
            blame.includes_source |= unexplained.replace(message).is_some() && !is_ours;
            is_ours = number.is_some();
            explanation = owner.or(context);
        } else if mentions(&["requested here", "required here", "in expansion of macro"]) {
            explanation = owner;
        } else if mentions(&["required from"]) {
            context = owner.or(context);
        } else if mentions(&[": In ", ": At "]) {
            context = None;
        }
        if let Some((owner, message)) =
            explanation.and_then(|owner| Some((owner, unexplained.take()?)))
        {
            blame.owners.entry(owner).or_insert_with(|| without_our_names(message));
        }
    }
    Blame { includes_source: blame.includes_source || (unexplained.is_some() && !is_ours), ..blame }
}

/// A message as it reads to someone who has not seen the probe.
fn without_our_names(message: &str) -> String {
    let ours: Vec<&str> =
        identifiers(message).filter(|name| name.starts_with("layoutprobe_")).collect();
    let message = message.split("; did you mean").next().unwrap_or(message).to_owned();
    ours.iter().fold(message, |message, name| {
        message.replacen(name, if name.contains("helper") { "Derived" } else { "T" }, 1)
    })
}
