//! The stored form of a table: JSON with one type, member or slot to a line.
//!
//! These structs are the format. They stand apart from the model so that no change to it can alter
//! a stored table. A new key needs a new `TABLE_VERSION`, and every older version must still open.

use std::borrow::Cow;
use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::lines::RowPerLine;
use super::table::{TABLE_VERSION, Table};
use crate::error::{Error, Result};
use crate::limits;
use crate::model::{
    ByteOrder, Compiler, Enumerator, Evidence, HeapBlock, Language, Layout, Member, MemberKind,
    Slot, TypeClass, TypeKind, version_1,
};

/// The value of `format`, by which a table is told from other JSON.
pub const MARKER: &str = "layoutprobe-table";

type Text<'a> = Cow<'a, str>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredTable<'a> {
    format: Text<'a>,
    schema: u32,
    target: Text<'a>,
    triple: Text<'a>,
    /// Since version 2, like the other keys that are marked so.
    #[serde(skip_serializing_if = "Option::is_none")]
    byte_order: Option<ByteOrder>,
    compilers: Vec<StoredCompiler<'a>>,
    runner: Text<'a>,
    types: Vec<StoredType<'a>>,
    skipped: Vec<StoredSkip<'a>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredCompiler<'a> {
    command: Cow<'a, [String]>,
    family: crate::model::Family,
    version: Text<'a>,
    language: Language,
    flags: Cow<'a, [String]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cxx_library: Option<Text<'a>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredSkip<'a> {
    name: Text<'a>,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredType<'a> {
    name: Text<'a>,
    /// Version 2.
    #[serde(skip_serializing_if = "Option::is_none")]
    type_key: Option<Text<'a>>,
    kind: TypeKind,
    size: u64,
    align: Option<u64>,
    evidence: Evidence,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    members: Vec<StoredMember<'a>>,
    /// Version 2: the one member that describes an array or a scalar, and its inside.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    value: Vec<StoredMember<'a>>,
    /// Version 2.
    #[serde(skip_serializing_if = "Option::is_none")]
    enumerators: Option<Vec<StoredEnumerator<'a>>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    heap: Vec<StoredBlock<'a>>,
}

/// Members form a flat list, since JSON readers limit nesting. One lies inside the last one of a
/// lesser `depth`.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredMember<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    depth: Option<usize>,
    /// Absent for a field.
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<MemberKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<Text<'a>>,
    offset: u64,
    size: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    data_size: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bit_offset: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bit_size: Option<u64>,
    /// Version 2, where it is not `bit_size`.
    #[serde(skip_serializing_if = "Option::is_none")]
    declared_bit_size: Option<u64>,
    /// Version 2.
    #[serde(skip_serializing_if = "Option::is_none")]
    declared_bit_offset: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mask: Option<Text<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    byte_order: Option<ByteOrder>,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    type_name: Option<Text<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resolved_type: Option<Text<'a>>,
    /// Version 2.
    #[serde(skip_serializing_if = "Option::is_none")]
    type_key: Option<Text<'a>>,
    /// In version 1, only for a struct or union.
    #[serde(skip_serializing_if = "Option::is_none")]
    class: Option<TypeClass>,
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<u64>,
    /// Version 2, where there are several.
    #[serde(skip_serializing_if = "Option::is_none")]
    dimensions: Option<Cow<'a, [u64]>>,
    /// Version 2, where `count` is 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    element_size: Option<u64>,
    /// Version 2.
    #[serde(skip_serializing_if = "Option::is_none")]
    precision: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<Evidence>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    slots: Vec<StoredSlot<'a>>,
    /// Version 2.
    #[serde(skip_serializing_if = "Option::is_none")]
    enumerators: Option<Vec<StoredEnumerator<'a>>>,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredEnumerator<'a> {
    name: Text<'a>,
    value: i128,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredSlot<'a> {
    function: Text<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    destructor: Option<Text<'a>>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pure: bool,
}

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredBlock<'a> {
    allocator: Text<'a>,
    requested: u64,
    usable: u64,
    footprint: Option<u64>,
    evidence: Evidence,
}

impl Table {
    /// The bytes to commit.
    pub fn to_json(&self) -> String {
        let mut stored = StoredTable {
            format: MARKER.into(),
            schema: self.version,
            target: (&self.target).into(),
            triple: (&self.triple).into(),
            byte_order: self.byte_order,
            compilers: self.compilers.iter().map(StoredCompiler::of).collect(),
            runner: (&self.runner).into(),
            types: self.types.iter().map(StoredType::of).collect(),
            skipped: self.skipped.keys().map(|name| StoredSkip { name: name.into() }).collect(),
        };
        if self.version == 1 {
            // These keys were worked out when it was opened.
            let members = stored.types.iter_mut().flat_map(|layout| &mut layout.members);
            members.for_each(|member| member.type_key = None);
        }
        let mut bytes = Vec::new();
        // Strings, numbers and lists, written to memory, cannot fail.
        let _ = stored.serialize(&mut serde_json::Serializer::with_formatter(
            &mut bytes,
            RowPerLine::default(),
        ));
        String::from_utf8(bytes).unwrap_or_default() + "\n"
    }

