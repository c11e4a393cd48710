//! The floating-point formats of the targets, as text.

use rustc_apfloat::ieee::{BFloat, Half, Quad, X87DoubleExtended};
use rustc_apfloat::ppc::DoubleDouble;
use rustc_apfloat::{Float, FloatConvert};

use crate::model::{ByteOrder, TargetReport};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Format {
    Half,
    BFloat,
    Single,
    Double,
    X87,
    M68k,
    DoubleDouble,
    Quad,
}

impl Format {
    /// The format of a real number. Above 8 bytes, only the precision tells it.
    pub fn of(name: &str, size: u64, precision: Option<u64>, order: ByteOrder) -> Option<Format> {
        Some(match (size, precision, order) {
            _ if name.contains("_Decimal") || name.contains("decimal") => return None,
            (2, ..) if name.contains("bf16") || name.contains("bfloat") => Format::BFloat,
            (2, ..) => Format::Half,
            (4, ..) => Format::Single,
            (8, ..) => Format::Double,
            (12, Some(64), ByteOrder::Big) => Format::M68k,
            (10..=16, Some(64), ByteOrder::Little) => Format::X87,
            (16, Some(106), _) => Format::DoubleDouble,
            (16, Some(113), _) => Format::Quad,
            _ => return None,
        })
    }

    /// Whether the byte at this place is part of the number.
    pub fn uses(self, byte: usize) -> bool {
        match self {
            Format::X87 => byte < 10,
            Format::M68k => !(2..4).contains(&byte),
            _ => true,
        }
    }

    /// `bits` is the whole object, read as an integer in the byte order `order`.
    pub fn text(self, bits: u128, order: ByteOrder) -> String {
        match self {
            Format::Single if f32::from_bits(bits as u32).is_nan() => "nan".to_owned(),
            Format::Single => format!("{:?}", f32::from_bits(bits as u32)),
            Format::Double if f64::from_bits(bits as u64).is_nan() => "nan".to_owned(),
            Format::Double => format!("{:?}", f64::from_bits(bits as u64)),
            // Their few digits would hide the value: 65504 reads back from 65500.
            Format::Half => exact(Half::from_bits(bits)),
            Format::BFloat => exact(BFloat::from_bits(bits)),
            Format::X87 => shortest(X87DoubleExtended::from_bits(bits & ((1 << 80) - 1))),
            Format::M68k => m68k(bits),
            // The larger half comes first in memory, in either byte order.
            Format::DoubleDouble if order == ByteOrder::Big => {
                Format::DoubleDouble.text(bits.rotate_left(64), ByteOrder::Little)
            }
            Format::DoubleDouble => shortest(DoubleDouble::from_bits(bits)),
            Format::Quad => shortest(Quad::from_bits(bits)),
        }
    }
}

/// The precision that `long double` has on a target unless a flag changes it, which debug info does
/// not tell. PowerPC has two in common use.
pub(super) fn usual_precision(target: &TargetReport) -> Option<u64> {
    let is_cpu = |starts: &[&str]| starts.iter().any(|start| target.triple.starts_with(start));
    let mut flags =
        target.other_compilers.iter().chain([&target.compiler]).flat_map(|it| &it.flags);
    match () {
        () if flags.any(|flag| flag == "-mlong-double-128") && is_cpu(&["x86_64", "i686"]) => None,
        () if is_cpu(&["x86_64"]) && target.triple.contains("android") => Some(113),
        () if is_cpu(&["x86_64", "i686", "m68k"]) => Some(64),
        () if is_cpu(&["aarch64", "riscv", "s390x", "sparc", "mips64", "wasm"]) => Some(113),
        () => None,
    }
}

fn exact<F: FloatConvert<rustc_apfloat::ieee::Double>>(number: F) -> String {
    Format::Double.text(number.convert(&mut false).value.to_bits(), ByteOrder::Little)
}

/// Unlike x87, m68k ignores the top bit of an infinity, allows a significand that is not
/// normalised, and gives the exponent 0 no special meaning.
fn m68k(bits: u128) -> String {
    let (significand, exponent) = (bits as u64, (bits >> 80) as i32 & 0x7fff);
    let magnitude = match exponent {
        0x7fff if significand << 1 == 0 => Quad::INFINITY,
        0x7fff => Quad::NAN,
        _ => Quad::from_u128(significand.into()).value.scalbn(exponent - 16383 - 63),
    };
    let number = if bits >> 95 & 1 == 1 { -magnitude } else { magnitude };
    let mut is_rounded = false;
    let narrow: X87DoubleExtended = number.convert(&mut is_rounded).value;
    if is_rounded { shortest(number) } else { shortest(narrow) }
}

/// Few digits that read back as the same number, in the style of Rust's own floats.
fn shortest<F: Float>(number: F) -> String {
    let sign = if number.is_negative() { "-" } else { "" };
    match () {
        () if number.is_nan() => return "nan".to_owned(),
        () if number.is_infinite() => return format!("{sign}inf"),
        () if number.is_zero() => return format!("{sign}0.0"),
        () => {}
    }
    let number = number.abs();
    // The library cuts digits off before it rounds, so it is asked once, for plenty.
    let plenty = format!("{number:width$.60}", width = 0);
    let (mantissa, exponent) = plenty.split_once('E').unwrap_or((&plenty, "0"));
    let (all, exponent) = (mantissa.replace('.', ""), exponent.parse().unwrap_or(0));
    let with = |count: usize| styled(rounded(&all, exponent, count));
    let counts: Vec<usize> = (1..=36).collect();
    let too_few = counts.partition_point(|count| with(*count).parse().ok() != Some(number));
    format!("{sign}{}", with((too_few + 1).min(36)))
}

/// The first `count` digits, which must fit 128 bits, and the exponent of the first of them.
fn rounded(digits: &str, exponent: i32, count: usize) -> (String, i32) {
    let (kept, rest) = digits.split_at(count.min(digits.len()));
    let number = kept.parse::<u128>().unwrap_or(0) + u128::from(rest >= "5");
    let text = number.to_string();
    (text.trim_end_matches('0').to_owned(), exponent + i32::from(text.len() > kept.len()))
}

fn styled((digits, exponent): (String, i32)) -> String {
    let whole = exponent.unsigned_abs() as usize + 1;
    match exponent {
        -4..0 => format!("0.{}{digits}", "0".repeat(whole - 2)),
        0..16 if digits.len() <= whole => format!("{digits:0<whole$}.0"),
        0..16 => format!("{}.{}", &digits[..whole], &digits[whole..]),
        _ if digits.len() <= 1 => format!("{digits}e{exponent}"),
        _ => format!("{}.{}e{exponent}", &digits[..1], &digits[1..]),
    }
}
