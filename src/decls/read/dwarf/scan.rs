//! One pass over a unit's entries, which keeps those that bear on layout.

use gimli::{Abbreviation, DwLang, DwTag, UnitOffset, UnitRef};

use super::attributes::{Attributes, Location};
use super::entries::{byte_order, is_type, skip, unplaced};
use super::graph::{Graph, Link, Node, Part};
use super::sheet::Addresses;
use crate::objfile::Reader;

/// What a unit is scanned for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    /// Everything, local variables too.
    Source,
    Types,
    /// Also each function, since other units may complete it.
    Shared,
}

/// A scan's result, and the room that the next one uses again.
#[derive(Default)]
pub(super) struct Scratch<'a> {
    /// Links within the unit lead to nodes, and the others are addresses.
    pub graph: Graph<'a>,
    /// The addresses of the units that it imports.
    pub imports: Vec<u64>,
    /// For each offset the node that starts there, or what an earlier unit left.
    starts: Vec<u32>,
    /// The parts of the types that are still open.
    pending: Vec<Part<'a>>,
    functions: Vec<Function>,
}

/// Few functions declare a type, so one is read only when a node needs it as a scope.
struct Function {
    offset: usize,
    outer: Outer,
    node: Option<u32>,
}

#[derive(Clone, Copy)]
enum Outer {
    Node(Link),
    Function(usize),
}

/// An entry whose children are being read.
#[derive(Clone, Copy)]
struct Parent {
    scope: Outer,
    /// The node that gets their parts.
    owner: Option<u32>,
    /// Where its pending parts start, if it is the owner itself.
    first_part: Option<usize>,
}

struct Scanner<'s, 'a> {
    unit: UnitRef<'s, Reader<'a>>,
    addresses: Addresses<'s>,
    scope: Scope,
    first_index: u64,
    into: &'s mut Scratch<'a>,
}

pub(super) fn scan<'a>(
    unit: UnitRef<'_, Reader<'a>>,
    addresses: Addresses<'_>,
    scope: Scope,
    language: Option<DwLang>,
    into: &mut Scratch<'a>,
) -> gimli::Result<()> {
    let length = u32::try_from(addresses.length).map_err(|_| gimli::Error::UnsupportedOffset)?;
    into.graph.nodes.clear();
    into.graph.parts.clear();
    into.imports.clear();
    into.pending.clear();
    into.functions.clear();
    if into.starts.len() < length as usize {
        into.starts = vec![0; length as usize];
    }
    let first_index = language.and_then(DwLang::default_lower_bound).unwrap_or(0) as u64;
    let mut scanner = Scanner { unit, addresses, scope, first_index, into };
    scanner.read_entries()?;
    scanner.name_functions()?;
    let Scratch { graph, starts, .. } = into;
    let offsets = Vec::from_iter(graph.nodes.iter().map(|node| node.offset));
    graph.relink(|link| match addresses.local(link) {
        Some(at) if offsets.get(starts[at] as usize) == Some(&(at as u32)) => Link::to(starts[at]),
        Some(_) => Link::BROKEN,
        None => link,
    });
    Ok(())
}

