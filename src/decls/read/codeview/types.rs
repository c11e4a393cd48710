//! Turns type records into declarations. A type's index is its id.

use std::borrow::Cow;
use std::path::PathBuf;

use ms_codeview::parser::{Parser, ParserError};
use ms_codeview::types::Leaf;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fields;
use super::names::Namer;
use super::primitive::primitive;
use super::stream::{FIRST, Stream, unsigned};
use super::symbols::Symbols;
use super::tags::{Tag, link_declarations};
use super::unflatten::unflatten;
use crate::decls::read::damage::{self, Damage};
use crate::decls::types::{Declarations, Shape, Type, TypeId};
use crate::model::{Language, TypeClass};

/// What one PDB or object file holds.
pub(crate) struct Sources<'a> {
    pub types: &'a Stream<'a>,
    /// The records that name files and lines, which an object file has among its types.
    pub ids: &'a Stream<'a>,
    /// A PDB's table of file names.
    pub names: &'a [u8],
    pub symbols: &'a Symbols,
    pub pointer_size: u64,
}

/// A class that has virtual bases.
pub(crate) struct VirtualBases {
    pub class: TypeId,
    /// Its mangled name, such as `.?AUWidget@@`.
    pub symbol: String,
    /// Each of them, with its place in the class's vbtable.
    pub slots: Vec<(TypeId, u64)>,
}

pub(crate) fn read(sources: &Sources<'_>) -> Result<(Declarations, Vec<VirtualBases>), Damage> {
    let Sources { types: stream, symbols, pointer_size, .. } = *sources;
    let tags = stream.0.iter().map(|(kind, bytes)| Tag::parse(*kind, bytes));
    let tags = tags.collect::<Result<Vec<_>, _>>()?;
    let is_cxx = symbols.compilers.iter().any(|(_, language)| *language != Language::C)
        || stream.0.iter().any(|(kind, _)| *kind == Leaf::LF_MFUNCTION);
    let types = (0..FIRST).map(|index| primitive(index, is_cxx)).collect();
    let found = Declarations { types, is_cxx, ..Declarations::default() };
    let mut reader =
        Reader { stream, found, classes: Vec::new(), arrays: Vec::new(), more: Vec::new() };
    let mut namer = Namer::default();
    for (index, tag) in (FIRST..).zip(&tags) {
        namer.records.extend(tag.as_ref().map(|tag| (&*tag.name, TypeId(index))));
    }
    for ((kind, bytes), tag) in stream.0.iter().zip(&tags) {
        let new = match tag {
            Some(tag) => {
                let (name, scope) = namer.split(&tag.name, tag.is_local);
                Type { name, scope: scope.filter(|_| is_cxx), ..reader.tagged(tag)? }
            }
            None => reader.derived(*kind, &mut Parser::new(bytes))?,
        };
        reader.found.types.push(new);
    }
    let Reader { mut found, classes, arrays, more, .. } = reader;
    found.types.extend(more);
    found.is_cxx |= found
        .types
        .iter()
        .any(|own| matches!(&own.shape, Shape::Record(record) if !record.bases.is_empty()));
    add_places(&mut found, sources)?;
    link_declarations(&mut found, &tags);
    let mut seen = FxHashSet::default();
    for (name, index) in &symbols.typedefs {
        let Some(target) = found.types.get(*index as usize).map(|_| TypeId(*index)) else {
            return Err(Damage("a typedef's type is not there"));
        };
        let resolved = found.resolve(target);
        let tag = resolved.0.checked_sub(FIRST).and_then(|at| tags.get(at as usize)?.as_ref());
        // Every tag has such a record too.
        if tag.is_none_or(|tag| tag.name != Cow::Borrowed(name)) && seen.insert((name, resolved)) {
            let ((name, scope), &Type { file, line, .. }) =
                (namer.split(name, false), &found[resolved]);
            // A typedef has no place of its own, so it is listed at that of its type.
            let shape = Shape::Typedef(resolved);
            found.types.push(Type { name, scope, file, line, shape, ..Type::default() });
        }
    }
    found.scopes = namer.scopes;
    damage::check(&found)?;
    for (id, bytes) in arrays {
        count_elements(&mut found, id, bytes, pointer_size);
    }
    found.ids().for_each(|id| unflatten(&mut found, id, pointer_size));
    found.name_the_tagless();
    Ok((found, classes))
}

/// CodeView gives an array's bytes, and none for a flexible one.
fn count_elements(found: &mut Declarations, id: TypeId, bytes: u64, pointer_size: u64) {
    let Shape::Array { of, .. } = found[id].shape else { return };
    let each = found.size(of, pointer_size).filter(|each| *each > 0);
    let array = &mut found.types[id.0 as usize];
    match each.filter(|each| bytes.is_multiple_of(*each)) {
        Some(each) if bytes > 0 => {
            array.shape =
                Shape::Array { of, dimensions: vec![Some(bytes / each)], is_vector: false }
        }
        None if bytes > 0 => *array = Type::default(),
        _ => {}
    }
}

fn add_places(found: &mut Declarations, sources: &Sources<'_>) -> Result<(), Damage> {
    let mut numbers: FxHashMap<&[u8], usize> = FxHashMap::default();
    for (kind, bytes) in &sources.ids.0 {
        if ![Leaf::LF_UDT_SRC_LINE, Leaf::LF_UDT_MOD_SRC_LINE].contains(kind) {
            continue;
        }
        let mut parser = Parser::new(bytes);
        let (index, file, line) = (parser.u32()?, parser.u32()?, parser.u32()?);
        let name = match *kind {
            Leaf::LF_UDT_MOD_SRC_LINE => sources.names.get(file as usize..),
            _ => sources.ids.get(file, Leaf::LF_STRING_ID).and_then(|id| id.into_rest().get(4..)),
        };
        let name = name.and_then(|name| Parser::new(name).strz().ok());
        if let Some((name, own)) = name.zip(found.types.get_mut(index as usize)) {
            own.line = Some(line.into());
            own.file = Some(*numbers.entry(name).or_insert_with(|| {
                found.files.push(PathBuf::from(name.to_string()));
                found.files.len() - 1
            }));
        }
    }
    Ok(())
}

