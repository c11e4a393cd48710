//! What the units of one request share on one target.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::compilation::Compilation;
use super::dependencies::Files;
use super::discover;
use super::disk::Disk;
use super::measured::{Digest, Probed};
use crate::config::Request;
use crate::config::flags::{self, Role};
use crate::context::Context;
use crate::decls::{Declarations, Digests};
use crate::error::Result;
use crate::layout::Wanted;
use crate::model::Target;
use crate::origin::scope::Scope;

pub(crate) struct Batch<'a> {
    pub context: &'a Context,
    pub request: &'a Request,
    pub target: &'a Target,
    pub scope: &'a Scope,
    pub(super) disk: Arc<Disk>,
    /// The hash of all in the request that bears on one unit's result.
    pub(super) settings: blake3::Hash,
    /// The unit that probes each type, where there are several.
    claims: Option<Mutex<FxHashMap<Digest, usize>>>,
}

impl<'a> Batch<'a> {
    pub fn new(
        context: &'a Context,
        request: &'a Request,
        target: &'a Target,
        scope: &'a Scope,
    ) -> Result<Batch<'a>> {
        let shares = request.sources.len() > 1 && request.live.is_none() && request.keep.is_none();
        let mut settings = Request { targets: vec![target.clone()], ..request.clone() };
        if !request.project {
            settings.list_sources();
        }
        settings.sources.clear();
        // Units may take their types from each other, or each probe its own.
        let settings = blake3::hash(&serde_json::to_vec(&(settings, shares)).unwrap_or_default());
        let disk = context.once(String::new(), || Ok(Disk::default()))?;
        Ok(Batch {
            context,
            request,
            target,
            scope,
            disk,
            settings,
            claims: shares.then(Mutex::default),
        })
    }

    pub(super) fn shares_types(&self) -> bool {
        self.claims.is_some()
    }

    /// Whether each type falls to this unit, because no other has taken it.
    pub(super) fn claim(&self, unit: usize, digests: &[Digest]) -> Vec<bool> {
        let Some(claims) = &self.claims else { return vec![true; digests.len()] };
        let mut claims = claims.lock().unwrap_or_else(PoisonError::into_inner);
        digests.iter().map(|digest| *claims.entry(*digest).or_insert(unit) == unit).collect()
    }

    /// Those of `wanted` that fall to this unit, and each one's digest and possible names.
    pub(super) fn share_out<'w>(
        &self,
        unit: usize,
        wanted: &'w [Wanted],
        digests: &[Digest],
    ) -> (Vec<&'w Wanted>, Vec<Probed>) {
        if !self.shares_types() {
            return (wanted.iter().collect(), Vec::new());
        }
        let own =
            wanted.iter().zip(digests).zip(self.claim(unit, digests)).filter(|(_, is_own)| *is_own);
        let name = |root: &Wanted| root.heading.name.clone();
        own.map(|((root, digest), _)| {
            (root, (*digest, name(root), root.otherwise.as_deref().map(name)))
        })
        .unzip()
    }

    /// Frees the types whose unit gave no result.
    pub fn release(&self, is_measured: impl Fn(Digest) -> bool) {
        if let Some(claims) = &self.claims {
            claims
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .retain(|digest, _| is_measured(*digest));
        }
    }
}

/// Debug info shows neither packing nor alignment, so all that could set those counts too.
pub(super) fn digests(
    compilation: &Compilation,
    files: &Files,
    declarations: &Declarations,
    wanted: &[Wanted],
) -> Vec<Digest> {
    let (toolchain, mut unit) = (&compilation.toolchain, DefaultHasher::new());
    let is_macro = |name: &str| ["-D", "-U"].contains(&name);
    let flags = flags::words(&flags::parse(&toolchain.source_flags()), |flag| {
        flag.role != Role::Search && !is_macro(&flag.name) && !flag.name.starts_with("-W")
    });
    (&toolchain.words().0[0], toolchain.language, flags).hash(&mut unit);
    // Our own file only ends any packing, after the source.
    let ours = compilation.workspace.path(&compilation.source_name(discover::OBJECT));
    let theirs = files.iter().filter(|(path, _)| *path != ours);
    for (path, facts) in theirs.filter_map(|(path, facts)| Some((path, facts.as_ref()?))) {
        facts.sets_packing.then_some(path).iter().for_each(|path| path.hash(&mut unit));
        let defined = facts
            .packing_conditions
            .iter()
            .filter_map(|name| toolchain.identity.macros.get_key_value(name));
        defined.filter(|(name, _)| !name.starts_with("__")).for_each(|pair| pair.hash(&mut unit));
    }
    let mut digests = Digests::new(declarations);
    let digest = |Wanted { heading, id, .. }: &Wanted| {
        let mut hasher = unit.clone();
        (&heading.name, &heading.file, heading.line, digests.of(*id)).hash(&mut hasher);
        hasher.finish()
    };
    wanted.iter().map(digest).collect()
}
