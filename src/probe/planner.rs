//! Decides what to ask about an outline, and leaves the number of each answer in it.

use rustc_hash::FxHashMap;

use super::blame::Owner;
use super::macros::identifiers;
use super::question::{
    BitField, Helper, Method, Questions, Style, Topic, TypeOf, Typedef, Vbptr, Word,
};
use super::table::Plan;
use crate::decls::{Declarations, TypeId};
use crate::layout::WINDOW_BYTES;
use crate::layout::outline::{Base, Field, Outline, Reach, Subject};
use crate::limits;
use crate::model::{MemberKind, Reason, TypeClass};

/// The bytes of bit-field images that one type may put in the object file.
const IMAGE_BUDGET: u64 = 64 << 20;
/// The largest type whose reads are left to the optimiser.
const FOLD_LIMIT: u64 = 4096;

/// The questions that the compiler refused, with its reason.
#[derive(Clone, Default)]
pub(crate) struct Refusals(pub FxHashMap<(TypeId, Topic), Reason>);

impl Refusals {
    /// Why the probe must not name a type. A name whose members do not compile may lead to another
    /// type, unless access control explains it.
    pub fn of_name(&self, id: TypeId, style: Style) -> Option<&Reason> {
        self.0
            .get(&(id, Topic::Name))
            .or_else(|| self.0.get(&(id, Topic::Members)).filter(|_| style.sees_all))
    }
}

pub(crate) fn plan(
    mut outline: Outline,
    declarations: &Declarations,
    style: Style,
    refusals: &Refusals,
) -> (Plan, Questions) {
    let mut planner = Planner {
        declarations,
        refusals,
        style,
        questions: Questions::default(),
        is_named: Vec::with_capacity(outline.subjects.len()),
        type_facts: FxHashMap::default(),
        aggregates: FxHashMap::default(),
    };
    for subject in &outline.subjects {
        planner.name(subject, &outline.subjects);
    }
    for (index, (root, subject)) in outline.roots.iter_mut().zip(&outline.subjects).enumerate() {
        root.refusal = refusals.of_name(subject.id, style).map(Reason::to_string);
        let owner = planner
            .ceiling(subject.id)
            .and_then(|_| planner.may_ask(index, subject.id, Topic::Name));
        root.alignof = owner.map(|owner| planner.ask(owner, Word::Alignof(TypeOf::Subject(index))));
    }
    for (index, subject) in
        outline.subjects.iter_mut().enumerate().filter(|(_, subject)| subject.problem.is_none())
    {
        let asked =
            Asked { index, id: subject.id, size: subject.debug_size.unwrap_or(u64::MAX), depth: 0 };
        planner.ask_fields(asked, &mut subject.fields, subject.kind.is_record());
        planner.ask_class(asked, subject);
    }
    let (questions, id) = (planner.questions, fastrand::u64(..) >> 8);
    (
        Plan {
            id,
            outline,
            bit_fields: questions.bit_fields.len(),
            values: questions.values.len(),
        },
        questions,
    )
}

/// The subject whose questions are being planned.
#[derive(Clone, Copy)]
struct Asked {
    index: usize,
    id: TypeId,
    size: u64,
    /// How many anonymous members the present field lies in.
    depth: usize,
}

struct Planner<'a> {
    declarations: &'a Declarations,
    refusals: &'a Refusals,
    style: Style,
    questions: Questions,
    /// Whether each subject has a typedef in the probe.
    is_named: Vec<bool>,
    /// The answers for the size and alignment of each member type, which are asked once.
    type_facts: FxHashMap<TypeId, usize>,
    aggregates: FxHashMap<TypeId, bool>,
}