struct Reader<'a> {
    stream: &'a Stream<'a>,
    found: Declarations,
    classes: Vec<VirtualBases>,
    /// Each array with its bytes, since its element's size may be known only later.
    arrays: Vec<(TypeId, u64)>,
    /// The types that no record stands for, which follow those of the stream.
    more: Vec<Type>,
}

impl Reader<'_> {
    fn next_id(&self) -> TypeId {
        TypeId(self.found.types.len() as u32)
    }

    fn checked(&self, index: u32) -> Result<TypeId, ParserError> {
        let is_there = (index as usize) < FIRST as usize + self.stream.0.len();
        is_there.then_some(TypeId(index)).ok_or(ParserError)
    }

    fn tagged(&mut self, tag: &Tag<'_>) -> Result<Type, Damage> {
        let list = if tag.is_declaration { 0 } else { tag.list };
        let (shape, size) = match tag.underlying {
            Some(index) => {
                let Type { size, shape, .. } = primitive(index, false);
                let is_signed = matches!(shape, Shape::Basic(TypeClass::Signed, _));
                let bits = size.unwrap_or(16) as u32 * 8;
                (Shape::Enum(fields::enumerators(self.stream, list, bits, is_signed)?), size)
            }
            None => {
                let (record, slots) = fields::record(self.stream, list, tag.kind)?;
                let bases = record.bases.iter().map(|base| base.of);
                let used = record.fields.iter().map(|field| field.of).chain(bases);
                for id in used.chain(slots.iter().map(|(base, _)| *base)) {
                    self.checked(id.0)?;
                }
                if let Some(symbol) = tag.symbol.as_ref().filter(|_| !slots.is_empty()) {
                    let (class, symbol) = (self.next_id(), symbol.to_string());
                    self.classes.push(VirtualBases { class, symbol, slots });
                }
                (Shape::Record(Box::new(record)), (!tag.is_declaration).then_some(tag.size))
            }
        };
        Ok(Type { size, shape, is_incomplete: tag.is_declaration, ..Type::default() })
    }

    /// `inner` under each qualifier that is set.
    fn qualified(&mut self, inner: Type, qualifiers: [(&'static str, bool); 2]) -> Type {
        let set = qualifiers.into_iter().filter(|(_, is_set)| *is_set);
        set.fold(inner, |inner, (qualifier, _)| {
            let id = match inner.shape {
                Shape::Defined(id) => id,
                _ => {
                    self.more.push(inner);
                    TypeId(FIRST + (self.stream.0.len() + self.more.len()) as u32 - 1)
                }
            };
            Type { shape: Shape::Qualified(qualifier, id), ..Type::default() }
        })
    }

    /// A type that is made of others. Any other record stands as `void`.
    fn derived(&mut self, kind: Leaf, parser: &mut Parser<'_>) -> Result<Type, ParserError> {
        let plain = |shape: Shape| Type { shape, ..Type::default() };
        Ok(match kind {
            Leaf::LF_MODIFIER => {
                let (of, flags) = (self.checked(parser.u32()?)?, parser.u16()?);
                let qualifiers = [("volatile", flags & 2 != 0), ("const", flags & 1 != 0)];
                self.qualified(plain(Shape::Defined(of)), qualifiers)
            }
            Leaf::LF_POINTER => {
                let (to, flags) = (self.checked(parser.u32()?)?, parser.u32()?);
                let shape = match flags >> 5 & 7 {
                    1 => Shape::Pointer("&", to),
                    4 => Shape::Pointer("&&", to),
                    2 | 3 => Shape::MemberPointer { class: self.checked(parser.u32()?)?, to },
                    _ => Shape::Pointer("*", to),
                };
                let size = Some(u64::from(flags >> 13 & 0x3f)).filter(|size| *size > 0);
                let qualifiers = [("volatile", flags & 0x200 != 0), ("const", flags & 0x400 != 0)];
                self.qualified(Type { size, ..plain(shape) }, qualifiers)
            }
            Leaf::LF_ARRAY => {
                let (of, _index) = (self.checked(parser.u32()?)?, parser.u32()?);
                self.arrays.push((self.next_id(), unsigned(parser)?));
                plain(Shape::Array { of, dimensions: vec![None], is_vector: false })
            }
            Leaf::LF_PROCEDURE | Leaf::LF_MFUNCTION => {
                let returns = self.checked(parser.u32()?)?;
                parser.skip(if kind == Leaf::LF_PROCEDURE { 4 } else { 12 })?;
                let mut parameters = Vec::new();
                if let Some(mut list) = self.stream.get(parser.u32()?, Leaf::LF_ARGLIST) {
                    for _ in 0..list.u32()? {
                        parameters.push(self.checked(list.u32()?)?);
                    }
                }
                let is_variadic = parameters.pop_if(|last| *last == TypeId::VOID).is_some();
                plain(Shape::Function { returns, parameters, is_variadic })
            }
            Leaf::LF_ALIAS => plain(Shape::Defined(self.checked(parser.u32()?)?)),
            _ => Type::default(),
        })
    }
}
