//! Names the cause when a type with no inside has another size or alignment.

use super::finding::Finding;
use super::result::CauseKind;
use crate::analysis::steps::type_align;
use crate::model::{Layout, Member, MemberKind, TypeClass, TypeKind};
use crate::words::counted;

const INTEGERS: [&str; 4] = ["short", "int", "long", "long long"];

/// The lead for a typedef such as `uint64_t`, which stands for either.
const WIDE_INTEGER: &str = "a 64-bit integer (`long` or `long long`) aligns to";

/// The type of a member or of its elements, on one target.
#[derive(Clone, Copy)]
pub(super) struct Scalar<'a> {
    /// As the source names it.
    pub declared: &'a str,
    /// Behind the typedefs.
    pub resolved: &'a str,
    class: Option<TypeClass>,
    pub size: Option<u64>,
    pub align: u64,
}

/// A type's name without leading qualifiers and, for an array, without its dimensions.
fn element_name(mut name: &str, is_array: bool) -> &str {
    while let Some((element, _)) = name.rsplit_once('[').filter(|_| is_array && name.ends_with(']'))
    {
        name = element.trim_end();
    }
    name.trim_start_matches("const ").trim_start_matches("volatile ")
}

impl<'a> Scalar<'a> {
    pub fn of(member: &'a Member) -> Scalar<'a> {
        Scalar::named(member.type_name.as_deref().filter(|_| !member.is_transparent()), member)
    }

    fn named(name: Option<&'a str>, member: &'a Member) -> Scalar<'a> {
        let name = name.unwrap_or(member.label());
        let declared = element_name(name, member.count.is_some());
        let is_pointer = matches!(member.kind, MemberKind::Vptr | MemberKind::Vbptr);
        Scalar {
            declared,
            resolved: member.resolved_type.as_deref().unwrap_or(declared),
            class: if is_pointer { Some(TypeClass::Pointer) } else { member.class },
            size: member.element_size(),
            align: type_align(member),
        }
    }

