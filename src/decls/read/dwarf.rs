//! Reads DWARF 2 to 5 into [`Declarations`].

use std::path::PathBuf;

use gimli::{AttributeValue, DwTag, EndianSlice, Endianity, Reader as _, RunTimeEndian};
use object::Object;
use rustc_hash::FxHashMap;

use crate::decls::tidy::without_modules;
use crate::decls::types::{
    Base, Declarations, Field, Record, Scope, ScopeKind, Shape, Type, TypeId, Variable,
    VirtualFunction,
};
use crate::error::{Error, Result};
use crate::model::{ByteOrder, Enumerator, TypeClass, TypeKind};
use crate::objfile;

type Reader<'a> = EndianSlice<'a, RunTimeEndian>;

/// The declarations in the debug info of one object file.
pub(crate) fn read(object: &[u8], is_cxx: bool) -> Result<Declarations> {
    let file = objfile::parse(object)?;
    let endian = if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
    let sections = objfile::debug_sections(&file)?;
    let dwarf = sections.borrow(|section| EndianSlice::new(section, endian));
    let read_unit = || -> gimli::Result<Declarations> {
        let mut found =
            Declarations { types: vec![Type::default()], is_cxx, ..Declarations::default() };
        // One source gives one unit, or none when it declares nothing.
        if let Some(header) = dwarf.units().next()? {
            let unit = dwarf.unit(header)?;
            let unit = unit.unit_ref(&dwarf);
            found.files = files(unit)?;
            let mut builder = Builder {
                unit,
                found,
                ids: FxHashMap::default(),
                names: FxHashMap::default(),
                endian,
            };
            builder.read_entries()?;
            found = builder.found;
        }
        Ok(found)
    };
    let mut found = read_unit()
        .map_err(|cause| Error::Probe(format!("cannot read the compiler's debug info: {cause}")))?;
    fill_in_copies(&mut found);
    found.name_the_tagless();
    Ok(found)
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

fn files(unit: gimli::UnitRef<'_, Reader<'_>>) -> gimli::Result<Vec<PathBuf>> {
    let Some(header) = unit.line_program.as_ref().map(|program| program.header()) else {
        return Ok(Vec::new());
    };
    let path = |index: u64| -> gimli::Result<PathBuf> {
        let Some(file) = header.file(index) else { return Ok(PathBuf::new()) };
        let folder = file.directory(header).map(|name| unit.attr_string(name)).transpose()?;
        let parts = [unit.comp_dir, folder, Some(unit.attr_string(file.path_name())?)];
        Ok(parts.iter().flatten().map(|part| part.to_string_lossy().into_owned()).collect())
    };
    (0..=header.file_names().len() as u64).map(path).collect()
}

/// The attributes of one entry that bear on layout.
#[derive(Default)]
struct Attributes<'a> {
    name: Option<AttributeValue<Reader<'a>>>,
    symbol: Option<AttributeValue<Reader<'a>>>,
    of: TypeId,
    class: TypeId,
    specification: Option<usize>,
    file: Option<u64>,
    line: Option<u64>,
    size: Option<u64>,
    align: Option<u64>,
    offset: Option<u64>,
    bit_size: Option<u64>,
    data_bit_offset: Option<u64>,
    bits_from_top: Option<i64>,
    count: Option<u64>,
    slot: Option<u64>,
    value: Option<i128>,
    encoding: Option<gimli::DwAte>,
    byte_order: Option<ByteOrder>,
    is_declaration: bool,
    is_artificial: bool,
    is_virtual: bool,
    is_vector: bool,
    is_inline: bool,
    is_objc: bool,
    is_public: Option<bool>,
}

/// An entry whose children are being read.
#[derive(Clone, Copy, Default)]
struct Parent {
    scope: Option<usize>,
    owner: TypeId,
}

struct Builder<'a> {
    unit: gimli::UnitRef<'a, Reader<'a>>,
    found: Declarations,
    /// Types by the offset of their entry. A reference may come before the entry.
    ids: FxHashMap<usize, TypeId>,
    /// The name and scope of each function and variable that a later entry may define.
    names: FxHashMap<usize, (AttributeValue<Reader<'a>>, Option<usize>)>,
    endian: RunTimeEndian,
}

impl<'a> Builder<'a> {
    fn read_entries(&mut self) -> gimli::Result<()> {
        let mut entries = self.unit.unit.entries_raw(None)?;
        let mut parents = Vec::new();
        while !entries.is_empty() {
            let offset = entries.next_offset().0;
            let Some(abbreviation) = entries.read_abbreviation()? else {
                parents.pop();
                continue;
            };
            let mut parent = parents.last().copied().unwrap_or_default();
            let mut attributes = Attributes::default();
            for specification in abbreviation.attributes() {
                self.note(&entries.read_attribute(*specification)?, &mut attributes);
            }
            parent = self.add(
                abbreviation.tag(),
                offset,
                &attributes,
                parent,
                abbreviation.has_children(),
            );
            if abbreviation.has_children() {
                parents.push(parent);
            }
        }
        Ok(())
    }

