//! The layout of one type.

use std::ops::{Not, Range};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Evidence, HeapBlock, Language, Note};

/// The order of a scalar's bytes in memory.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ByteOrder {
    /// The least significant byte comes first.
    #[default]
    Little,
    /// The most significant byte comes first.
    Big,
}

impl ByteOrder {
    /// `little-endian` or `big-endian`.
    pub fn name(self) -> &'static str {
        match self {
            ByteOrder::Little => "little-endian",
            ByteOrder::Big => "big-endian",
        }
    }
}

/// What sort of type a layout describes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TypeKind {
    /// A `struct`.
    #[default]
    Struct,
    /// A C++ `class`.
    Class,
    /// A `union`.
    Union,
    /// An `enum`.
    Enum,
    /// An Objective-C class.
    Interface,
    /// An array or vector.
    Array,
    /// A number or a pointer.
    Scalar,
}

impl TypeKind {
    /// The word that reports use.
    pub fn name(self) -> &'static str {
        match self {
            TypeKind::Struct => "struct",
            TypeKind::Class => "class",
            TypeKind::Union => "union",
            TypeKind::Enum => "enum",
            TypeKind::Interface => "interface",
            TypeKind::Array => "array",
            TypeKind::Scalar => "scalar",
        }
    }

    /// Whether types of this kind have members, and so can have padding.
    pub fn is_record(self) -> bool {
        matches!(self, TypeKind::Struct | TypeKind::Class | TypeKind::Union | TypeKind::Interface)
    }
}

/// What a member holds once typedefs are resolved; for an array, what its elements hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TypeClass {
    /// A signed integer or character.
    Signed,
    /// An unsigned integer or character.
    Unsigned,
    /// `bool`.
    Bool,
    /// A real or complex floating-point number.
    Float,
    /// An enumeration.
    Enum,
    /// A pointer to an object or function.
    Pointer,
    /// A C++ reference.
    Reference,
    /// A C++ pointer to member.
    MemberPointer,
    /// A SIMD vector.
    Vector,
    /// A struct or class.
    Struct,
    /// A union.
    Union,
    /// Anything else.
    Other,
}

/// One type on one target.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Layout {
    /// The qualified name, with no keyword unless a typedef of another type has the same name.
    pub name: String,
    /// What members call it in their `type_key`, where that is not its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub type_key: Option<String>,
    /// What sort of type it is.
    pub kind: TypeKind,
    /// The language that it was compiled as.
    #[serde(default)]
    pub language: Language,
    /// How code at file scope names it, such as `struct packet`. Absent when nothing can name it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spelling: Option<String>,
    /// The file that declares it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line that declares it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    /// Where several sources were measured, the first that gives this layout.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// `sizeof`, or `class_getInstanceSize` for an Objective-C class.
    pub size: u64,
    /// The alignment at which the compiler places it. Null when no probe can name the type, since
    /// debug info does not record it.
    pub align: Option<u64>,
    /// Whole bytes that no member uses. Padding inside a named member belongs to that member's
    /// type.
    pub padding: u64,
    /// `padding`, and that inside its members times the lengths of arrays. Of a union, only the
    /// member that fills most counts. What lies inside members is from the debug info. Absent where
    /// that cannot tell, as inside a member that has virtual bases.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deep_padding: Option<u64>,
    /// Unused bits in bytes that bit-fields use in part.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub padding_bits: u64,
    /// The evidence for the size, and for every member that states none of its own.
    pub evidence: Evidence,
    /// Bases, hidden pointers and fields, by offset; at one offset, in the order of declaration.
    pub members: Vec<Member>,
    /// An enum's values, in the order of declaration. From the debug info.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub enumerators: Option<Vec<Enumerator>>,
    /// For a type that is no record and no enum, such as `long double` or `struct point[3]`: the
    /// type as a member at offset 0 would describe it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<Box<Member>>,
    /// What one object takes from each allocator, the system's first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub heap: Vec<HeapBlock>,
    /// The bytes of a live object, as two hex digits each.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes: Option<String>,
    /// Facts that could not be had, and places where the debug info disagrees with the probe.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
    /// Whether it comes from a table or report of the first release, which knew fewer facts.
    #[serde(skip)]
    pub is_version_1: bool,
}

/// One named value of an enum.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Enumerator {
    /// Its name, without any scope.
    pub name: String,
    /// Its value.
    pub value: i128,
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}

