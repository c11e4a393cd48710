//! Reads BTF, the kernel's format for the types of C, as Linux's `Documentation/bpf/btf.rst`
//! defines it.

use gimli::{Endianity, RunTimeEndian};

use super::damage::{self, Damage};
use crate::decls::types::{Declarations, Field, Record, Shape, Type, TypeId};
use crate::model::{ByteOrder, Enumerator, TypeClass, TypeKind};

const CUT: Damage = Damage("it is cut short");

/// The two sections of one blob.
#[derive(Clone, Copy)]
pub(crate) struct Btf<'a> {
    endian: RunTimeEndian,
    types: &'a [u8],
    strings: &'a [u8],
}

impl<'a> Btf<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Btf<'a>, Damage> {
        let endian = match bytes {
            [0x9f, 0xeb, 1, ..] => RunTimeEndian::Little,
            [0xeb, 0x9f, 1, ..] => RunTimeEndian::Big,
            _ => return Err(Damage("it does not start as version 1 does")),
        };
        let header = bytes.get(..24).ok_or(CUT)?;
        let word = |index: usize| endian.read_u32(&header[4 * index..]) as usize;
        let section = |at: usize| bytes.get(word(1)..)?.get(word(at)..)?.get(..word(at + 1));
        Ok(Btf { endian, types: section(2).ok_or(CUT)?, strings: section(4).ok_or(CUT)? })
    }

    pub fn byte_order(&self) -> ByteOrder {
        if self.endian.is_big_endian() { ByteOrder::Big } else { ByteOrder::Little }
    }

    /// Whether it continues the types and strings of another blob, as a module's does the kernel's.
    /// Only a first blob starts with the empty string.
    pub fn is_split(&self) -> bool {
        self.strings.first() != Some(&0)
    }
}

/// The declarations of `blobs`, each of which continues those before it, and how many of them come
/// before those of the last.
pub(crate) fn read(blobs: &[Btf<'_>]) -> Result<(Declarations, usize), Damage> {
    let found =
        Declarations { types: vec![Type::default()], flattens_arrays: true, ..Default::default() };
    let mut reader = Reader { blobs, found, narrow: Vec::new() };
    let mut inherited = 0;
    for blob in blobs {
        inherited = reader.found.types.len();
        let words = Vec::from_iter(blob.types.chunks_exact(4).map(|at| blob.endian.read_u32(at)));
        let mut rest = &words[..];
        while !rest.is_empty() {
            let new = reader.next(&mut rest)?;
            reader.found.types.push(new);
        }
    }
    damage::check(&reader.found)?;
    reader.finish_fields()?;
    reader.found.name_the_tagless();
    Ok((reader.found, inherited))
}

struct Reader<'a> {
    blobs: &'a [Btf<'a>],
    found: Declarations,
    /// The integers that do not fill their bytes, by which old BTF describes a bit-field: each
    /// with its first bit and its width.
    narrow: Vec<(TypeId, u64, u64)>,
}

