//! The attributes of one entry that bear on layout.

use gimli::{AttributeValue, Encoding, EntriesRaw, Operation, Reader as _, UnitRef};

use super::graph::{Link, Node};
use super::sheet::Addresses;
use crate::model::{ByteOrder, TypeClass};
use crate::objfile::Reader;

type Value<'a> = AttributeValue<Reader<'a>>;

/// Where a member or a base lies.
#[derive(Clone, Copy, Default)]
pub(super) enum Location {
    /// At the start, as in a union.
    #[default]
    Unstated,
    Offset(u64),
    /// At the distance that is stored this many bytes before where the vptr points.
    InVtable(u64),
    /// Only a running program could tell.
    Computed,
}

#[derive(Default)]
pub(super) struct Attributes<'a> {
    pub name: &'a [u8],
    pub symbol: &'a [u8],
    pub of: Link,
    pub class: Link,
    pub specification: Link,
    pub signature: Link,
    pub file: u32,
    pub line: u32,
    pub align: u32,
    pub size: Option<u64>,
    pub location: Location,
    pub bit_size: Option<u64>,
    pub data_bit_offset: Option<u64>,
    pub bits_from_top: Option<i64>,
    pub count: Option<u64>,
    pub lower_bound: Option<u64>,
    pub upper_bound: Option<u64>,
    pub slot: Option<u32>,
    pub value: Option<i128>,
    pub encoding: Option<gimli::DwAte>,
    pub byte_order: Option<ByteOrder>,
    /// Those of [`Node`].
    pub flags: u16,
    pub is_artificial: bool,
    pub is_virtual: bool,
    pub is_public: Option<bool>,
}

