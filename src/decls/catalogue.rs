//! Every type of a source that a report can list, under the name that it lists it by.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use wildmatch::WildMatch;

use super::names::Spelling;
use super::types::{Declarations, ScopeKind, Shape, Type, TypeId};
use crate::model::TypeKind;

/// One name of one type.
#[derive(Debug, Clone)]
pub(crate) struct Listing {
    pub name: String,
    pub id: TypeId,
    pub spelling: Option<Spelling>,
    pub file: Option<usize>,
    pub line: Option<u64>,
    /// Whether it is shown unasked. The rest are second names and scalars, which `--type` finds.
    pub is_listed: bool,
}

pub(crate) struct Catalogue {
    /// In the order of the source, file by file.
    pub listings: Vec<Listing>,
}

impl Catalogue {
    /// `is_own` tells whether a file is one that the user named.
    pub fn new(declarations: &Declarations, is_own: impl Fn(Option<usize>) -> bool) -> Catalogue {
        let mut catalogue = Catalogue::of_program(declarations, is_own, |_| true);
        number_namesakes(&mut catalogue.listings);
        catalogue
    }

    /// For the declarations of many units, in which one name may stand for several types. It has
    /// only the tags and typedefs that `may_matter`.
    pub fn of_program(
        declarations: &Declarations,
        is_own: impl Fn(Option<usize>) -> bool,
        may_matter: impl Fn(TypeId) -> bool,
    ) -> Catalogue {
        // The compiler's own types, such as `__va_list_tag`, are in no file. Some formats and
        // languages give no type a place.
        let is_placed = |id: TypeId| declarations[id].line.is_some_and(|line| line > 0);
        let has_places =
            declarations.ids().any(|id| is_placed(id) && declarations.record(id).is_some());
        let list = |all: Vec<(TypeId, bool)>| -> Vec<Listing> {
            let one = |(id, is_listed): (TypeId, bool)| {
                listing(declarations, id, is_listed && (is_placed(id) || !has_places))
            };
            all.into_par_iter().with_min_len(256).filter_map(one).collect()
        };
        let mut typedefs = Vec::new();
        let mut named_by_typedef = FxHashSet::default();
        for id in declarations.ids().filter(|id| may_matter(*id)) {
            let declared = &declarations[id];
            let Shape::Typedef(inner) = declared.shape else { continue };
            // clang shows each use of an alias template as a typedef.
            if declared.name.as_ref().is_some_and(|name| name.ends_with('>')) {
                continue;
            }
            let inner = declarations.unqualified(inner);
            let is_in_namespace = declarations.is_in_namespace(id);
            let names_instance = is_in_namespace && is_instance(declarations, inner);
            let is_listed = match declarations[inner].name {
                _ if declarations.keyword(declarations.resolve(id)).is_none()
                    || declarations.is_atomic(id) =>
                {
                    false
                }
                None => true,
                Some(_) if declarations[inner].is_incomplete => {
                    is_in_namespace && !declarations.is_library_type(id)
                }
                // Only an attribute makes a second name a different layout.
                Some(_) => {
                    names_instance
                        || declared
                            .declared_align
                            .is_some_and(|align| Some(align) != declarations[inner].declared_align)
                }
            };
            if names_instance && (is_own(declared.file) || !is_own(declarations[inner].file)) {
                named_by_typedef.insert(inner);
            }
            typedefs.push((id, is_listed));
        }
        let mut listings = list(typedefs);
        let typedefs: FxHashMap<String, TypeId> = listings
            .iter()
            .map(|listing| (listing.name.clone(), declarations.resolve(listing.id)))
            .collect();
        let is_tag = |id: &TypeId| {
            declarations[*id].name.is_some()
                && declarations.keyword(*id).is_some()
                && may_matter(*id)
        };
        let is_listed =
            |id: TypeId| !named_by_typedef.contains(&id) && !declarations[id].is_incomplete;
        let mut tags =
            list(declarations.ids().filter(is_tag).map(|id| (id, is_listed(id))).collect());
        let identity = |id: TypeId| (&declarations[id].name, declarations[id].scope);
        for tag in &mut tags {
            if typedefs.get(&tag.name).is_some_and(|other| identity(*other) != identity(tag.id)) {
                tag.name =
                    format!("{} {}", declarations.keyword(tag.id).unwrap_or_default(), tag.name);
            }
        }
        // `typedef struct A A` is one name of one type, unless an attribute makes it two.
        let second_layouts: FxHashSet<&str> = listings
            .iter()
            .filter(|listing| listing.is_listed)
            .map(|listing| listing.name.as_str())
            .collect();
        for tag in tags
            .iter_mut()
            .filter(|tag| tag.is_listed && second_layouts.contains(tag.name.as_str()))
        {
            tag.name = format!("{} {}", declarations.keyword(tag.id).unwrap_or_default(), tag.name);
        }
        listings.extend(through_pointers_and_variables(declarations));
        listings.splice(0..0, tags);
        listings.retain(|listing| !listing.name.contains("layoutprobe_"));
        listings.sort_by_key(|listing| (!is_own(listing.file), listing.file, listing.line));
        Catalogue { listings }
    }

    /// The listing of this name, which may have its keyword before it. A complete and listed one
    /// comes first.
    pub fn find(&self, declarations: &Declarations, name: &str) -> Option<&Listing> {
        let rank = |listing: &&Listing| {
            (declarations[declarations.resolve(listing.id)].is_incomplete, !listing.is_listed)
        };
        self.find_all(declarations, name).min_by_key(rank)
    }

