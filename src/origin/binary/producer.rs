//! The compiler that a binary names.

use crate::model::{Compiler, Family, Language};

/// The compilers of a program's units, the most used first, each with the flags that all its units
/// share.
pub(super) fn compilers<'a>(units: impl Iterator<Item = (&'a str, Language)>) -> Vec<Compiler> {
    let mut found: Vec<(Compiler, usize)> = Vec::new();
    for run in Vec::from_iter(units).chunk_by(|a, b| a == b) {
        let new = compiler(run[0].0, run[0].1);
        let release = |own: &Compiler| (own.family, own.version.clone(), own.language);
        match found.iter_mut().find(|(known, _)| release(known) == release(&new)) {
            Some((known, count)) => {
                known.flags.retain(|flag| new.flags.contains(flag));
                *count += run.len();
            }
            None => found.push((new, run.len())),
        }
    }
    found.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    found.into_iter().map(|(compiler, _)| compiler).collect()
}

/// Reads a producer string, such as `GNU C17 12.2.0 -g -O2` or `Debian clang version 19.1.7`.
pub(super) fn compiler(producer: &str, language: Language) -> Compiler {
    let marks = [
        ("rustc version ", Family::Rustc),
        ("clang version ", Family::Clang),
        ("Apple LLVM version ", Family::Clang),
        ("Go cmd/compile go", Family::Go),
        ("Microsoft (R) ", Family::Msvc),
        ("GNU ", Family::Gcc),
    ];
    let known = marks.into_iter().find_map(|(mark, family)| {
        let mut words = producer.split_once(mark)?.1.split([' ', ';', ')']);
        Some((family, words.find(|word| word.starts_with(|c: char| c.is_ascii_digit()))?))
    });
    let (name, flags) = producer.split_at(producer.find(" -").unwrap_or(producer.len()));
    let (family, version) = known.unwrap_or((Family::Other, name));
    Compiler {
        family,
        version: version.to_owned(),
        language,
        flags: flags.split_whitespace().map(str::to_owned).collect(),
        ..Compiler::default()
    }
}
