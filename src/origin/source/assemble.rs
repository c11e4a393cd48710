//! The last stage: layouts from answers. Those that an altered source leaves in doubt are asked
//! about again.

use rustc_hash::FxHashMap;

use super::alterations::Alterations;
use super::answer::Answerer;
use super::ask::{Asker, Probe};
use super::discover::Discovery;
use super::stop::Staged;
use crate::error::Result;
use crate::heap::Heaps;
use crate::layout::{self, Answers, Assembled, Outline, Standing, Wanted};
use crate::model::{Member, Skipped, TargetReport};

/// The outcome for each root of an outline, under its name.
pub(in crate::origin) struct Layouts(Vec<(String, Assembled)>);

impl Layouts {
    pub fn new(outline: &Outline, mut assembled: Vec<Assembled>, heaps: &Heaps) -> Result<Layouts> {
        for layout in assembled.iter_mut().filter_map(|root| root.layout.as_mut().ok()) {
            if let Some(align) = layout.align {
                heaps.attach(layout, layout.size, align)?;
            }
        }
        Ok(Layouts(
            outline.roots.iter().map(|root| root.heading.name.clone()).zip(assembled).collect(),
        ))
    }

    pub fn add_to(self, report: &mut TargetReport, answers: &Answers, heaps: &Heaps) {
        (report.byte_order, report.char_signed) =
            (answers.byte_order, Some(answers.is_char_signed));
        (report.pointer_size, report.allocators) = (answers.pointer_size, heaps.allocators());
        for (name, Assembled { layout, .. }) in self.0 {
            match layout {
                Ok(layout) => report.types.push(layout),
                Err(reason) => report.skipped.push(Skipped { name, reason }),
            }
        }
    }
}

/// What a source's probes found.
pub(super) struct Findings {
    pub layouts: Layouts,
    pub answers: Answers,
    pub heaps: Heaps,
    /// The most alterations under which no type changes.
    pub alterations: Alterations,
}

pub(super) fn assemble(
    asker: Asker<'_>,
    answerer: Answerer<'_>,
    found: &Discovery,
    probe: Probe,
) -> Staged<Findings> {
    let mut findings = findings(answerer, probe)?;
    let mut tried = findings.alterations;
    while let Some(fewer) = tried.fewer(asker.compilation) {
        let mut unsure: Vec<_> = findings
            .layouts
            .0
            .iter_mut()
            .filter(|(_, root)| root.standing != Standing::Sound)
            .collect();
        if unsure.is_empty() {
            break;
        }
        // Only the source as it is can confirm an alignment.
        let clashes = unsure.iter().any(|(_, root)| root.standing == Standing::Clash);
        let wanted: Vec<&Wanted> =
            unsure.iter().filter_map(|(name, _)| found.wanted(name)).collect();
        let probe =
            asker.ask(found, &wanted, if clashes { fewer } else { Alterations::None }, None)?;
        let again = self::findings(answerer, probe)?;
        let mut newer: FxHashMap<String, Assembled> = again.layouts.0.into_iter().collect();
        for (name, root) in &mut unsure {
            newer.remove(name).into_iter().for_each(|new| settle(root, new));
        }
        tried = again.alterations;
        if clashes {
            findings.alterations = tried;
        }
    }
    Ok(findings)
}

/// The layouts of the debug info alone, and of the compiler's dump where they have virtual bases.
pub(super) fn without_probe(
    asker: Asker<'_>,
    found: &Discovery,
    wanted: &[&Wanted],
) -> Result<Findings> {
    let (identity, heaps) = (&asker.compilation.toolchain.identity, Heaps::default());
    let answers = Answers {
        byte_order: identity.byte_order(),
        pointer_size: asker.compilation.toolchain.pointer_size(),
        is_char_signed: !identity.defines("__CHAR_UNSIGNED__"),
        ..Answers::default()
    };
    let mut outline = asker.outline(found, wanted, false);
    asker.add_class_dump(found, &mut outline, &answers)?;
    let layouts = layout::assemble_unprobed(&found.declarations, &outline, &answers).into_iter();
    let layouts = layouts.map(|layout| Assembled { layout, standing: Standing::Sound });
    let layouts = Layouts::new(&outline, layouts.collect(), &heaps)?;
    Ok(Findings { layouts, answers, heaps, alterations: Alterations::None })
}

fn findings(answerer: Answerer<'_>, probe: Probe) -> Staged<Findings> {
    let (printed, heaps) = answerer.answer(&probe)?;
    let (answers, outline) = (printed.unwrap_or(probe.constants), &probe.plan.outline);
    let layouts = Layouts::new(outline, layout::assemble(outline, &answers), &heaps)?;
    Ok(Findings { layouts, answers, heaps, alterations: probe.alterations })
}

/// A layout whose alignment is confirmed stays, since its probe could see private members.
fn settle(old: &mut Assembled, new: Assembled) {
    match (&mut old.layout, &new.layout) {
        (Ok(kept), Ok(layout))
            if old.standing == Standing::AlignmentInDoubt
                && new.standing == Standing::Sound
                && kept.align == layout.align =>
        {
            add_alignments(&mut kept.members, &layout.members);
            old.standing = Standing::Sound;
        }
        _ => *old = new,
    }
}

fn add_alignments(members: &mut [Member], confirmed: &[Member]) {
    for (member, other) in members.iter_mut().zip(confirmed).filter(|(a, b)| a.name == b.name) {
        member.align = other.align.or(member.align);
        add_alignments(&mut member.members, &other.members);
    }
}
