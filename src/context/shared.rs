//! The state that all jobs of one call share.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use rustc_hash::FxHashMap;

use super::store::Store;
use super::workspace::Workspace;
use crate::config::{Event, Request};
use crate::error::{Error, Result};
use crate::os;

/// Room for the recursion that the nesting limit allows, in an unoptimised build too.
const STACK_BYTES: usize = 32 << 20;

/// A value that is made by the first job to need it, while the others wait.
type Made = Arc<Mutex<Option<Arc<dyn Any + Send + Sync>>>>;

/// It lasts for one call, so nothing in it can outlive a change to a compiler.
pub(crate) struct Context {
    /// The folder from which the request's paths count.
    pub folder: PathBuf,
    pub environment: BTreeMap<OsString, OsString>,
    /// A file that changed since may have been read in either state.
    pub started: SystemTime,
    /// Where results and the wine prefix are kept, if this user has such a place.
    pub cache: Option<Store>,
    pub(super) pool: rayon::ThreadPool,
    made: Mutex<FxHashMap<(TypeId, String), Made>>,
    /// The folder for what is made once. It comes last, to be dropped after the programs in it.
    pub workspace: Workspace,
}

impl Context {
    pub fn new(request: &Request) -> Result<Context> {
        let sources = request.sources.iter().map(|source| &source.path);
        let manifests = request.targets.iter().filter_map(|target| target.manifest.as_ref());
        let flags = request.targets.iter().flat_map(|target| &target.flags).chain(&request.flags);
        let response_files: Vec<PathBuf> =
            flags.filter_map(|word| Some(word.strip_prefix('@')?.into())).collect();
        for file in sources.chain(manifests).chain(&request.settings).chain(&response_files) {
            request.observer.tell(Event::Read(file));
        }
        let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
        Ok(Context {
            folder: std::env::current_dir().map_err(Error::io("open", "the current folder"))?,
            environment: std::env::vars_os().collect(),
            started: SystemTime::now(),
            cache: os::cache_folder().map(Store::in_folder),
            pool: pool.map_err(|cause| Error::Limit(format!("cannot start a thread: {cause}")))?,
            made: Mutex::default(),
            workspace: Workspace::new(request)?,
        })
    }

    /// The value of an environment variable that is set and not blank.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.environment.get(OsStr::new(name))?.to_str().filter(|value| !value.trim().is_empty())
    }

    pub fn cores(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// The value that `make` gave for this key, or gives now. A failure is not kept.
    pub fn once<T: Any + Send + Sync>(
        &self,
        key: String,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let mut all = self.made.lock().unwrap_or_else(PoisonError::into_inner);
        let place = all.entry((TypeId::of::<T>(), key)).or_default().clone();
        drop(all);
        let mut place = place.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = place.clone().and_then(|known| known.downcast().ok()) {
            return Ok(known);
        }
        let new = Arc::new(make()?);
        *place = Some(new.clone());
        Ok(new)
    }
}
