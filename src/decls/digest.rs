//! Hashes of all that the debug info says of a type's bytes, which are the same in every source.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::types::{Declarations, Shape, TypeId};
use crate::limits;

pub(crate) struct Digests<'a> {
    declarations: &'a Declarations,
    known: Vec<Option<u64>>,
}

impl<'a> Digests<'a> {
    pub fn new(declarations: &'a Declarations) -> Digests<'a> {
        Digests { declarations, known: vec![None; declarations.types.len()] }
    }

    pub fn of(&mut self, id: TypeId) -> u64 {
        self.within(id, 0)
    }

    fn within(&mut self, id: TypeId, depth: usize) -> u64 {
        if let Some(known) = self.known[id.0 as usize] {
            return known;
        }
        let (declared, hasher) = (&self.declarations[id], &mut DefaultHasher::new());
        (&declared.name, declared.size, declared.declared_align).hash(hasher);
        let mut inner = |id: TypeId| self.within(id, depth + 1);
        match &declared.shape {
            _ if depth > 4 * limits::NESTING => {}
            Shape::Defined(definition) => return inner(*definition),
            Shape::Basic(class, order) => (class, order).hash(hasher),
            Shape::Typedef(of) => inner(*of).hash(hasher),
            Shape::Qualified(qualifier, of) => (qualifier, inner(*of)).hash(hasher),
            Shape::Array { of, dimensions, is_vector } => {
                (inner(*of), dimensions, is_vector).hash(hasher)
            }
            Shape::Enum(values) => values.hash(hasher),
            Shape::Record(record) => {
                (record.kind, record.has_own_vptr).hash(hasher);
                record.bases.iter().for_each(|base| (base.offset, inner(base.of)).hash(hasher));
                for field in &record.fields {
                    (&field.name, field.offset, field.bits, field.declared_align, inner(field.of))
                        .hash(hasher);
                }
                // A source describes an implicit destructor only if it uses it.
                let functions =
                    record.virtual_functions.iter().filter(|it| !it.name.starts_with('~'));
                functions.for_each(|it| (&it.name, &it.symbol, it.slot).hash(hasher));
            }
            // What a pointer leads to is no part of its bytes.
            shape => std::mem::discriminant(shape).hash(hasher),
        }
        *self.known[id.0 as usize].insert(hasher.finish())
    }
}
