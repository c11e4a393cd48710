//! The declarations of one source, as its compiler saw them. Every number here is from the debug
//! info.

use std::ops::Index;
use std::path::PathBuf;
use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use crate::limits;
use crate::model::{ByteOrder, Enumerator, Reason, TypeClass, TypeKind};

/// A type's place in [`Declarations::types`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct TypeId(pub u32);

impl TypeId {
    pub const VOID: TypeId = TypeId(0);
}

#[derive(Debug, Default)]
pub(crate) struct Declarations {
    pub types: Vec<Type>,
    pub scopes: Vec<Scope>,
    pub variables: Vec<Variable>,
    /// The source files, by the numbers that types refer to.
    pub files: Vec<PathBuf>,
    pub is_cxx: bool,
    /// Whether they are in no language of the C family, so that names stay as they are.
    pub is_foreign: bool,
    /// Whether an array may have lost its dimensions, as BTF makes `[2][3]` into `[6]`.
    pub flattens_arrays: bool,
    /// The typedefs that name a type with no tag. In C, a tag of the same name is another type.
    pub tagless_names: FxHashSet<String>,
    /// See [`Declarations::remember_names`].
    pub names: Vec<OnceLock<String>>,
    /// The bits in the significand of `long double`, which the debug info does not tell.
    pub long_double_precision: Option<u64>,
}

#[derive(Debug, Default)]
pub(crate) struct Type {
    pub name: Option<String>,
    /// The enclosing scope, or none at file scope.
    pub scope: Option<usize>,
    pub file: Option<usize>,
    pub line: Option<u64>,
    pub size: Option<u64>,
    pub declared_align: Option<u64>,
    /// Declared but not defined.
    pub is_incomplete: bool,
    /// The typedef that gives an unnamed type its name.
    pub alias: Option<TypeId>,
    pub shape: Shape,
}

