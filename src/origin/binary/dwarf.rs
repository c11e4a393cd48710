//! The images of a binary whose debug info is DWARF.

use std::path::PathBuf;
use std::sync::Arc;

use object::{BinaryFormat, Object};
use rustc_hash::FxHashMap;
use typed_arena::Arena;

use super::companions::{Finder, Unread, with_suffix};
use super::image::{Image, Part};
use super::input::Input;
use super::machine::Machine;
use super::members::{self, Member, Shelf, damaged};
use super::{producer, select, unstated, virtual_bases};
use crate::config::{Event, Request};
use crate::context::Context;
use crate::decls::read::dwarf::{Program, Reading, Sheet, Skeleton};
use crate::error::{Error, Result};
use crate::model::{FailedUnit, Family, Note};
use crate::objfile::{DebugSections, has_dwarf};
use crate::words::some_of;

/// More folders of debug files, written like `PATH`.
const FOLDERS: &str = "LAYOUTPROBE_DEBUG_DIRS";

pub(super) fn images(context: &Context, request: &Request, input: &Input) -> Result<Vec<Image>> {
    let shelf = Shelf::new();
    let folders = context.variable(FOLDERS).into_iter().flat_map(std::env::split_paths).collect();
    let finder = Finder { shelf: &shelf, folders };
    let mut groups: Vec<Vec<Member<'_>>> = Vec::new();
    for member in members::members(&shelf, &input.bytes, &input.name, &input.path)? {
        let kind = |own: &Member<'_>| (own.file.architecture(), own.file.is_little_endian());
        match groups.iter_mut().find(|group| kind(&group[0]) == kind(&member)) {
            Some(group) => group.push(member),
            None => groups.push(vec![member]),
        }
    }
    if groups.is_empty() {
        let name = &input.name;
        return Err(Error::Input(format!(
            "{name} holds no object file: if it holds LLVM bitcode, name the linked binary"
        )));
    }
    groups.iter().map(|group| image(request, &finder, &input.name, group)).collect()
}

/// `group` is one binary, or the members of an archive that are for one machine.
fn image<'a>(
    request: &Request,
    finder: &Finder<'a>,
    name: &str,
    group: &[Member<'a>],
) -> Result<Image> {
    let (others, sections) = (Arena::new(), Arena::new());
    let mut loader = Loader {
        request,
        finder,
        others: &others,
        sections: &sections,
        reading: Reading::default(),
        notes: Vec::new(),
        unread: Vec::new(),
    };
    let mut holders = Vec::new();
    for member in group {
        let described = loader.described(member)?;
        for debug in &described {
            loader.add(debug)?;
            let is_mapped = debug.file.kind() == object::ObjectKind::Relocatable;
            holders.push((if is_mapped { &debug.file } else { &member.file }, &debug.file));
        }
        if described.is_empty() && member.entry.is_some() {
            loader.unread.push((member.name.clone(), Unread::NoDebugInfo));
        }
    }
    let scan = |reading: &mut Reading<'_>| {
        reading.scan(&request.cancel).map_err(|cause| damaged(name, cause))
    };
    let skeletons = scan(&mut loader.reading)?;
    if !skeletons.is_empty() {
        loader.add_split(&group[0], &skeletons)?;
        scan(&mut loader.reading)?;
    }
    let Loader { reading, mut notes, unread, .. } = loader;
    let Program { units, parts } = reading.finish(select::may_matter(request));
    let (bare, lost): (Vec<_>, Vec<_>) =
        unread.iter().partition(|own| own.1 == Unread::NoDebugInfo);
    let bare = Vec::from_iter(bare.iter().map(|(file, _)| file.as_str()));
    notes.extend((!bare.is_empty()).then(|| Note::NoDebugInfo(some_of(&bare, 3))));
    let failure = |(file, why): &(String, Unread)| FailedUnit {
        file: file.clone(),
        reason: format!("it has part of the debug info of {name}, and is {why}"),
    };
    let failed = lost.into_iter().map(failure).collect();
    if parts.iter().all(|part| part.declarations.types.len() < 2) {
        return Err(undescribed(name, &group[0], !holders.is_empty(), &unread));
    }
    let machine = Machine::of(&group[0].file);
    let compilers = producer::compilers(
        units
            .iter()
            .filter(|unit| !unit.producer.starts_with("GNU AS"))
            .map(|unit| (&*unit.producer, unit.language)),
    );
    let has_clang = compilers.iter().any(|compiler| compiler.family == Family::Clang);
    let parts = parts.into_iter().map(|mut part| {
        unstated::settle(&mut part.declarations, &machine, has_clang);
        virtual_bases::place(&mut part.declarations, &holders, machine.pointer_size);
        Part {
            language: part.language,
            declarations: part.declarations,
            units: part.units,
            inherited: 0,
        }
    });
    let (parts, units) = (parts.collect(), units.into_iter().map(|unit| unit.name).collect());
    Ok(Image { machine, compilers, units, parts, notes, failed })
}

struct Loader<'l, 'a> {
    request: &'l Request,
    finder: &'l Finder<'a>,
    others: &'l Arena<Member<'a>>,
    sections: &'l Arena<DebugSections<'a>>,
    reading: Reading<'l>,
    notes: Vec<Note>,
    unread: Vec<(String, Unread)>,
}

impl<'l, 'a> Loader<'l, 'a> {
    fn keep(&self, other: Member<'a>) -> &'l Member<'a> {
        self.request.observer.tell(Event::Read(&other.path));
        self.others.alloc(other)
    }

