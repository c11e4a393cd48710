//! What a single entry is, and how to pass over one.

use gimli::{Abbreviation, AttributeValue, DwTag, EntriesRaw, UnitOffset, UnitRef};

use super::attributes::Attributes;
use super::graph::{Node, Part};
use crate::objfile::Reader;

pub(super) fn byte_order(unit: UnitRef<'_, Reader<'_>>) -> gimli::RunTimeEndian {
    gimli::Reader::endian(gimli::Section::reader(&unit.dwarf.debug_info))
}

/// The parts that take no room.
pub(super) fn unplaced<'a>(
    tag: DwTag,
    found: &Attributes<'a>,
    owner: &mut Node<'a>,
) -> Option<Part<'a>> {
    let Attributes { name, symbol, of, slot, is_artificial, .. } = *found;
    match tag {
        gimli::DW_TAG_enumerator => Some(Part::Enumerator { name, value: found.value? }),
        gimli::DW_TAG_formal_parameter if !is_artificial => Some(Part::Parameter(of)),
        gimli::DW_TAG_unspecified_parameters => Some(Part::Ellipsis),
        gimli::DW_TAG_subprogram if found.is_virtual => {
            Some(Part::Function { name, symbol, slot, is_implicit: is_artificial })
        }
        gimli::DW_TAG_template_type_parameter | gimli::DW_TAG_template_value_parameter
            if owner.is_record() =>
        {
            let is_type = tag == gimli::DW_TAG_template_type_parameter;
            if !owner.name.ends_with(b">") && !owner.name.is_empty() {
                owner.flags |= Node::BARE;
            }
            let value = if is_type { None } else { Some(found.value?) };
            (is_type || owner.is(Node::BARE)).then_some(Part::Argument(of, value))
        }
        _ => None,
    }
}

/// Passes over an entry. For inlined code, which declares nothing, it gives the next entry after
/// the children, if the producer tells where that is.
#[inline]
pub(super) fn skip(
    entries: &mut EntriesRaw<'_, Reader<'_>>,
    abbreviation: &Abbreviation,
) -> gimli::Result<Option<UnitOffset>> {
    use gimli::{DW_TAG_GNU_call_site, DW_TAG_call_site, DW_TAG_inlined_subroutine};
    let is_code = [DW_TAG_inlined_subroutine, DW_TAG_call_site, DW_TAG_GNU_call_site]
        .contains(&abbreviation.tag());
    match abbreviation.attributes() {
        [others @ .., last] if is_code && last.name() == gimli::DW_AT_sibling => {
            entries.skip_attributes(others)?;
            Ok(match entries.read_attribute(*last)?.raw_value() {
                AttributeValue::UnitRef(next) if next > entries.next_offset() => Some(next),
                _ => None,
            })
        }
        all => entries.skip_attributes(all).map(|()| None),
    }
}

#[inline]
pub(super) fn is_type(tag: DwTag) -> bool {
    matches!(
        tag,
        gimli::DW_TAG_base_type
            | gimli::DW_TAG_unspecified_type
            | gimli::DW_TAG_pointer_type
            | gimli::DW_TAG_reference_type
            | gimli::DW_TAG_rvalue_reference_type
            | gimli::DW_TAG_ptr_to_member_type
            | gimli::DW_TAG_const_type
            | gimli::DW_TAG_immutable_type
            | gimli::DW_TAG_volatile_type
            | gimli::DW_TAG_restrict_type
            | gimli::DW_TAG_atomic_type
            | gimli::DW_TAG_typedef
            | gimli::DW_TAG_template_alias
            | gimli::DW_TAG_array_type
            | gimli::DW_TAG_subrange_type
            | gimli::DW_TAG_string_type
            | gimli::DW_TAG_subroutine_type
            | gimli::DW_TAG_enumeration_type
            | gimli::DW_TAG_structure_type
            | gimli::DW_TAG_class_type
            | gimli::DW_TAG_union_type
    )
}