impl<'a> Attributes<'a> {
    #[inline(always)]
    pub fn read(
        &mut self,
        entries: &mut EntriesRaw<'_, Reader<'a>>,
        abbreviation: &gimli::Abbreviation,
        unit: UnitRef<'_, Reader<'a>>,
        addresses: &Addresses<'_>,
    ) -> gimli::Result<()> {
        for specification in abbreviation.attributes() {
            let value = entries.read_attribute_inline(*specification)?.raw_value();
            let small = || value.udata_value().and_then(|number| u32::try_from(number).ok());
            let is_set = || !matches!(value, AttributeValue::Flag(false));
            let flag = |flag: u16| if is_set() { flag } else { 0 };
            let bound = || value.udata_value().or(value.sdata_value().map(|bound| bound as u64));
            match specification.name() {
                gimli::DW_AT_name => self.name = text(unit, value)?,
                gimli::DW_AT_type | gimli::DW_AT_import => self.of = addresses.link(&value),
                gimli::DW_AT_decl_file => self.file = small().map_or(0, |at| at.wrapping_add(1)),
                gimli::DW_AT_decl_line => self.line = small().unwrap_or(0),
                gimli::DW_AT_byte_size => self.size = value.udata_value(),
                gimli::DW_AT_data_member_location => {
                    self.location = location(value, unit.encoding())
                }
                gimli::DW_AT_linkage_name | gimli::DW_AT_MIPS_linkage_name
                    if abbreviation.tag() == gimli::DW_TAG_subprogram =>
                {
                    self.symbol = text(unit, value)?
                }
                gimli::DW_AT_containing_type => self.class = addresses.link(&value),
                gimli::DW_AT_specification | gimli::DW_AT_abstract_origin => {
                    self.specification = addresses.link(&value)
                }
                gimli::DW_AT_signature => self.signature = addresses.link(&value),
                gimli::DW_AT_alignment => self.align = small().unwrap_or(0),
                gimli::DW_AT_bit_size => self.bit_size = value.udata_value(),
                gimli::DW_AT_data_bit_offset => self.data_bit_offset = value.udata_value(),
                gimli::DW_AT_bit_offset => self.bits_from_top = bound().map(|bits| bits as i64),
                gimli::DW_AT_const_value => self.value = integer(value),
                gimli::DW_AT_count => self.count = value.udata_value(),
                gimli::DW_AT_lower_bound => self.lower_bound = bound(),
                gimli::DW_AT_upper_bound => self.upper_bound = bound(),
                gimli::DW_AT_vtable_elem_location => {
                    if let Location::Offset(slot) = location(value, unit.encoding()) {
                        self.slot = u32::try_from(slot).ok();
                    }
                }
                gimli::DW_AT_encoding => self.encoding = value.u8_value().map(gimli::DwAte),
                gimli::DW_AT_endianity => {
                    self.byte_order = match value.u8_value().map(gimli::DwEnd) {
                        Some(gimli::DW_END_big) => Some(ByteOrder::Big),
                        Some(gimli::DW_END_little) => Some(ByteOrder::Little),
                        _ => None,
                    }
                }
                gimli::DW_AT_declaration => self.flags |= flag(Node::DECLARATION),
                gimli::DW_AT_external => self.flags |= flag(Node::EXTERNAL),
                gimli::DW_AT_GNU_vector => self.flags |= flag(Node::VECTOR),
                gimli::DW_AT_export_symbols => self.flags |= flag(Node::INLINE),
                gimli::DW_AT_APPLE_runtime_class => self.flags |= Node::OBJC,
                gimli::DW_AT_artificial => self.is_artificial = is_set(),
                gimli::DW_AT_virtuality => self.is_virtual = value.udata_value() != Some(0),
                gimli::DW_AT_accessibility => {
                    self.is_public = Some(value.u8_value() == Some(gimli::DW_ACCESS_public.0))
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub fn offset(&self) -> Option<u64> {
        match self.location {
            Location::Unstated => Some(0),
            Location::Offset(offset) => Some(offset),
            _ => None,
        }
    }

    /// A bit-field's first bit. Before DWARF 4, and in gcc before DWARF 5, it counts from the top
    /// bit of a storage unit.
    pub fn first_bit(&self, width: u64, is_big_endian: bool) -> Option<u64> {
        let unit_start = self.offset()?.wrapping_mul(8);
        Some(match (self.data_bit_offset, self.bits_from_top) {
            (Some(first), _) => first,
            (None, Some(from_top)) if is_big_endian => unit_start.wrapping_add_signed(from_top),
            (None, Some(from_top)) => {
                let unit_end = unit_start.wrapping_add(self.size?.wrapping_mul(8));
                unit_end.wrapping_sub(from_top as u64).wrapping_sub(width)
            }
            (None, None) => unit_start,
        })
    }

    /// A dimension's length, in a language that counts from `first`. g++ gives a zero-length array
    /// the bound -1, as an unsigned number as wide as an address.
    pub fn length(&self, first: u64, address_size: u8) -> Option<u64> {
        let all_ones = u64::MAX >> (64 - 8 * u32::from(address_size.clamp(1, 8)));
        self.count.or(self.upper_bound.map(|last| match last == all_ones {
            true if self.lower_bound.is_none() => 0,
            _ => last.wrapping_add(1).wrapping_sub(self.lower_bound.unwrap_or(first)),
        }))
    }

    pub fn type_class(&self) -> TypeClass {
        match self.encoding {
            Some(gimli::DW_ATE_signed | gimli::DW_ATE_signed_char) => TypeClass::Signed,
            Some(gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char | gimli::DW_ATE_UTF) => {
                TypeClass::Unsigned
            }
            Some(gimli::DW_ATE_boolean) => TypeClass::Bool,
            Some(
                gimli::DW_ATE_float | gimli::DW_ATE_complex_float | gimli::DW_ATE_decimal_float,
            ) => TypeClass::Float,
            _ => TypeClass::Other,
        }
    }
}

/// Most names are in `.debug_str`, and gimli looks for their end one byte at a time.
#[inline]
fn text<'a>(unit: UnitRef<'_, Reader<'a>>, value: Value<'a>) -> gimli::Result<&'a [u8]> {
    use gimli::Section as _;
    if let AttributeValue::DebugStrRef(offset) = value
        && let Some(rest) = unit.dwarf.debug_str.reader().slice().get(offset.0..)
        && let Some(end) = memchr::memchr(0, rest)
    {
        return Ok(&rest[..end]);
    }
    Ok(unit.attr_string(value)?.slice())
}

/// Compilers write a negative constant in the signed form, and the wide ones as bytes.
fn integer(value: Value<'_>) -> Option<i128> {
    match value {
        AttributeValue::Sdata(number) => Some(number.into()),
        AttributeValue::Data16(number) => Some(number as i128),
        AttributeValue::Block(mut bytes) => bytes.read_u128().ok().map(|number| number as i128),
        _ => value.udata_value().map(i128::from),
    }
}

#[inline]
fn location(value: Value<'_>, encoding: Encoding) -> Location {
    // gcc can put the storage unit of a loosely aligned bit-field before the start of its record.
    let offset = value.udata_value().or_else(|| value.sdata_value().map(|offset| offset as u64));
    offset.map_or_else(|| expression(value, encoding), Location::Offset)
}

/// DWARF 2 wraps a constant in an expression, and a virtual base has `this + *(*this - N)`.
fn expression(value: Value<'_>, encoding: Encoding) -> Location {
    use Operation::{Deref, Minus, Pick, Plus, PlusConstant, UnsignedConstant};
    let Some(expression) = value.exprloc_value() else { return Location::Computed };
    let mut operations = expression.operations(encoding);
    let steps: [_; 7] = std::array::from_fn(|_| operations.next().ok().flatten());
    match steps {
        [Some(PlusConstant { value } | UnsignedConstant { value }), None, ..] => {
            Location::Offset(value)
        }
        [
            Some(Pick { index: 0 }),
            Some(Deref { .. }),
            Some(UnsignedConstant { value }),
            Some(Minus),
            Some(Deref { size, .. }),
            Some(Plus),
            None,
        ] if size == encoding.address_size => Location::InVtable(value),
        _ => Location::Computed,
    }
}
