//! The stated limits. Input past one is refused; `docs/limits.md` lists them for users.

use std::time::Duration;

/// The bytes of one source file, manifest or compilation database.
pub const SOURCE_BYTES: u64 = 256 << 20;
/// The types of one source.
pub const TYPES: usize = 500_000;
/// How deep types may lie inside one another.
pub const NESTING: usize = 256;
/// The rows of one layout, counting what lies inside its bases and expanded members.
pub const ROWS: usize = 100_000;
/// What one program may print, and the size of a saved report or table.
pub const OUTPUT_BYTES: u64 = 512 << 20;
/// How many times its own size a section of a binary may unpack to.
pub const COMPRESSION: u64 = 2048;
/// The size of an object that `--live` and `--bytes` capture.
pub const LIVE_BYTES: u64 = 1 << 20;
/// One object that `decode` reads, and a text of hex.
pub const DECODE_BYTES: u64 = 64 << 20;
/// The request sizes in one sweep of the heap.
pub const SWEEP_SIZES: u64 = 65_536;
/// How long one compiler or linker may take by default.
pub const BUILD_DEADLINE: Duration = Duration::from_secs(120);
/// How long one probe may run by default.
pub const RUN_DEADLINE: Duration = Duration::from_secs(30);
/// How long the user's constructors may take under `--construct`.
pub const CONSTRUCT_DEADLINE: Duration = Duration::from_secs(5);
/// The bytes that the cache of results may hold.
pub const CACHE_BYTES: u64 = 1 << 30;
/// The results that the cache may hold.
pub const CACHE_ENTRIES: usize = 20_000;
