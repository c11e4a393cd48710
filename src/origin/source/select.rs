//! Decides which of a source's types to measure.

use rustc_hash::{FxHashMap, FxHashSet};

use super::measured::{Advice, Unmatched};
use crate::config::Request;
use crate::decls::{Catalogue, Declarations, Listing, Shape, Spelling, TypeId};
use crate::error::did_you_mean;
use crate::model::{Reason, Skipped, without_keyword};
use crate::objc::Classes;
use crate::probe::{Addition, identifiers};
use crate::toolchain::Toolchain;

const TYPE_KEYWORDS: &[&str] = &[
    "void",
    "char",
    "short",
    "int",
    "long",
    "float",
    "double",
    "signed",
    "unsigned",
    "_Bool",
    "__int128",
    "_Float16",
    "__float128",
];

/// A type to measure, under the name to report.
pub(super) struct Choice {
    pub listing: Listing,
    /// How the probe names it, which for an expression is a typedef of ours.
    pub code: Option<Spelling>,
    pub is_asked: bool,
}

#[derive(Default)]
pub(super) struct Selection {
    pub chosen: Vec<Choice>,
    pub skipped: Vec<Skipped>,
    pub unmatched: Unmatched,
    /// What discovery must declare before the selection is final.
    pub pending: Vec<Addition>,
}

/// What has been declared after the source, and what the compiler refused.
#[derive(Default)]
pub(super) struct Additions {
    pub accepted: Vec<Addition>,
    pub refused: FxHashMap<Addition, String>,
}

impl Additions {
    pub fn accept(&mut self, pending: Vec<Addition>) {
        let mut seen: FxHashSet<Addition> = self.accepted.iter().cloned().collect();
        self.accepted.extend(pending.into_iter().filter(|addition| seen.insert(addition.clone())));
    }
}

fn expression(text: &str) -> Addition {
    Addition { expression: text.to_owned(), ..Addition::default() }
}

/// An expression of our own.
fn literal(text: &str) -> Addition {
    Addition { is_literal: true, ..expression(text) }
}

/// The fundamental types, and any types of the caller's making.
fn named_additions(request: &Request, toolchain: &Toolchain) -> Vec<(String, Addition)> {
    let is_cxx = toolchain.language.is_cxx();
    let plain = [
        "char",
        "short",
        "int",
        "long",
        "long long",
        "float",
        "double",
        "long double",
        "void *",
        "void (*)(void)",
    ];
    let fundamental = std::iter::once(("bool", if is_cxx { "bool" } else { "_Bool" }))
        .chain(plain.map(|name| (name, name)))
        .chain([
            ("size_t", "__SIZE_TYPE__"),
            ("ptrdiff_t", "__PTRDIFF_TYPE__"),
            ("wchar_t", if is_cxx { "wchar_t" } else { "__WCHAR_TYPE__" }),
        ])
        .chain(toolchain.identity.defines("__SIZEOF_INT128__").then_some(("__int128", "__int128")))
        .filter(|_| request.builtin)
        .map(|(name, text)| (name.to_owned(), literal(text)));
    let extra = request.extra_types.iter().map(|extra| {
        (
            extra.name.clone(),
            Addition { declarations: extra.declarations.clone(), ..expression(&extra.expression) },
        )
    });
    fundamental.chain(extra).collect()
}

/// What to declare in the first pass: whatever can only be an expression. Each wrong guess costs
/// another pass.
pub(super) fn first_additions(request: &Request, toolchain: &Toolchain) -> Vec<Addition> {
    let is_likely = |text: &&str| {
        let words: Vec<&str> = identifiers(text).collect();
        let is_keywords =
            !words.is_empty() && words.iter().all(|word| TYPE_KEYWORDS.contains(word));
        is_expression(text)
            && (is_keywords || text.contains(['[', '<', '(']) || text.ends_with(" *"))
    };
    let asked = request.types.iter().map(|text| text.trim()).filter(is_likely).map(expression);
    named_additions(request, toolchain)
        .into_iter()
        .map(|(_, addition)| addition)
        .chain(asked)
        .collect()
}

