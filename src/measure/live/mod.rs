//! Captures real objects: their bytes, and the addresses in their vptrs and vtables.

mod settings;

use askama::Template;
use rustc_hash::FxHashMap;

use self::settings::Setting;
use super::discovery::Discovery;
use super::probing::Liberties;
use super::setup::Setup;
use crate::config::Live;
use crate::context::Output;
use crate::decls::Spelling;
use crate::error::{Error, Result};
use crate::limits;
use crate::model::{Layout, Member, MemberKind, TypeKind};
use crate::objfile::{self, Sealing};
use crate::probe::{self, Printed, Program};
use crate::toolchain::{Execution, System};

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
    declaration: String,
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
    first_owner: usize,
}

/// Refuses a request for live objects where nothing runs.
pub(super) fn check(setup: &Setup<'_>) -> Result<()> {
    match (&setup.job.request.live, &setup.execution) {
        (Some(_), Execution::Read(reason)) => Err(Error::Input(format!(
            "a live object needs a probe that runs, and on {} none does: {reason}",
            setup.toolchain.label
        ))),
        _ => Ok(()),
    }
}

/// Adds what a live object shows to each layout, or a note on why it has none.
pub(super) fn capture(
    setup: &Setup<'_>,
    found: &Discovery,
    liberties: Liberties,
    layouts: &mut [Layout],
) -> Result<()> {
    let (Some(live), Some(runner)) = (&setup.job.request.live, setup.execution.machine()) else {
        return Ok(());
    };
    let mut objects = Vec::new();
    for (index, layout) in
        layouts.iter_mut().enumerate().filter(|(_, layout)| layout.kind != TypeKind::Interface)
    {
        match plan(
            setup,
            live,
            index,
            layout,
            found.wanted(&layout.name).and_then(|root| root.spelling.as_ref()),
        )? {
            Ok(object) => objects.extend(object),
            Err(reason) => layout.notes.push(format!("no live object: {reason}").into()),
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
    let mut program =
        Program::start(setup.job.context, &setup.toolchain, &setup.workspace, runner, "live")?;
    if setup.toolchain.language.is_cxx() {
        program.linking.libraries = vec!["-lstdc++".to_owned(), "-lm".to_owned()];
    }
    // Each round finishes, or gives up on at least one object.
    while !objects.is_empty() {
        let failed = round(setup, found, liberties, runner, &mut program, &mut objects, layouts)?;
        for (number, reason) in failed.into_iter().rev() {
            layouts[objects.remove(number).layout]
                .notes
                .push(format!("no live object: {reason}").into());
        }
    }
    Ok(())
}

/// The object for a layout; none where there is nothing to see; or why there can be none.
fn plan<'a>(
    setup: &Setup<'_>,
    live: &Live,
    index: usize,
    layout: &Layout,
    spelling: Option<&'a Spelling>,
) -> Result<Result<Option<Object<'a>>, String>> {
    let leaves = layout.leaves();
    let vptrs: Vec<(u64, usize)> = leaves
        .iter()
        .filter(|leaf| leaf.kind == MemberKind::Vptr)
        .map(|vptr| (vptr.offset, vptr.slots.len()))
        .collect();
    let has_vbptr = leaves.iter().any(|leaf| leaf.kind == MemberKind::Vbptr);
    let making = match () {
        () if live.construct && setup.toolchain.language.is_cxx() && layout.kind.is_record() => {
            Making::Constructed
        }
        () if has_vbptr => {
            return Ok(Err(
                "on the MSVC ABI only a constructor sets up virtual bases; use --construct"
                    .to_owned(),
            ));
        }
        () if !vptrs.is_empty() => Making::Helper,
        () => Making::Zeroed,
    };
    if vptrs.is_empty() && !live.bytes {
        return Ok(Ok(None));
    }
    let Some((spelling, align)) = spelling.zip(layout.align) else {
        return Ok(Err("no probe can name this type".to_owned()));
    };
    if layout.size > limits::LIVE_BYTES {
        return Ok(Err(format!("it is larger than the limit of {} MiB", limits::LIVE_BYTES >> 20)));
    }
    let settings = settings::for_layout(layout, &live.set, setup.toolchain.language.is_cxx())?;
    let declaration = String::new();
    let virtual_bases =
        layout.members.iter().filter(|member| member.kind == MemberKind::VirtualBase);
    Ok(Ok(Some(Object {
        layout: index,
        number: 0,
        spelling,
        declaration,
        room: layout.size.max(1),
        align,
        making,
        settings,
        vptrs,
        virtual_bases: virtual_bases.map(|base| base.offset).collect(),
    })))
}