    fn id(&mut self, offset: usize) -> TypeId {
        *self.ids.entry(offset).or_insert_with(|| {
            self.found.types.push(Type::default());
            TypeId(self.found.types.len() as u32 - 1)
        })
    }

    fn text(&self, value: Option<AttributeValue<Reader<'a>>>) -> Option<String> {
        Some(self.unit.attr_string(value?).ok()?.to_string_lossy().into_owned())
            .filter(|text| !text.is_empty())
    }

    /// A constant, also where DWARF 2 or a vtable slot wraps it in an expression.
    fn constant(&self, value: AttributeValue<Reader<'a>>) -> Option<u64> {
        value.udata_value().or_else(|| {
            let mut operations = value.exprloc_value()?.operations(self.unit.encoding());
            match (operations.next().ok()??, operations.next().ok()?) {
                (
                    gimli::Operation::PlusConstant { value }
                    | gimli::Operation::UnsignedConstant { value },
                    None,
                ) => Some(value),
                _ => None,
            }
        })
    }

    /// Compilers write a negative constant in the signed form, and the wide ones as bytes.
    fn integer(&self, value: AttributeValue<Reader<'a>>) -> Option<i128> {
        match value {
            AttributeValue::Sdata(number) => Some(number.into()),
            AttributeValue::Data16(number) => Some(number as i128),
            AttributeValue::Block(mut bytes) => bytes.read_u128().ok().map(|number| number as i128),
            _ => value.udata_value().map(i128::from),
        }
    }

    fn note(&mut self, attribute: &gimli::Attribute<Reader<'a>>, into: &mut Attributes<'a>) {
        let value = attribute.raw_value();
        let reference =
            if let AttributeValue::UnitRef(offset) = value { Some(offset.0) } else { None };
        let is_set = value != AttributeValue::Flag(false);
        match attribute.name() {
            gimli::DW_AT_name => into.name = Some(value),
            gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name => into.symbol = Some(value),
            gimli::DW_AT_type => into.of = reference.map_or(TypeId::VOID, |offset| self.id(offset)),
            gimli::DW_AT_containing_type => {
                into.class = reference.map_or(TypeId::VOID, |offset| self.id(offset))
            }
            gimli::DW_AT_specification | gimli::DW_AT_abstract_origin => {
                into.specification = reference
            }
            gimli::DW_AT_decl_file => into.file = value.udata_value(),
            gimli::DW_AT_decl_line => into.line = value.udata_value(),
            gimli::DW_AT_byte_size => into.size = value.udata_value(),
            gimli::DW_AT_alignment => into.align = value.udata_value(),
            gimli::DW_AT_data_member_location => into.offset = self.constant(value),
            gimli::DW_AT_bit_size => into.bit_size = value.udata_value(),
            gimli::DW_AT_data_bit_offset => into.data_bit_offset = value.udata_value(),
            gimli::DW_AT_bit_offset => {
                into.bits_from_top =
                    value.udata_value().map(|bits| bits as i64).or(value.sdata_value())
            }
            gimli::DW_AT_const_value => into.value = self.integer(value),
            gimli::DW_AT_count => into.count = value.udata_value(),
            gimli::DW_AT_upper_bound => into.count = self.count_from_upper_bound(value),
            gimli::DW_AT_vtable_elem_location => into.slot = self.constant(value),
            gimli::DW_AT_encoding => into.encoding = value.u8_value().map(gimli::DwAte),
            gimli::DW_AT_endianity => {
                into.byte_order = [None, Some(ByteOrder::Big), Some(ByteOrder::Little)]
                    .get(usize::from(value.u8_value().unwrap_or(0)))
                    .copied()
                    .flatten();
            }
            gimli::DW_AT_declaration => into.is_declaration = is_set,
            gimli::DW_AT_artificial => into.is_artificial = is_set,
            gimli::DW_AT_virtuality => into.is_virtual = value.udata_value() != Some(0),
            gimli::DW_AT_GNU_vector => into.is_vector = is_set,
            gimli::DW_AT_export_symbols => into.is_inline = is_set,
            gimli::DW_AT_APPLE_runtime_class => into.is_objc = true,
            gimli::DW_AT_accessibility => {
                into.is_public = Some(value.u8_value() == Some(gimli::DW_ACCESS_public.0))
            }
            _ => {}
        }
    }

