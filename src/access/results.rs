//! What the benchmarks find, as plain data.

use serde::{Deserialize, Serialize};

use crate::model::{Failure, Skipped};

/// The result of any one benchmark.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "benchmark", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Benchmark {
    /// Every width at every offset.
    Map(AccessMap),
    /// Packed against natural arrays.
    Arrays(ArrayReport),
    /// The members of the user's types.
    Types(TypeReport),
    /// False sharing.
    Sharing(SharingReport),
    /// The accesses that fault on other targets.
    Traps(TrapReport),
}

impl Benchmark {
    /// Where and how it was timed. None for traps, which are not.
    pub fn conditions(&self) -> Option<&Conditions> {
        match self {
            Benchmark::Map(map) => Some(&map.conditions),
            Benchmark::Arrays(report) => Some(&report.conditions),
            Benchmark::Types(report) => Some(&report.conditions),
            Benchmark::Sharing(report) => Some(&report.conditions),
            Benchmark::Traps(_) => None,
        }
    }
}

/// How far a timing can be trusted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Quality {
    /// Enough undisturbed samples agreed.
    #[default]
    Precise,
    /// The machine was too busy for that, and the figure is a median of noisy samples.
    Approximate,
}

impl Quality {
    /// The word that reports use.
    pub fn name(self) -> &'static str {
        match self {
            Quality::Precise => "precise",
            Quality::Approximate => "approximate",
        }
    }

    /// Approximate if any of these is.
    pub(super) fn worst(all: impl IntoIterator<Item = Quality>) -> Quality {
        all.into_iter().max().unwrap_or_default()
    }
}

/// Where and how a benchmark ran.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Conditions {
    /// The CPU's name.
    pub cpu: String,
    /// The kernels that ran: `x86-64`, `aarch64` or `portable`.
    pub kernels: String,
    /// The core's clock during the run, measured by a chain of additions.
    pub ghz: f64,
    /// The bytes of a cache line, as the system states it. It names a boundary and never decides
    /// what costs.
    pub line_size: u64,
    /// The bytes of a page.
    pub page_size: u64,
    /// Approximate if any figure is; for the map, if over 1% of the cells are.
    pub quality: Quality,
    /// How long the run took.
    pub seconds: f64,
    /// What was left out and why, and anything else to know about the figures.
    pub notes: Vec<String>,
}

/// One way of using memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Test {
    /// Loads, each of which needs the result of the last for its address.
    LoadLatency,
    /// Independent loads.
    LoadThroughput,
    /// Independent stores.
    StoreThroughput,
    /// A store, then a load of the same bytes, whose result the next store needs.
    Forwarding,
}

impl Test {
    /// Every test, in the order of reports.
    pub const ALL: [Test; 4] =
        [Test::LoadLatency, Test::LoadThroughput, Test::StoreThroughput, Test::Forwarding];

    /// The word that JSON and CSV use.
    pub fn name(self) -> &'static str {
        match self {
            Test::LoadLatency => "load_latency",
            Test::LoadThroughput => "load_throughput",
            Test::StoreThroughput => "store_throughput",
            Test::Forwarding => "forwarding",
        }
    }

    /// Its name in prose.
    pub fn title(self) -> &'static str {
        match self {
            Test::LoadLatency => "load latency",
            Test::LoadThroughput => "load throughput",
            Test::StoreThroughput => "store throughput",
            Test::Forwarding => "store, then load",
        }
    }
}

/// The cost of every width of access at every offset, with the data in L1.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AccessMap {
    /// Where and how it ran.
    #[serde(flatten)]
    pub conditions: Conditions,
    /// Whether a load of up to 8 bytes is slower just for crossing an 8-byte word.
    pub word_crossing_costs: bool,
    /// The boundaries that cost, by test, width and boundary.
    pub penalties: Vec<Penalty>,
    /// The timings, by test, width and offset. Each test and width has every offset of the first
    /// cache line, one across each larger power of two, the last aligned one in the page, and every
    /// one across the page's end.
    pub cells: Vec<Cell>,
}

