//! SARIF 2.1.0, for code scanning.

use std::path::Path;

use serde_json::{Value, json};

use super::annotation::{Annotated, Annotation, Annotations};
use crate::words::distinct;

/// A log with one result for each finding. `checkout` is the top of the repository.
pub fn sarif(result: &impl Annotated, checkout: &Path) -> String {
    let Annotations { list, notes, errors, .. } = result.annotations();
    let rules = distinct(list.iter().map(|annotation| annotation.rule));
    let rules =
        Vec::from_iter(rules.iter().map(
            |rule| json!({ "id": rule.id, "shortDescription": { "text": rule.description } }),
        ));
    let notify = |level: &str, text: &str| json!({ "level": level, "message": message(text) });
    let failures =
        errors.iter().map(|it| notify("error", &format!("{}: {}", it.target, it.message)));
    let notifications = Vec::from_iter(failures.chain(notes.iter().map(|it| notify("note", it))));
    crate::report::json(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "layoutprobe", "version": env!("CARGO_PKG_VERSION"), "rules": rules,
            } },
            "invocations": [{
                "executionSuccessful": errors.is_empty(),
                "toolExecutionNotifications": notifications,
            }],
            "results": Vec::from_iter(list.iter().map(|each| finding(each, checkout))),
        }],
    }))
}

fn finding(annotation: &Annotation, checkout: &Path) -> Value {
    json!({
        "ruleId": annotation.rule.id,
        "level": "error",
        "message": message(&format!("{}: {}", annotation.title, annotation.lines.join("; "))),
        "locations": [{ "physicalLocation": {
            "artifactLocation": { "uri": uri(&annotation.file_in(checkout)) },
            "region": { "startLine": annotation.place.line },
        } }],
    })
}

/// In SARIF's plain text, `[words](place)` is a link and `{0}` a placeholder.
fn message(text: &str) -> Value {
    json!({ "text": text.replace("](", "] (").replace('{', "{{").replace('}', "}}") })
}

fn uri(path: &str) -> String {
    let encode = |byte: u8| match byte {
        b'/' | b'-' | b'.' | b'_' | b'~' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    scheme.to_owned() + &path.bytes().map(encode).collect::<String>()
}
