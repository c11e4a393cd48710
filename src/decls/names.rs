//! Names of types: for people to read, and for a probe to compile.

use super::tidy::tidy;
use super::types::{Declarations, ScopeKind, Shape, TypeId};
use crate::limits;
use crate::model::{TypeClass, TypeKind};

/// Parts of a name by which compilers show a type that code cannot name.
const UNNAMEABLE: &[&str] =
    &["(anonymous", "{anonymous}", "<lambda", "(lambda", "<unnamed", "(unnamed", ")::", "._anon_"];

/// How code at file scope names a type.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Spelling {
    /// A type specifier, such as `struct ::app::Tile`.
    pub text: String,
    /// For a type in an anonymous namespace, where `text` could find another type of that name:
    /// the namespaces to reopen, and the specifier to use inside them.
    pub reopened: Option<(Vec<Option<String>>, String)>,
}

impl Spelling {
    pub fn plain(text: String) -> Spelling {
        Spelling { text, reopened: None }
    }
}

impl Declarations {
    /// The keyword that goes before a tag.
    pub fn keyword(&self, id: TypeId) -> Option<&'static str> {
        match &self[id].shape {
            Shape::Record(record) if record.kind != TypeKind::Interface => Some(record.kind.name()),
            Shape::Enum(_) => Some("enum"),
            _ => None,
        }
    }

    /// Gives each type its first typedef as an alias. Every reader ends with this.
    pub fn name_the_tagless(&mut self) {
        for id in self.ids() {
            if let Shape::Typedef(inner) = self[id].shape {
                let inner = self.unqualified(inner);
                self.types[inner.0 as usize].alias.get_or_insert(id);
                if self[inner].name.is_none() && self.keyword(inner).is_some() {
                    self.tagless_names.extend(self.name(inner));
                }
            }
        }
    }

    fn own_name(&self, id: TypeId) -> Option<&str> {
        self[id].name.as_deref().or_else(|| self[self[id].alias?].name.as_deref())
    }

    /// `name` with its scopes, as people write it.
    pub fn qualify(&self, name: &str, scope: Option<usize>) -> String {
        let mut parts = vec![name.to_owned()];
        for scope in self.scopes_from(scope) {
            parts.push(match scope {
                ScopeKind::Namespace { name: None, .. } => "(anonymous namespace)".to_owned(),
                ScopeKind::Namespace { name: Some(name), is_inline }
                    if *is_inline && name.starts_with('_') =>
                {
                    continue;
                }
                ScopeKind::Namespace { name: Some(name), .. } => name.clone(),
                ScopeKind::Type(id) => self.own_name(*id).unwrap_or("(unnamed)").to_owned(),
                ScopeKind::Function(name) => format!("{name}()"),
            });
        }
        parts.reverse();
        if self.is_foreign { parts.join("::") } else { tidy(&parts.join("::")) }
    }

    /// The qualified name of a tag or typedef, with no keyword.
    pub fn name(&self, id: TypeId) -> Option<String> {
        let own = self.own_name(id)?;
        let make = || {
            // An instantiation's name is the slow part, and is the same for all that it declares.
            let outer = match self.scopes_from(self[id].scope).next() {
                Some(ScopeKind::Type(outer)) if !self.names.is_empty() && !self.is_foreign => {
                    self.name(*outer)
                }
                _ => None,
            };
            match outer.filter(|outer| outer.ends_with('>')) {
                Some(outer) => format!("{outer}::{}", tidy(own)),
                None => self.qualify(own, self[id].scope),
            }
        };
        Some(
            self.names
                .get(id.0 as usize)
                .map_or_else(make, |known| known.get_or_init(make).clone()),
        )
    }

    /// From now on each name is worked out once. No type's name or scope may change afterwards.
    pub fn remember_names(&mut self) {
        // A scope that lies within its own type would wait for itself.
        let is_ordered =
            |scope: usize, id: TypeId| self[id].scope.is_none_or(|outer| outer < scope);
        let mut scopes = self.scopes.iter().enumerate();
        if scopes.all(|(at, own)| !matches!(own.kind, ScopeKind::Type(id) if !is_ordered(at, id))) {
            self.names.resize_with(self.types.len(), Default::default);
        }
    }

    /// What tells a record or enum from every other of the source, behind any typedefs.
    pub fn key(&self, id: TypeId) -> Option<String> {
        let id = self.resolve(id);
        let (keyword, name) = (self.keyword(id)?, self.name(id)?);
        let is_shared = self[id].name.is_some() && self.tagless_names.contains(&name);
        Some(if is_shared { format!("{keyword} {name}") } else { name })
    }

    /// Any type, as a declaration with no name in it: `char *[3]`.
    pub fn describe(&self, id: TypeId) -> String {
        self.declare(id, String::new(), 0)
    }

    fn declare(&self, id: TypeId, declarator: String, depth: usize) -> String {
        let declared = &self[id];
        let join = |left: &str, right: &str| -> String {
            if right.is_empty() || right.starts_with('[') {
                format!("{left}{right}")
            } else {
                format!("{left} {right}")
            }
        };
        let behind = |to: TypeId, declarator: String| -> String {
            let binds_tighter = matches!(
                self[to].shape,
                Shape::Array { is_vector: false, .. } | Shape::Function { .. }
            );
            self.declare(
                to,
                if binds_tighter { format!("({declarator})") } else { declarator },
                depth + 1,
            )
        };
        match &declared.shape {
            _ if depth > limits::NESTING => "...".to_owned(),
            Shape::Void => join("void", &declarator),
            Shape::Defined(definition) => self.declare(*definition, declarator, depth + 1),
            Shape::Pointer(..) | Shape::Array { .. } | Shape::Function { .. }
                if self.is_foreign
                    && let Some(name) = &declared.name =>
            {
                join(name, &declarator)
            }
            Shape::Pointer(sign, to) => behind(*to, format!("{sign}{declarator}")),
            Shape::MemberPointer { class, to } => {
                behind(*to, format!("{}::*{declarator}", self.describe(*class)))
            }
            Shape::Qualified(qualifier, of) => match self[self.unqualified(*of)].shape {
                Shape::Pointer(..) | Shape::MemberPointer { .. } => {
                    self.declare(*of, join(qualifier, &declarator), depth + 1)
                }
                // gcc qualifies both an array and its elements.
                Shape::Array { of: element, .. } if self.has_qualifier(element, qualifier) => {
                    self.declare(*of, declarator, depth + 1)
                }
                _ => format!("{qualifier} {}", self.declare(*of, declarator, depth + 1)),
            },
            Shape::Array { of, dimensions, is_vector } => {
                let counts = dimensions
                    .iter()
                    .map(|count| count.map(|count| count.to_string()).unwrap_or_default());
                if *is_vector {
                    return join(
                        &format!("{} vector({})", self.describe(*of), counts.collect::<String>()),
                        &declarator,
                    );
                }
                self.declare(
                    *of,
                    counts.fold(declarator, |text, count| format!("{text}[{count}]")),
                    depth + 1,
                )
            }
            Shape::Function { returns, parameters, is_variadic } => {
                let mut list: Vec<String> = parameters
                    .iter()
                    .map(|id| self.declare(*id, String::new(), depth + 1))
                    .collect();
                match (list.is_empty(), *is_variadic, self.is_cxx) {
                    (true, false, false) => list.push("void".to_owned()),
                    (false, true, _) | (true, true, true) => list.push("...".to_owned()),
                    _ => {}
                }
                self.declare(*returns, format!("{declarator}({})", list.join(", ")), depth + 1)
            }
            _ => join(&self.specifier(id), &declarator),
        }
    }

    fn has_qualifier(&self, id: TypeId, wanted: &str) -> bool {
        let mut layers = self.layers(id).chain(self.layers(self.element(id).0));
        layers.any(|id| matches!(self[id].shape, Shape::Qualified(own, _) if own == wanted))
    }

    fn specifier(&self, id: TypeId) -> String {
        let declared = &self[id];
        match (self.keyword(id), &declared.name) {
            (Some(keyword), Some(name)) if !self.is_cxx => format!("{keyword} {name}"),
            // clang gives every complex type this one name.
            (None, Some(name))
                if name == "complex" && matches!(declared.shape, Shape::Basic(..)) =>
            {
                let is_real = matches!(declared.shape, Shape::Basic(TypeClass::Float, ..));
                let part = match (is_real, declared.size.unwrap_or(0)) {
                    (true, 4) => "_Float16",
                    (true, 8) => "float",
                    (true, 16) => "double",
                    (true, _) => "long double",
                    (false, 2) => "char",
                    (false, 4) => "short",
                    (false, 8) => "int",
                    (false, _) => "long long",
                };
                format!("_Complex {part}")
            }
            (None, Some(name)) if !self.is_cxx => tidy(name),
            (keyword, _) => {
                self.name(id).unwrap_or_else(|| format!("{} {{...}}", keyword.unwrap_or("struct")))
            }
        }
    }

    /// How a probe names a tag, a typedef or a basic type. None when code at file scope cannot.
    pub fn spelling(&self, id: TypeId) -> Option<Spelling> {
        match &self[id].name {
            Some(name) => self.spell(self.keyword(id), name, self[id].scope),
            None => self.spelling(self[id].alias?),
        }
    }

    /// How a probe names anything declared in `scope`.
    pub fn spell(
        &self,
        keyword: Option<&str>,
        name: &str,
        scope: Option<usize>,
    ) -> Option<Spelling> {
        let mut inner = Some(name.to_owned()).filter(|_| !self.is_foreign)?;
        let mut namespaces = Vec::new();
        for scope in self.scopes_from(scope) {
            match scope {
                ScopeKind::Function(_) => return None,
                ScopeKind::Type(id) => inner = format!("{}::{inner}", self.own_name(*id)?),
                ScopeKind::Namespace { name, .. } => namespaces.insert(0, name.clone()),
            }
        }
        if UNNAMEABLE.iter().any(|part| inner.contains(part)) {
            return None;
        }
        let keyword = keyword.map(|keyword| format!("{keyword} ")).unwrap_or_default();
        let path: String = namespaces.iter().flatten().map(|name| format!("{name}::")).collect();
        // A global name is ambiguous beside one in an anonymous namespace, unless it is qualified.
        let root = if self.is_cxx && !namespaces.contains(&None) { "::" } else { "" };
        let text = format!("{keyword}{root}{path}{inner}");
        let reopened =
            namespaces.contains(&None).then(|| (namespaces, format!("{keyword}{inner}")));
        Some(Spelling { text, reopened })
    }
}