impl<'a> Scanner<'_, 'a> {
    fn read_entries(&mut self) -> gimli::Result<()> {
        let unit = self.unit.unit;
        let mut entries = unit.entries_raw(None)?;
        let mut parents = Vec::new();
        let mut parent = Parent { scope: Outer::Node(Link::VOID), owner: None, first_part: None };
        while !entries.is_empty() {
            let offset = entries.next_offset().0;
            let Some(abbreviation) = entries.read_abbreviation()? else {
                self.close(parent);
                parent = parents.pop().unwrap_or(Parent { first_part: None, ..parent });
                continue;
            };
            let mut inner = Parent { scope: parent.scope, owner: None, first_part: None };
            let tag = abbreviation.tag();
            if self.matters(abbreviation, &parent) {
                let mut attributes = Attributes::default();
                attributes.read(&mut entries, abbreviation, self.unit, &self.addresses)?;
                self.add(tag, offset, &attributes, &parent, &mut inner);
            } else if let Some(sibling) = skip(&mut entries, abbreviation)?
                && let Ok(rest) = unit.entries_raw(Some(sibling))
            {
                entries = rest;
                continue;
            }
            match tag {
                gimli::DW_TAG_subprogram => self.add_function(offset, &parent, &mut inner),
                gimli::DW_TAG_variant_part
                | gimli::DW_TAG_variant
                | gimli::DW_TAG_GNU_template_parameter_pack => {
                    inner.owner = parent.owner;
                    self.add_group(tag, &parent);
                }
                _ => {}
            }
            if abbreviation.has_children() {
                parents.push(std::mem::replace(&mut parent, inner));
            }
        }
        // A type that never ends may have lost members.
        if parents.iter().chain([&parent]).any(|open| open.owner.is_some()) {
            return Err(gimli::Error::UnexpectedEof(gimli::ReaderOffsetId(0)));
        }
        Ok(())
    }

    fn matters(&self, abbreviation: &Abbreviation, parent: &Parent) -> bool {
        match abbreviation.tag() {
            gimli::DW_TAG_member
            | gimli::DW_TAG_inheritance
            | gimli::DW_TAG_enumerator
            | gimli::DW_TAG_formal_parameter
            | gimli::DW_TAG_unspecified_parameters
            | gimli::DW_TAG_template_type_parameter
            | gimli::DW_TAG_template_value_parameter => parent.owner.is_some(),
            gimli::DW_TAG_subprogram => {
                let mut attributes = abbreviation.attributes().iter();
                parent.owner.is_some()
                    && attributes.any(|own| own.name() == gimli::DW_AT_virtuality)
            }
            gimli::DW_TAG_variable => {
                self.scope == Scope::Source
                    || parent.owner.is_none() && matches!(parent.scope, Outer::Node(_))
            }
            gimli::DW_TAG_namespace | gimli::DW_TAG_imported_unit => true,
            tag => is_type(tag),
        }
    }

    #[inline(always)]
    fn add(
        &mut self,
        tag: DwTag,
        offset: usize,
        attributes: &Attributes<'a>,
        parent: &Parent,
        inner: &mut Parent,
    ) {
        let is_array =
            |owner: u32| self.into.graph.nodes[owner as usize].tag == gimli::DW_TAG_array_type;
        match (tag, parent.owner) {
            (gimli::DW_TAG_imported_unit, _) => self.into.imports.extend(attributes.of.address()),
            (gimli::DW_TAG_subrange_type, Some(owner)) if is_array(owner) => {
                let length = attributes.length(self.first_index, self.unit.encoding().address_size);
                self.into.pending.push(Part::Dimension(length));
            }
            (gimli::DW_TAG_namespace, _) => {
                inner.scope = Outer::Node(Link::to(self.add_node(tag, offset, attributes, parent)));
            }
            (gimli::DW_TAG_variable, _) => drop(self.add_node(tag, offset, attributes, parent)),
            _ if is_type(tag) => {
                let node = self.add_node(tag, offset, attributes, parent);
                (inner.owner, inner.first_part) = (Some(node), Some(self.into.pending.len()));
                if self.into.graph.nodes[node as usize].is_record() {
                    inner.scope = Outer::Node(Link::to(node));
                }
            }
            (_, Some(owner)) => self.add_part(tag, attributes, owner),
            _ => {}
        }
    }

    #[inline(always)]
    fn add_node(
        &mut self,
        tag: DwTag,
        offset: usize,
        found: &Attributes<'a>,
        parent: &Parent,
    ) -> u32 {
        let mut node = Node {
            name: found.name,
            of: found.of,
            other: found.specification,
            size: found.size,
            align: found.align,
            flags: found.flags,
            ..Node::new(tag, offset)
        };
        match tag {
            gimli::DW_TAG_ptr_to_member_type => node.other = found.class,
            gimli::DW_TAG_base_type => {
                (node.class, node.byte_order) = (found.type_class(), found.byte_order)
            }
            // Each unit opens a namespace at another place.
            gimli::DW_TAG_namespace | gimli::DW_TAG_variable => {
                node.scope = self.link(parent.scope)
            }
            _ if node.has_keyword() || !node.name.is_empty() => {
                (node.scope, node.file, node.line) =
                    (self.link(parent.scope), found.file, found.line);
            }
            _ => {}
        }
        if found.signature != Link::VOID {
            (node.of, node.flags) = (found.signature, node.flags | Node::DEFINED);
        }
        self.push(node)
    }

    #[inline(always)]
    fn push(&mut self, node: Node<'a>) -> u32 {
        let number = self.into.graph.nodes.len() as u32;
        self.into.starts[node.offset as usize] = number;
        self.into.graph.nodes.push(node);
        number
    }

    /// Adds a member, base, enumerator, parameter or argument to its owner.
    #[inline(always)]
    fn add_part(&mut self, tag: DwTag, found: &Attributes<'a>, owner: u32) {
        let Scratch { graph, pending, .. } = &mut *self.into;
        let owner = &mut graph.nodes[owner as usize];
        let Attributes { name, of, align, .. } = *found;
        let placed = match tag {
            gimli::DW_TAG_member if found.flags & Node::DECLARATION != 0 => return,
            gimli::DW_TAG_member if found.is_artificial && name.starts_with(b"_vptr") => {
                owner.flags |= Node::VPTR;
                return;
            }
            gimli::DW_TAG_member => {
                if !found.is_public.unwrap_or(owner.tag != gimli::DW_TAG_class_type) {
                    owner.flags |= Node::BEHAVIOUR;
                }
                let is_tag = found.is_artificial && name.is_empty() && owner.is(Node::VARIANTS);
                let name = if is_tag { b"(tag)" } else { name };
                match found.bit_size {
                    None => found.offset().map(|offset| Part::Field { name, of, offset, align }),
                    // In a union, gcc states no storage unit even where it counts from one that
                    // starts earlier, as it does for a loosely aligned type.
                    Some(width)
                        if owner.tag == gimli::DW_TAG_union_type
                            && matches!(found.location, Location::Unstated)
                            && found.data_bit_offset.is_none() =>
                    {
                        Some(Part::BitField { name, of, first: 0, width, align })
                    }
                    Some(width) => {
                        let is_big = gimli::Endianity::is_big_endian(byte_order(self.unit));
                        let first = found.first_bit(width, is_big);
                        first.map(|first| Part::BitField { name, of, first, width, align })
                    }
                }
            }
            gimli::DW_TAG_inheritance => match found.location {
                Location::InVtable(slot) => Some(Part::VirtualBase { of, slot: Some(slot) }),
                _ if found.is_virtual => Some(Part::VirtualBase { of, slot: None }),
                _ => found.offset().map(|offset| Part::Base { of, offset }),
            },
            _ => {
                pending.extend(unplaced(tag, found, owner));
                return;
            }
        };
        match placed {
            Some(part) => pending.push(part),
            None => owner.flags |= Node::LACKS_MEMBERS,
        }
    }

    /// A record that is all variants is a union of them. One with other members too has no form
    /// here.
    fn add_group(&mut self, tag: DwTag, parent: &Parent) {
        let Some(owner) = parent.owner.filter(|_| tag == gimli::DW_TAG_variant_part) else {
            return;
        };
        let earlier = parent.first_part.map(|first| &self.into.pending[first..]);
        let is_alone = earlier
            .is_some_and(|parts| parts.iter().all(|part| matches!(part, Part::Argument(..))));
        self.into.graph.nodes[owner as usize].flags |=
            if is_alone { Node::VARIANTS } else { Node::LACKS_MEMBERS };
    }

    fn close(&mut self, parent: Parent) {
        let (Some(owner), Some(first)) = (parent.owner, parent.first_part) else { return };
        let Scratch { graph, pending, .. } = &mut *self.into;
        let start = graph.parts.len() as u32;
        graph.parts.extend(pending.drain(first..));
        graph.nodes[owner as usize].parts = start..graph.parts.len() as u32;
    }

    fn add_function(&mut self, offset: usize, parent: &Parent, inner: &mut Parent) {
        inner.scope = Outer::Function(self.into.functions.len());
        self.into.functions.push(Function { offset, outer: parent.scope, node: None });
        if let Some(owner) = parent.owner {
            self.into.graph.nodes[owner as usize].flags |= Node::BEHAVIOUR;
        }
        if self.scope == Scope::Shared {
            self.link(inner.scope);
        }
    }

    /// The node for a scope. That of a function gets its own name and scope later.
    fn link(&mut self, scope: Outer) -> Link {
        let index = match scope {
            Outer::Node(link) => return link,
            Outer::Function(index) => index,
        };
        let Function { offset, node, .. } = self.into.functions[index];
        let node = node.unwrap_or_else(|| self.push(Node::new(gimli::DW_TAG_subprogram, offset)));
        self.into.functions[index].node = Some(node);
        Link::to(node)
    }

    fn name_functions(&mut self) -> gimli::Result<()> {
        let find = |functions: &[Function], offset: usize| {
            functions.binary_search_by_key(&offset, |function| function.offset).ok()
        };
        // Each may add the function that it completes or lies in.
        let mut next = 0;
        while let Some(&Node { tag, offset, .. }) = self.into.graph.nodes.get(next) {
            next += 1;
            if tag != gimli::DW_TAG_subprogram {
                continue;
            }
            let mut entries = self.unit.unit.entries_raw(Some(UnitOffset(offset as usize)))?;
            let mut found = Attributes::default();
            if let Some(abbreviation) = entries.read_abbreviation()? {
                found.read(&mut entries, abbreviation, self.unit, &self.addresses)?;
            }
            let completed = self.addresses.local(found.specification);
            if let Some(index) = completed.and_then(|at| find(&self.into.functions, at)) {
                self.link(Outer::Function(index));
            }
            let own = find(&self.into.functions, offset as usize);
            let scope = own.map_or(Link::VOID, |index| self.link(self.into.functions[index].outer));
            let node = &mut self.into.graph.nodes[next - 1];
            (node.name, node.scope, node.other) = (found.name, scope, found.specification);
        }
        Ok(())
    }
}
