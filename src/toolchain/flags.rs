//! Sorts the user's compiler flags.

use crate::model::Language;

/// Flags whose value is the next word.
const TAKES_VALUE: &[&str] = &[
    "-o",
    "-x",
    "-MF",
    "-MT",
    "-MQ",
    "-MJ",
    "-I",
    "-D",
    "-U",
    "-B",
    "-F",
    "-include",
    "-imacros",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-isysroot",
    "--sysroot",
    "-target",
    "-arch",
    "-Xclang",
    "-Xlinker",
    "-mllvm",
    "--param",
];

/// Flags that choose what the compiler writes or how it complains. None of them changes a layout.
const OUTPUT_FLAGS: &[&str] =
    &["-o", "-x", "-c", "-S", "-E", "-v", "-fsyntax-only", "-Wfatal-errors", "-emit-llvm"];
const OUTPUT_PREFIXES: &[&str] = &[
    "-M",
    "-pedantic",
    "-Werror",
    "-Wp,-M",
    "-save-temps",
    "-fdebug-prefix-map",
    "-ffile-prefix-map",
    "-fdebug-compilation-dir",
    "-ffile-compilation-dir",
    "-fdiagnostics-",
    "-fcolor-diagnostics",
    "-fmax-errors",
    "-ferror-limit",
    "-flto",
    "-femit-struct-debug",
    "-Wa,--compress-debug",
    "-fwhole-program",
    "-fvirtual-function-elimination",
];

/// Flags that our own C needs too, to link with the probe.
const ABI_PREFIXES: &[&str] = &[
    "-m",
    "--target",
    "-target",
    "-arch",
    "--sysroot",
    "-isysroot",
    "-B",
    "-EB",
    "-EL",
    "-fuse-ld",
    "--gcc-",
    "-specs",
    "--specs",
    "-stdlib=",
    "-nostdlibinc",
];

/// Each flag together with its value.
fn with_values(flags: &[String]) -> impl Iterator<Item = &[String]> {
    let mut rest = flags;
    std::iter::from_fn(move || {
        let length: usize = if TAKES_VALUE.contains(&rest.first()?.as_str()) { 2 } else { 1 };
        rest.split_off(..length.min(rest.len()))
    })
}

fn keep(flags: &[String], wanted: impl Fn(&str) -> bool) -> Vec<String> {
    with_values(flags).filter(|flag| wanted(&flag[0])).flatten().cloned().collect()
}

fn starts_with_any(flag: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| flag.starts_with(prefix))
}

/// The flags that may bear on a layout in `language`.
pub(super) fn for_layout(flags: &[String], language: Language) -> Vec<String> {
    keep(flags, |flag| {
        let is_debug = flag.starts_with("-g") && !flag.starts_with("-gcc-");
        let is_foreign_standard =
            flag.starts_with("-std=") && flag.contains("++") != language.is_cxx();
        !(is_debug
            || is_foreign_standard
            || OUTPUT_FLAGS.contains(&flag)
            || starts_with_any(flag, OUTPUT_PREFIXES))
    })
}

/// The flags that pick the machine, its ABI and its libraries.
pub(super) fn for_abi(flags: &[String]) -> Vec<String> {
    keep(flags, |flag| starts_with_any(flag, ABI_PREFIXES) && flag != "-mllvm")
}

/// The flags without those that include a file.
pub(super) fn without_includes(flags: &[String]) -> Vec<String> {
    keep(flags, |flag| !starts_with_any(flag, &["-include", "-imacros"]))
}

/// The flags that name nothing on this machine, and those of them that pick the ABI.
pub(crate) fn portable_flags(flags: &[String]) -> (Vec<String>, Vec<String>) {
    let local = [
        "-I",
        "-i",
        "-B",
        "-F",
        "--sysroot",
        "--target",
        "-target",
        "--gcc-",
        "-nostdlibinc",
        "-specs",
    ];
    let portable = keep(flags, |flag| !starts_with_any(flag, &local));
    let abi = for_abi(&portable);
    (portable, abi)
}

/// The language that `-x` sets, or that a C++ `-std` implies.
pub(crate) fn language_in_flags(flags: &[String]) -> Option<Language> {
    let named = |flag: &[String]| -> Option<Language> {
        let name = flag
            .get(1)
            .map_or(flag[0].strip_prefix("-x"), |value| (flag[0] == "-x").then_some(value))?;
        name.trim_end_matches("-header").parse().ok()
    };
    let is_cxx = flags.iter().any(|flag| flag.starts_with("-std=") && flag.contains("++"));
    with_values(flags).filter_map(named).last().or(is_cxx.then_some(Language::Cxx))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split(' ').map(str::to_owned).collect()
    }

    #[test]
    fn output_flags_go_with_their_values_and_values_are_not_read_as_flags() {
        let flags = words("-c -o a.o -MD -MF a.d -gz -I -gen -std=c++17 -m32 -D -o -O2");
        assert_eq!(for_layout(&flags, Language::C), words("-I -gen -m32 -D -o -O2"));
        assert_eq!(for_abi(&flags), words("-m32"));
        assert_eq!(language_in_flags(&flags), Some(Language::Cxx));
    }
}
