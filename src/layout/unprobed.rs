//! Layouts from the debug info alone.

use super::alignment::{Alignments, Scalars};
use super::answers::Answers;
use super::assemble::assemble;
use super::outline::Outline;
use super::outliner::{Wanted, outline};
use crate::decls::Declarations;
use crate::model::{Abi, ByteOrder, Layout, Note, Reason};

/// The layout of each wanted type, where there is no probe to ask. What no such layout can tell is
/// for the target's notes to say, once.
pub(crate) fn unprobed(
    declarations: &Declarations,
    wanted: &[Wanted],
    abi: Abi,
    byte_order: ByteOrder,
    pointer_size: u64,
) -> Vec<Result<Layout, Reason>> {
    let scalars = Scalars { pointer_size, greatest_align: u64::MAX };
    let outline = outline(declarations, &Vec::from_iter(wanted), abi, scalars, false);
    assemble_unprobed(
        declarations,
        &outline,
        &Answers { byte_order, pointer_size, ..Answers::default() },
    )
}

/// The same from an outline. `answers` has only the facts of the machine.
pub(crate) fn assemble_unprobed(
    declarations: &Declarations,
    outline: &Outline,
    answers: &Answers,
) -> Vec<Result<Layout, Reason>> {
    let scalars = Scalars { pointer_size: answers.pointer_size, greatest_align: u64::MAX };
    let mut alignments = Alignments::new(declarations, scalars);
    let layouts =
        assemble(outline, answers).into_iter().zip(&outline.subjects).map(|(root, subject)| {
            let mut layout = root.layout.map_err(without_probe)?;
            layout.align = alignments.stated(subject.id);
            layout.notes = layout.notes.into_iter().filter_map(reworded).collect();
            Ok(layout)
        });
    layouts.collect()
}

fn reworded(note: Note) -> Option<Note> {
    match note {
        Note::Unnameable | Note::NoSlots(..) | Note::FromDump(_) => None,
        Note::NoSlotsOrVtordisps(class, _) => Some(Note::NoVtordisps(class)),
        Note::NotOpened(member, reason) => Some(Note::NotOpened(member, without_probe(reason))),
        other => Some(other),
    }
}

/// The same reason, in words that blame no probe.
fn without_probe(reason: Reason) -> Reason {
    match reason {
        Reason::UnknownSize => Reason::Undescribed,
        Reason::UnknownMemberSize(member) => Reason::UndescribedMember(member),
        Reason::UnknownVirtualBase(base) | Reason::UnknownVbptr(base) => Reason::UnplacedBase(base),
        Reason::Base(inner) => Reason::Base(without_probe(*inner).into()),
        other => other,
    }
}
