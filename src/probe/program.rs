//! Links a probe's object file with the runtime, so that none of the user's code can run.

use std::collections::BTreeSet;
use std::path::PathBuf;

use askama::Template;

use crate::error::{Error, Result};
use crate::objfile::{self, Sealing};
use crate::process::{Running, Workspace};
use crate::toolchain::{Linking, Runner, System, Toolchain};

pub(crate) const RUNTIME: &str = include_str!("../../probes/runtime.c");

#[derive(Template)]
#[template(path = "stand_ins.c", escape = "none")]
struct StandIns<'a> {
    data: Vec<&'a String>,
    functions: Vec<&'a String>,
}

/// A probe on its way to being a program. The runtime compiles in the background from the start.
pub(crate) struct Program<'a> {
    toolchain: &'a Toolchain,
    workspace: &'a Workspace,
    name: &'static str,
    runtime: Option<Running>,
    pub linking: Linking,
    /// The symbols that the source uses and nothing defines. Each got a stand-in that traps.
    pub undefined: BTreeSet<String>,
}

impl<'a> Program<'a> {
    /// A program called `probe` prints the table. Any other has its own `layoutprobe_main`.
    pub fn start(
        toolchain: &'a Toolchain,
        workspace: &'a Workspace,
        runner: &Runner,
        name: &'static str,
    ) -> Result<Program<'a>> {
        let linking = runner.linking(toolchain);
        let flags = Program::runtime_flags(toolchain, &linking, name);
        let runtime =
            toolchain.start_support(workspace, &format!("{name}-runtime"), RUNTIME, &flags)?;
        Ok(Program {
            toolchain,
            workspace,
            name,
            runtime: Some(runtime),
            linking,
            undefined: BTreeSet::new(),
        })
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

    fn runtime_object(&mut self) -> Result<PathBuf> {
        match self.runtime.take().map(Running::finish).transpose()? {
            Some(output) if !output.succeeded() => Err(Error::Probe(format!(
                "the probe's runtime does not compile: {}",
                output.failure()
            ))),
            _ => Ok(self.workspace.path(&format!("{}-runtime.o", self.name))),
        }
    }

    /// Links the object file whose bytes are `object`.
    pub fn link(&mut self, object: &[u8], sealing: Sealing<'_>) -> Result<PathBuf> {
        let (toolchain, workspace, name) = (self.toolchain, self.workspace, self.name);
        let sealed =
            workspace.write(&format!("{name}-sealed.o"), objfile::seal(object, sealing)?)?;
        let mut objects = vec![sealed, self.runtime_object()?];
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
        self.toolchain.build_program(self.workspace, "empty", source, &[], &self.linking).is_ok()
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
