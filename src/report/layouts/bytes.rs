//! The bytes of a live object, as a debugger's memory window shows them, with each member marked.

use std::ops::Range;

use super::rows::{Row, outside_arrays};
use crate::model::{ByteOrder, Layout, Member, MemberKind, TypeClass};
use crate::words::joined;

/// The lines of the window, or nothing if the layout holds no bytes.
pub(super) fn window(layout: &Layout, rows: &[Row], order: ByteOrder) -> Option<Vec<String>> {
    let bytes = hex::decode(layout.bytes.as_ref()?).ok()?;
    let columns: usize = if bytes.len() <= 64 { 8 } else { 16 };
    let members = storage(rows);
    let owners = owners(&members, layout.kind.is_record(), bytes.len());
    let digits = bytes.len().to_string().len().max("offset".len());
    let hex_width = columns * 3 - 1;

    let ruler = joined((0..columns.min(bytes.len())).map(|column| format!("{column:>2}")), " ");
    let mut lines = vec![format!("{:>digits$}  {ruler}", "offset")];
    let mut unnamed: &[&Member] = &members;
    let mut is_folding = false;
    for (index, chunk) in bytes.chunks(columns).enumerate() {
        let Range { start, end } = index * columns..index * columns + chunk.len();
        let starting: &[&Member];
        (starting, unnamed) =
            unnamed.split_at(unnamed.partition_point(|member| member.offset < end as u64));
        let repeats = index > 0
            && end < bytes.len()
            && starting.is_empty()
            && chunk == &bytes[start - columns..start]
            && owners[start - 1] == owners[end];
        if repeats && !is_folding {
            lines.push(format!("{:>digits$}  the same, up to the next offset", "⋮"));
        }
        is_folding = repeats;
        if repeats {
            continue;
        }
        let hex = joined(chunk.iter().map(|byte| format!("{byte:02x}")), " ");
        let ascii =
            chunk.iter().map(|byte| if byte.is_ascii_graphic() { *byte as char } else { '.' });
        lines.push(format!("{start:>digits$}  {hex:hex_width$}  {}", String::from_iter(ascii)));
        let names = joined(starting.iter().map(|member| with_value(member, &bytes, order)), ", ");
        let marks =
            format!("{:digits$}  {:hex_width$}  {names}", "", brackets(&owners, start..end));
        lines.push(marks.trim_end().to_owned());
    }
    Some(lines)
}

/// The innermost members that take room, by offset. An array counts as one.
fn storage<'a>(rows: &[Row<'a>]) -> Vec<&'a Member> {
    let mut members: Vec<&Member> = outside_arrays(rows)
        .map(|(_, row)| row)
        .filter(|row| !row.is_opened())
        .filter_map(Row::member)
        .filter(|member| !member.bits().is_empty())
        .collect();
    members.sort_by_key(|member| member.bits().start);
    members
}

#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Padding,
    /// A member, or members that share bytes, known by the first of those bytes.
    From(usize),
}

fn owners(members: &[&Member], is_record: bool, size: usize) -> Vec<Owner> {
    let mut owners = vec![if is_record { Owner::Padding } else { Owner::From(0) }; size];
    let mut reached: usize = 0;
    for bits in members.iter().map(|member| member.bits()) {
        let [start, end] =
            [bits.start / 8, bits.end.div_ceil(8)].map(|byte| byte.min(size as u64) as usize);
        if end > reached {
            let owner = if start < reached { owners[start] } else { Owner::From(start) };
            owners[start.max(reached)..end].fill(owner);
            reached = end;
        }
    }
    owners
}

fn brackets(owners: &[Owner], line: Range<usize>) -> String {
    let mark = |at: usize| {
        let opens = at == 0 || owners[at - 1] != owners[at];
        let closes = owners.get(at + 1) != Some(&owners[at]);
        match (owners[at], opens, closes) {
            (Owner::Padding, ..) => "·· ",
            (_, true, true) => "└┘ ",
            (_, true, false) => "└──",
            (_, false, true) => "─┘ ",
            (_, false, false) => "───",
        }
    };
    let mut marks: String = line.map(mark).collect();
    marks.pop();
    marks
}

fn with_value(member: &Member, bytes: &[u8], order: ByteOrder) -> String {
    match value(member, bytes, member.byte_order.unwrap_or(order)) {
        Some(value) => format!("{} = {value}", member.label()),
        None => member.label().to_owned(),
    }
}

/// What a scalar of up to 64 bits holds, where its bytes alone settle that.
fn value(member: &Member, bytes: &[u8], order: ByteOrder) -> Option<String> {
    let bits = member.bits();
    let width = bits.end - bits.start;
    let is_scattered = member.kind == MemberKind::BitField && member.byte_order.is_some();
    if width > 64 || member.count.is_some() || is_scattered {
        return None;
    }
    let mut raw: u64 = 0;
    for (index, bit) in bits.enumerate() {
        let byte = u64::from(*bytes.get(usize::try_from(bit / 8).ok()?)?);
        raw = match order {
            ByteOrder::Little => raw | (byte >> (bit % 8) & 1) << index,
            ByteOrder::Big => raw << 1 | (byte >> (7 - bit % 8) & 1),
        };
    }
    let resolved = member.resolved_type.as_deref().or(member.type_name.as_deref());
    match (member.kind, member.class) {
        (MemberKind::Vptr | MemberKind::Vbptr, _) | (_, Some(TypeClass::Pointer)) => {
            Some(format!("{raw:#x}"))
        }
        (_, Some(TypeClass::Signed)) => {
            Some(((raw << (64 - width)) as i64 >> (64 - width)).to_string())
        }
        (_, Some(TypeClass::Unsigned | TypeClass::Bool)) => Some(raw.to_string()),
        // An enum's sign is not recorded, and matters only when its top bit is set.
        (_, Some(TypeClass::Enum)) if raw >> (width - 1) == 0 => Some(raw.to_string()),
        (_, Some(TypeClass::Float)) => match (resolved?, width) {
            ("float", 32) => Some(format!("{:?}", f32::from_bits(raw as u32))),
            ("double", 64) => Some(format!("{:?}", f64::from_bits(raw))),
            _ => None,
        },
        _ => None,
    }
}
