//! Takes this machine out of a table's provenance.

use std::path::Path;

use crate::config::compile_commands::paths;
use crate::config::manifest::Manifest;
use crate::model::Compiler;

/// Programs keep only their names. Paths in the project count from `root`, and others keep only
/// their last part. The flags are those that the manifest states: it is committed anyway, and those
/// of a build may hold secrets.
pub fn portable(mut compiler: Compiler, manifest: &Manifest, target: &str) -> Compiler {
    compiler.flags = manifest.flags_of(target);
    let root = &manifest.root;
    if let Some(program) = compiler.command.first_mut() {
        *program = last_part(program).to_owned();
    }
    for word in compiler.command.iter_mut().chain(&mut compiler.flags) {
        *word =
            word.split_inclusive(['=', ',']).map(|piece| without_machine(piece, root)).collect();
    }
    compiler
}

/// `ssh` for `ssh://board`, `run-on-board` for `/home/me/run-on-board --fast {}`.
pub fn runner_name(runner: &str) -> String {
    let program =
        shlex::split(runner).and_then(|words| words.into_iter().next()).unwrap_or_default();
    program.split_once("://").map_or_else(|| last_part(&program), |(scheme, _)| scheme).to_owned()
}

fn last_part(path: &str) -> &str {
    Path::new(path).file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn without_machine(piece: &str, root: &Path) -> String {
    let is_option = |c: char| piece.starts_with('-') && (c == '-' || c.is_ascii_alphabetic());
    let path = piece.trim_start_matches(is_option).trim_start_matches(['"', '\'', '@']);
    let before = &piece[..piece.len() - path.len()];
    let path = path.trim_end_matches(['"', '\'', '=', ',']);
    let after = &piece[before.len() + path.len()..];
    if !Path::new(path).is_absolute() {
        return piece.to_owned();
    }
    let relative = paths::relative(Path::new(path), root);
    if relative.starts_with("..") || Path::new(&relative).is_absolute() {
        // The name of a folder above the project, such as that of the checkout, belongs to the
        // machine too.
        let name = if root.starts_with(path) { "" } else { last_part(path) };
        format!("{before}.../{name}{after}")
    } else {
        format!("{before}{relative}{after}")
    }
}
