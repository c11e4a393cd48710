//! Builds and runs the programs that make the objects.

use askama::Template;
use rustc_hash::FxHashMap;

use super::libraries;
use super::settings::{self, Setting};
use crate::config::{Live, Request};
use crate::context::Output;
use crate::decls::Spelling;
use crate::error::{Error, Result};
use crate::limits;
use crate::model::{Layout, Member, MemberKind, Note, Reason, TypeKind};
use crate::objfile::{self, Sealing};
use crate::origin::source::alterations::Alterations;
use crate::origin::source::answer::Answerer;
use crate::origin::source::ask::Asker;
use crate::origin::source::discover::Discovery;
use crate::probe::{self, Owner, Printed, Program, Typedef};
use crate::toolchain::{Execution, Machine, System, Toolchain};

/// What the probe prints in place of a setting's number when the helper class has a virtual base
/// elsewhere.
const MOVED: u64 = 1 << 30;

/// How an object comes to be.
#[derive(Clone, Copy, PartialEq)]
enum Making {
    Zeroed,
    /// Zeroed, with its vptrs set by the destructor of a derived class.
    Helper,
    Constructed,
}

#[derive(Clone)]
struct Object<'a> {
    /// Its place among the layouts, and among the objects of the present program.
    layout: usize,
    number: usize,
    spelling: &'a Spelling,

    room: u64,
    align: u64,
    making: Making,
    settings: Vec<Setting>,
    /// Each vptr's offset and number of slots.
    vptrs: Vec<(u64, usize)>,
    /// Each virtual base's offset.
    virtual_bases: Vec<u64>,
}

impl Object<'_> {
    fn words_before_slots(&self) -> usize {
        self.virtual_bases.len()
            + self.vptrs.iter().find(|(offset, _)| *offset == 0).map_or(0, |(_, slots)| *slots)
    }
}

#[derive(Template)]
#[template(path = "live.c", escape = "none")]
struct Source<'a> {
    objects: &'a [Object<'a>],
    is_cxx: bool,
    constructs: bool,
}

/// Refuses a request for live objects where nothing runs.
pub(in crate::origin::source) fn check(
    request: &Request,
    toolchain: &Toolchain,
    execution: &Execution,
) -> Result<()> {
    match execution.why_not_run().filter(|_| request.live.is_some()) {
        Some(reason) => Err(Error::Input(format!(
            "a live object needs a probe that runs, and on {} none does: {reason}",
            toolchain.label
        ))),
        None => Ok(()),
    }
}

/// Adds what a live object shows to each layout, or a note on why it has none.
pub(in crate::origin::source) fn capture(
    asker: Asker<'_>,
    answerer: Answerer<'_>,
    live: &Live,
    found: &Discovery,
    alterations: Alterations,
    layouts: &mut [Layout],
) -> Result<()> {
    let (Some(machine), is_cxx) = (answerer.execution.machine(), asker.compilation.is_cxx()) else {
        return Ok(());
    };
    let mut objects = Vec::new();
    for (index, layout) in
        layouts.iter_mut().enumerate().filter(|(_, layout)| layout.kind != TypeKind::Interface)
    {
        match plan(
            is_cxx,
            live,
            index,
            layout,
            found.wanted(&layout.name).and_then(|root| root.spelling.as_ref()),
        )? {
            Ok(object) => objects.extend(object),
            Err(reason) => layout.notes.push(Note::NoLiveObject(reason)),
        }
    }
    if let Some((member, _)) = live
        .set
        .iter()
        .find(|(member, _)| !layouts.iter().any(|layout| settings::find(layout, member).is_some()))
    {
        return Err(settings::unknown_member(member, layouts));
    }
    if objects.is_empty() {
        return Ok(());
    }
    let program = answerer.program(machine, "live")?;
    let mut capturer =
        Capturer { asker, found, alterations, machine, program, keeps_bytes: live.bytes };
    // Each round finishes, or gives up on at least one object.
    while !objects.is_empty() {
        for (number, reason) in capturer.round(&mut objects, layouts)?.into_iter().rev() {
            layouts[objects.remove(number).layout].notes.push(Note::NoLiveObject(reason));
        }
    }
    Ok(())
}

