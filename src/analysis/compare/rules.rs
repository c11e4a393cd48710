//! Names the cause when two sides follow different rules, or declare different things.

use super::finding::{Finding, Value};
use super::result::CauseKind::{
    ArrayLength, Attribute, BitFields, CxxAbi, Declaration, Enumerators, FloatFormat, Library,
};
use super::scalars::Scalar;
use crate::analysis::placement::{has_microsoft_bit_fields, has_microsoft_classes};
use crate::analysis::steps::{Record, Rule, Step, declared_names, identity};
use crate::model::{
    ByteOrder, Change, ChangeKind, Member, MemberKind, TargetReport, TypeClass, content_changes,
};
use crate::words::{counted, length, some_of};

type Targets<'a> = [&'a TargetReport; 2];

/// The side that has MSVC's C++ ABI, when only one does.
fn microsoft_side(targets: Targets) -> Option<usize> {
    let [a, b] = targets.map(has_microsoft_classes);
    (a != b).then_some(usize::from(b))
}

/// The cause of a gap for which no one rule gives both sides' places.
pub(super) fn other_rule(targets: Targets, steps: [&Step; 2], record: &str) -> Finding {
    let [a, b] = steps;
    if a.member.is_none() && steps.iter().all(|step| step.cursor.end == 0 && step.empty.is_none()) {
        return Finding::fact(
            Declaration,
            "a struct with no named members is",
            [length(a.start), length(b.start)],
        );
    }
    let named = |side: usize| -> Option<Finding> {
        let (step, other) = (steps[side], steps[1 - side]);
        other.rule()?;
        let mut rules = Rule::ALL
            .into_iter()
            .filter(|rule| step.follows(*rule) && !step.follows(Rule::Aligned));
        rules.find_map(|rule| special_rule(targets, side, step, rule, record))
    };
    named(0).or_else(|| named(1)).unwrap_or_else(|| {
        let place = a.member.map_or("at the end of".to_owned(), |member| {
            format!("before `{}` in", identity(member))
        });
        Finding::unsettled(&format!("why the gap {place} {record} differs"))
    })
}

/// The finding for a rule that one side follows and the other does not, if that side can have such
/// a rule.
fn special_rule(
    targets: Targets,
    side: usize,
    step: &Step,
    rule: Rule,
    record: &str,
) -> Option<Finding> {
    let is_microsoft = has_microsoft_classes(targets[side]);
    let is_bit_field = step.shape.unit != 0;
    Some(match rule {
        Rule::AfterBase => Finding::rule(CxxAbi, "base's tail padding reused", 1 - side),
        Rule::AfterUnit if has_microsoft_bit_fields(targets[side]) => {
            let statement = match (step.cursor.unit, is_bit_field) {
                (0, _) => "MSVC starts a new bit-field unit after an ordinary member",
                (_, false) => "MSVC keeps the rest of a bit-field unit from other members",
                (unit, true) if unit != step.shape.unit => {
                    "MSVC starts a new bit-field unit when the type changes"
                }
                _ => "MSVC starts a new bit-field unit when the last one is too full",
            };
            Finding::rule(BitFields, statement, side)
        }
        Rule::AtEmpty | Rule::AfterEmpty if step.empty.is_some() => empty_takes_room(side),
        Rule::AfterPointer if is_microsoft => {
            Finding::rule(CxxAbi, "MSVC pads a hidden pointer to the alignment of its class", side)
        }
        Rule::VirtualPart if is_microsoft => Finding::rule(
            CxxAbi,
            "MSVC pads a class to its alignment before its virtual bases",
            side,
        ),
        Rule::Packed if is_bit_field => {
            Finding::rule(BitFields, "a bit-field crosses the bounds of its type's unit", side)
        }
        Rule::Packed => Finding::rule(
            Attribute,
            format!("`{}` in {record} is packed", identity(step.member?)),
            side,
        ),
        _ => return None,
    })
}

fn empty_takes_room(side: usize) -> Finding {
    Finding::rule(
        CxxAbi,
        "an empty base or member gets an address of its own, and does not share one",
        side,
    )
}

/// The cause for an empty base or field that shares the record's address on one side only.
pub(super) fn empty_object(records: &[Record; 2], pair: [&Member; 2]) -> Option<Finding> {
    let [a, b] = [0, 1].map(|side| pair[side].offset > records[side].offset);
    (a != b && pair[0].data_size == pair[1].data_size).then(|| empty_takes_room(usize::from(b)))
}

