//! How to compile one source with lines of ours after it.

use std::path::PathBuf;
use std::process::Command;

use super::module_unit;
use crate::context::{Output, Workspace};
use crate::error::Result;
use crate::probe;
use crate::toolchain::Toolchain;

/// The macros that follow from `-O`.
pub(super) const OPTIMISER_MACROS: [&str; 9] = [
    "__OPTIMIZE__",
    "__OPTIMIZE_SIZE__",
    "__NO_INLINE__",
    "__FAST_MATH__",
    "__FINITE_MATH_ONLY__",
    "_FORTIFY_SOURCE",
    // With zig, these do too.
    "NDEBUG",
    "_LIBCPP_HARDENING_MODE",
    "__SSP_STRONG__",
];

pub(super) struct Compilation {
    pub toolchain: Toolchain,
    pub workspace: Workspace,
    /// The source as the compiler is given it.
    pub path: Option<PathBuf>,
    /// The lines that include it.
    pub preamble: Vec<String>,
    /// Whether the source is a unit of a module, and so lies in the preamble itself.
    pub is_module: bool,
    /// The flags that have imported types described, while they do the source no harm.
    pub describes_imports: &'static [&'static str],
    /// gcc resolves the links in every path where it looks for a system header, which takes an
    /// eighth of a parse of many headers. With this flag it does not.
    pub keeps_header_links: Option<&'static str>,
    /// Whether to turn off the optimiser that the user's flags turn on. It takes most of the time,
    /// and drops the names of the functions that it inlines.
    pub skips_optimiser: bool,
    /// The flags under which discovery writes debug info and no code, if it is to.
    pub skips_code: &'static [&'static str],
}

impl Compilation {
    pub fn is_cxx(&self) -> bool {
        self.toolchain.language.is_cxx()
    }

    /// The compiler with the user's flags.
    pub fn compiler(&self) -> Command {
        let mut command = self.toolchain.compiler(&self.workspace);
        command.args(self.keeps_header_links).arg("-fno-lto");
        if self.skips_optimiser {
            self.add_quietly(&mut command, "-O0", &OPTIMISER_MACROS);
        }
        command
    }

    /// The compiler, told to describe every type.
    pub fn describer(&self) -> Command {
        let mut command = self.compiler();
        command.args(self.toolchain.driver().debug_flags(&self.toolchain.identity));
        command.args(self.describes_imports);
        command
    }

    /// Adds a flag, while the `macros` that tell of it stay as the user's flags had them.
    pub fn add_quietly(&self, command: &mut Command, flag: &str, macros: &[&str]) {
        command.arg(flag);
        for name in macros {
            let value = self.toolchain.macro_in_source(name);
            command.arg(format!("-U{name}")).args(value.map(|value| format!("-D{name}={value}")));
        }
    }

    /// Our source up to the end of the user's.
    pub fn opening(&self) -> String {
        probe::opening(&self.toolchain, &self.preamble, self.is_module)
    }

    pub fn source_name(&self, name: &str) -> String {
        format!("{name}.{}", self.toolchain.language.extension())
    }

    /// Writes `source`, and gives it to `command`.
    pub fn add_source<'c>(
        &self,
        command: &'c mut Command,
        name: &str,
        source: &str,
    ) -> Result<&'c mut Command> {
        let (start, end) =
            if self.is_module { (module_unit::START, module_unit::END) } else { ("", "") };
        let path = self.workspace.write(&self.source_name(name), [start, source, end].concat())?;
        Ok(command.args(["-x", self.toolchain.language.name()]).arg(path))
    }

    /// Has `command` compile to `NAME.o`.
    pub fn add_object<'c>(&self, command: &'c mut Command, name: &str) -> &'c mut Command {
        command.args(["-c", "-o"]).arg(self.object_path(name))
    }

    pub fn object_path(&self, name: &str) -> PathBuf {
        self.workspace.path(&format!("{name}.o"))
    }

    /// Compiles `source` to `NAME.o`.
    pub fn compile(&self, mut command: Command, name: &str, source: &str) -> Result<Output> {
        self.workspace.run(self.add_source(self.add_object(&mut command, name), name, source)?)
    }

    /// The preprocessed `source` is in the output.
    pub fn preprocess(&self, mut command: Command, name: &str, source: &str) -> Result<Output> {
        self.workspace.run(self.add_source(command.arg("-E"), name, source)?)
    }

    /// Compiles what [`Compilation::preprocess`] gave to `NAME.o`.
    pub fn compile_preprocessed(
        &self,
        mut command: Command,
        name: &str,
        text: &str,
    ) -> Result<Output> {
        let path = self.workspace.write(&format!("{name}.i"), text)?;
        let language = match self.toolchain.language.name() {
            "c" => "cpp-output".to_owned(),
            other => format!("{other}-cpp-output"),
        };
        self.workspace.run(self.add_object(&mut command, name).args(["-x", &language]).arg(path))
    }

    /// Checks the source with nothing of ours after it.
    pub fn compile_alone(&self) -> Result<Output> {
        let mut command = self.compiler();
        command.arg("-fsyntax-only");
        self.workspace.run(match &self.path {
            Some(path) if self.preamble.len() == 1 => {
                command.args(["-x", self.toolchain.language.name()]).arg(path)
            }
            _ => self.add_source(&mut command, "alone", &self.opening())?,
        })
    }
}
