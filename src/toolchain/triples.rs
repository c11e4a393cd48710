//! The spellings of a triple, and what two of them must share to name one target.

/// Words that say nothing of a target.
const VENDORS: &[&str] = &["unknown", "pc", "w64", "apple", "ibm", "sun", "none"];

/// A triple with its vendor left out and its architecture under one name.
pub(super) fn normalise(triple: &str) -> String {
    // After `linux`, `none` says that there is no C library.
    let triple =
        triple.to_lowercase().replace("x86-64", "x86_64").replace("linux-none", "linux-no");
    let mut parts = triple.split('-');
    let architecture = match parts.next().unwrap_or_default() {
        "amd64" | "x64" => "x86_64",
        "i386" | "i486" | "i586" | "x86" => "i686",
        "arm64" => "aarch64",
        "armv7a" | "armv7l" => "armv7",
        "riscv64gc" => "riscv64",
        "ppc" => "powerpc",
        "ppc64" => "powerpc64",
        "ppc64le" | "ppc64el" => "powerpc64le",
        "sparcv9" => "sparc64",
        other => other,
    };
    let rest = parts.filter(|part| !VENDORS.contains(part));
    std::iter::once(architecture).chain(rest).collect::<Vec<_>>().join("-")
}

/// The instruction set, its width and its byte order, without its version or extensions.
pub(super) fn architecture(triple: &str) -> String {
    let normal = normalise(triple);
    let name = normal.split('-').next().unwrap_or_default();
    let starts = |start| name.starts_with(start);
    let general = match name {
        "arm64_32" | "arm64ec" => name,
        "arm64e" | "aarch64v8r" => "aarch64",
        "x86_64h" => "x86_64",
        "powerpcspe" => "powerpc",
        _ if (starts("arm") || starts("thumb")) && name.contains("eb") => "armeb",
        _ if starts("arm") || starts("thumb") => "arm",
        _ if starts("riscv32") || starts("riscv64") => &name[.."riscv32".len()],
        _ => &name.replace("isa32r6", "").replace("isa64r6", "64"),
    };
    general.to_owned()
}

/// The architecture, the system and the C library with its ABI, without vendors or versions.
pub(super) fn essentials(triple: &str) -> Vec<String> {
    let normal = normalise(triple).replace("mingw32", "windows-gnu");
    let mut words: Vec<&str> = normal.split('-').skip(1).collect();
    if let Some(at) = words.iter().position(|word| word.starts_with("linux")) {
        let library = words.get(at + 1).unwrap_or(&"gnu").split('.').next().unwrap_or_default();
        let library = ["abi64", "spe"].iter().fold(library, |word, end| word.trim_end_matches(end));
        let library = if library.starts_with("android") { "android" } else { library };
        return vec![architecture(triple), "linux".to_owned(), library.to_owned()];
    }
    // With no system, a GNU triple does not tell the float ABI.
    words.retain(|word| {
        !["elf", "eabi", "eabihf", "wrs", "mti"].contains(word) && !word.starts_with("esp")
    });
    let unversioned = |word| str::trim_end_matches(word, |c: char| c == '.' || c.is_ascii_digit());
    let words = words.into_iter().map(|word| unversioned(word).to_owned());
    std::iter::once(architecture(triple)).chain(words).collect()
}
