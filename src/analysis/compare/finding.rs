//! One cause as a pair of layouts shows it, and the statement that findings from many pairs add up
//! to.

use std::collections::BTreeMap;

use super::result::CauseKind;
use crate::words::{grouped, listed};

/// A fact that differs between two sides, in words: `lead`, then each side's value.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Finding {
    pub kind: CauseKind,
    pub lead: String,
    pub values: [Value; 2],
    /// The type of the outermost member or base that brings it in.
    pub via: Option<String>,
}

/// What a finding says of one side.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Value {
    /// The words that complete the lead.
    Words(String),
    /// The lead is a whole statement, and holds here.
    Holds,
    Nothing,
}

impl Finding {
    /// "`long` is" 8 bytes on one side and 4 bytes on the other.
    pub fn fact(kind: CauseKind, lead: impl Into<String>, values: [impl ToString; 2]) -> Finding {
        Finding {
            kind,
            lead: lead.into(),
            values: values.map(|value| Value::Words(value.to_string())),
            via: None,
        }
    }

    /// A statement that holds on one side only.
    pub fn rule(kind: CauseKind, statement: impl Into<String>, side: usize) -> Finding {
        let values = [0, 1].map(|index| if index == side { Value::Holds } else { Value::Nothing });
        Finding { kind, lead: statement.into(), values, via: None }
    }

    /// A statement about both sides.
    pub fn remark(kind: CauseKind, lead: String) -> Finding {
        Finding { kind, lead, values: [Value::Nothing, Value::Nothing], via: None }
    }

    /// An admission that the facts do not settle `question`.
    pub fn unsettled(question: &str) -> Finding {
        Finding::remark(
            CauseKind::Unsettled,
            format!("the measured facts do not settle {question}"),
        )
    }
}

/// A lead with its value on each target, by index.
#[derive(Debug, Clone)]
pub(super) struct Statement {
    pub kind: CauseKind,
    pub lead: String,
    pub values: BTreeMap<usize, Value>,
}

impl Statement {
    /// What a finding says when each of its sides stands for these targets.
    pub fn of(finding: &Finding, targets: [&[usize]; 2]) -> Statement {
        let sides =
            finding.values.iter().zip(targets).filter(|(value, _)| **value != Value::Nothing);
        let values = sides
            .flat_map(|(value, targets)| targets.iter().map(|target| (*target, value.clone())));
        Statement { kind: finding.kind, lead: finding.lead.clone(), values: values.collect() }
    }

    /// The statement under which types are grouped. Causes that lie in one type's own declaration
    /// share one for each kind, since a list with a line for each would be no shorter than the
    /// types.
    pub fn root(&self) -> Statement {
        let shared = match self.kind {
            CauseKind::EnumSize => "an enum has another size or alignment",
            CauseKind::Declaration => {
                "the source declares other members, or other types or widths for them"
            }
            CauseKind::Enumerators => "an enum has other enumerators, or other values for them",
            CauseKind::ArrayLength => "an array has another length",
            CauseKind::Attribute => "packing or a declared alignment is not the same",
            CauseKind::Unsettled => "the measured facts do not settle the cause",
            _ => return self.clone(),
        };
        Statement { kind: self.kind, lead: shared.to_owned(), values: BTreeMap::new() }
    }

    /// The statement in words. `names` has every target's name.
    pub fn text(&self, names: &[String]) -> String {
        let mut groups =
            grouped(self.values.iter().map(|(target, value)| (value, names[*target].as_str())));
        // Where every target has a value, the longest list need not be spelled out.
        let longest = (0..groups.len()).max_by_key(|index| groups[*index].1.len());
        if let Some(index) =
            longest.filter(|index| groups[*index].1.len() > 2 && self.values.len() == names.len())
        {
            let (value, _) = groups.remove(index);
            groups
                .push((value, vec![if groups.is_empty() { "every target" } else { "the others" }]));
        }
        let clauses = groups.iter().map(|(value, targets)| match value {
            Value::Words(words) => format!(" {words} on {}", listed(targets)),
            _ => format!(" (on {})", listed(targets)),
        });
        let clauses: Vec<String> = clauses.collect();
        match clauses.split_last() {
            Some((last, [first])) if groups[0].1.len() == 1 => {
                format!("{}{first} and{last}", self.lead)
            }
            Some((last, rest @ [_, ..])) => format!("{}{}, and{last}", self.lead, rest.join(",")),
            _ => format!("{}{}", self.lead, clauses.concat()),
        }
    }
}

/// Statements in the order of their first mention. Those with one lead merge, unless they
/// contradict each other.
#[derive(Default)]
pub(super) struct Statements {
    pub all: Vec<Statement>,
    by_lead: rustc_hash::FxHashMap<String, Vec<usize>>,
}

impl Statements {
    /// Adds a statement, and gives the index of the one that now holds it.
    pub fn add(&mut self, new: Statement) -> usize {
        let same_lead = self.by_lead.entry(new.lead.clone()).or_default();
        let agrees = |old: &Statement| {
            new.values
                .iter()
                .all(|(target, value)| old.values.get(target).is_none_or(|known| known == value))
        };
        if let Some(&index) = same_lead.iter().find(|index| agrees(&self.all[**index])) {
            self.all[index].values.extend(new.values);
            return index;
        }
        same_lead.push(self.all.len());
        self.all.push(new);
        self.all.len() - 1
    }
}
