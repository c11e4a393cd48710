//! What this machine can compile for and run.

use serde::Serialize;

use super::compiler::Toolchain;
use super::platforms::PLATFORMS;
use super::runner::Execution;
use crate::config::Request;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::model::{Compiler, Language, NotRun, Note, Runner, Target};

/// What this machine can do for one target.
#[derive(Debug, Clone, Serialize)]
pub struct Availability {
    /// The target's name.
    pub target: String,
    /// Whether it is this machine.
    pub host: bool,
    /// The compiler that would be used for C, if there is one.
    pub compiler: Option<Compiler>,
    /// What would run its probes. With none, they are read from the object file.
    pub runner: Option<Runner>,
    /// What is missing, and the Debian package that has it.
    pub missing: Option<String>,
}

/// Tries the targets of `request`, or every built-in one when it has none.
pub fn survey(request: &Request) -> Vec<Availability> {
    let built_in = PLATFORMS
        .iter()
        .map(|platform| Target { triple: platform.triple.to_owned(), ..Target::default() });
    let targets =
        if request.targets.is_empty() { built_in.collect() } else { request.targets.clone() };
    let results = match Context::new(request) {
        Ok(context) => context.run(&targets, |target| availability(target, request, &context)),
        Err(error) => targets.iter().map(|_| Err(Error::Toolchain(error.to_string()))).collect(),
    };
    let or_missing = |(target, result): (&Target, Result<Availability>)| {
        result.unwrap_or_else(|error| Availability {
            target: target.to_string(),
            host: false,
            compiler: None,
            runner: None,
            missing: Some(error.to_string()),
        })
    };
    targets.iter().zip(results).map(or_missing).collect()
}

fn availability(target: &Target, request: &Request, context: &Context) -> Result<Availability> {
    let toolchain = Toolchain::find(target, Language::C, &target.flags, context)?;
    let (runner, missing) = match Execution::choose(&toolchain, target, request, context)? {
        Execution::Run(machine) => (Some(machine.runner), None),
        Execution::Read(reason @ NotRun::Missing { .. }) => (None, Some(reason.to_string())),
        Execution::Read(_) if toolchain.notes().contains(&Note::ClangEnums) => {
            let missing =
                "its gcc, which has smaller enums, is missing (install gcc-arm-none-eabi)";
            (None, target.compiler.is_empty().then(|| missing.to_owned()))
        }
        Execution::Read(_) => (None, None),
    };
    let compiler = Some(toolchain.describe());
    Ok(Availability { target: toolchain.label, host: toolchain.is_host, compiler, runner, missing })
}
