//! Puts answers together as layouts. The probe's number wins; where the debug info disagrees, a
//! note says so.

use std::rc::Rc;

use super::plan::{BasePlan, FieldPlan, Plan, Subject};
use super::table::Answers;
use super::vptrs::{self, Sharers};
use super::{bits, overlap};
use crate::limits;
use crate::model::{Evidence, Layout, Member, MemberKind, TypeKind};

/// Why a type has no layout.
#[derive(Debug, Clone)]
pub(crate) enum Problem {
    /// The probe and the debug info describe different types.
    Clash(String),
    /// It lies deeper within the type at hand than the limit allows.
    TooDeep,
    TooLarge,
    Other(String),
}

impl std::fmt::Display for Problem {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Problem::Clash(reason) | Problem::Other(reason) => out.write_str(reason),
            Problem::TooDeep => {
                write!(out, "it nests deeper than the limit of {}", limits::NESTING)
            }
            Problem::TooLarge => write!(out, "it has more than the limit of {} rows", limits::ROWS),
        }
    }
}

/// Members at offsets from their subject's start. Evidence is spelled out on each.
#[derive(Clone, Default)]
struct Part {
    members: Vec<Member>,
    notes: Vec<String>,
    rows: usize,
    depth: usize,
}

type Outcome<T> = Result<T, Problem>;

pub(crate) struct Assembler<'a> {
    plan: &'a Plan,
    answers: &'a Answers,
    /// What each subject is as a base of another, plain and expanded.
    parts: Vec<[Option<Outcome<Rc<Part>>>; 2]>,
}

