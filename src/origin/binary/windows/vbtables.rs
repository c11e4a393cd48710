//! CodeView gives a virtual base only a place in a table. The table is in the program or the object
//! file, if that constructs the class.

use std::collections::BTreeMap;

use crate::decls::read::codeview::VirtualBases;
use crate::decls::{Declarations, Shape, TypeId};
use crate::limits;
use crate::model::own_name;

/// The bytes from each table's start on, by its mangled name.
pub(super) type Tables<'a> = BTreeMap<String, &'a [u8]>;

pub(super) fn place(all: &mut Declarations, classes: &[VirtualBases], tables: &Tables<'_>) {
    for class in classes {
        if let Some(offsets) = offsets(all, class, tables)
            && let Shape::Record(record) = &mut all.types[class.class.0 as usize].shape
        {
            record.virtual_base_offsets = offsets;
        }
    }
}

/// A class has a table for each of its vbptrs, and the places count in that of the first. So there
/// is an answer only if all tables that could be that one agree.
fn offsets(
    all: &Declarations,
    VirtualBases { class, symbol, slots }: &VirtualBases,
    tables: &Tables<'_>,
) -> Option<Vec<(TypeId, u64)>> {
    let (vbptr, size) = (all.record(*class)?.vbptr_offset?, all[*class].size?);
    let (prefix, sharers) = (format!("??_8{}7B", symbol.get(4..)?), sharers(all, *class));
    let record = all.record(*class)?;
    // Virtual bases follow all else.
    let starts = record.bases.iter().filter_map(|base| base.offset);
    let last = starts.chain(record.fields.iter().map(|field| field.offset + 1)).max();
    let room = last.unwrap_or(0).max(vbptr + 4)..=size;
    let own = tables.range(prefix.clone()..).take_while(|(name, _)| name.starts_with(&prefix));
    let read = |(_, table): (&String, &&[u8])| -> Option<Vec<(TypeId, u64)>> {
        let base = |(base, slot): &(TypeId, u64)| {
            let entry = table.get(usize::try_from(slot * 4).ok()?..)?.first_chunk()?;
            let offset = vbptr.checked_add_signed(i32::from_le_bytes(*entry).into())?;
            room.contains(&offset).then(|| (all.resolve(*base), offset))
        };
        slots.iter().map(base).collect()
    };
    let mut readings =
        own.filter(|(name, _)| may_serve(&name[prefix.len()..], &sharers)).filter_map(read);
    let first = readings.next()?;
    readings.all(|other| other == first).then_some(first)
}

/// The names of a class and of the chain of bases from which it has its first vbptr.
fn sharers(all: &Declarations, class: TypeId) -> Vec<&str> {
    let next = |id: &TypeId| {
        let record = all.record(*id)?;
        let shares = record.bases.iter().find(|base| {
            let place =
                all.record(base.of).and_then(|inner| Some(base.offset? + inner.vbptr_offset?));
            place.is_some() && place == record.vbptr_offset
        });
        shares.map(|base| all.resolve(base.of))
    };
    let chain = std::iter::successors(Some(class), next).take(limits::NESTING);
    chain.filter_map(|id| all[id].name.as_deref()).map(own_name).collect()
}

/// A table's name ends in the bases that lead to its vbptr, as in `A@@Left@ns@@@`. Tells whether
/// none of them is known to be off that chain.
fn may_serve(path: &str, sharers: &[&str]) -> bool {
    // After a template's name come its arguments, which look like bases.
    let path = path.split_inclusive("@@").scan(false, |has_ended, base| {
        (!std::mem::replace(has_ended, base.contains('?'))).then_some(base)
    });
    let names = path.filter_map(|base| base.trim_start_matches("?$").split('@').next());
    // A digit stands for an earlier name.
    let mut names = names.filter(|name| name.starts_with(|c: char| c.is_alphabetic() || c == '_'));
    names.all(|name| sharers.contains(&name))
}