    /// The files that have the debug info of `member`.
    fn described(&mut self, member: &'l Member<'a>) -> Result<Vec<&'l Member<'a>>> {
        if has_dwarf(&member.file, false) || has_dwarf(&member.file, true) {
            return Ok(vec![member]);
        }
        if member.entry.is_none()
            && let Some(debug) = self.finder.debug_file(member)?
        {
            self.notes.push(Note::DebugFile(debug.name.clone()));
            return Ok(vec![self.keep(debug)]);
        }
        let mut found = Vec::new();
        for object in self.finder.mapped_objects(member) {
            match object {
                Ok(object) => found.push(self.keep(object)),
                Err(problem) => self.unread.push(problem),
            }
        }
        Ok(found)
    }

    fn sheets(&self, member: &Member<'a>, is_split: bool) -> Result<Vec<Sheet<'l>>> {
        let sections = DebugSections::load(&member.file, is_split);
        let sections = self.sections.alloc(sections.map_err(|cause| damaged(&member.name, cause))?);
        Sheet::all(sections).map_err(|cause| damaged(&member.name, cause))
    }

    fn take(&mut self, member: &Member<'a>, sheets: Vec<Sheet<'l>>) -> Result<usize> {
        self.reading.add(sheets).map_err(|cause| damaged(&member.name, cause))
    }

    fn add(&mut self, debug: &Member<'a>) -> Result<()> {
        let mut sheets = self.sheets(debug, !has_dwarf(&debug.file, false))?;
        if let Some(shared) = self.finder.shared_file(debug)? {
            let shared = self.keep(shared);
            let own = self.sheets(shared, false)?;
            let dwarf = self.sheets(shared, false)?.pop().map(|sheet| Arc::new(sheet.dwarf));
            let number = self.take(shared, own)?;
            for sheet in &mut sheets {
                (sheet.shared, sheet.dwarf.sup) = (Some(number), dwarf.clone());
            }
        }
        self.take(debug, sheets).map(drop)
    }

    /// Adds the `.dwp` file beside the binary, and for the units that it lacks their `.dwo` files.
    fn add_split(&mut self, binary: &Member<'a>, skeletons: &[Skeleton]) -> Result<()> {
        let mut lacking: FxHashMap<u64, &Skeleton> =
            skeletons.iter().map(|own| (own.id, own)).collect();
        let real = binary.path.canonicalize().unwrap_or_else(|_| binary.path.clone());
        let packages = [&binary.path, &real].map(|path| with_suffix(path, ".dwp"));
        let package = packages.into_iter().find(|path| path.is_file());
        if let Some(path) = &package {
            self.add_split_file(path, &mut lacking)?;
        }
        let beside = real.with_file_name("");
        for Skeleton { id, folder, file, .. } in skeletons {
            let alone = PathBuf::from(file.file_name().unwrap_or_default());
            let paths = [
                folder.join(file),
                beside.join(folder).join(file),
                beside.join(file),
                beside.join(alone),
            ];
            let mut problem =
                package.as_ref().map(|path| (path.display().to_string(), Unread::OtherBuild));
            for path in paths.iter().filter(|path| path.is_file()) {
                if lacking.contains_key(id) {
                    self.add_split_file(path, &mut lacking)?;
                    problem = Some((path.display().to_string(), Unread::OtherBuild));
                }
            }
            if lacking.remove(id).is_some() {
                self.unread
                    .push(problem.unwrap_or((paths[0].display().to_string(), Unread::Missing)));
            }
        }
        Ok(())
    }

    /// Adds a file of split debug info if it has a unit that is lacking, and only such units of it.
    fn add_split_file(
        &mut self,
        path: &std::path::Path,
        lacking: &mut FxHashMap<u64, &Skeleton>,
    ) -> Result<()> {
        for member in members::open(self.finder.shelf, path)? {
            let member = self.keep(member);
            let mut sheets = self.sheets(member, true)?;
            let mut is_foreign = false;
            sheets.retain_mut(|sheet| {
                let Some(id) = sheet.split_id() else { return true };
                sheet.skeleton = lacking.remove(&id).map(|skeleton| skeleton.unit);
                is_foreign |= sheet.skeleton.is_none();
                sheet.skeleton.is_some()
            });
            // The type units of a package stand apart from the units that they came with.
            if let Some(first) = sheets.iter().find_map(|sheet| sheet.skeleton) {
                sheets.retain(|sheet| sheet.skeleton.is_some() || !is_foreign);
                sheets.iter_mut().for_each(|sheet| sheet.skeleton = sheet.skeleton.or(Some(first)));
                self.take(member, sheets)?;
            }
        }
        Ok(())
    }
}

/// What to do about a binary that describes no type.
fn undescribed(
    name: &str,
    first: &Member<'_>,
    has_units: bool,
    unread: &[(String, Unread)],
) -> Error {
    let file = &first.file;
    let link = file.gnu_debuglink().ok().flatten().map(|(name, _)| String::from_utf8_lossy(name));
    let id = file.build_id().ok().flatten().map(|id| format!(" (build id {})", hex::encode(id)));
    let advice = match (unread.iter().find(|(_, why)| *why != Unread::NoDebugInfo), link) {
        (Some((other, why)), _) => format!("its types are in {other}, which is {why}"),
        _ if has_units => "it has only line tables, or uses no type: build it with -g".to_owned(),
        (_, Some(link)) => format!(
            "it was stripped, and its debug file {link}{} is not here. Install its debug package, \
             such as NAME-dbgsym or NAME-debuginfo, or give that file's folder in {FOLDERS}",
            id.unwrap_or_default()
        ),
        _ if file.format() == BinaryFormat::MachO => {
            "build it with -g and do not strip it, or name its dSYM bundle".to_owned()
        }
        _ => "build it with -g and do not strip it, or name its separate debug file".to_owned(),
    };
    Error::Input(format!("{name} has no debug info about types: {advice}"))
}
