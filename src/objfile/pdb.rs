//! The streams of a PDB, as LLVM's "The PDB File Format" describes them. No stream is believed to
//! be larger than the file.

use ms_codeview::parser::{Parser, ParserError};

pub(crate) const PDB_MAGIC: &[u8] = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0";

pub(crate) struct Pdb<'a> {
    bytes: &'a [u8],
    block_size: usize,
    /// The length and the blocks of each stream.
    streams: Vec<(usize, Vec<u32>)>,
}

/// What a linker adds to the types. A compiler's own PDB has none of it.
pub(crate) struct Linked {
    pub age: u32,
    /// As in the header of a PE file.
    pub machine: u16,
    /// The stream of the global and public symbols.
    pub symbols: u16,
    /// Each object file's stream, and the bytes of symbols at its start.
    pub modules: Vec<(u16, usize)>,
}

type Parsed<T> = Result<T, ParserError>;

fn words(parser: &mut Parser<'_>, count: usize) -> Parsed<Vec<u32>> {
    parser.needs(count.saturating_mul(4))?;
    (0..count).map(|_| parser.u32()).collect()
}

impl<'a> Pdb<'a> {
    pub fn parse(bytes: &'a [u8]) -> Parsed<Pdb<'a>> {
        let header = words(&mut Parser::new(bytes.strip_prefix(PDB_MAGIC).ok_or(ParserError)?), 5)?;
        let [block_size, blocks, length] = [0, 2, 3].map(|at| header[at] as usize);
        if block_size < 512 || blocks.saturating_mul(block_size) > bytes.len() {
            return Err(ParserError);
        }
        let mut pdb = Pdb { bytes, block_size, streams: Vec::new() };
        // The header lists the blocks that list the blocks of the directory.
        let map_length = length.div_ceil(block_size) * 4;
        let mut rest = Parser::new(&bytes[PDB_MAGIC.len() + 20..]);
        let map = pdb.gather(map_length, &words(&mut rest, map_length.div_ceil(block_size))?)?;
        let directory = pdb.gather(length, &words(&mut Parser::new(&map), map_length / 4)?)?;
        let mut directory = Parser::new(&directory);
        let count = directory.u32()? as usize;
        for length in words(&mut directory, count)? {
            let length = if length == u32::MAX { 0 } else { length as usize };
            pdb.streams.push((length, words(&mut directory, length.div_ceil(block_size))?));
        }
        Ok(pdb)
    }

    fn gather(&self, length: usize, blocks: &[u32]) -> Parsed<Vec<u8>> {
        if length > self.bytes.len() {
            return Err(ParserError);
        }
        let mut all = Vec::with_capacity(length);
        for block in blocks.iter().take(length.div_ceil(self.block_size)) {
            let start = self.bytes.get((*block as usize).saturating_mul(self.block_size)..);
            let wanted = self.block_size.min(length - all.len());
            all.extend_from_slice(start.and_then(|rest| rest.get(..wanted)).ok_or(ParserError)?);
        }
        Ok(all)
    }

    /// At most `limit` bytes of a stream. One that is not there is empty.
    pub fn stream(&self, number: u16, limit: usize) -> Parsed<Vec<u8>> {
        let stream = self.streams.get(usize::from(number));
        stream.map_or(Ok(Vec::new()), |(length, blocks)| self.gather(limit.min(*length), blocks))
    }

    pub fn guid(&self) -> Parsed<[u8; 16]> {
        Parser::new(self.stream(1, 28)?.get(12..).ok_or(ParserError)?).array()
    }

    /// The records of types, and those that name files and lines.
    pub fn records(&self) -> Parsed<[Vec<u8>; 2]> {
        let records = |number: u16| {
            let stream = self.stream(number, usize::MAX)?;
            if stream.is_empty() {
                return Ok(stream);
            }
            let header = words(&mut Parser::new(&stream), 5)?;
            let rest = stream.get(header[1] as usize..).filter(|_| header[2] == 0x1000);
            Ok(rest.and_then(|rest| rest.get(..header[4] as usize)).ok_or(ParserError)?.to_vec())
        };
        // Before Visual C++ 2012, stream 4 could be anything.
        Ok([records(2)?, records(4).unwrap_or_default()])
    }

    /// The table of file names, found through the hash table of named streams.
    pub fn names(&self) -> Parsed<Vec<u8>> {
        let info = self.stream(1, usize::MAX)?;
        let mut parser = Parser::new(info.get(28..).ok_or(ParserError)?);
        let length = parser.u32()? as usize;
        let (names, count, _capacity) = (parser.bytes(length)?, parser.u32()?, parser.u32()?);
        for _ in ["present", "deleted"] {
            let length = parser.u32()? as usize;
            words(&mut parser, length)?;
        }
        for _ in 0..count {
            let (name, number) = (parser.u32()? as usize, parser.u32()?);
            if names.get(name..).is_some_and(|name| name.starts_with(b"/names\0")) {
                let stream = self.stream(number as u16, usize::MAX)?;
                return Ok(stream.get(12..).unwrap_or_default().to_vec());
            }
        }
        Ok(Vec::new())
    }

    pub fn linked(&self) -> Parsed<Option<Linked>> {
        let stream = self.stream(3, usize::MAX)?;
        if stream.is_empty() {
            return Ok(None);
        }
        let mut parser = Parser::new(&stream);
        let header = words(&mut parser, 16)?;
        let (mut list, mut modules) = (Parser::new(parser.bytes(header[6] as usize)?), Vec::new());
        while !list.is_empty() {
            let fixed = words(&mut list, 16)?;
            modules.push(((fixed[8] >> 16) as u16, fixed[9] as usize));
            let names = list.strz()?.len() + list.strz()?.len() + 2;
            list.skip((names.wrapping_neg() % 4).min(list.len()))?;
        }
        let (age, symbols, machine) = (header[2], header[5] as u16, (header[14] >> 16) as u16);
        Ok(Some(Linked { age, machine, symbols, modules }))
    }
}
