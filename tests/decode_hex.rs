//! Hex as real tools print it and as people paste it.

mod common;

use std::process::Command;

use common::{Project, Ran};
use fastrand::Rng;
use layoutprobe::analysis::decode::{HexOptions, parse_hex};
use layoutprobe::model::ByteOrder;

fn parse(text: &str) -> Result<Vec<u8>, String> {
    parse_hex(text, HexOptions::default()).map_err(|error| error.to_string())
}

/// Noise, text that looks like hex or like a literal, spaces and runs of one byte.
fn sample(rng: &mut Rng) -> Vec<u8> {
    let texts = ["dead beef 00 11", "    ", "{0x01, 2}", "\\x41\"", "|..|", ", ,", "a=b: c", "*"];
    let piece = |_| match rng.u32(..4) {
        0 => texts[rng.usize(..texts.len())].as_bytes().to_vec(),
        1 => vec![[0, 0xff, b' '][rng.usize(..3)]; rng.usize(1..70)],
        _ => (0..rng.usize(1..20)).map(|_| rng.u8(..)).collect(),
    };
    (0..4).flat_map(piece).collect()
}

/// Each command's output gives the bytes back. One in `may_refuse` may be an error instead.
fn confirm(commands: &[&str], may_refuse: &[&str], samples: u64) {
    let project = Project::new();
    for seed in 0..samples {
        let mut bytes = sample(&mut Rng::with_seed(seed));
        bytes.truncate(if seed % 4 == 0 { 1 + seed as usize % 19 } else { usize::MAX });
        project.write("data", &bytes);
        for command in commands.iter().chain(may_refuse) {
            let mut shell = Command::new("sh");
            let text = Ran::of(shell.args(["-c", command]).current_dir(project.path(""))).ok();
            for text in [text.clone(), format!("$ {command}\n{text}").replace('\n', "\r\n")] {
                match parse(&text) {
                    Err(_) if may_refuse.contains(command) => {}
                    found => assert_eq!(found.as_ref(), Ok(&bytes), "{command}:\n{text}"),
                }
            }
        }
    }
}

#[test]
fn od_is_read() {
    let commands = ["od -An -v -tx1 data", "od -v -tx1 data", "od -Ax -tx1z data"];
    confirm(&commands, &["od -Ad -tx1 data", "od -tx1 data", "od -x data", "od -tx4z data"], 40);
}

#[test]
#[ignore = "needs xxd and hexdump"]
fn xxd_and_hexdump_are_read() {
    let commands = [
        "xxd data",
        "xxd -a data",
        "xxd -p data",
        "xxd -i data",
        "xxd -i < data",
        "xxd -u -g1 -c7 data",
        "xxd -c32 -o 4096 data",
        "xxd -d data",
        "hexdump -C data",
        "hexdump -Cv data",
        "xxd data | sed 's/^/Jan 12 10:00:00 host app[12]: /'",
    ];
    let may_refuse = ["xxd -e data", "xxd -g4 data", "xxd -b data", "hexdump data", "od data"];
    confirm(&commands, &may_refuse, 60);
}

