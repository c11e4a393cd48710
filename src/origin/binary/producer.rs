//! The compiler that a binary names.

use crate::model::{Compiler, Family, Language};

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