    /// Opens a stored table. `origin` names it in errors.
    pub fn from_json(json: &str, origin: &str) -> Result<Table> {
        let damaged = |cause: String| {
            let conflict =
                if json.contains("\n<<<<<<< ") { ", which has a merge conflict" } else { "" };
            Error::Input(format!("cannot read the table {origin}{conflict}: {cause}"))
        };
        let stored = match serde_json::from_str::<StoredTable<'_>>(json) {
            Ok(stored)
                if stored.format == MARKER && (1..=TABLE_VERSION).contains(&stored.schema) =>
            {
                stored
            }
            other => {
                refuse_newer(json, origin)?;
                return Err(damaged(
                    other.err().map_or("its format is unknown".into(), |cause| cause.to_string()),
                ));
            }
        };
        let mut types: Vec<Layout> = stored
            .types
            .into_iter()
            .map(|layout| layout.into_layout(stored.schema))
            .collect::<Result<_, _>>()
            .map_err(damaged)?;
        if stored.schema == 1 {
            version_1::upgrade(&mut types);
        }
        types.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Table {
            version: stored.schema,
            byte_order: stored.byte_order,
            target: stored.target.into(),
            triple: stored.triple.into(),
            compilers: stored.compilers.into_iter().map(StoredCompiler::into_compiler).collect(),
            runner: stored.runner.into(),
            types,
            skipped: stored
                .skipped
                .into_iter()
                .map(|skip| (skip.name.into(), String::new()))
                .collect(),
        })
    }
}

/// An error if `json` is a table that a later release wrote, whatever else has changed in it.
pub fn refuse_newer(json: &str, origin: &str) -> Result<()> {
    #[derive(Deserialize)]
    struct Versioned {
        schema: u64,
    }
    match serde_json::from_str(json) {
        Ok(Versioned { schema }) if schema > u64::from(TABLE_VERSION) => {
            Err(Error::Input(format!(
                "{origin} has format version {schema}, which is newer than the version \
                 {TABLE_VERSION} that this \
             layoutprobe reads: upgrade layoutprobe"
            )))
        }
        _ => Ok(()),
    }
}

fn borrow(text: &Option<String>) -> Option<Text<'_>> {
    text.as_deref().map(Cow::Borrowed)
}

fn store_enumerators(all: &Option<Vec<Enumerator>>) -> Option<Vec<StoredEnumerator<'_>>> {
    let all = all.as_ref()?.iter();
    Some(all.map(|one| StoredEnumerator { name: (&one.name).into(), value: one.value }).collect())
}

fn open_enumerators(all: Option<Vec<StoredEnumerator<'_>>>) -> Option<Vec<Enumerator>> {
    let all = all?.into_iter();
    Some(all.map(|one| Enumerator { name: one.name.into(), value: one.value }).collect())
}

impl StoredCompiler<'_> {
    fn of(compiler: &Compiler) -> StoredCompiler<'_> {
        StoredCompiler {
            command: (&compiler.command).into(),
            family: compiler.family,
            version: (&compiler.version).into(),
            language: compiler.language,
            flags: (&compiler.flags).into(),
            cxx_library: borrow(&compiler.cxx_library),
        }
    }

    fn into_compiler(self) -> Compiler {
        Compiler {
            command: self.command.into(),
            family: self.family,
            version: self.version.into(),
            language: self.language,
            flags: self.flags.into(),
            cxx_library: self.cxx_library.map(String::from),
        }
    }
}

