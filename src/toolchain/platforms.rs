//! The built-in targets, and the spellings of a triple.

/// One built-in target.
#[derive(Debug, PartialEq)]
pub(crate) struct Platform {
    /// Its GNU spelling, which reports use.
    pub triple: &'static str,
    /// rustc's name for it.
    pub rust: &'static str,
    /// Spellings that [`normalise`] does not reduce to either of those.
    pub aliases: &'static [&'static str],
    /// A preprocessor condition that holds only there. It cannot tell glibc from musl.
    pub condition: &'static str,
    /// What its gcc's name starts with, and the Debian package that has it.
    pub gcc: Option<(&'static str, &'static str)>,
    /// The qemu-user program that runs it.
    pub qemu: Option<&'static str>,
}

const fn linux(
    triple: &'static str,
    rust: &'static str,
    aliases: &'static [&'static str],
    condition: &'static str,
    gcc: (&'static str, &'static str),
    qemu: &'static str,
) -> Platform {
    Platform { triple, rust, aliases, condition, gcc: Some(gcc), qemu: Some(qemu) }
}

const fn clang_only(
    triple: &'static str,
    rust: &'static str,
    aliases: &'static [&'static str],
    condition: &'static str,
) -> Platform {
    Platform { triple, rust, aliases, condition, gcc: None, qemu: None }
}

const X86_64_LINUX: &str = "defined(__linux__) && defined(__x86_64__) && defined(__LP64__)";

#[rustfmt::skip]
pub(crate) const PLATFORMS: &[Platform] = &[
    linux("x86_64-linux-gnu", "x86_64-unknown-linux-gnu", &["x86_64", "x86_64-linux"], X86_64_LINUX,
        ("x86_64-linux-gnu-", "g++-x86-64-linux-gnu"), "qemu-x86_64"),
    linux("x86_64-linux-musl", "x86_64-unknown-linux-musl", &["musl"], X86_64_LINUX,
        ("musl-", "musl-tools"), "qemu-x86_64"),
    linux("i686-linux-gnu", "i686-unknown-linux-gnu", &["i686", "i686-linux"],
        "defined(__linux__) && defined(__i386__) && !defined(__ANDROID__)",
        ("i686-linux-gnu-", "g++-i686-linux-gnu"), "qemu-i386"),
    linux("aarch64-linux-gnu", "aarch64-unknown-linux-gnu", &["aarch64", "aarch64-linux"],
        "defined(__linux__) && defined(__AARCH64EL__) && defined(__LP64__)",
        ("aarch64-linux-gnu-", "g++-aarch64-linux-gnu"), "qemu-aarch64"),
    linux("arm-linux-gnueabihf", "armv7-unknown-linux-gnueabihf", &["armhf", "armhf-linux-gnu", "armhf-linux"],
        "defined(__linux__) && defined(__ARMEL__) && defined(__ARM_PCS_VFP)",
        ("arm-linux-gnueabihf-", "g++-arm-linux-gnueabihf"), "qemu-arm"),
    linux("riscv64-linux-gnu", "riscv64gc-unknown-linux-gnu", &["riscv64", "riscv64-linux"],
        "defined(__linux__) && defined(__riscv) && defined(__LP64__)",
        ("riscv64-linux-gnu-", "g++-riscv64-linux-gnu"), "qemu-riscv64"),
    linux("s390x-linux-gnu", "s390x-unknown-linux-gnu", &["s390x", "s390x-linux"],
        "defined(__linux__) && defined(__s390x__)",
        ("s390x-linux-gnu-", "g++-s390x-linux-gnu"), "qemu-s390x"),
    linux("powerpc64le-linux-gnu", "powerpc64le-unknown-linux-gnu", &["powerpc64le", "powerpc64le-linux"],
        "defined(__linux__) && defined(__powerpc64__) && defined(__LITTLE_ENDIAN__)",
        ("powerpc64le-linux-gnu-", "g++-powerpc64le-linux-gnu"), "qemu-ppc64le"),
    linux("sparc64-linux-gnu", "sparc64-unknown-linux-gnu", &["sparc64", "sparc64-linux"],
        "defined(__linux__) && defined(__sparc__) && defined(__arch64__)",
        ("sparc64-linux-gnu-", "g++-sparc64-linux-gnu"), "qemu-sparc64"),
    linux("m68k-linux-gnu", "m68k-unknown-linux-gnu", &["m68k", "m68k-linux"],
        "defined(__linux__) && defined(__m68k__)",
        ("m68k-linux-gnu-", "g++-m68k-linux-gnu"), "qemu-m68k"),
    Platform {
        gcc: Some(("x86_64-w64-mingw32-", "g++-mingw-w64-x86-64-posix")),
        ..clang_only("x86_64-w64-mingw32", "x86_64-pc-windows-gnu", &["mingw", "mingw64"],
            "defined(__MINGW64__) && defined(__x86_64__)")
    },
    clang_only("x86_64-pc-windows-msvc", "x86_64-pc-windows-msvc", &["x86_64-windows", "x86_64-win32", "msvc"],
        "defined(_MSC_VER) && defined(_M_X64)"),
    clang_only("i686-pc-windows-msvc", "i686-pc-windows-msvc", &["i686-windows", "i686-win32"],
        "defined(_MSC_VER) && defined(_M_IX86)"),
    clang_only("aarch64-pc-windows-msvc", "aarch64-pc-windows-msvc", &["aarch64-windows"],
        "defined(_MSC_VER) && defined(_M_ARM64)"),
    clang_only("arm64-apple-ios", "aarch64-apple-ios", &["ios"],
        "defined(__ENVIRONMENT_IPHONE_OS_VERSION_MIN_REQUIRED__) && defined(__aarch64__)"),
    clang_only("arm64-apple-macos", "aarch64-apple-darwin", &["aarch64-macosx"],
        "defined(__ENVIRONMENT_MAC_OS_X_VERSION_MIN_REQUIRED__) && defined(__aarch64__)"),
    clang_only("x86_64-apple-macos", "x86_64-apple-darwin", &["x86_64-macosx"],
        "defined(__ENVIRONMENT_MAC_OS_X_VERSION_MIN_REQUIRED__) && defined(__x86_64__)"),
    clang_only("wasm32-unknown-unknown", "wasm32-unknown-unknown", &["wasm"],
        "defined(__wasm32__) && !defined(__wasi__) && !defined(__EMSCRIPTEN__)"),
    clang_only("thumbv7em-none-eabi", "thumbv7em-none-eabi", &[],
        "defined(__ARM_ARCH_7EM__) && defined(__ARMEL__) && !defined(__linux__)"),
    Platform { gcc: Some(("avr-", "gcc-avr")), ..clang_only("avr", "avr-none", &[], "defined(__AVR__)") },
];

