//! Gives a binary to the reader of its format.

use super::dwarf;
use super::input::{Format, Input};
use super::layouts::{self, Extracted};
use crate::config::{Request, Source};
use crate::context::Context;
use crate::error::{Error, Result};

/// The layouts of each architecture in a binary. Call it on the context's pool.
pub(crate) fn read(
    context: &Context,
    request: &Request,
    source: &Source,
) -> Result<Vec<Extracted>> {
    let input = Input::open(source)?;
    let name = &input.name;
    let needs_probe = [
        (request.live.is_some(), "a live object"),
        (!request.allocators.is_empty(), "--allocator"),
        (request.builtin, "--builtin"),
    ];
    if let Some((_, what)) = needs_probe.iter().find(|(is_asked, _)| *is_asked) {
        return Err(Error::Input(format!(
            "{name} is a binary, and nothing in a binary runs: {what} needs a source"
        )));
    }
    let images = match input.format {
        Format::Object => dwarf::images(context, request, &input)?,
        Format::Bitcode => {
            return Err(Error::Input(format!(
                "{name} is LLVM bitcode: name the linked binary, or compile it without -flto"
            )));
        }
    };
    images.into_iter().map(|image| layouts::extract(context, request, name, image)).collect()
}