/// Whether `text` stays inside the brackets that it is written into, and might be a type.
fn is_expression(text: &str) -> bool {
    let mut open = Vec::new();
    let is_balanced = text.chars().all(|c| match c {
        '(' | '[' | '{' => {
            open.push(c);
            true
        }
        ')' => open.pop() == Some('('),
        ']' => open.pop() == Some('['),
        '}' => open.pop() == Some('{'),
        ';' => open.last() == Some(&'{'),
        _ => !c.is_control() && !"\"#\\?@`".contains(c),
    });
    let has_whole_quotes = text
        .split('\'')
        .skip(1)
        .step_by(2)
        .all(|inside| inside.len() == 1 && !"()[]{}".contains(inside));
    let has_trick = ["//", "/*", "_Pragma", "__pragma", "<%", "%>", ":>", "%:", "layoutprobe_"]
        .iter()
        .any(|trick| text.contains(trick));
    is_balanced
        && open.is_empty()
        && has_whole_quotes
        && !has_trick
        && text.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == ':')
}

pub(super) struct Selector<'a> {
    pub request: &'a Request,
    pub declarations: &'a Declarations,
    pub additions: &'a Additions,
    /// For each file, whether the user named it.
    pub own_files: &'a [bool],
    /// Objective-C classes are selected apart.
    pub classes: &'a Classes,
}

