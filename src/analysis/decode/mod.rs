//! Shows bytes as a type of any target.
//!
//! ```
//! use layoutprobe::{Request, Source, analysis::decode::Decoder};
//!
//! let source = Source::text("a.h", "struct a { signed char x; char name[3]; };");
//! let report = layoutprobe::measure(&Request { expand: true, ..Request::new(source) })?;
//! let decoder = Decoder::for_report(&report)?;
//! let values = decoder.decode(b"\xfeok\0")?.values();
//! assert_eq!((values[0].path.as_str(), values[0].value.as_str()), ("x", "-2"));
//! assert_eq!(values[1].value, "ok");
//! # Ok::<(), layoutprobe::Error>(())
//! ```

mod decoder;
mod float;
mod hex;
mod object;
mod scalar;
mod strings;
mod value;

pub use self::hex::{HexOptions, parse_hex};
pub use decoder::{Count, Decoder, Objects, Span};
pub use object::Object;
pub use value::{Form, Padding, Remark, Value};
