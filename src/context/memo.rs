//! What the jobs of one call have learnt about files.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{PoisonError, RwLock};

use rustc_hash::FxHashMap;

/// A value for each path. The keys are strings, which compare far faster than paths.
pub(crate) struct Memo<T>(RwLock<FxHashMap<OsString, T>>);

impl<T> Default for Memo<T> {
    fn default() -> Memo<T> {
        Memo(RwLock::default())
    }
}

impl<T: Clone> Memo<T> {
    /// Two jobs may both `find` a value, and then the first one's holds.
    pub fn get(&self, path: &Path, find: impl FnOnce() -> T) -> T {
        if let Some(known) =
            self.0.read().unwrap_or_else(PoisonError::into_inner).get(path.as_os_str())
        {
            return known.clone();
        }
        let found = find();
        self.0
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(path.into())
            .or_insert(found)
            .clone()
    }
}