    /// g++ gives a zero-length array the bound -1, as an unsigned number as wide as an address.
    fn count_from_upper_bound(&self, value: AttributeValue<Reader<'a>>) -> Option<u64> {
        let all_ones: u64 =
            u64::MAX >> (64 - 8 * u32::from(self.unit.encoding().address_size.clamp(1, 8)));
        let bound = value.udata_value().or(value.sdata_value().map(|bound| bound as u64))?;
        Some(if bound == all_ones { 0 } else { bound.wrapping_add(1) })
    }

    fn open_scope(&mut self, parent: Option<usize>, kind: ScopeKind) -> Option<usize> {
        self.found.scopes.push(Scope { parent, kind });
        Some(self.found.scopes.len() - 1)
    }

    /// Records one entry, and gives what its children belong to.
    fn add(
        &mut self,
        tag: DwTag,
        offset: usize,
        attributes: &Attributes<'a>,
        parent: Parent,
        has_children: bool,
    ) -> Parent {
        if let Some(shape) = shape(tag, attributes) {
            return self.add_type(offset, shape, attributes, parent);
        }
        let mut scope = parent.scope;
        match tag {
            gimli::DW_TAG_namespace => {
                let name = self.text(attributes.name).map(without_modules);
                scope = self.open_scope(
                    scope,
                    ScopeKind::Namespace { name, is_inline: attributes.is_inline },
                );
            }
            gimli::DW_TAG_subprogram | gimli::DW_TAG_variable => {
                let declared =
                    attributes.specification.and_then(|offset| self.names.get(&offset).copied());
                let named = declared.or(attributes.name.map(|name| (name, scope)));
                self.names.extend(named.map(|named| (offset, named)));
                let (name, outer) =
                    named.map_or((None, scope), |(name, outer)| (Some(name), outer));
                if tag == gimli::DW_TAG_variable {
                    let name = self.text(name).unwrap_or_default();
                    self.found.variables.push(Variable { name, scope: outer, of: attributes.of });
                } else {
                    self.add_method(attributes, parent.owner);
                    if has_children && !attributes.is_declaration {
                        scope = self.open_scope(
                            outer,
                            ScopeKind::Function(self.text(name).unwrap_or_default()),
                        );
                    }
                }
            }
            _ => self.add_part(tag, attributes, parent.owner),
        }
        Parent { scope, owner: TypeId::VOID }
    }

    fn add_type(
        &mut self,
        offset: usize,
        shape: Shape,
        attributes: &Attributes<'a>,
        parent: Parent,
    ) -> Parent {
        let id = self.id(offset);
        // In C a record opens no scope.
        let opens_scope = matches!(shape, Shape::Record(_)) && self.found.is_cxx;
        let mut new = Type {
            name: self.text(attributes.name).map(without_modules),
            scope: parent.scope,
            file: attributes
                .file
                .map(|file| file as usize)
                .filter(|file| *file < self.found.files.len()),
            line: attributes.line,
            size: attributes.size,
            declared_align: attributes.align,
            is_incomplete: attributes.is_declaration,
            alias: None,
            shape,
        };
        if let Some(declaration) =
            attributes.specification.map(|offset| self.id(offset)).filter(|other| *other != id)
        {
            let declared = &mut self.found.types[declaration.0 as usize];
            new = Type { name: declared.name.clone(), scope: declared.scope, ..new };
            (new.file, new.line) = (new.file.or(declared.file), new.line.or(declared.line));
            declared.shape = Shape::Defined(id);
        }
        let outer = new.scope;
        self.found.types[id.0 as usize] = new;
        Parent {
            scope: if opens_scope { self.open_scope(outer, ScopeKind::Type(id)) } else { outer },
            owner: id,
        }
    }

    fn add_method(&mut self, attributes: &Attributes<'a>, owner: TypeId) {
        let function = attributes.is_virtual.then(|| VirtualFunction {
            name: self.text(attributes.name).unwrap_or_default(),
            symbol: self.text(attributes.symbol),
            slot: attributes.slot,
        });
        if let Shape::Record(record) = &mut self.found.types[owner.0 as usize].shape {
            record.has_behaviour = true;
            record.virtual_functions.extend(function);
        }
    }

