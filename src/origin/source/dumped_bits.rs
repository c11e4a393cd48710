//! Tells bit-fields from other members by the compiler's dump of its layouts. Old clang's debug
//! info goes by size alone: `char c : 8` is no bit-field there, and a padded `_Atomic` is one.

use rustc_hash::FxHashMap;

use crate::decls::{Declarations, Field, Shape};
use crate::model::own_name;
use crate::toolchain::{DumpedClass, DumpedField};

/// Every dumped record that could be the one must agree.
pub(super) fn correct(declarations: &mut Declarations, dump: &[DumpedClass<'_>]) {
    let mut alike: FxHashMap<(u64, Vec<&str>), Vec<&DumpedClass<'_>>> = FxHashMap::default();
    for class in dump {
        let names = class.fields.iter().map(|field| field.name).collect();
        alike.entry((class.size, names)).or_default().push(class);
    }
    for declared in &mut declarations.types {
        let (Shape::Record(record), Some(size)) = (&mut declared.shape, declared.size) else {
            continue;
        };
        let names = record.fields.iter().filter_map(|field| field.name.as_deref()).collect();
        let mut classes = alike.get(&(size, names)).cloned().unwrap_or_default();
        let named = record.fields.iter().filter(|field| field.name.is_some());
        classes.retain(|class| named.clone().zip(&class.fields).all(|(a, b)| could_be(a, b)));
        let is_namesake =
            |class: &&DumpedClass<'_>| declared.name.as_deref().map(own_name) == Some(class.name);
        if classes.iter().any(is_namesake) {
            classes.retain(is_namesake);
        }
        if let Some(first) = classes.first()
            && classes.iter().all(|other| other.fields == first.fields)
        {
            let named = record.fields.iter_mut().filter(|field| field.name.is_some());
            named.zip(&first.fields).for_each(|(field, dumped)| field.bits = dumped.bits);
        }
    }
}

fn could_be(field: &Field, dumped: &DumpedField<'_>) -> bool {
    field.offset == dumped.offset && field.bits.zip(dumped.bits).is_none_or(|(a, b)| a == b)
}
