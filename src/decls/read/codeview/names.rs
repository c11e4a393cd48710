//! CodeView has qualified names, where declarations have scopes.

use rustc_hash::FxHashMap;

use crate::decls::types::{Scope, ScopeKind, TypeId};

#[derive(Default)]
pub(super) struct Namer<'a> {
    /// The records by their qualified names, which tells a class from a namespace.
    pub records: FxHashMap<&'a str, TypeId>,
    pub scopes: Vec<Scope>,
    known: FxHashMap<&'a str, usize>,
}

impl<'a> Namer<'a> {
    /// A type's own name, if it has one, and its scope. A local one lies in a function.
    pub fn split(&mut self, full: &'a str, is_local: bool) -> (Option<String>, Option<usize>) {
        let (mut scope, mut start) = (None, 0);
        let ends = separators(full);
        let function =
            ends.iter().rfind(|end| is_local && !self.records.contains_key(&full[..**end]));
        let function = function.copied();
        for end in ends {
            let (prefix, own) = (&full[..end], &full[start..end]);
            start = end + 2;
            // cl.exe numbers the blocks of a function.
            if own.strip_prefix("__l").is_some_and(|rest| rest.parse::<u32>().is_ok()) {
                if let Some(Scope { kind, .. }) = scope.and_then(|at| self.scopes.get_mut(at))
                    && let ScopeKind::Namespace { name: Some(name), .. } = kind
                {
                    *kind = ScopeKind::Function(std::mem::take(name));
                }
                continue;
            }
            scope = Some(*self.known.entry(prefix).or_insert_with(|| {
                let kind = match self.records.get(prefix) {
                    Some(id) => ScopeKind::Type(*id),
                    None if function == Some(end) => ScopeKind::Function(own.to_owned()),
                    None => {
                        let is_anonymous = own.starts_with("`anonymous") || own.starts_with("?A0x");
                        let name = (!is_anonymous).then(|| plain(own));
                        ScopeKind::Namespace { name, is_inline: own == "__1" }
                    }
                };
                self.scopes.push(Scope { parent: scope, kind });
                self.scopes.len() - 1
            }));
        }
        let own = &full[start..];
        let is_unnamed =
            ["<unnamed-", "<anonymous-", "__unnamed"].iter().any(|it| own.starts_with(it));
        ((!is_unnamed && !own.is_empty()).then(|| plain(own)), scope)
    }
}

/// A name as gcc and clang spell it.
fn plain(name: &str) -> String {
    name.replace("__int64", "long long").replace("`anonymous namespace'", "(anonymous namespace)")
}

/// Where each `::` stands that is outside all brackets.
fn separators(name: &str) -> Vec<usize> {
    let (mut found, mut depth, bytes) = (Vec::new(), 0, name.as_bytes());
    for (at, byte) in bytes.iter().enumerate() {
        match byte {
            b'<' | b'(' => depth += 1,
            b'>' | b')' => depth -= i32::from(depth > 0),
            b':' if depth == 0 && bytes.get(at + 1) == Some(&b':') => {
                found.extend(found.last().is_none_or(|last| last + 2 <= at).then_some(at));
            }
            _ => {}
        }
    }
    found
}
