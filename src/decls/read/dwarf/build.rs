//! Makes declarations of the nodes that are asked for, and of all that they need.

use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::graph::{Graph, Link, Node, Part};
use crate::decls::tidy::without_modules;
use crate::decls::types::{
    Base, Declarations, Field, Record, Scope, ScopeKind, Shape, Type, TypeId, Variable,
    VirtualFunction,
};
use crate::limits;
use crate::model::{Enumerator, Language, TypeClass, TypeKind};

pub(super) struct Builder<'g, 'a> {
    graph: &'g Graph<'a>,
    /// The node to build for each. With none, a type is of another language and gets only its name.
    stand_in: &'g dyn Fn(u32) -> Option<u32>,
    found: Declarations,
    ids: Vec<Option<TypeId>>,
    /// The nodes that have an id and no type yet.
    open: Vec<(u32, TypeId)>,
    scopes: FxHashMap<u32, Option<usize>>,
    broken: Option<TypeId>,
    /// The arguments of the templates whose names lack them.
    bare: FxHashMap<TypeId, Vec<(TypeId, Option<i128>)>>,
}

fn text(bytes: &[u8]) -> Option<String> {
    let checked = || {
        str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes).into(), String::from)
    };
    (!bytes.is_empty()).then(checked)
}

fn stated(number: u32) -> Option<u64> {
    (number != 0).then_some(number.into())
}

impl<'g, 'a> Builder<'g, 'a> {
    pub fn new(
        graph: &'g Graph<'a>,
        is_cxx: bool,
        stand_in: &'g dyn Fn(u32) -> Option<u32>,
    ) -> Builder<'g, 'a> {
        Builder {
            graph,
            stand_in,
            found: Declarations { types: vec![Type::default()], is_cxx, ..Declarations::default() },
            ids: vec![None; graph.nodes.len()],
            open: Vec::new(),
            scopes: FxHashMap::default(),
            broken: None,
            bare: FxHashMap::default(),
        }
    }

    pub fn known(&self, node: u32) -> Option<TypeId> {
        self.ids[(self.stand_in)(node)? as usize]
    }

    fn new_type(&mut self, new: Type) -> TypeId {
        self.found.types.push(new);
        TypeId(self.found.types.len() as u32 - 1)
    }

    /// Asks for a node. A scope or a variable is no type, and gives `void`.
    pub fn id(&mut self, link: Link) -> TypeId {
        let Some(node) = link.node().map(|node| (self.stand_in)(node).unwrap_or(node)) else {
            if link == Link::VOID {
                return TypeId::VOID;
            }
            let id = self.broken.unwrap_or_else(|| self.new_type(Type::unknown()));
            return *self.broken.insert(id);
        };
        if let Some(id) = self.ids[node as usize] {
            return id;
        }
        let id = match self.graph.nodes[node as usize].tag {
            gimli::DW_TAG_namespace | gimli::DW_TAG_subprogram => return TypeId::VOID,
            gimli::DW_TAG_variable => TypeId::VOID,
            _ => self.new_type(Type::default()),
        };
        self.open.push((node, id));
        *self.ids[node as usize].insert(id)
    }

    pub fn fill(&mut self) {
        while !self.open.is_empty() {
            for (index, id) in std::mem::take(&mut self.open) {
                let node = &self.graph.nodes[index as usize];
                if id == TypeId::VOID {
                    let (scope, of) = (self.scope(node.scope, 0), self.id(node.of));
                    let name = text(node.name).unwrap_or_default();
                    self.found.variables.push(Variable { name, scope, of });
                } else {
                    self.found.types[id.0 as usize] =
                        self.declare(node, id, (self.stand_in)(index).is_some());
                }
            }
        }
    }

    /// For one source, whose nodes number their files as `files` does.
    pub fn finish(mut self, files: Vec<PathBuf>) -> Declarations {
        self.fill();
        for declared in &mut self.found.types {
            declared.file.take_if(|file| *file >= files.len());
        }
        self.found.files = files;
        self.complete()
    }

    /// For a program, which keeps only the files that its types are in, in their order.
    pub fn finish_program(mut self, files: &[PathBuf], language: Language) -> Declarations {
        let mut numbers = vec![None; files.len()];
        for file in self.found.types.iter_mut().filter_map(|declared| declared.file.as_mut()) {
            *file = *numbers[*file].get_or_insert_with(|| {
                self.found.files.push(files[*file].clone());
                self.found.files.len() - 1
            });
        }
        self.found.is_foreign = matches!(language, Language::Rust | Language::Go | Language::Other);
        self.found.cut_circles();
        self.complete()
    }

    fn complete(mut self) -> Declarations {
        if !self.found.is_foreign {
            let mut bare = Vec::from_iter(self.bare.keys().copied());
            bare.sort_unstable();
            bare.into_iter().for_each(|id| self.add_arguments(id, 0));
        }
        fill_in_copies(&mut self.found);
        self.found.name_the_tagless();
        self.found
    }

