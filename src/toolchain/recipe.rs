//! What the name of a target asks of each compiler. rustc's names say more than a triple does, and
//! some are of systems that no compiler here knows.

use super::triples::architecture;

/// Words that clang spells otherwise.
const CLANG_WORDS: &[(&str, &str)] = &[
    ("thumbv7neon", "thumbv7"),
    ("aarch64v8r", "aarch64"),
    ("wasm32v1", "wasm32"),
    ("uwp", "pc"),
    ("win7", "pc"),
    ("sim", "simulator"),
    ("visionos", "xros"),
    ("illumos", "solaris"),
    ("wasip1", "wasi"),
    ("wasip2", "wasi"),
    ("wasip3", "wasi"),
    ("gnullvm", "gnu"),
    ("gnuasan", "gnu"),
    ("gnuspe", "gnu"),
    ("gnuabiv2", "gnu"),
    ("gnuabiv2hf", "gnu"),
    ("muslabi64", "musl"),
    ("muslspe", "musl"),
    ("uclibc", "gnu"),
    ("uclibceabi", "gnueabi"),
    ("uclibceabihf", "gnueabihf"),
    ("cygwin", "windows-cygnus"),
    ("softfloat", ""),
    ("threads", ""),
];

/// The systems in rustc's names that clang does not know.
const FOREIGN_SYSTEMS: &str = "3ds espidf helenos hermit l4re lynxos178 managarm motor nto nuttx \
    psp psx qurt redox sgx solid_asp3 switch teeos trusty vex vita vxworks wali xous zkvm";

/// ARM's architectures, each with gcc's flag for it and its least floating-point unit.
const ARM: &[(&str, &str, &str)] = &[
    ("v6m", "-mcpu=cortex-m0", ""),
    ("v7m", "-mcpu=cortex-m3", ""),
    ("v7em", "-mcpu=cortex-m4", "fpv4-sp-d16"),
    ("v8m.base", "-mcpu=cortex-m23", ""),
    ("v8m.main", "-mcpu=cortex-m33", "fpv5-sp-d16"),
    ("v8.1m.main", "-mcpu=cortex-m55", "fpv5-sp-d16"),
    ("v4t", "-march=armv4t", ""),
    ("v5te", "-march=armv5te", ""),
    ("v6", "-march=armv6", "vfp"),
    ("v6k", "-march=armv6k", "vfp"),
    ("v7", "-march=armv7-a", "vfpv3-d16"),
    ("v7a", "-march=armv7-a", "vfpv3-d16"),
    ("v7r", "-march=armv7-r", "vfpv3-d16"),
    ("v8r", "-mcpu=cortex-r52", "fpv5-sp-d16"),
];

#[derive(Debug, Clone, Default)]
pub(crate) struct Recipe {
    /// The triple as clang takes it.
    pub triple: String,
    /// The system in the name, if `triple` only stands in for it.
    pub foreign_system: Option<&'static str>,
    /// What the name says besides, to any compiler.
    pub flags: Vec<String>,
    /// What the name of a gcc for it starts with, if not with the name itself.
    pub gcc_prefix: Option<&'static str>,
    /// What that gcc must be told, and clang reads from the triple.
    pub gcc_flags: Vec<String>,
}

impl Recipe {
    pub fn of(name: &str) -> Recipe {
        let words: Vec<&str> = name.split('-').collect();
        let has = |word: &str| words[1..].contains(&word);
        let respell = |word| CLANG_WORDS.iter().find(|row| row.0 == word).map_or(word, |row| row.1);
        let mut parts: Vec<&str> = words.iter().map(|word| respell(*word)).collect();
        parts.retain(|part| !part.is_empty());
        let (general, mut recipe) = (architecture(name), Recipe::default());
        let Some(&first) = parts.first() else { return recipe };
        let is_hard = name.ends_with("hf") || has("3ds") || has("vex") || has("freebsd");
        let eabi = if is_hard { "eabihf" } else { "eabi" };
        let is_arm = ["arm", "armeb"].contains(&general.as_str());
        recipe.foreign_system = FOREIGN_SYSTEMS.split(' ').find(|system| has(system));
        if recipe.foreign_system.is_some() {
            parts = vec![first, "unknown", "none", if is_arm { eabi } else { "elf" }];
            parts.truncate(if general == "wasm32" { 2 } else { 4 });
        } else if has("uefi") {
            parts = vec![first, "unknown", "windows", if first == "i686" { "gnu" } else { "msvc" }];
        } else if is_arm && words.last() == Some(&"freebsd") {
            parts.push("gnueabihf");
        } else if general == "xtensa" {
            parts = vec![first, "unknown", "none", "elf"];
        }
        if let Some(extensions) =
            first.strip_prefix(&general).filter(|_| first.starts_with("riscv"))
        {
            recipe.flags = risc_v_flags(&general, extensions);
            parts[0] = &general;
        }
        let implied = [
            ("-mspe", name.ends_with("spe")),
            ("-msoft-float", has("softfloat") && !general.starts_with("aarch64")),
            ("-nogpulib", general == "amdgcn"),
            ("-fsanitize=address", has("gnuasan")),
        ];
        recipe.flags.extend(implied.iter().filter(|row| row.1).map(|row| row.0.to_owned()));
        recipe.triple = parts.join("-");
        // The systems that clang does not know have a gcc of their own, or use this one.
        let is_bare = has("none") || has("nuttx") || has("3ds") || has("vita") || has("vex");
        let version = first.find('v').map(|at| &first[at..]);
        if let Some((_, cpu, fpu)) =
            ARM.iter().find(|row| is_arm && is_bare && !has("linux") && Some(row.0) == version)
        {
            recipe.gcc_prefix = Some("arm-none-eabi-");
            let set = if first.starts_with("thumb") { "-mthumb" } else { "-marm" };
            let float = if is_hard { "-mfloat-abi=hard" } else { "-mfloat-abi=soft" };
            recipe.gcc_flags = [cpu, set, float].map(str::to_owned).into();
            recipe.gcc_flags.extend(is_hard.then(|| format!("-mfpu={fpu}")));
        } else if has("gnu_ilp32") {
            // clang takes this name, and builds with 64-bit pointers.
            recipe.gcc_prefix = Some("aarch64-linux-gnu-");
            recipe.gcc_flags = vec!["-mabi=ilp32".to_owned()];
        }
        let is_big = ["armeb", "aarch64_be"].contains(&general.as_str());
        recipe.gcc_flags.extend(is_big.then(|| "-mbig-endian".to_owned()));
        recipe
    }
}

/// `riscv32imafc` names its extensions, and they decide its ABI.
fn risc_v_flags(architecture: &str, extensions: &str) -> Vec<String> {
    let extensions = match extensions {
        "" | "be" => return Vec::new(),
        "a23" => "gcv",
        listed => listed,
    };
    let (width, integers) = if architecture == "riscv32" { (32, "ilp32") } else { (64, "lp64") };
    let floats = [('e', "e"), ('g', "d"), ('d', "d"), ('f', "f")];
    let floats = floats.iter().find(|row| extensions.contains(row.0)).map_or("", |row| row.1);
    vec![format!("-march=rv{width}{extensions}"), format!("-mabi={integers}{floats}")]
}
