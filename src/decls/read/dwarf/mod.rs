//! Reads DWARF 2 to 5 into [`Declarations`].
//!
//! Each unit is scanned into a graph that borrows its names from the file. A program's graphs are
//! merged by digest as they come, so that only distinct types are ever built.

mod attributes;
mod build;
mod definitions;
mod digest;
mod entries;
mod files;
mod graph;
mod merge;
mod program;
mod scan;
mod sheet;

use gimli::UnitType;

use crate::decls::types::Declarations;
use crate::error::{Error, Result};
use crate::objfile::{self, DebugSections};
use graph::Link;
pub(crate) use merge::{Reading, Skeleton};
pub(crate) use program::Program;
use scan::{Scope, Scratch};
pub(crate) use sheet::Sheet;
use sheet::{Addresses, Signatures};

/// The declarations in the object file of one source.
pub(crate) fn read(object: &[u8], is_cxx: bool) -> Result<Declarations> {
    let unreadable =
        |cause: String| Error::Probe(format!("cannot read the compiler's debug info: {cause}"));
    let sections = DebugSections::load(&objfile::parse(object)?, false).map_err(unreadable)?;
    let dwarf = sections.dwarf();
    let mut scratch = Scratch::default();
    let mut scan = || -> gimli::Result<_> {
        // One source gives one unit, or none when it declares nothing.
        let mut headers = dwarf.units();
        while let Some(header) = headers.next()? {
            if !matches!(header.type_(), UnitType::Type { .. }) {
                let unit = dwarf.unit(header)?;
                let unit = unit.unit_ref(&dwarf);
                let signatures = Signatures::default();
                let addresses = Addresses::new(&header, 0, None, 0, &signatures);
                scan::scan(unit, addresses, Scope::Source, None, &mut scratch)?;
                return Ok(files::Table::of(unit).all());
            }
        }
        Ok(Vec::new())
    };
    let files = scan().map_err(|cause| unreadable(cause.to_string()))?;
    let mut graph = scratch.graph;
    definitions::follow_specifications(&mut graph);
    let mut builder = build::Builder::new(&graph, is_cxx, &Some);
    for node in 0..graph.nodes.len() as u32 {
        builder.id(Link::to(node));
    }
    Ok(builder.finish(files))
}