    /// One member's type on two targets. Some compilers' debug info drops `_Atomic`, so one side's
    /// word is enough.
    pub fn pair(members: [&'a Member; 2]) -> [Scalar<'a>; 2] {
        let [a, b] = members.map(Scalar::of);
        let adds_atomic = |one: &Scalar, other: &Scalar| {
            one.declared.strip_prefix("_Atomic ") == Some(other.declared)
        };
        match (adds_atomic(&a, &b), adds_atomic(&b, &a)) {
            (true, _) => [a, Scalar { declared: a.declared, resolved: a.resolved, ..b }],
            (_, true) => [Scalar { declared: b.declared, resolved: b.resolved, ..a }, b],
            _ => [a, b],
        }
    }

    pub fn is_atomic(&self) -> bool {
        self.declared.starts_with("_Atomic")
    }

    /// An enum, a number or a pointer that was measured by itself, or the element of an array such
    /// as `long[3]`. Of a type in a report of version 1, only the name is known.
    pub fn whole(layout: &'a Layout) -> Scalar<'a> {
        let align = layout.align.unwrap_or(1);
        if let Some(value) = &layout.value {
            return Scalar { align, ..Scalar::named(value.type_name.as_deref(), value) };
        }
        let class = (layout.kind == TypeKind::Enum).then_some(TypeClass::Enum);
        let name = &layout.name;
        Scalar { declared: name, resolved: name, class, size: Some(layout.size), align }
    }

    /// Whether it is a struct or union with neither tag nor typedef.
    pub fn is_unnamed(&self) -> bool {
        self.declared.contains(['{', '('])
            && !self.declared.contains('<')
            && !self.declared.contains("namespace)")
    }

    fn is_record(&self) -> bool {
        matches!(self.class, Some(TypeClass::Struct | TypeClass::Union))
    }

    /// The subject of a sentence about it, and whether that is a plural. Signedness changes no
    /// layout.
    fn subject(&self) -> (String, bool) {
        match self.class {
            Some(TypeClass::Pointer | TypeClass::Reference) => ("pointers".to_owned(), true),
            Some(TypeClass::MemberPointer) if self.resolved.contains("::*)(") => {
                ("a pointer to a member function".to_owned(), false)
            }
            Some(TypeClass::MemberPointer) => ("a pointer to a data member".to_owned(), false),
            _ if self.is_atomic() => (format!("`{}`", self.declared), false),
            _ => (format!("`{}`", without_sign(self.resolved)), false),
        }
    }

    fn bytes(&self) -> String {
        self.size.map_or_else(|| "of unknown size".to_owned(), |size| counted(size, "byte"))
    }
}

/// A type's name, without its template arguments if they would fill the line.
pub(super) fn abridged(name: &str) -> String {
    match name.split_once('<').zip(name.rsplit_once('>')) {
        Some(((template, _), (_, rest))) if name.len() > 80 => format!("{template}<...>{rest}"),
        _ => name.to_owned(),
    }
}

fn without_sign(name: &str) -> &str {
    name.strip_prefix("unsigned ").or(name.strip_prefix("signed ")).unwrap_or(name)
}

fn kind_for([a, _]: &[Scalar; 2], plain: CauseKind) -> CauseKind {
    match a.class {
        Some(TypeClass::Enum) => CauseKind::EnumSize,
        _ if a.is_record() => CauseKind::Opaque,
        _ => plain,
    }
}

/// The finding for one name that stands for different types, or for a member that is declared with
/// different ones.
pub(super) fn other_type(sides: &[Scalar; 2], member: &str) -> Finding {
    let with_size = |name: &str, side: &Scalar| format!("`{name}` ({})", side.bytes());
    if sides[0].declared == sides[1].declared {
        let values = sides.each_ref().map(|side| with_size(side.resolved, side));
        return Finding::fact(
            CauseKind::Typedef,
            format!("`{}` is", abridged(sides[0].declared)),
            values,
        );
    }
    let values = sides.each_ref().map(|side| with_size(side.declared, side));
    Finding::fact(CauseKind::Declaration, format!("{member} is declared as"), values)
}

/// Why the sizes differ. `member` names the member, should its declaration be the cause.
pub(super) fn size_cause(sides: &[Scalar; 2], member: &str) -> Finding {
    let (subject, is_plural) = sides[0].subject();
    if subject != sides[1].subject().0 {
        return other_type(sides, member);
    }
    let lead = format!("{subject} {}", if is_plural { "are" } else { "is" });
    Finding::fact(kind_for(sides, CauseKind::ScalarSize), lead, sides.each_ref().map(Scalar::bytes))
}

/// Why the alignments differ.
pub(super) fn align_cause(sides: &[Scalar; 2], member: &str) -> Finding {
    let [a, b] = sides;
    let (subject, is_plural) = a.subject();
    let is_same_type = subject == b.subject().0;
    if a.size != b.size && (!is_same_type || sides.iter().all(|side| side.size == Some(side.align)))
    {
        return size_cause(sides, member);
    }
    // A typedef such as `uint16_t` stands for whichever integer has that size.
    let ranks = sides.map(|side| INTEGERS.iter().position(|it| *it == without_sign(side.resolved)));
    let lead = match (is_same_type, ranks, a.size) {
        (true, ..) => format!("{subject} {} to", if is_plural { "align" } else { "aligns" }),
        (false, [Some(one), Some(other)], Some(size)) => {
            let (bits, low, high) = (size.saturating_mul(8), one.min(other), one.max(other));
            format!("a {bits}-bit integer (`{}` or `{}`) aligns to", INTEGERS[low], INTEGERS[high])
        }
        _ => return other_type(sides, member),
    };
    Finding::fact(kind_for(sides, CauseKind::ScalarAlign), lead, [a.align, b.align])
}

/// Where one type has findings on both `long long` and 64-bit integers at large, makes them one.
pub(super) fn unite_wide_integers<T>(findings: &mut [(Finding, T)]) {
    if findings.iter().any(|(finding, _)| finding.lead == WIDE_INTEGER) {
        let narrower =
            findings.iter_mut().filter(|(finding, _)| finding.lead == "`long long` aligns to");
        narrower.for_each(|(finding, _)| WIDE_INTEGER.clone_into(&mut finding.lead));
    }
}
