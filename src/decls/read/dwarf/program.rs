//! A program's merged graph becomes declarations, one set for each language.

use std::path::PathBuf;
use std::sync::PoisonError;

use rustc_hash::FxHashMap;

use super::build::Builder;
use super::definitions;
use super::digest::{Digest, Digests};
use super::graph::{Graph, Link, Node};
use super::merge::{Reading, Scanned};
use crate::decls::types::{Declarations, TypeId};
use crate::model::Language;

pub(crate) struct Program {
    pub units: Vec<CompileUnit>,
    pub parts: Vec<Part>,
}

pub(crate) struct CompileUnit {
    pub name: String,
    pub producer: String,
    pub language: Language,
}

pub(crate) struct Part {
    pub language: Language,
    pub declarations: Declarations,
    /// The units that define each record and enum.
    pub units: FxHashMap<TypeId, Vec<u32>>,
}

impl Reading<'_> {
    /// `may_matter` hears the unqualified name of each tag, typedef and variable, and whether it is
    /// a typedef in a class or a function, or a static variable. Only those that do are built, with
    /// all that they need.
    pub fn finish(self, may_matter: impl Fn(&[u8], bool) -> bool) -> Program {
        let mut units = self.units;
        let mut graph = self.merged.into_inner().unwrap_or_else(PoisonError::into_inner).graph;
        let files = self.files.into_inner().unwrap_or_else(PoisonError::into_inner).paths;
        if units.iter().any(|unit| !unit.uses.is_empty()) {
            units.iter_mut().for_each(|unit| unit.nodes.sort_unstable());
            graph.relink(|link| link.address().map_or(link, |address| node_at(&units, address)));
            definitions::follow_specifications(&mut graph);
        }
        let (sources, users) = users(&units);
        let mut languages = Vec::new();
        for language in
            units.iter().filter(|unit| !unit.nodes.is_empty()).filter_map(|unit| unit.language)
        {
            languages.extend((!languages.contains(&language)).then_some(language));
        }
        let part = |language: Language| {
            let is_in = |unit: &Scanned<'_>| unit.language == Some(language);
            let own = units.iter().zip(&users).filter(|(unit, users)| {
                is_in(unit) || users.iter().any(|user| is_in(sources[*user as usize]))
            });
            let own = Vec::from_iter(own.map(|(unit, users)| (&unit.nodes[..], &users[..])));
            part(&mut graph, &own, language, &files, &may_matter)
        };
        let parts = languages.into_iter().map(part).collect();
        let unit = |unit: &&Scanned<'_>| CompileUnit {
            name: unit.name.clone(),
            producer: String::from_utf8_lossy(unit.producer).into_owned(),
            language: unit.language.unwrap_or(Language::Other),
        };
        Program { units: sources.iter().map(unit).collect(), parts }
    }
}

fn unit_at(units: &[Scanned<'_>], address: u64) -> Option<usize> {
    units.partition_point(|unit| unit.start <= address).checked_sub(1)
}

fn node_at(units: &[Scanned<'_>], address: u64) -> Link {
    let find = || {
        let Scanned { start, nodes, .. } = &units[unit_at(units, address)?];
        let offset = u32::try_from(address - start).ok()?;
        Some(nodes[nodes.binary_search_by_key(&offset, |(own, _)| *own).ok()?].1)
    };
    find().map_or(Link::BROKEN, Link::to)
}

/// The units that stand for sources, and for each unit those among them that have its types.
fn users<'s, 'a>(units: &'s [Scanned<'a>]) -> (Vec<&'s Scanned<'a>>, Vec<Vec<u32>>) {
    let shared_uses = |unit: &Scanned<'_>| {
        let mut used = Vec::from_iter(unit.uses.iter().filter_map(|at| unit_at(units, *at)));
        used.dedup();
        used.retain(|other| units[*other].is_shared);
        used
    };
    let uses = Vec::from_iter(units.iter().map(shared_uses));
    let (mut sources, mut users) = (Vec::new(), vec![Vec::new(); units.len()]);
    for (index, unit) in units.iter().enumerate() {
        if unit.is_shared || unit.nodes.is_empty() && uses[index].is_empty() {
            continue;
        }
        let (number, mut open) = (sources.len() as u32, vec![index]);
        sources.push(unit);
        while let Some(used) = open.pop() {
            if users[used].last() != Some(&number) {
                users[used].push(number);
                open.extend(&uses[used]);
            }
        }
    }
    (sources, users)
}

