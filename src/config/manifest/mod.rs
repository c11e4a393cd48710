//! `layoutprobe.toml`.

mod document;
mod rule;
mod search;
mod starter;

use std::path::{Path, PathBuf};

use toml::Spanned;

use self::document::{Document, RuleDefinition};
pub use self::rule::Rule;
pub use self::search::FILE_NAME;
use self::search::nearest;
// Public only so that the command can use it.
#[doc(hidden)]
pub use self::starter::starter;
use super::compile_commands::{self, paths};
use super::{Request, Source, read_text};
use crate::config::folders;
use crate::error::{Error, Result, did_you_mean};
use crate::limits;
use crate::model::Target;

/// The allocator that a program gets when it asks for no other.
const SYSTEM_ALLOCATOR: &str = "system";

/// What a project keeps tables of. Every path in it counts from its own folder.
#[derive(Debug)]
pub struct Manifest {
    /// Where it lies.
    pub path: PathBuf,
    /// Its folder, as an absolute path.
    pub root: PathBuf,
    /// The targets that have tables, each named as the manifest writes it.
    pub targets: Vec<Target>,
    /// What `table check` enforces besides the tables.
    pub rules: Vec<Rule>,
    document: Document,
    /// The offset at which each line starts.
    lines: Vec<usize>,
}

/// Turns `--target` values into targets: a name that the manifest defines, else
/// `TRIPLE[@COMPILER]`. With no `manifest` given, it is the nearest `layoutprobe.toml`, if there is
/// one.
pub fn resolve_targets(names: &[String], manifest: Option<&Path>) -> Result<Vec<Target>> {
    let may_be_defined = names.iter().any(|name| is_target_name(name));
    let searches = manifest.is_none() && may_be_defined;
    let path = if searches { nearest()? } else { manifest.map(Path::to_owned) };
    let manifest = path.as_deref().map(Manifest::open).transpose()?;
    let resolve = |name: &String| {
        manifest.as_ref().and_then(|found| found.defined(name)).unwrap_or_else(|| name.parse())
    };
    names.iter().map(resolve).collect()
}

fn is_target_name(name: &str) -> bool {
    name != "host"
        && !name.is_empty()
        && name.chars().all(|c| c.is_alphanumeric() || "-_.+".contains(c))
}

impl Manifest {
    /// Opens the manifest at `path`, or the nearest one.
    pub fn find(path: Option<&Path>) -> Result<Manifest> {
        let missing = || {
            Error::Input(format!(
                "no {FILE_NAME} here or above: `layoutprobe table init FILE` writes one"
            ))
        };
        match path {
            Some(path) => Manifest::open(path),
            None => Manifest::open(&nearest()?.ok_or_else(missing)?),
        }
    }

