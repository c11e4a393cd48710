//! Decides which of a binary's types to report.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::image::Part;
use crate::config::Request;
use crate::decls::{Catalogue, Declarations, Embedding, Listing, Shape, Type, TypeId};
use crate::error::did_you_mean;
use crate::model::{Skipped, own_name, without_keyword};
use crate::origin::scope::Scope;
use crate::origin::source::{Advice, Unmatched};

/// Where compilers, C libraries and SDKs keep their headers, in lower case.
const SYSTEM_ROOTS: [&str; 5] =
    ["/usr/include/", "/usr/local/include/", "/usr/lib/", "/usr/lib64/", "/usr/share/mingw"];
const SYSTEM_FOLDERS: [&str; 11] = [
    "/include/c++/",
    "/lib/gcc/",
    "/lib/gcc-cross/",
    "/lib/clang/",
    "/sysroot/usr/include/",
    ".sdk/",
    "/windows kits/",
    "/vc/tools/msvc/",
    "/vctools/",
    "/wasi-sysroot/",
    "<built-in>",
];

/// A listing, and the place of its part among the image's.
pub(super) type Choice = (usize, Listing);

#[derive(Default)]
pub(super) struct Selection {
    pub chosen: Vec<Choice>,
    pub skipped: Vec<Skipped>,
    pub unmatched: Unmatched,
}

fn is_system_file(file: &Path) -> bool {
    let name = file.to_string_lossy().to_lowercase().replace('\\', "/");
    // A cross compiler's library is in `/usr/TRIPLE/include`.
    let is_cross = matches!(name.split('/').collect::<Vec<_>>()[..],
        ["", "usr", triple, "include", ..] if triple.contains('-'));
    is_cross
        || SYSTEM_ROOTS.iter().any(|root| name.starts_with(root))
        || SYSTEM_FOLDERS.iter().any(|folder| name.contains(folder))
}

/// Rust and Go give a type no file. Their names tell those of the standard library, and those that
/// the compiler makes up, which have no crate or package.
fn is_foreign_library(name: &str) -> bool {
    const LIBRARIES: [&str; 6] = ["std", "core", "alloc", "runtime", "internal", "noalg"];
    let is_word = |c: char| c.is_alphanumeric() || "_-".contains(c);
    let (first, rest) = name.split_at(name.find(|c| !is_word(c)).unwrap_or(name.len()));
    let is_made_up = first.is_empty() || !rest.is_empty() && !rest.starts_with([':', '.', '/']);
    is_made_up || LIBRARIES.contains(&first) || name.contains('{')
}

/// g++ shows each use of an alias template as a typedef with no arguments. With no probe to try the
/// name, they are known by standing for several instantiations.
fn alias_templates(declarations: &Declarations) -> FxHashSet<TypeId> {
    let mut uses: FxHashMap<_, Vec<TypeId>> = FxHashMap::default();
    let meaning = |id: TypeId| declarations[declarations.resolve(id)].name.as_deref();
    for id in declarations.ids() {
        if let Type { name, scope, line, shape: Shape::Typedef(_), .. } = &declarations[id]
            && meaning(id).is_some_and(|name| name.ends_with('>'))
        {
            uses.entry((name, scope, line)).or_default().push(id);
        }
    }
    let differ = |ids: &Vec<TypeId>| ids.iter().any(|id| meaning(*id) != meaning(ids[0]));
    uses.into_values().filter(differ).flatten().collect()
}

/// One part, with what tells its own types from the system's.
struct Section<'a> {
    declarations: &'a Declarations,
    system_files: Vec<bool>,
    inherited: usize,
}

impl Section<'_> {
    fn is_own(&self, id: TypeId) -> bool {
        match self.declarations[id].file {
            _ if (id.0 as usize) < self.inherited => false,
            Some(file) => !self.system_files[file],
            None if self.declarations.is_foreign => {
                self.declarations.name(id).is_some_and(|name| !is_foreign_library(&name))
            }
            None => !self.declarations.is_library_type(id),
        }
    }

    /// Naming a type is slow, so the catalogue has only those for which `may_matter` holds.
    fn catalogue(&self, may_matter: impl Fn(TypeId) -> bool + Sync) -> Catalogue {
        let is_own = |file: Option<usize>| file.is_none_or(|file| !self.system_files[file]);
        Catalogue::of_program(self.declarations, is_own, may_matter)
    }
}

/// What a reader may leave out. The test hears a type's unqualified name, and whether it is one
/// that is never listed unasked.
pub(super) fn may_matter(request: &Request) -> impl Fn(&[u8], bool) -> bool {
    let is_plain = |text: &String| !text.contains(['*', '?', '(']);
    let is_narrow = request.types.iter().all(is_plain);
    let stems = Vec::from_iter(request.types.iter().map(|text| stem(text).as_bytes()));
    move |name, is_second| {
        let name = &name[..memchr::memchr(b'<', name).unwrap_or(name.len())];
        // Similar names are for advice.
        let is_like = |stem: &&[u8]| {
            let first = |text: &[u8]| text.first().map(u8::to_ascii_lowercase);
            name.ends_with(stem)
                || first(name) == first(stem) && name.len().abs_diff(stem.len()) < 3
        };
        if stems.is_empty() { !is_second } else { !is_narrow || stems.iter().any(is_like) }
    }
}

