//! Puts an outline and its answers together as layouts. The probe's number wins; where the debug
//! info disagrees, a note says so.

use std::ops::RangeInclusive;
use std::rc::Rc;

use super::answers::Answers;
use super::outline::{Base, Field, Outline, Subject};
use super::vptrs::{self, Sharers};
use super::{bits, checks, overlap};
use crate::limits;
use crate::model::{
    Abi, Disagreement, Evidence, Layout, Member, MemberKind, Note, Reason, TypeKind,
};

/// How far the answers about one type can be believed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    #[default]
    Sound,
    /// The source was altered, and the debug info does not account for some alignment. A member's
    /// is then left out.
    AlignmentInDoubt,
    /// The answers describe another type, so the layout has only the debug info.
    Clash,
}

pub(crate) struct Assembled {
    pub layout: Result<Layout, Reason>,
    pub standing: Standing,
}

/// The layout of each root.
pub(crate) fn assemble(outline: &Outline, answers: &Answers) -> Vec<Assembled> {
    let Answers { byte_order, pointer_size, .. } = *answers;
    let none = Answers { byte_order, pointer_size, ..Answers::default() };
    let (mut with_answers, mut without) =
        (Assembler::new(outline, answers), Assembler::new(outline, &none));
    let root = |index: usize| match with_answers.layout(index) {
        Ok((layout, standing)) => Assembled { layout: Ok(layout), standing },
        Err(Problem::Skip(reason)) => Assembled { layout: Err(reason), standing: Standing::Sound },
        Err(Problem::Clash(disagreement)) => {
            let layout = match without.layout(index) {
                Ok((mut layout, _)) => {
                    layout.notes.push(Note::OtherType(disagreement));
                    Ok(layout)
                }
                Err(Problem::Skip(reason)) => Err(reason),
                Err(Problem::Clash(_)) => Err(Reason::Unnameable),
            };
            Assembled { layout, standing: Standing::Clash }
        }
    };
    (0..outline.roots.len()).map(root).collect()
}

#[derive(Clone)]
enum Problem {
    Clash(Disagreement),
    Skip(Reason),
}

impl From<Reason> for Problem {
    fn from(reason: Reason) -> Problem {
        Problem::Skip(reason)
    }
}

type Outcome<T> = Result<T, Problem>;

/// Members at offsets from their subject's start. Evidence is spelled out on each.
#[derive(Clone, Default)]
struct Part {
    members: Vec<Member>,
    notes: Vec<Note>,
    standing: Standing,
    /// Whether the probe may have seen another type than the debug info describes.
    is_suspect: bool,
    rows: usize,
    depth: usize,
}

struct Assembler<'a> {
    outline: &'a Outline,
    answers: &'a Answers,
    /// What each subject is as a base of another, plain and expanded.
    parts: Vec<[Option<Outcome<Rc<Part>>>; 2]>,
}