impl Selector<'_> {
    fn is_own(&self, file: Option<usize>) -> bool {
        file.is_some_and(|file| self.own_files[file])
    }

    pub fn select(&self, toolchain: &Toolchain) -> Selection {
        let mut catalogue = Catalogue::new(self.declarations, |file| self.is_own(file));
        catalogue.listings.retain(|listing| !self.classes.contains(&listing.name));
        let declared = self.declared_additions();
        let mut selection = Selection::default();
        for (name, addition) in named_additions(self.request, toolchain) {
            match declared.get(&addition) {
                Some(found) => selection.chosen.push(self.added(name, &addition, *found)),
                None => selection.skipped.push(Skipped { name, reason: self.refusal(&addition) }),
            }
        }
        for text in self.request.types.iter().filter(|text| !self.classes.contains(text)) {
            if let Some(advice) =
                self.select_asked(text.trim(), &catalogue, &declared, &mut selection)
            {
                selection.unmatched.insert(text.clone(), advice);
            }
        }
        if self.request.types.is_empty() && self.request.extra_types.is_empty() {
            let listed = catalogue.listings.iter().filter(|listing| {
                listing.is_listed && (self.request.all || self.is_own(listing.file))
            });
            listed.for_each(|listing| self.choose(listing, false, &mut selection));
        }
        let mut seen = FxHashSet::default();
        selection.chosen.retain(|choice| seen.insert(choice.listing.name.clone()));
        selection.skipped.retain(|skipped| seen.insert(skipped.name.clone()));
        selection
    }

    fn declared_additions(&self) -> FxHashMap<&Addition, (usize, TypeId)> {
        let declared = |id: TypeId| {
            let number = self.declarations[id]
                .name
                .as_ref()?
                .strip_prefix("layoutprobe_asked_")?
                .parse()
                .ok()?;
            Some((self.additions.accepted.get(number)?, (number, id)))
        };
        self.declarations.ids().filter_map(declared).collect()
    }

    fn refusal(&self, addition: &Addition) -> Reason {
        self.additions.refused.get(addition).cloned().map_or(Reason::Undescribed, Reason::Refused)
    }

    fn added(&self, name: String, addition: &Addition, (number, id): (usize, TypeId)) -> Choice {
        let resolved = self.declarations.resolve(id);
        let place = Some(&self.declarations[resolved])
            .filter(|_| self.declarations.keyword(resolved).is_some());
        let spelling =
            addition.declarations.is_empty().then(|| Spelling::plain(addition.expression.clone()));
        let (file, line) = place.map_or((None, None), |place| (place.file, place.line));
        let code = Some(Spelling::plain(format!("layoutprobe_asked_{number}")));
        // The typedef is ours, and no report may name it.
        let id = if let Shape::Typedef(of) = self.declarations[id].shape { of } else { id };
        Choice {
            listing: Listing { name, id, spelling, file, line, is_listed: true },
            code,
            is_asked: true,
        }
    }

    fn choose(&self, listing: &Listing, is_asked: bool, selection: &mut Selection) {
        let forcing = listing.spelling.as_ref();
        // A whole build has the instantiations that it uses.
        let forcing = forcing.filter(|_| {
            listing.awaits_instantiation(self.declarations) && (is_asked || !self.request.is_wide())
        });
        let forcing = forcing.map(|spelling| literal(&spelling.text));
        match (forcing, self.declarations.lacks_size(listing.id)) {
            (Some(addition), _) if !self.was_tried(&addition) => selection.pending.push(addition),
            // g++ shows a use of an alias template as a typedef, whose name is no type.
            (Some(_), _)
                if !is_asked && let Some(instance) = listing.instance(self.declarations) =>
            {
                self.choose(&instance, false, selection)
            }
            (_, Some(reason)) => {
                selection.skipped.push(Skipped { name: listing.name.clone(), reason })
            }
            _ => selection.chosen.push(Choice {
                listing: listing.clone(),
                code: listing.spelling.clone(),
                is_asked,
            }),
        }
    }

    fn was_tried(&self, addition: &Addition) -> bool {
        self.additions.accepted.contains(addition) || self.additions.refused.contains_key(addition)
    }

    /// Tries `text` as a name, an expression and a glob. Gives advice if it is none of them.
    fn select_asked(
        &self,
        text: &str,
        catalogue: &Catalogue,
        declared: &FxHashMap<&Addition, (usize, TypeId)>,
        selection: &mut Selection,
    ) -> Option<Advice> {
        let addition = expression(text);
        let exact = catalogue.find(self.declarations, text.trim_start_matches("::"));
        match (exact, declared.get(&addition)) {
            (Some(listing), _)
                if !listing.awaits_instantiation(self.declarations)
                    || !declared.contains_key(&addition) =>
            {
                self.choose(listing, true, selection);
            }
            (_, Some(found)) => match self.declarations.lacks_size(found.1) {
                Some(reason) => selection.skipped.push(Skipped { name: text.to_owned(), reason }),
                None => selection.chosen.push(self.added(text.to_owned(), &addition, *found)),
            },
            _ => {
                let matches =
                    catalogue.glob(text, |listing| !self.request.all && !self.is_own(listing.file));
                let points_to_type =
                    catalogue.find(self.declarations, text.trim_end_matches(['*', ' '])).is_some();
                // Naming an unknown tag would declare it.
                let words: Vec<&str> = text.split(' ').collect();
                let is_tag = words.len() == 2
                    && without_keyword(text) != text
                    && !text.contains(['*', '[', '{', '<']);
                if is_expression(text)
                    && !is_tag
                    && !self.was_tried(&addition)
                    && (matches.is_empty() || points_to_type)
                {
                    selection.pending.push(addition);
                } else if matches.is_empty() && !self.classes.answers(text) {
                    return Some(self.advice(text, catalogue, &addition));
                } else {
                    matches.into_iter().for_each(|listing| self.choose(listing, true, selection));
                }
            }
        }
        None
    }

    fn advice(&self, text: &str, catalogue: &Catalogue, addition: &Addition) -> Advice {
        let bare = without_keyword(text);
        let near = did_you_mean(
            bare,
            catalogue
                .listings
                .iter()
                .map(|listing| listing.name.as_str())
                .chain(self.classes.names()),
        );
        let is_compound = text.contains(['[', '<', '(']);
        let complaint = self.additions.refused.get(addition).filter(|_| is_compound);
        let complaint =
            complaint.map(|message| format!("; as an expression: {message}")).unwrap_or_default();
        let may_need_header = near.is_empty() && !text.contains(['*', '?']);
        let header = if may_need_header {
            "; a library type needs its header: --include HEADER"
        } else {
            ""
        };
        Advice { is_near: !near.is_empty(), text: format!("{near}{complaint}{header}") }
    }
}
