//! What compilers leave out of DWARF, and a source's probe would have measured.

use super::machine::Machine;
use crate::decls::{Declarations, Shape};
use crate::model::{Abi, TypeKind};

/// Gives pointers that state no size the one that the ABI fixes, and takes away what is known to be
/// wrong.
pub(super) fn settle(declarations: &mut Declarations, machine: &Machine, has_clang: bool) {
    let width = machine.pointer_size;
    for id in declarations.ids() {
        let declared = &declarations[id];
        let is_null = |name: &str| name == "decltype(nullptr)";
        let size = match declared.shape {
            _ if declared.size.is_some() => None,
            Shape::MemberPointer { to, .. } if machine.abi != Abi::Msvc => {
                let is_function =
                    matches!(declarations[declarations.resolve(to)].shape, Shape::Function { .. });
                Some(if is_function { 2 * width } else { width })
            }
            Shape::Basic(..) if declared.name.as_deref().is_some_and(is_null) => Some(width),
            _ => None,
        };
        // clang may pad a small atomic type to a power of two, and describes it without.
        let may_be_padded = has_clang
            && matches!(declared.shape, Shape::Qualified("_Atomic", _))
            && declarations
                .size(id, width)
                .is_some_and(|size| size < 16 && !size.is_power_of_two());
        let name = may_be_padded.then(|| declarations.describe(id));
        let declared = &mut declarations.types[id.0 as usize];
        declared.size = declared.size.or(size);
        match &mut declared.shape {
            // The runtime settles where ivars lie.
            Shape::Record(record) => record.lacks_members |= record.kind == TypeKind::Interface,
            _ if may_be_padded => {
                *declared = crate::decls::Type { name, ..crate::decls::Type::unknown() }
            }
            _ => {}
        }
    }
}