/// A unit's nodes, and the sources that have them.
type Share<'s> = (&'s [(u32, u32)], &'s [u32]);

fn part(
    graph: &mut Graph<'_>,
    units: &[Share<'_>],
    language: Language,
    files: &[PathBuf],
    may_matter: &impl Fn(&[u8], bool) -> bool,
) -> Part {
    // The merged graph has the order in which threads ended. This one is the file's.
    let (mut is_own, mut order) = (vec![false; graph.nodes.len()], Vec::new());
    for (_, node) in units.iter().flat_map(|(nodes, _)| *nodes) {
        if !std::mem::replace(&mut is_own[*node as usize], true) {
            order.push(*node);
        }
    }
    definitions::define_by_name(graph, &order);
    let graph = &*graph;
    // Now that declarations have their definitions, more nodes are alike.
    let mut digests = Digests::new(graph, 0, 0);
    let mut firsts: FxHashMap<Digest, u32> = FxHashMap::default();
    let mut standing = vec![None; graph.nodes.len()];
    for node in &order {
        if let Some(own) =
            graph.definition(Link::to(*node)).node().filter(|own| is_own[*own as usize])
        {
            standing[*node as usize] =
                Some(*firsts.entry(digests.whole(Link::to(own))).or_insert(own));
        }
    }
    drop((digests, firsts));
    let stand_in = |node: u32| standing[node as usize];
    let has_scopes = !matches!(language, Language::C | Language::ObjC);
    let mut builder = Builder::new(graph, has_scopes, &stand_in);
    for node in order.iter().filter(|node| is_root(graph, **node, may_matter)) {
        builder.id(Link::to(*node));
    }
    builder.fill();
    let listed = |node: u32| {
        let own = &graph.nodes[node as usize];
        builder.known(node).filter(|_| own.has_keyword() && !own.is(Node::DECLARATION))
    };
    let ids = Vec::from_iter((0..graph.nodes.len() as u32).map(listed));
    let mut users: FxHashMap<TypeId, Vec<u32>> = FxHashMap::default();
    for (nodes, sources) in units {
        for id in nodes.iter().filter_map(|(_, node)| ids[*node as usize]) {
            users.entry(id).or_default().extend(*sources);
        }
    }
    for sources in users.values_mut() {
        sources.sort_unstable();
        sources.dedup();
    }
    Part { language, declarations: builder.finish_program(files, language), units: users }
}

fn is_root(graph: &Graph<'_>, node: u32, may_matter: &impl Fn(&[u8], bool) -> bool) -> bool {
    let node = &graph.nodes[node as usize];
    let is_tagless =
        |node: &Node<'_>| node.has_keyword() && (node.name.is_empty() || node.is(Node::TAGLESS));
    let behind = || {
        let inner = |node: &&Node<'_>| graph.get(node.of).filter(|_| !node.has_keyword());
        let layers = std::iter::successors(graph.get(node.of), |node| inner(node));
        layers.take(8).find(|node| node.has_keyword() || node.tag == gimli::DW_TAG_typedef)
    };
    match node.tag {
        // It tells whether `char` is signed.
        gimli::DW_TAG_base_type => true,
        gimli::DW_TAG_variable => {
            behind().is_some_and(is_tagless) && may_matter(node.name, !node.is(Node::EXTERNAL))
        }
        gimli::DW_TAG_typedef => {
            let is_inner =
                graph.get(node.scope).is_some_and(|scope| scope.tag != gimli::DW_TAG_namespace);
            may_matter(node.name, is_inner && node.align == 0 && !behind().is_some_and(is_tagless))
        }
        _ => node.has_keyword() && !node.name.is_empty() && may_matter(node.name, false),
    }
}
