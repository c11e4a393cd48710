//! A probe to build and run on a machine that we cannot reach.

use std::path::{Path, PathBuf};

use askama::Template;
use serde::{Deserialize, Serialize};

use super::alterations::Alterations;
use super::ask::{Asker, Probe};
use super::batch::Batch;
use super::compilation::Compilation;
use super::dependencies;
use super::discover::{Discovery, discover};
use super::file_names::FileNames;
use super::job::Job;
use super::measured::require_types;
use super::prepare::Prepared;
use super::unit::Unit;
use crate::config::Request;
use crate::context::{Context, quote};
use crate::error::{Error, Result};
use crate::heap::Allocator;
use crate::layout::{self, Standing};
use crate::model::{Family, TargetReport};
use crate::objc::Classes;
use crate::origin::scope::Scope;
use crate::probe::{self, Plan, Program};
use crate::toolchain::{self, Linking, System};
use crate::{files, limits, objfile};

/// What a portable probe prints besides its answers, so that its output is all that `import` needs.
#[derive(Serialize, Deserialize)]
pub(in crate::origin) struct Envelope {
    version: String,
    /// The provenance, and the types that were skipped before the probe was written.
    pub report: TargetReport,
    pub plan: Plan,
    pub allocator: String,
}

#[derive(Template)]
#[template(path = "portable.c", escape = "none")]
struct Source<'a> {
    family: Family,
    opening: &'a str,
    questions: &'a str,
}

#[derive(Template)]
#[template(path = "build.sh", escape = "none")]
struct BuildScript<'a> {
    triple: &'a str,
    family: Family,

    source: &'a str,
    is_inert: bool,
    flags: String,
    runtime_flags: String,
    link_flags: String,
}

