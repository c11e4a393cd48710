//! The types that have a fixed index, as Microsoft's `cvinfo.h` numbers them.

use crate::decls::types::{Shape, Type, TypeId};
use crate::model::TypeClass::{Bool, Float, Other, Signed, Unsigned};

const NULLPTR: u32 = 0x103;

/// One that is not known has no size, so that a record that holds it is skipped.
pub(super) fn primitive(index: u32, is_cxx: bool) -> Type {
    let sized = |shape: Shape, size: u64| Type { shape, size: Some(size), ..Type::default() };
    // The low byte names a type, and the bits above it a kind of pointer to that.
    let pointer = Shape::Pointer("*", TypeId(index & 0xff));
    let (name, class, size) = match index {
        NULLPTR => return Type { shape: pointer, ..Type::default() },
        0x400..0x500 => return sized(pointer, 4),
        0x600..0x700 => return sized(pointer, 8),
        0x08 => ("HRESULT", Signed, 4),
        0x10 | 0x68 => ("signed char", Signed, 1),
        0x20 | 0x69 => ("unsigned char", Unsigned, 1),
        0x70 => ("char", Signed, 1),
        0x71 => ("wchar_t", Unsigned, 2),
        0x7a => ("char16_t", Unsigned, 2),
        0x7b => ("char32_t", Unsigned, 4),
        0x7c => ("char8_t", Unsigned, 1),
        0x11 | 0x72 => ("short", Signed, 2),
        0x21 | 0x73 => ("unsigned short", Unsigned, 2),
        0x74 => ("int", Signed, 4),
        0x75 => ("unsigned int", Unsigned, 4),
        0x12 => ("long", Signed, 4),
        0x22 => ("unsigned long", Unsigned, 4),
        0x13 | 0x76 => ("long long", Signed, 8),
        0x23 | 0x77 => ("unsigned long long", Unsigned, 8),
        0x14 | 0x78 => ("__int128", Signed, 16),
        0x24 | 0x79 => ("unsigned __int128", Unsigned, 16),
        0x30..=0x33 => (if is_cxx { "bool" } else { "_Bool" }, Bool, 1 << (index - 0x30)),
        0x46 => ("_Float16", Float, 2),
        0x40 => ("float", Float, 4),
        0x41 => ("double", Float, 8),
        0x42 => ("__float80", Float, 10),
        0x43 => ("long double", Float, 16),
        0x56 => ("_Complex _Float16", Float, 4),
        0x50 => ("_Complex float", Float, 8),
        0x51 => ("_Complex double", Float, 16),
        0x53 => ("_Complex long double", Other, 32),
        _ => return Type::default(),
    };
    Type { name: Some(name.to_owned()), ..sized(Shape::Basic(class, None), size) }
}