/// The object for a layout; none where there is nothing to see; or why there can be none.
fn plan<'a>(
    is_cxx: bool,
    live: &Live,
    index: usize,
    layout: &Layout,
    spelling: Option<&'a Spelling>,
) -> Result<Result<Option<Object<'a>>, Reason>> {
    let leaves = layout.leaves();
    let vptrs: Vec<(u64, usize)> = leaves
        .iter()
        .filter(|leaf| leaf.kind == MemberKind::Vptr)
        .map(|vptr| (vptr.offset, vptr.slots.len()))
        .collect();
    let has_vbptr = leaves.iter().any(|leaf| leaf.kind == MemberKind::Vbptr);
    let making = match () {
        () if live.construct && is_cxx && layout.kind.is_record() => Making::Constructed,
        () if has_vbptr => return Ok(Err(Reason::NeedsConstructor)),
        () if !vptrs.is_empty() => Making::Helper,
        () => Making::Zeroed,
    };
    if vptrs.is_empty() && !live.bytes {
        return Ok(Ok(None));
    }
    let Some((spelling, align)) = spelling.zip(layout.align) else {
        return Ok(Err(Reason::Unnameable));
    };
    if layout.size > limits::LIVE_BYTES {
        return Ok(Err(Reason::TooLarge));
    }
    let settings = settings::for_layout(layout, &live.set, is_cxx)?;

    let virtual_bases =
        layout.members.iter().filter(|member| member.kind == MemberKind::VirtualBase);
    Ok(Ok(Some(Object {
        layout: index,
        number: 0,
        spelling,
        room: layout.size.max(1),
        align,
        making,
        settings,
        vptrs,
        virtual_bases: virtual_bases.map(|base| base.offset).collect(),
    })))
}

struct Capturer<'a> {
    asker: Asker<'a>,
    found: &'a Discovery,
    alterations: Alterations,
    machine: &'a Machine,
    program: Program<'a>,
    keeps_bytes: bool,
}

impl Capturer<'_> {
    /// Builds and runs one program, takes the objects that it showed out of `objects`, and gives
    /// those that failed.
    fn round(
        &mut self,
        objects: &mut Vec<Object<'_>>,
        layouts: &mut [Layout],
    ) -> Result<Vec<(usize, Reason)>> {
        objects.iter_mut().enumerate().for_each(|(number, object)| object.number = number);
        let (compilation, program) = (self.asker.compilation, &mut self.program);
        let constructs = objects.iter().any(|object| object.making == Making::Constructed);
        let text = source(self.found, objects, compilation.is_cxx(), constructs);
        let compiler = || {
            let mut command = self.asker.compiler(self.alterations);
            // With no SDK there is no `__chkstk` for large frames to call.
            command.args(
                (compilation.toolchain.system() == System::Msvc).then_some("-mno-stack-arg-probe"),
            );
            command
        };
        let output = self.alterations.compile(
            compilation,
            &self.found.declarations,
            compiler,
            "live",
            &(self.alterations.opening(compilation, None) + &text),
        )?;
        if !output.succeeded() {
            return refused(&output, &text, objects, layouts);
        }
        let (object, mut libraries) = match compilation.object_path("live") {
            object if constructs => libraries::merge(compilation, object)?,
            object => (object, Vec::new()),
        };
        libraries.extend(
            ["-lstdc++", "-lm"].map(str::to_owned).into_iter().filter(|_| compilation.is_cxx()),
        );
        program.linking.libraries = libraries;
        let path = program.link(
            &objfile::read(&object)?,
            Sealing { keeps_undefined: true, ..Sealing::default() },
        )?;
        let running = self.machine.start(&compilation.workspace, &path, None)?;
        let output = if constructs {
            running.finish_within(limits::CONSTRUCT_DEADLINE)?
        } else {
            running.finish_by(limits::RUN_DEADLINE)?
        };
        objects
            .drain(..record(&Printed::so_far(&output.stdout), objects, layouts, self.keeps_bytes)?);
        let reason = match (objects.first().map(|next| next.making), output.status) {
            (None, _) => return Ok(Vec::new()),
            (Some(Making::Constructed), None) => Reason::ConstructorHangs,
            (Some(Making::Constructed), Some(status)) => {
                Reason::ConstructorFails(status.to_string(), !program.undefined.is_empty())
            }
            _ => return Err(Error::Probe(format!("the live probe failed: {}", output.failure()))),
        };
        Ok(vec![(0, reason)])
    }
}