/// What a piece of an object is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MemberKind {
    /// A data member. An anonymous struct or union is a field with no name, and with members.
    #[default]
    Field,
    /// A bit-field.
    BitField,
    /// A base class, or an Objective-C superclass.
    Base,
    /// A virtual base class. Each stands once, among the top-level members.
    VirtualBase,
    /// A pointer to a table of virtual functions.
    Vptr,
    /// MSVC's pointer to a table of virtual-base offsets.
    Vbptr,
    /// MSVC's displacement in front of a virtual base.
    Vtordisp,
}

impl MemberKind {
    /// The word that JSON uses.
    pub fn name(self) -> &'static str {
        match self {
            MemberKind::Field => "field",
            MemberKind::BitField => "bit_field",
            MemberKind::Base => "base",
            MemberKind::VirtualBase => "virtual_base",
            MemberKind::Vptr => "vptr",
            MemberKind::Vbptr => "vbptr",
            MemberKind::Vtordisp => "vtordisp",
        }
    }

    /// Whether this is a base class, virtual or not.
    pub fn is_base(self) -> bool {
        matches!(self, MemberKind::Base | MemberKind::VirtualBase)
    }
}

/// One piece of an object. Every offset counts from the start of the outermost object.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Member {
    /// What it is.
    pub kind: MemberKind,
    /// A field's name, or a base's qualified name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// A field's type, as it was declared.
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    pub type_name: Option<String>,
    /// The type behind the typedefs and qualifiers (for an array, of its elements), where that
    /// reads differently.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resolved_type: Option<String>,
    /// The record or enum that the field, or each of its elements, holds: its `type_key` if it has
    /// one, else its name. Absent for other types, and for those that have no name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub type_key: Option<String>,
    /// What the field, or each of its elements, holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class: Option<TypeClass>,
    /// For an array, the number of elements over all dimensions; 0 for a flexible array.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
    /// For an array, its length in each dimension, also behind typedefs; 0 for a flexible one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dimensions: Option<Vec<u64>>,
    /// Whether it is a flexible array, which has an offset but no size.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub flexible: bool,
    /// Its first byte.
    pub offset: u64,
    /// Its bytes: for a bit-field those it touches, and for a base those up to the end of its last
    /// member.
    pub size: u64,
    /// The alignment of its type, whatever packing did to the member.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub align: Option<u64>,
    /// An alignment that the source asked for, on the member or on its type. From the debug info.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declared_align: Option<u64>,
    /// For a base or a bit-field, `sizeof` its type. For a flexible or zero-length array, `sizeof`
    /// an element.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub type_size: Option<u64>,
    /// For a `[[no_unique_address]]` field that others overlap, the bytes that it really uses. From
    /// the debug info.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data_size: Option<u64>,
    /// For a field that holds records, the bytes of it that hold data. From the debug info.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub filled_size: Option<u64>,
    /// A bit-field's first bit, in allocation order: from the low bit of byte 0 on little-endian
    /// targets, from the high bit on big-endian ones.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bit_offset: Option<u64>,
    /// A bit-field's width.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bit_size: Option<u64>,
    /// The width that a bit-field was declared with. It is above `bit_size` where only some of its
    /// bits hold the value, as in `bool b : 3`. From the debug info.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declared_bit_size: Option<u64>,
    /// Where the declared bits start, if that is not at `bit_offset`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declared_bit_offset: Option<u64>,
    /// The bits that a bit-field occupies in each byte from `offset` on, as two hex digits a byte.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mask: Option<String>,
    /// Its byte order, where `scalar_storage_order` makes that differ from the target's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub byte_order: Option<ByteOrder>,
    /// For `long double` and its kin, the bits of the significand, which tell the format: 53, 64
    /// (the 80 bits of x87 and m68k), 106 or 113. For a `_BitInt`, its width.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub precision: Option<u64>,
    /// For a vector, or an array of vectors, its lanes. From the debug info.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lanes: Option<Box<Lanes>>,
    /// When expanded, the values of the enum that it holds. From the debug info.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub enumerators: Option<Vec<Enumerator>>,
    /// Its evidence, where that differs from the type's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
    /// The inside of a base or an anonymous member; when expanded, also of a record or of an
    /// array's first element.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Member>,
    /// The class whose table a vptr points into.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vtable: Option<String>,
    /// The functions that a vptr's table holds, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub slots: Vec<Slot>,
    /// What the vptr of a live object held.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// Whether the addresses are those of the table of an empty class derived from `vtable`.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub helper_vtable: bool,
}

