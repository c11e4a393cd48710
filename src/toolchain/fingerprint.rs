//! What decides the work of a compiler, for the cache.

use std::path::{Path, PathBuf};

use super::compiler::Toolchain;
use crate::config::flags::{self, Role};

impl Toolchain {
    /// All the text that decides what the compiler does, and the files whose change would alter
    /// that. It leaves out the flags of [`Toolchain::add_flags`], which may name a job's scratch
    /// folder. None under modules, whose sources no dependency list names.
    pub fn fingerprint(&self) -> Option<(String, Vec<PathBuf>)> {
        let (identity, sorted) = (&self.identity, &self.sorted);
        let flags = flags::parse(&sorted.source);
        if flags.iter().any(|flag| matches!(flag.role, Role::Modules | Role::Precompiled)) {
            return None;
        }
        let text = format!("{:?}", (self.words().0, sorted, &identity.macros, &identity.account));
        // A wrapper's flags show only on the front end's line.
        let words = self.words().0.iter().chain(&sorted.source).chain(&sorted.libraries);
        let named = words.chain(&identity.front_end).filter_map(|word| word.rsplit('=').next());
        let named = named.chain(flags.iter().map(|flag| flag.value.as_str())).map(PathBuf::from);
        let after =
            |start| sorted.libraries.iter().filter_map(move |word| word.strip_prefix(start));
        let folders =
            after("-L").map(Path::new).chain(identity.library_path.iter().map(AsRef::as_ref));
        let libraries = folders.flat_map(|folder| {
            let names =
                after("-l").flat_map(|name| [format!("lib{name}.a"), format!("lib{name}.so")]);
            names.map(|name| folder.join(name))
        });
        let mut files = self.programs();
        files.extend(identity.settings.iter().cloned().chain(libraries));
        files.extend(named.filter(|path| path.is_file()));
        files.sort();
        files.dedup();
        Some((text, files))
    }
}
