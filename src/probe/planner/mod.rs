//! Turns the declarations of the wanted types into numbered questions.

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::code::{Code, Owner, Style, Topic};
use super::plan::{Plan, Root, Subject};
use super::source::{identifiers, typedef};
use crate::decls::{Declarations, Hierarchy, Spelling, TypeId};
use crate::model::{Layout, Member};

mod classes;
mod fields;

/// The questions that the compiler refused, with its reason.
pub(crate) type Refusals = FxHashMap<(TypeId, Topic), String>;

/// A type to report.
#[derive(Debug, Clone)]
pub(crate) struct Wanted {
    /// Its name and place in the source.
    pub heading: Layout,
    pub id: TypeId,
    /// How the probe names it.
    pub spelling: Option<Spelling>,
    pub expands: bool,
    /// What to report if this name does not compile: g++ shows a use of an alias template as a
    /// plain typedef.
    pub otherwise: Option<Box<Wanted>>,
}

/// The subject whose questions are being planned.
#[derive(Clone)]
struct Current {
    index: usize,
    id: TypeId,
    /// Its typedef in the probe, if it has one.
    code_name: Option<Rc<str>>,
    /// How many anonymous members the present field lies in.
    depth: usize,
    expands: bool,
}

pub(crate) struct Planner<'a> {
    declarations: &'a Declarations,
    refusals: &'a Refusals,
    style: Style,
    hierarchy: Hierarchy<'a>,
    plan: Plan,
    code: Code,
    ids: Vec<TypeId>,
    subjects: FxHashMap<TypeId, usize>,
    /// The answers for the size and alignment of each member type, which are asked once.
    type_facts: FxHashMap<TypeId, usize>,
    of_types: FxHashMap<TypeId, Member>,
    /// For each record, whether it is an aggregate, and where its data ends.
    is_plain: FxHashMap<TypeId, bool>,
    data_sizes: FxHashMap<TypeId, Option<u64>>,
}

impl<'a> Planner<'a> {
    pub fn plan(
        declarations: &'a Declarations,
        wanted: &[Wanted],
        style: Style,
        refusals: &'a Refusals,
    ) -> (Plan, Code) {
        let mut planner = Planner {
            declarations,
            refusals,
            style,
            hierarchy: Hierarchy::new(declarations),
            plan: Plan {
                is_msvc: style.is_msvc,
                is_cxx: style.is_cxx,
                is_bent: style.is_bent,
                ..Plan::default()
            },
            code: Code::default(),
            ids: Vec::new(),
            subjects: FxHashMap::default(),
            type_facts: FxHashMap::default(),
            of_types: FxHashMap::default(),
            is_plain: FxHashMap::default(),
            data_sizes: FxHashMap::default(),
        };
        let mut seen = FxHashSet::default();
        for root in wanted {
            let is_refused = planner.refusal(root.id).is_some();
            let root = root.otherwise.as_deref().filter(|_| is_refused).unwrap_or(root);
            if seen.insert(&root.heading.name) {
                planner.add_subject(root.id, root.spelling.clone());
                let refusal = planner
                    .refusal(root.id)
                    .map(|reason| format!("the probe cannot ask about it: {reason}"));
                planner.plan.roots.push(Root {
                    heading: root.heading.clone(),
                    expands: root.expands,
                    refusal,
                });
            }
        }
        let expands = wanted.iter().any(|root| root.expands);
        // Planning a subject adds those that it needs to the end of the list.
        let mut index: usize = 0;
        while let Some(&id) = planner.ids.get(index) {
            let current =
                Current { index, id, code_name: planner.code_name(index), depth: 0, expands };
            if let Err(problem) = planner.plan_subject(&current) {
                planner.plan.subjects[index].problem = Some(problem.to_string());
            }
            index += 1;
        }
        planner.plan.id = FxBuildHasher
            .hash_one((&planner.code.declarations.lines, &planner.code.values.lines))
            >> 8;
        planner.plan.values = planner.code.values.lines.len();
        (planner.plan, planner.code)
    }

