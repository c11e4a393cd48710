//! Scans a program's units side by side, and keeps one copy of each distinct node.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use gimli::{AttributeValue, DwLang, UnitHeader, UnitRef, UnitType};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::definitions;
use super::digest::{Digest, Digests};
use super::files::{self, Pieces, Table};
use super::graph::{Graph, Link, Node};
use super::scan::{self, Scope, Scratch};
use super::sheet::{self, Addresses, Sheet, Signatures};
use crate::config::Cancel;
use crate::model::Language;
use crate::objfile::Reader;

/// A unit whose types are in a file of split debug info.
#[derive(Clone)]
pub(crate) struct Skeleton {
    /// Its place among the units.
    pub unit: usize,
    pub id: u64,
    pub folder: PathBuf,
    pub file: PathBuf,
}

/// What is left of a unit once it is scanned.
#[derive(Default)]
pub(super) struct Scanned<'a> {
    pub start: u64,
    pub name: String,
    pub producer: &'a [u8],
    pub language: Option<Language>,
    /// Whether it holds types for other units, and is no source's own.
    pub is_shared: bool,
    /// The addresses in other units that it imports or refers to.
    pub uses: Vec<u64>,
    /// The offset of each of its entries, with the merged node.
    pub nodes: Vec<(u32, u32)>,
    skeleton: Option<Skeleton>,
}

#[derive(Default)]
pub(super) struct Merged<'a> {
    pub graph: Graph<'a>,
    by_digest: FxHashMap<Digest, u32>,
}

#[derive(Default)]
pub(super) struct Files<'a> {
    pub paths: Vec<PathBuf>,
    by_path: FxHashMap<PathBuf, u32>,
    by_pieces: FxHashMap<Pieces<'a>, u32>,
}

struct Job<'a> {
    file: usize,
    sheet: usize,
    header: UnitHeader<Reader<'a>>,
}

