//! Ties declarations to their definitions.

use rustc_hash::FxHashMap;

use super::digest::{Digest, Digests};
use super::graph::{Graph, Link, Node};

/// Parts of a name that mean something else in each unit.
const PRIVATE: [&[u8]; 4] = [b"(anonymous", b"{anonymous}", b"lambda", b"unnamed"];

/// An entry that completes another takes its name and scope, and defines it. Those that complete an
/// entry of another unit wait until the link leads to a node.
pub(super) fn follow_specifications(graph: &mut Graph<'_>) {
    for index in 0..graph.nodes.len() {
        let Node { tag, other, .. } = graph.nodes[index];
        if tag == gimli::DW_TAG_ptr_to_member_type || other.node().is_none() {
            continue;
        }
        // A function's code completes its abstract form, which completes its declaration.
        let chain = std::iter::successors(graph.get(other), |node| graph.get(node.other));
        let Some(declared) = chain.take(4).last().cloned() else { continue };
        let node = &mut graph.nodes[index];
        (node.scope, node.other) = (declared.scope, declared.other);
        if !declared.name.is_empty() {
            node.name = declared.name;
        }
        node.file = if node.file == 0 { declared.file } else { node.file };
        node.line = if node.line == 0 { declared.line } else { node.line };
        if node.has_keyword()
            && !node.is(Node::DECLARATION)
            && let Some(other) = other.node().filter(|other| *other as usize != index)
        {
            let declaration = &mut graph.nodes[other as usize];
            if declaration.has_keyword() && declaration.is(Node::DECLARATION) {
                declaration.of = Link::to(index as u32);
                declaration.flags |= Node::DEFINED;
            }
        }
    }
}

/// One macro can declare like types on one line, and only their typedefs tell them apart.
pub(super) fn name_the_tagless(graph: &mut Graph<'_>) {
    for index in 0..graph.nodes.len() {
        let Node { tag: gimli::DW_TAG_typedef, name, of, .. } = graph.nodes[index] else {
            continue;
        };
        if let Some(inner) = of.node().map(|node| &mut graph.nodes[node as usize])
            && inner.has_keyword()
            && inner.name.is_empty()
            && inner.other == Link::VOID
        {
            (inner.name, inner.flags) = (name, inner.flags | Node::TAGLESS);
        }
    }
}

/// Compilers describe a class only in the unit that has its vtable or its constructor. Among
/// `nodes`, each declaration is defined by the records of its name, if those agree.
pub(super) fn define_by_name(graph: &mut Graph<'_>, nodes: &[u32]) {
    let mut digests = Digests::new(graph, 0, 0);
    let mut defined: FxHashMap<Digest, Option<(u32, Digest)>> = FxHashMap::default();
    let mut declared = Vec::new();
    for index in nodes {
        let node = &graph.nodes[*index as usize];
        if !node.has_keyword() || node.name.is_empty() || node.is(Node::DEFINED | Node::TAGLESS) {
            continue;
        }
        let name = digests.name(Link::to(*index));
        if node.is(Node::DECLARATION) {
            declared.push((*index, name));
            continue;
        }
        let surface = digests.surface(node);
        defined.entry(name).or_insert(Some((*index, surface))).take_if(|(_, own)| *own != surface);
    }
    let found = declared.into_iter().filter_map(|(index, name)| {
        let (definition, _) = (*defined.get(&name)?)?;
        is_shared(graph, &graph.nodes[index as usize]).then_some((index, definition))
    });
    for (index, definition) in Vec::from_iter(found) {
        let node = &mut graph.nodes[index as usize];
        (node.of, node.flags) = (Link::to(definition), node.flags | Node::DEFINED);
    }
}

/// Whether a name means the same type in every unit.
fn is_shared<'a>(graph: &Graph<'a>, node: &Node<'a>) -> bool {
    graph.scopes(node).chain([node]).all(|part| {
        let has = |mark: &&[u8]| memchr::memmem::find(part.name, mark).is_some();
        part.tag != gimli::DW_TAG_subprogram
            && !part.name.is_empty()
            && !(part.name.ends_with(b">") && PRIVATE.iter().any(has))
    })
}
