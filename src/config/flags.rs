//! The grammar of gcc's and clang's flags: where each one ends, and what it is for.

use std::path::Path;

use super::text::read_text;
use crate::error::{Error, Result};
use crate::limits;
use crate::model::Language;

/// What a flag is for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// It may bear on a layout, as any flag that we do not know may.
    Source,
    /// It picks the processor or the ABI, which our own C must share.
    Machine,
    /// It picks the target's tools and libraries on this machine.
    Tools,
    /// It names headers, or where they lie.
    Search,
    /// It turns on modules or finds compiled ones.
    Modules,
    /// It includes a header before the source.
    Include,
    Precompiled,
    Language,
    /// It adds code that calls a library which a probe does not have.
    Instrument,
    /// It has a program write a profile as it runs, or the compiler read one.
    Profile,
    /// It names a library, an object or a folder of libraries.
    Library,
    /// It says how programs are linked and loaded.
    Linker,
    /// It chooses what is written, and where, or how the compiler complains.
    Output,
    /// A word that is no option and no option's value.
    Operand,
    /// It hands its value to a program behind the driver.
    Carries(Stage),
}

/// The program that reads a flag, in the order in which the driver passes flags on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Stage {
    Driver,
    Preprocessor,
    FrontEnd,
    Assembler,
    Linker,
}

/// What a flag's value is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Value {
    Text,
    Path,
    /// A file that is looked for in the working folder, and then along a search path.
    Searched,
}