/// A program whose files are being read.
#[derive(Default)]
pub(crate) struct Reading<'a> {
    sheets: Vec<Sheet<'a>>,
    file_count: usize,
    jobs: Vec<Job<'a>>,
    signatures: Signatures,
    /// In the order of their addresses, like the jobs.
    pub(super) units: Vec<Scanned<'a>>,
    pub(super) merged: Mutex<Merged<'a>>,
    pub(super) files: Mutex<Files<'a>>,
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Reading<'a> {
    /// Takes the sheets of one file, and gives the number of the first.
    pub fn add(&mut self, sheets: Vec<Sheet<'a>>) -> gimli::Result<usize> {
        let (first, file) = (self.sheets.len(), self.file_count);
        self.file_count += 1;
        for own in sheets {
            let sheet = self.sheets.len();
            for header in own.headers()? {
                if let UnitType::Type { type_signature, type_offset }
                | UnitType::SplitType { type_signature, type_offset } = header.type_()
                {
                    let address =
                        sheet::start_of(&header, sheet).wrapping_add(type_offset.0 as u64);
                    self.signatures.entry((file, type_signature.0)).or_insert(address);
                }
                self.jobs.push(Job { file, sheet, header });
            }
            self.sheets.push(own);
        }
        Ok(first)
    }

    /// Scans the units that were added since the last call, and gives the skeletons among them.
    pub fn scan(&mut self, cancel: &Cancel) -> gimli::Result<Vec<Skeleton>> {
        let next = AtomicUsize::new(self.units.len());
        let work = |_: usize| {
            let (mut scratch, mut done) = (Scratch::default(), Vec::new());
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                if index >= self.jobs.len() || cancel.is_cancelled() {
                    return done;
                }
                done.push((index, self.scan_unit(index, &mut scratch)));
            }
        };
        let workers = (0..rayon::current_num_threads()).into_par_iter().with_max_len(1);
        let mut done: Vec<_> = workers.flat_map_iter(work).collect();
        done.sort_unstable_by_key(|(index, _)| *index);
        let mut skeletons = Vec::new();
        for (_, unit) in done {
            let mut unit = unit?;
            skeletons.extend(unit.skeleton.take());
            self.units.push(unit);
        }
        Ok(skeletons)
    }

    fn scan_unit(&self, index: usize, scratch: &mut Scratch<'a>) -> gimli::Result<Scanned<'a>> {
        let Job { file, sheet, header } = self.jobs[index];
        let Sheet { dwarf, shared, .. } = &self.sheets[sheet];
        let unit = dwarf.unit(header)?;
        let unit = unit.unit_ref(dwarf);
        let addresses = Addresses::new(&header, sheet, *shared, file, &self.signatures);
        let (mut scanned, language) = heading(unit, index)?;
        let scope = if scanned.is_shared { Scope::Shared } else { Scope::Types };
        scan::scan(unit, addresses, scope, language, scratch)?;
        let graph = &mut scratch.graph;
        self.number_files(unit, index, &mut scanned, graph)?;
        definitions::follow_specifications(graph);
        definitions::name_the_tagless(graph);
        scanned.start = addresses.start;
        scanned.uses = scratch.imports.clone();
        graph.relink(|link| {
            scanned.uses.extend(link.address());
            link
        });
        scanned.uses.sort_unstable();
        scanned.uses.dedup();
        let seed = scanned.language.map_or(u8::MAX, |language| language as u8);
        let mut digests = Digests::new(graph, seed, addresses.start);
        let links = (0..graph.nodes.len() as u32).map(Link::to);
        let digests = Vec::from_iter(links.map(|link| digests.whole(link)));
        let numbers = lock(&self.merged).absorb(graph, &digests);
        scanned.nodes = graph.nodes.iter().map(|node| node.offset).zip(numbers).collect();
        Ok(scanned)
    }

    /// Replaces the unit's numbers for its files with the program's.
    fn number_files(
        &self,
        unit: UnitRef<'_, Reader<'a>>,
        index: usize,
        scanned: &mut Scanned<'a>,
        graph: &mut Graph<'a>,
    ) -> gimli::Result<()> {
        let mut table = Table::of(unit);
        let companion = match table.header.is_none() || table.folder.is_empty() {
            true => self.companion(index, table.header.map(|header| header.offset().0)),
            false => None,
        };
        let dwarf = companion.map(|job| &self.sheets[job.sheet].dwarf);
        let outer = companion.zip(dwarf).map(|(job, dwarf)| dwarf.unit(job.header)).transpose()?;
        let own_program;
        if let Some(outer) =
            outer.as_ref().zip(dwarf).map(|(unit, dwarf)| Table::of(unit.unit_ref(dwarf)))
        {
            table = if table.header.is_some() {
                Table { folder: outer.folder, ..table }
            } else {
                outer
            };
        } else if table.header.is_none() && scanned.producer.starts_with(b"GNU") {
            // gcc repeats the skeleton's table in a split file.
            let (start, width) = (gimli::DebugLineOffset(0), unit.header.address_size());
            own_program =
                unit.dwarf.debug_line.program(start, width, unit.comp_dir, unit.name).ok();
            table.header = own_program.as_ref().map(|program| program.header());
        }
        let name = unit.name.map_or(&[][..], |name| name.slice());
        scanned.name =
            files::normal(&files::joined([table.folder, &[], name])).display().to_string();
        let mut numbers = vec![0; table.len() + 1];
        for node in &mut graph.nodes {
            node.file = if (node.file as usize) < numbers.len() { node.file } else { 0 };
            numbers[node.file as usize] = 1;
        }
        numbers[0] = 0;
        let used = (1..numbers.len()).filter(|number| numbers[*number] != 0);
        let used = Vec::from_iter(used.map(|number| (number, table.get(number - 1))));
        let mut known = lock(&self.files);
        for (number, pieces) in used {
            numbers[number] = pieces.map_or(0, |pieces| known.number(pieces));
        }
        drop(known);
        graph.nodes.iter_mut().for_each(|node| node.file = numbers[node.file as usize]);
        Ok(())
    }

    /// The unit that has the folder or the table of files that a split unit or a type unit lacks.
    fn companion(&self, index: usize, lines: Option<usize>) -> Option<&Job<'a>> {
        let job = &self.jobs[index];
        let sheet = &self.sheets[job.sheet];
        if let Some(skeleton) = sheet.skeleton {
            return self.jobs.get(skeleton);
        }
        let lines = lines.filter(|_| matches!(job.header.type_(), UnitType::Type { .. }))?;
        let owners = sheet.line_owners.get_or_init(|| {
            let own = self.jobs.iter().enumerate().filter(|(_, other)| {
                other.sheet == job.sheet && other.header.type_() == UnitType::Compilation
            });
            let start = |job: &Job<'a>| {
                Some(sheet.dwarf.unit(job.header).ok()?.line_program?.header().offset().0)
            };
            own.filter_map(|(index, job)| Some((start(job)?, index))).collect()
        });
        self.jobs.get(*owners.get(&lines)?)
    }
}

