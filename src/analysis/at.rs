//! Which member lies at an offset.
//!
//! ```
//! use layoutprobe::{Request, Source, analysis::at};
//!
//! let source = Source::text("a.h", "struct a { int id; struct { short x, y; } to[4]; };");
//! let report = layoutprobe::measure(&Request { expand: true, ..Request::new(source) })?;
//! assert_eq!(at::members_at(&report, 14).matches[0].path.as_deref(), Some("to[2].y"));
//! # Ok::<(), layoutprobe::Error>(())
//! ```

use std::ops::{Not, Range};

use serde::Serialize;

use super::paths::Node;
use crate::model::{Evidence, Failure, Layout, Reason, Report};

/// What lies at one offset.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Found {
    /// The offset that was asked about.
    pub offset: u64,
    /// One for each member there: a union or a byte of bit-fields gives several.
    pub matches: Vec<Match>,
    /// The types that end before the offset.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub past_end: Vec<PastEnd>,
    /// The types that could not be measured, and so were not searched.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<Unsearched>,
    /// The targets that could not be measured.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Failure>,
    /// The targets that were searched.
    pub targets: Vec<String>,
}

/// A member, an element of an array, or a run of padding.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Match {
    /// The outermost type.
    #[serde(rename = "type")]
    pub type_name: String,
    /// The way to the member, such as `route[3].port`. Absent in padding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Its first byte, from the start of the outermost type.
    pub offset: u64,
    /// Its bytes; for a bit-field, those that it touches.
    pub size: u64,
    /// A bit-field's first bit, from the start of the outermost type.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bit_offset: Option<u64>,
    /// A bit-field's width.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bit_size: Option<u64>,
    /// The type of the member or element.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member_type: Option<String>,
    /// The base classes on the way, outermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bases: Vec<String>,
    /// For padding, the path of the member that ends where it starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// Whether it is a record whose members the report does not hold.
    #[serde(skip_serializing_if = "Not::not")]
    pub closed: bool,
    /// Whether it lies in a flexible array, which a given object may not have that long.
    #[serde(skip_serializing_if = "Not::not")]
    pub flexible: bool,
    /// How its place was measured.
    pub evidence: Evidence,
    /// The target.
    pub target: String,
}

/// A type that ends before the offset.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PastEnd {
    /// Its name.
    #[serde(rename = "type")]
    pub type_name: String,
    /// Its size.
    pub size: u64,
    /// How that was measured.
    pub evidence: Evidence,
    /// The target.
    pub target: String,
}

/// A type that has no layout to search.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Unsearched {
    /// Its name.
    #[serde(rename = "type")]
    pub type_name: String,
    /// Why not.
    pub reason: Reason,
    /// The target.
    pub target: String,
}

/// What holds the byte at `offset` in each type of a report that was measured with `expand`.
pub fn members_at(report: &Report, offset: u64) -> Found {
    search(report, offset, false)
}

/// The members that start at `offset`, at any depth, in the records of such a report.
pub fn members_starting_at(report: &Report, offset: u64) -> Found {
    search(report, offset, true)
}

fn search(report: &Report, offset: u64, must_start: bool) -> Found {
    let mut found = Found {
        offset,
        matches: Vec::new(),
        past_end: Vec::new(),
        skipped: Vec::new(),
        errors: report.errors.clone(),
        targets: report.targets.iter().map(|target| target.target.clone()).collect(),
    };
    for side in &report.targets {
        let target = &side.target;
        for layout in side.types.iter().filter(|layout| layout.kind.is_record() || !must_start) {
            let matches = in_layout(layout, offset, must_start);
            if matches.is_empty() && !must_start {
                let Layout { size, evidence, .. } = *layout;
                let (type_name, target) = (layout.name.clone(), target.clone());
                found.past_end.push(PastEnd { type_name, size, evidence, target });
            }
            found.matches.extend(matches.into_iter().map(|own| Match {
                type_name: layout.name.clone(),
                target: target.clone(),
                ..own
            }));
        }
        found.skipped.extend(side.skipped.iter().map(|skipped| Unsearched {
            type_name: skipped.name.clone(),
            reason: skipped.reason.clone(),
            target: target.clone(),
        }));
    }
    found
}

fn in_layout(layout: &Layout, offset: u64, must_start: bool) -> Vec<Match> {
    let mut search = Search { offset, must_start, matches: Vec::new(), gap: None };
    let whole = Match { size: layout.size, evidence: layout.evidence, ..Match::default() };
    search.record(&Node::of(layout), 0, &whole);
    let Search { mut matches, gap, .. } = search;
    if matches.is_empty() && !must_start {
        matches.extend(gap);
    }
    matches
}

struct Search {
    offset: u64,
    must_start: bool,
    matches: Vec<Match>,
    /// The bytes around the offset that no member seen so far uses.
    gap: Option<Match>,
}

impl Search {
    /// Searches the members of `holder`, which lie `shift` bytes after those of a first element.
    fn record(&mut self, nodes: &[Node], shift: u64, holder: &Match) {
        let mut free: Range<u64> = holder.offset..holder.offset.saturating_add(holder.size);
        let mut before: Option<&Node> = None;
        for node in nodes {
            let start = node.member.offset.saturating_add(shift);
            let end = start.saturating_add(node.elements(u64::MAX).saturating_mul(node.stride));
            if (start..end).contains(&self.offset) {
                self.member(node, start, holder);
            } else if start > self.offset && start < end {
                free.end = free.end.min(start);
            } else if end > free.start && start < end {
                (free.start, before) = (end, Some(node));
            }
        }
        if !free.contains(&self.offset) {
            return;
        }
        let after = before.map(|node| {
            let mut path = holder.path.clone().unwrap_or_default();
            node.push_step(&mut path, &[], 0);
            path
        });
        let gap = self.gap.get_or_insert(Match {
            size: u64::MAX,
            evidence: holder.evidence,
            flexible: holder.flexible,
            ..Match::default()
        });
        let end = gap.offset.saturating_add(gap.size).min(free.end);
        if free.start > gap.offset {
            (gap.offset, gap.after) = (free.start, after);
        }
        gap.size = end - gap.offset;
    }

    fn member(&mut self, node: &Node, start: u64, holder: &Match) {
        let index = (self.offset - start) / node.stride;
        let offset = start + index * node.stride;
        let shift = offset - node.member.offset;
        let mut path = holder.path.clone().unwrap_or_default();
        node.push_step(&mut path, &node.dimensions, index);
        let own = Match {
            path: Some(path),
            offset,
            size: node.stride,
            bit_offset: node
                .member
                .bit_offset
                .map(|bit| bit.saturating_add(shift.saturating_mul(8))),
            bit_size: node.member.bit_size,
            member_type: node.element_type().map(str::to_owned),
            bases: [&holder.bases[..], &node.bases].concat(),
            closed: node.member.is_record() && node.inside.is_empty(),
            flexible: holder.flexible || node.is_tail,
            evidence: node.evidence,
            ..Match::default()
        };
        // Every long array has an element at any offset, which would bury the members that do
        // start there.
        let is_buried = self.must_start && node.is_tail && start != self.offset;
        if !node.inside.is_empty() && !is_buried {
            self.record(&node.inside, shift, &own);
        } else if start == self.offset || !self.must_start {
            self.matches.push(own);
        }
    }
}
