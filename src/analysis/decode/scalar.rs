//! How the bytes of one member or element become a value.

use super::float::{Format, usual_precision};
use super::strings::{escaped, holds_characters};
use super::value::{Form, Remark, Value};
use crate::analysis::paths::Node;
use crate::model::{Abi, ByteOrder, Enumerator, MemberKind, TargetReport, TypeClass};

/// A way to read bytes, worked out once for each member.
pub(super) struct Scalar {
    kind: Kind,
    order: ByteOrder,
    /// Whether its format is only the usual one of the target.
    is_assumed: bool,
    /// The bits of an integer that does not fill its bytes: the first, in allocation order, and
    /// how many.
    bits: Option<(u64, u64)>,
}

enum Kind {
    Integer {
        is_signed: bool,
    },
    Bool,
    Enum {
        values: Vec<Enumerator>,
        prefers_signed: bool,
    },
    Pointer,
    Float {
        format: Format,
        is_complex: bool,
    },
    /// The size of a character.
    String(u64),
    Raw(Remark),
}

impl Scalar {
    pub fn of(node: &Node, target: &TargetReport) -> Scalar {
        let (member, size) = (&node.member, node.stride);
        let order = member.byte_order.unwrap_or(target.byte_order);
        let resolved = member.resolved_type.as_deref().filter(|_| member.lanes.is_none());
        let name = resolved.or(node.element_type()).unwrap_or("its type");
        let unknown = || Kind::Raw(Remark::UnknownFormat(name.to_owned()));
        let is_integer = matches!(member.class, Some(TypeClass::Signed | TypeClass::Unsigned));
        let bits = match (member.bit_offset.zip(member.bit_size), member.precision) {
            (Some((first, width)), _) => Some((first % 8, width)),
            (None, Some(width)) if is_integer && order == ByteOrder::Big => {
                Some((size.saturating_mul(8).saturating_sub(width), width))
            }
            (None, width) => width.filter(|_| is_integer).map(|width| (0, width)),
        };
        let (first, width) = bits.unwrap_or((0, size.saturating_mul(8)));
        let fits = (1..=128).contains(&width) && (first + width).div_ceil(8) <= size;
        let mut is_assumed = false;
        let kind = match (member.kind, member.class) {
            _ if member.is_record() => Kind::Raw(Remark::Closed),
            (_, Some(TypeClass::Float)) => {
                let is_complex = name.to_lowercase().contains("complex");
                let size = size >> u8::from(is_complex);
                let lacks_format = size > 8 && member.precision.is_none();
                let usual = usual_precision(target).filter(|_| name.ends_with("long double"));
                is_assumed = lacks_format && usual.is_some();
                Format::of(name, size, member.precision.or(usual), order)
                    .map_or_else(unknown, |format| Kind::Float { format, is_complex })
            }
            _ if !fits => unknown(),
            _ if is_integer && !node.dimensions.is_empty() && holds_characters(member) => {
                Kind::String(size)
            }
            (MemberKind::Vptr | MemberKind::Vbptr, _)
            | (_, Some(TypeClass::Pointer | TypeClass::Reference)) => Kind::Pointer,
            (MemberKind::Vtordisp, _) | (_, Some(TypeClass::Signed)) => {
                Kind::Integer { is_signed: true }
            }
            (_, Some(TypeClass::Unsigned)) => Kind::Integer { is_signed: false },
            (_, Some(TypeClass::Bool)) => Kind::Bool,
            (_, Some(TypeClass::Enum)) => Kind::Enum {
                values: member.enumerators.clone().unwrap_or_default(),
                prefers_signed: target.abi == Abi::Msvc,
            },
            (_, None) if bits.is_some() => Kind::Integer { is_signed: false },
            _ => unknown(),
        };
        Scalar { kind, order, is_assumed, bits: bits.filter(|_| fits) }
    }

    /// Whether a whole row of its array makes one value.
    pub fn is_string(&self) -> bool {
        matches!(self.kind, Kind::String(_))
    }

    /// Sets the bits of `mask` that hold the value.
    pub fn mark(&self, mask: &mut [u8]) {
        match (&self.kind, self.bits) {
            (Kind::Float { format, is_complex }, _) => {
                let each = mask.len() >> u8::from(*is_complex);
                let used = mask.iter_mut().enumerate().filter(|(at, _)| format.uses(at % each));
                used.for_each(|(_, byte)| *byte = 0xff);
            }
            (_, Some((first, width))) => {
                (first..first + width).for_each(|at| mask[at as usize / 8] |= self.bit(at));
            }
            _ => mask.fill(0xff),
        }
    }

