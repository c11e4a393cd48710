//! Facts about a C++ class that follow from all of its bases. Each is worked out once per class, so
//! that a lattice with exponentially many paths costs no more than its classes.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::types::{Declarations, TypeId};
use crate::limits;
use crate::model::Reason;

#[derive(Debug, Default)]
pub(crate) struct Ancestry {
    /// Its virtual bases, direct or not, each with a chain of direct bases that leads to it.
    pub virtual_bases: Vec<(TypeId, Vec<TypeId>)>,
    /// How often each class is a part of it, virtual bases aside.
    parts: FxHashMap<TypeId, u64>,
    /// How often each class is a part of it at all.
    all_parts: FxHashMap<TypeId, u64>,
    pub has_virtual_functions: bool,
    pub has_virtual_destructor: bool,
}

impl Ancestry {
    /// Whether its objects hold a hidden pointer.
    pub fn is_dynamic(&self) -> bool {
        self.has_virtual_functions || !self.virtual_bases.is_empty()
    }

    /// Whether a cast to `base` is unambiguous.
    pub fn can_cast_to(&self, base: TypeId) -> bool {
        self.all_parts.get(&base) == Some(&1)
    }
}

pub(crate) struct Hierarchy<'a> {
    declarations: &'a Declarations,
    known: FxHashMap<TypeId, Rc<Ancestry>>,
}

impl<'a> Hierarchy<'a> {
    pub fn new(declarations: &'a Declarations) -> Hierarchy<'a> {
        Hierarchy { declarations, known: FxHashMap::default() }
    }

    pub fn of(&mut self, class: TypeId) -> Result<Rc<Ancestry>, Reason> {
        self.within(self.declarations.resolve(class), 0)
    }

    fn within(&mut self, class: TypeId, depth: usize) -> Result<Rc<Ancestry>, Reason> {
        if let Some(known) = self.known.get(&class) {
            return Ok(known.clone());
        }
        if depth > limits::NESTING {
            return Err(Reason::TooDeep);
        }
        let mut found = Ancestry::default();
        found.parts.insert(class, 1);
        let record = self.declarations.record(class);
        for function in record.iter().flat_map(|record| &record.virtual_functions) {
            found.has_virtual_functions = true;
            found.has_virtual_destructor |= function.name.starts_with('~');
        }
        for base in record.iter().flat_map(|record| &record.bases) {
            let id = self.declarations.resolve(base.of);
            let inherited = self.within(id, depth + 1)?;
            found.has_virtual_functions |= inherited.has_virtual_functions;
            found.has_virtual_destructor |= inherited.has_virtual_destructor;
            let itself = base.offset.is_none().then(|| (id, Vec::new()));
            for (shared, path) in itself.iter().chain(&inherited.virtual_bases) {
                if !found.virtual_bases.iter().any(|(known, _)| known == shared) {
                    found.virtual_bases.push((*shared, [&[id], path.as_slice()].concat()));
                }
            }
            if base.offset.is_some() {
                add(&mut found.parts, &inherited.parts);
            }
        }
        // clang can leave out the member functions that a unit does not use.
        found.has_virtual_functions |=
            found.virtual_bases.is_empty() && record.is_some_and(|record| record.has_own_vptr);
        found.all_parts = found.parts.clone();
        for (shared, _) in &found.virtual_bases {
            add(&mut found.all_parts, &self.within(*shared, depth + 1)?.parts);
        }
        Ok(self.known.entry(class).or_insert(Rc::new(found)).clone())
    }
}

fn add(sum: &mut FxHashMap<TypeId, u64>, more: &FxHashMap<TypeId, u64>) {
    for (class, count) in more {
        let total = sum.entry(*class).or_default();
        *total = total.saturating_add(*count);
    }
}
