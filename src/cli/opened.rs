//! What `at` and `decode` share: layouts of any origin with their members opened, and offsets.

use std::path::PathBuf;

use layoutprobe::analysis::select;
use layoutprobe::config::read_text;
use layoutprobe::{Error, Report, Request, Result, limits};

use super::inputs::Inputs;
use super::{output, progress};

/// A number of bytes, in decimal or as debuggers write hex.
pub fn offset(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().trim_start_matches('+').replace(['_', '`'], "").to_lowercase();
    let number = match text.strip_prefix("0x").or(text.strip_suffix('h')) {
        Some(digits) => u64::from_str_radix(digits, 16),
        // A kernel prints the address of a fault as 0000000000000058.
        None if text.starts_with('0') && text.trim_start_matches('0').len() > 1 => {
            return Err("with a leading zero it may be hex or decimal: write 0x before hex");
        }
        None => text.parse(),
    };
    number.or(Err("write a decimal number such as 88, or hex such as 0x58"))
}

/// The wanted types of the saved reports, then those of the other inputs.
pub fn report(inputs: &mut Inputs) -> Result<Report> {
    let is_json = |path: &mut PathBuf| {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
    };
    let mut texts = Vec::new();
    for path in inputs.files.extract_if(.., is_json) {
        output::protect(&path);
        texts.push((read_text(&path, limits::OUTPUT_BYTES)?, path));
    }
    let wanted = inputs.execution.targets.clone();
    if !texts.is_empty() && inputs.files.is_empty() {
        inputs.execution.targets.clear();
    }
    // The type that was meant could be in a unit that fails.
    let mut request = Request { expand: true, heap: false, keep_going: false, ..inputs.request()? };
    // No source starts with a brace, so one on standard input is a report.
    for piped in request.sources.extract_if(.., |source| {
        source.contents.as_ref().is_some_and(|bytes| bytes.trim_ascii_start().starts_with(b"{"))
    }) {
        let json = String::from_utf8_lossy(&piped.contents.unwrap_or_default()).into_owned();
        texts.push((json, piped.path));
    }
    if texts.is_empty() {
        return progress::watch(request, &inputs.execution, layoutprobe::measure);
    }
    let mut all = Report::default();
    for (json, path) in texts {
        all.targets.extend(layoutprobe::open_report(&json, &path.display().to_string())?.targets);
    }
    if request.sources.is_empty() && !wanted.is_empty() {
        let known = Vec::from_iter(all.targets.iter().map(|side| side.target.as_str()));
        if let Some(name) = wanted.iter().find(|name| !known.contains(&name.as_str())) {
            let known = known.join(", ");
            return Err(Error::Input(format!("the report has no target `{name}`, only {known}")));
        }
        all.targets.retain(|side| wanted.contains(&side.target));
    }
    select(&mut all, &request.types)?;
    if !request.sources.is_empty() {
        let measured = progress::watch(request, &inputs.execution, layoutprobe::measure)?;
        all.targets.extend(measured.targets);
        all.errors = measured.errors;
    }
    Ok(all)
}
