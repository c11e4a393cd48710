//! Damaged debug info can make a type part of its own name, or its own element.

use super::types::{Declarations, Shape, Type, TypeId};
use crate::limits;
use crate::model::TypeClass;

/// The most types that the name of one may spell out.
const MOST_MENTIONS: u32 = 10_000;
const OPEN: u32 = u32::MAX;

type Edges = fn(&Declarations, TypeId) -> Vec<TypeId>;

impl Type {
    /// What a reference leads to that leads nowhere. It has no size, so nothing that holds it has
    /// a layout.
    pub fn unknown() -> Type {
        Type {
            name: Some("(unknown)".to_owned()),
            is_incomplete: true,
            shape: Shape::Basic(TypeClass::Other, None),
            ..Type::default()
        }
    }
}

impl Declarations {
    /// The types that [`Declarations::describe`] spells out within this one.
    pub fn mentions(&self, id: TypeId) -> Vec<TypeId> {
        match &self[id].shape {
            Shape::Pointer(_, of)
            | Shape::Qualified(_, of)
            | Shape::Defined(of)
            | Shape::Array { of, .. } => vec![*of],
            Shape::MemberPointer { class, to } => vec![*class, *to],
            Shape::Function { returns, parameters, .. } => [&[*returns], &parameters[..]].concat(),
            _ => Vec::new(),
        }
    }

    /// Makes each type unknown that closes a circle, or whose name would have no end in practice.
    pub fn cut_circles(&mut self) {
        let layers: Edges = |declarations, id| match declarations[id].shape {
            Shape::Typedef(of)
            | Shape::Qualified(_, of)
            | Shape::Defined(of)
            | Shape::Array { of, .. } => vec![of],
            _ => Vec::new(),
        };
        for edges in [layers, Declarations::mentions] {
            let mut weights = vec![0; self.types.len()];
            for id in self.ids() {
                self.weigh(id, edges, &mut weights, 0);
            }
        }
    }

    fn weigh(&mut self, id: TypeId, edges: Edges, weights: &mut [u32], depth: u32) -> u32 {
        let index = id.0 as usize;
        if weights[index] != 0 || depth > 8 * limits::NESTING as u32 {
            return if weights[index] == 0 { OPEN } else { weights[index] };
        }
        weights[index] = OPEN;
        let inner = edges(self, id).into_iter();
        weights[index] = inner.fold(1, |sum: u32, inner| {
            sum.saturating_add(self.weigh(inner, edges, weights, depth + 1))
        });
        if weights[index] > MOST_MENTIONS {
            (self.types[index], weights[index]) = (Type::unknown(), 1);
        }
        weights[index]
    }
}