impl<'a> Assembler<'a> {
    pub fn new(plan: &'a Plan, answers: &'a Answers) -> Assembler<'a> {
        Assembler { plan, answers, parts: vec![[None, None]; plan.subjects.len()] }
    }

    /// The layout of root number `index`.
    pub fn layout(&mut self, index: usize) -> Outcome<Layout> {
        let (root, subject) = (&self.plan.roots[index], self.subject(index)?);
        if let Some(refusal) = &root.refusal {
            return Err(Problem::Other(refusal.clone()));
        }
        let (size, evidence) = match (self.answers.size(index), subject.debug_size) {
            (Some(size), _) => (size, self.answers.evidence),
            (None, Some(size)) => (size, Evidence::DebugInfo),
            (None, None) => {
                return Err(Problem::Other(
                    "no probe can name it, and the debug info has no size".to_owned(),
                ));
            }
        };
        let Part { mut members, mut notes, .. } = self.whole(index, root.expands, 0)?;
        drop_evidence(&mut members, evidence);
        if evidence == Evidence::DebugInfo {
            notes.push("no probe can name this type, so its alignment is unknown".to_owned());
        }
        let align = self.answers.align(index);
        let mut layout = Layout {
            kind: subject.kind,
            size,
            align,
            evidence,
            members,
            notes: notes.into_iter().map(Into::into).collect(),
            ..root.heading.clone()
        };
        layout.count_padding();
        Ok(layout)
    }

    fn subject(&self, index: usize) -> Outcome<&'a Subject> {
        let subject = self
            .plan
            .subjects
            .get(index)
            .ok_or_else(|| Problem::Other("the plan is damaged".to_owned()))?;
        subject.problem.clone().map_or(Ok(subject), |problem| Err(Problem::Other(problem)))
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
            whole.notes.extend(vptrs::complete(
                &mut whole.members,
                subject,
                &sharers,
                self.plan.is_msvc,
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
        let Some(Subject { dynamic: Some(dynamic), bases, .. }) = self.plan.subjects.get(index)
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

    fn base_offset(&self, base: &BasePlan) -> Option<u64> {
        self.answers.value(base.offset).or(base.debug_offset)
    }

    /// All of a subject but its virtual bases.
    fn build_part(&mut self, index: usize, expands: bool, depth: usize) -> Outcome<Part> {
        let subject = self.subject(index)?;
        let mut part = Part::default();
        if depth > limits::NESTING {
            return Err(Problem::TooDeep);
        }
        if let (Some(size), Some(expected)) = (self.answers.size(index), subject.debug_size)
            && size != expected
            && subject.kind.is_record()
        {
            let disagreement = format!(
                "the probe finds {size} bytes for {}, and the debug info {expected}",
                subject.name
            );
            if self.plan.is_cxx {
                return Err(Problem::Clash(format!(
                    "{disagreement}, so its name may lead to another type"
                )));
            }
            part.notes.push(disagreement);
        }
        let evidence = if self.answers.size(index).is_some() {
            self.answers.evidence
        } else {
            Evidence::DebugInfo
        };
        let pointer = |kind: MemberKind, offset: u64, evidence: Evidence| Member {
            kind,
            offset,
            size: self.answers.pointer_size(),
            evidence: Some(evidence),
            ..Member::default()
        };
        if let Some(dynamic) = &subject.dynamic {
            part.members
                .extend(dynamic.has_own_vptr.then(|| pointer(MemberKind::Vptr, 0, evidence)));
            if let Some(phases) = &dynamic.vbptr {
                let folded = self.answers.first_value(phases);
                let offset = (folded.or(dynamic.dumped_vbptr)).ok_or_else(|| {
                    Problem::Other(format!("no probe could find the vbptr of {}", subject.name))
                })?;
                let evidence =
                    if folded.is_some() { Evidence::Object } else { Evidence::DebugInfo };
                part.members.push(pointer(MemberKind::Vbptr, offset, evidence));
                part.notes.extend(
                    folded.is_none().then(|| from_dump(&format!("the vbptr of {}", subject.name))),
                );
            }
        }
        for base in &subject.bases {
            self.add_base(&mut part, base, MemberKind::Base, expands, depth)?;
        }
        let fields = self.fields(&subject.fields, &mut part, expands, depth)?;
        part.members = if part.members.is_empty() {
            fields
        } else {
            [part.members, fields].into_iter().flatten().collect()
        };
        Ok(part)
    }

    fn add_base(
        &mut self,
        into: &mut Part,
        base: &BasePlan,
        kind: MemberKind,
        expands: bool,
        depth: usize,
    ) -> Outcome<()> {
        let name = &self.subject(base.subject).map_err(|problem| within("its base", problem))?.name;
        let inside = match self.parts[base.subject][usize::from(expands)].clone() {
            Some(known) => known?,
            None => {
                let built = self.build_part(base.subject, expands, depth + 1).map(Rc::new);
                // Whether a base is too deep depends on where it is used.
                if !matches!(built, Err(Problem::TooDeep)) {
                    self.parts[base.subject][usize::from(expands)] = Some(built.clone());
                }
                built?
            }
        };
        let offset = self.base_offset(base).ok_or_else(|| {
            Problem::Other(format!(
                "no probe can ask where its virtual base {name} lies, and the compiler does not say"
            ))
        })?;
        let measured = self.answers.value(base.offset);
        self.compare_offsets(into, name, measured, base.debug_offset)?;
        if measured.is_none() && kind == MemberKind::VirtualBase {
            into.notes.push(from_dump(&format!("the virtual base {name}")));
        }
        into.absorb(&inside)?;
        let mut member = Member {
            kind,
            name: Some(name.clone()),
            align: self.answers.align(base.subject),
            type_size: self.answers.size(base.subject),
            evidence: Some(if measured.is_some() {
                self.answers.evidence
            } else {
                Evidence::DebugInfo
            }),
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
        fields: &[FieldPlan],
        into: &mut Part,
        expands: bool,
        depth: usize,
    ) -> Outcome<Vec<Member>> {
        let mut members = Vec::with_capacity(fields.len());
        for field in fields {
            into.rows += 1;
            let mut member =
                Member { evidence: Some(Evidence::DebugInfo), ..field.expected.clone() };
            let size = self.answers.value(field.type_facts);
            member.align =
                self.answers.value(field.type_facts.map(|first| first.saturating_add(1)));
            if member.kind == MemberKind::BitField {
                member.type_size = size;
                self.place_bits(field, &mut member, into);
            } else if let (Some(offset), Some(size)) = (self.answers.value(field.offset), size) {
                member.type_size = (member.count == Some(0)).then_some(size);
                let size = if member.count == Some(0) { 0 } else { size };
                self.compare_offsets(into, member.label(), Some(offset), Some(member.offset))?;
                (member.offset, member.size, member.evidence) =
                    (offset, size, Some(self.answers.evidence));
            } else if !field.has_size {
                return Err(Problem::Other(format!(
                    "no probe can ask for the size of its member {}",
                    member.label()
                )));
            }
            if !field.fields.is_empty() {
                into.depth = into.depth.max(1);
                member.members = self.fields(&field.fields, into, expands, depth + 1)?;
            }
            if let Some((subject, _)) = field.inside.filter(|(_, is_shown)| *is_shown || expands) {
                match self.whole(subject, expands, depth + 1) {
                    Ok(inside) => member.members = into.absorb(&inside).map(|()| inside.members)?,
                    Err(Problem::Other(reason)) => {
                        into.notes.push(format!("{} is not opened: {reason}", member.label()))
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

    fn place_bits(&self, field: &FieldPlan, member: &mut Member, into: &mut Part) {
        let order = member.byte_order.unwrap_or(self.answers.byte_order);
        // An image ends with its object, and other data follows it.
        let within_object = |(first, mut window): (u64, Vec<u8>)| {
            if self.answers.evidence == Evidence::Object {
                window.truncate(field.room.saturating_sub(first).try_into().unwrap_or(usize::MAX));
            }
            bits::locate(first, &window, order)
        };
        if let Some((first, width)) = self.answers.window(field.window).and_then(within_object) {
            let is_expected = member.bit_offset == Some(first) && member.bit_size == Some(width);
            if !is_expected {
                let (label, expected) = (member.label(), member.bits());
                into.notes.push(format!(
                    "{label} holds its value in bits {first}..{}, and the debug info gives it \
                     bits {expected:?}",
                    first.saturating_add(width)
                ));
            }
            let declared = member.bits();
            if declared.start <= first && first + width <= declared.end {
                member.declared_bit_offset = Some(declared.start).filter(|start| *start != first);
            } else {
                member.declared_bit_size = Some(width);
            }
            (member.bit_offset, member.bit_size, member.evidence) =
                (Some(first), Some(width), Some(self.answers.evidence));
        }
        bits::set_mask(member, self.answers.byte_order);
    }

    fn compare_offsets(
        &self,
        into: &mut Part,
        name: &str,
        measured: Option<u64>,
        expected: Option<u64>,
    ) -> Outcome<()> {
        if let Some((measured, expected)) =
            measured.zip(expected).filter(|(measured, expected)| measured != expected)
        {
            let disagreement = format!(
                "the probe finds {name} at offset {measured}, and the debug info at {expected}"
            );
            if self.plan.is_bent {
                return Err(Problem::Clash(disagreement));
            }
            into.notes.push(disagreement);
        }
        Ok(())
    }
}

impl Part {
    /// Accounts for `inner` becoming a member.
    fn absorb(&mut self, inner: &Part) -> Outcome<()> {
        if inner.depth >= limits::NESTING {
            return Err(Problem::TooDeep);
        }
        if self.rows + inner.rows >= limits::ROWS {
            return Err(Problem::TooLarge);
        }
        (self.rows, self.depth) = (self.rows + inner.rows + 1, self.depth.max(inner.depth + 1));
        let new: Vec<String> =
            inner.notes.iter().filter(|note| !self.notes.contains(note)).cloned().collect();
        self.notes.extend(new);
        Ok(())
    }
}

fn from_dump(part: &str) -> String {
    format!("no probe reaches {part}, so its offset is from the compiler's dump of class layouts")
}

fn within(place: &str, problem: Problem) -> Problem {
    match problem {
        Problem::Other(reason) => Problem::Other(format!("{place} cannot be measured: {reason}")),
        other => other,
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
