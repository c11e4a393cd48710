//! Writes decoded objects one at a time, so that their number takes no memory.

use std::io::{self, Write};

use serde_json::{json, to_writer};

use super::line::width_of;
use super::markup::{spreadsheet, terminal};
use crate::analysis::decode::{Decoder, Form, Object, Padding, Value};
use crate::words::counted;

/// The formats of decoded objects.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// For a terminal.
    Text,
    /// One document, with a line for each value.
    Json,
    /// A row for each value, and for each run of padding that is not zero.
    Csv,
}

/// Writes the objects of one type. Give it a buffered writer.
pub struct Writer<W> {
    out: W,
    format: Format,
    written: u64,
}

/// The elements of an array share a line of text until their values take this many columns.
const ROW: usize = 56;

impl<W: Write> Writer<W> {
    /// Writes what comes before the first object.
    pub fn new(mut out: W, decoder: &Decoder, format: Format) -> io::Result<Writer<W>> {
        let Decoder { type_name, target, byte_order, size, evidence, .. } = decoder;
        match format {
            Format::Text => {
                let (size, order) = (counted(*size, "byte"), byte_order.name());
                let evidence = evidence.name();
                let line = format!("{type_name} on {target}: {size}, {order}, evidence {evidence}");
                writeln!(out, "{}", terminal(&line))?;
            }
            Format::Json => write!(
                out,
                "{{\n  \"type\": {},\n  \"target\": {},\n  \"size\": {size},\n  \
                 \"byte_order\": {},\n  \"evidence\": {},\n  \"objects\": [",
                json!(type_name),
                json!(target),
                json!(byte_order),
                json!(evidence)
            )?,
            Format::Csv => writeln!(out, "object,object_offset,offset,path,value,remark")?,
        }
        Ok(Writer { out, format, written: 0 })
    }

    /// Writes one object.
    pub fn object(&mut self, object: &Object<'_>) -> io::Result<()> {
        match self.format {
            Format::Text => self.text(object)?,
            Format::Json => self.json(object)?,
            Format::Csv => self.csv(object)?,
        }
        self.written += 1;
        Ok(())
    }

    /// Writes what comes after the last object.
    pub fn finish(mut self) -> io::Result<()> {
        if self.format == Format::Json {
            writeln!(self.out, "\n  ]\n}}")?;
        }
        self.out.flush()
    }

    fn json(&mut self, object: &Object<'_>) -> io::Result<()> {
        let (out, comma) = (&mut self.out, if self.written > 0 { "," } else { "" });
        write!(out, "{comma}\n    {{\"offset\": {}, \"values\": [", object.offset())?;
        let mut comma = "";
        object.each_value(|value| {
            write!(out, "{}\n      ", std::mem::replace(&mut comma, ","))?;
            to_writer(&mut *out, value).map_err(io::Error::from)
        })?;
        write!(out, "\n    ]")?;
        let padding = object.padding();
        if !padding.is_empty() {
            write!(out, ", \"padding\": ")?;
            to_writer(&mut *out, &padding)?;
        }
        write!(out, "}}")
    }

    fn csv(&mut self, object: &Object<'_>) -> io::Result<()> {
        let (number, start) = (self.written.to_string(), object.offset().to_string());
        // Dropping a CSV writer flushes what it writes to, which would cost a system call.
        let mut rows = csv::WriterBuilder::new();
        let mut rows = rows.buffer_capacity(1024).from_writer(Unflushed(&mut self.out));
        let mut row = |offset: u64, path: &str, value: &str, remark: &str| -> io::Result<()> {
            let [path, value, remark] = [path, value, remark].map(spreadsheet);
            let cells: [&str; 6] = [&number, &start, &offset.to_string(), &path, &value, &remark];
            rows.write_record(cells).map_err(|error| match error.into_kind() {
                csv::ErrorKind::Io(cause) => cause,
                _ => io::ErrorKind::InvalidData.into(),
            })
        };
        object.each_value(|value| {
            let remark = value.remark.as_ref().map(ToString::to_string).unwrap_or_default();
            row(value.offset, &value.path, &value.value, &remark)
        })?;
        for padding in object.padding() {
            row(padding.offset, "(padding)", &spaced(&padding.bytes), "not zero")?;
        }
        rows.flush()
    }

    fn text(&mut self, object: &Object<'_>) -> io::Result<()> {
        let (out, start) = (&mut self.out, object.offset());
        writeln!(out, "\nobject {} at {start} ({start:#x})", self.written)?;
        let mut rows = Rows { out, width: object.longest_path().clamp(9, 48), run: None };
        rows.line("offset", "member", "value")?;
        let mut padding = object.padding().into_iter().peekable();
        object.each_value(|value| {
            while let Some(gap) = padding.next_if(|gap| gap.offset < value.offset) {
                rows.padding(&gap)?;
            }
            rows.value(value)
        })?;
        padding.try_for_each(|gap| rows.padding(&gap))?;
        rows.end_run()
    }
}

struct Unflushed<W>(W);

impl<W: Write> Write for Unflushed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The lines of one object.
struct Rows<W> {
    out: W,
    width: usize,
    /// The first of the elements that share a line, and all their values.
    run: Option<(Value, String)>,
}

impl<W: Write> Rows<W> {
    fn line(&mut self, offset: &str, path: &str, text: &str) -> io::Result<()> {
        let fill = self.width.saturating_sub(width_of(path));
        writeln!(self.out, "  {offset:>6}  {}{:fill$}  {}", terminal(path), "", terminal(text))
    }

    fn padding(&mut self, gap: &Padding) -> io::Result<()> {
        self.end_run()?;
        self.line(
            &gap.offset.to_string(),
            "(padding)",
            &format!("{}  not zero", spaced(&gap.bytes)),
        )
    }

    fn value(&mut self, value: &Value) -> io::Result<()> {
        let shares = value.index.is_some() && value.remark.is_none();
        match &mut self.run {
            Some((_, text)) if shares && value.index > Some(0) && text.len() < ROW => {
                text.extend([", ", &value.value]);
                return Ok(());
            }
            _ => self.end_run()?,
        }
        if shares {
            self.run = Some((value.clone(), value.value.clone()));
            return Ok(());
        }
        let mut text = match (value.form, value.bits) {
            (Form::String, _) => format!("\"{}\"", value.value),
            (Form::Bytes, _) => spaced(&value.value),
            (Form::Enumerator, Some(bits)) => format!("{}  ({bits:#x})", value.value),
            (Form::Integer, Some(bits @ 10..)) => format!("{}  ({bits:#x})", value.value),
            _ => value.value.clone(),
        };
        text.extend(value.remark.iter().map(|remark| format!("  {remark}")));
        self.line(&value.offset.to_string(), &value.path, &text)
    }

    fn end_run(&mut self) -> io::Result<()> {
        let Some((first, text)) = self.run.take() else { return Ok(()) };
        self.line(&first.offset.to_string(), &first.path, &text)
    }
}

/// Hex digits with a space between bytes.
fn spaced(digits: &str) -> String {
    Vec::from_iter((0..digits.len()).step_by(2).filter_map(|at| digits.get(at..at + 2))).join(" ")
}
