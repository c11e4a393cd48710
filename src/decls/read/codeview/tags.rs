//! Records and enums. A member refers to a declaration, which only a name ties to a definition.

use std::borrow::Cow;

use ms_codeview::parser::{Parser, ParserError};
use ms_codeview::types::Leaf;
use rustc_hash::FxHashMap;

use super::stream::{FIRST, unsigned};
use crate::decls::types::{Declarations, Shape, TypeId};
use crate::model::TypeKind;

#[derive(Default)]
pub(super) struct Tag<'a> {
    pub kind: TypeKind,
    pub name: Cow<'a, str>,
    /// Its mangled name.
    pub symbol: Option<Cow<'a, str>>,
    /// The index of its members or values.
    pub list: u32,
    pub size: u64,
    /// For an enum, the index of its type.
    pub underlying: Option<u32>,
    pub is_declaration: bool,
    pub is_local: bool,
}

impl<'a> Tag<'a> {
    pub fn parse(leaf: Leaf, bytes: &'a [u8]) -> Result<Option<Tag<'a>>, ParserError> {
        let kind = match leaf {
            Leaf::LF_CLASS | Leaf::LF_CLASS2 => TypeKind::Class,
            Leaf::LF_STRUCTURE | Leaf::LF_STRUCTURE2 => TypeKind::Struct,
            Leaf::LF_INTERFACE | Leaf::LF_INTERFACE2 => TypeKind::Struct,
            Leaf::LF_UNION | Leaf::LF_UNION2 => TypeKind::Union,
            Leaf::LF_ENUM => TypeKind::Enum,
            _ => return Ok(None),
        };
        let (mut parser, mut tag) = (Parser::new(bytes), Tag { kind, ..Tag::default() });
        // The newer records have 32 bits of flags, and count their members after the indices.
        let is_newer = leaf.0 >= Leaf::LF_CLASS2.0;
        let flags = parser.u32()? >> if is_newer { 0 } else { 16 };
        tag.underlying = (kind == TypeKind::Enum).then(|| parser.u32()).transpose()?;
        tag.list = parser.u32()?;
        if kind != TypeKind::Enum {
            parser.skip(if kind == TypeKind::Union { 0 } else { 8 })?;
            is_newer.then(|| parser.number()).transpose()?;
            tag.size = unsigned(&mut parser)?;
        }
        let mut text = || parser.strz().map(|text| String::from_utf8_lossy(text));
        (tag.name, tag.symbol) = (text()?, (flags & 0x200 != 0).then(text).transpose()?);
        Ok(Some(Tag { is_declaration: flags & 0x80 != 0, is_local: flags & 0x100 != 0, ..tag }))
    }
}

/// Leads each declaration to its definition, and each repeat of a definition to the first. Where
/// units define one name in different ways, a declaration stays incomplete.
pub(super) fn link_declarations(found: &mut Declarations, tags: &[Option<Tag<'_>>]) {
    let all = || (FIRST..).zip(tags).filter_map(|(at, tag)| Some((TypeId(at), tag.as_ref()?)));
    let mut by_name: FxHashMap<&str, Vec<(TypeId, &Tag)>> = FxHashMap::default();
    let mut firsts = FxHashMap::default();
    for (id, tag) in all().filter(|(_, tag)| !tag.is_declaration) {
        // Types with no name can differ in nothing but the typedefs that name them.
        let key = (&tag.name, &tag.symbol, outline(found, tags, id));
        let first = if found[id].name.is_some() { *firsts.entry(key).or_insert(id) } else { id };
        if first == id {
            by_name.entry(&tag.name).or_default().push((id, tag));
        } else {
            found.types[id.0 as usize].shape = Shape::Defined(first);
        }
    }
    let mut doubtful: FxHashMap<TypeId, Vec<TypeId>> = FxHashMap::default();
    for (id, tag) in all().filter(|(_, tag)| tag.is_declaration) {
        let namesakes = by_name.get(&*tag.name).map_or(&[][..], Vec::as_slice);
        let fits = namesakes.iter().filter(|(_, other)| {
            tag.symbol.as_ref().zip(other.symbol.as_ref()).is_none_or(|(a, b)| is_same(a, b))
                && tag.underlying.is_some() == other.underlying.is_some()
                && (tag.kind == TypeKind::Union) == (other.kind == TypeKind::Union)
        });
        match Vec::from_iter(fits.map(|(id, _)| *id)) {
            only if only.len() == 1 => found.types[id.0 as usize].shape = Shape::Defined(only[0]),
            several => drop(doubtful.insert(id, several)),
        }
    }
    doubtful.retain(|_, several| !several.is_empty());
    for (id, _) in all().filter(|_| !doubtful.is_empty()) {
        settle_by_file(found, id, &doubtful);
    }
}

/// A mangled name starts with whether `struct` or `class` declared it, which may vary.
fn is_same(a: &str, b: &str) -> bool {
    a == b || a.starts_with(".?A") && a.get(4..) == b.get(4..)
}

/// A record sees only one type of a name. If its own file defines just one, it is that one.
fn settle_by_file(found: &mut Declarations, id: TypeId, doubtful: &FxHashMap<TypeId, Vec<TypeId>>) {
    let (Shape::Record(record), Some(file)) = (&found[id].shape, found[id].file) else { return };
    let settled = |of: TypeId| {
        let mut own = doubtful.get(&of)?.iter().filter(|other| found[**other].file == Some(file));
        own.next().copied().filter(|_| own.next().is_none())
    };
    let types = Vec::from_iter(record.fields.iter().map(|field| settled(field.of)));
    if let Shape::Record(record) = &mut found.types[id.0 as usize].shape {
        record
            .fields
            .iter_mut()
            .zip(types)
            .for_each(|(field, of)| field.of = of.unwrap_or(field.of));
    }
}

/// What two definitions of one type have in common, though their member functions may differ.
fn outline(found: &Declarations, tags: &[Option<Tag<'_>>], id: TypeId) -> String {
    // cl.exe declares one type in several records, and a pointer's target bears on no layout.
    let of = |id: TypeId| {
        let tag = id.0.checked_sub(FIRST).and_then(|at| tags.get(at as usize)?.as_ref());
        match (tag, &found[id].shape) {
            (Some(tag), _) if tag.is_declaration || found[id].name.is_some() => {
                tag.name.to_string()
            }
            (_, Shape::Pointer(..)) => format!("*{:?}", found[id].size),
            _ => id.0.to_string(),
        }
    };
    let parts = match &found[id].shape {
        Shape::Record(record) => {
            let bases =
                record.bases.iter().map(|base| format!("{} {:?};", of(base.of), base.offset));
            let fields = record.fields.iter().map(|field| {
                format!("{:?} {} {} {:?};", field.name, of(field.of), field.offset, field.bits)
            });
            bases.chain(fields).collect()
        }
        other => format!("{other:?}"),
    };
    format!("{:?} {parts}", found[id].size)
}
