//! Headers for targets that have none here.

use std::path::{Path, PathBuf};

use askama::Template;

use super::compilation::Compilation;
use crate::context::Context;
use crate::error::Result;
use crate::model::{Language, Target};
use crate::toolchain::{System, Toolchain};

const C_HEADERS: &str = "assert.h ctype.h errno.h fenv.h float.h inttypes.h limits.h locale.h \
    malloc.h math.h memory.h \
                         setjmp.h signal.h stdarg.h stddef.h stdint.h stdio.h stdlib.h string.h \
                         time.h wchar.h wctype.h";

/// The macros as MinGW's headers expect them. An empty value undefines one.
const MINGW_MACROS: &[(&str, &str)] = &[
    ("_MSC_VER", ""),
    ("__GNUC__", "12"),
    ("__GNUC_MINOR__", "2"),
    ("__GNUG__", "12"),
    ("__MINGW32__", "1"),
    ("__MSVCRT__", "1"),
    ("__declspec", "__declspec"),
];

/// Types whose size the standard, or the compiler, fixes for every library.
pub(super) const FIXED_TYPES: &str = "size_t ptrdiff_t intptr_t uintptr_t intmax_t uintmax_t nullptr_t byte \
    wchar_t \
                           int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t";

/// What a job has added to its target's headers.
#[derive(Debug, Clone, Default)]
pub(super) struct StandIns {
    has_freestanding: bool,
    /// The folders of a library that stands in for Microsoft's.
    pub borrowed: Vec<PathBuf>,
}

#[derive(Template)]
#[template(path = "headers/freestanding.hpp", escape = "none")]
struct Freestanding<'a> {
    name: &'a str,
    c_header: &'a str,
    exports: Vec<&'a str>,
}

#[derive(Template)]
#[template(path = "headers/borrowed.h", escape = "none")]
struct Borrowed<'a> {
    name: &'a str,
    macros: Vec<(&'static str, &'static str)>,
}

impl StandIns {
    /// Supplies the missing `header` if we can, and tells whether to try again.
    pub fn supply(
        &mut self,
        header: &str,
        compilation: &mut Compilation,
        context: &Context,
    ) -> Result<bool> {
        let Compilation { toolchain, workspace, .. } = compilation;
        let integers: Vec<&str> =
            FIXED_TYPES.split_whitespace().filter(|name| name.contains("int")).collect();
        let freestanding = [
            Freestanding { name: "cstdint", c_header: "stdint.h", exports: integers },
            Freestanding {
                name: "cstddef",
                c_header: "stddef.h",
                exports: vec!["size_t", "ptrdiff_t"],
            },
            Freestanding { name: "cstdarg", c_header: "stdarg.h", exports: vec!["va_list"] },
            Freestanding { name: "climits", c_header: "limits.h", exports: Vec::new() },
            Freestanding { name: "cfloat", c_header: "float.h", exports: Vec::new() },
        ];
        // A gcc with no C library keeps its own <stdint.h> under another name.
        let is_ours = freestanding.iter().any(|ours| ours.name == header)
            || (header == "stdint.h" && toolchain.driver().freestanding_stdint().is_some());
        if is_ours && !self.has_freestanding && !toolchain.is_host {
            for ours in &freestanding {
                workspace.write(&format!("freestanding/{}", ours.name), ours.to_string())?;
            }
            if let Some(text) = toolchain.driver().freestanding_stdint() {
                workspace.write("freestanding/stdint.h", text)?;
            }
            toolchain.add_flags([
                "-idirafter".to_owned(),
                workspace.path("freestanding").display().to_string(),
            ]);
            self.has_freestanding = true;
            return Ok(true);
        }
        if toolchain.system() == System::Msvc && self.borrowed.is_empty() {
            return self.borrow_from_mingw(header, compilation, context);
        }
        Ok(false)
    }

    /// A program that includes `<iostream>` only to print can then still be measured.
    fn borrow_from_mingw(
        &mut self,
        header: &str,
        compilation: &mut Compilation,
        context: &Context,
    ) -> Result<bool> {
        let Compilation { toolchain, workspace, preamble, .. } = compilation;
        let mingw = Target { triple: "x86_64-w64-mingw32".to_owned(), ..Target::default() };
        let Ok(mingw) = Toolchain::find(&mingw, Language::Cxx, &[], context) else {
            return Ok(false);
        };
        let folders: Vec<PathBuf> = mingw
            .identity
            .include_path
            .iter()
            .filter_map(|folder| folder.canonicalize().ok())
            .collect();
        let of_cxx: Vec<&PathBuf> = folders
            .iter()
            .filter(|folder| folder.iter().any(|part| part == "c++") && toolchain.language.is_cxx())
            .collect();
        let Some(of_c) = folders.iter().find(|folder| folder.join("_mingw.h").exists()) else {
            return Ok(false);
        };
        let cxx_headers = of_cxx
            .first()
            .and_then(|folder| folder.read_dir().ok())
            .into_iter()
            .flatten()
            .flatten();
        let mut names: Vec<String> = cxx_headers
            .filter(|entry| entry.path().is_file())
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        names.extend(C_HEADERS.split_whitespace().chain(["bits/stdc++.h"]).map(str::to_owned));
        if !names.iter().any(|name| name == header) {
            return Ok(false);
        }
        let is_64_bit = (toolchain.pointer_size() == 8).then_some(("__MINGW64__", "1"));
        let is_x86 = toolchain.identity.defines("_M_IX86").then_some(("_X86_", "1"));
        for name in &names {
            let macros: Vec<(&str, &str)> =
                MINGW_MACROS.iter().copied().chain(is_64_bit).chain(is_x86).collect();
            workspace.write(&format!("borrowed/{name}"), Borrowed { name, macros }.to_string())?;
        }
        let flag = |flag: &str, folder: &Path| [flag.to_owned(), folder.display().to_string()];
        let first = flag("-isystem", &workspace.path("borrowed")).into_iter();
        let paths = first
            .chain(of_cxx.iter().flat_map(|folder| flag("-isystem", folder)))
            .chain(flag("-idirafter", of_c));
        toolchain.add_flags(
            paths.chain(["-fgnuc-version=12", "-fno-ms-compatibility"].map(str::to_owned)),
        );
        preamble.splice(
            0..0,
            ["__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__", "__GNUG__"]
                .map(|name| format!("#undef {name}")),
        );
        self.borrowed = of_cxx.into_iter().chain([of_c]).cloned().collect();
        Ok(true)
    }
}
