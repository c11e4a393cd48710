//! Asks rustc for layouts. Each answer is a constant in an object file, so none of the user's code
//! is linked or run.

use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::declarations::{Crate, Declaration, Edit, Field, ItemKind};
use super::names::Wanted;
use crate::context::{Output, Workspace};
use crate::error::{Error, Result};
use crate::model::{ByteOrder, TargetReport, TypeClass};
use crate::objfile::{self, Symbols};
use crate::tables::Place;

const SUPPORT: &str = include_str!("../../probes/mirror/support.rs");
const LIBC: &str = include_str!("../../probes/mirror/libc.rs");
/// The class of the first of the crate's own types, as `SUPPORT` has it.
const FIRST_OWN_CLASS: u64 = 16;

/// A Rust type on one target.
pub struct RustLayout {
    /// Its place among the crate's declarations.
    pub id: usize,
    pub name: String,
    pub aliases: Vec<String>,
    pub kind: ItemKind,
    pub is_for_c: bool,
    /// Why it has no figures.
    pub obstacle: Option<String>,
    /// None in generated bindings.
    pub place: Option<Place>,
    pub size: u64,
    pub align: u64,
    /// For an alias, one field that stands for the type behind it.
    pub fields: Vec<RustField>,
}

#[cfg(feature = "bindgen")]
impl RustLayout {
    /// A type that has a name and no layout.
    pub fn refused(name: String, reason: String) -> RustLayout {
        let (aliases, fields, obstacle) = (Vec::new(), Vec::new(), Some(reason));
        let (id, kind) = (usize::MAX, ItemKind::Record);
        RustLayout {
            id,
            name,
            aliases,
            kind,
            is_for_c: true,
            obstacle,
            place: None,
            size: 0,
            align: 0,
            fields,
        }
    }
}

#[derive(Clone)]
pub struct RustField {
    pub name: String,
    pub offset: u64,
    pub size: u64,
    /// What it or its elements hold, if that is a number or a pointer.
    pub class: Option<TypeClass>,
    /// The `id` of its type, if that is one of the crate's.
    pub own_type: Option<usize>,
    pub is_array: bool,
}

pub struct Rustc<'a> {
    workspace: &'a Workspace,
    pub target: &'a str,
    flags: &'a [String],
    pub version: String,
}

