//! A probe to build and run on a machine that we cannot reach, and the report from what it printed
//! there.

use std::path::{Path, PathBuf};

use askama::Template;
use serde::{Deserialize, Serialize};

use super::discovery::{self, Discovery};
use super::job::{Attempt, Job, Measured};
use super::probing::{self, Built, Liberties};
use super::setup::Setup;
use super::unit::Unit;
use crate::config::Request;
use crate::error::{Error, Result};
use crate::heap::{Allocator, Heaps};
use crate::model::{Evidence, Report, SCHEMA_VERSION, TargetReport, parse_json};
use crate::probe::{self, Answers, Plan, Printed, Program};
use crate::toolchain::{self, Linking, System};
use crate::{context as process, files};
use crate::{limits, objfile};

/// What a portable probe prints besides its answers, so that its output is all that `import` needs.
#[derive(Serialize, Deserialize)]
struct Envelope {
    version: String,
    /// The provenance, and the types that were skipped before the probe was written.
    report: TargetReport,
    plan: Plan,
    allocator: String,
}

#[derive(Template)]
#[template(path = "build.sh", escape = "none")]
struct BuildScript<'a> {
    triple: &'a str,
    family: &'a str,

    source: &'a str,
    is_inert: bool,
    flags: String,
    runtime_flags: String,
    link_flags: String,
}

/// Writes a self-contained probe for one source and one target to `folder`, with a `build.sh`.
/// It holds the user's own headers, and uses the other machine's system headers.
pub fn export_probe(request: &Request, folder: &Path) -> Result<()> {
    let request = Request { runner: Some("{}".to_owned()), no_run: false, ..request.clone() };
    let (units, targets) = (Unit::all(&request)?, request.targets_or_host());
    let ([unit], [target]) = (&units[..], &targets[..]) else {
        return Err(Error::Input(
            "a probe is for one file and one target: make one for each".to_owned(),
        ));
    };
    let is_ours = |name: &str| {
        std::fs::read_to_string(folder.join(name))
            .is_ok_and(|script| script.contains("layoutprobe import"))
    };
    if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) && !is_ours("build.sh") {
        return Err(Error::Input(format!(
            "{} holds other files: name a new or empty folder",
            folder.display()
        )));
    }
    Job::new(&crate::context::Context::new(&request)?, &request, unit, target, 0).in_first_language(
        |setup| {
            match discovery::discover(setup, &Default::default(), || Ok(()))? {
                // The other machine's headers may define other macros.
                Ok(found) => export(setup, &found.with_unknown_macros(), folder).map(Attempt::Done),
                Err(diagnostics) => Ok(Attempt::Rejected(diagnostics)),
            }
        },
    )
}

