//! The driver for clang, which is also inside Apple's compiler and zig's.

use std::path::Path;

use super::driver::{Abilities, Driver, DumpedClass, DumpedField, KEEPS_PATHS};
use super::identity::{Identity, System};
use super::recipe::Recipe;
use super::zig;
use crate::model::{Note, own_name};

const IMPORTING: [&str; 2] = ["-fmodule-file=", "-fprebuilt-module-path="];

pub(super) struct Clang;

/// From `BYTE` or `BYTE:FIRST-LAST`, and `TYPE NAME`.
fn field<'a>(place: &str, text: &'a str) -> Option<DumpedField<'a>> {
    let name = text.rsplit(' ').next().filter(|name| !name.is_empty() && !name.ends_with(')'))?;
    let (offset, range) = place.split_once(':').unwrap_or((place, ""));
    let offset: u64 = offset.parse().ok()?;
    let bits = range.split_once('-').and_then(|(first, last)| {
        let (first, last): (u64, u64) = (first.parse().ok()?, last.parse().ok()?);
        Some((offset.checked_mul(8)? + first, last.checked_sub(first)? + 1))
    });
    Some(DumpedField { name, offset, bits })
}

fn is_apples(identity: &Identity) -> bool {
    identity.defines("__apple_build_version__")
}

impl Driver for Clang {
    fn version(&self, identity: &Identity) -> [u64; 3] {
        ["__clang_major__", "__clang_minor__", "__clang_patchlevel__"]
            .map(|name| identity.number(name).unwrap_or(0))
    }

    fn outdated_by(&self, identity: &Identity) -> Option<&'static str> {
        // Before LLVM 12 it ignores `-fno-eliminate-unused-debug-types`. Apple counts its own way.
        let (oldest, name) = if is_apples(identity) { (13, "Xcode 13") } else { (12, "clang 12") };
        (self.version(identity)[0] < oldest).then_some(name)
    }

    fn aim_flags(&self, identity: &Identity, recipe: &Recipe) -> Vec<String> {
        if identity.is_zig() {
            return zig::aim_flags(recipe);
        }
        [&[format!("--target={}", recipe.triple)], &recipe.flags[..]].concat()
    }

    fn support_flags(&self, identity: &Identity) -> &'static [&'static str] {
        if identity.is_zig() { &["-fno-sanitize=undefined"] } else { &[] }
    }

    fn passes_linker_options(&self, identity: &Identity) -> bool {
        !identity.is_zig()
    }

    fn modules_flag(&self, identity: &Identity) -> Option<&'static str> {
        is_apples(identity).then_some("-fcxx-modules")
    }

    fn links_statically(&self, identity: &Identity) -> bool {
        // Of glibc, zig has only the names.
        !(identity.is_zig() && identity.defines("__GLIBC__"))
    }

    fn note(&self, identity: &Identity) -> Option<Note> {
        let is_bare = identity.system() == System::Other && !identity.defines("__unix__");
        let has_wide_enums = identity.number("__ARM_SIZEOF_MINIMAL_ENUM") == Some(4);
        (is_bare && has_wide_enums && identity.defines("__arm__")).then_some(Note::ClangEnums)
    }

    fn quiet_flags(&self) -> &'static [&'static str] {
        &["-Wno-everything", "-ferror-limit=0", "-Qunused-arguments"]
    }

    fn debug_flags(&self, identity: &Identity) -> Vec<&'static str> {
        let mut flags = vec!["-gdwarf-4", "-g2", "-fno-eliminate-unused-debug-types"];
        flags.extend(["-fstandalone-debug", "-fno-debug-types-section", "-gno-split-dwarf"]);
        flags.push(KEEPS_PATHS);
        // The default for Apple's newer systems leaves a template's arguments out of its name.
        let knows_flag = self.version(identity)[0] >= if is_apples(identity) { 15 } else { 14 };
        flags.extend(knows_flag.then_some("-gno-simple-template-names"));
        // Strings in place save a relocation each.
        if !is_apples(identity) {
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
                } else {
                    class.fields.extend(field(offset.trim(), own));
                }
            }
            None
        }
        dump.split("*** Dumping AST Record Layout").filter_map(class).collect()
    }

    fn abilities(&self, identity: &Identity) -> Abilities {
        let imports = |word: &String| IMPORTING.iter().any(|flag| word.starts_with(flag));
        Abilities {
            folds_constructors: true,
            has_cxx_designators: true,
            has_builtin_addressof: true,
            describes_imports: match identity.front_end.iter().any(imports) {
                true => &["-Xclang", "-building-pch-with-obj"],
                false => &[],
            },
            // zig reads each included file again, for its cache.
            includes_pipes: !identity.is_zig(),
            confuses_bit_fields: self.version(identity)[0] < 16,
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
