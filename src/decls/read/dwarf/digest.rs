//! Digests that are equal where two nodes say the same.

use twox_hash::XxHash3_128;

use super::graph::{Graph, Link, Node, Part};
use crate::limits;

pub(super) type Digest = u128;

const UNKNOWN: Digest = 0;
/// Stands for a node while its own digest is being made.
const OPEN: Digest = 1;

/// Works out each digest once, and only when it is asked for.
pub(super) struct Digests<'g, 'a> {
    graph: &'g Graph<'a>,
    /// Keeps apart what is alike in different languages.
    seed: u8,
    /// Stands in for the content of what lies too deep, which is then like nothing else.
    unique: u64,
    wholes: Vec<Digest>,
    names: Vec<Digest>,
    /// The bytes to digest, of each open node after those of the one that asked for it.
    stack: Vec<u8>,
    depth: usize,
}

impl<'g, 'a> Digests<'g, 'a> {
    pub fn new(graph: &'g Graph<'a>, seed: u8, unique: u64) -> Digests<'g, 'a> {
        let none = || vec![UNKNOWN; graph.nodes.len()];
        Digests { graph, seed, unique, wholes: none(), names: none(), stack: Vec::new(), depth: 0 }
    }

    /// Of all that a report can show of a node. What it holds counts whole, and what it only points
    /// to by name, so that the answer is the same whether or not a unit defines that.
    #[inline]
    pub fn whole(&mut self, link: Link) -> Digest {
        match link.node().map(|node| self.wholes[node as usize]) {
            None => link.0.into(),
            Some(UNKNOWN) => self.make(link, |own| &mut own.wholes, Self::put_whole),
            Some(known) => known,
        }
    }

    /// Of its qualified name, or of its place if it has no name.
    #[inline]
    pub fn name(&mut self, link: Link) -> Digest {
        match link.node().map(|node| self.names[node as usize]) {
            None => link.0.into(),
            Some(UNKNOWN) => self.make(link, |own| &mut own.names, Self::put_name),
            Some(known) => known,
        }
    }

    /// Of a record's size and of where its own members lie, whatever their types are called.
    pub fn surface(&mut self, node: &Node<'a>) -> Digest {
        let start = self.stack.len();
        self.put(node.size.unwrap_or(u64::MAX));
        for part in self.graph.parts_of(node) {
            let (name, place): (&[u8], _) = match *part {
                Part::Field { name, offset, .. } => (name, [offset, 0]),
                Part::BitField { name, first, width, .. } => (name, [first, width]),
                Part::Base { offset, .. } => (&[], [offset, 0]),
                Part::Enumerator { name, value } => (name, [value as u64, 0]),
                _ => continue,
            };
            self.put_text(name);
            place.into_iter().for_each(|number| self.put(number));
        }
        self.take(start)
    }

    fn make(
        &mut self,
        link: Link,
        known: impl Fn(&mut Self) -> &mut Vec<Digest>,
        put: impl Fn(&mut Self, &'g Node<'a>),
    ) -> Digest {
        let graph = self.graph;
        let (index, start) = (link.node().unwrap_or(0) as usize, self.stack.len());
        known(self)[index] = OPEN;
        self.depth += 1;
        let definition = graph.definition(link);
        match graph.get(definition) {
            _ if self.depth > 8 * limits::NESTING => self.put_all([self.unique, link.0]),
            Some(node) => put(self, node),
            None => self.put(definition.0),
        }
        self.depth -= 1;
        let digest = self.take(start);
        known(self)[index] = digest;
        digest
    }

    #[inline]
    fn take(&mut self, start: usize) -> Digest {
        let digest = XxHash3_128::oneshot(&self.stack[start..]);
        self.stack.truncate(start);
        digest
    }

    #[inline]
    fn put(&mut self, number: u64) {
        self.stack.extend_from_slice(&number.to_le_bytes());
    }

    #[inline]
    fn put_all<const N: usize>(&mut self, numbers: [u64; N]) {
        self.stack.extend_from_slice(numbers.map(u64::to_le_bytes).as_flattened());
    }

    #[inline]
    fn put_text(&mut self, text: &[u8]) {
        self.stack.extend_from_slice(text);
        self.stack.push(0);
    }

