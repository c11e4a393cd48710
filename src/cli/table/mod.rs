//! `layoutprobe table`.

mod commit;
pub mod verdict;

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use layoutprobe::config::manifest::{self, Manifest};
use layoutprobe::report::findings::{self, Overview};
use layoutprobe::tables::{self, Store, Table};
use layoutprobe::words::and_more;
use layoutprobe::{Error, Request, Result, Source};

use self::verdict::Verdict;
use super::inputs::{Allocators, Execution, Inputs};
use super::output::{self, Destination};
use super::{Outcome, progress};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Write a first layoutprobe.toml, for these files or for the headers in this folder and in
    /// include/
    Init {
        #[command(flatten)]
        allocators: Allocators,
        #[command(flatten)]
        inputs: Inputs,
    },
    /// Measure, and write the tables to commit
    Update(Selection),
    /// Measure, and exit 1 if a layout differs from its table or breaks a rule
    Check {
        #[command(flatten)]
        selection: Selection,
        #[command(flatten)]
        verdict: Verdict,
    },
    /// Write the Markdown and CSV again from the stored tables, and measure nothing
    Render {
        /// The manifest [default: the nearest layoutprobe.toml]
        #[arg(long, value_name = "PATH")]
        manifest: Option<PathBuf>,
    },
}

#[derive(clap::Args)]
#[command(mut_arg("targets", |arg| {
    arg.help("Only this one of the manifest's targets; may be repeated")
}))]
struct Selection {
    /// Take each file's compiler and flags from a compile_commands.json
    #[arg(long, value_name = "PATH")]
    compile_commands: Option<PathBuf>,
    #[command(flatten)]
    execution: Execution,
}

impl Selection {
    fn open(&self) -> Result<(Manifest, Request)> {
        let manifest = find_manifest(self.execution.manifest.as_deref())?;
        let mut request = manifest.request(self.compile_commands.as_deref())?;
        request.targets = manifest.select(&self.execution.targets)?;
        let Request { runner, no_run, cache, deadline, .. } = self.execution.request()?;
        for target in &mut request.targets {
            target.sysroot = self.execution.sysroot.clone().or(target.sysroot.take());
        }
        let no_run = no_run || (request.no_run && runner.is_none());
        Ok((manifest, Request { runner, no_run, cache, deadline, ..request }))
    }
}

/// A manifest that was not named may lie several folders up, so the user hears which it is.
fn find_manifest(named: Option<&Path>) -> Result<Manifest> {
    let manifest = Manifest::find(named)?;
    if named.is_none() {
        output::say(&format!("note: the manifest is {}", manifest.path.display()));
    }
    Ok(manifest)
}

pub fn run(arguments: Arguments) -> Result<Outcome> {
    match arguments.action {
        Action::Init { inputs, allocators } => init(&inputs, allocators),
        Action::Update(selection) => update(&selection),
        Action::Check { selection, verdict } => {
            let (manifest, request) = selection.open()?;
            let check = progress::watch(request, &selection.execution, |request| {
                tables::check(&manifest, request)
            })?;
            verdict.show(&check, findings::check_text, !check.findings.is_empty(), &check.errors)
        }
        Action::Render { manifest } => {
            save(&Store::of(&find_manifest(manifest.as_deref())?)?, Vec::new())
        }
    }
}

fn init(inputs: &Inputs, allocators: Allocators) -> Result<Outcome> {
    let execution = &inputs.execution;
    if execution.sysroot.is_some() || execution.runner.is_some() {
        let advice = "leave out --sysroot and --runner, and put them in a [target.NAME] section \
            of the new manifest";
        return Err(Error::Input(advice.to_owned()));
    }
    let path = execution.manifest.clone().unwrap_or_else(|| manifest::FILE_NAME.into());
    let mut request = Request {
        allocators: allocators.names,
        targets: execution.targets.iter().map(|name| name.parse()).collect::<Result<_>>()?,
        no_run: execution.no_run,
        ..manifest_part(inputs)?
    };
    if request.sources.is_empty()
        && request.types.is_empty()
        && !request.builtin
        && inputs.compile_commands.is_none()
    {
        request.sources = headers_here();
        request.builtin = request.sources.is_empty();
    }
    let text = manifest::starter(&request, inputs.compile_commands.as_deref(), &path)?;
    Manifest::parse(&text, &path)?;
    match std::fs::File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())) {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
            return Err(Error::Input(format!(
                "{} already exists, and stays as it is",
                path.display()
            )));
        }
        result => result.map_err(Error::io("write", path.display()))?,
    }
    Destination::default()
        .write(&format!("Wrote {}. Next: `layoutprobe table update`.\n", path.display()))?;
    Ok(Outcome::Done)
}

