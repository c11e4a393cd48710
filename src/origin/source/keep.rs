//! Copies a job's scratch folder for `--keep`.

use std::path::{Path, PathBuf};

use crate::context::{Workspace, quote};
use crate::error::{Error, Result};
use crate::files;

/// Copies the scratch folder, with a script of the commands that ran from `here`.
pub(super) fn keep(workspace: &Workspace, folder: &Path, here: &Path) -> Result<()> {
    copy(workspace.folder(), folder)?;
    let scratch = workspace.folder().display().to_string();
    let commands = workspace.commands().join("\n").replace(&scratch, "\"$KEPT\"");
    let script = format!(
        "#!/bin/sh\n# The commands that built and ran this probe.\n\
         # Each NAME-sealed.o is NAME.o with its start-up code disabled and the source's global \
         symbols renamed.\nKEPT={}\ncd {}\n{commands}\n",
        quote(folder),
        quote(here)
    );
    files::write(&folder.join("commands.sh"), script.as_bytes())
}

/// A file of the user's that is in the way is an error.
fn copy(scratch: &Path, folder: &Path) -> Result<()> {
    let is_ours = std::fs::read_to_string(folder.join("commands.sh"))
        .is_ok_and(|script| script.contains("KEPT="));
    let (mut pending, mut names) = (vec![PathBuf::new()], Vec::new());
    while let Some(inner) = pending.pop() {
        for entry in scratch
            .join(&inner)
            .read_dir()
            .map_err(Error::io("read", "the scratch folder"))?
            .flatten()
        {
            if entry.path().is_dir() { &mut pending } else { &mut names }
                .push(inner.join(entry.file_name()));
        }
    }
    let all = names.iter().map(PathBuf::as_path).chain([Path::new("commands.sh")]);
    if let Some(taken) = all.map(|name| folder.join(name)).find(|path| !is_ours && path.exists()) {
        return Err(Error::Input(format!(
            "--keep would overwrite {}: name another folder",
            taken.display()
        )));
    }
    names.iter().try_for_each(|name| {
        let path = folder.join(name);
        files::write(&path, b"")?;
        std::fs::copy(scratch.join(name), &path)
            .map(drop)
            .map_err(Error::io("write", path.display()))
    })
}