    fn scope(&mut self, link: Link, depth: usize) -> Option<usize> {
        let index = self.graph.definition(link).node().filter(|_| depth < limits::NESTING)?;
        let index = (self.stand_in)(index).unwrap_or(index);
        if let Some(known) = self.scopes.get(&index) {
            return *known;
        }
        let node = &self.graph.nodes[index as usize];
        let parent = self.scope(node.scope, depth + 1);
        let kind = match node.tag {
            gimli::DW_TAG_namespace => ScopeKind::Namespace {
                name: text(node.name).map(without_modules),
                is_inline: node.is(Node::INLINE),
            },
            gimli::DW_TAG_subprogram => ScopeKind::Function(text(node.name).unwrap_or_default()),
            // In C a record opens no scope.
            _ if !self.found.is_cxx => return parent,
            _ => ScopeKind::Type(self.id(Link::to(index))),
        };
        self.found.scopes.push(Scope { parent, kind });
        self.scopes.insert(index, Some(self.found.scopes.len() - 1));
        Some(self.found.scopes.len() - 1)
    }

    fn declare(&mut self, node: &Node<'a>, id: TypeId, is_own: bool) -> Type {
        // A variant of a Rust enum has a hole where the tag is, so it is shown only in its enum.
        let is_variant = self.graph.get(node.scope).is_some_and(|outer| outer.is(Node::VARIANTS));
        let is_named = !(node.is(Node::TAGLESS) || is_variant && node.is_record());
        let parts = if is_own { self.graph.parts_of(node) } else { &[] };
        Type {
            name: text(node.name).filter(|_| is_named).map(without_modules),
            scope: self.scope(node.scope, 0),
            file: (node.file as usize).checked_sub(1),
            line: stated(node.line),
            size: node.size.filter(|_| is_own && !(node.is_record() && node.is(Node::DECLARATION))),
            declared_align: stated(node.align),
            is_incomplete: node.is(Node::DECLARATION) || !is_own,
            alias: None,
            shape: self.shape(node, id, parts),
        }
    }

