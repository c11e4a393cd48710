//! The driver for clang.

use std::path::Path;

use super::driver::{Abilities, Driver, DumpedClass};
use super::identity::Identity;
use crate::model::own_name;

pub(super) struct Clang;

impl Driver for Clang {
    fn version(&self, identity: &Identity) -> [u64; 3] {
        ["__clang_major__", "__clang_minor__", "__clang_patchlevel__"]
            .map(|name| identity.number(name).unwrap_or(0))
    }

    fn quiet_flags(&self) -> &'static [&'static str] {
        &["-Wno-everything", "-ferror-limit=0", "-Qunused-arguments"]
    }

    fn debug_flags(&self, identity: &Identity) -> Vec<&'static str> {
        let mut flags = vec!["-gdwarf-4", "-g2", "-fno-eliminate-unused-debug-types"];
        flags.extend(["-fstandalone-debug", "-fno-debug-types-section"]);
        // Strings in place save a relocation each.
        if self.version(identity)[0] >= 11 && !identity.defines("__apple_build_version__") {
            flags.extend(["-mllvm", "-dwarf-inlined-strings=Enable"]);
        }
        flags
    }

    fn dump_flags(&self, _: &Identity, _: &Path) -> Vec<String> {
        vec!["-Xclang".to_owned(), "-fdump-record-layouts".to_owned()]
    }

    fn read_dump<'a>(&self, dump: &'a str) -> Vec<DumpedClass<'a>> {
        fn class(paragraph: &str) -> Option<DumpedClass<'_>> {
            let mut rows = paragraph.lines().filter_map(|line| line.split_once(" | "));
            let mut class =
                DumpedClass { name: own_name(rows.next()?.1), ..DumpedClass::default() };
            for (offset, text) in rows {
                if let Some(figures) = text.strip_prefix("[sizeof=") {
                    class.size = figures.split(',').next()?.parse().ok()?;
                    return Some(class);
                }
                // What lies inside a base or a member is indented further.
                let Some(own) = text.strip_prefix("  ").filter(|own| !own.starts_with(' ')) else {
                    continue;
                };
                let own = own.trim_end_matches(" (empty)");
                if let Some(base) = own
                    .strip_suffix(" (virtual base)")
                    .or(own.strip_suffix(" (primary virtual base)"))
                {
                    class.virtual_bases.push((own_name(base), offset.trim().parse().ok()?));
                } else if own.ends_with(" vbtable pointer)") {
                    class.own_vbptr = offset.trim().parse().ok();
                }
            }
            None
        }
        dump.split("*** Dumping AST Record Layout").filter_map(class).collect()
    }

    fn abilities(&self, _: &Identity) -> Abilities {
        Abilities {
            folds_constructors: true,
            has_cxx_designators: true,
            has_builtin_addressof: true,
            ..Abilities::default()
        }
    }

    fn freestanding_stdint(&self) -> Option<&'static str> {
        None
    }

    fn objc_shims(&self) -> &'static [&'static str] {
        &[]
    }
}