    /// Adds a member, base, dimension or parameter to its owner.
    fn add_part(&mut self, tag: DwTag, attributes: &Attributes<'a>, owner: TypeId) {
        let name = self.text(attributes.name.filter(|_| owner != TypeId::VOID));
        let bits = self.bits(attributes);
        match (tag, &mut self.found.types[owner.0 as usize].shape) {
            (gimli::DW_TAG_member, Shape::Record(record)) if !attributes.is_declaration => {
                if attributes.is_artificial
                    && name.as_ref().is_some_and(|name| name.starts_with("_vptr"))
                {
                    record.has_own_vptr = true;
                    return;
                }
                record.has_behaviour |=
                    !attributes.is_public.unwrap_or(record.kind != TypeKind::Class);
                let offset = bits.map_or(attributes.offset.unwrap_or(0), |(first, _)| first / 8);
                record.fields.push(Field {
                    name,
                    of: attributes.of,
                    offset,
                    bits,
                    declared_align: attributes.align,
                });
            }
            (gimli::DW_TAG_inheritance, Shape::Record(record)) => {
                let offset: Option<u64> =
                    (!attributes.is_virtual).then_some(attributes.offset.unwrap_or(0));
                record.bases.push(Base { of: attributes.of, offset });
            }
            (gimli::DW_TAG_enumerator, Shape::Enum(values)) => {
                values.extend(
                    name.zip(attributes.value).map(|(name, value)| Enumerator { name, value }),
                );
            }
            (gimli::DW_TAG_template_type_parameter, Shape::Record(record)) => {
                record.argument.get_or_insert(attributes.of);
            }
            (gimli::DW_TAG_subrange_type, Shape::Array { dimensions, .. }) => {
                dimensions.push(attributes.count)
            }
            (gimli::DW_TAG_formal_parameter, Shape::Function { parameters, .. })
                if !attributes.is_artificial =>
            {
                parameters.push(attributes.of);
            }
            (gimli::DW_TAG_unspecified_parameters, Shape::Function { is_variadic, .. }) => {
                *is_variadic = true
            }
            _ => {}
        }
    }

    /// Before DWARF 4, and in gcc before DWARF 5, a bit-field counts from the top bit of a storage
    /// unit.
    fn bits(&self, attributes: &Attributes<'a>) -> Option<(u64, u64)> {
        let width = attributes.bit_size?;
        let unit_start = attributes.offset.unwrap_or(0).wrapping_mul(8);
        let first: u64 = match (attributes.data_bit_offset, attributes.bits_from_top) {
            (Some(first), _) => first,
            (None, Some(from_top)) if self.endian.is_big_endian() => {
                unit_start.wrapping_add_signed(from_top)
            }
            (None, Some(from_top)) => {
                let unit_end =
                    unit_start.wrapping_add(attributes.size.unwrap_or(0).wrapping_mul(8));
                unit_end.wrapping_sub(from_top as u64).wrapping_sub(width)
            }
            (None, None) => unit_start,
        };
        Some((first, width))
    }
}

/// The shape of the type that an entry declares, if it declares one.
fn shape(tag: DwTag, attributes: &Attributes<'_>) -> Option<Shape> {
    let of = attributes.of;
    let record = |kind: TypeKind| Shape::Record(Box::new(Record { kind, ..Record::default() }));
    Some(match tag {
        gimli::DW_TAG_base_type => Shape::Basic(class(attributes.encoding), attributes.byte_order),
        gimli::DW_TAG_unspecified_type => Shape::Basic(TypeClass::Other, None),
        gimli::DW_TAG_pointer_type => Shape::Pointer("*", of),
        gimli::DW_TAG_reference_type => Shape::Pointer("&", of),
        gimli::DW_TAG_rvalue_reference_type => Shape::Pointer("&&", of),
        gimli::DW_TAG_ptr_to_member_type => {
            Shape::MemberPointer { class: attributes.class, to: of }
        }
        gimli::DW_TAG_const_type => Shape::Qualified("const", of),
        gimli::DW_TAG_volatile_type => Shape::Qualified("volatile", of),
        gimli::DW_TAG_restrict_type => Shape::Qualified("restrict", of),
        gimli::DW_TAG_atomic_type => Shape::Qualified("_Atomic", of),
        gimli::DW_TAG_typedef => Shape::Typedef(of),
        gimli::DW_TAG_array_type => {
            Shape::Array { of, dimensions: Vec::new(), is_vector: attributes.is_vector }
        }
        gimli::DW_TAG_subroutine_type => {
            Shape::Function { returns: of, parameters: Vec::new(), is_variadic: false }
        }
        gimli::DW_TAG_enumeration_type => Shape::Enum(Vec::new()),
        gimli::DW_TAG_structure_type if attributes.is_objc => record(TypeKind::Interface),
        gimli::DW_TAG_structure_type => record(TypeKind::Struct),
        gimli::DW_TAG_class_type => record(TypeKind::Class),
        gimli::DW_TAG_union_type => record(TypeKind::Union),
        _ => return None,
    })
}

fn class(encoding: Option<gimli::DwAte>) -> TypeClass {
    match encoding {
        Some(gimli::DW_ATE_signed | gimli::DW_ATE_signed_char) => TypeClass::Signed,
        Some(gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char | gimli::DW_ATE_UTF) => {
            TypeClass::Unsigned
        }
        Some(gimli::DW_ATE_boolean) => TypeClass::Bool,
        Some(gimli::DW_ATE_float | gimli::DW_ATE_complex_float | gimli::DW_ATE_decimal_float) => {
            TypeClass::Float
        }
        _ => TypeClass::Other,
    }
}
