//! Links a probe's object file with the runtime, so that none of the user's code can run.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use askama::Template;

use crate::context::{Context, Running, Workspace};
use crate::error::{Error, Result};
use crate::objfile::{self, Sealing};
use crate::toolchain::{Linking, Machine, System, Toolchain};

pub(crate) const RUNTIME: &str = include_str!("../../probes/runtime.c");

#[derive(Template)]
#[template(path = "stand_ins.c", escape = "none")]
struct StandIns<'a> {
    data: Vec<&'a String>,
    functions: Vec<&'a String>,
}

/// The runtime's object file, which all probes of one compiler share. It compiles in the
/// background.
struct Runtime {
    path: PathBuf,
    compiler: Mutex<Option<Running>>,
}

impl Runtime {
    fn finish(&self) -> Result<PathBuf> {
        let mut compiler = self.compiler.lock().unwrap_or_else(PoisonError::into_inner);
        match compiler.take().map(Running::finish).transpose()? {
            Some(output) if !output.succeeded() => Err(Error::Probe(format!(
                "the probe's runtime does not compile: {}",
                output.failure()
            ))),
            _ => Ok(self.path.clone()),
        }
    }
}

/// A probe on its way to being a program.
pub(crate) struct Program<'a> {
    toolchain: &'a Toolchain,
    workspace: &'a Workspace,
    name: &'static str,
    runtime: Arc<Runtime>,
    pub linking: Linking,
    /// The symbols that the source uses and nothing defines. Each got a stand-in that traps.
    pub undefined: BTreeSet<String>,
}

impl<'a> Program<'a> {
    /// A program called `probe` prints the table. Any other has its own `layoutprobe_main`.
    pub fn start(
        context: &Context,
        toolchain: &'a Toolchain,
        workspace: &'a Workspace,
        machine: &Machine,
        name: &'static str,
    ) -> Result<Program<'a>> {
        let linking = machine.linking(toolchain);
        let flags = Program::runtime_flags(toolchain, &linking, name);
        // A folder that the user keeps holds all that rebuilds its probe.
        let home = if workspace.is_kept { workspace } else { &context.workspace };
        let key = format!("{:?} {flags:?}", toolchain.support_compiler(home));
        let file = format!("runtime-{:.8}", blake3::hash(key.as_bytes()).to_hex());
        let runtime = context.once(key, || {
            let compiler = Some(toolchain.start_support(home, &file, RUNTIME, &flags)?).into();
            Ok(Runtime { path: home.path(&format!("{file}.o")), compiler })
        })?;
        Ok(Program { toolchain, workspace, name, runtime, linking, undefined: BTreeSet::new() })
    }

    pub fn runtime_flags(
        toolchain: &Toolchain,
        linking: &Linking,
        name: &str,
    ) -> Vec<&'static str> {
        let flags = [
            (
                "-DLAYOUTPROBE_DYNAMIC",
                !linking.is_static && matches!(toolchain.system(), System::Linux | System::Apple),
            ),
            (
                "-DLAYOUTPROBE_MUSL",
                toolchain.system() == System::Linux && !toolchain.identity.defines("__GLIBC__"),
            ),
            ("-DLAYOUTPROBE_OWN_MAIN", name != "probe"),
        ];
        flags.into_iter().filter_map(|(flag, applies)| applies.then_some(flag)).collect()
    }

    /// Links the object file whose bytes are `object`.
    pub fn link(&mut self, object: &[u8], sealing: Sealing<'_>) -> Result<PathBuf> {
        let (toolchain, workspace, name) = (self.toolchain, self.workspace, self.name);
        let sealed =
            workspace.write(&format!("{name}-sealed.o"), objfile::seal(object, sealing)?)?;
        let mut objects = vec![sealed, self.runtime.finish()?];
        let program = toolchain.program_path(workspace, name);
        let mut output = toolchain.link(workspace, &objects, &program, &self.linking)?;
        self.undefined = undefined_symbols(&output.stderr);
        if !output.succeeded() && !self.undefined.is_empty() {
            // Vtables and type info are read, not called.
            let is_data = |name: &&String| {
                ["_ZTV", "_ZTT", "_ZTI", "??_"].iter().any(|start| name.starts_with(start))
                    && !name.starts_with("??_E")
            };
            let (data, functions) = self.undefined.iter().partition(is_data);
            let source = StandIns { data, functions }.to_string();
            output = toolchain
                .start_support(workspace, &format!("{name}-stand-ins"), &source, &[])?
                .finish()?;
            objects.push(workspace.path(&format!("{name}-stand-ins.o")));
            if output.succeeded() {
                output = toolchain.link(workspace, &objects, &program, &self.linking)?;
            }
        }
        if output.succeeded() {
            Ok(program)
        } else {
            Err(Error::Probe(format!("the probe does not link: {}", output.failure())))
        }
    }

    /// Whether this toolchain links any program at all.
    pub fn has_linker(&self) -> bool {
        let source = "int main(void) { return 0; }\n";
        let toolchain = self.toolchain.without_machine_flags();
        toolchain.build_program(self.workspace, "empty", source, &[], &self.linking).is_ok()
    }
}

/// The symbols that GNU ld, gold, lld or Apple's ld found no definition of, but for the runtime's
/// own needs.
fn undefined_symbols(diagnostics: &str) -> BTreeSet<String> {
    const RUNTIME_NEEDS: [&str; 7] =
        ["main", "write", "_exit", "fork", "waitpid", "posix_memalign", "malloc_usable_size"];
    let symbol = |line: &str| -> Option<String> {
        let after = |phrase: &str| Some(line.split_once(phrase)?.1);
        let of_apple = line
            .trim()
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix("\", referenced from:"));
        let rest = after("undefined reference to ").or(after("undefined symbol: ")).or(of_apple)?;
        let name = rest.trim().trim_matches(['`', '\'']);
        let is_usable = !name.contains(['"', '\\', ' ']) && !RUNTIME_NEEDS.contains(&name);
        is_usable.then(|| name.to_owned())
    };
    diagnostics.lines().filter_map(symbol).collect()
}