impl<'a> Assembler<'a> {
    fn new(outline: &'a Outline, answers: &'a Answers) -> Assembler<'a> {
        Assembler { outline, answers, parts: vec![[None, None]; outline.subjects.len()] }
    }

    fn layout(&mut self, index: usize) -> Outcome<(Layout, Standing)> {
        let (root, subject) = (&self.outline.roots[index], self.subject(index)?);
        let size = self.answers.size(index).or(subject.debug_size).ok_or(Reason::UnknownSize)?;
        let (evidence, align) =
            (self.evidence(self.answers.size(index)), self.answers.align(index));
        let mut whole = self.whole(index, root.expands, 0)?;
        whole.plausible(align, &subject.possible_align);
        let Part { mut members, mut notes, standing, .. } = whole;
        drop_evidence(&mut members, evidence);
        notes.extend((evidence == Evidence::DebugInfo).then_some(Note::Unnameable));
        notes.extend(root.refusal.clone().map(Note::Refused));
        notes.extend(
            self.answers.value(root.alignof).filter(|less| Some(*less) < align).map(Note::Alignof),
        );
        let value = members.pop_if(|_| !subject.kind.is_record()).map(Box::new);
        let mut layout = Layout {
            kind: subject.kind,
            size,
            align,
            evidence,
            members,
            value,
            notes,
            ..root.heading.clone()
        };
        checks::check(&layout, if self.outline.is_msvc { Abi::Msvc } else { Abi::SystemV })?;
        layout.count_padding();
        Ok((layout, standing))
    }

    fn subject(&self, index: usize) -> Result<&'a Subject, Reason> {
        let subject = self.outline.subjects.get(index).ok_or(Reason::Undescribed)?;
        subject.problem.clone().map_or(Ok(subject), Err)
    }

    fn evidence(&self, answer: Option<u64>) -> Evidence {
        answer.map_or(Evidence::DebugInfo, |_| self.answers.evidence)
    }

    /// A complete object: with its virtual bases, and with its vptrs pointing at its own tables.
    fn whole(&mut self, index: usize, expands: bool, depth: usize) -> Outcome<Part> {
        let subject = self.subject(index)?;
        let mut whole = self.build_part(index, expands, depth)?;
        for base in &subject.virtual_bases {
            self.add_base(&mut whole, base, MemberKind::VirtualBase, expands, depth)?;
        }
        if subject.dynamic.is_some() {
            let mut sharers = Sharers::new();
            self.find_sharers(index, 0, &mut sharers);
            for base in &subject.virtual_bases {
                self.find_sharers(base.subject, self.base_offset(base).unwrap_or(0), &mut sharers);
            }
            let (is_msvc, is_named) = (self.outline.is_msvc, self.answers.size(index).is_some());
            whole.notes.extend(vptrs::complete(
                &mut whole.members,
                subject,
                &sharers,
                is_msvc,
                is_named,
            ));
            for vtordisp in
                whole.members.iter_mut().filter(|member| member.kind == MemberKind::Vtordisp)
            {
                vtordisp.evidence = Some(Evidence::Object);
            }
        }
        overlap::settle(&mut whole.members, subject.kind == TypeKind::Union);
        Ok(whole)
    }

    fn find_sharers(&self, index: usize, offset: u64, sharers: &mut Sharers<'a>) {
        let Some(Subject { dynamic: Some(dynamic), bases, .. }) = self.outline.subjects.get(index)
        else {
            return;
        };
        sharers.entry(offset).or_default().push(dynamic);
        for base in bases {
            self.find_sharers(
                base.subject,
                offset.saturating_add(self.base_offset(base).unwrap_or(0)),
                sharers,
            );
        }
    }

    fn base_offset(&self, base: &Base) -> Option<u64> {
        self.answers.value(base.offset).or(base.debug_offset)
    }

    /// All of a subject but its virtual bases.
    fn build_part(&mut self, index: usize, expands: bool, depth: usize) -> Outcome<Part> {
        let subject = self.subject(index)?;
        // Debug info spells `Box<1>` and `Box<1L>` alike.
        let is_suspect = self.outline.is_altered || subject.name.contains('<');
        let mut part = Part { is_suspect, ..Part::default() };
        if depth > limits::NESTING {
            return Err(Reason::TooDeep.into());
        }
        if let (Some(size), Some(expected)) = (self.answers.size(index), subject.debug_size)
            && size != expected
            && (subject.kind.is_record() || is_suspect)
        {
            part.disagree(Disagreement::Size(subject.name.clone(), size, expected))?;
        }
        let pointer = |kind: MemberKind, offset: u64, evidence: Evidence| Member {
            kind,
            offset,
            size: self.answers.pointer_size,
            evidence: Some(evidence),
            ..Member::default()
        };
        if let Some(dynamic) = &subject.dynamic {
            let evidence = self.evidence(self.answers.size(index));
            part.members
                .extend(dynamic.has_own_vptr.then(|| pointer(MemberKind::Vptr, 0, evidence)));
            if let Some(phases) = &dynamic.vbptr {
                let (folded, name) = (self.answers.first_value(phases), &subject.name);
                let offset = folded
                    .or(dynamic.dumped_vbptr)
                    .ok_or_else(|| Reason::UnknownVbptr(name.clone()))?;
                let evidence =
                    if folded.is_some() { Evidence::Object } else { Evidence::DebugInfo };
                part.members.push(pointer(MemberKind::Vbptr, offset, evidence));
                part.notes.extend(
                    folded.is_none().then(|| Note::FromDump(format!("the vbptr of {name}"))),
                );
            }
        }
        for base in &subject.bases {
            self.add_base(&mut part, base, MemberKind::Base, expands, depth)?;
        }
        let mut fields = self.fields(&subject.fields, &mut part, expands, depth)?;
        fields.splice(0..0, std::mem::take(&mut part.members));
        Ok(Part { members: fields, ..part })
    }

    fn add_base(
        &mut self,
        into: &mut Part,
        base: &Base,
        kind: MemberKind,
        expands: bool,
        depth: usize,
    ) -> Outcome<()> {
        let subject = self.subject(base.subject).map_err(|reason| Reason::Base(reason.into()))?;
        let (name, measured) = (&subject.name, self.answers.value(base.offset));
        let inside = match self.parts[base.subject][usize::from(expands)].clone() {
            Some(known) => known?,
            None => {
                let built = self.build_part(base.subject, expands, depth + 1).map(Rc::new);
                // Whether a base is too deep depends on where it is used.
                if !matches!(built, Err(Problem::Skip(Reason::TooDeep))) {
                    self.parts[base.subject][usize::from(expands)] = Some(built.clone());
                }
                built?
            }
        };
        let offset =
            self.base_offset(base).ok_or_else(|| Reason::UnknownVirtualBase(name.clone()))?;
        if let Some(expected) = base.debug_offset.filter(|expected| *expected != offset) {
            into.disagree(Disagreement::Offset(name.clone(), offset, expected))?;
        }
        if measured.is_none() && kind == MemberKind::VirtualBase {
            into.notes.push(Note::FromDump(format!("the virtual base {name}")));
        }
        into.absorb(&inside)?;
        let mut member = Member {
            kind,
            name: Some(name.clone()),
            align: into.plausible(self.answers.align(base.subject), &subject.possible_align),
            type_size: self.answers.size(base.subject).or(subject.debug_size),
            evidence: Some(self.evidence(measured)),
            members: inside.members.clone(),
            ..Member::default()
        };
        member.shift(offset);
        weaken(&mut member.members, member.evidence);
        into.members.push(member);
        Ok(())
    }

    fn fields(
        &mut self,
        fields: &[Field],
        into: &mut Part,
        expands: bool,
        depth: usize,
    ) -> Outcome<Vec<Member>> {
        let mut members = Vec::with_capacity(fields.len());
        for field in fields {
            into.rows += 1;
            let mut member =
                Member { evidence: Some(Evidence::DebugInfo), ..field.expected.clone() };
            let align = self.answers.value(field.type_facts.map(|first| first.saturating_add(1)));
            member.align = into.plausible(align, &field.possible_align);
            if member.kind == MemberKind::BitField {
                self.place_bits(field, &mut member, into)?;
            } else {
                self.place_bytes(field, &mut member, into)?;
            }
            if !field.fields.is_empty() {
                into.depth = into.depth.max(1);
                member.members = self.fields(&field.fields, into, expands, depth + 1)?;
            }
            if let Some((subject, _)) = field.inside.filter(|(_, is_shown)| *is_shown || expands) {
                match self.whole(subject, expands, depth + 1) {
                    Ok(inside) => member.members = into.absorb(&inside).map(|()| inside.members)?,
                    Err(Problem::Skip(reason))
                        if !matches!(reason, Reason::TooDeep | Reason::TooManyRows) =>
                    {
                        into.notes.push(Note::NotOpened(member.label().to_owned(), reason));
                    }
                    Err(problem) => return Err(problem),
                }
                member.members.iter_mut().for_each(|inner| inner.shift(member.offset));
                weaken(&mut member.members, member.evidence);
            }
            members.push(member);
        }
        Ok(members)
    }

    fn place_bytes(&self, field: &Field, member: &mut Member, into: &mut Part) -> Outcome<()> {
        let label = || field.expected.label().to_owned();
        let (Some(offset), Some(size)) =
            (self.answers.value(field.offset), self.answers.value(field.type_facts))
        else {
            return if field.has_size {
                Ok(())
            } else {
                Err(Reason::UnknownMemberSize(label()).into())
            };
        };
        if offset != member.offset {
            into.disagree(Disagreement::Offset(label(), offset, member.offset))?;
        }
        if member.count == Some(0) {
            member.type_size = member.dimensions.as_ref().map(|_| size);
        } else if into.is_suspect && field.has_size && size != member.size {
            return Err(Problem::Clash(Disagreement::Size(label(), size, member.size)));
        } else {
            member.size = size;
        }
        (member.offset, member.evidence) = (offset, Some(self.answers.evidence));
        Ok(())
    }

    fn place_bits(&self, field: &Field, member: &mut Member, into: &mut Part) -> Outcome<()> {
        member.type_size = self.answers.value(field.type_facts).or(member.type_size);
        let order = member.byte_order.unwrap_or(self.answers.byte_order);
        let window = field.window.and_then(|number| self.answers.windows.get(number));
        if let Some(found) = window.and_then(|window| bits::locate(window, order)) {
            let (declared, label) = (member.bits(), field.expected.label());
            let disagreement =
                || Disagreement::Bits(label.to_owned(), found.clone(), declared.clone());
            if found.start < declared.start || found.end > declared.end {
                into.disagree(disagreement())?;
                member.declared_bit_size =
                    member.declared_bit_size.map(|_| found.end - found.start);
            } else if found != declared {
                into.notes.push(Note::Disagreement(disagreement()));
                member.declared_bit_offset =
                    Some(declared.start).filter(|start| *start != found.start);
            }
            (member.bit_offset, member.bit_size) =
                (Some(found.start), Some(found.end - found.start));
            member.evidence = Some(self.answers.evidence);
        }
        bits::set_mask(member, self.answers.byte_order);
        Ok(())
    }
}

