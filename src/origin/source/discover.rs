//! The second stage: compiles a source with debug info until every type that was asked for is in
//! it.

use std::path::{Path, PathBuf};

use super::compilation::Compilation;
use super::file_names::FileNames;
use super::measured::Unmatched;
use super::select::{self, Additions, Choice, Selection, Selector};
use super::stop::{Staged, Stop};
use super::trust::Trust;
use super::{borrowed_sizes, dependencies, dumped_bits};
use crate::config::Request;
use crate::context::Output;
use crate::decls::{self, Declarations, Embedding, Listing, Spelling};
use crate::error::{Error, Result};
use crate::layout::Wanted;
use crate::model::{Language, Reason, Skipped};
use crate::objc::Classes;
use crate::probe::{self, Addition, Blame};
use crate::{limits, objfile};

/// Each pass settles at least one type, and usually all.
const MOST_PASSES: usize = 12;
const NO_DEBUG_INFO: &str = "the compiler describes no unused types in its debug info: if it is a \
    wrapper that adds a flag such as -g0, name the compiler behind it with --target host@COMPILER";
/// The name of the object file, without its extension.
pub(super) const OBJECT: &str = "discover";

pub(super) struct Discovery {
    pub declarations: Declarations,
    pub additions: Vec<Addition>,
    pub wanted: Vec<Wanted>,
    pub skipped: Vec<Skipped>,
    pub unmatched: Unmatched,
}

impl Discovery {
    /// The wanted type that a report lists under `name`.
    pub fn wanted(&self, name: &str) -> Option<&Wanted> {
        let mut all =
            self.wanted.iter().flat_map(|root| [Some(root), root.otherwise.as_deref()]).flatten();
        all.find(|root| root.heading.name == name)
    }
}

/// `borrowed` are the folders of any stand-in library. `on_compiled` is called whenever a compile
/// has ended well, and a core comes free.
pub(super) fn discover(
    compilation: &Compilation,
    request: &Request,
    names: &FileNames<'_>,
    borrowed: &[PathBuf],
    classes: &Classes,
    mut on_compiled: impl FnMut() -> Result<()>,
) -> Staged<Discovery> {
    let (toolchain, is_cxx) = (&compilation.toolchain, compilation.is_cxx());
    let mut additions = Additions::default();
    let mut pending = select::first_additions(request, toolchain);
    for _ in 0..MOST_PASSES {
        additions.accept(pending);
        let source = [
            compilation.opening(),
            classes.completion(),
            probe::additions(&additions.accepted, is_cxx, true),
        ]
        .concat();
        let mut command = compilation.describer();
        command.args(compilation.skips_code);
        command.args(["-MD", "-MF"]).arg(compilation.workspace.path(dependencies::FILE_NAME));
        let needs_dump = toolchain.abilities().confuses_bit_fields;
        if needs_dump {
            command.args(toolchain.driver().dump_flags(&toolchain.identity, Path::new("-")));
        }
        let output = compilation.compile(command, OBJECT, &source)?;
        if !output.succeeded() {
            refuse_blamed(compilation, output, &source, &mut additions)?;
            pending = Vec::new();
            continue;
        }
        on_compiled()?;
        let mut declarations =
            decls::read(&objfile::read(&compilation.object_path(OBJECT))?, is_cxx)?;
        if needs_dump {
            dumped_bits::correct(&mut declarations, &toolchain.driver().read_dump(&output.stdout));
        }
        let is_start = |id| declarations[id].name.as_deref() == Some("layoutprobe_start");
        if !compilation.is_module && !declarations.ids().any(is_start) {
            return Err(Error::Toolchain(NO_DEBUG_INFO.to_owned()).into());
        }
        declarations.long_double_precision = toolchain.identity.number("__LDBL_MANT_DIG__");
        let own_files: Vec<bool> =
            declarations.files.iter().map(|file| names.is_own(file)).collect();
        let selector = Selector {
            request,
            declarations: &declarations,
            additions: &additions,
            own_files: &own_files,
            classes,
        };
        let mut selection = selector.select(toolchain);
        pending = std::mem::take(&mut selection.pending);
        if pending.is_empty() {
            if selection.chosen.len() > limits::TYPES {
                let limit = limits::TYPES;
                let message = format!(
                    "the source has more than the limit of {limit} types: narrow it with --type"
                );
                return Err(Error::Limit(message).into());
            }
            narrow(request, names, &declarations, &mut selection.chosen);
            skip_untrusted(compilation, &source, borrowed, &declarations, &mut selection)?;
            let Selection { chosen, skipped, unmatched, .. } = selection;
            let files: Vec<Option<String>> =
                declarations.files.iter().map(|file| names.of(file)).collect();
            let wanted = chosen
                .into_iter()
                .map(|choice| wanted(choice, request, &declarations, &files, toolchain.language))
                .collect();
            return Ok(Discovery {
                declarations,
                additions: additions.accepted,
                wanted,
                skipped,
                unmatched,
            });
        }
    }
    let message = format!("the types asked for still do not compile after {MOST_PASSES} tries");
    Err(Error::Probe(message).into())
}

