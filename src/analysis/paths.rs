//! A layout as the tree of members that a path such as `route[3].port` walks through.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use wildmatch::WildMatch;

use crate::error::{Error, Result, did_you_mean};
use crate::model::{
    ByteOrder, Evidence, Layout, Listed, Member, Report, TypeClass, TypeKind, without_keyword,
};

/// A member that takes room. Bases and anonymous members are dissolved into what holds them.
pub(super) struct Node {
    /// Its step in a path. Only a name that the record has twice is qualified by its bases.
    pub name: String,
    /// The bases that it lies in, outermost first.
    pub bases: Vec<String>,
    /// The member without its inside. A vector stands as an array of its lanes.
    pub member: Member,
    /// Empty for what is no array.
    pub dimensions: Vec<u64>,
    /// The size of one element, or of the member.
    pub stride: u64,
    /// Whether it is an array that goes on past the end of the type.
    pub is_tail: bool,
    pub evidence: Evidence,
    /// The inside of its first element.
    pub inside: Vec<Node>,
}

impl Node {
    /// The members of a layout. A type that is no record has one, with no name.
    pub fn of(layout: &Layout) -> Vec<Node> {
        let mut nodes = if layout.kind.is_record() {
            record(&layout.members, layout.evidence)
        } else {
            let mut whole = layout.value.as_deref().cloned().unwrap_or_else(|| Member {
                class: (layout.kind == TypeKind::Enum).then_some(TypeClass::Enum),
                size: layout.size,
                enumerators: layout.enumerators.clone(),
                ..Member::default()
            });
            whole.resolved_type = whole.resolved_type.or(whole.type_name);
            whole.type_name = Some(layout.name.clone());
            let mut node = Node::new(&whole, Vec::new(), layout.evidence);
            let is_scalar = node.dimensions.is_empty() && node.inside.is_empty();
            node.name = if is_scalar { layout.name.clone() } else { String::new() };
            vec![node]
        };
        let (last_start, end) = extent(&nodes);
        mark_tails(&mut nodes, last_start, end);
        nodes
    }

    fn new(member: &Member, bases: Vec<String>, evidence: Evidence) -> Node {
        let mut dimensions =
            member.dimensions.clone().unwrap_or_else(|| Vec::from_iter(member.count));
        let mut stride = if dimensions.is_empty() {
            member.data_size.unwrap_or(member.size)
        } else {
            member.element_size().unwrap_or(0)
        };
        let mut own = Member { members: Vec::new(), slots: Vec::new(), ..member.clone() };
        if let Some(lanes) = member.lanes.as_ref().filter(|lanes| lanes.size > 0) {
            // A vector of three has the size of four, so an array of them has a spare lane.
            let count = if dimensions.is_empty() { lanes.count } else { stride / lanes.size };
            dimensions.push(count);
            (stride, own.class) = (lanes.size, Some(lanes.class));
        }
        Node {
            name: member.label().to_owned(),
            bases,
            member: own,
            dimensions,
            stride,
            is_tail: false,
            evidence: member.evidence.unwrap_or(evidence),
            inside: record(&member.members, evidence),
        }
    }

    /// Its elements over all dimensions, where the object ends at `end`.
    pub fn elements(&self, end: u64) -> u64 {
        let product = |all: &[u64]| all.iter().fold(1u64, |all, n| all.saturating_mul(*n));
        match self.dimensions.split_first() {
            Some(_) if self.stride == 0 => 0,
            Some((_, inner)) if self.is_tail => {
                let (room, row) = (end.saturating_sub(self.member.offset), product(inner));
                (room / self.stride).checked_div(row).unwrap_or(0) * row
            }
            _ => product(&self.dimensions),
        }
    }

    /// Appends its step to a path, with the indices of element number `flat` in `dimensions`.
    pub fn push_step(&self, path: &mut String, dimensions: &[u64], mut flat: u64) {
        if !path.is_empty() && !self.name.is_empty() {
            path.push('.');
        }
        path.push_str(&self.name);
        for rank in 0..dimensions.len() {
            let each = dimensions[rank + 1..].iter().fold(1u64, |all, n| all.saturating_mul(*n));
            // Writing to memory cannot fail.
            let _ = write!(path, "[{}]", flat / each.max(1));
            flat %= each.max(1);
        }
    }