/// A triple with its vendor left out and its architecture under one name.
pub(super) fn normalise(triple: &str) -> String {
    let triple = triple.to_lowercase().replace("x86-64", "x86_64");
    let mut parts = triple.split('-');
    let architecture = match parts.next().unwrap_or_default() {
        "amd64" | "x64" => "x86_64",
        "i386" | "i486" | "i586" | "x86" => "i686",
        "arm64" => "aarch64",
        "armv7a" | "armv7l" => "armv7",
        "riscv64gc" => "riscv64",
        "ppc64le" | "ppc64el" => "powerpc64le",
        "sparcv9" => "sparc64",
        other => other,
    };
    let rest =
        parts.filter(|part| !["unknown", "pc", "w64", "apple", "ibm", "none"].contains(part));
    std::iter::once(architecture).chain(rest).collect::<Vec<&str>>().join("-")
}

impl Platform {
    /// The built-in target that `triple` spells, if any.
    pub fn named(triple: &str) -> Option<&'static Platform> {
        let wanted = normalise(triple);
        // Without this, a bare-metal `aarch64-none` would pass for the short name `aarch64`.
        let aliases_apply = wanted.contains('-') || !triple.replace("x86-64", "").contains('-');
        PLATFORMS.iter().find(|platform| {
            [platform.triple, platform.rust]
                .into_iter()
                .any(|spelling| normalise(spelling) == wanted)
                || (aliases_apply && platform.aliases.contains(&wanted.as_str()))
        })
    }

    /// The machine that this program was built for, if it is a built-in target. A musl build may
    /// run anywhere.
    pub fn host() -> Option<&'static Platform> {
        Platform::named(&env!("LAYOUTPROBE_HOST").replace("-musl", "-gnu"))
    }

    pub fn is_musl(&self) -> bool {
        self.triple.ends_with("-musl")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gnu_llvm_and_rust_spellings_meet() {
        for (spelling, triple) in [
            ("x86_64-unknown-linux-gnu", "x86_64-linux-gnu"),
            ("x86_64-pc-linux-gnu", "x86_64-linux-gnu"),
            ("i386-linux-gnu", "i686-linux-gnu"),
            ("armv7-unknown-linux-gnueabihf", "arm-linux-gnueabihf"),
            ("ppc64le-linux-gnu", "powerpc64le-linux-gnu"),
            ("x86_64-w64-windows-gnu", "x86_64-w64-mingw32"),
            ("aarch64-apple-darwin", "arm64-apple-macos"),
            ("avr-none", "avr"),
            ("wasm32", "wasm32-unknown-unknown"),
        ] {
            assert_eq!(
                Platform::named(spelling).map(|platform| platform.triple),
                Some(triple),
                "{spelling}"
            );
        }
        for other in
            ["aarch64-unknown-none", "x86_64-unknown-none", "aarch64-linux-musl", "wasm32-wasi"]
        {
            assert_eq!(Platform::named(other), None, "{other}");
        }
    }
}
