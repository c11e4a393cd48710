//! Workflow commands, which GitHub Actions shows at the source line.

use std::path::Path;

use super::annotation::{Annotated, Annotations};

/// One `::error` for each finding and failed target. `checkout` is the top of the repository.
pub fn github(result: &impl Annotated, checkout: &Path) -> String {
    let Annotations { list, notes, errors, summary } = result.annotations();
    let mut out = String::new();
    for annotation in &list {
        let (file, line) = (property(&annotation.file_in(checkout)), annotation.place.line);
        // The log shows the message alone, so that repeats the title.
        let message = data(&format!("{}\n{}", annotation.title, annotation.lines.join("\n")));
        out.push_str(&format!(
            "::error file={file},line={line},title={}::{message}\n",
            property(&annotation.title)
        ));
    }
    out.extend(errors.iter().map(|error| {
        format!("::error::{}\n", data(&format!("{}: {}", error.target, error.message)))
    }));
    out.extend(notes.iter().map(|note| format!("::notice::{}\n", data(note))));
    format!("{out}{summary}\n")
}

fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
        .replace(char::is_control, " ")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
