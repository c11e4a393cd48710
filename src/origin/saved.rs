//! A report that was saved as JSON.

use crate::error::Result;
use crate::layout::check;
use crate::model::{Report, Skipped};

/// Opens a saved report. `origin` names it in errors. A layout in it that cannot be right is listed
/// as skipped.
pub fn open_report(json: &str, origin: &str) -> Result<Report> {
    let mut report = Report::from_json(json, origin)?;
    for target in &mut report.targets {
        target.types.retain(|layout| {
            let flaw = check(layout, target.abi).err();
            let skipped = flaw.clone().map(|reason| Skipped { name: layout.name.clone(), reason });
            target.skipped.extend(skipped);
            flaw.is_none()
        });
    }
    Ok(report)
}
