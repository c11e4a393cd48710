//! The one path from an image's declarations to a target's report.

use std::path::Path;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::image::{Image, Part};
use super::machine::Machine;
use super::select::{Choice, Selection, select};
use crate::config::Request;
use crate::context::Context;
use crate::decls::{Shape, TypeId};
use crate::error::{Error, Result};
use crate::layout::{self, Wanted};
use crate::limits;
use crate::model::{
    Compiler, Family, Layout, Note, Origin, Reason, Skipped, TargetReport, TypeClass,
    memory_changes,
};
use crate::origin::scope::Scope;
use crate::origin::source::Measured;

/// The types in one batch share the work on their bases and their members' types.
const BATCH: usize = 256;

/// The distinct layouts of one architecture of one binary.
pub(crate) struct Extracted {
    pub measured: Measured,
    /// The names of its compile units.
    pub units: Vec<String>,
    /// For each layout of the report, the units that have it, as places in `units`.
    pub users: Vec<Vec<u32>>,
}

pub(super) fn extract(
    context: &Context,
    request: &Request,
    name: &str,
    image: Image,
) -> Result<Extracted> {
    let Image { machine, compilers, units, mut parts, mut notes, failed } = image;
    parts.iter_mut().for_each(|part| part.declarations.remember_names());
    let scope = context.once("binaries".to_owned(), || Scope::new(request, &context.folder))?;
    let Selection { chosen, mut skipped, unmatched } = select(request, &scope, &parts);
    if chosen.len() > limits::TYPES {
        return Err(Error::Limit(format!(
            "{name} has more than the limit of {} types: narrow it with --type",
            limits::TYPES
        )));
    }
    let batches =
        Vec::from_iter(chosen.chunk_by(|a, b| a.0 == b.0).flat_map(|run| run.chunks(BATCH)));
    let build = |batch: &&[Choice]| match request.cancel.is_cancelled() {
        true => Vec::new(),
        false => layouts(request, &machine, &parts[batch[0].0], batch, &context.folder),
    };
    let built: Vec<_> = batches.par_iter().map(build).collect();
    let mut distinct = Distinct::default();
    for ((part, listing), layout) in chosen.iter().zip(built.into_iter().flatten()) {
        let Part { declarations, units, .. } = &parts[*part];
        let users = units.get(&declarations.resolve(listing.id)).map_or(&[][..], Vec::as_slice);
        match layout {
            Ok(layout) => distinct.add(layout, users),
            Err(reason) => skipped.push(Skipped { name: listing.name.clone(), reason }),
        }
    }
    let mut seen = FxHashSet::default();
    skipped.retain(|entry| seen.insert((entry.name.clone(), entry.reason.clone())));
    notes.insert(0, Note::DebugInfoOnly);
    let mut compilers = compilers.into_iter();
    let unknown = || Compiler { family: Family::Other, ..Compiler::default() };
    let report = TargetReport {
        target: machine.triple.clone(),
        triple: machine.triple,
        abi: machine.abi,
        origin: Origin::Binary(name.to_owned()),
        binary: true,
        sources: vec![name.to_owned()],
        compiler: compilers.next().unwrap_or_else(unknown),
        other_compilers: compilers.collect(),
        byte_order: machine.byte_order,
        // CodeView has one `char` for both signs, and older BTF marks no `char` as signed.
        char_signed: is_char_signed(&parts).filter(|is_signed| {
            !notes.contains(&Note::CodeView) && (*is_signed || !notes.contains(&Note::Btf))
        }),
        pointer_size: machine.pointer_size,
        notes,
        types: distinct.layouts,
        skipped,
        failed,
        ..TargetReport::default()
    };
    // Freeing a large program's declarations takes a while, and nothing waits for it.
    rayon::spawn(move || drop(parts));
    Ok(Extracted {
        measured: Measured { report, unmatched, ..Measured::default() },
        units: units.iter().map(|unit| short(Path::new(unit), &context.folder)).collect(),
        users: distinct.users,
    })
}

fn layouts(
    request: &Request,
    machine: &Machine,
    part: &Part,
    batch: &[Choice],
    here: &Path,
) -> Vec<Result<Layout, Reason>> {
    let declarations = &part.declarations;
    let want = |(_, listing): &Choice| {
        let file = listing.file.map(|file| declarations.files[file].as_path());
        let file = file.filter(|file| !file.as_os_str().is_empty()).map(|file| short(file, here));
        let expands = request.expand
            || (!request.types.is_empty()
                && declarations.is_library_type(declarations.resolve(listing.id)));
        Wanted::new(declarations, listing.clone(), file, part.language, expands)
    };
    let wanted = Vec::from_iter(batch.iter().map(want));
    layout::unprobed(declarations, &wanted, machine.abi, machine.byte_order, machine.pointer_size)
}

/// A file beneath the current folder is named from there.
fn short(file: &Path, here: &Path) -> String {
    let inside = file.strip_prefix(here).ok().filter(|_| here.parent().is_some());
    inside.unwrap_or(file).display().to_string()
}

/// None unless some unit describes plain `char`, and all that do agree.
fn is_char_signed(parts: &[Part]) -> Option<bool> {
    let mut signs = parts.iter().flat_map(|Part { declarations, .. }| {
        declarations.ids().filter_map(|id: TypeId| match &declarations[id].shape {
            Shape::Basic(class @ (TypeClass::Signed | TypeClass::Unsigned), _)
                if declarations[id].name.as_deref() == Some("char") =>
            {
                Some(*class == TypeClass::Signed)
            }
            _ => None,
        })
    });
    let first = signs.next()?;
    signs.all(|sign| sign == first).then_some(first)
}

/// Two languages or compilers describe one declaration in other words, and it is listed once.
#[derive(Default)]
struct Distinct {
    layouts: Vec<Layout>,
    users: Vec<Vec<u32>>,
    by_name: FxHashMap<String, Vec<usize>>,
}

impl Distinct {
    fn add(&mut self, layout: Layout, users: &[u32]) {
        let namesakes = self.by_name.entry(layout.name.clone()).or_default();
        let is_same = |known: &Layout| {
            (&known.file, known.line, known.size) == (&layout.file, layout.line, layout.size)
                && memory_changes([known, &layout], [None; 2]).is_empty()
        };
        if let Some(index) = namesakes.iter().find(|index| is_same(&self.layouts[**index])) {
            let all = &mut self.users[*index];
            all.extend(users);
            all.sort_unstable();
            all.dedup();
        } else {
            namesakes.push(self.layouts.len());
            self.layouts.push(layout);
            self.users.push(users.to_vec());
        }
    }
}
