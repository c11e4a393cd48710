//! `layoutprobe mirror`.

use std::path::PathBuf;

use layoutprobe::Result;
use layoutprobe::mirror::{self, Bindings};
use layoutprobe::report::findings;

use super::inputs::Inputs;
use super::table::verdict::Verdict;
use super::{Outcome, progress};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("bindings").required(true))]
pub struct Arguments {
    /// Compare the types of a Rust file and of its modules
    #[arg(long, value_name = "FILE.rs", group = "bindings")]
    rust: Option<PathBuf>,
    /// Compare what bindgen generates; needs libclang
    #[arg(long, group = "bindings")]
    bindgen: bool,
    /// Pair two types that are not named alike; may be repeated
    #[arg(long = "pair", value_name = "C_NAME=RUST_NAME", value_parser = pair)]
    pairs: Vec<(String, String)>,
    /// A flag for rustc, such as --cfg=unix or --extern=libc=liblibc.rlib; may be repeated
    #[arg(long = "rustc-flag", value_name = "FLAG", allow_hyphen_values = true)]
    rustc_flags: Vec<String>,
    /// rustc's name for a target that is not a built-in one
    #[arg(long, value_name = "TRIPLE")]
    rust_target: Option<String>,
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    verdict: Verdict,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (c, rust) =
        text.rsplit_once('=').ok_or("write it as C_NAME=RUST_NAME, such as pkt_hdr=Header")?;
    Ok((c.trim().to_owned(), rust.trim().to_owned()))
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    let Arguments { rust: file, pairs, rustc_flags, rust_target, inputs, verdict, .. } = arguments;
    let bindings = Bindings { file, pairs, rustc_flags, rust_target };
    let result = progress::watch(inputs.request()?, &inputs.execution, |request| {
        mirror::mirror(request, &bindings)
    })?;
    verdict.show(&result, findings::mirror_text, result.differs(), &result.errors)
}
