//! Finds the PDB of a program or an object file, and the program of a PDB.

use std::path::{Path, PathBuf};

use object::Object;

use crate::config::{Event, Observer};
use crate::error::{Error, Result};
use crate::objfile::{Bytes, Pdb};

/// What ties a PDB to one build. An object file asks for no age.
#[derive(Clone, Copy)]
pub(super) struct Identity {
    pub guid: [u8; 16],
    pub age: Option<u32>,
}

impl Identity {
    pub fn of(pdb: &Pdb<'_>) -> Option<Identity> {
        Some(Identity { guid: pdb.guid().ok()?, age: pdb.linked().ok()?.map(|linked| linked.age) })
    }

    /// That of the PDB that a program names, with its path.
    pub fn named_by(file: &object::File<'_>) -> Option<(Identity, String)> {
        let info = file.pdb_info().ok()??;
        let path = String::from_utf8_lossy(info.path()).into_owned();
        (!path.is_empty()).then_some((Identity { guid: info.guid(), age: Some(info.age()) }, path))
    }

    fn accepts(&self, found: &Identity) -> bool {
        self.guid == found.guid && self.age.is_none_or(|age| found.age == Some(age))
    }
}

/// The PDB that `holder` names: beside it, or else at the recorded path.
pub(super) fn pdb(
    observer: &Observer,
    holder: &Path,
    recorded: &str,
    wanted: Identity,
) -> Result<(PathBuf, Bytes)> {
    let (recorded, name) = (recorded.replace('\\', "/"), holder.display());
    let file_name = recorded.rsplit('/').next().unwrap_or_default();
    let mut places = vec![holder.with_file_name(file_name), holder.with_extension("pdb")];
    // On Windows, a path that starts so would be opened over the network.
    if !recorded.starts_with("//") && !recorded.starts_with("/??") {
        places.push(holder.parent().unwrap_or(holder).join(&recorded));
    }
    let mut problem = None;
    for place in places.into_iter().filter(|place| place.is_file()) {
        observer.tell(Event::Read(&place));
        let bytes = Bytes::open(&place)?;
        let fault = match Pdb::parse(&bytes).ok().as_ref().and_then(Identity::of) {
            Some(found) if wanted.accepts(&found) => return Ok((place, bytes)),
            Some(_) => "does not match it: its GUID or age is that of another build",
            None => "is damaged or cut short",
        };
        problem.get_or_insert(format!(
            "{name} has its types in a PDB, and {} {fault}",
            place.display()
        ));
    }
    Err(Error::Input(problem.unwrap_or_else(|| {
        let (recorded, file_name) = (recorded.escape_debug(), file_name.escape_debug());
        format!("{name} has its types in {recorded}, which is not there: put {file_name} beside it")
    })))
}

/// The program beside a PDB that was linked with it.
pub(super) fn program(observer: &Observer, path: &Path, pdb: Identity) -> Option<Bytes> {
    let places = ["exe", "dll", "sys", "pyd", "efi"].map(|ending| path.with_extension(ending));
    let files = places.iter().filter(|place| place.is_file());
    let files = files.inspect(|place| observer.tell(Event::Read(place)));
    files.filter_map(|place| Bytes::open(place).ok()).find(|bytes| {
        let named = object::File::parse(&**bytes).ok().and_then(|file| Identity::named_by(&file));
        named.is_some_and(|(wanted, _)| wanted.accepts(&pdb))
    })
}
