//! The images of a binary whose debug info is DWARF.

use super::image::{Image, Part};
use super::input::Input;
use super::machine::Machine;
use super::producer;
use crate::error::Result;
use crate::model::Language;
use crate::{decls, objfile};

pub(super) fn images(input: &Input) -> Result<Vec<Image>> {
    let declarations = decls::read(&input.bytes, true)?;
    Ok(vec![Image {
        machine: Machine::of(&objfile::parse(&input.bytes)?),
        compilers: vec![producer::compiler("", Language::Cxx)],
        units: vec![input.path.display().to_string()],
        parts: vec![Part { language: Language::Cxx, declarations, ..Part::default() }],
        notes: Vec::new(),
    }])
}
