//! What differs between families of compilers.

use std::path::Path;

use super::identity::Identity;
use super::recipe::Recipe;
use crate::model::Note;

/// Overrides any renaming of files by a wrapper, under which no type would be the source's own.
pub(super) const KEEPS_PATHS: &str = "-fdebug-prefix-map=/=/";

/// A record, as a compiler's dump has it. Compilers spell scopes and arguments differently there,
/// so names have neither.
#[derive(Default)]
pub(crate) struct DumpedClass<'a> {
    pub name: &'a str,
    pub size: u64,
    pub virtual_bases: Vec<(&'a str, u64)>,
    pub own_vbptr: Option<u64>,
    /// Its own fields that have names, if the dump lists them.
    pub fields: Vec<DumpedField<'a>>,
}

#[derive(PartialEq)]
pub(crate) struct DumpedField<'a> {
    pub name: &'a str,
    pub offset: u64,
    /// A bit-field's first bit and its width.
    pub bits: Option<(u64, u64)>,
}

/// What one compiler can do for a probe.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Abilities {
    /// Its optimiser evaluates constructors, and stores what they write in the object file.
    pub folds_constructors: bool,
    /// An initialiser in C++ can name the member that it sets.
    pub has_cxx_designators: bool,
    pub has_builtin_addressof: bool,
    /// `_Alignof` never gives more than this unasked, although types are placed at more.
    pub alignof_ceiling: Option<u64>,
    /// The flags under which it writes the debug info of all types, and no code.
    pub skips_code: &'static [&'static str],
    /// The flag that keeps it from resolving the links in the paths of system headers, if it does.
    pub keeps_header_links: Option<&'static str>,
    /// A source may include its standard input, though that is a pipe.
    pub includes_pipes: bool,
    /// Its debug info takes a member for a bit-field just where its size is not its type's.
    pub confuses_bit_fields: bool,
    /// The flags without which it leaves imported types to the debug info of their own module.
    pub describes_imports: &'static [&'static str],
    /// The flag that names a list of compiled modules, if it takes them so.
    pub module_mapper: Option<&'static str>,
}

/// The flags and habits of one family of compilers.
pub(crate) trait Driver: Sync {
    fn version(&self, identity: &Identity) -> [u64; 3];

    /// The oldest release that serves, if this one is older and would lose types without a word.
    fn outdated_by(&self, identity: &Identity) -> Option<&'static str>;

    /// The flags that point it at a target.
    fn aim_flags(&self, identity: &Identity, recipe: &Recipe) -> Vec<String>;

    /// The flags that undo what it adds to every program unasked.
    fn support_flags(&self, identity: &Identity) -> &'static [&'static str];

    /// Whether it lets us give its linker any option. If not, it prints that linker's command under
    /// `-v`, and runs the linker as a subcommand.
    fn passes_linker_options(&self, identity: &Identity) -> bool;

    fn links_statically(&self, identity: &Identity) -> bool;

    /// The flag that turns C++20 modules on, where the standard alone does not.
    fn modules_flag(&self, identity: &Identity) -> Option<&'static str>;

    /// What to know of every layout that it gives.
    fn note(&self, identity: &Identity) -> Option<Note>;

    /// The flags under which it says nothing but errors, and gives all of those.
    fn quiet_flags(&self) -> &'static [&'static str];

    /// The flags under which its debug info describes every type, used or not.
    fn debug_flags(&self, identity: &Identity) -> Vec<&'static str>;

    /// The flags under which it dumps its class layouts, to `file` or else to standard output.
    fn dump_flags(&self, identity: &Identity, file: &Path) -> Vec<String>;

    fn read_dump<'a>(&self, dump: &'a str) -> Vec<DumpedClass<'a>>;

    fn abilities(&self, identity: &Identity) -> Abilities;

    /// What stands for `<stdint.h>` on a target with no C library, unless it brings its own.
    fn freestanding_stdint(&self) -> Option<&'static str>;

    /// Lines that hide the parts of Objective-C that it lacks, and that do not bear on layout.
    fn objc_shims(&self) -> &'static [&'static str];
}