impl Planner<'_> {
    /// Gives the next subject its typedef, and asks for its size and alignment.
    fn name(&mut self, subject: &Subject, all: &[Subject]) {
        let number = self.is_named.len();
        let typedef = match &subject.reach {
            _ if self.refusals.of_name(subject.id, self.style).is_some() => None,
            Reach::Name(spelling) => {
                self.protect(&spelling.text);
                Some(Typedef::new(number, spelling))
            }
            Reach::Inside(outer, member, dimensions)
                if self.can_ask(*outer, all[*outer].id, Topic::Members) =>
            {
                let of = TypeOf::Inside(*outer, member.clone(), *dimensions);
                Some(Typedef { number, of, namespaces: Vec::new() })
            }
            Reach::Inside(..) | Reach::Nowhere => None,
        };
        self.is_named.push(typedef.is_some());
        let owner = self.may_ask(number, subject.id, Topic::Name).unwrap_or_default();
        let words = match typedef {
            Some(_) => self.size_and_align(TypeOf::Subject(number), subject.id),
            None => [Word::Number(0), Word::Number(0)],
        };
        self.questions.typedefs.extend(typedef.map(|typedef| (owner, typedef)));
        self.questions.subjects.extend(words.map(|word| (owner, word)));
    }

    /// The ceiling of `_Alignof`, if a type of this size could be placed above it.
    fn ceiling(&self, id: TypeId) -> Option<u64> {
        let size =
            self.declarations.size(self.declarations.element(id).0, self.style.pointer_size)?;
        self.style.abilities.alignof_ceiling.filter(|ceiling| size.is_multiple_of(2 * ceiling))
    }

    fn size_and_align(&self, of: TypeOf, id: TypeId) -> [Word; 2] {
        match self.ceiling(id) {
            Some(ceiling) => [Word::Size(of.clone()), Word::Placement(of, ceiling)],
            None => [Word::Size(of.clone()), Word::Alignof(of)],
        }
    }

    fn can_ask(&self, subject: usize, id: TypeId, topic: Topic) -> bool {
        self.is_named[subject] && !self.refusals.0.contains_key(&(id, topic))
    }

    /// The owner of questions on this topic, if they can be asked.
    fn may_ask(&mut self, subject: usize, id: TypeId, topic: Topic) -> Option<Owner> {
        if !self.can_ask(subject, id, topic) {
            return None;
        }
        let owners = &mut self.questions.owners;
        if owners.last() != Some(&(id, topic)) {
            owners.push((id, topic));
        }
        Some(Owner(Some(owners.len() - 1)))
    }

    /// Adds a word to the table's values, and gives its number.
    fn ask(&mut self, owner: Owner, word: Word) -> usize {
        self.questions.values.push((owner, word));
        self.questions.values.len() - 1
    }

    /// Keeps the user's macros away from the names in `text`.
    fn protect(&mut self, text: &str) {
        for name in identifiers(text) {
            if !self.questions.names.contains(name) {
                self.questions.names.insert(name.to_owned());
            }
        }
    }

    fn ask_fields(&mut self, asked: Asked, fields: &mut [Field], is_record: bool) {
        for field in fields {
            match field.expected.name.clone() {
                Some(name) if field.expected.kind == MemberKind::BitField => {
                    self.ask_bit_field(asked, field, name)
                }
                None if is_record => self.ask_fields(
                    Asked { depth: asked.depth + 1, ..asked },
                    &mut field.fields,
                    true,
                ),
                name => self.ask_field(asked, field, name),
            }
        }
    }

    /// A field with no name is the whole of a subject that is no record.
    fn ask_field(
        &mut self,
        Asked { index, id, .. }: Asked,
        field: &mut Field,
        name: Option<String>,
    ) {
        let Some(owner) = self.may_ask(index, id, Topic::Members) else { return };
        self.protect(name.as_deref().unwrap_or_default());
        let expected = &field.expected;
        let elements = expected.dimensions.as_ref().filter(|_| expected.count == Some(0));
        let of = || match (name.clone(), elements) {
            (Some(name), _) if expected.class == Some(TypeClass::Reference) => {
                TypeOf::Reference(index, name)
            }
            (None, None) => TypeOf::Subject(index),
            (name, _) => TypeOf::Inside(index, name, elements.map_or(0, Vec::len)),
        };
        // An attribute on a member can change its type unseen, so such a member shares no answer.
        field.type_facts =
            Some(self.ask_type_facts(owner, field.of, expected.declared_align.is_none(), of));
        field.offset =
            Some(self.ask(owner, name.map_or(Word::Number(0), |name| Word::Offset(index, name))));
    }

    fn ask_type_facts(
        &mut self,
        owner: Owner,
        id: TypeId,
        may_share: bool,
        of: impl FnOnce() -> TypeOf,
    ) -> usize {
        if let Some(known) = self.type_facts.get(&id).filter(|_| may_share) {
            return *known;
        }
        let [first, _] = self.size_and_align(of(), id).map(|word| self.ask(owner, word));
        self.type_facts.extend(may_share.then_some((id, first)));
        first
    }

    fn ask_bit_field(
        &mut self,
        Asked { index, id, size, depth }: Asked,
        field: &mut Field,
        name: String,
    ) {
        let (declarations, style) = (self.declarations, self.style);
        // C cannot take the type of a bit-field, so it is named as it was declared.
        let spelling = || {
            declarations.spelling(declarations.unqualified(field.of)).map(|spelling| spelling.text)
        };
        let declared = match style.is_cxx {
            true => Some(TypeOf::Declared(index, name.clone())),
            false => spelling().filter(|text| !text.contains("_BitInt")).map(TypeOf::Named),
        };
        if let Some((declared, owner)) = declared.zip(self.may_ask(index, id, Topic::BitFieldTypes))
        {
            self.protect(if let TypeOf::Named(text) = &declared { text } else { &name });
            field.type_facts = Some(self.ask_type_facts(owner, field.of, true, || declared));
        }
        let Some(owner) = self.may_ask(index, id, Topic::BitFields) else { return };
        let first = field.expected.offset.saturating_sub(1);
        let siblings = declarations.record(id).map_or(1, |record| record.fields.len() as u64);
        // g++ cannot designate a member of an anonymous struct.
        let can_designate =
            !style.is_cxx || (style.abilities.has_cxx_designators && (depth == 0 || style.folds));
        let method = if style.runs {
            Method::Read
        } else if can_designate
            && size.saturating_mul(siblings) <= IMAGE_BUDGET
            && self.is_aggregate(id, 0)
        {
            Method::Image
        } else if style.folds && size <= FOLD_LIMIT {
            Method::Fold(
                (field.expected.bits().end.div_ceil(8) + 1 - first).min(WINDOW_BYTES as u64),
            )
        } else {
            return;
        };
        self.protect(&name);
        let number = *field.window.insert(self.questions.bit_fields.len());
        self.questions.bit_fields.push(BitField {
            owner,
            number,
            subject: index,
            name,
            first,
            method,
        });
    }

    /// Whether braces can initialise a type with no constructor of the user's.
    fn is_aggregate(&mut self, id: TypeId, depth: usize) -> bool {
        let element = self.declarations.resolve(self.declarations.element(id).0);
        let Some(record) = self.declarations.record(element).filter(|_| self.style.is_cxx) else {
            return self.declarations.class(element) != TypeClass::Reference;
        };
        if let Some(known) = self.aggregates.get(&element) {
            return *known;
        }
        let is_aggregate = depth < limits::NESTING
            && !record.has_behaviour
            && record.bases.is_empty()
            && record.fields.iter().all(|field| self.is_aggregate(field.of, depth + 1));
        self.aggregates.insert(element, is_aggregate);
        is_aggregate
    }

    fn ask_class(&mut self, asked: Asked, subject: &mut Subject) {
        let Asked { index, id, .. } = asked;
        for (bases, topic) in
            [(&mut subject.bases, Topic::Bases), (&mut subject.virtual_bases, Topic::VirtualBases)]
        {
            for base in bases {
                let casts =
                    base.casts.clone().filter(|casts| casts.iter().all(|to| self.is_named[*to]));
                let parts = casts.zip(self.may_ask(index, id, topic));
                base.offset = parts.map(|(casts, owner)| {
                    self.ask(owner, Word::Base(index, casts, topic == Topic::VirtualBases))
                });
            }
        }
        let Some(dynamic) = &mut subject.dynamic else { return };
        if let Some(phases) = &mut dynamic.vbptr {
            *phases = self.ask_vbptr(asked, &subject.virtual_bases).unwrap_or_default();
        }
        if !dynamic.has_virtual_functions {
            return;
        }
        match self.may_ask(index, id, Topic::Vtable) {
            Some(owner) => {
                let spelling = || self.declarations.spelling(self.declarations.resolve(id));
                let is_internal =
                    self.style.is_msvc && spelling().is_some_and(|name| name.reopened.is_some());
                self.questions.helpers.push(Helper { owner, subject: index, is_internal });
            }
            None => {
                let refusal = self.refusals.0.get(&(id, Topic::Vtable));
                dynamic.vtable_problem = Some(refusal.cloned().unwrap_or(Reason::Unnameable));
            }
        }
    }

    /// A class's own vbptr follows its last base that is not virtual.
    fn ask_vbptr(
        &mut self,
        Asked { index, id, .. }: Asked,
        virtual_bases: &[Base],
    ) -> Option<Vec<usize>> {
        let is_direct = |base: &&Base| base.casts.as_ref().is_some_and(|casts| casts.len() == 1);
        let base = virtual_bases
            .iter()
            .find(is_direct)
            .map(|base| base.subject)
            .filter(|base| self.is_named[*base])?;
        let (owner, width) =
            (self.may_ask(index, id, Topic::VirtualBases)?, self.style.pointer_size);
        let mut bases = self.declarations.record(id)?.bases.iter().rev();
        let last_end =
            bases.find_map(|base| Some(base.offset? + self.declarations.size(base.of, width)?));
        let first = last_end.unwrap_or(0).saturating_sub(128) / 8 * 8;
        let ask_phase = |phase: u64| {
            let value = self.ask(Owner(None), Word::Number(0));
            self.questions.vbptrs.push(Vbptr { owner, value, subject: index, base, first, phase });
            value
        };
        Some((0..width).map(ask_phase).collect())
    }
}