/// What follows the user's source.
fn source(found: &Discovery, objects: &[Object<'_>], is_cxx: bool, constructs: bool) -> String {
    let texts = objects.iter().flat_map(|object| {
        object.settings.iter().map(|setting| &setting.path).chain([&object.spelling.text])
    });
    let template = concat!(
        include_str!("../../../../probes/live.c"),
        include_str!("../../../../probes/runtime.h"),
        " typedef namespace"
    );
    [
        probe::additions(&found.additions, is_cxx, false),
        probe::undefine(texts.flat_map(|text| probe::identifiers(text)), template, is_cxx),
        Source { objects, is_cxx, constructs }.to_string(),
    ]
    .concat()
}

/// The objects that a failed compile blames, or else all.
fn refused(
    output: &Output,
    text: &str,
    objects: &[Object<'_>],
    layouts: &[Layout],
) -> Result<Vec<(usize, Reason)>> {
    let mut blamed = probe::blame(&output.stderr, text).owners;
    if let Some((number, message)) =
        blamed.iter().find(|(number, _)| !objects[**number].settings.is_empty())
    {
        let name = &layouts[objects[*number].layout].name;
        return Err(Error::Input(format!("--set cannot write to {name}: {message}")));
    }
    if blamed.is_empty() {
        let error = output.stderr.lines().find(|line| line.contains("error")).unwrap_or_default();
        blamed.extend(
            (0..objects.len())
                .map(|number| (number, format!("its probe does not compile: {error}"))),
        );
    }
    Ok(blamed.into_iter().map(|(number, message)| (number, Reason::Refused(message))).collect())
}

/// Copies what was printed into the layouts, and tells how many objects were shown.
fn record(
    printed: &Printed<'_>,
    objects: &[Object<'_>],
    layouts: &mut [Layout],
    keeps_bytes: bool,
) -> Result<usize> {
    let mut vptrs = FxHashMap::default();
    for mut line in printed.lines("vptr") {
        vptrs.insert((line.number()?, line.number()?), line.numbers());
    }
    let mut shown: usize = 0;
    for (mut line, object) in printed.lines("object").zip(objects) {
        let (number, misfit, bytes) = (line.number()?, line.number()?, line.bytes()?);
        let layout = &mut layouts[object.layout];
        if number != object.number as u64 || bytes.len() as u64 != layout.size {
            return Err(Error::Probe(format!(
                "the live probe's {} is not the type that was measured",
                layout.name
            )));
        }
        shown += 1;
        if misfit == MOVED {
            layout.notes.push(Note::NoLiveObject(Reason::VirtualBasesMove));
            continue;
        }
        if let Some(setting) =
            misfit.checked_sub(1).and_then(|index| object.settings.get(index as usize))
        {
            return Err(Error::Input(format!(
                "--set {}: the value does not fit that member of {}",
                setting.given, layout.name
            )));
        }
        layout.bytes = keeps_bytes.then(|| hex::encode(bytes));
        let mut is_undefined = false;
        for_each_vptr(&mut layout.members, &mut |vptr| {
            let Some((table, slots)) =
                vptrs.get(&(number, vptr.offset)).and_then(|words| words.split_first())
            else {
                return;
            };
            is_undefined |= object.making == Making::Constructed
                && !slots.is_empty()
                && slots.iter().all(|slot| *slot == 0);
            (vptr.address, vptr.helper_vtable) =
                (Some(format!("{table:#x}")), object.making == Making::Helper);
            vptr.slots
                .iter_mut()
                .zip(slots)
                .filter(|_| !is_undefined)
                .for_each(|(slot, address)| slot.address = Some(format!("{address:#x}")));
        });
        layout.notes.extend(is_undefined.then_some(Note::PlaceholderVtable));
    }
    Ok(shown)
}

fn for_each_vptr(members: &mut [Member], visit: &mut impl FnMut(&mut Member)) {
    for member in members {
        match member.kind {
            MemberKind::Vptr => visit(member),
            kind if kind.is_base() => for_each_vptr(&mut member.members, visit),
            _ => {}
        }
    }
}
