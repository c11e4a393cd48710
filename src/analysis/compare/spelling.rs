//! Spells the names in layouts alike, whichever compiler or release wrote them.

use rustc_hash::FxHashMap;

use crate::decls::tidy;
use crate::model::Layout;

/// A name as it is compared. Among a template's arguments, gcc writes `f` for `&f` and `0` for a
/// null pointer, so those cannot tell two types apart.
pub(crate) fn comparable_name(name: &str) -> String {
    let alike = [("<&", "<"), (", &", ", "), ("nullptr>", "0>"), ("nullptr,", "0,")];
    alike.into_iter().fold(tidy(name), |name, (from, to)| name.replace(from, to))
}

/// Rewrites the name of every type and function.
pub(crate) fn respell(types: &mut [Layout]) {
    let mut known: FxHashMap<String, String> = FxHashMap::default();
    let mut respell = |name: &mut String| match known.get(name) {
        Some(new) => name.clone_from(new),
        None => {
            let new = comparable_name(name);
            known.insert(std::mem::replace(name, new.clone()), new);
        }
    };
    for layout in types {
        layout.type_key.iter_mut().chain([&mut layout.name]).for_each(&mut respell);
        layout.visit(&mut |member| {
            let base = member.name.as_mut().filter(|_| member.kind.is_base());
            let types = [&mut member.type_name, &mut member.resolved_type, &mut member.type_key];
            let functions = member.slots.iter_mut().map(|slot| &mut slot.function);
            types.into_iter().flatten().chain(base).chain(functions).for_each(&mut respell);
            // gcc repeats the qualifiers of an array's elements before the typedef that names it.
            let is_array = member.count.is_some();
            if let Some(name) = member.type_name.as_mut().filter(|it| is_array && !it.contains('['))
            {
                *name =
                    name.trim_start_matches("const ").trim_start_matches("volatile ").to_owned();
            }
        });
    }
}