/// The cause for a virtual base that lies inside the rest of the class on one side only. The
/// Itanium ABI does that with one that holds nothing but a vptr.
pub(super) fn shared_virtual_base(records: &[Record; 2], pair: [&Member; 2]) -> Option<Finding> {
    let is_shared = |side: usize| {
        let base = pair[side];
        let lies_behind = |other: &Member| {
            other.kind != MemberKind::VirtualBase
                && other.kind != MemberKind::Vtordisp
                && other.bits().end > base.bits().start
        };
        base.kind == MemberKind::VirtualBase
            && base.size > 0
            && (base.offset == records[side].offset
                || records[side].members.iter().any(lies_behind))
    };
    let [a, b] = [0, 1].map(is_shared);
    (a != b).then(|| {
        Finding::rule(
            CxxAbi,
            "a virtual base with no data shares the vptr of a derived class",
            usize::from(b),
        )
    })
}

/// The cause for a member that has another place among its neighbours.
pub(super) fn other_order(targets: Targets, member: &Member, record: &str) -> Finding {
    match microsoft_side(targets) {
        Some(side)
            if member.kind.is_base() || member.name.is_none() && !member.is_transparent() =>
        {
            Finding::rule(CxxAbi, "MSVC puts bases and hidden pointers in another order", side)
        }
        _ => Finding::remark(Declaration, format!("the members of {record} come in another order")),
    }
}

/// The causes for members that only one side has in this place. `has_name` tells whether a side has
/// a name anywhere.
pub(super) fn presence(
    targets: Targets,
    alone: &[Vec<&Member>; 2],
    record: &str,
    has_name: impl Fn(usize, &str) -> bool,
) -> Vec<Finding> {
    let has = |side: usize, kind: MemberKind| alone[side].iter().any(|member| member.kind == kind);
    let mut found = Vec::new();
    for (side, members) in alone.iter().enumerate() {
        if has(side, MemberKind::Vbptr) {
            found.push(Finding::rule(
                CxxAbi,
                "MSVC finds virtual bases through a vbptr of their own",
                side,
            ));
        }
        if has(side, MemberKind::Vtordisp) {
            found.push(Finding::rule(
                CxxAbi,
                "MSVC puts a vtordisp before a virtual base with overridden functions",
                side,
            ));
        }
        if has(side, MemberKind::Vptr) && !has(1 - side, MemberKind::Vbptr) {
            found.push(match microsoft_side(targets) {
                Some(microsoft) => {
                    Finding::rule(CxxAbi, "MSVC shares vptrs with bases by other rules", microsoft)
                }
                None => Finding::rule(Declaration, format!("{record} has a vptr of its own"), side),
            });
        }
        let (elsewhere, names): (Vec<&str>, Vec<&str>) = members
            .iter()
            .flat_map(|member| declared_names(member))
            .partition(|name| has_name(1 - side, name));
        if !elsewhere.is_empty() {
            found.push(Finding::remark(
                Declaration,
                format!("{record} groups its members in other ways"),
            ));
        }
        let names: Vec<String> = names.iter().map(|name| format!("`{name}`")).collect();
        if !names.is_empty() {
            let values = [0, 1].map(|index| {
                if index == side { Value::Words("only".to_owned()) } else { Value::Nothing }
            });
            let lead = format!("{record} has {}", some_of(&names, 3));
            found.push(Finding { kind: Declaration, lead, values, via: None });
        }
    }
    found
}

/// The cause for a member that aligns to less than its type on side `lower`, and to more on the
/// other.
pub(super) fn packing(
    records: &[Record; 2],
    member: &Member,
    lower: usize,
    record: &str,
) -> Finding {
    if member.kind == MemberKind::BitField {
        return Finding::rule(
            BitFields,
            "a bit-field's type does not count towards its record's alignment",
            lower,
        );
    }
    Finding::rule(Attribute, format!("{record} is packed to {}", records[lower].align), lower)
}