    #[inline]
    fn put_with(&mut self, digest: Digest, [a, b]: [u64; 2]) {
        self.put_all([digest as u64, (digest >> 64) as u64, a, b]);
    }

    #[inline]
    fn mention(&mut self, link: Link) -> Digest {
        let node = self.graph.get(self.graph.definition(link));
        if node.is_some_and(|node| !node.name.is_empty()) {
            self.name(link)
        } else {
            self.whole(link)
        }
    }

    fn put_name(&mut self, node: &'g Node<'a>) {
        let tag = if node.tag == gimli::DW_TAG_class_type {
            gimli::DW_TAG_structure_type
        } else {
            node.tag
        };
        let is_placed = node.name.is_empty() || node.is(Node::TAGLESS);
        let place = if is_placed { u64::from(node.file) << 32 | u64::from(node.line) } else { 0 };
        let scope = self.name(node.scope);
        self.put_with(scope, [tag.0.into(), place]);
        self.put_text(node.name);
        // Only an entry in another unit has its name.
        if node.tag != gimli::DW_TAG_ptr_to_member_type {
            self.put(node.other.address().unwrap_or(0));
        }
        for part in self.graph.parts_of(node).iter().filter(|_| node.is(Node::BARE)) {
            if let Part::Argument(of, value) = *part {
                let of = self.mention(of);
                self.put_with(of, [value.is_some().into(), value.unwrap_or(0) as u64]);
            }
        }
    }

    fn put_whole(&mut self, node: &'g Node<'a>) {
        let order = node.byte_order.map_or(0, |order| order as u64 + 1);
        let kind = u64::from(node.tag.0) << 48
            | u64::from(node.flags & !Node::BEHAVIOUR) << 32
            | u64::from(self.seed) << 16
            | (node.class as u64) << 8
            | order;
        let of = match node.tag {
            gimli::DW_TAG_pointer_type
            | gimli::DW_TAG_reference_type
            | gimli::DW_TAG_rvalue_reference_type
            | gimli::DW_TAG_ptr_to_member_type
            | gimli::DW_TAG_subroutine_type => self.mention(node.of),
            _ => self.whole(node.of),
        };
        self.put_with(of, [kind, node.size.unwrap_or(u64::MAX)]);
        let scope = self.name(node.scope);
        self.put_with(
            scope,
            [u64::from(node.file) << 32 | u64::from(node.line), node.align.into()],
        );
        self.put_text(node.name);
        if node.other != Link::VOID {
            let other = self.name(node.other);
            self.put_with(other, [0; 2]);
        }
        for part in self.graph.parts_of(node) {
            let or_none = |number: Option<u64>| number.unwrap_or(u64::MAX);
            let (kind, name, of, numbers): (u8, &[u8], _, _) = match *part {
                Part::Field { name, of, offset, align } => {
                    (0, name, self.whole(of), [offset, align.into()])
                }
                Part::BitField { name, of, first, width, .. } => {
                    (1, name, self.whole(of), [first, width])
                }
                Part::Base { of, offset } => (2, &[], self.whole(of), [offset, 0]),
                Part::VirtualBase { of, slot } => (3, &[], self.whole(of), [or_none(slot), 0]),
                Part::Function { is_implicit: true, .. } => continue,
                Part::Function { name, slot, .. } => {
                    (4, name, 0, [or_none(slot.map(u64::from)), 0])
                }
                Part::Enumerator { name, value } => {
                    self.stack.extend_from_slice(&value.to_le_bytes());
                    self.put_text(name);
                    continue;
                }
                Part::Dimension(length) => (5, &[], 0, [or_none(length), 0]),
                Part::Parameter(of) => (6, &[], self.mention(of), [0; 2]),
                Part::Ellipsis => (7, &[], 0, [0; 2]),
                // The name has the arguments, and units differ in whether they list them.
                Part::Argument(..) if !node.is(Node::BARE) => continue,
                Part::Argument(of, value) => {
                    (8, &[], self.mention(of), [value.unwrap_or(0) as u64, 0])
                }
            };
            self.stack.push(kind);
            self.put_with(of, numbers);
            self.put_text(name);
        }
    }
}