impl Reader<'_> {
    fn name(&self, offset: u32) -> Result<Option<String>, Damage> {
        let mut offset = offset as usize;
        for Btf { strings, .. } in self.blobs {
            if offset >= strings.len() {
                offset -= strings.len();
                continue;
            }
            // Nothing else tells that a module is read with another kernel than its own.
            if offset > 0 && strings[offset - 1] != 0 && self.blobs.len() > 1 {
                break;
            }
            // The kernel allows 512 characters.
            let name = &strings[offset..strings.len().min(offset + 4096)];
            let name = &name[..memchr::memchr(0, name).ok_or(Damage("a name has no end"))?];
            return Ok((!name.is_empty()).then(|| String::from_utf8_lossy(name).into_owned()));
        }
        Err(Damage("a name is not among its strings"))
    }

    fn next(&mut self, rest: &mut &[u32]) -> Result<Type, Damage> {
        let mut take = |count: usize| rest.split_off(..count).ok_or(CUT);
        let &[name, info, third] = take(3)? else { return Err(CUT) };
        let (kind, count, has_flag) = (info >> 24 & 0x1f, info as usize & 0xffff, info >> 31 == 1);
        let (of, id) = (TypeId(third), TypeId(self.found.types.len() as u32));
        let record = |is_union: bool, fields: Vec<Field>| {
            let kind = if is_union { TypeKind::Union } else { TypeKind::Struct };
            Shape::Record(Box::new(Record { kind, fields, ..Record::default() }))
        };
        let shape = match kind {
            1 => {
                let detail = take(1)?[0];
                let (first, width) = (u64::from(detail >> 16 & 0xff), u64::from(detail & 0xff));
                if width != 8 * u64::from(third) {
                    self.narrow.push((id, first, width));
                }
                let classes = [(4, TypeClass::Bool), (1, TypeClass::Signed)];
                let class = classes.into_iter().find(|(bit, _)| detail >> 24 & bit != 0);
                Shape::Basic(class.map_or(TypeClass::Unsigned, |(_, class)| class), None)
            }
            2 => Shape::Pointer("*", of),
            3 => {
                let &[of, _, length] = take(3)? else { return Err(CUT) };
                let dimensions = vec![(length > 0).then_some(length.into())];
                Shape::Array { of: TypeId(of), dimensions, is_vector: false }
            }
            4 | 5 => {
                let fields = take(3 * count)?.chunks(3).map(|own| self.field(own, has_flag));
                record(kind == 5, fields.collect::<Result<_, _>>()?)
            }
            6 | 19 => {
                let each = if kind == 6 { 2 } else { 3 };
                let values = take(each * count)?.chunks(each);
                let values = values.map(|own| self.enumerator(own, has_flag));
                Shape::Enum(values.collect::<Result<_, _>>()?)
            }
            7 => record(has_flag, Vec::new()),
            8 => Shape::Typedef(of),
            9..=11 => Shape::Qualified(["volatile", "const", "restrict"][kind as usize - 9], of),
            13 => {
                let mut parameters =
                    Vec::from_iter(take(2 * count)?.chunks(2).map(|own| TypeId(own[1])));
                let is_variadic = parameters.pop_if(|last| *last == TypeId::VOID).is_some();
                Shape::Function { returns: of, parameters, is_variadic }
            }
            16 => Shape::Basic(TypeClass::Float, None),
            // A tag such as `__user` changes nothing in memory.
            18 => return Ok(Type { shape: Shape::Defined(of), ..Type::default() }),
            // Functions, variables, sections and the tags on declarations.
            12 => return Ok(Type::default()),
            14 | 17 => return take(1).map(|_| Type::default()),
            15 => return take(3 * count).map(|_| Type::default()),
            _ => return Err(Damage("it has a kind of type that this release does not know")),
        };
        let is_incomplete = kind == 7 || matches!(kind, 6 | 19) && count == 0;
        let has_size = matches!(kind, 1 | 4..=6 | 16 | 19) && !is_incomplete;
        let size = has_size.then_some(third.into());
        Ok(Type { name: self.name(name)?, size, is_incomplete, shape, ..Type::default() })
    }

    /// Every field has its position in `bits` until its type is known.
    fn field(&self, words: &[u32], has_widths: bool) -> Result<Field, Damage> {
        let place = u64::from(words[2]);
        let (first, width) = if has_widths { (place & 0xff_ffff, place >> 24) } else { (place, 0) };
        let (name, of) = (self.name(words[0])?, TypeId(words[1]));
        Ok(Field { name, of, bits: Some((first, width)), ..Field::default() })
    }

    fn enumerator(&self, words: &[u32], is_signed: bool) -> Result<Enumerator, Damage> {
        let wide = words.get(2).map(|high| u64::from(*high) << 32 | u64::from(words[1]));
        let value = match (wide, is_signed) {
            (Some(bits), true) => i128::from(bits as i64),
            (Some(bits), false) => i128::from(bits),
            (None, true) => i128::from(words[1] as i32),
            (None, false) => i128::from(words[1]),
        };
        Ok(Enumerator { name: self.name(words[0])?.unwrap_or_default(), value })
    }

    fn finish_fields(&mut self) -> Result<(), Damage> {
        let count = self.found.types.len();
        for index in 0..count {
            let Shape::Record(record) = &mut self.found.types[index].shape else { continue };
            let mut fields = std::mem::take(&mut record.fields);
            for field in &mut fields {
                if field.of.0 as usize >= count {
                    return Err(Damage("a member's type is not there"));
                }
                let (mut first, mut width) = field.bits.unwrap_or_default();
                let resolved = self.found.resolve(field.of);
                if let Ok(at) = self.narrow.binary_search_by_key(&resolved, |(id, ..)| *id) {
                    (first, width) = (first + self.narrow[at].1, self.narrow[at].2);
                }
                if width == 0 && first % 8 != 0 {
                    return Err(Damage("a member that is no bit-field starts inside a byte"));
                }
                (field.offset, field.bits) = (first / 8, (width > 0).then_some((first, width)));
            }
            if let Shape::Record(record) = &mut self.found.types[index].shape {
                record.fields = fields;
            }
        }
        Ok(())
    }
}