impl<'a> Rustc<'a> {
    /// Finds rustc, and makes sure that it has the target.
    pub fn new(
        workspace: &'a Workspace,
        target: &'a str,
        flags: &'a [String],
    ) -> Result<Rustc<'a>> {
        let mut rustc = Rustc { workspace, target, flags, version: String::new() };
        let lacks = |why: &str| Error::Toolchain(format!("rustc lacks the target {target}: {why}"));
        let version =
            (workspace.run(Command::new(program()).arg("--version"))).map_err(|cause| {
                Error::Toolchain(format!("{cause}; `mirror` needs rustc on PATH, or in RUSTC"))
            })?;
        if !version.succeeded() {
            return Err(Error::Toolchain(format!("rustc does not work: {}", version.failure())));
        }
        rustc.version = version.stdout.split_whitespace().nth(1).unwrap_or_default().to_owned();
        let folder = workspace.run(rustc.command().args(["--print", "target-libdir"]))?;
        if !folder.succeeded() {
            return Err(Error::Toolchain(format!(
                "rustc refuses the target {target} or a flag: {}",
                folder.failure()
            )));
        }
        let mut libraries =
            Path::new(folder.stdout.trim()).read_dir().into_iter().flatten().flatten();
        if !libraries.any(|entry| entry.file_name().to_string_lossy().starts_with("libcore-")) {
            return Err(lacks(&format!(
                "its standard library is not installed (`rustup target add {target}`)"
            )));
        }
        Ok(rustc)
    }

    fn command(&self) -> Command {
        let mut command = Command::new(program());
        command.args(["--target", self.target]).args(self.flags);
        if !self.flags.iter().any(|flag| flag.starts_with("--edition")) {
            command.arg("--edition=2021");
        }
        command
    }

    fn compile(&self, root: &Path, name: &str, emit: &str, output: &Path) -> Command {
        let mut command = self.command();
        command.args([
            "--crate-type=rlib",
            "--crate-name",
            name,
            "--cap-lints=allow",
            "-Ccodegen-units=1",
            "--emit",
            emit,
        ]);
        command.arg("-o").arg(output).arg(root);
        command
    }

    /// The layouts of the crate's `repr(C)` types, and of any others that are named like a C type.
    pub fn lay_out(
        &self,
        krate: &Crate,
        wanted: &Wanted,
        c: &TargetReport,
        notes: &mut Vec<String>,
    ) -> Result<Vec<RustLayout>> {
        let asked: Vec<(usize, &Declaration)> = krate
            .declarations
            .iter()
            .enumerate()
            .filter(|(_, item)| item.is_for_c || wanted.includes(item))
            .collect();
        let object = self.workspace.path("bindings.o");
        let mut command =
            self.compile(&self.write_copies(krate, &asked)?, "bindings", "obj", &object);
        let has_libc =
            self.flags.iter().any(|flag| flag.trim_start_matches("--extern=").starts_with("libc="));
        if !has_libc
            && krate
                .files
                .iter()
                .any(|file| file.text.contains("libc::") || file.text.contains("crate libc"))
        {
            let library = self.workspace.path("liblibc.rlib");
            self.workspace.run(&mut self.compile(
                &self.workspace.write("libc.rs", LIBC)?,
                "libc",
                "link",
                &library,
            ))?;
            command.arg("--extern").arg(format!("libc={}", library.display()));
            notes.push(
                "libc's C types were taken from core::ffi, since no `--extern libc=...` was given"
                    .to_owned(),
            );
        }
        let output = self.workspace.run(&mut command)?;
        if !output.succeeded() {
            return Err(self.refusal(krate, &output));
        }
        let bytes = objfile::read(&object)?;
        let symbols = Symbols::new(objfile::parse(&bytes)?);
        let words = |name: &str, count: usize| -> Option<Vec<u64>> {
            let words = symbols.bytes(name)?.get(..count * 8)?.chunks_exact(8);
            Some(words.map(|word| objfile::number(word, symbols.is_little_endian())).collect())
        };
        let is_little_endian = c.byte_order == ByteOrder::Little;
        if words("LAYOUTPROBE_POINTER", 1) != Some(vec![c.pointer_size])
            || symbols.is_little_endian() != is_little_endian
        {
            let (rust, c) = (self.target, &c.triple);
            return Err(Error::Toolchain(format!(
                "rustc's {rust} has other pointers or another byte order than {c}"
            )));
        }
        let layout = |&(id, item): &(usize, &Declaration)| -> Option<RustLayout> {
            // A type that a `cfg` switches off has no symbol.
            let answers: Vec<u64> = if item.obstacle.is_some() {
                vec![0; 2]
            } else {
                words(&format!("LAYOUTPROBE_{id}"), answer_count(item))?
            };
            Some(decode(id, item, &answers, &krate.files[item.file].path))
        };
        Ok(asked.iter().filter_map(layout).collect())
    }

    /// Copies the crate with the questions in it, every line keeping its number, and gives the
    /// root.
    fn write_copies(&self, krate: &Crate, asked: &[(usize, &Declaration)]) -> Result<PathBuf> {
        for (index, file) in krate.files.iter().enumerate() {
            let edit = |(range, edit): &(Range<usize>, Edit)| match edit {
                Edit::Module(copy) => {
                    (range.clone(), format!("#[path = {:?}] ", self.copy(*copy).to_string_lossy()))
                }
                Edit::Text(text) => (range.clone(), text.clone()),
            };
            let here =
                asked.iter().filter(|(_, item)| item.file == index && item.obstacle.is_none());
            let mut edits: Vec<(Range<usize>, String)> = here
                .map(|(id, item)| (item.end..item.end, questions(*id, item)))
                .chain(file.edits.iter().map(edit))
                .collect();
            edits.sort_by_key(|(range, _)| range.start);
            let (mut text, mut copied): (String, usize) = (String::new(), 0);
            for (range, new) in &edits {
                text.extend([file.text.get(copied..range.start).unwrap_or_default(), new]);
                copied = range.end;
            }
            text.extend([
                file.text.get(copied..).unwrap_or_default(),
                if index == 0 { SUPPORT } else { "" },
            ]);
            crate::files::write(&self.copy(index), text.as_bytes())?;
        }
        Ok(self.copy(0))
    }

    fn copy(&self, file: usize) -> PathBuf {
        self.workspace.path(&format!("copy-{file}.rs"))
    }

    /// rustc's own words, at the user's files.
    fn refusal(&self, krate: &Crate, output: &Output) -> Error {
        let mut diagnostics = if output.stderr.trim().is_empty() {
            output.failure()
        } else {
            output.stderr.trim_end().to_owned()
        };
        for (index, file) in krate.files.iter().enumerate() {
            diagnostics = diagnostics
                .replace(&*self.copy(index).to_string_lossy(), &file.path.to_string_lossy());
        }
        let lacks_crate = ["E0412", "E0425", "E0432", "E0433", "E0463"]
            .iter()
            .any(|code| diagnostics.contains(code));
        let hint = "name the crate's root file, and give each dependency as \
            --rustc-flag=--extern=NAME=PATH.rlib";
        Error::Compile {
            source_name: krate.files[0].path.display().to_string(),
            diagnostics,
            hint: lacks_crate.then(|| hint.to_owned()),
        }
    }
}