    fn plan_subject(&mut self, current: &Current) -> crate::Result<()> {
        let Some(record) = self.declarations.record(current.id) else { return Ok(()) };
        self.plan.subjects[current.index].fields = self.plan_fields(current, record, 0)?;
        if self.style.is_cxx { self.plan_class(current, record) } else { Ok(()) }
    }

    fn code_name(&self, subject: usize) -> Option<Rc<str>> {
        self.plan.subjects[subject].is_named.then(|| format!("layoutprobe_type_{subject}").into())
    }

    /// The subject for a record that another needs. `spelling` is only used if it is new.
    fn subject(&mut self, id: TypeId, spelling: impl FnOnce() -> Option<Spelling>) -> usize {
        let id = self.declarations.resolve(id);
        self.subjects.get(&id).copied().unwrap_or_else(|| self.add_subject(id, spelling()))
    }

    /// Why the probe must not name a type. A name whose members do not compile may lead to another
    /// type, unless access control explains it.
    fn refusal(&self, id: TypeId) -> Option<&'a String> {
        let sees_all = self.style.is_bent || !self.style.is_cxx;
        self.refusals
            .get(&(id, Topic::Name))
            .or_else(|| self.refusals.get(&(id, Topic::Members)).filter(|_| sees_all))
    }

    fn add_subject(&mut self, id: TypeId, spelling: Option<Spelling>) -> usize {
        let index = self.ids.len();
        let resolved = self.declarations.resolve(id);
        let refusal = self.refusal(id);
        self.plan.subjects.push(Subject {
            name: self
                .declarations
                .name(resolved)
                .unwrap_or_else(|| self.declarations.describe(id)),
            kind: self.declarations.kind(id),
            debug_size: self.declarations.size(id, self.style.pointer_size),
            is_named: spelling.is_some() && refusal.is_none(),
            problem: self.declarations[resolved]
                .is_incomplete
                .then(|| "the debug info does not describe it".to_owned()),
            ..Subject::default()
        });
        self.ids.push(id);
        self.subjects.entry(id).or_insert(index);
        match spelling.filter(|_| refusal.is_none()) {
            Some(spelling) => self.name_subject(index, id, &spelling),
            None => self.code.sizes.lines.push((None, "0, 0,".to_owned())),
        }
        index
    }

    fn name_subject(&mut self, index: usize, id: TypeId, spelling: &Spelling) {
        let owner = self.owner(id, Topic::Name);
        let name = format!("layoutprobe_type_{index}");
        self.protect(&spelling.text);
        self.code.declarations.push(owner, typedef(spelling, &name));
        self.code
            .sizes
            .push(owner, format!("sizeof({name}) + 1, layoutprobe_alignof({name}) + 1,"));
    }

    fn owner(&mut self, id: TypeId, topic: Topic) -> Owner {
        let recent = self.code.owners.len().saturating_sub(4);
        let known = self.code.owners[recent..].iter().position(|owner| *owner == (id, topic));
        known.map_or_else(
            || {
                self.code.owners.push((id, topic));
                self.code.owners.len() - 1
            },
            |position| recent + position,
        )
    }

    /// The owner and the type's name in code, if questions on this topic can be asked.
    fn may_ask(&mut self, current: &Current, topic: Topic) -> Option<(Owner, Rc<str>)> {
        let name = current
            .code_name
            .clone()
            .filter(|_| !self.refusals.contains_key(&(current.id, topic)))?;
        Some((self.owner(current.id, topic), name))
    }

    /// Asks for a size, an alignment or an offset.
    fn ask_constant(&mut self, owner: Owner, expression: String) -> usize {
        self.ask(owner, expression + if self.style.is_cxx { " + 1," } else { "," })
    }

    /// Adds a row to the table's values, and gives its number.
    fn ask(&mut self, owner: Owner, expression: String) -> usize {
        self.code.values.push(owner, expression);
        self.code.values.lines.len() - 1
    }

    /// Keeps the user's macros away from the names in `text`.
    fn protect(&mut self, text: &str) {
        for name in identifiers(text) {
            if !self.code.identifiers.contains(name) {
                self.code.identifiers.insert(name.to_owned());
            }
        }
    }
}