    fn bit(&self, position: u64) -> u8 {
        match self.order {
            ByteOrder::Little => 1 << (position % 8),
            ByteOrder::Big => 0x80 >> (position % 8),
        }
    }

    fn whole(&self, bytes: &[u8]) -> u128 {
        let append = |number: u128, byte: &u8| number << 8 | u128::from(*byte);
        match self.order {
            ByteOrder::Little => bytes.iter().rev().fold(0, append),
            ByteOrder::Big => bytes.iter().fold(0, append),
        }
    }

    /// The number without a sign, and with one.
    fn integer(&self, bytes: &[u8]) -> (u128, i128) {
        let append = |number: u128, at: u64| {
            number << 1 | u128::from(bytes[at as usize / 8] & self.bit(at) != 0)
        };
        let number = match (self.bits, self.order) {
            (None, _) => self.whole(bytes),
            (Some((first, width)), ByteOrder::Big) => (first..first + width).fold(0, append),
            (Some((first, width)), _) => (first..first + width).rev().fold(0, append),
        };
        let spare = 128 - self.bits.map_or(bytes.len() as u64 * 8, |(_, width)| width);
        (number, (number << spare) as i128 >> spare)
    }

    /// Sets what the bytes tell of a value.
    pub fn read(&self, bytes: &[u8], into: &mut Value) {
        (into.bits, into.remark) = (None, self.is_assumed.then_some(Remark::UsualFormat));
        (into.form, into.value) = match &self.kind {
            Kind::Integer { is_signed } => {
                let (bits, signed) = self.integer(bytes);
                into.bits = Some(bits);
                (Form::Integer, if *is_signed { signed.to_string() } else { bits.to_string() })
            }
            Kind::Bool => match self.integer(bytes).0 {
                bits @ (0 | 1) => (Form::Bool, (bits == 1).to_string()),
                bits => {
                    into.remark = Some(Remark::InvalidBool);
                    (Form::Integer, bits.to_string())
                }
            },
            Kind::Enum { values, prefers_signed } => {
                enumerator(values, self.integer(bytes), *prefers_signed, into)
            }
            Kind::Pointer => (Form::Pointer, format!("{:#x}", self.whole(bytes))),
            Kind::Float { format, is_complex: false } => {
                (Form::Float, format.text(self.whole(bytes), self.order))
            }
            Kind::Float { format, .. } => {
                let [real, imaginary] = <[&[u8]; 2]>::from(bytes.split_at(bytes.len() / 2))
                    .map(|part| format.text(self.whole(part), self.order));
                let plus = if imaginary.starts_with('-') { "" } else { "+" };
                (Form::Complex, format!("{real}{plus}{imaginary}i"))
            }
            Kind::String(size) => {
                let units = bytes.chunks(*size as usize).map(|unit| self.whole(unit) as u32);
                let units = Vec::from_iter(units);
                let used = units.iter().rposition(|unit| *unit != 0).map_or(0, |last| last + 1);
                let mut parts = units[..used].splitn(2, |unit| *unit == 0);
                let text = escaped(parts.next().unwrap_or_default(), *size);
                into.remark = parts.next().map(|rest| Remark::AfterNul(escaped(rest, *size)));
                (Form::String, text)
            }
            Kind::Raw(remark) => {
                into.remark = Some(remark.clone());
                (Form::Bytes, hex::encode(bytes))
            }
        };
    }
}

fn enumerator(
    values: &[Enumerator],
    (bits, signed): (u128, i128),
    prefers_signed: bool,
    into: &mut Value,
) -> (Form, String) {
    into.bits = Some(bits);
    let is_signed = values.iter().any(|known| known.value < 0);
    let number = if is_signed { signed } else { bits as i128 };
    if let Some(known) = values.iter().find(|known| known.value == number) {
        return (Form::Enumerator, known.name.clone());
    }
    let flags = values.iter().filter(|known| known.value.count_ones() == 1);
    let set = Vec::from_iter(flags.filter(|known| known.value & number != 0));
    let all = set.iter().fold(0, |all, known| all | known.value);
    // Three is the sum of one and two also in an enum that only counts.
    let counts = values.iter().any(|known| known.value == 3);
    let (mut text, mut other) = (bits.to_string(), signed.to_string());
    if is_signed || prefers_signed {
        std::mem::swap(&mut text, &mut other);
    }
    into.remark = Some(match () {
        () if all == number && number > 0 && !counts => {
            Remark::Flags(set.iter().map(|known| known.name.clone()).collect())
        }
        () if signed < 0 && !is_signed => Remark::OtherSign(other),
        () => Remark::NoEnumerator,
    });
    (Form::Integer, text)
}