impl StoredType<'_> {
    /// Orders layouts by what is stored of them.
    pub fn key(layout: &Layout) -> String {
        serde_json::to_string(&StoredType::of(layout)).unwrap_or_default()
    }

    pub fn of(layout: &Layout) -> StoredType<'_> {
        let block = |block| -> StoredBlock<'_> {
            let &HeapBlock { ref allocator, requested, usable, footprint, evidence, .. } = block;
            StoredBlock { allocator: allocator.into(), requested, usable, footprint, evidence }
        };
        let (mut members, mut value) = (Vec::with_capacity(layout.members.len()), Vec::new());
        flatten(&layout.members, 0, &mut members);
        flatten(layout.value.as_deref().map_or(&[], std::slice::from_ref), 0, &mut value);
        StoredType {
            name: (&layout.name).into(),
            type_key: borrow(&layout.type_key),
            kind: layout.kind,
            size: layout.size,
            align: layout.align,
            evidence: layout.evidence,
            members,
            value,
            enumerators: store_enumerators(&layout.enumerators),
            heap: layout.heap.iter().map(block).collect(),
        }
    }

    fn into_layout(self, version: u32) -> Result<Layout, String> {
        let block =
            |StoredBlock { allocator, requested, usable, footprint, evidence }| -> HeapBlock {
                HeapBlock {
                    allocator: allocator.into(),
                    requested,
                    usable,
                    footprint,
                    evidence,
                    ..HeapBlock::default()
                }
            };
        let nested = |rows| {
            nest(rows, version).map_err(|depth| {
                let name = &self.name;
                format!("a member of `{name}` has the depth {depth} and lies inside no other")
            })
        };
        let mut layout = Layout {
            members: nested(self.members)?,
            value: nested(self.value)?.pop().map(Box::new),
            name: self.name.into(),
            type_key: self.type_key.map(String::from),
            kind: self.kind,
            size: self.size,
            align: self.align,
            evidence: self.evidence,
            enumerators: open_enumerators(self.enumerators),
            heap: self.heap.into_iter().map(block).collect(),
            ..Layout::default()
        };
        layout.count_padding();
        Ok(layout)
    }
}

/// The members of these rows, or the depth of the first that has no place.
fn nest(rows: Vec<StoredMember<'_>>, version: u32) -> Result<Vec<Member>, usize> {
    let mut members: Vec<Member> = Vec::with_capacity(rows.len());
    for row in rows {
        let depth = row.depth.unwrap_or(0);
        (0..depth.min(limits::NESTING))
            .try_fold(&mut members, |level, _| level.last_mut().map(|outer| &mut outer.members))
            .filter(|_| depth <= limits::NESTING)
            .ok_or(depth)?
            .push(row.into_member(version));
    }
    Ok(members)
}

fn flatten<'a>(members: &'a [Member], depth: usize, rows: &mut Vec<StoredMember<'a>>) {
    let slot = |slot: &'a Slot| -> StoredSlot<'a> {
        StoredSlot {
            function: (&slot.function).into(),
            destructor: borrow(&slot.destructor),
            pure: slot.pure,
        }
    };
    for member in members {
        rows.push(StoredMember {
            depth: (depth > 0).then_some(depth),
            kind: (member.kind != MemberKind::Field).then_some(member.kind),
            name: borrow(&member.name),
            offset: member.offset,
            size: member.size,
            data_size: member.data_size,
            bit_offset: member.bit_offset,
            bit_size: member.bit_size,
            mask: borrow(&member.mask),
            byte_order: member.byte_order,
            type_name: borrow(&member.type_name),
            resolved_type: borrow(&member.resolved_type),
            declared_bit_size: member.declared_bit_size.filter(|own| Some(*own) != member.bit_size),
            declared_bit_offset: member.declared_bit_offset,
            type_key: borrow(&member.type_key),
            class: member.class,
            dimensions: member
                .dimensions
                .as_deref()
                .filter(|all| *all != member.count.as_slice())
                .map(Cow::Borrowed),
            element_size: member.type_size.filter(|_| member.count == Some(0)),
            precision: member.precision,
            enumerators: store_enumerators(&member.enumerators),
            count: member.count,
            evidence: member.evidence,
            slots: member.slots.iter().map(slot).collect(),
        });
        flatten(&member.members, depth + 1, rows);
    }
}

impl StoredMember<'_> {
    fn into_member(self, version: u32) -> Member {
        // What version 2 leaves out follows from other keys. What version 1 leaves out is unknown.
        let implied = |fact: Option<u64>| fact.filter(|_| version > 1);
        let slot = |StoredSlot { function, destructor, pure }| -> Slot {
            Slot {
                function: function.into(),
                destructor: destructor.map(String::from),
                pure,
                ..Slot::default()
            }
        };
        Member {
            kind: self.kind.unwrap_or_default(),
            name: self.name.map(String::from),
            offset: self.offset,
            size: self.size,
            data_size: self.data_size,
            bit_offset: self.bit_offset,
            bit_size: self.bit_size,
            mask: self.mask.map(String::from),
            byte_order: self.byte_order,
            type_name: self.type_name.map(String::from),
            resolved_type: self.resolved_type.map(String::from),
            declared_bit_size: self.declared_bit_size.or(implied(self.bit_size)),
            declared_bit_offset: self.declared_bit_offset,
            type_key: self.type_key.map(String::from),
            class: self.class,
            dimensions: self.dimensions.map(Vec::from).or(implied(self.count).map(|all| vec![all])),
            type_size: self.element_size.filter(|_| self.count == Some(0)),
            precision: self.precision,
            enumerators: open_enumerators(self.enumerators),
            count: self.count,
            evidence: self.evidence,
            slots: self.slots.into_iter().map(slot).collect(),
            ..Member::default()
        }
    }
}
