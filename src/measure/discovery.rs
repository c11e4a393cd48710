//! Compiles a source with debug info until every type that was asked for is in it.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, LazyLock};

use super::file_names::{FileNames, is_same_file};
use super::macros::Macros;
use super::select::{self, Additions, Selection, Selector};
use super::setup::Setup;
use super::{dependencies, diagnostics, supplement, traps};
use crate::context::Output;
use crate::decls::{self, Declarations, Entry, Spelling};
use crate::error::{Error, Result};
use crate::model::{Layout, Skipped};
use crate::objc::Classes;
use crate::probe::{self, Addition, Blame, Wanted};

use crate::{limits, objfile};

/// Each pass settles at least one type, and usually all.
const MOST_PASSES: usize = 12;

pub(super) struct Discovery {
    pub declarations: Declarations,
    pub additions: Vec<Addition>,
    pub wanted: Vec<Wanted>,
    pub skipped: Vec<Skipped>,
    pub unmatched: std::collections::BTreeMap<String, String>,
    macros: Arc<LazyMacros>,
}

type LazyMacros = LazyLock<Option<Macros>, Box<dyn FnOnce() -> Option<Macros> + Send>>;

impl Discovery {
    pub fn macros(&self) -> Option<&Macros> {
        Option::as_ref(&self.macros)
    }

    pub fn with_unknown_macros(self) -> Discovery {
        Discovery { macros: Arc::new(LazyLock::new(Box::new(|| None))), ..self }
    }

    /// The wanted type that a report lists under `name`.
    pub fn wanted(&self, name: &str) -> Option<&Wanted> {
        let mut all =
            self.wanted.iter().flat_map(|root| [Some(root), root.otherwise.as_deref()]).flatten();
        all.find(|root| root.heading.name == name)
    }
}

/// The declarations of the source, or the diagnostics of a source that does not compile.
/// `on_compiled` is called whenever a compile has ended well, and a core comes free.
pub(super) fn discover(
    setup: &Setup<'_>,
    classes: &Classes,
    mut on_compiled: impl FnMut() -> Result<()>,
) -> Result<Result<Discovery, String>> {
    let (request, is_cxx) = (setup.job.request, setup.toolchain.language.is_cxx());
    let mut additions = Additions::default();
    let mut wishes = select::first_wishes(request, &setup.toolchain);
    for _ in 0..MOST_PASSES {
        let mut seen: rustc_hash::FxHashSet<Addition> =
            additions.accepted.iter().cloned().collect();
        additions.accepted.extend(wishes.drain(..).filter(|wish| seen.insert(wish.clone())));
        let source = [
            probe::opening(&setup.toolchain, &setup.preamble),
            classes.completion(),
            probe::additions(&additions.accepted, is_cxx),
        ]
        .concat();
        let output = compile(setup, &source)?;
        if !output.succeeded() {
            let Blame { owners: blamed, includes_source } = probe::blame(&output.stderr);
            if blamed.is_empty() || (includes_source && !setup.compiles_alone()) {
                return if output.stderr.contains("error") {
                    Ok(Err(output.stderr))
                } else {
                    Err(diagnostics::compiler_failed(&output))
                };
            }
            let count = additions.accepted.len();
            for (number, message) in blamed.into_iter().rev().filter(|(number, _)| *number < count)
            {
                additions.refused.insert(additions.accepted.remove(number), message);
            }
            continue;
        }
        on_compiled()?;
        let macros = scan_macros_meanwhile(setup.workspace.path(dependencies::FILE_NAME));
        let mut declarations =
            decls::read(&objfile::read(&setup.workspace.path("discover.o"))?, is_cxx)?;
        declarations.long_double_precision = setup.toolchain.identity.number("__LDBL_MANT_DIG__");
        let own_files: Vec<bool> = declarations
            .files
            .iter()
            .map(|file| is_same_file(file, setup.path.as_deref()))
            .collect();
        let selector = Selector {
            request,
            declarations: &declarations,
            additions: &additions,
            own_files: &own_files,
            classes,
        };
        let mut selection = selector.select(&setup.toolchain);
        wishes = std::mem::take(&mut selection.wishes);
        if wishes.is_empty() {
            return conclude(setup, declarations, own_files, additions.accepted, selection, macros)
                .map(Ok);
        }
    }
    Err(Error::Probe(format!("the types asked for still do not compile after {MOST_PASSES} tries")))
}

