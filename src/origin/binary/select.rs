//! Decides which of a binary's types to report.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::image::Part;
use crate::config::Request;
use crate::decls::{Catalogue, Declarations, Listing, Shape, TypeId};
use crate::error::did_you_mean;
use crate::model::{Skipped, own_name, without_keyword};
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

/// One part, with what tells its own types from the system's.
struct Shelf<'a> {
    declarations: &'a Declarations,
    system_files: Vec<bool>,
}

impl Shelf<'_> {
    fn is_own(&self, id: TypeId) -> bool {
        match self.declarations[id].file {
            Some(file) => !self.system_files[file],
            None => !self.declarations.is_library_type(id),
        }
    }

    /// Naming a type is slow, so the catalogue has only those for which `may_matter` holds.
    fn catalogue(&self, may_matter: impl Fn(TypeId) -> bool + Sync) -> Catalogue {
        let is_own = |file: Option<usize>| file.is_none_or(|file| !self.system_files[file]);
        Catalogue::of_program(self.declarations, is_own, may_matter)
    }
}

pub(super) fn select(request: &Request, parts: &[Part]) -> Selection {
    let shelves = Vec::from_iter(parts.iter().map(|Part { declarations, .. }| Shelf {
        declarations,
        system_files: declarations.files.iter().map(|file| is_system_file(file)).collect(),
    }));
    let mut selection = Selection::default();
    for (part, shelf) in shelves.iter().enumerate().filter(|_| request.types.is_empty()) {
        let is_shown = |id: TypeId| request.all || shelf.is_own(id);
        // A typedef inside a class is listed only as the name of a type that has no other.
        let is_second_name = |id: TypeId| {
            let declarations = shelf.declarations;
            matches!(declarations[id].shape, Shape::Typedef(of)
                if declarations[id].declared_align.is_none()
                    && !declarations.is_in_namespace(id)
                    && declarations[declarations.unqualified(of)].name.is_some())
        };
        let listings = shelf.catalogue(|id| is_shown(id) && !is_second_name(id)).listings;
        let listed = listings.into_iter().filter(|listing| {
            listing.is_listed
                && is_shown(listing.id)
                && shelf.declarations.lacks_size(listing.id).is_none()
        });
        selection.chosen.extend(listed.map(|listing| (part, listing)));
    }
    for text in &request.types {
        let mut found = matches(text.trim(), request, &shelves);
        let lack = |(part, listing): &Choice| shelves[*part].declarations.lacks_size(listing.id);
        if found.is_empty() {
            selection.unmatched.insert(text.clone(), advice(text, &shelves));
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
    selection
}

/// Every type of this name, since units may differ, or else those that it matches as a glob.
fn matches(text: &str, request: &Request, shelves: &[Shelf<'_>]) -> Vec<Choice> {
    let name = crate::decls::tidy(text.trim_start_matches("::"));
    // `std::string` is short for `std::basic_string<...>`, and `std::wstring` too.
    let own = own_name(&name).trim_start_matches('w');
    let mut found = Vec::new();
    for (part, shelf) in shelves.iter().enumerate() {
        let declarations = shelf.declarations;
        let may_match = |id: TypeId| {
            let declared = declarations[id].name.as_deref().unwrap_or_default();
            declared.split('<').next().is_some_and(|declared| declared.ends_with(own))
        };
        let catalogue = shelf.catalogue(may_match);
        found.extend(catalogue.find_all(declarations, &name).map(|one| (part, one.clone())));
    }
    if found.iter().any(|(_, listing)| listing.is_listed) {
        found.retain(|(_, listing)| listing.is_listed);
    }
    if !found.is_empty() || !text.contains(['*', '?']) {
        return found;
    }
    let mut ranked = Vec::new();
    for (part, shelf) in shelves.iter().enumerate() {
        let is_foreign = |listing: &Listing| !request.all && !shelf.is_own(listing.id);
        let catalogue = shelf.catalogue(|_| true);
        let best = catalogue.glob(text, is_foreign).into_iter();
        ranked.extend(best.map(|one| ((is_foreign(one), !one.is_listed), (part, one.clone()))));
    }
    let best = ranked.iter().map(|(rank, _)| *rank).min();
    ranked.into_iter().filter(|(rank, _)| Some(*rank) == best).map(|(_, choice)| choice).collect()
}

fn advice(text: &str, shelves: &[Shelf<'_>]) -> Advice {
    let is_plain =
        |shelf: &Shelf<'_>, id: TypeId| shelf.declarations.is_in_namespace(id) || shelf.is_own(id);
    let catalogues =
        Vec::from_iter(shelves.iter().map(|shelf| shelf.catalogue(|id| is_plain(shelf, id))));
    let listings = catalogues.iter().flat_map(|catalogue| &catalogue.listings);
    let near = did_you_mean(without_keyword(text), listings.map(|listing| listing.name.as_str()));
    let unused = "; a binary has only the types that its code uses, unless it was built with \
        -fno-eliminate-unused-debug-types";
    Advice {
        is_near: !near.is_empty(),
        text: if near.is_empty() { unused.to_owned() } else { near },
    }
}
