//! zig's spellings of targets.

use super::recipe::Recipe;
use super::triples::{architecture, essentials};

/// The flags that point `zig cc` at a target. It takes no vendor, and the version of an
/// architecture only as a processor.
pub(super) fn aim_flags(recipe: &Recipe) -> Vec<String> {
    let triple = recipe.triple.as_str();
    let architecture = match architecture(triple).as_str() {
        "i686" => "x86".to_owned(),
        "arm" if triple.starts_with("thumb") && !triple.contains("linux") => "thumb".to_owned(),
        other => other.to_owned(),
    };
    let last = triple.rsplit('-').next().unwrap_or_default();
    let words = essentials(triple);
    let system = match words.iter().skip(1).map(String::as_str).collect::<Vec<_>>()[..] {
        [] if last.starts_with("eabi") => format!("freestanding-{last}"),
        [] => "freestanding".to_owned(),
        ["darwin" | "macosx"] => "macos".to_owned(),
        ["linux", "gnu"] if ["mips", "mipsel", "powerpc"].contains(&&*architecture) => {
            "linux-gnueabihf".to_owned()
        }
        // It may hold the version of glibc.
        ["linux", _] if !last.starts_with("linux") => format!("linux-{last}"),
        ref others => others.join("-"),
    };
    let processor = recipe.gcc_flags.iter().find(|flag| flag.starts_with("-mcpu="));
    let processor = processor.map(|flag| flag.replace("cortex-", "cortex_"));
    [format!("--target={architecture}-{system}")].into_iter().chain(processor).collect()
}
