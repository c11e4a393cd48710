//! Questions about bases, hidden pointers and vtables.

use super::{Current, Planner};
use crate::decls::{Ancestry, Record, TypeId};
use crate::error::Result;
use crate::probe::code::{Fold, Topic};
use crate::probe::plan::{BasePlan, Dynamic, VirtualFunction};

impl Planner<'_> {
    pub(super) fn plan_class(&mut self, current: &Current, record: &Record) -> Result<()> {
        let ancestry = self.hierarchy.of(current.id)?;
        for base in record.bases.iter().filter(|base| base.offset.is_some()) {
            let subject = self.base_subject(base.of);
            // A base that is also the base of another has no unambiguous cast.
            let name = self
                .code_name(subject)
                .filter(|_| ancestry.can_cast_to(self.declarations.resolve(base.of)));
            let offset =
                name.zip(self.may_ask(current, Topic::Bases)).map(|(base, (owner, derived))| {
                    self.ask(owner, format!("layoutprobe_base({base}, {derived}),"))
                });
            self.plan.subjects[current.index].bases.push(BasePlan {
                subject,
                offset,
                debug_offset: base.offset,
            });
        }
        for (base, path) in &ancestry.virtual_bases {
            let subject = self.base_subject(*base);
            let casts = self.casts(current.id, path)?;
            let parts =
                casts.zip(self.code_name(subject)).zip(self.may_ask(current, Topic::VirtualBases));
            let offset = parts.map(|((casts, base), (owner, derived))| {
                self.ask(owner, format!("layoutprobe_virtual_base({base}, {derived}, {casts}),"))
            });
            self.plan.subjects[current.index].virtual_bases.push(BasePlan {
                subject,
                offset,
                debug_offset: None,
            });
        }
        if ancestry.has_virtual_functions || !ancestry.virtual_bases.is_empty() {
            self.plan.subjects[current.index].dynamic =
                Some(Box::new(self.plan_dynamic(current, record, &ancestry)?));
        }
        Ok(())
    }

    fn base_subject(&mut self, base: TypeId) -> usize {
        let declarations = self.declarations;
        self.subject(base, || declarations.spelling(declarations.resolve(base)))
    }

    /// The fewest casts that lead along `path` with none of them ambiguous, last first.
    fn casts(&mut self, mut from: TypeId, mut path: &[TypeId]) -> Result<Option<String>> {
        let mut casts = String::new();
        while !path.is_empty() {
            let ancestry = self.hierarchy.of(from)?;
            let Some(step) = path.iter().rposition(|base| ancestry.can_cast_to(*base)) else {
                return Ok(None);
            };
            (from, path) = (path[step], &path[step + 1..]);
            let subject = self.base_subject(from);
            let Some(name) = self.code_name(subject) else { return Ok(None) };
            casts = format!("({name} *){casts}");
        }
        Ok(Some(casts))
    }

    fn plan_dynamic(
        &mut self,
        current: &Current,
        record: &Record,
        ancestry: &Ancestry,
    ) -> Result<Dynamic> {
        let (mut inherits_vptr, mut inherits_vbptr) = (false, false);
        for base in record.bases.iter().filter(|base| base.offset.is_some()) {
            let inherited = self.hierarchy.of(base.of)?;
            inherits_vbptr |= !inherited.virtual_bases.is_empty();
            inherits_vptr |= inherited.has_virtual_functions || inherits_vbptr;
        }
        let functions =
            record.virtual_functions.iter().filter(|function| !function.name.starts_with('~'));
        let mut dynamic = Dynamic {
            // On the Itanium ABI every dynamic class starts with a vptr: its primary base's, or
            // else its own.
            has_own_vptr: if self.style.is_msvc { record.has_own_vptr } else { !inherits_vptr },
            has_virtual_functions: ancestry.has_virtual_functions,
            has_virtual_destructor: ancestry.has_virtual_destructor,
            functions: functions
                .filter_map(|function| {
                    Some(VirtualFunction {
                        slot: function.slot?,
                        name: function.name.clone(),
                        symbol: function.symbol.clone(),
                    })
                })
                .collect(),
            ..Dynamic::default()
        };
        if self.style.is_msvc && !ancestry.virtual_bases.is_empty() && !inherits_vbptr {
            dynamic.vbptr = Some(self.ask_vbptr(current, record, ancestry));
        }
        if ancestry.has_virtual_functions {
            match self.may_ask(current, Topic::Vtable).filter(|_| self.style.asks_vtables) {
                Some((owner, _)) => {
                    let spelling = self
                        .declarations
                        .spelling(self.declarations.resolve(current.id))
                        .filter(|_| self.style.is_msvc);
                    let linkage = if spelling.is_some_and(|spelling| spelling.reopened.is_some()) {
                        "internal_"
                    } else {
                        ""
                    };
                    self.code
                        .helpers
                        .push(owner, format!("layoutprobe_{linkage}vtables({})", current.index));
                }
                None => {
                    let reason = match self.refusals.get(&(current.id, Topic::Vtable)) {
                        Some(refusal) => refusal,
                        None if current.code_name.is_none() => "no probe can name it",
                        None => {
                            "a virtual function in this source does not compile when it is \
                             instantiated"
                        }
                    };
                    dynamic.vtable_problem = Some(reason.to_owned());
                }
            }
        }
        Ok(dynamic)
    }

    /// A class's own vbptr follows its last base that is not virtual.
    fn ask_vbptr(&mut self, current: &Current, record: &Record, ancestry: &Ancestry) -> Vec<usize> {
        let base =
            ancestry.virtual_bases.iter().map(|(id, _)| *id).find(|id| ancestry.can_cast_to(*id));
        let base = base.map(|id| self.base_subject(id)).and_then(|subject| self.code_name(subject));
        let Some((base, (owner, derived))) = base.zip(self.may_ask(current, Topic::VirtualBases))
        else {
            return Vec::new();
        };
        let width = self.style.pointer_size;
        let last_end = record
            .bases
            .iter()
            .rev()
            .find_map(|base| Some(base.offset? + self.declarations.size(base.of, width)?));
        let first = last_end.unwrap_or(0).saturating_sub(128) / 8 * 8;
        let ask_phase = |phase: u64| -> usize {
            let value = self.ask(owner, "0,".to_owned());
            let arguments = format!("{derived}, {base}, {first}, {phase}");
            self.code.folds.push((owner, Fold::Vbptr { value, arguments }));
            value
        };
        (0..width).map(ask_phase).collect()
    }
}