fn export(setup: &Setup<'_>, found: &Discovery, folder: &Path) -> Result<()> {
    let toolchain = &setup.toolchain;
    if toolchain.language.is_objc() || toolchain.system() == System::Msvc {
        return Err(Error::Input(
            "there is no portable probe for Objective-C or the MSVC ABI: use --runner, or run \
             layoutprobe there"
                .to_owned(),
        ));
    }
    let report = TargetReport {
        skipped: found.skipped.clone(),
        ..setup.empty_report(&found.declarations.files)
    };
    let placeholders: Vec<_> = found.wanted.iter().map(|root| root.heading.clone()).collect();
    super::merge(
        setup.job.request,
        vec![Measured {
            report: TargetReport { types: placeholders, ..report.clone() },
            unmatched: found.unmatched.clone(),
        }],
    )?;
    let Built { plan, object, liberties, questions } =
        setup.build(found, &found.wanted, Liberties::ALL)?;
    let source = setup.source_name("probe");

    let allocator =
        Allocator::list(&[], toolchain, &setup.execution, &setup.workspace)?.remove(0).name;
    let envelope =
        Envelope { version: env!("CARGO_PKG_VERSION").to_owned(), report, plan, allocator };
    let (include_flags, opening) = copy_headers(setup, folder, setup.probe_opening(liberties))?;
    let compiler = setup.probe_compiler(liberties, false);
    let given: Vec<String> = compiler
        .get_args()
        .skip(toolchain.words().0.len() - 1)
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let (portable, abi) = toolchain::portable_flags(&given);
    let words = |lists: &[&[String]]| {
        lists.concat().iter().map(process::quote).collect::<Vec<String>>().join(" ")
    };
    let owned = |flags: &[&str]| flags.iter().map(|flag| flag.to_string()).collect::<Vec<String>>();
    let runtime_flags = Program::runtime_flags(
        toolchain,
        &Linking { is_static: true, ..Linking::default() },
        "probe",
    );
    let is_clang = toolchain.identity.family() == crate::model::Family::Clang;
    let script = BuildScript {
        triple: &toolchain.triple,
        family: if is_clang { "clang" } else { "gcc" },

        source: &source,
        is_inert: objfile::is_inert(&object)?,
        flags: words(&[&include_flags, &portable]),
        runtime_flags: words(&[&abi, &owned(&["-w", "-std=gnu11", "-fno-builtin"])]),
        link_flags: words(&[
            &abi,
            &owned(&[if toolchain.system() == System::Apple {
                "-Wl,-dead_strip"
            } else {
                "-Wl,--gc-sections"
            }]),
        ]),
    };
    let family_check = format!(
        "#if {}defined(__clang__)\n#error layoutprobe: this probe lists the members that {} sees: \
         build it with that\n#endif\n",
        if is_clang { "!" } else { "" },
        script.family
    );
    let write = |name: &str, text: &str| files::write(&folder.join(name), text.as_bytes());
    write(&source, &format!("{family_check}{opening}{questions}"))?;
    let definitions: String = runtime_flags
        .iter()
        .chain(&["-DLAYOUTPROBE_PLAN"])
        .map(|flag| flag.replacen("-D", "#define ", 1) + "\n")
        .collect();
    write("runtime.c", &(definitions + probe::RUNTIME))?;
    write("plan.h", &c_string(&serde_json::to_string(&envelope).unwrap_or_default()))?;
    write("build.sh", &format!("{script}\n"))?;
    crate::os::make_executable(&folder.join("build.sh"))
        .map_err(Error::io("write", folder.display()))
}

/// Copies every header that is not the system's, keeping their places relative to each other. Gives
/// the flags that find them there, and `opening` with their new paths.
fn copy_headers(
    setup: &Setup<'_>,
    folder: &Path,
    opening: String,
) -> Result<(Vec<String>, String)> {
    let source = setup.workspace.write(&setup.source_name("headers"), &opening)?;
    let output = setup
        .workspace
        .run(setup.compiler().args(["-MM", "-x", setup.toolchain.language.name()]).arg(&source))?;
    let listed = super::dependencies::parse(&output.stdout).filter(|_| output.succeeded());
    let listed = listed.ok_or_else(|| {
        Error::Probe(format!("cannot list the source's headers: {}", output.failure()))
    })?;
    let real = |path: &Path| path.canonicalize().map_err(Error::io("find", path.display()));
    let (copies, files): (Vec<PathBuf>, Vec<PathBuf>) = listed
        .into_iter()
        .filter(|path| *path != source)
        .partition(|path| path.starts_with(setup.workspace.folder()));
    let real_files: Vec<PathBuf> = files.iter().map(|path| real(path)).collect::<Result<_>>()?;
    let searched: Vec<PathBuf> = setup
        .toolchain
        .identity
        .include_path
        .iter()
        .chain([&setup.job.unit.folder])
        .filter_map(|path| real(path).ok())
        .collect();
    let searched: Vec<&PathBuf> = searched
        .iter()
        .filter(|path| real_files.iter().any(|file| file.starts_with(path)))
        .collect();
    let folders: Vec<&Path> = real_files
        .iter()
        .filter_map(|file| file.parent())
        .chain(searched.iter().map(|path| path.as_path()))
        .collect();
    let root = folders.first().and_then(|first| {
        first.ancestors().find(|above| folders.iter().all(|path| path.starts_with(above)))
    });
    let moved = |path: &Path| {
        Path::new("source").join(root.and_then(|root| path.strip_prefix(root).ok()).unwrap_or(path))
    };
    let mut opening = opening;
    for (path, real_path) in files.iter().zip(&real_files) {
        files::write(
            &folder.join(moved(real_path)),
            &crate::config::read_bytes(real_path, limits::SOURCE_BYTES)?,
        )?;
        opening = opening.replace(
            &format!("\"{}\"", path.display()),
            &format!("\"{}\"", moved(real_path).display()),
        );
    }
    for copy in &copies {
        files::write(
            &folder.join(copy.strip_prefix(setup.workspace.folder()).unwrap_or(copy)),
            &objfile::read(copy)?,
        )?;
    }
    let mut flags: Vec<String> =
        searched.iter().map(|path| format!("-I{}", moved(path).display())).collect();
    for pair in setup.toolchain.words().1.windows(2).filter(|pair| pair[0] == "-include") {
        let path = real(Path::new(&pair[1]))
            .map_or_else(|_| pair[1].clone(), |path| moved(&path).display().to_string());
        flags.extend(["-include".to_owned(), path]);
    }
    Ok((flags, opening))
}

