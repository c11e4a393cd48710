//! The usual rules for placing one member after another. No reported number comes from them: they
//! only tell which rule a measured layout follows, and which orders are worth compiling. Everything
//! counts in bits.

use crate::model::{Abi, TargetReport};

/// `value`, raised to a multiple of `align`.
pub(super) fn round_up(value: u64, align: u64) -> u64 {
    value.checked_next_multiple_of(align.max(1)).unwrap_or(u64::MAX)
}

/// The bits in `bytes`.
pub(super) fn bits(bytes: u64) -> u64 {
    bytes.saturating_mul(8)
}

/// The space that a member needs, which decides where it goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Space {
    pub bits: u64,
    pub align: u64,
    /// For a bit-field, the size of its type. Otherwise 0.
    pub unit: u64,
}

/// How bit-fields share storage.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum BitRule {
    /// System V: at the next bit, unless it would then reach beyond an aligned object of its type.
    WithinUnit,
    /// At the next bit, as under packing and on AVR and m68k.
    Tight,
    /// Microsoft: bit-fields take a whole object of their type, and share it only with types of
    /// that size.
    Microsoft,
}

/// Whether a target's bit-fields follow [`BitRule::Microsoft`] unless a type says otherwise.
pub(super) fn has_microsoft_bit_fields(target: &TargetReport) -> bool {
    let by_flag = target.compiler.flags.iter().rev().find_map(|flag| match flag.as_str() {
        "-mms-bitfields" => Some(true),
        "-mno-ms-bitfields" => Some(false),
        _ => None,
    });
    by_flag.unwrap_or(matches!(target.abi, Abi::MinGw | Abi::Msvc))
}

/// The rule that a target's bit-fields follow in a record that is not packed.
pub(super) fn usual_bit_rule(target: &TargetReport) -> BitRule {
    match target.abi {
        _ if has_microsoft_bit_fields(target) => BitRule::Microsoft,
        Abi::TightBitFields => BitRule::Tight,
        _ => BitRule::WithinUnit,
    }
}

/// Whether a target's classes follow MSVC's ABI and not Itanium's.
pub(super) fn has_microsoft_classes(target: &TargetReport) -> bool {
    target.abi == Abi::Msvc
}

/// How far a record is filled.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Cursor {
    pub end: u64,
    /// The size of the unit that Microsoft's rule has open, or 0.
    pub unit: u64,
    /// The bits that are left in that unit.
    pub spare: u64,
}

impl Cursor {
    pub fn at(end: u64) -> Cursor {
        Cursor { end, unit: 0, spare: 0 }
    }

    fn shares_unit(self, space: Space) -> bool {
        space.unit != 0 && space.unit == self.unit && space.bits <= self.spare
    }

    /// Where `rule` starts the next member.
    pub fn start_of(self, space: Space, rule: BitRule) -> u64 {
        let crosses_unit =
            || (self.end % space.align.max(1)).saturating_add(space.bits) > space.unit;
        match rule {
            BitRule::Microsoft if self.shares_unit(space) => self.end,
            BitRule::Microsoft => round_up(self.end.saturating_add(self.spare), space.align),
            _ if space.unit == 0 => round_up(self.end, space.align),
            BitRule::WithinUnit if crosses_unit() => round_up(self.end, space.align),
            _ => self.end,
        }
    }

    /// The cursor behind a member that starts at `start`.
    pub fn after(self, space: Space, start: u64, rule: BitRule) -> Cursor {
        let end = start.saturating_add(space.bits).max(self.end);
        if rule != BitRule::Microsoft || space.unit == 0 {
            return Cursor::at(end);
        }
        let room =
            if self.shares_unit(space) && start == self.end { self.spare } else { space.unit };
        Cursor { end, unit: space.unit, spare: room.saturating_sub(space.bits) }
    }

    /// The cursor behind two members of a union.
    pub fn beside(self, other: Cursor) -> Cursor {
        let (end, unit_end) =
            (self.end.max(other.end), |cursor: Cursor| cursor.end.saturating_add(cursor.spare));
        Cursor {
            end,
            unit: self.unit.max(other.unit),
            spare: unit_end(self).max(unit_end(other)) - end,
        }
    }

    /// The cursor behind the next member.
    pub fn place(self, space: Space, rule: BitRule) -> Cursor {
        self.after(space, self.start_of(space, rule), rule)
    }
}
