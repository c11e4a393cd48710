//! DWARF tells only in which slot of a vtable the offset of a virtual base is stored. This reads
//! that slot from the binary's own vtables, on the Itanium ABI.

use rustc_hash::FxHashMap;

use crate::decls::{Declarations, Hierarchy, Shape, TypeId};
use crate::layout::demangle;
use crate::limits;
use crate::objfile::{Data, Datum, Place};

/// The most words of one table that are looked at.
const MOST_WORDS: usize = 1 << 16;

type Offsets = Vec<(TypeId, u64)>;

/// A file's data, and the file that has its symbols.
pub(super) type Holder<'f, 'a> = (&'f object::File<'a>, &'f object::File<'a>);

/// Gives each class with virtual bases their offsets, if all its vtables agree and no other
/// class has its name.
pub(super) fn place(declarations: &mut Declarations, holders: &[Holder<'_, '_>], width: u64) {
    let mut hierarchy = Hierarchy::new(declarations);
    let mut classes: FxHashMap<String, Vec<TypeId>> = FxHashMap::default();
    for id in declarations.ids() {
        if matches!(&declarations[id].shape, Shape::Record(record) if !record.bases.is_empty())
            && hierarchy.of(id).is_ok_and(|ancestry| !ancestry.virtual_bases.is_empty())
            && let Some(name) = declarations.name(id)
        {
            classes.entry(name).or_default().push(id);
        }
    }
    let identity = |id: &TypeId| {
        let fields = declarations.record(*id).map(|record| &record.fields[..]).unwrap_or_default();
        let places = Vec::from_iter(fields.iter().map(|field| (&field.name, field.offset)));
        (declarations[*id].size, declarations[*id].line, places)
    };
    classes.retain(|_, ids| ids.iter().all(|id| identity(id) == identity(&ids[0])));
    let mut found: FxHashMap<TypeId, Option<Offsets>> = FxHashMap::default();
    for (file, named) in holders.iter().filter(|_| !classes.is_empty()) {
        let data = Data::new(file, width);
        let symbols = data.symbols(named, "_ZT");
        let by_name: FxHashMap<&str, &Datum<'_>> =
            symbols.iter().map(|own| (own.name, own)).collect();
        for table in &symbols {
            let Some(mangled) = table.name.strip_prefix("_ZTV") else { continue };
            let Some(ids) = classes.get(&demangle::class(mangled)) else { continue };
            let beside = |prefix: &str| by_name.get(&*format!("{prefix}{mangled}")).copied();
            let points = address_points(&data, table, beside("_ZTT"), beside("_ZTI"), width);
            for id in ids.iter().filter(|_| !points.is_empty()) {
                let mut walk = Walk {
                    declarations,
                    data: &data,
                    points: &points,
                    found: Vec::new(),
                    steps: 0,
                };
                let offsets = walk.visit(*id, 0, 0).map(|()| walk.found);
                let known = found.entry(*id).or_insert_with(|| offsets.clone());
                known.take_if(|known| Some(&*known) != offsets.as_ref());
            }
        }
    }
    for (id, offsets) in found {
        if let Shape::Record(record) = &mut declarations.types[id.0 as usize].shape {
            record.virtual_base_offsets = offsets.unwrap_or_default();
        }
    }
}

/// Where the vptr at each offset of an object points. The class's table of vptrs lists these
/// places, and each follows a pointer to its type info. A binary may lack either.
fn address_points(
    data: &Data<'_, '_>,
    table: &Datum<'_>,
    vptrs: Option<&Datum<'_>>,
    type_info: Option<&Datum<'_>>,
    width: u64,
) -> FxHashMap<u64, Place> {
    let width = width as i64;
    let words = |&Datum { start, end, .. }: &Datum<'_>| {
        let all = std::iter::successors(Some(start), move |place| Some(place.plus(width)));
        all.take_while(move |place| *place < end).take(MOST_WORDS)
    };
    let listed = vptrs.into_iter().flat_map(words).filter_map(|place| data.pointer(place));
    let marked = words(table)
        .filter(|place| type_info.is_some_and(|info| data.pointer(*place) == Some(info.start)));
    let all = listed.chain(marked.map(|place| place.plus(width)));
    let with_offset = |point: Place| {
        let to_top = data.number(point.plus(-2 * width))?;
        Some((u64::try_from(to_top.checked_neg()?).ok()?, point))
    };
    all.filter(|point| table.start < *point && *point <= table.end)
        .filter_map(with_offset)
        .collect()
}

/// Does for each base what its DWARF expression would do in a running program.
struct Walk<'w, 'f, 'a> {
    declarations: &'w Declarations,
    data: &'w Data<'f, 'a>,
    points: &'w FxHashMap<u64, Place>,
    found: Offsets,
    steps: usize,
}

impl Walk<'_, '_, '_> {
    fn visit(&mut self, class: TypeId, at: u64, depth: usize) -> Option<()> {
        self.steps += 1;
        let is_bounded = depth < limits::NESTING && self.steps < limits::ROWS;
        let record = self.declarations.record(class).filter(|_| is_bounded)?;
        for base in &record.bases {
            if let Some(offset) = base.offset {
                self.visit(base.of, at.checked_add(offset)?, depth + 1)?;
                continue;
            }
            let (_, slot) = record.virtual_base_slots.iter().find(|(of, _)| *of == base.of)?;
            let slot = self.points.get(&at)?.plus(-i64::try_from(*slot).ok()?);
            let offset = at.checked_add_signed(self.data.number(slot)?)?;
            let id = self.declarations.resolve(base.of);
            match self.found.iter().find(|(known, _)| *known == id) {
                Some((_, known)) if *known != offset => return None,
                Some(_) => {}
                None => {
                    self.found.push((id, offset));
                    self.visit(id, offset, depth + 1)?;
                }
            }
        }
        Some(())
    }
}
