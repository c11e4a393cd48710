//! Finds the types that must not be reported, because they hold one from a stand-in header.

use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::stand_ins::FIXED_TYPES;
use crate::decls::{Declarations, Shape, TypeId};
use crate::limits;
use crate::model::Reason;
use crate::toolchain::Toolchain;

pub(super) struct Trust<'a> {
    declarations: &'a Declarations,
    is_borrowed: Vec<bool>,
    /// Whether each file is clang's own `<stdint.h>`, on a target whose C library would have its
    /// own.
    is_fallback: Vec<bool>,
    trusts_all: bool,
    known: FxHashMap<TypeId, Option<Reason>>,
}

impl<'a> Trust<'a> {
    pub fn new(
        declarations: &'a Declarations,
        borrowed: &[PathBuf],
        toolchain: &Toolchain,
    ) -> Trust<'a> {
        let has_library = toolchain.identity.number("__STDC_HOSTED__") != Some(0)
            && !toolchain.identity.defines("__wasm__");
        let is_fallback = |file: &PathBuf| {
            has_library
                && file.ends_with("stdint.h")
                && file.with_file_name("__stddef_max_align_t.h").exists()
        };
        let is_borrowed = |file: &PathBuf| borrowed.iter().any(|folder| file.starts_with(folder));
        let (is_borrowed, is_fallback): (Vec<bool>, Vec<bool>) =
            declarations.files.iter().map(|file| (is_borrowed(file), is_fallback(file))).unzip();
        let trusts_all = !is_borrowed.contains(&true) && !is_fallback.contains(&true);
        Trust { declarations, is_borrowed, is_fallback, trusts_all, known: FxHashMap::default() }
    }

    /// Why the layout of `id` is not the target's, if it is not.
    pub fn doubt(&mut self, id: TypeId, depth: usize) -> Option<Reason> {
        let declared = &self.declarations[id];
        let name = declared.name.as_deref().unwrap_or_default();
        if self.trusts_all
            || depth > 4 * limits::NESTING
            || FIXED_TYPES.split_whitespace().any(|fixed| fixed == name)
        {
            return None;
        }
        if let Some(known) = self.known.get(&id) {
            return known.clone();
        }
        let doubt = match (declared.file, &declared.shape) {
            (Some(file), _) if self.is_borrowed[file] => {
                Some(Reason::BorrowedType(self.declarations.describe(id)))
            }
            (Some(file), _)
                if self.is_fallback[file]
                    && name.contains("int_fast")
                    && !name.ends_with("64_t") =>
            {
                Some(Reason::LibraryChooses(name.to_owned()))
            }
            (
                _,
                Shape::Typedef(of)
                | Shape::Qualified(_, of)
                | Shape::Defined(of)
                | Shape::Array { of, .. },
            ) => self.doubt(*of, depth + 1),
            (_, Shape::Record(record)) => {
                let mut parts = record
                    .bases
                    .iter()
                    .map(|base| base.of)
                    .chain(record.fields.iter().map(|field| field.of));
                parts.find_map(|part| self.doubt(part, depth + 1))
            }
            _ => None,
        };
        self.known.insert(id, doubt.clone());
        doubt
    }
}
