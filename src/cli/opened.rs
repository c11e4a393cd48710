//! What `at` and `decode` share: layouts of any origin with their members opened, and offsets.

use layoutprobe::analysis::select;
use layoutprobe::{Report, Request, Result};

use super::inputs::Inputs;
use super::{progress, saved};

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
    let mut reports = saved::take_named(inputs)?;
    let wanted = inputs.execution.targets.clone();
    if !reports.is_empty() && inputs.files.is_empty() {
        inputs.execution.targets.clear();
    }
    // The type that was meant could be in a unit that fails.
    let mut request = Request { expand: true, heap: false, keep_going: false, ..inputs.request()? };
    reports.extend(saved::take_piped(&mut request)?);
    if reports.is_empty() {
        return progress::watch(request, &inputs.execution, layoutprobe::measure);
    }
    if request.sources.is_empty() && !wanted.is_empty() {
        saved::keep_targets(&mut reports, &wanted)?;
    }
    let mut all = Report::default();
    all.targets.extend(reports.into_iter().flat_map(|report| report.targets));
    select(&mut all, &request.types)?;
    if !request.sources.is_empty() {
        let measured = progress::watch(request, &inputs.execution, layoutprobe::measure)?;
        all.targets.extend(measured.targets);
        all.errors = measured.errors;
    }
    Ok(all)
}