/// In a row's names, `-c` stands alone and `-g*` is any word that starts so. `-I:` has its value
/// joined or in the next word. `--sysroot=` has it after the `=`, or in a next word that is no
/// option. The longest name that fits wins.
type Row = (Role, Value, &'static str);

#[rustfmt::skip]
const COMPILER: &[Row] = &[
    (Role::Source, Value::Text,
        "-D: -U: -A: -G: --define-macro= --undefine-macro= --assert= --param= --std= -undef \
         -Wno-* -Wwrite-strings -mthread-model= -target-feature: \
         -fexperimental-openacc-macro-override= -hlsl-entry= -object-file-name="),
    (Role::Source, Value::Path,
        "-fsanitize-ignorelist= -fsanitize-blacklist= -frandomize-layout-seed-file="),
    (Role::Source, Value::Searched, "-fplugin= -load= @*"),
    (Role::Machine, Value::Text,
        "-m16 -m31 -m32 -m64 -mx32 -march=* -mcpu=* -mtune=* -mmcu=* -mfpu=* -mfloat-abi=* \
         -mabi=* -meabi= -mthumb -marm -msoft-float -mhard-float -mbig-endian -mlittle-endian \
         -mbig -mlittle -EB -EL -mips* -mnan=* -mfp32 -mfp64 -mfpxx -m68* -mzarch -mesa -mv8plus \
         -mglibc -mmusl -muclibc -mbionic -mstrict-align -mno-strict-align -munaligned-access \
         -mno-unaligned-access -arch= -mtargetos=* -mmacos* -mios* -miphone* -mtvos* -mwatchos* \
         -darwin-target-variant= -darwin-target-variant-triple= -stdlib= --stdlib= -fuse-ld=* \
         -rtlib=* --rtlib= -unwindlib=* --unwindlib=*"),
    // A calling convention, where other values of `-mabi` pick the machine.
    (Role::Source, Value::Text, "-mabi=ms -mabi=sysv"),
    (Role::Tools, Value::Text,
        "--target= -target= -nostdlibinc -ccc-gcc-name= --gcc-triple= --no-default-config"),
    (Role::Tools, Value::Path,
        "--sysroot= -isysroot: -B: --prefix= --gcc-toolchain= -gcc-toolchain= --gcc-install-dir= \
         -ccc-install-dir= -resource-dir="),
    (Role::Tools, Value::Searched, "-specs= --specs= --config= --ld-path="),
    (Role::Search, Value::Path,
        "-I: -F: -isystem: -isystem-after: -iquote: -idirafter: -iframework: -iprefix: \
         -cxx-isystem: -stdlib++-isystem: -c-isystem: -internal-isystem: -ivfsoverlay: \
         -internal-externc-isystem: -vfsoverlay: -iapinotes-modules: -working-directory= \
         --include-directory= --include-directory-after= --include-prefix= --embed-dir="),
    (Role::Search, Value::Text,
        "-iwithprefix: -iwithprefixbefore: -iwithsysroot: -iframeworkwithsysroot: -imultilib: \
         -imultiarch: --include-with-prefix= --include-with-prefix-after= \
         --include-with-prefix-before="),
    (Role::Search, Value::Searched, "-imacros: --imacros="),
    (Role::Modules, Value::Text, "-fmodules -fmodules-ts -fcxx-modules -fmodule-mapper=*"),
    (Role::Modules, Value::Path,
        "-fmodule-file= -fmodule-map-file= -fprebuilt-module-path= -fmodules-user-build-path="),
    (Role::Include, Value::Searched, "-include: --include="),
    (Role::Precompiled, Value::Path, "-include-pch:"),
    (Role::Language, Value::Text, "-x: --language="),
    (Role::Instrument, Value::Text,
        "-mindirect-branch* -mfunction-return* -mretpoline* -mharden-sls* -mfentry* -mnop-mcount \
         -mrecord-mcount -mrecord-return -minstrument-return* -mprofile-kernel -mhotpatch* \
         -fpatchable-function-entry* -finstrument-function* -fxray-* -fsanitize-coverage* \
         -fsanitize=fuzzer* -mstack-protector-guard* -fsplit-stack"),
    (Role::Profile, Value::Text,
        "-p -pg -fprofile-generate* -fprofile-instr-generate* -fcs-profile-generate*"),
    (Role::Profile, Value::Path, "-fprofile-use=* -fprofile-instr-use=*"),
    (Role::Library, Value::Path, "-L: --library-directory="),
    (Role::Library, Value::Text, "-l:"),
    (Role::Linker, Value::Text, "-static* -shared-libgcc"),
    // What is made, and the steps that make it.
    (Role::Output, Value::Text,
        "-o: --output= --output-pch=* -c -S -E -v -H -P -C -CC -Q -- -### --compile --assemble \
         --preprocess --precompile --verbose --trace-includes -pipe -fsyntax-only -emit-* -ast-* \
         -wrapper= -flto* -ffat-lto-objects -fthin* -fwhole-program* -fsplit-lto-unit \
         -fvirtual-function-elimination -fembed-bitcode* -fsanitize=cfi* -fsanitize-cfi-* \
         -mllvm: -mmlir: -fpass-plugin=* -fpch-* -fno-validate-pch -fmodule-only -fmodule-header* \
         -T: -u: -z: -e: -b: -J: -undefined= -framework= -rpath= -shared -Xoffload-linker: \
         -Xopenmp-target: -fpreprocessed -fdirectives-only \
         -Xcuda-fatbinary: -Xcuda-ptxas: -Hd: -Hf: -Xf: -fintrinsic-modules-path="),
    // Files on the side.
    (Role::Output, Value::Text,
        "-M* -MF: -MT: -MQ: -MJ: --write-dependencies --write-user-dependencies --dependencies \
         --user-dependencies -dependency-file= -dependency-dot= -module-dependency-dir= -fdeps-* \
         -header-include-file= -save-* --save-* -aux-info= -d* --dump= -dumpbase= --dumpbase= \
         -dumpbase-ext= --dumpbase-ext= -dumpdir= --dumpdir= -dsym-dir= -fdump-* -fopt-info* \
         -fsave-optimization-record* -foptimization-record-* -opt-record-file= -fcallgraph-info* \
         -opt-record-format= -opt-record-passes= -fstack-usage -stack-usage-file= -ftime-* \
         -time* -stats-file=* -fproc-stat-report* -fcrash-diagnostics* -fcompare-debug* \
         -serialize-diagnostics= --serialize-diagnostics= -serialize-diagnostic-file= \
         -diagnostic-log-file= -index-store-path= -index-unit-output-path= -fmodule-output* \
         -gen-cdb-fragment-path= -fmodules-cache-path=* -as-secure-log-file= \
         --analyze --analyzer-output= -Xanalyzer: -fanalyzer* -ccc-arcmt-migrate= \
         -ccc-objcmt-migrate= -arcmt-migrate-report-output= -fcodegen-data-* -fixit* \
         -extract-api* --symbol-graph-dir=* -femit-symbol-graph -fltrans* -fresolution=*"),
    // The rest of profiling and coverage, which defines no macro.
    (Role::Output, Value::Text,
        "--profile --coverage -coverage* -fprofile* -fauto-profile* \
         -fmemory-profile* -ftest-coverage -fcoverage-* -fcondition-coverage -fpath-coverage \
         -fbranch-probabilities -fcreate-profile -forder-file-instrumentation"),
    // Debug info and diagnostics, which we choose ourselves.
    (Role::Output, Value::Text,
        "-g* --debug* -fdebug-prefix-map=* -ffile-prefix-map=* -fdebug-compilation-dir= \
         -ffile-compilation-dir=* -femit-struct-debug* -fuse-ctor-homing -split-dwarf-file= \
         -split-dwarf-output= -W* -R* -pedantic* --pedantic* -fdiagnostics-* -fcolor-diagnostics \
         -fdiagnostics-format= -fmessage-length=* -fmax-errors=* -ferror-limit= -verify* \
         -fno-show-source-location"),
    (Role::Carries(Stage::Preprocessor), Value::Text, "-Wp,* -Xpreprocessor:"),
    (Role::Carries(Stage::FrontEnd), Value::Text, "-Xclang: -Xclang=*"),
    (Role::Carries(Stage::Assembler), Value::Text, "-Wa,* -Xassembler: --for-assembler="),
    (Role::Carries(Stage::Linker), Value::Text, "-Wl,* -Xlinker: --for-linker="),
];

/// The driver makes up the value of these, but past the driver they take one.
const PREPROCESSOR: &[Row] = &[(Role::Output, Value::Text, "-MD: -MMD:")];

/// All else that the assembler and the linker take is output. Inline assembly may need these.
const ASSEMBLER: &[Row] = &[
    (Role::Source, Value::Text, "-m* -A* -EB -EL --32 --64 --x32 --defsym= --alternate"),
    (Role::Search, Value::Path, "-I:"),
];
const LINKER: &[Row] =
    &[(Role::Linker, Value::Text, "-rpath= --rpath= -rpath-link= --dynamic-linker= -L:")];

/// Response files may name others, and so themselves.
const RESPONSE_FILES: usize = 64;

/// One option with its value.
#[derive(Debug, Clone)]
pub(crate) struct Flag {
    /// Its name as it was written, with any `=`.
    pub name: String,
    pub value: String,
    pub role: Role,
    pub kind: Value,
    pub stage: Stage,
    is_separate: bool,
}

impl Flag {
    /// Reads the flag that starts at `word`.
    fn read(word: &str, rest: &mut &[String], stage: Stage) -> Flag {
        let (tables, unknown): (&[&[Row]], Role) = match stage {
            Stage::Assembler => (&[ASSEMBLER], Role::Output),
            Stage::Linker => (&[LINKER], Role::Output),
            Stage::Preprocessor => (&[COMPILER, PREPROCESSOR], Role::Source),
            _ => (&[COMPILER], Role::Source),
        };
        let next = rest.first().map(String::as_str);
        // The next word is a flag for one architecture only.
        if let Some(inner) =
            next.filter(|next| word.starts_with("-Xarch_") && !next.starts_with("-Xarch_"))
        {
            *rest = &rest[1..];
            let role = match Flag::read(inner, &mut &[][..], stage).role {
                Role::Source | Role::Machine | Role::Search | Role::Include => Role::Source,
                _ => Role::Output,
            };
            let (name, value) = (word.to_owned(), inner.to_owned());
            return Flag { name, value, role, kind: Value::Text, stage, is_separate: true };
        }
        let best = |word: &str| {
            let rows = tables.iter().flat_map(|table| table.iter());
            rows.flat_map(|&(role, kind, names)| {
                names.split(' ').filter_map(move |name| Some((fit(name, word, next)?, role, kind)))
            })
            .max_by_key(|((length, _), ..)| *length)
        };
        // gcc reads an unknown `--name` as `-fname`.
        let respelt = || best(&format!("-f{}", word.strip_prefix("--")?));
        let ((length, is_separate), role, kind) =
            best(word).or_else(respelt).unwrap_or_else(|| match (stage, word.starts_with('-')) {
                (Stage::Driver, false) if is_library(word) => {
                    ((0, false), Role::Library, Value::Path)
                }
                (Stage::Driver, false) => ((0, false), Role::Operand, Value::Text),
                _ => ((word.len(), false), unknown, Value::Text),
            });
        let (name, joined) = word.split_at(length);
        let separate = if is_separate { rest.split_off_first() } else { None };
        let value = separate.map_or(joined, String::as_str).to_owned();
        Flag { name: name.to_owned(), value, role, kind, stage, is_separate }
    }

    /// The words that give it to the driver.
    pub fn words(&self) -> Vec<String> {
        let own = if self.is_separate {
            vec![self.name.clone(), self.value.clone()]
        } else {
            vec![format!("{}{}", self.name, self.value)]
        };
        let (list, single) = match self.stage {
            Stage::Driver => return own,
            Stage::Preprocessor => (Some("-Wp"), "-Xpreprocessor"),
            Stage::FrontEnd => (None, "-Xclang"),
            Stage::Assembler => (Some("-Wa"), "-Xassembler"),
            Stage::Linker => (Some("-Wl"), "-Xlinker"),
        };
        match list.filter(|_| !own.iter().any(|word| word.contains(','))) {
            Some(list) => vec![format!("{list},{}", own.join(","))],
            None => own.into_iter().flat_map(|word| [single.to_owned(), word]).collect(),
        }
    }

    /// The language that it states, if it is `-x`.
    pub fn language(&self) -> Option<Result<Language>> {
        let name = self.value.trim_end_matches("-header").trim_end_matches("-module");
        (self.role == Role::Language && name != "none").then(|| name.parse())
    }

    /// Whether the standard that it picks is one of C++, if it is `-std`.
    pub fn is_cxx_standard(&self) -> Option<bool> {
        let is_standard = self.name.starts_with("-std=") || self.name.starts_with("--std");
        (is_standard && self.role == Role::Source)
            .then(|| self.name.contains("++") || self.value.contains("++"))
    }
}

/// If `word` is the option that `pattern` describes: the length of its name, and whether its value
/// is the `next` word.
fn fit(pattern: &str, word: &str, next: Option<&str>) -> Option<(usize, bool)> {
    let name = pattern.strip_suffix(['*', ':', '=']).unwrap_or(pattern);
    match (&pattern[name.len()..], word.strip_prefix(name)?) {
        (":", "") => Some((name.len(), next.is_some())),
        ("=", "") => Some((name.len(), next.is_some_and(|next| !next.starts_with('-')))),
        ("=", joined) => joined.starts_with('=').then_some((name.len() + 1, false)),
        ("", joined) if !joined.is_empty() => None,
        _ => Some((name.len(), false)),
    }
}

fn is_library(word: &str) -> bool {
    let unversioned = word.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit());
    let suffixes = [".a", ".o", ".obj", ".lib", ".dylib"];
    unversioned.ends_with(".so") || suffixes.iter().any(|suffix| word.ends_with(suffix))
}