impl AccessMap {
    /// The widths that were timed, rising.
    pub fn widths(&self) -> Vec<u64> {
        let mut widths: Vec<u64> = self.cells.iter().map(|cell| cell.width).collect();
        widths.sort_unstable();
        widths.dedup();
        widths
    }

    /// The cells of one test and width, by offset. The first is the aligned one.
    pub fn row(&self, test: Test, width: u64) -> impl Iterator<Item = &Cell> {
        self.cells.iter().filter(move |cell| cell.test == test && cell.width == width)
    }
}

/// One timing in the map.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cell {
    /// What was timed.
    pub test: Test,
    /// The bytes of each access.
    pub width: u64,
    /// Its first byte, from the start of a page.
    pub offset: u64,
    /// Core cycles for each access.
    pub cycles: f64,
    /// `cycles` over those of the same test and width at offset 0.
    pub ratio: f64,
    /// How far this cell can be trusted.
    pub quality: Quality,
}

impl Cell {
    /// The largest power of two that has a multiple inside the access. None for an aligned access.
    pub fn boundary(&self) -> Option<u64> {
        let last = self.offset.saturating_add(self.width.saturating_sub(1));
        (self.offset ^ last)
            .checked_ilog2()
            .map(|bit| 1 << bit)
            .filter(|boundary| *boundary >= self.width)
    }
}

/// A boundary that costs more to cross than any smaller one.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Penalty {
    /// The test that shows it.
    pub test: Test,
    /// The bytes of each access.
    pub width: u64,
    /// The boundary in bytes. Where it equals `width`, every misaligned access crosses it.
    pub boundary: u64,
    /// The median of the cells that cross it and no larger one.
    pub cycles: f64,
    /// `cycles` over those of the aligned access.
    pub ratio: f64,
}

impl Penalty {
    /// Whether it is a load that pays just for crossing a word of up to 8 bytes.
    pub fn is_for_a_word(&self) -> bool {
        matches!(self.test, Test::LoadLatency | Test::LoadThroughput) && self.boundary <= 8
    }
}

/// What a pass over an array does to one member of each element.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    /// Adds it to a sum.
    Read,
    /// Adds one to it.
    Update,
}

impl Operation {
    /// Both, in the order of reports.
    pub const ALL: [Operation; 2] = [Operation::Read, Operation::Update];

    /// The word that reports use.
    pub fn name(self) -> &'static str {
        match self {
            Operation::Read => "read",
            Operation::Update => "update",
        }
    }
}

/// The cost of one layout against a baseline, timed in turns.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comparison {
    /// Core cycles for each element or increment.
    pub cycles: f64,
    /// The median ratio.
    pub ratio: f64,
    /// The low end of that median's 99% confidence interval.
    pub ratio_low: f64,
    /// Its high end.
    pub ratio_high: f64,
    /// How far it can be trusted.
    pub quality: Quality,
}

impl Comparison {
    /// Whether the whole interval lies more than 3% from "no difference".
    pub fn differs(&self) -> bool {
        self.ratio_low > 1.03 || self.ratio_high < 0.97
    }
}

/// Arrays of `struct { uint8_t tag; uint64_t value; }`, natural and packed, at each level of
/// memory.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ArrayReport {
    /// Where and how it ran.
    #[serde(flatten)]
    pub conditions: Conditions,
    /// By level, then operation.
    pub rows: Vec<ArrayRow>,
}

/// One operation at one level of memory.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ArrayRow {
    /// `L1`, `L2`, `L3` or `DRAM`.
    pub level: String,
    /// The bytes of the natural array.
    pub bytes: u64,
    /// What each pass does.
    pub operation: Operation,
    /// Core cycles for each element of the natural array: 16 bytes apart, aligned.
    pub natural_cycles: f64,
    /// 9 bytes apart: misaligned, and smaller.
    pub packed: Comparison,
    /// The control: 16 bytes apart like the natural array, but moved by one byte. It differs in
    /// alignment alone.
    pub shifted: Comparison,
}