    /// The type of the member, or of one element.
    pub fn element_type(&self) -> Option<&str> {
        let (declared, resolved) = (&self.member.type_name, &self.member.resolved_type);
        if let Some(lanes) = &self.member.lanes {
            return Some(&lanes.type_name);
        }
        let mut name = declared.as_deref()?;
        for _ in &self.dimensions {
            match name.strip_suffix(']').and_then(|rest| rest.rsplit_once('[')) {
                Some((element, _)) => name = element,
                None => return resolved.as_deref().or(Some(name)),
            }
        }
        Some(name)
    }
}

fn record(members: &[Member], evidence: Evidence) -> Vec<Node> {
    let mut nodes = Vec::with_capacity(members.len());
    dissolve(members, &mut Vec::new(), evidence, &mut nodes);
    if nodes.iter().any(|node| !node.bases.is_empty()) {
        let mut uses: FxHashMap<String, usize> = FxHashMap::default();
        nodes.iter().for_each(|node| *uses.entry(node.name.clone()).or_default() += 1);
        for node in nodes.iter_mut().filter(|node| !node.bases.is_empty()) {
            if uses[&node.name] > 1 {
                node.name = format!("{}::{}", node.bases.join("::"), node.name);
            }
        }
    }
    nodes
}

fn dissolve(members: &[Member], bases: &mut Vec<String>, evidence: Evidence, into: &mut Vec<Node>) {
    // `scalar_storage_order` holds for a whole record, but gcc does not mark its enums.
    let order: Option<ByteOrder> = members.iter().find_map(|member| member.byte_order);
    for member in members {
        if member.is_transparent() {
            let depth = bases.len();
            bases.extend(member.name.clone());
            dissolve(&member.members, bases, evidence, into);
            bases.truncate(depth);
        } else {
            let mut node = Node::new(member, bases.clone(), evidence);
            if member.class == Some(TypeClass::Enum) {
                node.member.byte_order = member.byte_order.or(order);
            }
            into.push(node);
        }
    }
}

/// Where the last member with a size starts, and where the data ends.
fn extent(nodes: &[Node]) -> (u64, u64) {
    let each = nodes.iter().filter(|node| node.member.size > 0).map(|node| {
        if node.dimensions.is_empty() && !node.inside.is_empty() {
            extent(&node.inside)
        } else {
            (node.member.offset, node.member.offset.saturating_add(node.member.size))
        }
    });
    each.fold((0, 0), |all, own| (all.0.max(own.0), all.1.max(own.1)))
}

/// An array of no length that other members follow is a marker, and holds nothing.
fn mark_tails(nodes: &mut [Node], last_start: u64, end: u64) {
    for node in nodes {
        match node.dimensions.first() {
            None => mark_tails(&mut node.inside, last_start, end),
            Some(0) => {
                let from = if node.member.flexible { last_start } else { end };
                node.is_tail = node.member.offset >= from;
            }
            Some(_) => {}
        }
    }
}

/// Keeps the types that these names or globs match, or all if there are none. Their closed members
/// first get the inside of any type that the report lists, which a report needs that was saved
/// without `expand`.
pub fn select(report: &mut Report, names: &[String]) -> Result<()> {
    let globs = Vec::from_iter(names.iter().map(|name| WildMatch::new(without_keyword(name))));
    let matches = |index: usize, name: &str| names[index] == name || globs[index].matches(name);
    let known = Vec::from_iter(report.targets.iter().flat_map(|target| {
        let skipped = target.skipped.iter().map(|skipped| skipped.name.as_str());
        target.types.iter().map(|layout| layout.name.as_str()).chain(skipped)
    }));
    if let Some(index) = (0..names.len()).find(|at| !known.iter().any(|name| matches(*at, name))) {
        let (name, hint) = (&names[index], did_you_mean(&names[index], known));
        return Err(Error::Input(format!("the report has no type `{name}`{hint}")));
    }
    let is_wanted = |name: &str| names.is_empty() || (0..names.len()).any(|at| matches(at, name));
    for target in &mut report.targets {
        let listed = Listed::new(&target.types);
        let wanted = target.types.iter().filter(|layout| is_wanted(&layout.name));
        target.types = wanted.map(|layout| listed.opened(layout)).collect();
        target.skipped.retain(|skipped| is_wanted(&skipped.name));
    }
    Ok(())
}
