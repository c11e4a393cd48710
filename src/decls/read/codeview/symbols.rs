//! What symbol records tell of types and of the compiler.

use ms_codeview::parser::Parser;

use super::stream::Stream;
use crate::decls::read::damage::Damage;
use crate::model::Language;

const S_UDT: u16 = 0x1108;
const S_PUB32: u16 = 0x110e;
const S_COMPILE3: u16 = 0x113c;
/// The records that open a function, and the one that closes it in an object file.
const S_PROC32_ID: [u16; 2] = [0x1146, 0x1147];
const S_PROC_ID_END: u16 = 0x114f;

#[derive(Default)]
pub(crate) struct Symbols {
    /// The name and the type index of each typedef outside a function.
    pub(super) typedefs: Vec<(String, u32)>,
    /// Each compiler of C or C++, as its name with its version.
    pub compilers: Vec<(String, Language)>,
    /// The mangled name, the section's number and the offset of each table of virtual bases.
    pub vbtables: Vec<(String, u16, u32)>,
}

impl Symbols {
    pub fn add(&mut self, bytes: &[u8]) -> Result<(), Damage> {
        let mut is_local = false;
        for (kind, bytes) in Stream::parse(bytes)?.0 {
            let mut parser = Parser::new(bytes);
            match kind.0 {
                S_UDT if !is_local => {
                    let index = parser.u32()?;
                    self.typedefs.push((parser.strz()?.to_string(), index));
                }
                S_PUB32 => {
                    let (_flags, offset, section) = (parser.u32()?, parser.u32()?, parser.u16()?);
                    let name = Some(parser.strz()?).filter(|name| name.starts_with(b"??_8"));
                    self.vbtables.extend(name.map(|name| (name.to_string(), section, offset)));
                }
                S_COMPILE3 => self.compilers.extend(compiler(&mut parser)?),
                S_PROC_ID_END => is_local = false,
                kind => is_local |= S_PROC32_ID.contains(&kind),
            }
        }
        Ok(())
    }

    /// Adds the compiler that the first records of a module name. The last may be cut.
    pub fn add_compiler(&mut self, head: &[u8]) {
        let mut parser = Parser::new(head);
        while let Ok(record) = parser.u16().and_then(|length| parser.bytes(length.into())) {
            let mut record = Parser::new(record);
            if record.u16() == Ok(S_COMPILE3) {
                return self.compilers.extend(compiler(&mut record).ok().flatten());
            }
        }
    }

    /// Adds those of an object file's `.debug$S`, which has them in subsections.
    pub fn add_section(&mut self, bytes: &[u8]) -> Result<(), Damage> {
        const SYMBOLS: u32 = 0xf1;
        let mut parser = Parser::new(bytes);
        parser.skip(4)?;
        while parser.len() >= 8 {
            let (kind, length) = (parser.u32()?, parser.u32()? as usize);
            let contents = parser.bytes(length)?;
            if kind == SYMBOLS {
                self.add(contents)?;
            }
            parser.skip((length.wrapping_neg() % 4).min(parser.len()))?;
        }
        Ok(())
    }
}

fn compiler(parser: &mut Parser<'_>) -> Result<Option<(String, Language)>, Damage> {
    let (flags, _machine) = (parser.u32()?, parser.u16()?);
    let [major, minor, build] = [parser.u16()?, parser.u16()?, parser.u16()?];
    parser.skip(10)?;
    let language = match flags & 0xff {
        0 => Language::C,
        1 => Language::Cxx,
        0x11 => Language::ObjC,
        0x12 => Language::ObjCxx,
        _ => return Ok(None),
    };
    Ok(Some((format!("{} {major}.{minor}.{build}", parser.strz()?), language)))
}