/// The elements of a SIMD vector.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Lanes {
    /// The type of one, behind any typedefs.
    #[serde(rename = "type")]
    pub type_name: String,
    /// What each holds.
    pub class: TypeClass,
    /// How many there are.
    pub count: u64,
    /// The bytes of one.
    pub size: u64,
}

/// One entry in a table of virtual functions.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Slot {
    /// The demangled name of the function that a call ends up in.
    pub function: String,
    /// How a thunk adjusts `this` on the way, such as `this -= 16`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thunk: Option<String>,
    /// Whether the function is pure virtual.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub pure: bool,
    /// Which of the destructors it is: `complete` or `deleting`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub destructor: Option<String>,
    /// What the slot held for a live object.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
}

impl Member {
    /// Whether its members count as members of the enclosing type: a base, or an anonymous struct
    /// or union.
    pub fn is_transparent(&self) -> bool {
        self.kind.is_base() || (self.kind == MemberKind::Field && self.name.is_none())
    }

    /// The bits that it occupies, in allocation order.
    pub fn bits(&self) -> Range<u64> {
        let start = self.bit_offset.unwrap_or(self.offset.saturating_mul(8));
        let width = self.bit_size.unwrap_or(self.data_size.unwrap_or(self.size).saturating_mul(8));
        start..start.saturating_add(width)
    }

    /// The bits that no other member can use: [`Member::bits`], or all that a bit-field was
    /// declared with.
    pub fn declared_bits(&self) -> Range<u64> {
        let start = self.declared_bit_offset.unwrap_or(self.bits().start);
        self.declared_bit_size.map_or(self.bits(), |width| start..start.saturating_add(width))
    }

    /// Its size or, for an array, that of one element. A flexible array may not know it.
    pub fn element_size(&self) -> Option<u64> {
        self.type_size.or_else(|| self.size.checked_div(self.count.unwrap_or(1)))
    }

    /// Whether packing put it at an offset that is no multiple of its type's alignment.
    pub fn is_misaligned(&self) -> bool {
        self.kind != MemberKind::BitField
            && self.align.is_some_and(|align| !self.offset.is_multiple_of(align.max(1)))
    }

    /// Its name, or what stands for one: `vptr`, `(anonymous union)`.
    pub fn label(&self) -> &str {
        match (&self.name, self.kind, self.class) {
            (Some(name), ..) => name,
            (None, MemberKind::Field, Some(TypeClass::Union)) => "(anonymous union)",
            (None, MemberKind::Field, _) => "(anonymous struct)",
            (None, MemberKind::BitField, _) => "(unnamed)",
            (None, kind, _) => kind.name(),
        }
    }

    /// Moves it, with all that it holds, `distance` bytes further into the object.
    pub(crate) fn shift(&mut self, distance: u64) {
        self.offset = self.offset.saturating_add(distance);
        for bit in [&mut self.bit_offset, &mut self.declared_bit_offset].into_iter().flatten() {
            *bit = bit.saturating_add(distance.saturating_mul(8));
        }
        self.members.iter_mut().for_each(|member| member.shift(distance));
    }
}

impl Layout {
    /// What members call it in their `type_key`.
    pub fn key(&self) -> &str {
        self.type_key.as_deref().unwrap_or(&self.name)
    }

    /// Calls `change` on each member at any depth, before those inside it.
    pub(crate) fn visit(&mut self, change: &mut impl FnMut(&mut Member)) {
        fn walk(member: &mut Member, change: &mut impl FnMut(&mut Member)) {
            change(member);
            member.members.iter_mut().for_each(|inner| walk(inner, change));
        }
        self.members.iter_mut().chain(self.value.as_deref_mut()).for_each(|own| walk(own, change));
    }

    /// The members that take room, found through bases and anonymous members.
    pub fn leaves(&self) -> Vec<&Member> {
        leaves(&self.members)
    }

    /// The first field of this name, also inside a base or an anonymous member.
    pub fn field(&self, name: &str) -> Option<&Member> {
        self.leaves().into_iter().find(|member| member.name.as_deref() == Some(name))
    }
}

pub(super) fn leaves(members: &[Member]) -> Vec<&Member> {
    fn collect<'a>(members: &'a [Member], found: &mut Vec<&'a Member>) {
        for member in members {
            if member.is_transparent() {
                collect(&member.members, found)
            } else {
                found.push(member)
            }
        }
    }
    let mut found = Vec::with_capacity(members.len());
    collect(members, &mut found);
    found
}
