//! Why each hole is there.

use std::ops::Range;

use super::placement::round_up;
use super::steps::{Record, Rule, Step, padded, type_align, wanted_align};
use crate::model::{Gap, Layout, Member, MemberKind};
use crate::words::length;

const UNSETTLED: &str = "the measured facts do not settle why";

/// Each of [`Layout::gaps`] with its reason, such as "because `count` (int) aligns to 4".
pub fn explain(layout: &Layout) -> Vec<(Gap, String)> {
    reasons(layout, false)
}

/// With `beside_names`, a reason does not open by saying again that its gap is tail padding.
pub(crate) fn reasons(layout: &Layout, beside_names: bool) -> Vec<(Gap, String)> {
    let mut spans = Vec::new();
    collect(&Record::of(layout), None, &mut spans);
    spans.sort_by_key(|span| span.bits.start);
    let mut ahead = spans.iter().peekable();
    // Spans overlap in a union. Of those that have begun, the one that reaches furthest speaks.
    let mut furthest: Option<&Span> = None;
    let mut explained = Vec::new();
    for gap in layout.gaps() {
        let mut reasons = Vec::new();
        let mut reached = gap.bit_offset;
        while reached < gap.bit_offset + gap.bit_size {
            while let Some(span) = ahead.next_if(|span| span.bits.start <= reached) {
                furthest = furthest.filter(|best| best.bits.end > span.bits.end).or(Some(span));
            }
            let span = furthest.filter(|span| span.bits.end > reached);
            let is_named = beside_names && reasons.is_empty();
            let topic = span.filter(|_| !is_named).map_or("", |span| span.topic);
            reasons.push(topic.to_owned() + span.map_or(UNSETTLED, |span| &span.reason));
            reached = span.map_or(u64::MAX, |span| span.bits.end);
        }
        explained.push((gap, reasons.join("; then ")));
    }
    explained
}

/// Unused bits of the outermost object that have one reason.
struct Span {
    bits: Range<u64>,
    /// What leads into the reason.
    topic: &'static str,
    reason: String,
}

/// Adds the spans of a record, which is the inside of `owner` or else the whole type.
fn collect(record: &Record, owner: Option<&Member>, spans: &mut Vec<Span>) {
    for step in record.steps() {
        let mut add = |from: u64, to: u64, topic: &'static str, reason: String| {
            spans.push(Span {
                bits: step.origin.saturating_add(from)..step.origin.saturating_add(to),
                topic,
                reason,
            });
        };
        let byte_end = round_up(step.cursor.end, 8).min(step.start);
        let mut from = step.cursor.end;
        if from < byte_end && step.shape.unit == 0 {
            add(
                from,
                byte_end,
                "",
                "the rest of the byte, which only another bit-field could use".to_owned(),
            );
            from = byte_end;
        }
        if from < step.start {
            let ends_type = step.member.is_none() && owner.is_none() && step.follows(Rule::Aligned);
            if ends_type && !step.previous.is_some_and(|last| last.flexible) {
                let align = step.record_align / 8;
                let reason = format!("so that the next array element is aligned to {align}");
                add(from, step.start, "tail padding, ", reason);
            } else {
                add(from, step.start, "", reason(&step, owner));
            }
        }
        if let Some(member) = step.member.filter(|member| member.is_transparent()) {
            collect(&record.inside(member), Some(member), spans);
        }
    }
    if let Some(last) = record
        .members
        .last()
        .filter(|last| record.size.is_none() && last.kind == MemberKind::BitField)
    {
        let end = last.declared_bits().end;
        let reason = "the rest of the byte in which a base's last bit-field ends".to_owned();
        spans.push(Span { bits: end..round_up(end, 8), topic: "", reason });
    }
}

fn reason(step: &Step, owner: Option<&Member>) -> String {
    let previous = step.previous.map(subject).unwrap_or_default();
    match (step.rule(), step.member) {
        (Some(Rule::Aligned), Some(member)) => aligned(step, member),
        (Some(Rule::Aligned), None) => tail(step, owner),
        (Some(Rule::AfterBase), member) => {
            let base_end = |base: &Member| base.bits().start.saturating_add(padded(base));
            let reaches_on = step
                .previous
                .is_some_and(|base| base_end(base) < step.origin.saturating_add(step.start));
            let rest = member
                .filter(|_| reaches_on)
                .map(|next| format!("; then {}", aligned(step, next)))
                .unwrap_or_default();
            format!("tail padding of {previous}, which is not reused{rest}")
        }
        (Some(Rule::AfterUnit), member) => match member.map(subject) {
            Some(next) if step.cursor.unit == 0 => {
                format!(
                    "because {next} starts a new storage unit, aligned to {}",
                    step.shape.align / 8
                )
            }
            Some(next) if step.shape.unit != 0 => {
                format!("because {next} starts a new storage unit, behind that of {previous}")
            }
            Some(next) => {
                format!("because {next} starts behind the whole storage unit of {previous}")
            }
            None => "the rest of the last bit-field's storage unit".to_owned(),
        },
        (Some(Rule::AtEmpty | Rule::AfterEmpty), _) => match step.empty {
            Some(empty) if step.member.is_some() || step.cursor.end > 0 => {
                format!("because {} is empty, but has an address of its own", subject(empty))
            }
            _ => "because an object with no named members still takes room, to have an address of \
                its own"
                .to_owned(),
        },
        (Some(Rule::AfterPointer), _) => {
            format!(
                "because {previous} is padded to the alignment of the class, {}",
                step.record_align / 8
            )
        }
        (Some(Rule::VirtualPart), _) => "because virtual bases start at an aligned place behind \
            the rest"
            .to_owned(),
        (Some(Rule::Packed) | None, _) => {
            format!(
                "{UNSETTLED}; an unnamed bit-field, which debug info omits, would look like this"
            )
        }
    }
}

fn aligned(step: &Step, member: &Member) -> String {
    let (wanted, actual) = (wanted_align(member), step.shape.align / 8);
    let subject = subject(member);
    if member.kind == MemberKind::BitField {
        let unit = length(step.shape.unit);
        return format!(
            "because {subject} would not fit in what is left of an aligned unit of {unit}"
        );
    }
    if member.align.is_none() && member.declared_align.is_none() {
        return format!("because {subject} aligns to {actual}");
    }
    let verb = if wanted > type_align(member) { "is declared to align" } else { "aligns" };
    let cap =
        if actual < wanted { format!(", capped at {actual} by packing") } else { String::new() };
    format!("because {subject} {verb} to {wanted}{cap}")
}

fn tail(step: &Step, owner: Option<&Member>) -> String {
    let align = step.record_align / 8;
    match owner {
        Some(owner) => format!("tail padding of {}, which aligns to {align}", subject(owner)),
        None => {
            let array = step.previous.map_or("", Member::label);
            format!("tail padding to a multiple of {align}; `{array}` starts in it")
        }
    }
}

fn subject(member: &Member) -> String {
    match (&member.name, &member.type_name) {
        (Some(name), _) if member.kind.is_base() => format!("base `{name}`"),
        (Some(name), Some(type_name)) => format!("`{name}` ({type_name})"),
        (Some(name), None) => format!("`{name}`"),
        (None, _) => format!("the {}", member.label().trim_matches(['(', ')'])),
    }
}
