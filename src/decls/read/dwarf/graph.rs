//! The entries that bear on layout, in a form that is cheap to make and to drop.

use std::ops::Range;

use gimli::DwTag;

use crate::model::{ByteOrder, TypeClass};

/// A reference: to nothing, to a node, or to the address of an entry that is not looked up yet.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Link(pub u64);

const IS_NODE: u64 = 1 << 63;

impl Link {
    pub const VOID: Link = Link(0);
    /// Leads to no entry that declares a type. A header lies at this address.
    pub const BROKEN: Link = Link(1);

    pub fn to(node: u32) -> Link {
        Link(IS_NODE | u64::from(node))
    }

    pub fn at(address: u64) -> Link {
        if address > 1 && address < IS_NODE { Link(address) } else { Link::BROKEN }
    }

    pub fn node(self) -> Option<u32> {
        (self.0 & IS_NODE != 0).then_some(self.0 as u32)
    }

    pub fn address(self) -> Option<u64> {
        (self.0 > 1 && self.0 < IS_NODE).then_some(self.0)
    }
}

/// A type, a scope or a variable.
#[derive(Debug, Clone)]
pub(super) struct Node<'a> {
    pub tag: DwTag,
    /// Where its entry starts in its unit.
    pub offset: u32,
    pub name: &'a [u8],
    pub scope: Link,
    pub of: Link,
    /// The class of a pointer to member. For others, the entry that they complete.
    pub other: Link,
    pub size: Option<u64>,
    /// Each of these three is 0 where the entry does not say. Files count from 1.
    pub align: u32,
    pub line: u32,
    pub file: u32,
    pub parts: Range<u32>,
    pub class: TypeClass,
    pub byte_order: Option<ByteOrder>,
    pub flags: u16,
}

impl Node<'_> {
    pub const DECLARATION: u16 = 1;
    /// `of` is the entry that defines it.
    pub const DEFINED: u16 = 2;
    pub const VECTOR: u16 = 4;
    pub const INLINE: u16 = 8;
    pub const OBJC: u16 = 16;
    pub const VPTR: u16 = 32;
    pub const LACKS_MEMBERS: u16 = 64;
    /// It is a Rust enum, whose members are its tag and its variants.
    pub const VARIANTS: u16 = 128;
    /// Its name is that of the typedef that names it.
    pub const TAGLESS: u16 = 256;
    /// It is a template's instantiation, and its name lacks the arguments.
    pub const BARE: u16 = 512;
    /// Units differ in this, since each lists the implicit member functions that it uses.
    pub const BEHAVIOUR: u16 = 1024;
    /// It is a variable that other units can name.
    pub const EXTERNAL: u16 = 2048;

    pub fn new(tag: DwTag, offset: usize) -> Self {
        Node {
            tag,
            offset: offset as u32,
            name: &[],
            scope: Link::VOID,
            of: Link::VOID,
            other: Link::VOID,
            size: None,
            align: 0,
            line: 0,
            file: 0,
            parts: 0..0,
            class: TypeClass::Other,
            byte_order: None,
            flags: 0,
        }
    }

    pub fn is(&self, flags: u16) -> bool {
        self.flags & flags != 0
    }

    pub fn is_record(&self) -> bool {
        use gimli::{DW_TAG_class_type, DW_TAG_structure_type, DW_TAG_union_type};
        [DW_TAG_structure_type, DW_TAG_class_type, DW_TAG_union_type].contains(&self.tag)
    }

    /// Whether it is a record or an enum.
    pub fn has_keyword(&self) -> bool {
        self.is_record() || self.tag == gimli::DW_TAG_enumeration_type
    }

    pub fn links(&mut self) -> [&mut Link; 3] {
        [&mut self.scope, &mut self.of, &mut self.other]
    }
}

/// What a child entry adds to a type.
#[derive(Debug, Clone, Copy)]
pub(super) enum Part<'a> {
    Field {
        name: &'a [u8],
        of: Link,
        offset: u64,
        align: u32,
    },
    BitField {
        name: &'a [u8],
        of: Link,
        first: u64,
        width: u64,
        align: u32,
    },
    Base {
        of: Link,
        offset: u64,
    },
    /// `slot` is how many bytes before a vtable's first function the base's offset is stored.
    VirtualBase {
        of: Link,
        slot: Option<u64>,
    },
    Function {
        name: &'a [u8],
        symbol: &'a [u8],
        slot: Option<u32>,
        is_implicit: bool,
    },
    Enumerator {
        name: &'a [u8],
        value: i128,
    },
    Dimension(Option<u64>),
    Parameter(Link),
    Ellipsis,
    /// A template's argument: a type, or a constant of that type.
    Argument(Link, Option<i128>),
}

impl Part<'_> {
    pub fn link(&mut self) -> Option<&mut Link> {
        match self {
            Part::Field { of, .. }
            | Part::BitField { of, .. }
            | Part::Base { of, .. }
            | Part::VirtualBase { of, .. }
            | Part::Parameter(of)
            | Part::Argument(of, _) => Some(of),
            _ => None,
        }
    }
}

#[derive(Default)]
pub(super) struct Graph<'a> {
    pub nodes: Vec<Node<'a>>,
    pub parts: Vec<Part<'a>>,
}

impl<'a> Graph<'a> {
    pub fn get(&self, link: Link) -> Option<&Node<'a>> {
        self.nodes.get(link.node()? as usize)
    }

    pub fn parts_of(&self, node: &Node<'a>) -> &[Part<'a>] {
        &self.parts[node.parts.start as usize..node.parts.end as usize]
    }

    pub fn relink(&mut self, mut change: impl FnMut(Link) -> Link) {
        let of_nodes = self.nodes.iter_mut().flat_map(Node::links);
        let of_parts = self.parts.iter_mut().filter_map(Part::link);
        of_nodes.chain(of_parts).for_each(|link| *link = change(*link));
    }

    /// The entry that defines `link`, which is mostly the entry itself.
    pub fn definition(&self, mut link: Link) -> Link {
        // A skeleton leads to a type unit, and there a declaration may lead to the definition.
        for _ in 0..4 {
            match self.get(link) {
                Some(node) if node.is(Node::DEFINED) => link = node.of,
                _ => return link,
            }
        }
        Link::BROKEN
    }

    /// The scopes around a node, innermost first.
    pub fn scopes(&self, node: &Node<'a>) -> impl Iterator<Item = &Node<'a>> {
        let outer = |node: &&Node<'a>| self.get(self.definition(node.scope));
        std::iter::successors(outer(&node), outer).take(crate::limits::NESTING)
    }
}