/// How the declared name of a type ends, before any arguments. `std::string` and `std::wstring` are
/// short for `std::basic_string<...>`.
fn stem(text: &str) -> &str {
    own_name(text.trim()).trim_start_matches('w')
}

pub(super) fn select(request: &Request, scope: &Scope, parts: &[Part]) -> Selection {
    let sections =
        Vec::from_iter(parts.iter().map(|Part { declarations, inherited, .. }| Section {
            inherited: *inherited,
            declarations,
            system_files: declarations.files.iter().map(|file| is_system_file(file)).collect(),
        }));
    let mut selection = Selection::default();
    for (part, section) in sections.iter().enumerate().filter(|_| request.types.is_empty()) {
        let is_shown = |id: TypeId| request.all || section.is_own(id);
        // A typedef inside a class is listed only as the name of a type that has no other.
        let is_second_name = |id: TypeId| {
            let declarations = section.declarations;
            matches!(declarations[id].shape, Shape::Typedef(of)
                if declarations[id].declared_align.is_none()
                    && !declarations.is_in_namespace(id)
                    && declarations[declarations.unqualified(of)].name.is_some())
        };
        let aliases = alias_templates(section.declarations);
        let listings = section
            .catalogue(|id| !is_second_name(id) && !aliases.contains(&id) && is_shown(id))
            .listings;
        let listed = listings.into_iter().filter(|listing| {
            listing.is_listed
                && is_shown(listing.id)
                && section.declarations.lacks_size(listing.id).is_none()
        });
        selection.chosen.extend(listed.map(|listing| (part, listing)));
    }
    for text in &request.types {
        let mut found = matches(text.trim(), request, &sections);
        let lack = |(part, listing): &Choice| sections[*part].declarations.lacks_size(listing.id);
        if found.is_empty() {
            selection.unmatched.insert(text.clone(), advice(text, &sections));
        } else if found.iter().any(|choice| lack(choice).is_none()) {
            found.retain(|choice| lack(choice).is_none());
        }
        for choice in found {
            match lack(&choice) {
                Some(reason) => selection.skipped.push(Skipped { name: choice.1.name, reason }),
                None => selection.chosen.push(choice),
            }
        }
    }
    let mut seen = FxHashSet::default();
    selection.chosen.retain(|(part, listing)| seen.insert((*part, listing.id)));
    for (part, Part { declarations, .. }) in parts.iter().enumerate() {
        let admitted = Vec::from_iter(declarations.files.iter().map(|file| scope.admits(file)));
        let contains = &request.contains;
        let mut embedding = (!contains.is_empty()).then(|| Embedding::new(declarations, contains));
        selection.chosen.retain(|(own, listing)| {
            *own != part
                || listing.file.map_or(request.under.is_empty(), |file| admitted[file])
                    && embedding.as_mut().is_none_or(|embedding| embedding.holds_one(listing.id))
        });
    }
    selection
}

/// Every type of this name, since units may differ, or else those that it matches as a glob.
fn matches(text: &str, request: &Request, sections: &[Section<'_>]) -> Vec<Choice> {
    let name = crate::decls::tidy(text.trim_start_matches("::"));
    let own = stem(&name);
    let mut found = Vec::new();
    for (part, section) in sections.iter().enumerate() {
        let declarations = section.declarations;
        let may_match = |id: TypeId| {
            let declared = declarations[id].name.as_deref().unwrap_or_default();
            declared.split('<').next().is_some_and(|declared| declared.ends_with(own))
        };
        let catalogue = section.catalogue(may_match);
        found.extend(catalogue.find_all(declarations, &name).map(|one| (part, one.clone())));
    }
    if found.iter().any(|(_, listing)| listing.is_listed) {
        found.retain(|(_, listing)| listing.is_listed);
    }
    if !found.is_empty() || !text.contains(['*', '?']) {
        return found;
    }
    let mut ranked = Vec::new();
    for (part, section) in sections.iter().enumerate() {
        let is_foreign = |listing: &Listing| !request.all && !section.is_own(listing.id);
        let catalogue = section.catalogue(|_| true);
        let best = catalogue.glob(text, is_foreign).into_iter();
        ranked.extend(best.map(|one| ((is_foreign(one), !one.is_listed), (part, one.clone()))));
    }
    let best = ranked.iter().map(|(rank, _)| *rank).min();
    ranked.into_iter().filter(|(rank, _)| Some(*rank) == best).map(|(_, choice)| choice).collect()
}

fn advice(text: &str, sections: &[Section<'_>]) -> Advice {
    let is_plain = |section: &Section<'_>, id: TypeId| {
        section.declarations.is_in_namespace(id) || section.is_own(id)
    };
    let catalogues = Vec::from_iter(
        sections.iter().map(|section| section.catalogue(|id| is_plain(section, id))),
    );
    let listings = catalogues.iter().flat_map(|catalogue| &catalogue.listings);
    let near = did_you_mean(without_keyword(text), listings.map(|listing| listing.name.as_str()));
    let unused = "; a binary has only the tags and typedefs that its code uses, unless it was built \
        with -fno-eliminate-unused-debug-types";
    Advice {
        is_near: !near.is_empty(),
        text: if near.is_empty() { unused.to_owned() } else { near },
    }
}