/// Writes a self-contained probe for one source and one target to `folder`, with a `build.sh`.
/// It holds the user's own headers, and uses the other machine's system headers.
pub fn export_probe(request: &Request, folder: &Path) -> Result<()> {
    let mut request = Request {
        runner: Some("{}".to_owned()),
        no_run: false,
        no_probe: false,
        ..request.clone()
    };
    // A header of a build is probed through the nearest unit that includes it.
    if request.listed.len() == 1 && !request.is_wide() && request.sources.len() > 1 {
        let nearest = request.sources.iter().position(|source| !source.is_header()).unwrap_or(0);
        request.sources = vec![request.sources.swap_remove(nearest)];
    }
    let targets = request.targets_or_host();
    let ([] | [_], [target]) = (&request.sources[..], &targets[..]) else {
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
    let context = &Context::new(&request)?;
    let (scope, source) = (Scope::new(&request, &context.folder)?, request.sources.first());
    let (batch, unit) =
        (&Batch::new(context, &request, target, &scope)?, &Unit::new(source, &request)?);
    Job { batch, source, number: 0, is_repeat: false }.in_first_language(unit, |prepared| {
        let Prepared { compilation, stand_ins, .. } = prepared;
        let names = FileNames::new(compilation, unit, &scope, &context.folder, request.project);
        let found = discover(
            compilation,
            &request,
            &names,
            &stand_ins.borrowed,
            &Classes::default(),
            || Ok(()),
        )?;
        dependencies::inspect(compilation, &batch.disk)?;
        require_types(
            &request,
            &[&found.unmatched],
            found.wanted.is_empty() && found.skipped.is_empty(),
        )?;
        let report = TargetReport {
            skipped: found.skipped.clone(),
            ..prepared.empty_report(&request, unit, &found.declarations.files)
        };
        Ok(export(
            prepared,
            &found,
            report,
            Asker { compilation, runs: true, asks_heap: request.heap, shortened: None },
            &unit.folder,
            folder,
        )?)
    })
}

/// The other machine cannot be asked twice, so a source is altered only if nothing then needs a
/// second look. Narrow alterations would need that machine's preprocessed text.
fn sound_probe(asker: Asker<'_>, found: &Discovery) -> Result<Probe> {
    let wanted: Vec<_> = found.wanted.iter().collect();
    let probe = asker.ask(found, &wanted, asker.first_alterations(), None)?;
    let is_sound = || {
        layout::assemble(&probe.plan.outline, &probe.constants)
            .iter()
            .all(|root| root.standing == Standing::Sound)
    };
    match probe.alterations {
        Alterations::None => Ok(probe),
        Alterations::Broad if is_sound() => Ok(probe),
        _ => asker.ask(found, &wanted, Alterations::None, None),
    }
}

/// `home` is the source's folder.
fn export(
    Prepared { compilation, execution, .. }: &Prepared,
    found: &Discovery,
    report: TargetReport,
    asker: Asker<'_>,
    home: &Path,
    folder: &Path,
) -> Result<()> {
    let toolchain = &compilation.toolchain;
    let refuse = |what: &str| {
        Err(Error::Input(format!(
            "there is no portable probe for {what}: use --runner, or run layoutprobe there"
        )))
    };
    if compilation.is_module {
        return refuse("a unit of a module");
    }
    if toolchain.language.is_objc() || toolchain.system() == System::Msvc {
        return refuse("Objective-C or the MSVC ABI");
    }
    let Probe { plan, object, alterations, text, .. } = sound_probe(asker, found)?;
    if objfile::has_resolvers(&object)? {
        return refuse("a source with an ifunc, whose resolver would run");
    }
    let (source, family) = (compilation.source_name("probe"), report.compiler.family);

    let allocator =
        Allocator::list(&[], toolchain, execution, &compilation.workspace)?.remove(0).name;
    let envelope =
        Envelope { version: env!("CARGO_PKG_VERSION").to_owned(), report, plan, allocator };
    let (include_flags, opening) =
        copy_headers(compilation, home, folder, alterations.opening(compilation, None))?;
    let compiler = asker.compiler(alterations);
    let given: Vec<String> = compiler
        .get_args()
        .skip(toolchain.words().0.len() - 1)
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let (portable, abi) = toolchain::portable_flags(&given);
    let words =
        |lists: &[&[String]]| lists.concat().iter().map(quote).collect::<Vec<String>>().join(" ");
    let owned = |flags: &[&str]| flags.iter().map(|flag| flag.to_string()).collect::<Vec<String>>();
    let runtime_flags = Program::runtime_flags(
        toolchain,
        &Linking { is_static: true, ..Linking::default() },
        "probe",
    );

    let script = BuildScript {
        triple: &toolchain.triple,
        family,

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

    let write = |name: &str, text: &str| files::write(&folder.join(name), text.as_bytes());
    write(&source, &Source { family, opening: &opening, questions: &text }.to_string())?;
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
    compilation: &Compilation,
    home: &Path,
    folder: &Path,
    opening: String,
) -> Result<(Vec<String>, String)> {
    let (workspace, mut command) = (&compilation.workspace, compilation.compiler());
    let output =
        workspace.run(compilation.add_source(command.arg("-MM"), "headers", &opening)?)?;
    let source = workspace.path(&compilation.source_name("headers"));
    let listed = dependencies::parse(&output.stdout).filter(|_| output.succeeded());
    let listed = listed.ok_or_else(|| {
        Error::Probe(format!("cannot list the source's headers: {}", output.failure()))
    })?;
    let real = |path: &Path| path.canonicalize().map_err(Error::io("find", path.display()));
    let (copies, files): (Vec<PathBuf>, Vec<PathBuf>) = listed
        .into_iter()
        .filter(|path| *path != source)
        .partition(|path| path.starts_with(workspace.folder()));
    let real_files: Vec<PathBuf> = files.iter().map(|path| real(path)).collect::<Result<_>>()?;
    let searched: Vec<PathBuf> = compilation
        .toolchain
        .identity
        .include_path
        .iter()
        .map(PathBuf::as_path)
        .chain([home])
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
            &folder.join(copy.strip_prefix(workspace.folder()).unwrap_or(copy)),
            &objfile::read(copy)?,
        )?;
    }
    let flags = searched.iter().map(|path| format!("-I{}", moved(path).display())).collect();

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