    /// The matches of a glob among the user's own types or, where it has none, among all.
    pub fn glob(&self, text: &str, is_foreign: impl Fn(&Listing) -> bool) -> Vec<&Listing> {
        let pattern = WildMatch::new(text);
        let rank = |listing: &Listing| (is_foreign(listing), !listing.is_listed);
        let mut matches: Vec<&Listing> =
            self.listings.iter().filter(|listing| pattern.matches(&listing.name)).collect();
        let best = matches.iter().map(|listing| rank(listing)).min();
        matches.retain(|listing| Some(rank(listing)) == best);
        matches
    }

    pub fn find_all<'a>(
        &'a self,
        declarations: &Declarations,
        name: &str,
    ) -> impl Iterator<Item = &'a Listing> {
        let (keyword, tag) = name.split_once(' ').unwrap_or_default();
        let is_named = move |listing: &&Listing| {
            let has_keyword = |own: &str| {
                own == keyword
                    || (declarations.is_cxx
                        && [own, keyword].iter().all(|k| ["struct", "class"].contains(k)))
            };
            listing.name == name
                || (listing.name == tag
                    && declarations.keyword(listing.id).is_some_and(has_keyword))
        };
        self.listings.iter().filter(is_named)
    }
}

/// Whether a type is a template's instantiation.
pub(super) fn is_instance(declarations: &Declarations, id: TypeId) -> bool {
    declarations.keyword(id).is_some()
        && declarations[id].name.as_ref().is_some_and(|name| name.ends_with('>'))
}

impl Listing {
    /// For a typedef of a template's instantiation, that type under its own name.
    pub fn instance(&self, declarations: &Declarations) -> Option<Listing> {
        let id = declarations.resolve(self.id);
        (id != self.id && is_instance(declarations, id))
            .then(|| listing(declarations, id, true))
            .flatten()
    }

    /// Whether it names a template that nothing has instantiated, and that `sizeof` would complete.
    pub fn awaits_instantiation(&self, declarations: &Declarations) -> bool {
        let id = declarations.resolve(self.id);
        let is_in_instance = |scope: &ScopeKind| matches!(scope, ScopeKind::Type(id) if is_instance(declarations, *id));
        declarations[id].is_incomplete
            && (is_instance(declarations, id)
                || declarations.scopes_from(declarations[id].scope).any(is_in_instance))
    }
}

fn listing(declarations: &Declarations, id: TypeId, is_listed: bool) -> Option<Listing> {
    let Type { file, line, .. } = declarations[id];
    let is_listed = is_listed && declarations.kind(id) != TypeKind::Interface;
    Some(Listing {
        name: declarations.name(id)?,
        id,
        spelling: declarations.spelling(id),
        file,
        line,
        is_listed,
    })
}

/// Records with no name of their own, reached through a pointer or array typedef or through a
/// variable.
fn through_pointers_and_variables(declarations: &Declarations) -> Vec<Listing> {
    let typedefs = declarations.ids().filter_map(|id| match &declarations[id] {
        Type { name: Some(name), shape: Shape::Typedef(of), scope, .. } => {
            Some((name, *scope, *of, true))
        }
        _ => None,
    });
    let variables = declarations
        .variables
        .iter()
        .map(|variable| (&variable.name, variable.scope, variable.of, false));
    let mut seen = FxHashSet::default();
    let mut found = Vec::new();
    for (name, scope, of, is_typedef) in
        typedefs.chain(variables).filter(|(name, ..)| !name.is_empty())
    {
        let (mut id, mut stars) = (declarations.unqualified(of), String::new());
        while stars.len() < crate::limits::NESTING {
            let (inner, count): (TypeId, usize) = match &declarations[id].shape {
                Shape::Pointer("*", to) => (*to, 1),
                Shape::Array { of, dimensions, .. } => (*of, dimensions.len().max(1)),
                _ => break,
            };
            id = declarations.unqualified(inner);
            stars.push_str(&"*".repeat(count));
        }
        let Type { name: None, alias: None, shape: Shape::Record(record), file, line, .. } =
            &declarations[id]
        else {
            continue;
        };
        // A lambda's closure is no type that its author declared.
        if record.has_behaviour
            && record
                .fields
                .iter()
                .all(|field| field.name.as_ref().is_none_or(|name| name.starts_with("__")))
            || !seen.insert(id)
        {
            continue;
        }
        let spelling = declarations.spell(None, name, scope).map(|spelling| {
            let object =
                if is_typedef { format!("*({} *)0", spelling.text) } else { spelling.text };
            Spelling::plain(format!("__typeof__({stars}{object})"))
        });
        let name = format!("typeof({stars}{})", declarations.qualify(name, scope));
        found.push(Listing { name, id, spelling, file: *file, line: *line, is_listed: true });
    }
    found
}

/// Local types of two blocks or overloads may share a name.
fn number_namesakes(listings: &mut [Listing]) {
    let mut counts = FxHashMap::default();
    for listing in listings.iter_mut().filter(|listing| listing.is_listed) {
        let count: &mut u32 = counts.entry(listing.name.clone()).or_default();
        *count += 1;
        if *count > 1 {
            listing.name = format!("{} #{count}", listing.name);
        }
    }
}