/// The options as they were typed: the manifest that `Inputs::request` would read does not exist
/// yet.
fn manifest_part(inputs: &Inputs) -> Result<Request> {
    Ok(Request {
        sources: inputs
            .files
            .iter()
            .map(|path| Source::from_argument(path))
            .collect::<Result<_>>()?,
        types: inputs.types.clone(),
        all: inputs.all,
        under: inputs.under.clone(),
        exclude: inputs.exclude.clone(),
        builtin: inputs.builtin,
        includes: inputs.includes.clone(),
        language: inputs.lang,
        encoding: inputs.encoding.clone(),
        flags: inputs.flags.clone(),
        ..Request::default()
    })
}

fn headers_here() -> Vec<Source> {
    let entries = [".", "include"].into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    let mut paths: Vec<PathBuf> =
        entries.map(|entry| entry.path()).filter(|path| path.is_file()).collect();
    paths.retain(|path| {
        path.extension()
            .is_some_and(|end| ["h", "hh", "hpp", "hxx"].iter().any(|known| end == *known))
    });
    paths.sort();
    paths.into_iter().map(Source::file).collect()
}

fn update(selection: &Selection) -> Result<Outcome> {
    let (manifest, request) = selection.open()?;
    let store = Store::of(&manifest)?;
    let report = progress::watch(request, &selection.execution, layoutprobe::measure)?;
    if report.targets.iter().any(|target| !target.failed.is_empty()) {
        return Err(Error::Input("no table was written, since a source failed".to_owned()));
    }
    if output::failures(&report.errors) == Outcome::Failed {
        let advice = "no table was written; --target updates only the targets that it names";
        return Err(Error::Input(advice.to_owned()));
    }
    let fresh: Vec<Table> =
        report.targets.into_iter().map(|target| Table::new(target, &manifest)).collect();
    for table in &fresh {
        if let Some((name, reason)) = table.skipped.first_key_value() {
            let more = table.skipped.len() - 1;
            let more = if more > 0 { format!(", {}", and_more(more)) } else { String::new() };
            output::say(&format!(
                "note: {}: not measured, so not guarded: {name} ({reason}){more}",
                table.target
            ));
        }
    }
    save(&store, fresh)
}

/// Writes the fresh tables, and the overviews of those and the stored ones.
fn save(store: &Store, fresh: Vec<Table>) -> Result<Outcome> {
    let _turn = commit::take_turn(&store.folder, !fresh.is_empty())?;
    let mut files = Vec::new();
    for table in &fresh {
        let old = store.may_replace_table(&table.target)?;
        files.push(commit::Replacement {
            path: store.path(&table.target),
            old,
            new: table.to_json(),
        });
    }
    let tables = store.complete(fresh)?;
    if tables.is_empty() {
        let folder = store.folder.display();
        return Err(Error::Input(format!(
            "{folder} holds no tables: `layoutprobe table update` writes them"
        )));
    }
    for overview in Overview::ALL {
        let path = store.folder.join(overview.file_name);
        let old = Store::may_replace(&path, overview.is_ours)?;
        files.push(commit::Replacement { path, old, new: (overview.render)(&tables) });
    }
    files.retain(|file| file.old.as_ref() != Some(&file.new));
    commit::replace_all(&files)?;
    for stray in store.strays() {
        output::say(&format!(
            "note: {} belongs to none of the manifest's targets, and is not checked",
            stray.display()
        ));
    }
    let written: String =
        files.iter().map(|file| format!("Wrote {}\n", file.path.display())).collect();
    let unchanged = format!("The tables in {} are up to date.\n", store.folder.display());
    Destination::default().write(if files.is_empty() { &unchanged } else { &written })?;
    Ok(Outcome::Done)
}