#[test]
fn pasted_forms_are_read() {
    let forms = [
        "deadbe10",
        "DE AD BE 10",
        "de:ad:be:10",
        "DE-AD-BE-10",
        "0xdeadbe10",
        "dead be 10",
        "0xde, 0xad,\n0xbe, 0x10,",
        "const uint8_t a[4] = { 0xde, 173, /* 1, 2 */ -66, 020 }; // 4",
        "[de, ad, be, 10]",
        "[222, 173, 190, 16]",
        "\\xde\\xad\\xbe\\x10",
        "b'\\xde\\xad\\xbe\\x10'",
        "\"\\xde\\255\"\n\"\\xbe\\20\";",
        "(gdb) x/4xb 0x4010\n0x4010 <a>:\t0xde\t0xad\n0x4012 <a+2>:\t0xbe\t0x10",
        "0x7ffe10:\t0x10beadde",
        "0x4010 <f(int, char)::a>:\t0xadde\t0x10be",
        "\t0x0000:  dead be10",
        "0x0000 de ad be 10",
        "      00 01 02 03\n0000: de ad be 10",
        "0000   de ad be 10   ....",
        "0000 - de ad-be 10    ....",
        "00000000`0012ff00  de ad be 10   ....",
        "00000000  de ad be 10   |edit|\n00000004",
        "[   12.345678] eth0: 00000000: de ad\n[   12.345679] eth0: 00000002: be 10",
        "[ 12.3] got 16 of them\n[ 12.4] rx 00000000: de ad be 10",
        "2027-01-04 12:00:00 DEBUG rx: de ad\n2027-01-04 12:00:01 DEBUG rx: be 10",
        "Jan 12 10:00:00 host app[1234]: de ad be 10",
        "01-04 12:00:00.123  1234  5678 D radio: de ad be 10 (4 bytes)",
        "I (1234) uart: de ad be 10",
        "12:00:00 de ad be 10",
        "[12:00:00] RX de ad be 10",
        "rx len=16 de ad be 10",
        "id=1234567890 data=deadbe10 crc=ff",
        "received 16 bytes: de ad be 10",
        "{\"data\": \"deadbe10\"}",
        "```\nde\u{a0}ad be 10\n```",
    ];
    let misread = forms.map(|form| (form, parse(form)));
    let misread = misread.iter().filter(|(_, found)| *found != Ok(vec![0xde, 0xad, 0xbe, 0x10]));
    assert_eq!(Vec::from_iter(misread), Vec::<&(&str, _)>::new());
}

#[test]
fn doubtful_text_is_refused_with_its_cause() {
    let forms = [
        ("", "no hex bytes"),
        ("de ad b", "`b` has an odd number"),
        ("deadb", "odd number"),
        ("1 02 03", "odd number"),
        ("de zz be", "`zz` is not hex"),
        ("de ad 0g", "`0g` is not hex"),
        ("dead\nbe1g\n0102", "line 2"),
        ("00000000: 0102\n00000010: 0304", "a line is missing"),
        ("00000000: 0102\n*", "ends in `*`"),
        ("00000000: 0102\n*\nffffffff00: 0102", "limit"),
        ("0000000 0201 0403\n0000004", "--hex-order"),
        ("00000000: 04030201  ....", "--hex-order"),
        ("{0x0102, 0x0304}", "--hex-order"),
        ("[10, 20]", "decimal or hex"),
        ("{1, 256}", "`256` is no byte"),
        ("0x4010 <a>:\t10\t20", "x/"),
        ("0x04 01 02", "offset or a byte"),
        ("0000: 01 02\n03 04", "line 2 has no offset"),
        ("id=12 01 02", "first byte"),
        ("00000000 01 02 03 04", "offset or bytes"),
        ("port: 8080\nrx: 01 02", "line 1"),
    ];
    let is_right = |(form, cause): &&(&str, &str)| parse(form).is_err_and(|e| e.contains(cause));
    let wrong = forms.iter().filter(|form| !is_right(form)).map(|(form, _)| (form, parse(form)));
    assert_eq!(Vec::from_iter(wrong), []);
    let little = HexOptions { group_order: Some(ByteOrder::Little), ..HexOptions::default() };
    assert_eq!(parse_hex("0000000 0201 0003\n0000003", little).unwrap(), [1, 2, 3]);
    let big = HexOptions { target_order: ByteOrder::Big, ..HexOptions::default() };
    assert_eq!(parse_hex("0x10:\t0x0102", big).unwrap(), [1, 2]);
}

#[test]
fn no_text_makes_the_reader_panic() {
    let pieces = "00|0x|ff|0|:| |  |\t|\n|*|,|{|}|[|]|\\x|\"|é|.|=|<|>|>:|-|00000010|len|/*";
    let (pieces, mut rng) = (Vec::from_iter(pieces.split('|').chain(["|"])), Rng::with_seed(1));
    let texts = (0..30_000).map(|_| {
        String::from_iter((0..rng.usize(..12)).map(|_| pieces[rng.usize(..pieces.len())]))
    });
    assert!(texts.filter(|text| parse(text).is_ok()).count() > 100);
}
