//! Finds the virtual bases that no cast reaches in the compiler's dump of its class layouts. Debug
//! info has only a recipe for their offsets, which needs a live object.

use rustc_hash::FxHashMap;

use crate::layout::Answers;
use crate::layout::outline::{Outline, Subject};
use crate::model::own_name;
use crate::toolchain::DumpedClass;

fn has_open_questions(subject: &Subject, answers: &Answers) -> bool {
    let phases = subject.dynamic.as_ref().and_then(|dynamic| dynamic.vbptr.as_ref());
    subject.virtual_bases.iter().any(|base| answers.value(base.offset).is_none())
        || phases.is_some_and(|phases| answers.first_value(phases).is_none())
}

pub(crate) fn needs_dump(outline: &Outline, answers: &Answers) -> bool {
    outline.subjects.iter().any(|subject| has_open_questions(subject, answers))
}

/// Gives `outline` the offsets that the probe left open. Every dumped class that could be the one
/// must agree on an offset.
pub(crate) fn add_dump(outline: &mut Outline, answers: &Answers, dump: &[DumpedClass<'_>]) {
    let mut namesakes: FxHashMap<(&str, u64), Vec<&DumpedClass<'_>>> = FxHashMap::default();
    for class in dump.iter().filter(|class| !class.virtual_bases.is_empty()) {
        namesakes.entry((class.name, class.size)).or_default().push(class);
    }
    for index in 0..outline.subjects.len() {
        let subject = &outline.subjects[index];
        let size = subject.debug_size.filter(|_| has_open_questions(subject, answers));
        let Some(classes) = size.and_then(|size| namesakes.get(&(own_name(&subject.name), size)))
        else {
            continue;
        };
        let classes =
            classes.iter().filter(|class| class.virtual_bases.len() == subject.virtual_bases.len());
        let offset_of = |name: &str| -> Option<u64> {
            let bases = classes.clone().flat_map(|class| &class.virtual_bases);
            unanimous(
                bases.filter(|(dumped, _)| *dumped == own_name(name)).map(|(_, offset)| *offset),
            )
        };
        let offsets: Vec<Option<u64>> = subject
            .virtual_bases
            .iter()
            .map(|base| offset_of(&outline.subjects[base.subject].name))
            .collect();
        let vbptr = unanimous(classes.filter_map(|class| class.own_vbptr));
        let subject = &mut outline.subjects[index];
        subject
            .virtual_bases
            .iter_mut()
            .zip(offsets)
            .for_each(|(base, offset)| base.debug_offset = offset);
        subject.dynamic.iter_mut().for_each(|dynamic| dynamic.dumped_vbptr = vbptr);
    }
}

fn unanimous(mut offsets: impl Iterator<Item = u64>) -> Option<u64> {
    offsets.next().filter(|first| offsets.all(|other| other == *first))
}