#[derive(Debug, Default)]
pub(crate) enum Shape {
    #[default]
    Void,
    Basic(TypeClass, Option<ByteOrder>),
    /// `*`, `&` or `&&`.
    Pointer(&'static str, TypeId),
    MemberPointer {
        class: TypeId,
        to: TypeId,
    },
    /// `const`, `volatile`, `restrict` or `_Atomic`.
    Qualified(&'static str, TypeId),
    Typedef(TypeId),
    /// A dimension of none is flexible.
    Array {
        of: TypeId,
        dimensions: Vec<Option<u64>>,
        is_vector: bool,
    },
    Function {
        returns: TypeId,
        parameters: Vec<TypeId>,
        is_variadic: bool,
    },
    Enum(Vec<Enumerator>),
    Record(Box<Record>),
    /// A declaration that this other entry defines.
    Defined(TypeId),
}

#[derive(Debug, Default)]
pub(crate) struct Record {
    pub kind: TypeKind,
    pub fields: Vec<Field>,
    pub bases: Vec<Base>,
    pub virtual_functions: Vec<VirtualFunction>,
    /// Whether the compiler lists a vptr among its own members.
    pub has_own_vptr: bool,
    /// Whether it has member functions, or members that are not public.
    pub has_behaviour: bool,
    /// Whether it has members that the debug info leaves out.
    pub lacks_members: bool,
    /// For a template's instantiation, its first type argument.
    pub argument: Option<TypeId>,
    /// For each direct virtual base, how many bytes before a vtable's first function its offset is
    /// stored.
    pub virtual_base_slots: Vec<(TypeId, u64)>,
    /// Where its virtual bases lie in a complete object, if a binary tells.
    pub virtual_base_offsets: Vec<(TypeId, u64)>,
    /// Where its first vbptr lies, which only CodeView tells.
    pub vbptr_offset: Option<u64>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Field {
    pub name: Option<String>,
    pub of: TypeId,
    pub offset: u64,
    /// A bit-field's first bit, in allocation order, and its width.
    pub bits: Option<(u64, u64)>,
    pub declared_align: Option<u64>,
}

#[derive(Debug)]
pub(crate) struct Base {
    pub of: TypeId,
    /// None for a virtual base.
    pub offset: Option<u64>,
}

#[derive(Debug)]
pub(crate) struct VirtualFunction {
    pub name: String,
    pub symbol: Option<String>,
    pub slot: Option<u64>,
}

#[derive(Debug)]
pub(crate) struct Scope {
    pub parent: Option<usize>,
    pub kind: ScopeKind,
}

#[derive(Debug)]
pub(crate) enum ScopeKind {
    Namespace { name: Option<String>, is_inline: bool },
    Type(TypeId),
    Function(String),
}

#[derive(Debug)]
pub(crate) struct Variable {
    pub name: String,
    pub scope: Option<usize>,
    pub of: TypeId,
}

impl Index<TypeId> for Declarations {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.types[id.0 as usize]
    }
}

impl Declarations {
    pub fn ids(&self) -> impl Iterator<Item = TypeId> + use<> {
        (0..self.types.len() as u32).map(TypeId)
    }

    /// `id`, then each type that it is a typedef, qualified form or declaration of.
    pub fn layers(&self, id: TypeId) -> impl Iterator<Item = TypeId> {
        let inner = |id: &TypeId| match self[*id].shape {
            Shape::Typedef(inner) | Shape::Qualified(_, inner) | Shape::Defined(inner) => {
                Some(inner)
            }
            _ => None,
        };
        std::iter::successors(Some(id), inner).take(self.types.len())
    }

    /// The type behind typedefs and qualifiers.
    pub fn resolve(&self, id: TypeId) -> TypeId {
        self.layers(id).last().unwrap_or(id)
    }

    /// The type behind qualifiers only.
    pub fn unqualified(&self, id: TypeId) -> TypeId {
        let is_plain = |id: &TypeId| match self[*id].shape {
            Shape::Qualified(qualifier, _) => qualifier == "_Atomic",
            Shape::Defined(_) => false,
            _ => true,
        };
        self.layers(id).find(is_plain).unwrap_or(id)
    }

    pub fn is_atomic(&self, id: TypeId) -> bool {
        self.layers(id).any(|layer| matches!(self[layer].shape, Shape::Qualified("_Atomic", _)))
    }

    /// The record behind typedefs and qualifiers. An atomic one has no members that code can name.
    pub fn record(&self, id: TypeId) -> Option<&Record> {
        match &self[self.resolve(id)].shape {
            Shape::Record(record) if !self.is_atomic(id) => Some(record),
            _ => None,
        }
    }

    /// The element type behind any arrays, with their dimensions. A vector is no array here.
    pub fn element(&self, mut id: TypeId) -> (TypeId, Vec<Option<u64>>) {
        let mut all = Vec::new();
        while let Shape::Array { of, dimensions, is_vector: false } = &self[self.resolve(id)].shape
            && all.len() < limits::NESTING
            && !dimensions.is_empty()
        {
            all.extend(dimensions);
            id = *of;
        }
        (id, all)
    }

    pub fn size(&self, id: TypeId, pointer_size: u64) -> Option<u64> {
        let (element, dimensions) = self.element(id);
        let element = &self[self.resolve(element)];
        let each = match &element.shape {
            _ if element.size.is_some() => element.size?,
            Shape::Pointer(..) => pointer_size,
            Shape::Array { of, dimensions, .. } => {
                self[self.resolve(*of)].size?.checked_mul((*dimensions.first()?)?)?
            }
            _ => return None,
        };
        dimensions.iter().try_fold(each, |size, count| size.checked_mul(count.unwrap_or(0)))
    }

    /// Why no object of this type can be laid out, if so.
    pub fn lacks_size(&self, id: TypeId) -> Option<Reason> {
        let resolved = &self[self.resolve(id)];
        match resolved.shape {
            Shape::Void | Shape::Function { .. } => Some(Reason::NoSize),
            // An enum with a fixed type is complete as soon as it is declared.
            _ if resolved.is_incomplete
                && (self.kind(id) != TypeKind::Enum || resolved.size.is_none()) =>
            {
                Some(Reason::Incomplete)
            }
            _ => None,
        }
    }

    /// What a type that is no array holds.
    pub fn class(&self, id: TypeId) -> TypeClass {
        match &self[self.resolve(id)].shape {
            Shape::Basic(class, _) => *class,
            Shape::Pointer("*", _) => TypeClass::Pointer,
            Shape::Pointer(..) => TypeClass::Reference,
            Shape::MemberPointer { .. } => TypeClass::MemberPointer,
            Shape::Array { .. } => TypeClass::Vector,
            Shape::Enum(_) => TypeClass::Enum,
            Shape::Record(record) if record.kind == TypeKind::Union => TypeClass::Union,
            Shape::Record(_) => TypeClass::Struct,
            _ => TypeClass::Other,
        }
    }

    /// The values of an enum.
    pub fn enumerators(&self, id: TypeId) -> Option<&[Enumerator]> {
        match &self[self.resolve(id)].shape {
            Shape::Enum(values) => Some(values),
            _ => None,
        }
    }

    /// For the scalars whose size does not tell their format: the bits of a `_BitInt`, or of a long
    /// floating-point type's significand.
    pub fn precision(&self, id: TypeId) -> Option<u64> {
        let scalar = &self[self.resolve(id)];
        let Shape::Basic(class, _) = scalar.shape else { return None };
        let name = scalar.name.as_deref()?;
        match class {
            TypeClass::Float if name.ends_with("__float80") => Some(64),
            TypeClass::Float if name.ends_with("__ibm128") => Some(106),
            TypeClass::Float if name.ends_with("128") => Some(113),
            TypeClass::Float if self.describe(self.resolve(id)).ends_with("long double") => {
                self.long_double_precision
            }
            TypeClass::Float if name.ends_with("_Float64x") => {
                self.long_double_precision.map(|bits| if bits == 64 { 64 } else { 113 })
            }
            _ => name.split_once("_BitInt(")?.1.strip_suffix(')')?.parse().ok(),
        }
    }

    pub fn kind(&self, id: TypeId) -> TypeKind {
        match (self.record(id), &self[self.resolve(id)].shape) {
            (Some(record), _) => record.kind,
            (_, Shape::Enum(_)) => TypeKind::Enum,
            (_, Shape::Array { .. }) => TypeKind::Array,
            _ => TypeKind::Scalar,
        }
    }

    /// The scopes around something declared in `scope`, innermost first.
    pub fn scopes_from(&self, scope: Option<usize>) -> impl Iterator<Item = &ScopeKind> {
        std::iter::successors(scope, |scope| self.scopes[*scope].parent)
            .map(|scope| &self.scopes[scope].kind)
    }

    /// Whether a type is declared in no class and no function.
    pub fn is_in_namespace(&self, id: TypeId) -> bool {
        self.scopes_from(self[id].scope).all(|scope| matches!(scope, ScopeKind::Namespace { .. }))
    }

    /// Whether a type belongs to the C++ library.
    pub fn is_library_type(&self, id: TypeId) -> bool {
        let outermost = self.scopes_from(self[id].scope).last();
        matches!(outermost, Some(ScopeKind::Namespace { name: Some(name), .. }) if name == "std" || name.starts_with("__"))
    }
}
