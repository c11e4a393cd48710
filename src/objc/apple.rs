//! Reads classes from a Mach-O object file, and applies what Apple's runtime (objc4, version 951)
//! does on loading it.

use super::Described;
use super::layouts::{ClassFacts, Facts, IvarFacts};
use crate::error::Result;
use crate::model::Evidence;
use crate::objfile::{self, Symbols, Word};

/// Every object gets a multiple of this from the heap.
const ALLOCATION_STEP: u64 = 16;

pub(crate) fn read_object(
    classes: &[Described<'_>],
    object: &[u8],
    pointer_size: u64,
) -> Result<Facts> {
    let symbols = Symbols::new(objfile::parse(object)?);
    let mut facts = Facts::default();
    let mut ends = vec![None; classes.len()];
    let lineage =
        |number: usize| std::iter::successors(Some(number), |number| classes[*number].superclass);
    let mut superclasses_first: Vec<usize> = (0..classes.len()).collect();
    superclasses_first.sort_by_cached_key(|number| lineage(*number).count());
    for number in superclasses_first {
        let inherited: Option<u64> =
            classes[number].superclass.map_or(Some(0), |superclass| ends[superclass]);
        ends[number] = inherited.and_then(|inherited| {
            read_class(&symbols, &classes[number], inherited, pointer_size, &mut facts)
        });
        if let Some(size) = ends[number].map(|end| end.next_multiple_of(pointer_size)) {
            let request: Option<(u64, u64)> =
                Some((size.max(1).next_multiple_of(ALLOCATION_STEP), 0));
            facts.classes.insert(
                number,
                ClassFacts { size, evidence: Evidence::Model, request, usable: None },
            );
        }
    }
    Ok(facts)
}

/// Records a class's ivars, and gives where they end once they have slid past the `inherited`
/// bytes.
fn read_class(
    symbols: &Symbols<'_>,
    class: &Described<'_>,
    inherited: u64,
    pointer_size: u64,
    facts: &mut Facts,
) -> Option<u64> {
    let field = |bytes: &[u8], at: usize| Some(objfile::number(bytes.get(at..at + 4)?, true));
    // `class_ro_t` starts with flags, instanceStart and instanceSize.
    let header = symbols.bytes(&format!("_OBJC_CLASS_RO_$_{}", class.name))?;
    let (start, end): (u64, u64) = (field(header, 4)?, field(header, 8)?);
    // After an entry size and a count, each `ivar_t` has pointers to its offset, name and type,
    // then log2 of its alignment, and its size.
    let (list, width) =
        (format!("_OBJC_$_INSTANCE_VARIABLES_{}", class.name), pointer_size as usize);
    let (words, bytes) =
        (symbols.words(&list, width).unwrap_or_default(), symbols.bytes(&list).unwrap_or_default());
    let read_ivar = |name: &str| -> Option<IvarFacts> {
        let offset_symbol = format!("OBJC_IVAR_$_{}.{name}", class.name);
        let after_pointers =
            (words.iter().position(|word| *word == Word::Address(&offset_symbol))? + 3) * width;
        let align = 1_u64.checked_shl(field(bytes, after_pointers)? as u32);
        let (offset, size): (u64, u64) =
            (field(symbols.bytes(&offset_symbol)?, 0)?, field(bytes, after_pointers + 4)?);
        Some(IvarFacts { offset, size, align, bits: None, evidence: Evidence::Object })
    };
    let ivars: Vec<IvarFacts> =
        class.ivars.iter().map(|(_, ivar)| read_ivar(ivar.label())).collect::<Option<_>>()?;
    let largest_alignment =
        ivars.iter().map(|ivar| ivar.align.unwrap_or(pointer_size)).max().unwrap_or(1);
    let slide = inherited.saturating_sub(start).next_multiple_of(largest_alignment);
    for ((number, _), ivar) in class.ivars.iter().zip(ivars) {
        let evidence = if slide > 0 { Evidence::Model } else { Evidence::Object };
        facts.ivars.insert(*number, IvarFacts { offset: ivar.offset + slide, evidence, ..ivar });
    }
    Some(end + slide)
}