/// Builds and runs one program, takes the objects that it showed out of `objects`, and gives those
/// that failed.
fn round(
    setup: &Setup<'_>,
    found: &Discovery,
    liberties: Liberties,
    runner: &crate::toolchain::Machine,
    program: &mut Program<'_>,
    objects: &mut Vec<Object<'_>>,
    layouts: &mut [Layout],
) -> Result<Vec<(usize, String)>> {
    let output = compile(setup, found, liberties, objects)?;
    if !output.succeeded() {
        let blamed = probe::blame(&output.stderr).owners.into_iter();
        let failed: Vec<(usize, String)> = blamed
            .filter_map(|(owner, message)| {
                Some((owner.checked_sub(found.additions.len())?, message))
            })
            .collect();
        if let Some((number, message)) =
            failed.iter().find(|(number, _)| !objects[*number].settings.is_empty())
        {
            return Err(Error::Input(format!(
                "--set cannot write to {}: {message}",
                layouts[objects[*number].layout].name
            )));
        }
        let reason = format!(
            "its probe does not compile: {}",
            output.stderr.lines().find(|line| line.contains("error")).unwrap_or_default()
        );
        return Ok(if failed.is_empty() {
            (0..objects.len()).map(|number| (number, reason.clone())).collect()
        } else {
            failed
        });
    }
    let sealing = Sealing { keeps_undefined: true, ..Sealing::default() };
    let path = program.link(&objfile::read(&setup.workspace.path("live.o"))?, sealing)?;
    let constructs = objects.iter().any(|object| object.making == Making::Constructed);
    let running = runner.start(&setup.workspace, &path, None)?;
    let output = if constructs {
        running.finish_within(limits::CONSTRUCT_DEADLINE)?
    } else {
        running.finish_by(limits::RUN_DEADLINE)?
    };
    let shown = record(setup, &Printed::so_far(&output.stdout), objects, layouts)?;
    objects.drain(..shown);
    match objects.first().map(|next| next.making) {
        None => Ok(Vec::new()),
        Some(Making::Constructed) if output.status.is_none() => {
            Ok(vec![(0, "its constructor passed the deadline".to_owned())])
        }
        Some(Making::Constructed) => {
            let ending = output.status.map(|status| status.to_string()).unwrap_or_default();
            let cause = if program.undefined.is_empty() {
                ""
            } else {
                "; it may need code that this source does not define"
            };
            Ok(vec![(0, format!("its constructor did not finish ({ending}){cause}"))])
        }
        Some(_) => Err(Error::Probe(format!("the live probe failed: {}", output.failure()))),
    }
}

fn compile(
    setup: &Setup<'_>,
    found: &Discovery,
    liberties: Liberties,
    objects: &mut [Object<'_>],
) -> Result<Output> {
    let mut names = Vec::new();
    for (number, object) in objects.iter_mut().enumerate() {
        (object.number, object.declaration) =
            (number, probe::typedef(object.spelling, &format!("layoutprobe_type_{number}")));
    }
    for object in objects.iter() {
        let paths = object.settings.iter().map(|setting| &setting.path);
        names
            .extend(paths.chain([&object.spelling.text]).flat_map(|text| probe::identifiers(text)));
    }
    let is_cxx = setup.toolchain.language.is_cxx();
    let constructs = objects.iter().any(|object| object.making == Making::Constructed);
    let source = [
        setup.probe_opening(liberties),
        probe::additions(&found.additions, is_cxx),
        probe::undefine(names, is_cxx),
        Source { objects, is_cxx, constructs, first_owner: found.additions.len() }.to_string(),
    ]
    .concat();
    let mut command = setup.probe_compiler(liberties, false);
    // With no SDK there is no `__chkstk` for large frames to call.
    command.args((setup.toolchain.system() == System::Msvc).then_some("-mno-stack-arg-probe"));
    setup.workspace.run(setup.add_files(&mut command, "live", &source)?)
}

/// Copies what was printed into the layouts, and tells how many objects were shown.
fn record(
    setup: &Setup<'_>,
    printed: &Printed<'_>,
    objects: &[Object<'_>],
    layouts: &mut [Layout],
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
            let reason = "a derived class lays its virtual bases out differently; use --construct";
            layout.notes.push(format!("no live object: {reason}").into());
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
        layout.bytes =
            setup.job.request.live.as_ref().filter(|live| live.bytes).map(|_| hex::encode(bytes));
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
        layout.notes.extend(is_undefined.then(|| {
            crate::model::Note::from(
                "its vtable is not defined in this source, so the vptr points at a placeholder"
                    .to_owned(),
            )
        }));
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