    fn shape(&mut self, node: &Node<'a>, id: TypeId, parts: &[Part<'a>]) -> Shape {
        let of = if node.has_keyword() && !node.is(Node::DEFINED) {
            TypeId::VOID
        } else {
            self.id(node.of)
        };
        match node.tag {
            _ if node.is(Node::DEFINED) => Shape::Defined(of),
            gimli::DW_TAG_pointer_type => Shape::Pointer("*", of),
            gimli::DW_TAG_reference_type => Shape::Pointer("&", of),
            gimli::DW_TAG_rvalue_reference_type => Shape::Pointer("&&", of),
            gimli::DW_TAG_ptr_to_member_type => {
                Shape::MemberPointer { class: self.id(node.other), to: of }
            }
            gimli::DW_TAG_const_type | gimli::DW_TAG_immutable_type => {
                Shape::Qualified("const", of)
            }
            gimli::DW_TAG_volatile_type => Shape::Qualified("volatile", of),
            gimli::DW_TAG_restrict_type => Shape::Qualified("restrict", of),
            gimli::DW_TAG_atomic_type => Shape::Qualified("_Atomic", of),
            gimli::DW_TAG_typedef | gimli::DW_TAG_template_alias => Shape::Typedef(of),
            gimli::DW_TAG_subrange_type if node.size.is_none() => Shape::Typedef(of),
            gimli::DW_TAG_array_type => {
                let length =
                    |part: &Part<'_>| if let Part::Dimension(n) = part { Some(*n) } else { None };
                let dimensions = parts.iter().filter_map(length).collect();
                Shape::Array { of, dimensions, is_vector: node.is(Node::VECTOR) }
            }
            gimli::DW_TAG_subroutine_type => {
                let parameter = |part: &Part<'_>| match part {
                    Part::Parameter(of) => Some(self.id(*of)),
                    _ => None,
                };
                let parameters = parts.iter().filter_map(parameter).collect();
                let is_variadic = parts.iter().any(|part| matches!(part, Part::Ellipsis));
                Shape::Function { returns: of, parameters, is_variadic }
            }
            gimli::DW_TAG_enumeration_type => {
                let enumerator = |part: &Part<'_>| match *part {
                    Part::Enumerator { name, value } => {
                        Some(Enumerator { name: text(name)?, value })
                    }
                    _ => None,
                };
                Shape::Enum(parts.iter().filter_map(enumerator).collect())
            }
            _ if node.is_record() => Shape::Record(Box::new(self.record(node, id, parts))),
            _ => Shape::Basic(node.class, node.byte_order),
        }
    }

    fn record(&mut self, node: &Node<'a>, id: TypeId, parts: &[Part<'a>]) -> Record {
        let kind = match node.tag {
            _ if node.is(Node::VARIANTS) => TypeKind::Union,
            gimli::DW_TAG_structure_type if node.is(Node::OBJC) => TypeKind::Interface,
            gimli::DW_TAG_structure_type => TypeKind::Struct,
            gimli::DW_TAG_class_type => TypeKind::Class,
            _ => TypeKind::Union,
        };
        let mut record = Record {
            kind,
            has_own_vptr: node.is(Node::VPTR),
            has_behaviour: node.is(Node::BEHAVIOUR),
            lacks_members: node.is(Node::LACKS_MEMBERS),
            ..Record::default()
        };
        for part in parts {
            let mut field = |name: &[u8], of: Link, offset: u64, bits, align: u32| Field {
                name: text(name),
                of: self.id(of),
                offset,
                bits,
                declared_align: stated(align),
            };
            match *part {
                Part::Field { name, of, offset, align } => {
                    record.fields.push(field(name, of, offset, None, align))
                }
                Part::BitField { name, of, first, width, align } => {
                    record.fields.push(field(name, of, first / 8, Some((first, width)), align))
                }
                Part::Base { of, offset } => {
                    record.bases.push(Base { of: self.id(of), offset: Some(offset) })
                }
                Part::VirtualBase { of, slot } => {
                    let of = self.id(of);
                    record.bases.push(Base { of, offset: None });
                    record.virtual_base_slots.extend(slot.map(|slot| (of, slot)));
                }
                Part::Function { name, symbol, slot, .. } => {
                    let (name, slot) = (text(name).unwrap_or_default(), slot.map(u64::from));
                    record.virtual_functions.push(VirtualFunction {
                        name,
                        symbol: text(symbol),
                        slot,
                    });
                }
                Part::Argument(of, value) if record.argument.is_none() || node.is(Node::BARE) => {
                    let of = self.id(of);
                    record.argument = record.argument.or(value.is_none().then_some(of));
                    if node.is(Node::BARE) {
                        self.bare.entry(id).or_default().push((of, value));
                    }
                }
                _ => {}
            }
        }
        record
    }

    /// With `-gsimple-template-names`, clang leaves it to the reader to spell out an instantiation.
    /// Every template that its arguments mention comes first.
    fn add_arguments(&mut self, id: TypeId, depth: usize) {
        let arguments = self.bare.remove(&id);
        if depth > limits::NESTING {
            return;
        }
        let scopes = self.found.scopes_from(self.found[id].scope);
        let outer = scopes
            .filter_map(|scope| if let ScopeKind::Type(id) = scope { Some(*id) } else { None });
        let own = arguments.iter().flatten().map(|(of, _)| *of);
        for other in Vec::from_iter(outer.chain(own).chain(self.found.mentions(id))) {
            self.add_arguments(other, depth + 1);
        }
        let Some(arguments) = arguments else { return };
        let found = &self.found;
        let spell = |(of, value): (TypeId, Option<i128>)| match (value, found.class(of)) {
            (None, _) => found.describe(of),
            (Some(value), TypeClass::Bool) => (value != 0).to_string(),
            (Some(value), TypeClass::Enum) => format!("({}){value}", found.describe(of)),
            (Some(value), _) if found.describe(of) == "char" => {
                format!("'{}'", (value as u8).escape_ascii())
            }
            (Some(value), _) => value.to_string(),
        };
        let list = Vec::from_iter(arguments.into_iter().map(spell)).join(", ");
        if let Some(name) = &mut self.found.types[id.0 as usize].name {
            name.push_str(&format!("<{}>", if list.len() < 1 << 16 { &list } else { "..." }));
        }
    }
}

/// An attribute on a typedef makes gcc copy the record, and describe the copy with no members. That
/// of a union is a `transparent_union`, with the same ones. That of a struct has a
/// `scalar_storage_order`, which nothing tells.
fn fill_in_copies(found: &mut Declarations) {
    let mut originals = FxHashMap::default();
    for id in found.ids() {
        let Type { name, file, line, size: Some(size @ 1..), shape: Shape::Record(record), .. } =
            &found[id]
        else {
            continue;
        };
        if found.is_cxx && record.kind != TypeKind::Union {
            continue;
        }
        let place = (name.clone(), *file, *line, *size, record.kind);
        if !record.fields.is_empty() {
            originals.insert(place, id);
        } else if let Some(original) = originals.get(&place).and_then(|id| found.record(*id)) {
            let (kind, lacks_members) = (record.kind, record.kind != TypeKind::Union);
            let fields = if lacks_members { Vec::new() } else { original.fields.clone() };
            let copy = &mut found.types[id.0 as usize];
            copy.name = None;
            copy.shape = Shape::Record(Box::new(Record {
                kind,
                fields,
                lacks_members,
                ..Record::default()
            }));
        }
    }
}