/// The flags in `words`. Those for a later stage come last, as the driver passes them.
pub(crate) fn parse(words: &[String]) -> Vec<Flag> {
    let read_all = |mut words: &[String], stage| {
        let mut flags = Vec::new();
        while let Some(word) = words.split_off_first() {
            match word.strip_prefix("-fsanitize=") {
                // Its names differ in role.
                Some(names) => flags.extend(
                    names
                        .split(',')
                        .map(|name| Flag::read(&format!("-fsanitize={name}"), &mut words, stage)),
                ),
                None => flags.push(Flag::read(word, &mut words, stage)),
            }
        }
        flags
    };
    let mut flags = read_all(words, Stage::Driver);
    for stage in [Stage::Preprocessor, Stage::FrontEnd, Stage::Assembler, Stage::Linker] {
        let mut carried = Vec::new();
        for flag in flags.extract_if(.., |flag| flag.role == Role::Carries(stage)) {
            let is_list = flag.name.ends_with(',');
            carried.extend(flag.value.split(|c| is_list && c == ',').map(str::to_owned));
        }
        flags.extend(read_all(&carried, stage));
    }
    flags
}

/// The words of those `flags` that are `wanted`.
pub(crate) fn words(flags: &[Flag], wanted: impl Fn(&Flag) -> bool) -> Vec<String> {
    flags.iter().filter(|flag| wanted(flag)).flat_map(Flag::words).collect()
}

