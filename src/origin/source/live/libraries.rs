//! The user's libraries, which may define a constructor that `--construct` calls. They are sealed
//! like the source, so that nothing else in them runs.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::objfile;
use crate::origin::source::compilation::Compilation;

/// Merges what `object` needs of the static libraries into it. Gives the result, and the flags that
/// link the other libraries.
pub(super) fn merge(compilation: &Compilation, object: PathBuf) -> Result<(PathBuf, Vec<String>)> {
    let Compilation { toolchain, workspace, .. } = compilation;
    let words = toolchain.link_flags();
    let folders: Vec<&Path> =
        words.iter().filter_map(|word| word.strip_prefix("-L")).map(Path::new).collect();
    let (mut archives, mut others) = (Vec::new(), Vec::new());
    for word in words.iter().filter(|word| !word.starts_with("-L")) {
        let names =
            word.strip_prefix("-l").map(|name| [format!("lib{name}.a"), format!("lib{name}.so")]);
        let file = match names {
            Some(names) => folders
                .iter()
                .flat_map(|folder| names.iter().map(|name| folder.join(name)))
                .find(|path| path.is_file()),
            None => Some(PathBuf::from(word)),
        };
        match file {
            // The system's libraries need their start-up code.
            None => others.push(word.clone()),
            Some(file) if file.extension().is_some_and(|end| end == "a" || end == "o") => {
                archives.push(file)
            }
            Some(file) => {
                let sealed = objfile::seal_library(&objfile::read(&file)?)?;
                others.push(
                    workspace
                        .write(&format!("library-{}.so", others.len()), sealed)?
                        .display()
                        .to_string(),
                );
            }
        }
    }
    if archives.is_empty() {
        return Ok((object, others));
    }
    let (merged, mut command) =
        (compilation.object_path("merged"), toolchain.support_compiler(workspace));
    command.args(["-r", "-nostdlib", "-no-pie", "-o"]).arg(&merged).arg(object);
    let output =
        workspace.run(command.arg("-Wl,--start-group").args(archives).arg("-Wl,--end-group"))?;
    if !output.succeeded() {
        return Err(Error::Probe(format!("the libraries do not link: {}", output.failure())));
    }
    Ok((merged, others))
}
