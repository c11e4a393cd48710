//! How C names appear in Rust.

use rustc_hash::FxHashSet;

use super::declarations::Declaration;
use crate::model::{TargetReport, without_keyword};

/// The words that bindgen follows with `_`.
const RESERVED: &str = "abstract alignof as async await become box break const continue crate do \
    dyn else enum extern false final fn for gen if impl in let loop macro match mod move mut \
    offsetof override priv proc pub pure ref return Self self sizeof static struct super trait \
    true try type typeof unsafe unsized use virtual where while yield str bool f32 f64 usize isize \
    u128 i128 u64 i64 u32 i32 u16 i16 u8 i8 _";

/// The name that bindgen gives a type or member: `app_Tile` for `app::Tile`, `type_` for `type`.
pub fn bindgen_name(name: &str) -> String {
    let name = without_keyword(name);
    let is_changed = name.contains('$') || RESERVED.split(' ').any(|word| word == name);
    name.replace("::", "_").replace('$', "_") + if is_changed { "_" } else { "" }
}

/// A name without its case and underscores, so that `wire_header` meets `WireHeader`.
pub fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// What a C type may be called in Rust, likeliest first. Each is matched against [`keys`] of the
/// same rank.
pub fn guesses(c_name: &str) -> [String; 3] {
    let qualified = bindgen_name(c_name);
    let unqualified =
        if c_name.contains('<') { c_name } else { c_name.rsplit("::").next().unwrap_or(c_name) };
    [qualified.clone(), plain(&qualified), stem(without_keyword(unqualified))]
}

/// The forms of a Rust type's name that [`guesses`] are held against.
pub fn keys(rust_name: &str) -> [String; 3] {
    [rust_name.to_owned(), plain(rust_name), stem(rust_name)]
}

fn stem(name: &str) -> String {
    plain(["_t", "_s"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name))
}

/// Whether a member's name says that it only fills room.
pub fn is_filler(name: &str) -> bool {
    let word = plain(name);
    let word = word.trim_start_matches("bindgen").trim_end_matches(|c: char| c.is_ascii_digit());
    ["pad", "padding", "reserved", "unused", "spare", "filler", "align", "unionfield"]
        .contains(&word)
        || name == "_address"
}

/// The names under which a Rust type without `repr(C)` is still worth laying out.
pub struct Wanted(FxHashSet<String>);

impl Wanted {
    pub fn new(c: &TargetReport, pairs: &[(String, String)]) -> Wanted {
        let stated = pairs.iter().map(|(_, rust)| rust.clone());
        Wanted(c.types.iter().flat_map(|layout| guesses(&layout.name)).chain(stated).collect())
    }

    pub fn includes(&self, item: &Declaration) -> bool {
        keys(&item.name).iter().chain(&item.aliases).any(|key| self.0.contains(key))
    }
}
