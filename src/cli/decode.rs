//! `layoutprobe decode`.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use layoutprobe::analysis::decode::{Count, Decoder, HexOptions, Span, parse_hex};
use layoutprobe::config::read_text;
use layoutprobe::model::ByteOrder;
use layoutprobe::report::decode::{self, Writer};
use layoutprobe::words::counted;
use layoutprobe::{Error, Result, limits};

use super::inputs::Inputs;
use super::output::Destination;
use super::{Outcome, opened, output};

#[derive(clap::Args)]
#[command(after_help = "A FILE declares the type: a source, a binary or a saved report.")]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten, next_help_heading = "Data")]
    data: Data,
    /// Start this far into the data: 88 or 0x58
    #[arg(long, value_name = "BYTES", default_value = "0", value_parser = opened::offset)]
    skip: u64,
    /// How many objects follow each other, or `all`
    #[arg(long, value_name = "N", default_value = "1", value_parser = count)]
    count: Count,
    /// The elements of a flexible array [default: the rest of the data; none with --count]
    #[arg(long, value_name = "N")]
    tail: Option<u64>,
    /// The order of the bytes in each group of hex digits; big is as written
    #[arg(long, value_enum, value_name = "ORDER", conflicts_with = "data")]
    hex_order: Option<Order>,
    /// The output format
    #[arg(long, value_enum, default_value = "text", help_heading = "Output")]
    format: Format,
    #[command(flatten, next_help_heading = "Output")]
    destination: Destination,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Data {
    /// A file of raw bytes; - is standard input
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    /// Hex, as from xxd, hexdump -C, gdb, a C array or a log; - is standard input
    #[arg(long, value_name = "TEXT")]
    hex_data: Option<String>,
    /// A file of such hex
    #[arg(long, value_name = "FILE")]
    hex_file: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Order {
    Little,
    Big,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
}

fn count(text: &str) -> Result<Count, &'static str> {
    match opened::offset(text) {
        Ok(count @ 1..) => Ok(Count::Exactly(count)),
        _ if text == "all" => Ok(Count::All),
        _ => Err("write a number from 1 up, or `all`"),
    }
}

fn is_piped(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn run(mut arguments: Arguments) -> Result<Outcome> {
    if arguments.data.hex_data.take_if(|text| text == "-").is_some() {
        arguments.data.hex_file = Some("-".into());
    }
    let path = arguments.data.data.as_deref().or(arguments.data.hex_file.as_deref());
    if path.is_some_and(is_piped) && arguments.inputs.files.iter().any(|file| is_piped(file)) {
        return Err(Error::Input("standard input cannot hold both the type and the data".into()));
    }
    // Standard input may be the very file that `-o` names.
    path.inspect(|path| output::protect(if is_piped(path) { "/dev/stdin".as_ref() } else { path }));
    let decoder = Decoder::for_report(&opened::report(&mut arguments.inputs)?)?;
    let (reader, length) = open(&arguments, decoder.byte_order)?;
    let span = Span { start: arguments.skip, count: arguments.count, tail: arguments.tail };
    let mut objects = decoder.objects(reader, span);
    // With not one whole object there is no result, and a file stays as it is.
    let mut next = objects.next().transpose()?;
    let format = match arguments.format {
        Format::Text => decode::Format::Text,
        Format::Json => decode::Format::Json,
        Format::Csv => decode::Format::Csv,
    };
    let (mut failure, mut is_whole) = (None, false);
    arguments.destination.stream(|out| {
        let mut writer = Writer::new(out, &decoder, format)?;
        while let Some(object) = next {
            writer.object(&object)?;
            next = objects.next().and_then(|next| next.map_err(|error| failure = Some(error)).ok());
        }
        is_whole = true;
        writer.finish()
    })?;
    if decoder.has_tail() && span.tail.is_none() && span.count != Count::Exactly(1) {
        output::say("note: each flexible array was taken as empty; --tail gives its length");
    }
    let left = length.map_or(0, |length| length.saturating_sub(objects.position()));
    if left > 0 && is_whole && failure.is_none() {
        let left = counted(left, "more byte");
        output::say(&format!("note: the data has {left}; --count all decodes to its end"));
    }
    failure.map_or(Ok(Outcome::Done), Err)
}

/// The data from `--skip` on, and its whole length where that is known.
fn open(arguments: &Arguments, target_order: ByteOrder) -> Result<(Box<dyn Read>, Option<u64>)> {
    let group_order = arguments.hex_order.map(|order| match order {
        Order::Little => ByteOrder::Little,
        Order::Big => ByteOrder::Big,
    });
    let (options, skip) = (HexOptions { target_order, group_order }, arguments.skip);
    let Some(path) = &arguments.data.data else {
        let text = match &arguments.data.hex_file {
            Some(path) => read_text(path, limits::DECODE_BYTES)?,
            None => arguments.data.hex_data.clone().unwrap_or_default(),
        };
        let mut bytes = Cursor::new(parse_hex(&text, options)?);
        let length = bytes.get_ref().len() as u64;
        bytes.set_position(skip);
        return within(skip, length).map(|()| (Box::new(bytes) as _, Some(length)));
    };
    let failed = || Error::io("read", path.display());
    let (mut reader, mut length, mut position): (Box<dyn Read>, _, _) =
        (Box::new(io::stdin()), None, 0);
    if !is_piped(path) {
        let mut file = File::open(path).map_err(failed())?;
        // Devices and the files of /proc have no length, and pipes cannot seek.
        length = file.metadata().ok().map(|metadata| metadata.len()).filter(|length| *length > 0);
        position = file.seek(SeekFrom::Start(skip)).unwrap_or(0);
        reader = Box::new(file);
    }
    within(skip, length.unwrap_or(skip))?;
    let mut reader = BufReader::with_capacity(1 << 16, reader);
    let mut skipped = reader.by_ref().take(skip.saturating_sub(position));
    within(skip, position + io::copy(&mut skipped, &mut io::sink()).map_err(failed())?)?;
    if is_hex_text(reader.fill_buf().map_err(failed())?, options) {
        output::say("note: the data looks like hex, and is read as raw bytes: see --hex-file");
    }
    Ok((Box::new(reader), length))
}

fn within(skip: u64, length: u64) -> Result<()> {
    if skip <= length {
        return Ok(());
    }
    let (short, length) = (counted(skip - length, "byte"), counted(length, "byte"));
    Err(Error::Input(format!("the input is {short} short of --skip {skip}: it has {length}")))
}

fn is_hex_text(start: &[u8], options: HexOptions) -> bool {
    let lines = std::str::from_utf8(start).ok().and_then(|text| text.rsplit_once('\n'));
    lines.is_some_and(|(text, _)| !text.contains('\0') && parse_hex(text, options).is_ok())
}
