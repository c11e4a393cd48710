//! What lies inside a type, at any depth.

use rustc_hash::FxHashMap;
use wildmatch::WildMatch;

use super::types::{Declarations, Record, Shape, TypeId};
use crate::limits;
use crate::model::{TypeKind, without_keyword};

/// Counts the bytes that hold data.
pub(crate) struct Filling<'a> {
    declarations: &'a Declarations,
    pointer_size: u64,
    known: FxHashMap<TypeId, Option<u64>>,
}

impl<'a> Filling<'a> {
    pub fn new(declarations: &'a Declarations, pointer_size: u64) -> Filling<'a> {
        Filling { declarations, pointer_size, known: FxHashMap::default() }
    }

    /// For a record or an array of them. None where the debug info does not tell.
    pub fn of_records(&mut self, id: TypeId) -> Option<u64> {
        let element = self.declarations.resolve(self.declarations.element(id).0);
        self.declarations.record(element).and_then(|_| self.of(id, 0))
    }

    fn of(&mut self, id: TypeId, depth: usize) -> Option<u64> {
        let (declarations, (element, dimensions)) =
            (self.declarations, self.declarations.element(id));
        let element = declarations.resolve(element);
        let each = match (&declarations[element].shape, self.known.get(&element)) {
            (_, Some(known)) => *known,
            (Shape::Record(_), _)
                if declarations[element].is_incomplete || depth > limits::NESTING =>
            {
                None
            }
            (Shape::Record(record), _) => {
                let filled = self.of_record(record, declarations[element].size?, depth);
                *self.known.entry(element).or_insert(filled)
            }
            _ => declarations.size(element, self.pointer_size),
        };
        dimensions.iter().try_fold(each?, |bytes, count| bytes.checked_mul(count.unwrap_or(0)))
    }

    fn of_record(&mut self, record: &Record, size: u64, depth: usize) -> Option<u64> {
        // Debug info does not say which hidden pointers a class shares with its virtual bases.
        if record.lacks_members || record.bases.iter().any(|base| base.offset.is_none()) {
            return None;
        }
        let is_union = record.kind == TypeKind::Union;
        let (mut total, mut bits_end) =
            (if record.has_own_vptr { self.pointer_size } else { 0 }, 0);
        for base in &record.bases {
            total = total.checked_add(self.of(base.of, depth + 1)?)?;
        }
        for field in &record.fields {
            let own = match field.bits {
                Some((first, width)) => {
                    let counted =
                        std::mem::replace(&mut bits_end, first.checked_add(width)?.div_ceil(8));
                    bits_end.saturating_sub((first / 8).max(if is_union { 0 } else { counted }))
                }
                None => self.of(field.of, depth + 1)?,
            };
            total = if is_union { total.max(own) } else { total.checked_add(own)? };
        }
        Some(total.min(size))
    }
}

/// Tells which types embed one of some names or globs: as a member, an element or a base.
pub(crate) struct Embedding<'a> {
    declarations: &'a Declarations,
    patterns: Vec<WildMatch>,
    /// The types behind the typedefs of those names.
    meant: Vec<TypeId>,
    known: FxHashMap<TypeId, bool>,
}

impl<'a> Embedding<'a> {
    pub fn new(declarations: &'a Declarations, names: &[String]) -> Embedding<'a> {
        let patterns = names.iter().map(|name| WildMatch::new(without_keyword(name))).collect();
        let mut embedding =
            Embedding { declarations, patterns, meant: Vec::new(), known: FxHashMap::default() };
        let records = declarations
            .ids()
            .filter(|id| declarations.keyword(declarations.resolve(*id)).is_some());
        embedding.meant = records
            .filter(|id| embedding.is_named(*id))
            .map(|id| declarations.resolve(id))
            .collect();
        embedding
    }

    fn is_named(&self, id: TypeId) -> bool {
        self.declarations
            .name(id)
            .is_some_and(|name| self.patterns.iter().any(|pattern| pattern.matches(&name)))
    }

    pub fn holds_one(&mut self, id: TypeId) -> bool {
        self.within(self.declarations.resolve(self.declarations.element(id).0), 0)
    }

    fn within(&mut self, id: TypeId, depth: usize) -> bool {
        let declarations = self.declarations;
        let Some(record) = declarations.record(id).filter(|_| depth <= limits::NESTING) else {
            return false;
        };
        if let Some(known) = self.known.get(&id) {
            return *known;
        }
        let mut parts = record
            .bases
            .iter()
            .map(|base| base.of)
            .chain(record.fields.iter().map(|field| field.of));
        let holds = parts.any(|part| {
            let element = declarations.element(part).0;
            let mut layers = declarations.layers(part).chain(declarations.layers(element));
            layers.any(|layer| self.meant.contains(&layer) || self.is_named(layer))
                || self.within(declarations.resolve(element), depth + 1)
        });
        *self.known.entry(id).or_insert(holds)
    }
}