/// `plan.h`: the envelope as a C string, with the compiler that builds it there.
fn c_string(json: &str) -> String {
    let escape = |byte: &u8| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", *byte as char),
        b' '..=b'~' => (*byte as char).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    let lines: String = json
        .as_bytes()
        .chunks(100)
        .map(|line| format!("\n\"{}\"", line.iter().map(escape).collect::<String>()))
        .collect();
    format!(
        "/* The compiler's version, then what the answers mean. */\nstatic const char plan[] = \
         __VERSION__ \"\\n\"{lines};\n"
    )
}

/// The report for what a portable probe printed. `origin` names that output in errors and in the
/// report.
pub fn import_output(output: &str, origin: &str) -> Result<Report> {
    import(output).map_err(|error| Error::Input(format!("{origin}: {error}")))
}

fn import(output: &str) -> Result<Report> {
    let printed = Printed::parse(output)?;
    let text = String::from_utf8_lossy(&printed.blob("plan")?).into_owned();
    let (compiler, json) = text.split_once('\n').ok_or_else(|| {
        Error::Input("this is not the output of a probe that `layoutprobe probe` wrote".to_owned())
    })?;
    let Envelope { report, plan, allocator, .. } = parse_json(json)
        .map_err(|cause| Error::Input(format!("the probe's plan cannot be read: {cause}")))?;
    let answers = Answers::decode(&plan, &printed.blob("table")?, 8, Evidence::Run)?;
    let mut heaps = Heaps::default();
    heaps
        .add(&Allocator { name: allocator, preload: None, package: None, note: None }, &printed)?;
    let (types, skipped) = probing::sort_out(&plan, probing::layouts(&plan, &answers, &heaps)?);
    let mut report = TargetReport {
        runner: "imported".to_owned().into(),
        byte_order: answers.byte_order,
        char_signed: answers.is_char_signed(),
        pointer_size: answers.pointer_size(),
        allocators: heaps.allocators(),
        types,
        skipped: [report.skipped.clone(), skipped].concat(),
        ..report
    };
    let (family, here) = (report.compiler.family.clone(), report.compiler.version.clone());
    report.notes.push(
        format!(
            "members and vtable slots were listed by {family} {here}, where the probe was written"
        )
        .into(),
    );
    let version = compiler.split(' ').find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    (report.compiler.command, report.compiler.version) =
        (vec![family.to_string()], version.unwrap_or(compiler).to_owned());
    Ok(Report { schema: SCHEMA_VERSION, targets: vec![report], errors: Vec::new() })
}
