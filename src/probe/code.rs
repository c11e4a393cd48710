//! The lines of C that a plan's questions come to.

use rustc_hash::FxHashSet;

use crate::decls::TypeId;

/// How one probe has to ask.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Style {
    pub is_cxx: bool,
    pub is_msvc: bool,
    /// Whether it will run, so that bit-fields can be found by reading them.
    pub runs: bool,
    /// Whether the optimiser can answer through constructors, as clang's does.
    pub folds: bool,
    /// Whether an initialiser can name the member that it sets.
    pub has_designators: bool,
    /// Whether access control is off and `final` is defined away.
    pub is_bent: bool,
    pub asks_vtables: bool,
    pub asks_heap: bool,
    pub pointer_size: u64,
}

/// A group of questions about one type, which stand or fall together when the compiler refuses one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Topic {
    Name,
    Members,
    BitFields,
    BitFieldTypes,
    Bases,
    VirtualBases,
    Vtable,
}

/// The number of an entry in [`Code::owners`].
pub(crate) type Owner = usize;

/// Lines of code, each run of them under a marker that names its owner.
#[derive(Debug, Default)]
pub(crate) struct Lines {
    pub lines: Vec<(Option<Owner>, String)>,
}

impl Lines {
    pub fn push(&mut self, owner: Owner, line: String) {
        self.lines.push((Some(owner), line));
    }
}

/// A constructor that the optimiser evaluates.
#[derive(Debug)]
pub(crate) enum Fold {
    /// Finds the bit-field of this window.
    Bits { window: usize, arguments: String },
    /// Gives this value.
    Vbptr { value: usize, arguments: String },
}

#[derive(Debug, Default)]
pub(crate) struct Code {
    pub owners: Vec<(TypeId, Topic)>,
    /// Every name that the questions use, and so that must not be a macro.
    pub identifiers: FxHashSet<String>,
    pub declarations: Lines,
    /// One line for each subject's size and alignment, and one for each value.
    pub sizes: Lines,
    pub values: Lines,
    pub readers: Lines,
    pub images: Lines,
    pub folds: Vec<(Owner, Fold)>,
    pub helpers: Lines,
}