fn program() -> OsString {
    std::env::var_os("RUSTC").filter(|name| !name.is_empty()).unwrap_or_else(|| "rustc".into())
}

fn answer_count(item: &Declaration) -> usize {
    2 + 3 * (item.fields.len() + usize::from(item.kind == ItemKind::Alias))
}

/// One line of Rust that defines `LAYOUTPROBE_id` through `SUPPORT`'s `table`. The fields are asked
/// about inside an `impl`, where `Self` and the type's lifetimes have their meaning.
fn questions(id: usize, item: &Declaration) -> String {
    let Declaration { path, conditions, generics: (parameters, own), .. } = item;
    let row = |at: usize, offset: &str, code: &str| -> String {
        format!("({at}, {offset}, __lp::size_of::<{code}>(), <__lp::Ask<{code}>>::ANSWER),")
    };
    let ask = |(at, field): (usize, &Field)| {
        field.conditions.clone()
            + &row(at, &format!("__lp::offset_of!(Self, {})", field.member), &field.type_code)
    };
    let is_alias = item.kind == ItemKind::Alias;
    let rows = if is_alias {
        row(0, "0", path)
    } else {
        item.fields.iter().enumerate().map(ask).collect()
    };
    let table = format!("[__lp::Word; {}]", answer_count(item));
    let answers =
        format!("__lp::table(__lp::size_of::<{path}>(), __lp::align_of::<{path}>(), &[{rows}])");
    let (impls, value) = if is_alias {
        (String::new(), answers)
    } else {
        let class = FIRST_OWN_CLASS + id as u64;
        let holds = format!(
            "impl{parameters} __lp::Holds for {own} {{ const CLASS: __lp::Word = {class}; }}"
        );
        (
            format!("{holds} impl{parameters} {own} {{ const __LAYOUT: {table} = {answers}; }}"),
            format!("<{path}>::__LAYOUT"),
        )
    };
    format!(
        " {conditions} const _: () = \
         {{ use crate::__layoutprobe::{{self as __lp, Unknown as _}}; {impls} \
         #[unsafe(no_mangle)] static LAYOUTPROBE_{id}: {table} = {value}; }}; "
    )
}

fn decode(id: usize, item: &Declaration, answers: &[u64], file: &Path) -> RustLayout {
    let names = item.fields.iter().map(|field| field.name.as_str()).chain(["0"]);
    let field = |(name, answer): (&str, &[u64])| -> Option<RustField> {
        let classes =
            [TypeClass::Signed, TypeClass::Unsigned, TypeClass::Float, TypeClass::Pointer];
        Some(RustField {
            name: name.to_owned(),
            // A field that a `cfg` switches off has left its answers at 0.
            offset: answer[0].checked_sub(1)?,
            size: answer[1],
            class: (1..)
                .zip(classes)
                .find(|(code, _)| *code == answer[2] / 2)
                .map(|(_, class)| class),
            own_type: (answer[2] / 2).checked_sub(FIRST_OWN_CLASS).map(|id| id as usize),
            is_array: answer[2] % 2 == 1,
        })
    };
    RustLayout {
        id,
        name: item.name.clone(),
        aliases: item.aliases.clone(),
        kind: item.kind,
        is_for_c: item.is_for_c,
        obstacle: item.obstacle.map(str::to_owned),
        place: Some(Place { file: file.to_owned(), line: item.line }),
        size: answers[0],
        align: answers[1],
        fields: names.zip(answers[2..].chunks_exact(3)).filter_map(field).collect(),
    }
}