/// What a unit's first entry says.
fn heading<'a>(
    unit: UnitRef<'_, Reader<'a>>,
    index: usize,
) -> gimli::Result<(Scanned<'a>, Option<DwLang>)> {
    let root = unit.entry(unit.header.root_offset())?;
    let text = |value: AttributeValue<Reader<'a>>| Some(unit.attr_string(value).ok()?.slice());
    let code = match root.attr_value(gimli::DW_AT_language) {
        Some(AttributeValue::Language(code)) => Some(code),
        _ => None,
    };
    let split =
        [gimli::DW_AT_dwo_name, gimli::DW_AT_GNU_dwo_name].map(|name| root.attr_value(name));
    let split = split.into_iter().flatten().next().and_then(text).zip(unit.dwo_id);
    let path = |text: &[u8]| PathBuf::from(String::from_utf8_lossy(text).into_owned());
    let skeleton = split.filter(|_| unit.dwarf.file_type == gimli::DwarfFileType::Main);
    let is_shared = [gimli::DW_TAG_partial_unit, gimli::DW_TAG_type_unit].contains(&root.tag());
    let scanned = Scanned {
        producer: root.attr_value(gimli::DW_AT_producer).and_then(text).unwrap_or_default(),
        language: code.map(language).or((!is_shared).then_some(Language::Other)),
        is_shared,
        skeleton: skeleton.map(|(file, id)| Skeleton {
            unit: index,
            id: id.0,
            folder: path(unit.comp_dir.map_or(&[], |folder| folder.slice())),
            file: path(file),
        }),
        ..Scanned::default()
    };
    Ok((scanned, code))
}

/// The codes are those of dwarfstd.org, some of which are newer than gimli's names.
fn language(code: DwLang) -> Language {
    match code.0 {
        0x01 | 0x02 | 0x0c | 0x15 | 0x1d | 0x2c | 0x3e => Language::C,
        0x04 | 0x19 | 0x1a | 0x21 | 0x2a | 0x2b | 0x3a => Language::Cxx,
        0x10 => Language::ObjC,
        0x11 => Language::ObjCxx,
        0x16 => Language::Go,
        0x1c => Language::Rust,
        _ => Language::Other,
    }
}

impl<'a> Files<'a> {
    /// Files count from 1.
    fn number(&mut self, pieces: Pieces<'a>) -> u32 {
        *self.by_pieces.entry(pieces).or_insert_with(|| {
            *self.by_path.entry(files::normal(&files::joined(pieces))).or_insert_with_key(|path| {
                self.paths.push(path.clone());
                self.paths.len() as u32
            })
        })
    }
}

impl<'a> Merged<'a> {
    /// Copies the nodes of `unit` that are new, and gives the merged number of each.
    fn absorb(&mut self, unit: &Graph<'a>, digests: &[Digest]) -> Vec<u32> {
        let (first, mut new) = (self.graph.nodes.len() as u32, Vec::new());
        let number = |(index, digest): (usize, &Digest)| {
            *self.by_digest.entry(*digest).or_insert_with(|| {
                new.push(index);
                first + new.len() as u32 - 1
            })
        };
        let numbers = Vec::from_iter(digests.iter().enumerate().map(number));
        let renumber = |link: &mut Link| {
            *link = link.node().map_or(*link, |node| Link::to(numbers[node as usize]));
        };
        let Graph { nodes, parts } = &mut self.graph;
        for index in new {
            // A declaration has the digest of its definition.
            let own =
                unit.get(unit.definition(Link::to(index as u32))).unwrap_or(&unit.nodes[index]);
            let start = parts.len();
            parts.extend(unit.parts_of(own));
            parts[start..].iter_mut().filter_map(|part| part.link()).for_each(renumber);
            let mut node = Node { parts: start as u32..parts.len() as u32, ..own.clone() };
            node.links().into_iter().for_each(renumber);
            nodes.push(node);
        }
        numbers
    }
}
