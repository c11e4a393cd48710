//! Which of a unit's files are the user's own, and what reports call them.

use std::path::{Path, PathBuf};

use super::compilation::Compilation;
use super::unit::Unit;
use crate::config::flags::{self, Role};
use crate::origin::scope::Scope;
use crate::probe;

pub(super) struct FileNames<'a> {
    compilation: &'a Compilation,
    unit: &'a Unit<'a>,
    pub scope: &'a Scope,
    here: &'a Path,
    /// The folders of headers, the innermost first, and whether each is the system's.
    folders: Vec<(PathBuf, bool)>,
}

impl<'a> FileNames<'a> {
    /// Only with `is_project` do system headers need telling from others.
    pub fn new(
        compilation: &'a Compilation,
        unit: &'a Unit<'a>,
        scope: &'a Scope,
        here: &'a Path,
        is_project: bool,
    ) -> FileNames<'a> {
        let folders =
            if is_project { header_folders(compilation, unit, scope) } else { Vec::new() };
        FileNames { compilation, unit, scope, here, folders }
    }

    /// Whether `file` is the source itself. A preprocessor writes other characters than ASCII as
    /// octal escapes.
    fn is_source(&self, file: &Path) -> bool {
        let Some(own) = &self.compilation.path else { return false };
        let bytes = own.as_os_str().as_encoded_bytes();
        let escape = |byte: &u8| {
            if byte.is_ascii() { char::from(*byte).to_string() } else { format!("\\{byte:03o}") }
        };
        file == own
            || (!bytes.is_ascii()
                && file == Path::new(&bytes.iter().map(escape).collect::<String>()))
    }

    fn is_ours(&self, file: &Path) -> bool {
        file.starts_with(self.compilation.workspace.folder()) || file.ends_with(probe::MARKER)
    }

    /// Where the user has `file`. The compiler may have been given a copy of the source.
    pub fn original<'p>(&'p self, file: &'p Path) -> &'p Path {
        self.unit.source.filter(|_| self.is_source(file)).map_or(file, |source| &source.path)
    }

    /// The name of a file whose types are listed unasked.
    fn own_name(&self, file: &Path) -> Option<String> {
        let is_system = |real: &Path| {
            self.folders
                .iter()
                .find(|(folder, _)| real.starts_with(folder))
                .is_some_and(|(_, is_system)| *is_system)
        };
        match self.unit.source.filter(|_| self.is_source(file)) {
            Some(source) if source.contents.is_some() => Some(self.unit.name.clone()),
            Some(source) => self.scope.own_name(&source.path, |_| false),
            None if self.is_ours(file) || file.as_os_str().is_empty() => None,
            None => self.scope.own_name(file, is_system),
        }
    }

    pub fn is_own(&self, file: &Path) -> bool {
        self.own_name(file).is_some() && self.scope.admits(self.original(file))
    }

    /// Our own files have no name.
    pub fn of(&self, file: &Path) -> Option<String> {
        if let Some(name) =
            self.own_name(file).or_else(|| self.is_source(file).then(|| self.unit.name.clone()))
        {
            return Some(name);
        }
        // A cross compiler has hundreds of headers in a few folders with `..` in their paths.
        let folder = file.parent().filter(|folder| folder.iter().any(|part| part == ".."));
        let tidy =
            folder.zip(file.file_name()).map(|(folder, name)| self.scope.real(folder).join(name));
        let path = tidy.as_deref().unwrap_or(file);
        let short = path.strip_prefix(self.here).ok().filter(|_| self.here.parent().is_some());
        (!self.is_ours(file)).then(|| short.unwrap_or(path).display().to_string())
    }
}

/// A folder is the system's if the compiler searches it unasked, or a flag such as `-isystem` says
/// so. `-I` does not make a part of the former the project's.
fn header_folders(
    compilation: &Compilation,
    unit: &Unit<'_>,
    scope: &Scope,
) -> Vec<(PathBuf, bool)> {
    let toolchain = &compilation.toolchain;
    let flags = flags::parse(&toolchain.source_flags());
    let searched = flags.iter().filter(|flag| flag.role == Role::Search);
    let is_plain =
        |name: &str| name == "-I" || name == "-iquote" || name.starts_with("--include-directory");
    let mut given: Vec<(PathBuf, bool)> =
        searched.map(|flag| (scope.real(Path::new(&flag.value)), !is_plain(&flag.name))).collect();
    let all = toolchain.identity.include_path.iter().map(|folder| scope.real(folder));
    let mut built_in: Vec<PathBuf> =
        all.filter(|folder| given.iter().all(|(other, _)| other != folder)).collect();
    built_in.push("/usr/include".into());
    given.push((scope.real(&unit.folder), false));
    given.sort_by_key(|(folder, is_system)| std::cmp::Reverse((folder.iter().count(), *is_system)));
    built_in.into_iter().map(|folder| (folder, true)).chain(given).collect()
}
