//! Gives a binary to the reader of its format.

use super::image::Image;
use super::input::{Format, Input};
use super::layouts::{self, Extracted};
use super::{btf, dwarf, windows};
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
        Format::Object => of_object(context, request, &input)?,
        Format::Pdb => vec![windows::of_pdb(&request.observer, &input)?],
        Format::Btf => vec![btf::of_raw(&request.observer, &input)?],
        Format::Bitcode => {
            return Err(Error::Input(format!(
                "{name} is LLVM bitcode: name the linked binary, or compile it without -flto"
            )));
        }
    };
    images.into_iter().map(|image| layouts::extract(context, request, name, image)).collect()
}

/// DWARF tells more than BTF, so BTF serves only where there is none.
fn of_object(context: &Context, request: &Request, input: &Input) -> Result<Vec<Image>> {
    if let Some(image) = windows::of_object(&request.observer, input)? {
        return Ok(vec![image]);
    }
    let images = dwarf::images(context, request, input);
    let has_types =
        |image: &Image| image.parts.iter().any(|part| part.declarations.types.len() > 1);
    match images.as_ref().is_ok_and(|images| images.iter().any(has_types)) {
        true => images,
        false => btf::of_object(&request.observer, input).map_or(images, |image| Ok(vec![image?])),
    }
}
