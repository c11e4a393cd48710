//! Reads hex as people paste it.

mod dump;
mod line;
mod literal;
mod options;
mod word;

pub use options::HexOptions;

use crate::error::{Error, Result};

/// The bytes that a text spells: plain hex, the output of xxd, hexdump, od or a debugger, an array
/// or a string in C, or lines of a log. Text that can be read in two ways is an error.
///
/// ```
/// use layoutprobe::analysis::decode::{HexOptions, parse_hex};
///
/// assert_eq!(parse_hex("00000000: 6869 0a  hi.", HexOptions::default())?, b"hi\n");
/// # Ok::<(), layoutprobe::Error>(())
/// ```
pub fn parse_hex(text: &str, options: HexOptions) -> Result<Vec<u8>> {
    // Web pages and chat programs turn spaces into others.
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ");
    let bytes = match literal::parse(&text, options) {
        Some(bytes) => bytes,
        None => dump::parse(&text, options),
    };
    match bytes {
        Ok(bytes) if bytes.is_empty() => Err(Error::Input("the text holds no hex bytes".into())),
        Ok(bytes) => Ok(bytes),
        Err(cause) => Err(Error::Input(format!("cannot read the hex: {cause}"))),
    }
}
