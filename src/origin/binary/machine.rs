//! The target that a binary was built for, as its headers tell.

use object::{Architecture, BinaryFormat, FileFlags, Object, ObjectSection};

use crate::model::{Abi, ByteOrder};

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Machine {
    pub triple: String,
    pub abi: Abi,
    pub byte_order: ByteOrder,
    pub pointer_size: u64,
}

impl Machine {
    pub fn new(triple: String, byte_order: ByteOrder, pointer_size: u64) -> Machine {
        Machine { abi: Abi::of_triple(&triple), triple, byte_order, pointer_size }
    }

    /// Windows files are taken for MSVC's, unless they have DWARF and no CodeView.
    pub fn of(file: &object::File<'_>) -> Machine {
        let (cpu, is_little) = (cpu(file), file.is_little_endian());
        let has = |name: &str| file.section_by_name(name).is_some();
        let triple = match file.format() {
            BinaryFormat::MachO => {
                format!("{}-apple-{}", cpu.replace("aarch64", "arm64"), apple(file))
            }
            BinaryFormat::Wasm => format!("{cpu}-unknown-unknown"),
            BinaryFormat::Coff | BinaryFormat::Pe => {
                let is_gnu = (has(".debug_info") || has(".gnu_debuglink"))
                    && !has(".debug$S")
                    && !file.symbols().any(|symbol| is_microsofts(&symbol));
                format!("{cpu}-{}", if is_gnu { "w64-mingw32" } else { "pc-windows-msvc" })
            }
            BinaryFormat::Elf if cpu == "avr" => cpu,
            BinaryFormat::Elf => format!("{cpu}-{}", elf_system(file)),
            _ => format!("{cpu}-unknown"),
        };
        let width = file.architecture().address_size().map(|size| u64::from(size.bytes()));
        let pointer_size = match file.architecture() {
            Architecture::Avr => 2,
            _ => width.unwrap_or(if file.is_64() { 8 } else { 4 }),
        };
        Machine::new(
            triple,
            if is_little { ByteOrder::Little } else { ByteOrder::Big },
            pointer_size,
        )
    }
}

fn is_microsofts<'a>(symbol: &impl object::ObjectSymbol<'a>) -> bool {
    symbol.name().is_ok_and(|name| name.starts_with('?'))
}

fn cpu(file: &object::File<'_>) -> String {
    let by_order = |little: &'static str, big: &'static str| {
        if file.is_little_endian() { little } else { big }
    };
    let name = match file.architecture() {
        Architecture::X86_64 | Architecture::X86_64_X32 => "x86_64",
        Architecture::I386 => "i686",
        Architecture::Aarch64 => by_order("aarch64", "aarch64_be"),
        Architecture::Arm => by_order("arm", "armeb"),
        Architecture::PowerPc => by_order("powerpcle", "powerpc"),
        Architecture::PowerPc64 => by_order("powerpc64le", "powerpc64"),
        Architecture::Mips => by_order("mipsel", "mips"),
        Architecture::Mips64 | Architecture::Mips64_N32 => by_order("mips64el", "mips64"),
        Architecture::Bpf => by_order("bpfel", "bpfeb"),
        Architecture::Sparc32Plus => "sparc",
        other => return format!("{other:?}").to_lowercase(),
    };
    name.to_owned()
}

fn apple(file: &object::File<'_>) -> &'static str {
    let platform = match file {
        object::File::MachO64(file) => file.build_version().ok().flatten(),
        _ => None,
    };
    // The numbers of `LC_BUILD_VERSION`, each system with its simulator.
    match platform.map(|version| version.0.platform.get(file.endianness()).0) {
        Some(2 | 6 | 7) => "ios",
        Some(3 | 8) => "tvos",
        Some(4 | 9) => "watchos",
        _ => "macos",
    }
}

/// ELF seldom names its system. A file with no sign of another is taken for GNU/Linux's, unless it
/// is a program with no sign of that either, or for a processor that is mostly used without one.
fn elf_system(file: &object::File<'_>) -> String {
    let has = |name: &str| file.section_by_name(name).is_some();
    let holds = |name: &str, text: &[u8]| {
        let data = file.section_by_name(name).and_then(|section| section.data().ok());
        data.is_some_and(|data| memchr::memmem::find(data, text).is_some())
    };
    let (os_abi, flags) = match file.flags() {
        FileFlags::Elf { os_abi, e_flags, .. } => (os_abi.0, e_flags.0),
        _ => (0, 0),
    };
    let is_arm = file.architecture() == Architecture::Arm;
    // An object file has its floating-point convention among its attributes, and not in its flags.
    let is_hard = flags & 0x400 != 0 || (flags & 0x200 == 0 && holds(".ARM.attributes", &[28, 1]));
    let suffix = match file.architecture() {
        Architecture::Arm if is_hard => "eabihf",
        Architecture::Arm => "eabi",
        Architecture::X86_64_X32 => "x32",
        _ => "",
    };
    let is_hosted = [".interp", ".dynamic", ".note.ABI-tag", ".note.GNU-stack", ".notes"];
    let is_bare = is_arm && holds(".ARM.attributes", b"\x07M")
        || !is_hosted.into_iter().any(has)
            && !matches!(file.architecture(), Architecture::X86_64 | Architecture::I386)
            && file.kind() == object::ObjectKind::Executable
            && !has(".go.buildinfo");
    match os_abi {
        9 => "unknown-freebsd".to_owned(),
        _ if has(".note.netbsd.ident") => "unknown-netbsd".to_owned(),
        _ if has(".note.openbsd.ident") => "unknown-openbsd".to_owned(),
        _ if has(".note.android.ident") => "linux-android".to_owned(),
        _ if is_bare => format!("none-{}", if is_arm { suffix } else { "elf" }),
        _ if holds(".interp", b"musl") => format!("linux-musl{suffix}"),
        _ => format!("linux-gnu{suffix}"),
    }
}