impl Part {
    fn disagree(&mut self, disagreement: Disagreement) -> Outcome<()> {
        if self.is_suspect {
            return Err(Problem::Clash(disagreement));
        }
        self.notes.push(Note::Disagreement(disagreement));
        Ok(())
    }

    /// Accounts for `inner` becoming a member.
    fn absorb(&mut self, inner: &Part) -> Result<(), Reason> {
        if inner.depth >= limits::NESTING {
            return Err(Reason::TooDeep);
        }
        if self.rows + inner.rows >= limits::ROWS {
            return Err(Reason::TooManyRows);
        }
        (self.rows, self.depth) = (self.rows + inner.rows + 1, self.depth.max(inner.depth + 1));
        self.standing = self.standing.max(inner.standing);
        let new: Vec<Note> =
            inner.notes.iter().filter(|note| !self.notes.contains(note)).cloned().collect();
        self.notes.extend(new);
        Ok(())
    }

    /// A measured alignment, unless the debug info casts doubt on it.
    fn plausible(
        &mut self,
        align: Option<u64>,
        possible: &Option<RangeInclusive<u64>>,
    ) -> Option<u64> {
        let is_plausible =
            possible.as_ref().is_none_or(|range| align.is_none_or(|align| range.contains(&align)));
        if !is_plausible {
            self.standing = Standing::AlignmentInDoubt;
        }
        align.filter(|_| is_plausible)
    }
}

/// A member's offset is no surer than that of what it lies in.
fn weaken(members: &mut [Member], outer: Option<Evidence>) {
    for member in members.iter_mut().filter(|_| outer == Some(Evidence::DebugInfo)) {
        member.evidence = outer;
        weaken(&mut member.members, outer);
    }
}

fn drop_evidence(members: &mut [Member], of_type: Evidence) {
    for member in members {
        member.evidence = member.evidence.filter(|own| *own != of_type);
        drop_evidence(&mut member.members, of_type);
    }
}