/// The causes that show in one member alone, apart from its type.
pub(super) fn own_facts(
    targets: Targets,
    pair: [&Member; 2],
    subject: impl Fn() -> String,
) -> Vec<Finding> {
    let [a, b] = pair;
    let mut found = Vec::new();
    let widths = match pair.map(|member| member.declared_bit_size) {
        declared @ [Some(a), Some(b)] if a != b => declared,
        _ => pair.map(|member| member.bit_size),
    };
    if widths[0] != widths[1] {
        let widths = widths.map(|bits| bits.map_or("no bit-field".into(), |n| counted(n, "bit")));
        found.push(Finding::fact(Declaration, format!("{} is", subject()), widths));
    }
    if a.byte_order != b.byte_order {
        let orders =
            pair.map(|member| member.byte_order.map_or("in native order", ByteOrder::name));
        found.push(Finding::fact(Attribute, format!("{} is stored", subject()), orders));
    } else if targets[0].byte_order != targets[1].byte_order
        && a.mask.as_deref().is_some_and(depends_on_byte_order)
    {
        let ends = targets.map(|target| match target.byte_order {
            ByteOrder::Little => "the low bit (little-endian)",
            ByteOrder::Big => "the high bit (big-endian)",
        });
        found.push(Finding::fact(
            super::result::CauseKind::ByteOrder,
            "bit-fields fill each byte from",
            ends,
        ));
    }
    if a.data_size.is_some() != b.data_size.is_some() {
        let side = usize::from(b.data_size.is_some());
        found.push(Finding::rule(CxxAbi, "a `[[no_unique_address]]` member shares its room", side));
    }
    if !a.slots.is_empty() && !b.slots.is_empty() && !functions(a, true).eq(functions(b, true)) {
        found.push(match microsoft_side(targets) {
            Some(side) if functions(a, false).eq(functions(b, false)) => Finding::rule(
                CxxAbi,
                "MSVC's vtables have one slot for the destructor, and not two",
                side,
            ),
            Some(side) => Finding::rule(
                CxxAbi,
                "MSVC spreads and orders virtual functions in vtables by other rules",
                side,
            ),
            None => Finding::fact(
                Declaration,
                format!("the vtable of {} has other functions:", subject()),
                pair.map(|vptr| counted(vptr.slots.len() as u64, "slot")),
            ),
        });
    }
    found
}

fn functions(vptr: &Member, with_destructors: bool) -> impl Iterator<Item = &String> {
    vptr.slots
        .iter()
        .filter(move |slot| with_destructors || slot.destructor.is_none())
        .map(|slot| &slot.function)
}

/// Whether a mask has a byte that reads differently from its other end.
fn depends_on_byte_order(mask: &str) -> bool {
    hex::decode(mask).is_ok_and(|bytes| bytes.iter().any(|byte| *byte != byte.reverse_bits()))
}

/// The C++ libraries of the sides, if they are not versions of one.
pub(super) fn other_libraries(targets: Targets<'_>) -> Option<[&str; 2]> {
    let [a, b] = targets.map(|target| {
        std::iter::once(&target.compiler)
            .chain(&target.other_compilers)
            .find_map(|used| used.cxx_library.as_deref())
    });
    Some([a?, b?]).filter(|[a, b]| a.split(' ').next() != b.split(' ').next())
}

/// The cause for a standard-library type, when the sides have different libraries.
pub(super) fn other_library(targets: Targets, type_name: &str) -> Option<Finding> {
    let libraries = other_libraries(targets).filter(|_| type_name.starts_with("std::"))?;
    Some(Finding::fact(Library, "the C++ library is", libraries))
}

/// The causes for what a member holds, or an enum means, where that moves nothing.
pub(super) fn other_contents(
    targets: Targets,
    pair: [&Member; 2],
    subject: impl Fn() -> String,
) -> Vec<Finding> {
    let [a, b] = pair;
    let cause = |change: Change| {
        let values = [change.before, change.after];
        Some(match change.kind {
            ChangeKind::Dimensions if a.count == b.count => {
                Finding::fact(ArrayLength, format!("{} has the dimensions", subject()), values)
            }
            ChangeKind::Format if a.class == b.class && a.class == Some(TypeClass::Float) => {
                let name = Scalar::of(a).resolved.trim_start_matches("_Complex ");
                Finding::fact(FloatFormat, format!("`{name}` has"), values)
            }
            ChangeKind::Format => {
                other_library(targets, Scalar::of(a).resolved).unwrap_or_else(|| {
                    Finding::fact(Declaration, format!("the format of {} is", subject()), values)
                })
            }
            ChangeKind::Enumerator => {
                other_values(&a.type_key.as_ref().map_or_else(&subject, |key| format!("`{key}`")))
            }
            _ => return None,
        })
    };
    content_changes(pair).into_iter().filter_map(cause).collect()
}

/// The cause for an enum whose enumerators differ.
pub(super) fn other_values(name: &str) -> Finding {
    Finding::remark(Enumerators, format!("{name} has other enumerators, or other values for them"))
}