/// Scans on another core while this one reads the debug info and plans.
fn scan_macros_meanwhile(dependency_file: PathBuf) -> Arc<LazyMacros> {
    let macros: Arc<LazyMacros> =
        Arc::new(LazyLock::new(Box::new(move || Macros::scan(&dependency_file))));
    let shared = macros.clone();
    // With no thread to spare, the first use scans.
    let _ = std::thread::Builder::new().spawn(move || shared.is_some());
    macros
}

fn compile(setup: &Setup<'_>, source: &str) -> Result<Output> {
    let mut command = compiler(setup);
    command.args(["-MD", "-MF"]).arg(setup.workspace.path(dependencies::FILE_NAME));
    setup.workspace.run(setup.add_files(&mut command, "discover", source)?)
}

/// The compiler, told to describe every type.
pub(super) fn compiler(setup: &Setup<'_>) -> Command {
    let toolchain = &setup.toolchain;
    let mut command = setup.compiler();
    command.args(toolchain.driver().debug_flags(&toolchain.identity));
    if !setup.job.request.extra_types.is_empty() && toolchain.language.is_cxx() {
        command.arg("-fno-access-control");
    }

    command
}

fn conclude(
    setup: &Setup<'_>,
    declarations: Declarations,
    own_files: Vec<bool>,
    additions: Vec<Addition>,
    selection: Selection,
    macros: Arc<LazyMacros>,
) -> Result<Discovery> {
    let Selection { chosen, mut skipped, unmatched, .. } = selection;
    let (request, unit) = (setup.job.request, setup.job.unit);
    if chosen.len() > limits::TYPES {
        return Err(Error::Limit(format!(
            "{} has more than the limit of {} types: narrow it with --type",
            unit.name,
            limits::TYPES
        )));
    }
    let mut names = FileNames::new(setup);
    let file_names: Vec<Option<String>> = declarations
        .files
        .iter()
        .zip(&own_files)
        .map(|(file, is_own)| names.of(file, *is_own))
        .collect();
    for (file, _) in declarations
        .files
        .iter()
        .zip(&own_files)
        .filter(|(file, is_own)| !**is_own && !file.starts_with("/usr"))
    {
        traps::check(
            &file.display().to_string(),
            &std::fs::read(file).unwrap_or_default(),
            "save it as UTF-8",
        )?;
    }
    let mut trust = supplement::Trust::new(&declarations, &setup.supplements, &setup.toolchain);
    let mut wanted = Vec::with_capacity(chosen.len());
    for select::Choice { entry, code, is_asked } in chosen {
        if let Some(reason) = trust.doubt(entry.id, 0) {
            skipped.push(Skipped { name: entry.name, reason: reason.into() });
            continue;
        }
        // Whoever asks for a library type by name wants to see inside it.
        let expands = request.expand
            || (is_asked && declarations.is_library_type(declarations.resolve(entry.id)));
        let want = |entry: Entry, spelling: Option<Spelling>| -> Wanted {
            let file = entry.file.and_then(|file| file_names[file].clone());
            let heading = Layout {
                type_key: declarations.key(entry.id).filter(|key| *key != entry.name),
                enumerators: declarations.enumerators(entry.id).map(<[_]>::to_vec),
                name: entry.name,
                language: setup.toolchain.language,
                spelling: entry.spelling.map(|spelling| spelling.text),
                line: entry.line.filter(|_| file.is_some()),
                file,
                ..Layout::default()
            };
            Wanted { heading, id: entry.id, spelling, expands, otherwise: None }
        };
        let instance = entry.instance(&declarations).filter(|_| !is_asked);
        let otherwise =
            instance.map(|instance| Box::new(want(instance.clone(), instance.spelling)));
        wanted.push(Wanted { otherwise, ..want(entry, code) });
    }
    Ok(Discovery { declarations, additions, wanted, skipped, unmatched, macros })
}