/// What misalignment costs in arrays of the user's types.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TypeReport {
    /// Where and how it ran.
    #[serde(flatten)]
    pub conditions: Conditions,
    /// The target whose layouts these are.
    pub target: String,
    /// The boundaries that cost, at the widths of the misaligned members.
    pub penalties: Vec<Penalty>,
    /// The types, in the order that `measure` gives.
    pub types: Vec<TypeCost>,
    /// The types that could not be measured.
    pub skipped: Vec<Skipped>,
}

/// One type, as the element of an array that starts on a page.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TypeCost {
    /// Its name.
    pub name: String,
    /// Its measured size.
    pub size: u64,
    /// The stride of the control, which has padding added until every member is aligned.
    pub aligned_size: u64,
    /// The members that are misaligned in some element. With none, the type has nothing to pay.
    pub members: Vec<MemberCost>,
    /// What was left out, and warnings.
    pub notes: Vec<String>,
}

/// A member that is misaligned in some element of an array.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MemberCost {
    /// Its path, such as `header.length` or `samples[]`.
    pub name: String,
    /// Its measured offset.
    pub offset: u64,
    /// The bytes of one access to it.
    pub width: u64,
    /// The share of accesses to it that are misaligned, from 0 to 1.
    pub misaligned: f64,
    /// Each boundary that the map found costly at this width, rising.
    pub crossings: Vec<Crossing>,
    /// Its timings. Empty when it was not timed, for a reason in the notes.
    pub timings: Vec<MemberTiming>,
}

/// How often a member lies across a costly boundary.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Crossing {
    /// The boundary in bytes.
    pub boundary: u64,
    /// The share of accesses that cross it, from 0 to 1.
    pub share: f64,
}

/// One operation on one member, in an array of one size.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MemberTiming {
    /// `small` for an array that stays in cache, `large` for one several times the size of the last
    /// cache.
    pub array: String,
    /// What each pass does.
    pub operation: Operation,
    /// Core cycles for each element of the aligned control.
    pub aligned_cycles: f64,
    /// The type as it is laid out.
    pub actual: Comparison,
}

/// Two threads, each counting in a variable of its own.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SharingReport {
    /// Where and how it ran.
    #[serde(flatten)]
    pub conditions: Conditions,
    /// All samples taken.
    pub samples: u64,
    /// Those in which both threads ran throughout. Only these count.
    pub samples_together: u64,
    /// Plain increments and then atomic ones, by distance. The farthest distance is the baseline.
    pub rows: Vec<SharingRow>,
}

/// One kind of increment at one distance.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SharingRow {
    /// Whether the increments were atomic.
    pub atomic: bool,
    /// The bytes from one counter to the other. The first starts a page.
    pub distance: u64,
    /// The samples that counted.
    pub samples: u64,
    /// Each increment, against the same at the farthest distance.
    #[serde(flatten)]
    pub cost: Comparison,
}

/// Which misaligned accesses fault on each target. It holds no times.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TrapReport {
    /// The targets whose probes ran.
    pub targets: Vec<TargetTraps>,
    /// The targets whose probes could not.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Failure>,
}

/// What misaligned accesses did on one target.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TargetTraps {
    /// The target, as it was asked for.
    pub target: String,
    /// What ran the probe.
    pub runner: String,
    /// Whether that is an emulator, which real hardware and its kernel may not match.
    pub emulated: bool,
    /// Each access that was tried.
    pub accesses: Vec<TrapAccess>,
}

/// One kind of access, tried at each misaligned offset below its width.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TrapAccess {
    /// What it is, such as `load`, `atomic add` or an instruction's name.
    pub access: String,
    /// Its bytes.
    pub width: u64,
    /// The offsets from an aligned address at which it raised a signal.
    pub faults: Vec<u64>,
    /// That signal, such as `SIGBUS`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<String>,
    /// The offsets at which it raised none, but read or wrote the wrong bytes.
    pub wrong: Vec<u64>,
}
