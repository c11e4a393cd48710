//! Where gcc finds a build's compiled modules.

use std::path::{Path, PathBuf};

use super::flags::{self, Flag};
use super::text::read_text;
use crate::limits;

/// clang's way to name a compiled module, in which we carry gcc's too.
const NAMING: &str = "-fmodule-file=";

/// Replaces gcc's module mapper by a flag for each module. Its paths count from `folder`, and gcc
/// would write to the one for the source's own module. A mapper that is a program is never asked.
pub(crate) fn resolve(flags: &mut Vec<Flag>, folder: &Path) {
    let mapper = flags.extract_if(.., |flag| flag.name == "-fmodule-mapper=").last();
    let uses_modules =
        flags.iter().any(|flag| ["-fmodules", "-fmodules-ts"].contains(&&*flag.name));
    let modules = match mapper {
        Some(mapper) => mapped(&folder.join(mapper.value), folder),
        None if uses_modules && flags.iter().all(|flag| of_gcc(flag).is_none()) => cached(folder),
        None => Vec::new(),
    };
    let words = modules.iter().map(|(name, path)| format!("{NAMING}{name}={}", path.display()));
    flags.extend(flags::parse(&words.collect::<Vec<_>>()));
}

/// The module and the file, if the flag names one that gcc compiled.
pub(crate) fn of_gcc(flag: &Flag) -> Option<(&str, &str)> {
    flag.value.split_once('=').filter(|(_, file)| flag.name == NAMING && file.ends_with(".gcm"))
}

/// A mapper that the build has not written yet maps nothing.
fn mapped(mapper: &Path, folder: &Path) -> Vec<(String, PathBuf)> {
    let text = mapper.is_file().then(|| read_text(mapper, limits::SOURCE_BYTES).ok()).flatten();
    let pairs = text.iter().flat_map(|text| text.lines()).filter_map(|line| line.split_once(' '));
    let (roots, modules): (Vec<_>, Vec<_>) = pairs.partition(|(name, _)| *name == "$root");
    let root = folder.join(roots.first().map_or("", |(_, root)| root.trim()));
    modules.iter().map(|(name, file)| (name.to_string(), root.join(file.trim()))).collect()
}

fn cached(folder: &Path) -> Vec<(String, PathBuf)> {
    let files = folder.join("gcm.cache").read_dir().into_iter().flatten().flatten();
    let module = |path: PathBuf| {
        Some((path.file_name()?.to_str()?.strip_suffix(".gcm")?.replace('-', ":"), path))
    };
    let mut modules: Vec<_> = files.filter_map(|file| module(file.path())).collect();
    modules.sort();
    modules
}