    /// Opens a manifest, or the one in a folder.
    pub fn open(path: &Path) -> Result<Manifest> {
        let path = if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() };
        Manifest::parse(&read_text(&path, limits::SOURCE_BYTES)?, &path)
    }

    /// Reads `text` as if it lay at `path`.
    pub fn parse(text: &str, path: &Path) -> Result<Manifest> {
        let mut manifest = Manifest {
            path: path.to_owned(),
            root: paths::folder_of(path)?,
            targets: Vec::new(),
            rules: Vec::new(),
            document: Document::default(),
            lines: std::iter::once(0)
                .chain(text.match_indices('\n').map(|(at, _)| at + 1))
                .collect(),
        };
        manifest.document =
            toml::from_str(text).map_err(|cause| manifest.syntax_error(text, &cause))?;
        if let Some(name) =
            manifest.document.target.keys().find(|name| !is_target_name(name.get_ref()))
        {
            return Err(manifest.error(
                name,
                "a target's name is made of letters, digits and -_.+ and is not `host`",
            ));
        }
        manifest.targets = manifest.listed_targets()?;
        manifest.rules =
            manifest.document.rule.iter().map(|rule| manifest.rule(rule)).collect::<Result<_>>()?;
        Ok(manifest)
    }

    /// The folder that holds the tables.
    pub fn table_folder(&self) -> PathBuf {
        self.beside(self.document.directory.as_deref().unwrap_or(Path::new("layouts")))
    }

    /// The listed targets of these names, in the manifest's order; all of them for no names.
    pub fn select(&self, names: &[String]) -> Result<Vec<Target>> {
        if let Some(problem) = names.iter().find_map(|name| self.unlisted(name)) {
            return Err(Error::Input(format!("{}: {problem}", self.path.display())));
        }
        Ok(self
            .targets
            .iter()
            .filter(|target| names.is_empty() || names.contains(&target.to_string()))
            .cloned()
            .collect())
    }

    /// The measurement behind the tables of all targets. `database` stands in for the manifest's
    /// `compile_commands`.
    pub fn request(&self, database: Option<&Path>) -> Result<Request> {
        let document = &self.document;
        let own = document.compile_commands.as_deref().map(|path| self.beside(path));
        let database = database.or(own.as_deref());
        if document.files.is_empty()
            && document.types.is_empty()
            && !document.builtin
            && database.is_none()
        {
            let path = self.path.display();
            return Err(Error::Input(format!(
                "{path} names nothing to measure: give it `files`, `compile_commands`, `types` or `builtin`"
            )));
        }
        let mut request = Request {
            types: document.types.clone(),
            all: document.all,
            under: document.under.iter().map(|folder| self.root.join(folder)).collect(),
            exclude: document.exclude.clone(),
            root: Some(self.root.clone()),
            keep_going: true,
            builtin: document.builtin,
            targets: self.targets.clone(),
            flags: paths::absolute_flags(&document.flags, &self.root),
            includes: document
                .includes
                .iter()
                .map(|header| paths::existing(header, &self.root))
                .collect(),
            language: document
                .language
                .as_ref()
                .map(|name| self.at(name, name.get_ref().parse()))
                .transpose()?,
            encoding: document.encoding.clone(),
            heap: !document.allocators.is_empty(),
            allocators: (document.allocators.iter().filter(|name| *name != SYSTEM_ALLOCATOR))
                .map(|name| paths::program(name, &self.root))
                .collect(),
            no_run: document.no_run,
            // A member that moves inside another member is a change too.
            expand: true,
            ..Request::default()
        };
        for pattern in &document.files {
            request.sources.extend(
                self.at(pattern, self.files(pattern.get_ref()))?.into_iter().map(Source::file),
            );
        }
        if let Some(path) = database {
            compile_commands::apply(path, &mut request)?;
        }
        Ok(request)
    }

    /// The flags that it states for one of its targets.
    pub(crate) fn flags_of(&self, target: &str) -> Vec<String> {
        let own = self.targets.iter().filter(|own| own.name.as_deref() == Some(target));
        let shared = paths::absolute_flags(&self.document.flags, &self.root);
        own.flat_map(|own| own.flags.clone()).chain(shared).collect()
    }

    fn rule(&self, section: &Spanned<RuleDefinition>) -> Result<Rule> {
        for name in &section.get_ref().targets {
            if let Some(problem) = self.unlisted(name.get_ref()) {
                return Err(self.error(name, &problem));
            }
        }
        self.at(section, Rule::new(section.get_ref(), self.line(section.span().start) as u64))
    }

    fn beside(&self, path: &Path) -> PathBuf {
        self.path.parent().unwrap_or(Path::new("")).join(path)
    }

    /// The files, or the folder, that an entry of `files` names.
    fn files(&self, pattern: &str) -> Result<Vec<PathBuf>> {
        let path = self.beside(Path::new(pattern));
        if path.exists() || !pattern.contains(['*', '?']) {
            path.metadata().map_err(Error::io("read", path.display()))?;
            return Ok(vec![path]);
        }
        folders::matching(&self.beside(Path::new("")), pattern)
    }

    fn listed_targets(&self) -> Result<Vec<Target>> {
        let mut defined: Vec<&Spanned<String>> = self.document.target.keys().collect();
        defined.sort_by_key(|name| name.span().start);
        // Every definition must be sound, listed or not.
        let defined: Vec<Target> = defined
            .iter()
            .filter_map(|name| self.defined(name.get_ref()))
            .collect::<Result<_>>()?;
        let Some(names) = &self.document.targets else {
            let host = self.adopt("host", Target::host());
            return Ok(if defined.is_empty() { vec![host] } else { defined });
        };
        if names.get_ref().is_empty() {
            return Err(self.error(names, "`targets` is empty"));
        }
        let mut targets: Vec<Target> = Vec::new();
        for name in names.get_ref() {
            if targets.iter().any(|target| target.name.as_ref() == Some(name.get_ref())) {
                return Err(self.error(name, &format!("the target `{name}` is listed twice")));
            }
            let plain = || {
                self.at(name, name.get_ref().parse())
                    .map(|target| self.adopt(name.get_ref(), target))
            };
            targets.push(self.defined(name.get_ref()).unwrap_or_else(plain)?);
        }
        Ok(targets)
    }

    /// The target of a `[target.NAME]` section, if there is one.
    fn defined(&self, name: &str) -> Option<Result<Target>> {
        let (key, definition) = self.document.target.get_key_value(name)?;
        Some(self.at(key, definition.target(&self.root)).map(|target| self.adopt(name, target)))
    }

    fn adopt(&self, name: &str, mut target: Target) -> Target {
        if let Some(program) = target.compiler.first_mut() {
            *program = paths::program(program, &self.root);
        }
        Target { name: Some(name.to_owned()), manifest: Some(self.path.clone()), ..target }
    }

    /// What is wrong with `name`, if it is none of the listed targets.
    fn unlisted(&self, name: &str) -> Option<String> {
        let listed: Vec<&str> =
            self.targets.iter().filter_map(|target| target.name.as_deref()).collect();
        let close = did_you_mean(name, listed.iter().copied());
        (!listed.contains(&name))
            .then(|| format!("`{name}` is not among its targets{close}: {}", listed.join(", ")))
    }

    fn line(&self, offset: usize) -> usize {
        self.lines.partition_point(|start| *start <= offset)
    }

    fn error<T>(&self, place: &Spanned<T>, message: &str) -> Error {
        Error::Input(format!(
            "{}:{}: {message}",
            self.path.display(),
            self.line(place.span().start)
        ))
    }

    /// Points an error at the line of `place`.
    fn at<T, P>(&self, place: &Spanned<P>, result: Result<T>) -> Result<T> {
        result.map_err(|cause| self.error(place, &cause.to_string()))
    }

    fn syntax_error(&self, text: &str, cause: &toml::de::Error) -> Error {
        let line = self.line(cause.span().map_or(0, |span| span.start));
        let quoted: String =
            text.lines().nth(line - 1).unwrap_or_default().chars().take(200).collect();
        // serde writes "unknown field `a`, expected one of `b`, `c`".
        let mut keys = cause.message().split('`').skip(1).step_by(2);
        let message = match cause.message().strip_prefix("unknown field").zip(keys.next()) {
            Some((rest, key)) => format!("unknown key{rest}{}", did_you_mean(key, keys)),
            None => cause.message().to_owned(),
        };
        let quoted = quoted.replace(char::is_control, " ");
        Error::Input(format!("{}:{line}: {message}\n  line {line}: {quoted}", self.path.display()))
    }
}
