//! The names that a source may have defined as macros. A probe has to undefine only those.

use std::path::Path;

use rustc_hash::FxHashSet;

use super::dependencies;

/// Every name that follows `define` in any file that was read, whether or not the preprocessor got there.
pub(super) struct Macros(FxHashSet<Vec<u8>>);

impl Macros {
    /// None when a definition is written in a way that hides its name.
    pub fn scan(dependency_file: &Path) -> Option<Macros> {
        let mut names: FxHashSet<Vec<u8>> = FxHashSet::default();
        let finder = memchr::memmem::Finder::new("define");
        for path in dependencies::parse(&std::fs::read_to_string(dependency_file).ok()?)? {
            let text: Vec<u8> = std::fs::read(path).ok()?;
            for at in finder.find_iter(&text) {
                let rest: &[u8] = text[at + "define".len()..].trim_ascii_start();
                let length: usize =
                    rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_$".contains(byte)).count();
                let is_directive: bool = text[..at].trim_ascii_end().ends_with(b"#");
                if is_directive && length == 0 && (rest.starts_with(b"\\") || rest.starts_with(b"/*")) {
                    return None;
                }
                names.insert(rest[..length].to_vec());
            }
        }
        Some(Macros(names))
    }

    pub fn may_hold(&self, name: &str) -> bool {
        !name.is_ascii() || self.0.contains(name.as_bytes())
    }
}
