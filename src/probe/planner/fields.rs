//! Questions about data members.

use super::{Current, Planner};
use crate::decls::{Field, Record, Spelling, TypeId};
use crate::error::{Error, Result};
use crate::limits;
use crate::model::TypeClass;
use crate::probe::bits::WINDOW_BYTES;
use crate::probe::code::{Fold, Owner, Topic};
use crate::probe::expected::{of_type, placed};
use crate::probe::plan::FieldPlan;

/// The bytes of bit-field images that one type may put in the object file.
const IMAGE_BUDGET: u64 = 64 << 20;
/// The largest type whose reads are left to the optimiser.
const FOLD_LIMIT: u64 = 4096;

impl Planner<'_> {
    /// The fields of `record`, which lies `origin` bytes into the subject.
    pub(super) fn plan_fields(
        &mut self,
        current: &Current,
        record: &Record,
        origin: u64,
    ) -> Result<Vec<FieldPlan>> {
        if current.depth > limits::NESTING {
            return Err(Error::Limit(format!(
                "its members nest deeper than the limit of {}",
                limits::NESTING
            )));
        }
        let mut planned = Vec::with_capacity(record.fields.len());
        for field in
            record.fields.iter().filter(|field| field.bits.is_none_or(|(_, width)| width > 0))
        {
            let mut plan = self.expect(field, origin);
            if current.expands {
                plan.expected.enumerators = self
                    .declarations
                    .enumerators(self.declarations.element(field.of).0)
                    .map(<[_]>::to_vec);
            }
            match (&field.name, self.declarations.record(field.of)) {
                (Some(name), _) if field.bits.is_some() => {
                    self.ask_bit_field(current, record, field, name, &mut plan)
                }
                (Some(name), _) => self.ask_field(current, field, name, &mut plan),
                (None, Some(inner)) => {
                    let inside = Current { depth: current.depth + 1, ..current.clone() };
                    plan.fields = self.plan_fields(&inside, inner, plan.expected.offset)?;
                }
                (None, None) => {}
            }
            planned.push(plan);
        }
        Ok(planned)
    }

    fn expect(&mut self, field: &Field, origin: u64) -> FieldPlan {
        let (declarations, pointer_size) = (self.declarations, self.style.pointer_size);
        // Describing a type is the slow part, and most fields share theirs.
        let of_type = self
            .of_types
            .entry(field.of)
            .or_insert_with(|| of_type(declarations, field.of, pointer_size));
        let mut expected = placed(of_type.clone(), field);
        if self.style.is_cxx && field.name.is_some() && expected.count.is_none() {
            expected.data_size = self
                .data_size(declarations.resolve(field.of), 0)
                .filter(|used| *used < expected.size);
        }
        expected.shift(origin);
        let has_size = field.bits.is_some() || declarations.size(field.of, pointer_size).is_some();
        FieldPlan { expected, has_size, ..FieldPlan::default() }
    }

    /// Where a record's last member ends, which is all of it that `[[no_unique_address]]` keeps
    /// from others.
    fn data_size(&mut self, id: TypeId, depth: usize) -> Option<u64> {
        let record = self.declarations.record(id).filter(|_| depth < limits::NESTING)?;
        if let Some(known) = self.data_sizes.get(&id) {
            return *known;
        }
        let pointer_size = self.style.pointer_size;
        let mut ends: Vec<Option<u64>> =
            vec![Some(if record.has_own_vptr { pointer_size } else { 0 })];
        for base in &record.bases {
            let used = self.data_size(self.declarations.resolve(base.of), depth + 1);
            ends.push(
                used.zip(base.offset)
                    .map(|(used, offset)| if used == 0 { 0 } else { offset + used }),
            );
        }
        ends.extend(record.fields.iter().map(|field| match field.bits {
            Some((first, width)) => Some((first + width).div_ceil(8)),
            None => Some(field.offset + self.declarations.size(field.of, pointer_size)?),
        }));
        let end = ends.into_iter().try_fold(0, |last, end| Some(end?.max(last)));
        self.data_sizes.insert(id, end);
        end
    }

    fn ask_field(&mut self, current: &Current, field: &Field, name: &str, plan: &mut FieldPlan) {
        let declarations = self.declarations;
        let (element, dimensions) = declarations.element(field.of);
        let mut path = None;
        if let Some((owner, subject)) = self.may_ask(current, Topic::Members) {
            self.protect(name);
            plan.offset =
                Some(self.ask_constant(owner, format!("__builtin_offsetof({subject}, {name})")));
            plan.type_facts =
                Some(self.ask_type_facts(owner, field, field.declared_align.is_none(), || {
                    match plan.expected.class {
                        Some(TypeClass::Reference) => {
                            format!("layoutprobe_holder<__decltype((({subject} *)0)->{name})>")
                        }
                        _ if plan.expected.count == Some(0) => format!(
                            "__typeof__((({subject} *)0)->{name}{})",
                            "[0]".repeat(dimensions.len())
                        ),
                        _ => format!("__typeof__((({subject} *)0)->{name})"),
                    }
                }));
            path = Some(format!("(({subject} *)0)->{name}"));
        }
        let record = declarations.resolve(element);
        if declarations.record(record).is_some() {
            // The inside of a type that has no name can be seen nowhere else.
            let is_unnamed =
                declarations[record].name.is_none() && declarations[record].alias.is_none();
            let is_unnamed =
                is_unnamed && plan.expected.count != Some(0) && !declarations.is_atomic(element);
            if is_unnamed || current.expands {
                let spelling = || {
                    if declarations.is_atomic(element) {
                        return declarations.spelling(record);
                    }
                    path.map(|path| {
                        Spelling::plain(format!(
                            "__typeof__({path}{})",
                            "[0]".repeat(dimensions.len())
                        ))
                    })
                };
                plan.inside = Some((self.subject(record, spelling), is_unnamed));
            }
        }
    }

    /// An attribute on a member can change its type unseen, so such a member shares no answer.
    fn ask_type_facts(
        &mut self,
        owner: Owner,
        field: &Field,
        may_share: bool,
        code: impl FnOnce() -> String,
    ) -> usize {
        if let Some(known) = self.type_facts.get(&field.of).filter(|_| may_share) {
            return *known;
        }
        let code = code();
        let first = self.ask_constant(owner, format!("sizeof({code})"));
        self.ask_constant(owner, format!("layoutprobe_alignof({code})"));
        if may_share {
            self.type_facts.insert(field.of, first);
        }
        first
    }

    fn ask_bit_field(
        &mut self,
        current: &Current,
        record: &Record,
        field: &Field,
        name: &str,
        plan: &mut FieldPlan,
    ) {
        self.protect(name);
        let declared = self.bit_field_type(current, field, name);
        if let (Some(declared), Some((owner, _))) =
            (declared, self.may_ask(current, Topic::BitFieldTypes))
        {
            self.protect(&declared);
            plan.type_facts = Some(self.ask_type_facts(owner, field, true, || declared));
        }
        let Some((owner, subject)) = self.may_ask(current, Topic::BitFields) else { return };
        let (window, first): (usize, u64) =
            (self.plan.windows.len(), plan.expected.offset.saturating_sub(1));
        let size = self.plan.subjects[current.index].debug_size.unwrap_or(u64::MAX);
        // g++ cannot designate a member of an anonymous struct.
        let can_designate = self.style.has_designators
            && (current.depth == 0 || !self.style.is_cxx || self.style.folds);
        if self.style.runs {
            let read = format!("(({subject} *)layoutprobe_at)->{name}");
            let test =
                if self.style.is_cxx { format!("(bool){read}") } else { format!("{read} != 0") };
            self.code.readers.push(owner, format!("    case {window}: return {test};"));
        } else if can_designate
            && size.saturating_mul(record.fields.len() as u64) <= IMAGE_BUDGET
            && self.is_aggregate(current.id, 0)
        {
            let cast = if self.style.is_cxx {
                format!("(__decltype((({subject} *)0)->{name}))")
            } else {
                String::new()
            };
            self.code.images.push(
                owner,
                format!("layoutprobe_image({subject}, {}, .{name} = {cast}-1)", 2 * window),
            );
            // Default member initialisers set other bits too, which a second image shows.
            if self.style.is_cxx {
                self.code.images.push(
                    owner,
                    format!("layoutprobe_image({subject}, {}, .{name} = {cast}0)", 2 * window + 1),
                );
            }
        } else if self.style.folds && size <= FOLD_LIMIT {
            let count: u64 =
                (plan.expected.bits().end.div_ceil(8) + 1 - first).min(WINDOW_BYTES as u64);
            let arguments = format!("{subject}, {name}, {first}, {count}");
            self.code.folds.push((owner, Fold::Bits { window, arguments }));
        } else {
            return;
        }
        self.plan.windows.push(first);
        (plan.window, plan.room) = (Some(window), size);
    }

    /// C cannot take the type of a bit-field, so it is named as it was declared.
    fn bit_field_type(&self, current: &Current, field: &Field, name: &str) -> Option<String> {
        if self.style.is_cxx {
            return Some(format!("__decltype((({} *)0)->{name})", current.code_name.as_ref()?));
        }
        let declared = self.declarations.unqualified(field.of);
        self.declarations
            .spelling(declared)
            .map(|spelling| spelling.text)
            .filter(|text| !text.contains("_BitInt"))
    }

    /// Whether braces can initialise a type with no constructor of the user's.
    fn is_aggregate(&mut self, id: TypeId, depth: usize) -> bool {
        let element = self.declarations.resolve(self.declarations.element(id).0);
        let Some(record) = self.declarations.record(element).filter(|_| self.style.is_cxx) else {
            return self.declarations.class(element) != TypeClass::Reference;
        };
        if let Some(known) = self.is_plain.get(&element) {
            return *known;
        }
        let is_plain = depth < limits::NESTING
            && !record.has_behaviour
            && record.bases.is_empty()
            && record.fields.iter().all(|field| self.is_aggregate(field.of, depth + 1));
        self.is_plain.insert(element, is_plain);
        is_plain
    }
}
