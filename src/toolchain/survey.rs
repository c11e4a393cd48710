//! What this machine can compile for and run.

use rayon::prelude::*;
use serde::Serialize;

use super::platforms::PLATFORMS;
use super::{Execution, Toolchain, locate};
use crate::config::Request;
use crate::error::Result;
use crate::model::{Compiler, Language, Target};
use crate::process::Workspace;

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
    pub runner: Option<String>,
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
    let or_missing = |target: &Target| -> Availability {
        availability(target, request).unwrap_or_else(|error| Availability {
            target: target.to_string(),
            host: false,
            compiler: None,
            runner: None,
            missing: Some(error.to_string()),
        })
    };
    targets.par_iter().map(or_missing).collect()
}

fn availability(target: &Target, request: &Request) -> Result<Availability> {
    let toolchain = Toolchain::find(target, Language::C, &target.flags, &Workspace::new(request)?)?;
    let has_library = !toolchain.words().1.iter().any(|flag| flag == "-nostdlibinc");
    let gcc = toolchain.platform.filter(|platform| platform.gcc.is_some());
    let (runner, missing) = match Execution::choose(&toolchain, target, request)? {
        Execution::Run(_) if gcc.is_some() && !has_library => {
            let package = locate::packages(gcc, false).replace(" or clang", "");
            (None, Some(format!("its C library is missing (install {package})")))
        }
        Execution::Run(runner) => (Some(runner.name().to_owned()), None),
        Execution::Read(reason) => (None, reason.contains("install").then_some(reason)),
    };
    let compiler = Some(toolchain.describe());
    Ok(Availability { target: toolchain.label, host: toolchain.is_host, compiler, runner, missing })
}