/// Drops the additions that a failed compile blames. If it blames none, the source is at fault.
fn refuse_blamed(
    compilation: &Compilation,
    output: Output,
    source: &str,
    additions: &mut Additions,
) -> Staged<()> {
    let Blame { owners, includes_source } = probe::blame(&output.stderr, source);
    if owners.is_empty() || (includes_source && !compilation.compile_alone()?.succeeded()) {
        return Err(match output.stderr.contains("error") {
            true => Stop::Rejected(output.stderr),
            false => Error::Toolchain(format!("the compiler failed: {}", output.failure())).into(),
        });
    }
    for (number, message) in owners.into_iter().rev() {
        additions.refused.insert(additions.accepted.remove(number), message);
    }
    Ok(())
}

/// Applies `--under`, `--exclude` and `--contains`.
fn narrow(
    request: &Request,
    names: &FileNames<'_>,
    declarations: &Declarations,
    chosen: &mut Vec<Choice>,
) {
    let admitted: Vec<bool> =
        declarations.files.iter().map(|file| names.scope.admits(names.original(file))).collect();
    chosen.retain(|choice| choice.listing.file.is_none_or(|file| admitted[file]));
    if !request.contains.is_empty() {
        let mut embedding = Embedding::new(declarations, &request.contains);
        chosen.retain(|choice| embedding.holds_one(choice.listing.id));
    }
}

fn skip_untrusted(
    compilation: &Compilation,
    source: &str,
    borrowed: &[PathBuf],
    declarations: &Declarations,
    Selection { chosen, skipped, .. }: &mut Selection,
) -> Result<()> {
    let mut trust = Trust::new(declarations, borrowed, &compilation.toolchain);
    let ids = chosen.iter().map(|choice| choice.listing.id);
    let dependent = match borrowed {
        [] => Vec::new(),
        _ => borrowed_sizes::dependent_types(
            compilation,
            source,
            borrowed,
            declarations,
            ids.collect(),
        )?,
    };
    chosen.retain(|Choice { listing, .. }| {
        let doubt = trust
            .doubt(listing.id, 0)
            .or_else(|| dependent.contains(&listing.id).then_some(Reason::BorrowedSize));
        doubt.map(|reason| skipped.push(Skipped { name: listing.name.clone(), reason })).is_none()
    });
    Ok(())
}

fn wanted(
    Choice { listing, code, is_asked }: Choice,
    request: &Request,
    declarations: &Declarations,
    files: &[Option<String>],
    language: Language,
) -> Wanted {
    // Whoever asks for a library type by name wants to see inside it.
    let expands = request.expand
        || (is_asked && declarations.is_library_type(declarations.resolve(listing.id)));
    let want = |listing: Listing, spelling: Option<Spelling>| -> Wanted {
        let file = listing.file.and_then(|file| files[file].clone());
        Wanted { spelling, ..Wanted::new(declarations, listing, file, language, expands) }
    };
    let instance = listing.instance(declarations).filter(|_| !is_asked);
    let otherwise = instance.map(|instance| Box::new(want(instance.clone(), instance.spelling)));
    Wanted { otherwise, ..want(listing, code) }
}
