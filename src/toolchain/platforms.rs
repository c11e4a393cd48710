//! The built-in targets.

use super::triples::normalise;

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

const fn cortex_m(triple: &'static str, condition: &'static str) -> Platform {
    let gcc = Some(("arm-none-eabi-", "gcc-arm-none-eabi"));
    Platform { gcc, ..clang_only(triple, triple, &[], condition) }
}

/// Android defines `__linux__` too.
macro_rules! on_linux {
    ($processor:literal) => {
        concat!("defined(__linux__) && ", $processor, " && !defined(__ANDROID__)")
    };
}

macro_rules! on_bare_arm {
    ($processor:literal) => {
        concat!($processor, " && defined(__ARMEL__) && !defined(__linux__)")
    };
}

const X86_64_LINUX: &str = on_linux!("defined(__x86_64__) && defined(__LP64__)");

/// The first row that fits a compiler names its target.
#[rustfmt::skip]
pub(crate) const PLATFORMS: &[Platform] = &[
    linux("x86_64-linux-gnu", "x86_64-unknown-linux-gnu", &["x86_64", "x86_64-linux"],
        X86_64_LINUX, ("x86_64-linux-gnu-", "g++-x86-64-linux-gnu"), "qemu-x86_64"),
    linux("x86_64-linux-musl", "x86_64-unknown-linux-musl", &["musl"], X86_64_LINUX,
        ("musl-", "musl-tools"), "qemu-x86_64"),
    linux("i686-linux-gnu", "i686-unknown-linux-gnu", &["i686", "i686-linux"],
        on_linux!("defined(__i386__)"),
        ("i686-linux-gnu-", "g++-i686-linux-gnu"), "qemu-i386"),
    linux("aarch64-linux-gnu", "aarch64-unknown-linux-gnu", &["aarch64", "aarch64-linux"],
        on_linux!("defined(__AARCH64EL__) && defined(__LP64__)"),
        ("aarch64-linux-gnu-", "g++-aarch64-linux-gnu"), "qemu-aarch64"),
    linux("arm-linux-gnueabihf", "armv7-unknown-linux-gnueabihf",
        &["armhf", "armhf-linux-gnu", "armhf-linux"],
        on_linux!("defined(__ARMEL__) && defined(__ARM_PCS_VFP)"),
        ("arm-linux-gnueabihf-", "g++-arm-linux-gnueabihf"), "qemu-arm"),
    linux("arm-linux-gnueabi", "arm-unknown-linux-gnueabi", &["armel", "armel-linux-gnu"],
        on_linux!("defined(__ARMEL__) && !defined(__ARM_PCS_VFP)"),
        ("arm-linux-gnueabi-", "g++-arm-linux-gnueabi"), "qemu-arm"),
    linux("riscv64-linux-gnu", "riscv64gc-unknown-linux-gnu", &["riscv64", "riscv64-linux"],
        on_linux!("defined(__riscv) && defined(__LP64__)"),
        ("riscv64-linux-gnu-", "g++-riscv64-linux-gnu"), "qemu-riscv64"),
    linux("s390x-linux-gnu", "s390x-unknown-linux-gnu", &["s390x", "s390x-linux"],
        "defined(__linux__) && defined(__s390x__)",
        ("s390x-linux-gnu-", "g++-s390x-linux-gnu"), "qemu-s390x"),
    linux("powerpc64le-linux-gnu", "powerpc64le-unknown-linux-gnu",
        &["powerpc64le", "powerpc64le-linux"],
        "defined(__linux__) && defined(__powerpc64__) && defined(__LITTLE_ENDIAN__)",
        ("powerpc64le-linux-gnu-", "g++-powerpc64le-linux-gnu"), "qemu-ppc64le"),
    linux("sparc64-linux-gnu", "sparc64-unknown-linux-gnu", &["sparc64", "sparc64-linux"],
        "defined(__linux__) && defined(__sparc__) && defined(__arch64__)",
        ("sparc64-linux-gnu-", "g++-sparc64-linux-gnu"), "qemu-sparc64"),
    linux("m68k-linux-gnu", "m68k-unknown-linux-gnu", &["m68k", "m68k-linux"],
        "defined(__linux__) && defined(__m68k__)",
        ("m68k-linux-gnu-", "g++-m68k-linux-gnu"), "qemu-m68k"),
    Platform {
        gcc: Some(("x86_64-linux-gnux32-", "g++-x86-64-linux-gnux32")),
        ..clang_only("x86_64-linux-gnux32", "x86_64-unknown-linux-gnux32", &["x32"],
            on_linux!("defined(__x86_64__) && !defined(__LP64__)"))
    },
    clang_only("aarch64_be-linux-gnu", "aarch64_be-unknown-linux-gnu", &["aarch64_be"],
        on_linux!("defined(__AARCH64EB__) && defined(__LP64__)")),
    clang_only("aarch64-linux-android", "aarch64-linux-android", &[],
        "defined(__ANDROID__) && defined(__aarch64__)"),
    clang_only("armv7a-linux-androideabi", "armv7-linux-androideabi", &[],
        "defined(__ANDROID__) && defined(__arm__)"),
    clang_only("x86_64-linux-android", "x86_64-linux-android", &[],
        "defined(__ANDROID__) && defined(__x86_64__)"),
    clang_only("i686-linux-android", "i686-linux-android", &[],
        "defined(__ANDROID__) && defined(__i386__)"),
    Platform {
        gcc: Some(("x86_64-w64-mingw32-", "g++-mingw-w64-x86-64-posix")),
        ..clang_only("x86_64-w64-mingw32", "x86_64-pc-windows-gnu", &["mingw", "mingw64"],
            "defined(__MINGW64__) && defined(__x86_64__)")
    },
    clang_only("x86_64-pc-windows-msvc", "x86_64-pc-windows-msvc",
        &["x86_64-windows", "x86_64-win32", "msvc"],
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
    cortex_m("thumbv6m-none-eabi", on_bare_arm!("defined(__ARM_ARCH_6M__)")),
    cortex_m("thumbv7m-none-eabi", on_bare_arm!("defined(__ARM_ARCH_7M__)")),
    cortex_m("thumbv7em-none-eabihf",
        on_bare_arm!("defined(__ARM_ARCH_7EM__) && defined(__ARM_PCS_VFP)")),
    cortex_m("thumbv7em-none-eabi", on_bare_arm!("defined(__ARM_ARCH_7EM__)")),
    cortex_m("thumbv8m.base-none-eabi", on_bare_arm!("defined(__ARM_ARCH_8M_BASE__)")),
    cortex_m("thumbv8m.main-none-eabihf",
        on_bare_arm!("defined(__ARM_ARCH_8M_MAIN__) && defined(__ARM_PCS_VFP)")),
    cortex_m("thumbv8m.main-none-eabi", on_bare_arm!("defined(__ARM_ARCH_8M_MAIN__)")),
    Platform {
        gcc: Some(("avr-", "gcc-avr")),
        ..clang_only("avr", "avr-none", &[], "defined(__AVR__)")
    },
];

/// Whether a binary for `built` can be one for the target `asked`. A binary does not tell its C
/// library, nor which release of its processor it needs.
pub fn is_same_machine(asked: &str, built: &str) -> bool {
    let platform = if asked == "host" { Platform::host() } else { Platform::named(asked) };
    let kind = |triple: &str| {
        let triple = normalise(triple);
        let cpu = triple.split('-').next().unwrap_or_default();
        let is_arm = cpu.starts_with("armv") || cpu.starts_with("thumb");
        let systems = [&["msvc"][..], &["mingw", "windows"], &["ios"], &["macos", "darwin"]];
        let system =
            systems.iter().position(|names| names.iter().any(|name| triple.contains(name)));
        (if is_arm { "arm" } else { cpu }.to_owned(), system)
    };
    asked.is_empty() || kind(platform.map_or(asked, |platform| platform.triple)) == kind(built)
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