/// Replaces each `@FILE`, which counts from `folder`, by the words in it.
pub(crate) fn expand(arguments: &[String], folder: &Path) -> Result<Vec<String>> {
    let mut pending: Vec<String> = arguments.iter().rev().cloned().collect();
    let (mut words, mut files) = (Vec::new(), 0);
    while let Some(word) = pending.pop() {
        let carried = word.strip_prefix("-Wp,@").filter(|file| !file.contains(','));
        let Some(file) = word.strip_prefix('@').or(carried).map(|file| folder.join(file)) else {
            words.push(word);
            continue;
        };
        files += 1;
        if files > RESPONSE_FILES {
            let message = format!("the flags read more than {RESPONSE_FILES} response files");
            return Err(Error::Limit(message));
        }
        // CMake names a module map for every C++20 source, and writes it only as it builds.
        if file.exists() || file.extension().is_none_or(|extension| extension != "modmap") {
            for inner in response_words(&read_text(&file, limits::SOURCE_BYTES)?).into_iter().rev()
            {
                pending.push(inner);
                pending.extend(carried.map(|_| "-Xpreprocessor".to_owned()));
            }
        }
    }
    Ok(words)
}

/// Unlike a shell, compilers know no comments there, and a backslash escapes inside any quotes.
fn response_words(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut characters = text.trim_start_matches('\u{feff}').chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => word.get_or_insert_default().extend(characters.next()),
            _ if quote == Some(character) => quote = None,
            '"' | '\'' if quote.is_none() => quote = Some(character),
            _ if quote.is_none() && character.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.into_iter().chain(word).collect()
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    fn kept(line: &str) -> String {
        let given: Vec<String> = line.split(' ').map(str::to_owned).collect();
        words(&parse(&given), |flag| flag.role != Role::Output).join(" ")
    }

    #[test]
    fn values_go_with_their_options_at_every_stage() {
        for (given, left) in [
            ("-c -o a.o -MD -MF a.d -gz -I -gen -m32 -D -o -O2", "-I -gen -m32 -D -o -O2"),
            ("-Wp,-MMD,a.d,-DA -UA -Xpreprocessor -MF -Xpreprocessor a.d", "-UA -Wp,-DA"),
            ("-Wa,-a,-alms=a.lst,-mbig-obj -Xassembler --MD -Xassembler a.d", "-Wa,-mbig-obj"),
            ("-Xclang -dependency-file -O1 -Xclang a.d -Xclang=-DA", "-O1 -Xclang -DA"),
            ("-fsanitize=cfi-icall,address -undef -u main", "-fsanitize=address -undef"),
            ("-meabi -o a.o -meabi gnu --dump-tree-all=a.txt", "-meabi -meabi gnu"),
        ] {
            assert_eq!(kept(given), left);
        }
    }

    #[test]
    fn response_files_are_split_as_compilers_split_them() {
        let words = response_words("-DA=#1 #x\r\n'a \\'b' \"c\"d\\ e");
        assert_eq!(words, ["-DA=#1", "#x", "a 'b", "cd e"]);
    }

    /// Each option that `compiler` lists, with the word after it.
    fn listed(compiler: &str, help: &str) -> Vec<(String, String)> {
        let output = Command::new(compiler).arg(help).env("LC_ALL", "C").output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        let rows = text.lines().filter(|line| line.starts_with("  -")).map(|line| {
            let mut words = line.trim().split(' ').map(str::to_owned);
            (words.next().unwrap(), words.next().unwrap_or_default())
        });
        rows.collect()
    }

    fn assert_take_a_value(options: Vec<String>) {
        assert!(options.len() > 30, "{options:?}");
        let stands_alone = |option: &&String| parse(&[option.to_string(), "v".into()]).len() > 1;
        assert_eq!(options.iter().filter(stands_alone).collect::<Vec<_>>(), [""; 0]);
    }

    #[test]
    fn options_that_gcc_lists_with_a_separate_value_take_one() {
        // These take one only past the driver, or are Ada's.
        let others = ["-MD", "-MMD", "--write-dependencies", "--write-user-dependencies", "-gnatO"];
        let names = listed("gcc", "--help=separate").into_iter().map(|(name, _)| name);
        let names = names.map(|name| name.split('<').next().unwrap().to_owned());
        assert_take_a_value(
            names.filter(|name| !name.ends_with('=') && !others.contains(&&**name)).collect(),
        );
    }

    #[test]
    #[ignore = "needs clang-19"]
    fn options_that_clang_lists_with_a_separate_value_take_one() {
        let rows = listed("clang-19", "--help-hidden").into_iter();
        let rows = rows.filter(|(name, next)| next.starts_with('<') && !name.contains('<'));
        assert_take_a_value(rows.map(|(name, _)| name).collect());
    }
}
