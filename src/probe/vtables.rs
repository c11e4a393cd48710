//! Reads the vtables of the probe's helper classes from the relocations in its object file.

use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::layout::demangle;
use crate::layout::outline::{Callee, Outline, Vtable};
use crate::model::Reason;
use crate::objfile::{self, Symbols, Word};

/// Gives each class of `outline` that has a helper its tables.
pub(crate) fn read_vtables(outline: &mut Outline, object: &[u8], pointer_size: u64) -> Result<()> {
    let dynamic = outline
        .subjects
        .iter_mut()
        .enumerate()
        .filter_map(|(index, subject)| Some((index, subject.dynamic.as_mut()?)));
    let classes: Vec<_> = dynamic
        .filter(|(_, class)| class.has_virtual_functions && class.vtable_problem.is_none())
        .collect();
    if classes.is_empty() {
        return Ok(());
    }
    let symbols = Symbols::new(objfile::parse(object)?);
    let mut reader =
        Reader { symbols: &symbols, width: pointer_size as usize, entries: FxHashMap::default() };
    let mut vftables: FxHashMap<usize, Vec<&str>> = FxHashMap::default();
    for name in symbols.names().filter(|name| name.starts_with("??_7")) {
        if let Some(index) = name
            .split_once("layoutprobe_helper_")
            .and_then(|(_, rest)| rest.split('@').next()?.parse().ok())
        {
            vftables.entry(index).or_default().push(name);
        }
    }
    for (index, class) in classes {
        class.vtables = match vftables.get(&index) {
            Some(names) => names.iter().filter_map(|name| reader.vftable(name)).collect(),
            None => reader.itanium_group(&format!("layoutprobe_helper_{index}")),
        };
        class.vtables.sort_by_key(|table| table.offset);
        if class.vtables.is_empty() {
            class.vtable_problem = Some(Reason::NoVtable);
        }
    }
    Ok(())
}

struct Reader<'s, 'a> {
    symbols: &'s Symbols<'a>,
    width: usize,
    /// Most functions stand in many tables, and demangling is slow.
    entries: FxHashMap<&'a str, Callee>,
}

impl<'a> Reader<'_, 'a> {
    fn entry(&mut self, word: &Word<'a>) -> Option<Callee> {
        Some(match *word {
            Word::Number(0) => Callee::Null,
            Word::Number(_) => return None,
            Word::Address(symbol) if symbol.contains("layoutprobe_key") => return None,
            Word::Address("__cxa_pure_virtual" | "_purecall") => Callee::Pure,
            Word::Address("__cxa_deleted_virtual") => Callee::Deleted,
            Word::Address(symbol) => self
                .entries
                .entry(symbol)
                .or_insert_with(|| Callee::Function(demangle::slot(symbol)))
                .clone(),
        })
    }

    /// One symbol holds all of a class's tables. Each has its distance to the top, then the type
    /// info, then slots.
    fn itanium_group(&mut self, class: &str) -> Vec<Vtable> {
        let words = self
            .symbols
            .words(&format!("_ZTV{}{class}", class.len()), self.width)
            .unwrap_or_default();
        let type_info = format!("_ZTI{}{class}", class.len());
        let starts: Vec<usize> =
            (1..words.len()).filter(|at| words[*at] == Word::Address(&type_info)).collect();
        let ends = starts.iter().skip(1).map(|next| next - 1).chain([words.len()]);
        let table = |(start, end): (&usize, usize)| -> Option<Vtable> {
            let Word::Number(to_top) = words[start - 1] else { return None };
            let entries: Vec<Callee> =
                words.get(start + 1..end)?.iter().map_while(|word| self.entry(word)).collect();
            Some(Vtable { offset: to_top.unsigned_abs(), entries, has_vtordisp: false })
        };
        starts.iter().zip(ends).filter_map(table).collect()
    }

    /// Each table has a symbol, and an "object locator" whose second and third 32-bit words are the
    /// vptr's offset and its distance from a vtordisp.
    fn vftable(&mut self, name: &str) -> Option<Vtable> {
        let locator = self.symbols.bytes(&name.replacen("??_7", "??_R4", 1))?;
        let field = |at: usize| Some(objfile::number(locator.get(at..at + 4)?, true));
        let entries: Vec<Callee> = self
            .symbols
            .words(name, self.width)?
            .iter()
            .map_while(|word| self.entry(word))
            .collect();
        Some(Vtable { offset: field(4)?, entries, has_vtordisp: field(8)? != 0 })
    }
}
