//! A source that is a unit of a C++20 module. No file can include one, so its text becomes ours.

use std::ops::Range;
use std::path::Path;

use crate::decls::{Token, tokens};

/// What opens the global module fragment, where our own lines may come before the source.
pub(super) const START: &str = "module;\n";
/// What keeps our symbols out of the module, so that they have their usual names.
const DETACH: &str = "extern \"C++\" {";
pub(super) const END: &str = "\n}\n";

pub(super) struct ModuleUnit<'a> {
    text: &'a str,
    /// Where its own `module;` lies.
    start: Range<usize>,
    /// The module or partition that compiling it makes. An implementation unit makes none.
    pub makes: Option<String>,
}

impl<'a> ModuleUnit<'a> {
    /// Every such unit starts with `module` or `export module`.
    pub fn of(text: &'a [u8]) -> Option<ModuleUnit<'a>> {
        let text = std::str::from_utf8(text).ok()?.trim_start_matches('\u{feff}');
        let first = text.len() - after_comments(text).len();
        if !["module", "export"].iter().any(|word| text[first..].starts_with(word)) {
            return None;
        }
        let start = match tokens(text[first..].lines().next()?)[..] {
            [Token { text: "module", .. }, Token { text: ";", start, .. }, ..] => start + 1,
            _ => 0,
        };
        let mut lines = after_comments(&text[first + start..]).lines();
        let (is_exported, name) =
            if start > 0 { lines.find_map(declaration) } else { declaration(lines.next()?) }?;
        let makes = (is_exported || name.contains(':')).then_some(name);
        Some(ModuleUnit { text, start: first..first + start, makes })
    }

    /// The lines that stand for it after [`START`], under its own name.
    pub fn lines(&self, path: &Path) -> String {
        let path = path.display().to_string().replace('\\', "\\\\").replace('"', "\\\"");
        let (before, after) = (&self.text[..self.start.start], &self.text[self.start.end..]);
        format!("#line 1 \"{path}\"\n{before}{after}\n\n{DETACH}")
    }
}

fn after_comments(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        let end = if text.starts_with("//") { "\n" } else { "*/" };
        match text.strip_prefix("//").or(text.strip_prefix("/*")) {
            Some(comment) => text = comment.split_once(end).unwrap_or_default().1,
            None => return text,
        }
    }
}

/// For `export module a.b:c;`, whether it is exported, and the name.
fn declaration(line: &str) -> Option<(bool, String)> {
    let words: Vec<&str> = tokens(line).iter().map(|token| token.text).collect();
    let rest = words.strip_prefix(&["export"]).unwrap_or(&words).strip_prefix(&["module"])?;
    let name = rest[..rest.iter().position(|word| [";", "["].contains(word))?].concat();
    let is_name = |c: char| c.is_alphanumeric() || "_.:".contains(c);
    (!name.is_empty() && name.chars().all(is_name)).then(|| (words[0] == "export", name))
}
