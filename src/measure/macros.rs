//! The names that a source may have defined as macros. A probe has to undefine only those.

use std::hash::BuildHasher;
use std::path::Path;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::dependencies;

/// Every name that follows `define` in any file that was read, whether or not the preprocessor got
/// there. Hashes are enough: undefining a name that is no macro does no harm.
pub(super) struct Macros(FxHashSet<u64>);

impl Macros {
    /// None when a definition is written in a way that hides its name.
    pub fn scan(dependency_file: &Path) -> Option<Macros> {
        let mut names = FxHashSet::default();
        let finder = memchr::memmem::Finder::new("define");
        for path in dependencies::read(dependency_file)? {
            let text = std::fs::read(path).ok()?;
            for at in finder.find_iter(&text) {
                let rest = text[at + "define".len()..].trim_ascii_start();
                let length = rest
                    .iter()
                    .take_while(|byte| byte.is_ascii_alphanumeric() || b"_$".contains(byte))
                    .count();
                let is_directive = text[..at].trim_ascii_end().ends_with(b"#");
                if is_directive
                    && length == 0
                    && (rest.starts_with(b"\\") || rest.starts_with(b"/*"))
                {
                    return None;
                }
                names.insert(FxBuildHasher.hash_one(&rest[..length]));
            }
        }
        Some(Macros(names))
    }

    pub fn may_hold(&self, name: &str) -> bool {
        !name.is_ascii() || self.0.contains(&FxBuildHasher.hash_one(name.as_bytes()))
    }
}
