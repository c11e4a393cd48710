//! Which misaligned accesses fault on a target.

use super::results::{TargetTraps, TrapAccess, TrapReport};
use crate::config::Request;
use crate::error::{Error, Result};

use crate::context::{Context, Workspace, sort_out};
use crate::model::{Language, Runner, Target};
use crate::toolchain::{Execution, System, Toolchain};

const PROBE: &str = include_str!("../../probes/access/traps.c");

/// Builds and runs a probe on each target of `request`, and tells which misaligned accesses raised
/// a signal there. A target that fails while others succeed is listed in [`TrapReport::errors`].
pub fn traps(request: &Request) -> Result<TrapReport> {
    let targets = request.targets_or_host();
    let context = Context::new(request)?;
    let outcomes = context.run(&targets, |target| probe(&context, target, request));
    sort_out(&targets, outcomes).map(|(targets, errors)| TrapReport { targets, errors })
}

fn probe(context: &Context, target: &Target, request: &Request) -> Result<TargetTraps> {
    let workspace = Workspace::new(request)?;
    let flags = [&target.flags[..], &request.flags].concat();
    let toolchain = Toolchain::find(target, Language::C, &flags, context)?;
    let cannot = |reason: &str| {
        Error::Toolchain(format!("faults show only in a running probe, but {reason}"))
    };
    let machine = match Execution::choose(&toolchain, target, request, context)? {
        Execution::Read(reason) => return Err(cannot(&reason.to_string())),
        Execution::Run(_) if toolchain.system() == System::Msvc => {
            return Err(cannot("it needs a C library with signals: try x86_64-w64-mingw32"));
        }
        Execution::Run(machine) => machine,
    };
    let program = toolchain.build_program(
        &workspace,
        "traps",
        PROBE,
        &["-O2"],
        &machine.linking(&toolchain),
    )?;
    let (output, runner) = (machine.run(&workspace, &program, None)?, &machine.runner);
    let accesses = parse(&output.stdout).ok_or_else(|| {
        Error::Probe(format!(
            "the probe for {} did not finish under {}: {}",
            toolchain.label,
            runner.name(),
            output.failure()
        ))
    })?;
    let emulated =
        matches!(&runner, Runner::Qemu(name) | Runner::Command(name) if name.contains("qemu"));
    Ok(TargetTraps {
        target: toolchain.label.clone(),
        runner: runner.name().to_owned(),
        emulated,
        accesses,
    })
}

/// None unless the output is whole. Lines that are not the probe's, such as a runner's greeting,
/// are passed over.
fn parse(output: &str) -> Option<Vec<TrapAccess>> {
    let lines: Vec<&str> = output.lines().map(str::trim_end).collect();
    let attempt = |line: &&'_ str| -> Option<(TrapAccess, u64, String)> {
        let [access, width, offset, outcome] = line.split('\t').collect::<Vec<&str>>()[..] else {
            return None;
        };
        let access = TrapAccess {
            access: access.to_owned(),
            width: width.parse().ok()?,
            ..Default::default()
        };
        Some((access, offset.parse().ok()?, outcome.to_owned()))
    };
    let attempts: Vec<(TrapAccess, u64, String)> =
        lines[..lines.iter().position(|line| *line == "end")?].iter().filter_map(attempt).collect();
    let mut accesses = Vec::new();
    for attempts in attempts.chunk_by(|a, b| a.0 == b.0) {
        let mut access = attempts[0].0.clone();
        if !attempts.iter().map(|attempt| attempt.1).eq(0..access.width) {
            return None;
        }
        // What fails even when aligned is an instruction that this CPU lacks, and says nothing of
        // alignment.
        if attempts[0].2 != "ok" {
            continue;
        }
        for (_, offset, outcome) in attempts.iter().filter(|attempt| attempt.2 != "ok") {
            if outcome == "wrong" {
                access.wrong.push(*offset);
            } else {
                access.faults.push(*offset);
                access.signal = Some(outcome.clone());
            }
        }
        accesses.push(access);
    }
    (!accesses.is_empty()).then_some(accesses)
}

#[test]
fn only_whole_output_is_believed() {
    let whole = "hello\r\nload\t2\t0\tok\r\nload\t2\t1\tSIGBUS\r\nldrd\t1\t0\tSIGILL\r\nend\r\n";
    let found = parse(whole).unwrap();
    assert_eq!(
        (found.len(), &found[0].faults[..], found[0].signal.as_deref()),
        (1, &[1][..], Some("SIGBUS"))
    );
    assert_eq!(parse(&whole.replace("end", "")), None);
    assert_eq!(parse(&whole.replace("load\t2\t1\tSIGBUS\r\n", "")), None);
    assert_eq!(parse("end\n"), None);
}
