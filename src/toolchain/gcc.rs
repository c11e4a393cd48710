//! The driver for gcc.

use std::path::Path;

use super::driver::{Abilities, Driver, DumpedClass, KEEPS_PATHS};
use super::identity::Identity;
use super::recipe::Recipe;
use super::triples::architecture;
use crate::model::{Note, own_name};

pub(super) struct Gcc;

impl Driver for Gcc {
    fn version(&self, identity: &Identity) -> [u64; 3] {
        ["__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__"]
            .map(|name| identity.number(name).unwrap_or(0))
    }

    fn outdated_by(&self, _: &Identity) -> Option<&'static str> {
        None
    }

    fn aim_flags(&self, identity: &Identity, recipe: &Recipe) -> Vec<String> {
        // A gcc for another processor would refuse them, and so hide that it is the wrong one.
        let is =
            |processor: &str, name| recipe.triple.starts_with(processor) && identity.defines(name);
        let fits = is("arm", "__arm__")
            || is("thumb", "__arm__")
            || is("aarch64", "__aarch64__")
            || is("riscv", "__riscv")
            || architecture(&recipe.triple) == architecture(&identity.machine);
        if fits { [&recipe.flags[..], &recipe.gcc_flags].concat() } else { Vec::new() }
    }

    fn support_flags(&self, _: &Identity) -> &'static [&'static str] {
        &[]
    }

    fn passes_linker_options(&self, _: &Identity) -> bool {
        true
    }

    fn modules_flag(&self, identity: &Identity) -> Option<&'static str> {
        (!identity.defines("__cpp_modules")).then_some("-fmodules-ts")
    }

    fn links_statically(&self, _: &Identity) -> bool {
        true
    }

    fn note(&self, _: &Identity) -> Option<Note> {
        None
    }

    fn quiet_flags(&self) -> &'static [&'static str] {
        &["-w", "-fmax-errors=0", "-pipe"]
    }

    fn debug_flags(&self, identity: &Identity) -> Vec<&'static str> {
        let mut flags = match self.version(identity)[0] {
            // Before DWARF 5, gcc says nothing of `_Atomic`. Strings in place save the assembler a
            // label and a relocation each.
            8.. => vec!["-gdwarf-5", "-fno-merge-debug-strings", "-gno-column-info"],
            7 => vec!["-gdwarf-5"],
            _ => vec!["-gdwarf-4"],
        };
        flags.extend(["-g2", "-fno-eliminate-unused-debug-types", "-fno-debug-types-section"]);
        flags.extend(["-femit-struct-debug-detailed=any", "-gno-split-dwarf", KEEPS_PATHS]);
        flags.extend(identity.defines("__cplusplus").then_some("-femit-class-debug-always"));
        flags
    }

    fn dump_flags(&self, identity: &Identity, file: &Path) -> Vec<String> {
        let dump = if self.version(identity)[0] < 8 { "class-hierarchy" } else { "lang-class" };
        vec![format!("-fdump-{dump}={}", file.display())]
    }

    fn read_dump<'a>(&self, dump: &'a str) -> Vec<DumpedClass<'a>> {
        fn class(paragraph: &str) -> Option<DumpedClass<'_>> {
            let mut lines = paragraph.trim_start().lines();
            let name = own_name(lines.next()?.strip_prefix("Class ")?);
            let size =
                lines.next()?.trim().strip_prefix("size=")?.split(' ').next()?.parse().ok()?;
            // `NAME (ADDRESS) OFFSET [empty] virtual`, which gcc 9 and older indent.
            let bases = lines.filter_map(|line| line.strip_suffix(" virtual")?.rsplit_once(" (0x"));
            let bases = bases.map(|(name, rest)| {
                Some((own_name(name.trim_start()), rest.split(' ').nth(1)?.parse().ok()?))
            });
            Some(DumpedClass {
                name,
                size,
                virtual_bases: bases.collect::<Option<_>>()?,
                ..DumpedClass::default()
            })
        }
        dump.split("\n\n").filter_map(class).collect()
    }

    fn abilities(&self, identity: &Identity) -> Abilities {
        let major = self.version(identity)[0];
        Abilities {
            folds_constructors: false,
            includes_pipes: true,
            describes_imports: &[],
            confuses_bit_fields: false,
            module_mapper: Some("-fmodule-mapper="),
            has_cxx_designators: major >= 8,
            has_builtin_addressof: major >= 7,
            skips_code: if major >= 8 && identity.defines("__ELF__") {
                // The old way to compress leaves no mark on the names of these sections.
                &["-flto", "-fno-fat-lto-objects", "-Wa,--nocompress-debug-sections"]
            } else {
                &[]
            },
            keeps_header_links: (major >= 5).then_some("-fno-canonical-system-headers"),
            alignof_ceiling: identity.number("__BIGGEST_ALIGNMENT__"),
        }
    }

    fn freestanding_stdint(&self) -> Option<&'static str> {
        Some("#include <stdint-gcc.h>\n")
    }

    fn objc_shims(&self) -> &'static [&'static str] {
        &["#define autoreleasepool synchronized(nil)", "#define __bridge"]
    }
}
