//! The parts of a type's name.

/// A type's name without any `struct`, `class`, `union` or `enum` before it.
pub fn without_keyword(name: &str) -> &str {
    ["struct ", "class ", "union ", "enum "]
        .iter()
        .find_map(|keyword| name.strip_prefix(keyword))
        .unwrap_or(name)
}

/// A name without the namespaces and classes around it.
pub(crate) fn unqualified(name: &str) -> &str {
    let mut depth: isize = 0;
    let ends_a_scope = |(_, c): &(usize, char)| {
        depth += isize::from(*c == '>') - isize::from(*c == '<');
        *c == ':' && depth == 0
    };
    name.char_indices().rev().find(ends_a_scope).map_or(name, |(index, _)| &name[index + 1..])
}

/// What a class is called inside itself: `B` for `struct n::A<int>::B<char>`.
pub(crate) fn own_name(name: &str) -> &str {
    let name = unqualified(without_keyword(name));
    name.split('<').next().unwrap_or(name)
}
